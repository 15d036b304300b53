# The fields that name other objects. `references` in the config adds rows. A list of one needs no brackets.
#
#   from       the kinds that have the field, as Kind or Kind.group. `Pod` is the pod of any workload, and `*.*` any
#              custom kind that is not under `except`.
#   at         paths to a name, or to a map with `name` and perhaps `namespace`, `kind`, `key` and `optional`
#   when       conditions on what is there
#   to         the kinds that it may name. Its own `kind` chooses, and the first is the default.
#   name, namespace, key, port
#              templates, if the map spells these otherwise: the first whose paths are set. A namespace of `*` is any.
#   qualified  the name may be written `namespace/name`, as it always may in an annotation
#   keysOnly   the object need not exist, but if it does it must have the key. A typo of a name that is there is
#              reported, and any other missing object is listed as unchecked
#   shared     the object serves the whole cluster, so it is looked up only in a cluster
#
# Paths, conditions and templates are those of made-at-run-time.yaml, and start at the field.

# Pods
- {from: Pod, at: spec.serviceAccountName, to: ServiceAccount}
- {from: Pod, at: spec, when: "!serviceAccountName", to: ServiceAccount, name: "{serviceAccount}"}
- from: Pod
  at:
    - spec.containers.*.env.*.valueFrom.configMapKeyRef
    - spec.initContainers.*.env.*.valueFrom.configMapKeyRef
    - spec.containers.*.envFrom.*.configMapRef
    - spec.initContainers.*.envFrom.*.configMapRef
  to: ConfigMap
- from: Pod
  at:
    - spec.containers.*.env.*.valueFrom.secretKeyRef
    - spec.initContainers.*.env.*.valueFrom.secretKeyRef
    - spec.containers.*.envFrom.*.secretRef
    - spec.initContainers.*.envFrom.*.secretRef
    - spec.volumes.*.csi.nodePublishSecretRef
  to: Secret
- {from: Pod, at: [spec.volumes.*.configMap, spec.volumes.*.projected.sources.*.configMap], to: ConfigMap, key: "{items.*.key}"}
- from: Pod
  at: [spec.volumes.*.secret, spec.volumes.*.projected.sources.*.secret]
  to: Secret
  name: ["{secretName}", "{name}"]
  key: "{items.*.key}"
- {from: Pod, at: spec.volumes.*.persistentVolumeClaim.claimName, to: PersistentVolumeClaim}
- {from: Pod, at: spec.imagePullSecrets.*, to: Secret, shared: true}
- {from: ServiceAccount, at: imagePullSecrets.*, to: Secret, shared: true}
- {from: StatefulSet.apps, at: spec.serviceName, to: Service, keysOnly: true}
- {from: EndpointSlice.discovery.k8s.io, at: "metadata.labels.[kubernetes.io/service-name]", to: Service, keysOnly: true}
- {from: Secret, at: "metadata.annotations.[kubernetes.io/service-account.name]", to: ServiceAccount, keysOnly: true}

# Storage
- {from: [PersistentVolume, PersistentVolumeClaim], at: spec.storageClassName, to: &class StorageClass.storage.k8s.io, keysOnly: true}
- {from: StatefulSet.apps, at: spec.volumeClaimTemplates.*.spec.storageClassName, to: *class, keysOnly: true}
- {from: Pod, at: spec.volumes.*.ephemeral.volumeClaimTemplate.spec.storageClassName, to: *class, keysOnly: true}
- {from: Cluster.postgresql.cnpg.io, at: [spec.storage.storageClass, spec.walStorage.storageClass], to: *class, keysOnly: true}
- {from: PersistentVolumeClaim, at: spec.volumeName, to: PersistentVolume, keysOnly: true}
- {from: PersistentVolume, at: [spec.csi.nodeStageSecretRef, spec.csi.nodePublishSecretRef], to: Secret, shared: true}
- {from: PersistentVolume, at: spec.claimRef, to: PersistentVolumeClaim, keysOnly: true}

# Ingress and Gateway API
- from: Ingress.networking.k8s.io
  at: [spec.rules.*.http.paths.*.backend.service, spec.defaultBackend.service]
  # The AWS Load Balancer Controller reads such a backend as the name of an action.
  when: "!port.name=use-annotation"
  to: Service
  port: ["{port.name}", "{port.number}"]
- from: [Ingress.networking.k8s.io, Ingress.extensions]
  at: [spec.rules.*.http.paths.*.backend, spec.backend]
  when: "!servicePort=use-annotation"
  to: Service
  name: "{serviceName}"
  port: "{servicePort}"
- {from: Ingress.networking.k8s.io, at: spec.tls.*.secretName, to: Secret, key: [tls.crt], shared: true}
- from: Ingress.networking.k8s.io
  at:
    - metadata.annotations.[nginx.ingress.kubernetes.io/auth-secret]
    - metadata.annotations.[nginx.ingress.kubernetes.io/auth-tls-secret]
    - metadata.annotations.[nginx.ingress.kubernetes.io/proxy-ssl-secret]
  to: Secret
  shared: true
- from: &routes
    - HTTPRoute.gateway.networking.k8s.io
    - GRPCRoute.gateway.networking.k8s.io
    - TLSRoute.gateway.networking.k8s.io
    - TCPRoute.gateway.networking.k8s.io
    - UDPRoute.gateway.networking.k8s.io
  at: [spec.rules.*.backendRefs.*, spec.rules.*.filters.*.requestMirror.backendRef]
  to: Service
  port: "{port}"
- from: *routes
  at: spec.rules.*.backendRefs.*
  # Controllers make ServiceImports, and Traefik's own services have an `@`.
  when: [kind, "!kind=Service", "!kind=ServiceImport", "!kind=Hostname", "!name~@"]
  to: "*.*"
  shared: true
# Istio's Hostname is no object. It is the host of a ServiceEntry in any namespace, or the full name of a Service.
- {from: *routes, at: spec.rules.*.backendRefs.*, when: [kind=Hostname, "!name~.svc."], to: Hostname.networking.istio.io, shared: true}
- from: *routes
  at: spec.parentRefs.*
  to: [Gateway.gateway.networking.k8s.io, ListenerSet.gateway.networking.k8s.io, Service]
  port: "{sectionName}"
  shared: true
- {from: InferencePool.inference.networking.k8s.io, at: spec.endpointPickerRef, to: Service, port: "{port.number}"}
- {from: ListenerSet.gateway.networking.k8s.io, at: spec.parentRef, to: Gateway.gateway.networking.k8s.io, shared: true}
- from: [Gateway.gateway.networking.k8s.io, ListenerSet.gateway.networking.k8s.io]
  at: [spec.listeners.*.tls.certificateRefs.*, spec.tls.backend.clientCertificateRef]
  to: [Secret, "*.*"]
  key: [tls.crt]
  shared: true
- from: [Gateway.gateway.networking.k8s.io, BackendTLSPolicy.gateway.networking.k8s.io]
  at:
    - spec.tls.frontend.default.validation.caCertificateRefs.*
    - spec.tls.frontend.perPort.*.tls.validation.caCertificateRefs.*
    - spec.validation.caCertificateRefs.*
  when: "!kind=ClusterTrustBundle"
  to: "*.*"
  key: [ca.crt]
  shared: true
- {from: Gateway.gateway.networking.k8s.io, at: spec.infrastructure.parametersRef, to: "*.*", shared: true}
# Policies of any vendor that attach to a Gateway or a route
- from: "*.*"
  at: [spec.targetRefs.*, spec.targetRef]
  when: group=gateway.networking.k8s.io
  to: [Gateway.gateway.networking.k8s.io, HTTPRoute.gateway.networking.k8s.io, GRPCRoute.gateway.networking.k8s.io]
  port: "{sectionName}"
  shared: true
- {from: Route.route.openshift.io, at: [spec.to, spec.alternateBackends.*], to: Service, port: "{/spec.port.targetPort}"}
# Istio completes a host without dots with the namespace of the VirtualService.
- from: VirtualService.networking.istio.io
  at: [spec.http.*.route.*.destination, spec.http.*.mirror, spec.tcp.*.route.*.destination, spec.tls.*.route.*.destination]
  when: "!host~."
  to: Service
  name: "{host}"
  port: "{port.number}"
  shared: true
- from: VirtualService.networking.istio.io
  at: spec.gateways.*
  when: ["!=mesh", "!~."]
  to: Gateway.networking.istio.io
  qualified: true
  shared: true
- from: [L2Advertisement.metallb.io, BGPAdvertisement.metallb.io]
  at: spec.ipAddressPools.*
  to: IPAddressPool.metallb.io
  shared: true
- from: Service
  at: ["metadata.annotations.[metallb.io/address-pool]", "metadata.annotations.[metallb.universe.tf/address-pool]"]
  to: IPAddressPool.metallb.io
  namespace: "*"
  keysOnly: true
- from: [IngressRoute.traefik.io, IngressRoute.traefik.containo.us, IngressRouteTCP.traefik.io]
  at: spec.routes.*.services.*
  when: "!name~@"
  to: Service
  port: "{port}"
# Traefik drops a route whose middleware is missing. A name with an `@` is one of another provider.
- from: [IngressRoute.traefik.io, Middleware.traefik.io]
  at: [spec.routes.*.middlewares.*, spec.chain.middlewares.*]
  when: "!name~@"
  to: Middleware.traefik.io
  shared: true
- {from: [IngressRoute.traefik.io, Middleware.traefik.io], at: [spec.tls.secretName, spec.basicAuth.secret], to: Secret, shared: true}
- {from: *routes, at: spec.rules.*.filters.*.extensionRef, when: "!name~@", to: "*.*", shared: true}

# Autoscalers and rollouts
- from: [HorizontalPodAutoscaler.autoscaling, ScaledObject.keda.sh]
  at: spec.scaleTargetRef
  to: &workloads [Deployment.apps, StatefulSet.apps, DaemonSet.apps, ReplicaSet.apps, CronJob.batch, "*.*"]
- {from: [VerticalPodAutoscaler.autoscaling.k8s.io, Canary.flagger.app], at: spec.targetRef, to: *workloads}
- {from: Rollout.argoproj.io, at: spec.workloadRef, to: *workloads}
- from: Rollout.argoproj.io
  at:
    - spec.strategy.canary.canaryService
    - spec.strategy.canary.stableService
    - spec.strategy.blueGreen.activeService
    - spec.strategy.blueGreen.previewService
  to: Service
- from: Rollout.argoproj.io
  at: &templated
    - spec.strategy.canary.analysis.templates.*
    - spec.strategy.canary.steps.*.analysis.templates.*
    - spec.strategy.blueGreen.prePromotionAnalysis.templates.*
    - spec.strategy.blueGreen.postPromotionAnalysis.templates.*
  when: "!clusterScope=true"
  to: AnalysisTemplate.argoproj.io
  name: "{templateName}"
- {from: Rollout.argoproj.io, at: *templated, when: clusterScope=true, to: ClusterAnalysisTemplate.argoproj.io, name: "{templateName}", shared: true}
- from: [ScaledObject.keda.sh, ScaledJob.keda.sh]
  at: spec.triggers.*.authenticationRef
  to: [TriggerAuthentication.keda.sh, ClusterTriggerAuthentication.keda.sh]
  shared: true

# What the API server calls
- from: [ValidatingWebhookConfiguration.admissionregistration.k8s.io, MutatingWebhookConfiguration.admissionregistration.k8s.io]
  at: webhooks.*.clientConfig.service
  to: Service
  port: ["{port}", "443"]
- from: ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io
  at: spec.policyName
  to: ValidatingAdmissionPolicy.admissionregistration.k8s.io
  shared: true
- {from: APIService.apiregistration.k8s.io, at: spec.service, to: Service, port: ["{port}", "443"]}
- from: CustomResourceDefinition.apiextensions.k8s.io
  at: spec.conversion.webhook.clientConfig.service
  to: Service
  port: ["{port}", "443"]
  shared: true

# Flux
- from: [Kustomization.kustomize.toolkit.fluxcd.io, HelmRelease.helm.toolkit.fluxcd.io, HelmChart.source.toolkit.fluxcd.io, ImageUpdateAutomation.image.toolkit.fluxcd.io, ArtifactGenerator.source.extensions.fluxcd.io]
  at: [spec.sourceRef, spec.chart.spec.sourceRef, spec.chartRef, spec.sources.*]
  to: &sources
    - GitRepository.source.toolkit.fluxcd.io
    - OCIRepository.source.toolkit.fluxcd.io
    - HelmRepository.source.toolkit.fluxcd.io
    - HelmChart.source.toolkit.fluxcd.io
    - Bucket.source.toolkit.fluxcd.io
    - ExternalArtifact.source.toolkit.fluxcd.io
  shared: true
- {from: Terraform.infra.contrib.fluxcd.io, at: spec.sourceRef, to: *sources, shared: true}
- {from: GitRepository.source.toolkit.fluxcd.io, at: spec.include.*.repository, to: GitRepository.source.toolkit.fluxcd.io, shared: true}
- {from: HelmRelease.helm.toolkit.fluxcd.io, at: spec.valuesFrom.*, to: [ConfigMap, Secret], key: ["{valuesKey}", values.yaml]}
- {from: Kustomization.kustomize.toolkit.fluxcd.io, at: spec.postBuild.substituteFrom.*, to: [ConfigMap, Secret], shared: true}
- from: [Kustomization.kustomize.toolkit.fluxcd.io, HelmRelease.helm.toolkit.fluxcd.io]
  at: [spec.decryption.secretRef, spec.kubeConfig.secretRef]
  to: Secret
  shared: true
- {from: [Kustomization.kustomize.toolkit.fluxcd.io, HelmRelease.helm.toolkit.fluxcd.io], at: spec.kubeConfig.configMapRef, to: ConfigMap, shared: true}
- from:
    - GitRepository.source.toolkit.fluxcd.io
    - OCIRepository.source.toolkit.fluxcd.io
    - HelmRepository.source.toolkit.fluxcd.io
    - Bucket.source.toolkit.fluxcd.io
    - Provider.notification.toolkit.fluxcd.io
    - Receiver.notification.toolkit.fluxcd.io
    - ImageRepository.image.toolkit.fluxcd.io
  at: [spec.secretRef, spec.certSecretRef, spec.proxySecretRef, spec.verify.secretRef]
  to: Secret
  shared: true
- {from: Alert.notification.toolkit.fluxcd.io, at: spec.providerRef, to: Provider.notification.toolkit.fluxcd.io, shared: true}
- {from: ImagePolicy.image.toolkit.fluxcd.io, at: spec.imageRepositoryRef, to: ImageRepository.image.toolkit.fluxcd.io, shared: true}

# Argo CD keeps its projects in its own namespace, wherever the Application is.
- {from: Application.argoproj.io, at: spec.project, to: AppProject.argoproj.io, namespace: "*", shared: true}
- {from: ApplicationSet.argoproj.io, at: spec.generators.**.configMapRef, to: ConfigMap, shared: true}
- from: ApplicationSet.argoproj.io
  at: [spec.generators.**.tokenRef, spec.generators.**.accessTokenRef, spec.generators.**.passwordRef]
  to: Secret
  name: "{secretName}"
  shared: true

# cert-manager
- {from: Certificate.cert-manager.io, at: spec.issuerRef, to: [Issuer.cert-manager.io, ClusterIssuer.cert-manager.io], shared: true}
- from: &issued [Ingress.networking.k8s.io, Gateway.gateway.networking.k8s.io, ListenerSet.gateway.networking.k8s.io]
  at: metadata.annotations.[cert-manager.io/cluster-issuer]
  to: ClusterIssuer.cert-manager.io
  shared: true
- from: *issued
  at: metadata.annotations.[cert-manager.io/issuer]
  when: ["!/metadata.annotations.[cert-manager.io/issuer-kind]", "!/metadata.annotations.[cert-manager.io/issuer-group]"]
  to: Issuer.cert-manager.io
  shared: true
- from: [Issuer.cert-manager.io, ClusterIssuer.cert-manager.io]
  at: [spec.ca.secretName, spec.acme.solvers.*.dns01.**.*SecretRef, spec.acme.externalAccountBinding.keySecretRef]
  # A webhook's config is its own business.
  when: "!/spec.acme.solvers.*.dns01.webhook"
  to: Secret
  shared: true
- from: [Issuer.cert-manager.io, ClusterIssuer.cert-manager.io]
  at: spec.acme.solvers.*.http01.ingress.ingressClassName
  to: IngressClass.networking.k8s.io
  keysOnly: true
- from: [ValidatingWebhookConfiguration.admissionregistration.k8s.io, MutatingWebhookConfiguration.admissionregistration.k8s.io, APIService.apiregistration.k8s.io]
  at: metadata.annotations.[cert-manager.io/inject-ca-from-secret]
  to: Secret
  keysOnly: true

# External Secrets
- from: [ExternalSecret.external-secrets.io, PushSecret.external-secrets.io, ClusterExternalSecret.external-secrets.io]
  at: [spec.secretStoreRef, spec.secretStoreRefs.*, spec.data.*.sourceRef.storeRef, spec.dataFrom.*.sourceRef.storeRef, spec.externalSecretSpec.secretStoreRef]
  to: [SecretStore.external-secrets.io, ClusterSecretStore.external-secrets.io]
  shared: true
- {from: ExternalSecret.external-secrets.io, at: spec.target.template.templateFrom.*.configMap, to: ConfigMap, key: "{items.*.key}"}
- {from: &stores [SecretStore.external-secrets.io, ClusterSecretStore.external-secrets.io], at: spec.provider.**.*SecretRef, when: "!key", to: Secret, shared: true}
# In a store's CRD, every map with a `name` and a `key` selects from a Secret, but for `caProvider`, which has a `type`.
- {from: *stores, at: spec.provider.**.*, when: [name, key, "!type|type=Secret"], to: Secret, shared: true}
- {from: *stores, at: spec.provider.**.caProvider, when: type=ConfigMap, to: ConfigMap, shared: true}
- {from: *stores, at: spec.provider.**.serviceAccountRef, to: ServiceAccount, keysOnly: true}

# Databases
- from: [ScheduledBackup.postgresql.cnpg.io, Backup.postgresql.cnpg.io, Pooler.postgresql.cnpg.io, Database.postgresql.cnpg.io, Publication.postgresql.cnpg.io, Subscription.postgresql.cnpg.io]
  at: spec.cluster
  to: Cluster.postgresql.cnpg.io
- from: Cluster.postgresql.cnpg.io
  at: [spec.bootstrap.initdb.secret, spec.managed.roles.*.passwordSecret, spec.backup.barmanObjectStore.s3Credentials.*]
  when: name
  to: Secret
- {from: Cluster.postgresql.cnpg.io, at: spec.superuserSecret, when: /spec.enableSuperuserAccess=true, to: Secret}
- {from: ObjectStore.barmancloud.cnpg.io, at: spec.configuration.s3Credentials.*, when: name, to: Secret}
- from: [Database.k8s.mariadb.com, User.k8s.mariadb.com, Grant.k8s.mariadb.com, Backup.k8s.mariadb.com, Connection.k8s.mariadb.com]
  at: spec.mariaDbRef
  to: MariaDB.k8s.mariadb.com

# Monitoring
- from: [ServiceMonitor.monitoring.coreos.com, PodMonitor.monitoring.coreos.com]
  at:
    - spec.endpoints.*.basicAuth.*
    - spec.endpoints.*.bearerTokenSecret
    - spec.endpoints.*.authorization.credentials
    - spec.podMetricsEndpoints.*.basicAuth.*
    - spec.podMetricsEndpoints.*.bearerTokenSecret
    - spec.podMetricsEndpoints.*.authorization.credentials
  to: Secret
- from: AlertmanagerConfig.monitoring.coreos.com
  at: [spec.receivers.*.*.*.*, spec.receivers.*.*.*.httpConfig.authorization.credentials, spec.receivers.*.*.*.httpConfig.basicAuth.*]
  when: [name, key]
  to: Secret
- {from: TriggerAuthentication.keda.sh, at: spec.secretTargetRef.*, to: Secret}

# The Flux Operator
- {from: ConfigMap, at: "metadata.annotations.[fluxcd.controlplane.io/copyFrom]", to: ConfigMap, shared: true}
- {from: Secret, at: "metadata.annotations.[fluxcd.controlplane.io/copyFrom]", to: Secret, shared: true}
- {from: ResourceSet.fluxcd.controlplane.io, at: spec.inputsFrom.*, to: ResourceSetInputProvider.fluxcd.controlplane.io}

# Key selectors and accounts in other custom resources. Those under `except` hold templates or values, for other places.
- from: "*.*"
  except: &templates
    - "*.helm.toolkit.fluxcd.io"
    - "*.kustomize.toolkit.fluxcd.io"
    - "*.fluxcd.controlplane.io"
    - "*.argoproj.io"
    - "*.kyverno.io"
    - "*.policies.kyverno.io"
    - "*.apiextensions.crossplane.io"
    - "*.kubernetes.crossplane.io"
    - "*.helm.crossplane.io"
    - "*.kro.run"
    - "*.policy.open-cluster-management.io"
  at: [spec.**.secretKeyRef, spec.**.*SecretKeyRef, spec.**.secretRef, spec.**.*SecretRef]
  when: ["key|name", "!generate=true"]
  to: Secret
  keysOnly: true
- {from: "*.*", except: *templates, at: [spec.**.configMapKeyRef, spec.**.*ConfigMapKeyRef, spec.**.configMapRef], when: key, to: ConfigMap, keysOnly: true}
- {from: "*.*", except: *templates, at: spec.**.serviceAccountName, to: ServiceAccount, keysOnly: true}
- {from: [Sensor.argoproj.io, EventSource.argoproj.io], at: spec.template.serviceAccountName, to: ServiceAccount, keysOnly: true}
# This comes last, since a guess takes only the fields that no earlier row names.
- {from: "*.*", except: *templates, at: spec.**.*Ref, when: [kind=Secret, name], to: Secret, keysOnly: true}
