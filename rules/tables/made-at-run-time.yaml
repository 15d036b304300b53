# Objects and keys that controllers make from other objects. Every row that fits an object applies.
# `madeAtRunTime` in the config adds rows. A list of one needs no brackets.
#
#   by         the makers, as Kind or Kind.group
#   each       paths to the parts of the maker that the row is applied to. Other paths then start there, or at the
#              maker if they start with a slash.
#   when       conditions: `path` is set, `path=value`, `path~part of the value`. `!` turns one round, `a|b` takes either.
#   makes      the kinds that are made, as Kind or Kind.group
#   namespace  the first of these whose {paths} are all set, or else the maker's. `*` is every namespace.
#   namespaces in its place, the first of these that is set, as a list with commas. A pattern in it is every namespace.
#   name       the first of these whose {paths} are all set; by default the maker's. A `*` in it is any text.
#   names      all of these
#   keys       literal keys, or {paths} to key names or to maps whose keys count
#   open       it may have other keys too
#   adds       the maker only adds the keys to an object that something else makes
#   unlessReferent  the same, and only if no object that the maker names meets this condition
#   claim      a word. Two makers with the same claim cannot make one object.
#
# In a path, `*` is every item, `**.key` is that key at any depth, and a key with dots goes in brackets.

# Kubernetes itself. What a cluster has from the start is in distribution.yaml.
- {by: StatefulSet.apps, makes: PersistentVolumeClaim, name: "{spec.volumeClaimTemplates.*.metadata.name}-{metadata.name}-*"}
# A claim binds to a volume of its class, also if no StorageClass has that name.
- {by: PersistentVolume, makes: StorageClass.storage.k8s.io, name: "{spec.storageClassName}"}

# Flux and Argo CD
- by: [ConfigMap, Secret]
  when: metadata.annotations.[fluxcd.controlplane.io/convertKubeConfigFrom]
  makes: "{kind}"
  open: true
- {by: HelmRelease.helm.toolkit.fluxcd.io, when: spec.install.createNamespace=true, makes: Namespace, name: "{spec.targetNamespace}"}
- by: HelmRelease.helm.toolkit.fluxcd.io
  when: spec.values.instance.sync
  makes: [GitRepository.source.toolkit.fluxcd.io, OCIRepository.source.toolkit.fluxcd.io]
  name: ["{spec.values.instance.sync.name}", "{metadata.namespace}"]
- {by: ArtifactGenerator.source.extensions.fluxcd.io, makes: ExternalArtifact.source.toolkit.fluxcd.io, name: "{spec.artifacts.*.name}"}
- {by: Application.argoproj.io, when: spec.syncPolicy.syncOptions.*=CreateNamespace=true, makes: Namespace, name: "{spec.destination.namespace}"}
- by: ApplicationSet.argoproj.io
  when: spec.template.spec.syncPolicy.syncOptions.*=CreateNamespace=true
  makes: Namespace
  name: "{spec.template.spec.destination.namespace}"
- by: [Deployment.apps, StatefulSet.apps]
  when: metadata.labels.[app.kubernetes.io/part-of]=argocd
  makes: Secret
  names: [argocd-redis, argocd-initial-admin-secret]
  open: true
# Flux leaves alone what others add to such an object.
- by: [Secret, ConfigMap]
  when: metadata.annotations.[kustomize.toolkit.fluxcd.io/ssa]|metadata.labels.[kustomize.toolkit.fluxcd.io/ssa]
  makes: "{kind}"
  open: true

# External Secrets (pkg/controllers/externalsecret/externalsecret_controller.go of cc5bfbc). With the creationPolicy Merge
# or None, it makes no Secret. A template's data replaces the fetched keys, unless its mergePolicy is Merge.
- by: &external ExternalSecret.external-secrets.io
  when: ["!spec.target.manifest", "!spec.target.creationPolicy|spec.target.creationPolicy=Owner"]
  makes: Secret
  name: &external-secret ["{spec.target.name}", "{metadata.name}"]
  claim: owner
- by: *external
  when: ["!spec.target.manifest", spec.target.creationPolicy, "!spec.target.creationPolicy=Owner", "!spec.target.creationPolicy=Merge", &writes "!spec.target.creationPolicy=None"]
  makes: Secret
  name: *external-secret
- by: *external
  when: *writes
  <<: &adds {makes: Secret, name: *external-secret, adds: true}
  keys: "{spec.target.template.data}"
- by: *external
  when: [*writes, &takes-fetched "!spec.target.template.data|spec.target.template.mergePolicy=Merge"]
  <<: *adds
  keys: "{spec.data.*.secretKey}"
- {by: *external, when: [*writes, *takes-fetched, spec.dataFrom], <<: *adds, open: true}
- {by: *external, when: [*writes, spec.target.template.templateFrom|spec.target.creationPolicy=CreateOrMerge], <<: *adds, open: true}
- by: ExternalSecret.external-secrets.io
  when: [spec.target.manifest.kind=ConfigMap]
  makes: ConfigMap
  name: *external-secret
  open: true
- by: ClusterExternalSecret.external-secrets.io
  makes: Secret
  namespace: "*"
  name: ["{spec.externalSecretSpec.target.name}", "{spec.externalSecretName}", "{metadata.name}"]
  open: true

# cert-manager (pkg/controller/certificates/issuing/internal/secret.go of 2d0d7f7). An ACME issuer gives no CA.
- by: &certificate Certificate.cert-manager.io
  <<: &issued {makes: Secret, name: "{spec.secretName}"}
  keys: [tls.crt, tls.key]
  claim: certificate
- {by: *certificate, <<: *issued, keys: ca.crt, unlessReferent: spec.acme}
- {by: *certificate, when: &jks spec.keystores.jks.create=true, <<: *issued, keys: keystore.jks}
- {by: *certificate, when: *jks, <<: *issued, keys: truststore.jks, unlessReferent: spec.acme}
- {by: *certificate, when: &pkcs12 spec.keystores.pkcs12.create=true, <<: *issued, keys: keystore.p12}
- {by: *certificate, when: *pkcs12, <<: *issued, keys: truststore.p12, unlessReferent: spec.acme}
- {by: *certificate, when: spec.additionalOutputFormats.*.type=DER, <<: *issued, keys: key.der}
- {by: *certificate, when: spec.additionalOutputFormats.*.type=CombinedPEM, <<: *issued, keys: tls-combined.pem}
- <<: &annotated
    by: [Ingress.networking.k8s.io, Ingress.extensions, Gateway.gateway.networking.k8s.io, ListenerSet.gateway.networking.k8s.io]
    when: metadata.annotations.[cert-manager.io/cluster-issuer]|metadata.annotations.[cert-manager.io/issuer]|metadata.annotations.[kubernetes.io/tls-acme]=true
    makes: Secret
    names: ["{spec.tls.*.secretName}", "{spec.listeners.*.tls.certificateRefs.*.name}"]
  keys: [tls.crt, tls.key]
- {<<: *annotated, keys: ca.crt, unlessReferent: spec.acme}
- by: [Issuer.cert-manager.io, ClusterIssuer.cert-manager.io]
  makes: Secret
  namespace: "*"
  name: "{spec.acme.privateKeySecretRef.name}"
  open: true

# trust-manager
- by: Bundle.trust.cert-manager.io
  when: spec.target.configMap
  makes: ConfigMap
  <<: &bundle {namespace: "*", keys: ["{spec.target.*.key}", "{spec.target.additionalFormats.*.key}"]}
- {by: Bundle.trust.cert-manager.io, when: spec.target.secret, makes: Secret, <<: *bundle}

# Sealed Secrets
- by: SealedSecret.bitnami.com
  makes: Secret
  keys: ["{spec.encryptedData}", "{spec.template.data}"]
- by: SealedSecret.bitnami.com
  when: ["!metadata.annotations.[sealedsecrets.bitnami.com/patch]", "!spec.template.metadata.annotations.[sealedsecrets.bitnami.com/patch]", "!spec.template.metadata.annotations.[sealedsecrets.bitnami.com/skip-set-owner-references]"]
  makes: Secret
  claim: owner
- by: SealedSecret.bitnami.com
  when: [spec.data]
  makes: Secret
  open: true

# The SOPS operator. A plain SOPS file is a Secret whose key names can be read.
- by: SopsSecret.isindir.github.com
  makes: Secret
  name: ["{spec.secretTemplates.*.name}"]
  open: true

# Controllers that fill in a Secret or ConfigMap that is in the repository.
- by: Secret
  when: [type=kubernetes.io/service-account-token]
  makes: Secret
  keys: [token, ca.crt, namespace]
- {by: Secret, when: ["metadata.annotations.[secret-generator.v1.mittwald.de/autogenerate]"], makes: Secret, open: true}
- {by: Secret, when: ["metadata.annotations.[replicator.v1.mittwald.de/replicate-from]"], makes: Secret, open: true}
- {by: Secret, when: ["metadata.annotations.[reflector.v1.k8s.emberstack.com/reflects]"], makes: Secret, open: true}
- {by: Secret, when: ["metadata.annotations.[sealedsecrets.bitnami.com/patch]"], makes: Secret, open: true}
- {by: ConfigMap, when: ["metadata.annotations.[service.beta.openshift.io/inject-cabundle]"], makes: ConfigMap, open: true}

# Copies in other namespaces. Reflector makes them where its lists say (`CanBeAutoReflectedToNamespace` in its source).
- by: [Secret, ConfigMap]
  each: metadata.annotations
  when: &reflected "[reflector.v1.k8s.emberstack.com/reflection-auto-enabled]=true"
  makes: "{/kind}"
  namespace: "*"
  namespaces: &reflected-to ["{[reflector.v1.k8s.emberstack.com/reflection-auto-namespaces]}", "{[reflector.v1.k8s.emberstack.com/reflection-allowed-namespaces]}"]
  keys: ["{/data}", "{/stringData}", "{/binaryData}"]
- by: &secret-makers [SealedSecret.bitnami.com, ExternalSecret.external-secrets.io, Certificate.cert-manager.io, OnePasswordItem.onepassword.com]
  each: &secret-annotations [spec.template.metadata.annotations, spec.target.template.metadata.annotations, spec.secretTemplate.annotations, metadata.annotations]
  when: *reflected
  makes: Secret
  namespace: "*"
  namespaces: *reflected-to
  name: &secret-name ["{/spec.target.name}", "{/spec.secretName}", "{/metadata.name}"]
  open: true
# Those of reflector's selectors, of replicator and of kubed may be anywhere.
- by: [Secret, ConfigMap]
  each: metadata.annotations
  when: &copied "[reflector.v1.k8s.emberstack.com/reflection-auto-namespaces-selector]|[reflector.v1.k8s.emberstack.com/reflection-allowed-namespaces-selector]|[replicator.v1.mittwald.de/replicate-to]|[replicator.v1.mittwald.de/replicate-to-matching]|[kubed.appscode.com/sync]"
  makes: "{/kind}"
  namespace: "*"
  keys: ["{/data}", "{/stringData}", "{/binaryData}"]
- by: *secret-makers
  each: *secret-annotations
  when: *copied
  makes: Secret
  namespace: "*"
  name: *secret-name
  open: true
- {by: ConfigMap, when: "metadata.annotations.[reflector.v1.k8s.emberstack.com/reflects]|metadata.annotations.[replicator.v1.mittwald.de/replicate-from]", makes: ConfigMap, open: true}
- {by: ClusterSecret.clustersecret.io, makes: Secret, namespace: "*", open: true}

# Kyverno
- by: [ClusterPolicy.kyverno.io, Policy.kyverno.io]
  each: [spec.rules.*.generate, spec.rules.*.generate.foreach.*]
  makes: "{kind}.*"
  namespace: ["{namespace}", "*"]
  name: "{name}"
  open: true
- {by: ClusterPolicy.kyverno.io, each: spec.rules.*.generate, when: cloneList.kinds.*~Secret, makes: Secret, namespace: "*", name: "*", open: true}
- {by: ClusterPolicy.kyverno.io, each: spec.rules.*.generate, when: cloneList.kinds.*~ConfigMap, makes: ConfigMap, namespace: "*", name: "*", open: true}

# Other ways to a Secret
- by: Job.batch
  when: [spec.template.spec.serviceAccountName, metadata.name~certgen|metadata.name~cert-gen]
  makes: Secret
  names: ["*cert", "*certs", "*tls"]
  open: true
- {by: OnePasswordItem.onepassword.com, makes: Secret, open: true}
- {by: [Deployment.apps], makes: Secret, name: "{metadata.annotations.[operator.1password.io/item-name]}", open: true}
- {by: "*.secrets.hashicorp.com", makes: Secret, name: "{spec.destination.name}", open: true}
- {by: SecretProviderClass.secrets-store.csi.x-k8s.io, each: spec.secretObjects.*, makes: Secret, name: "{secretName}", keys: "{data.*.key}"}
- {by: ServiceAccount.talos.dev, makes: Secret, keys: config}
- {by: Service, makes: Secret, name: ["{metadata.annotations.[service.beta.openshift.io/serving-cert-secret-name]}", "{metadata.annotations.[service.alpha.openshift.io/serving-cert-secret-name]}"], keys: [tls.crt, tls.key]}
- {by: ConfigMap, when: "metadata.labels.[config.openshift.io/inject-trusted-cabundle]", makes: ConfigMap, open: true}
- {by: ObjectBucketClaim.objectbucket.io, makes: Secret, keys: [AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY]}
- {by: ObjectBucketClaim.objectbucket.io, makes: ConfigMap, keys: [BUCKET_HOST, BUCKET_NAME, BUCKET_PORT, BUCKET_REGION, BUCKET_SUBREGION]}
- {by: CephObjectStoreUser.ceph.rook.io, makes: Secret, name: "rook-ceph-object-user-{spec.store}-{metadata.name}", open: true}
- {by: CephObjectStore.ceph.rook.io, makes: Service, name: "rook-ceph-rgw-{metadata.name}"}
- {by: CephCluster.ceph.rook.io, makes: [Service, Secret, ConfigMap], name: "rook-*", open: true}
- {by: Terraform.infra.contrib.fluxcd.io, makes: Secret, name: "{spec.writeOutputsToSecret.name}", open: true}

# CloudNativePG (internal/controller/cluster_create.go of a95a534). The Service `-any` needs a setting of the operator.
- by: &postgres Cluster.postgresql.cnpg.io
  when: ["!spec.bootstrap.*.secret.name", "!spec.replica.enabled=true"]
  makes: Secret
  name: "{metadata.name}-app"
  keys: &login [username, user, password, dbname, host, port, pgpass, uri, jdbc-uri, fqdn-uri, fqdn-jdbc-uri]
- by: *postgres
  when: ["spec.enableSuperuserAccess=true|spec.enableSuperuserAccess~${", "!spec.superuserSecret.name"]
  makes: Secret
  name: "{metadata.name}-superuser"
  keys: *login
- {by: *postgres, makes: Secret, name: "{metadata.name}-ca", keys: [ca.crt, ca.key]}
- {by: *postgres, makes: Secret, names: ["{metadata.name}-server", "{metadata.name}-replication"], keys: [tls.crt, tls.key]}
- by: *postgres
  makes: Service
  names: ["{metadata.name}-rw", "{spec.managed.services.additional.*.serviceTemplate.metadata.name}"]
- {by: *postgres, when: "!spec.managed.services.disabledDefaultServices.*=ro", makes: Service, name: "{metadata.name}-ro"}
- {by: *postgres, when: "!spec.managed.services.disabledDefaultServices.*=r", makes: Service, name: "{metadata.name}-r"}
- {by: *postgres, makes: ServiceAccount}
- {by: Pooler.postgresql.cnpg.io, makes: [Service, ServiceAccount, Deployment.apps]}

# Other databases and brokers
- {by: postgresql.acid.zalan.do, makes: Secret, name: "*.{metadata.name}.credentials.postgresql.acid.zalan.do", namespace: "*", keys: [username, password]}
- {by: postgresql.acid.zalan.do, makes: Service, names: ["{metadata.name}", "{metadata.name}-*"]}
- {by: PostgresCluster.postgres-operator.crunchydata.com, makes: [Secret, Service, ConfigMap], name: "{metadata.name}-*", open: true}
- {by: RabbitmqCluster.rabbitmq.com, makes: [Secret, Service, ConfigMap], names: ["{metadata.name}", "{metadata.name}-*"], open: true}
- {by: Dragonfly.dragonflydb.io, makes: [Service, StatefulSet.apps]}
- {by: Kafka.kafka.strimzi.io, makes: [Secret, Service], name: "{metadata.name}-*", open: true}
- {by: KafkaUser.kafka.strimzi.io, makes: Secret, open: true}

# KEDA's operator makes the certificates of its servers (cmd/operator/main.go). Its chart names the Secret in an argument.
- by: Deployment.apps
  when: [spec.template.spec.containers.*.command.*=/keda, spec.template.spec.containers.*.args.*=--enable-cert-rotation=true, "!spec.template.spec.containers.*.args.*~--cert-secret-name"]
  makes: Secret
  name: kedaorg-certs
  open: true

# Monitoring
- {by: Prometheus.monitoring.coreos.com, makes: [Service, StatefulSet.apps], names: [prometheus-operated, "prometheus-{metadata.name}"]}
- {by: Alertmanager.monitoring.coreos.com, makes: [Service, StatefulSet.apps], names: [alertmanager-operated, "alertmanager-{metadata.name}"]}
- {by: ThanosRuler.monitoring.coreos.com, makes: Service, name: thanos-ruler-operated}
- {by: OpenTelemetryCollector.opentelemetry.io, makes: [ServiceAccount, Service, Deployment.apps], names: ["{metadata.name}-collector", "{metadata.name}-collector-*", "{metadata.name}-targetallocator"]}

# Traffic
- {by: Canary.flagger.app, makes: Service, names: ["{spec.service.name}", "{spec.service.name}-primary", "{spec.service.name}-canary"]}
- by: Canary.flagger.app
  when: "!spec.service.name"
  makes: Service
  names: ["{spec.targetRef.name}", "{spec.targetRef.name}-primary", "{spec.targetRef.name}-canary"]
- {by: Canary.flagger.app, makes: Deployment.apps, name: "{spec.targetRef.name}-primary"}
- {by: Gateway.gateway.networking.k8s.io, makes: [Service, Deployment.apps], names: ["{metadata.name}", "{metadata.name}-{spec.gatewayClassName}", "cilium-gateway-{metadata.name}"]}
- {by: ServiceEntry.networking.istio.io, makes: Hostname.networking.istio.io, namespace: "*", name: "{spec.hosts.*}"}
- {by: Service.serving.knative.dev, makes: Service}
- {by: KnativeServing.operator.knative.dev, makes: ServiceAccount, names: [controller, activator]}
- {by: KnativeServing.operator.knative.dev, when: spec.ingress.kourier.enabled=true, makes: Service, names: [kourier, kourier-internal]}

# Tekton's operator installs its components under their own names.
- by: TektonConfig.operator.tekton.dev
  makes: [Service, ServiceAccount, Deployment.apps, ConfigMap]
  namespace: "{spec.targetNamespace}"
  name: "tekton-*"
  open: true

# Namespaces and claims
- {by: [Project.project.openshift.io, ProjectRequest.project.openshift.io, Profile.kubeflow.org, SubnamespaceAnchor.hnc.x-k8s.io], makes: Namespace}
- {by: Profile.kubeflow.org, makes: ServiceAccount, namespace: "{metadata.name}", names: [default-editor, default-viewer]}
- {by: DataVolume.cdi.kubevirt.io, makes: PersistentVolumeClaim}
