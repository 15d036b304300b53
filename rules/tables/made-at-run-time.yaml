# Objects and keys that controllers make from other objects. Every row that fits an object applies.
#
#   by     the maker, as Kind or Kind.group
#   when   conditions on the maker: a path must be set, `path=value` must hold, `!` turns either round
#   makes  the kind that is made, in the maker's namespace unless `anyNamespace` is set
#   name   the first of these whose {paths} are all set
#   keys   literal keys, or {paths} to key names or to maps whose keys count
#   open   it may have other keys too

# External Secrets. A template's data replaces the fetched keys, unless its mergePolicy is Merge.
- by: ExternalSecret.external-secrets.io
  when: ["!spec.target.manifest"]
  makes: Secret
  name: &external-secret ["{spec.target.name}", "{metadata.name}"]
  keys: ["{spec.target.template.data}"]
- by: ExternalSecret.external-secrets.io
  when: ["!spec.target.template.data"]
  <<: &fetched {makes: Secret, name: *external-secret, keys: ["{spec.data.*.secretKey}"]}
- by: ExternalSecret.external-secrets.io
  when: [spec.target.template.mergePolicy=Merge]
  <<: *fetched
- by: ExternalSecret.external-secrets.io
  when: [spec.dataFrom, "!spec.target.template.data"]
  <<: &unknown-keys {makes: Secret, name: *external-secret, open: true}
- by: ExternalSecret.external-secrets.io
  when: [spec.dataFrom, spec.target.template.mergePolicy=Merge]
  <<: *unknown-keys
- by: ExternalSecret.external-secrets.io
  when: [spec.target.template.templateFrom]
  <<: *unknown-keys
- by: ExternalSecret.external-secrets.io
  when: [spec.target.creationPolicy=Merge]
  <<: *unknown-keys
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

# cert-manager
- by: Certificate.cert-manager.io
  makes: Secret
  name: ["{spec.secretName}"]
  keys: [tls.crt, tls.key, ca.crt]
- by: Certificate.cert-manager.io
  when: [spec.keystores]
  makes: Secret
  name: ["{spec.secretName}"]
  keys: [keystore.jks, truststore.jks, keystore.p12, truststore.p12]
- by: Certificate.cert-manager.io
  when: [spec.additionalOutputFormats]
  makes: Secret
  name: ["{spec.secretName}"]
  keys: [key.der, tls-combined.pem]

# Sealed Secrets
- by: SealedSecret.bitnami.com
  makes: Secret
  name: ["{metadata.name}"]
  keys: ["{spec.encryptedData}", "{spec.template.data}"]
- by: SealedSecret.bitnami.com
  when: [spec.data]
  makes: Secret
  name: ["{metadata.name}"]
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
  name: &itself ["{metadata.name}"]
  keys: [token, ca.crt, namespace]
- {by: Secret, when: ["!data", "!stringData"], makes: Secret, name: *itself, open: true}
- {by: ConfigMap, when: ["!data", "!binaryData"], makes: ConfigMap, name: *itself, open: true}
- {by: Secret, when: ["metadata.annotations.[secret-generator.v1.mittwald.de/autogenerate]"], makes: Secret, name: *itself, open: true}
- {by: Secret, when: ["metadata.annotations.[replicator.v1.mittwald.de/replicate-from]"], makes: Secret, name: *itself, open: true}
- {by: Secret, when: ["metadata.annotations.[reflector.v1.k8s.emberstack.com/reflects]"], makes: Secret, name: *itself, open: true}
- {by: Secret, when: ["metadata.annotations.[sealedsecrets.bitnami.com/patch]"], makes: Secret, name: *itself, open: true}
- {by: ConfigMap, when: ["metadata.annotations.[service.beta.openshift.io/inject-cabundle]"], makes: ConfigMap, name: *itself, open: true}

# Operators that make a ServiceAccount.
- {by: Cluster.postgresql.cnpg.io, makes: ServiceAccount, name: *itself}
- {by: OpenTelemetryCollector.opentelemetry.io, makes: ServiceAccount, name: ["{metadata.name}-collector"]}
- {by: ArgoCD.argoproj.io, makes: ServiceAccount, name: ["{metadata.name}-argocd-application-controller"]}
