# The `spec` of the Flux Operator's kinds in fluxcd.controlplane.io/v1, as of its release 0.58.
#
# A map lists an object's fields, where `!` ends the name of one that is required and `*` stands for any name. A list
# holds the type of its items. `a|b` are the only strings that are allowed, and `any` is anything. Choices that grow
# with the operator's releases are plain strings.

FluxInstance:
  cluster:
    domain: string
    multitenant: boolean
    multitenantWorkloadIdentity: boolean
    networkPolicy: boolean
    objectLevelWorkloadIdentity: boolean
    size: small|medium|large
    tenantDefaultDecryptionServiceAccount: string
    tenantDefaultKubeConfigServiceAccount: string
    tenantDefaultServiceAccount: string
    type: kubernetes|openshift|aws|azure|gcp
  commonMetadata: &metadata {annotations: {"*": string}, labels: {"*": string}}
  components: [string]
  distribution!:
    {artifact: string, artifactPullSecret: string, imagePullSecret: string, registry!: string, variant: string, version!: string}
  kustomize:
    patches:
      - patch!: string
        target:
          {annotationSelector: string, group: string, kind: string, labelSelector: string, name: string, namespace: string, version: string}
  migrateResources: boolean
  sharding: {key: string, shards!: [string], storage: ephemeral|persistent}
  storage: {class!: string, size!: string}
  sync:
    interval: string
    kind!: OCIRepository|GitRepository|Bucket
    name: string
    path!: string
    provider: string
    pullSecret: string
    ref!: string
    url!: string
  wait: boolean

ResourceSet:
  commonMetadata: *metadata
  dependsOn: [{apiVersion!: string, kind!: string, name!: string, namespace: string, ready: boolean, readyExpr: string}]
  inputStrategy: {includeEmptyProviders: boolean, name!: Flatten|Permute}
  inputs: [{"*": any}]
  inputsFrom:
    - apiVersion: string
      kind: string
      name: string
      selector:
        matchExpressions: &expressions [{key!: string, operator!: string, values: [string]}]
        matchLabels: {"*": string}
  resources: [{"*": any}]
  resourcesTemplate: string
  serviceAccountName: string
  steps: [{name!: string, resources: [{"*": any}], resourcesTemplate: string, timeout: string}]
  wait: boolean

ResourceSetInputProvider:
  certSecretRef: {name!: string}
  defaultValues: {"*": any}
  filter:
    excludeBranch: string
    excludeEnvironment: string
    excludeTag: string
    includeBranch: string
    includeEnvironment: string
    includeTag: string
    labels: [string]
    limit: integer
    semver: string
  insecure: boolean
  schedule: [{cron!: string, timeZone: string, window: string}]
  secretRef: {name!: string}
  selectors: [{matchExpressions: *expressions, matchLabels: {"*": string}, name: string, namespace: string}]
  serviceAccountName: string
  skip: {labels: [string]}
  type!: string
  url: string
