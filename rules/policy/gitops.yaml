# What keeps a repository the one true record of a cluster.
version: 1

policies:
  - id: endless-remediation
    severity: warning
    description: |
      A HelmRelease retries a failed install or upgrade for ever.
      With a negative `retries`, Flux uninstalls or rolls back and tries again without end, so the release never
      settles as failed and its pods keep being replaced.
    match: {kinds: HelmRelease.helm.toolkit.fluxcd.io}
    each: "['install', 'upgrade']"
    variables:
      retries: object.?spec[item].remediation.retries.orValue(0)
    expression: type(variables.retries) != int || variables.retries >= 0
    message: it retries a failed {{ item }} for ever
    help: set `retries` to a small number, such as 3
    examples:
      invalid:
        - {apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, spec: {upgrade: {remediation: {retries: -1}}}}
      valid:
        - {apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, spec: {upgrade: {remediation: {retries: 3}}}}

  - id: plain-secret
    severity: error
    description: |
      A Secret's value is in the repository without encryption.
      Base64 hides nothing. Left out are what SOPS has encrypted, what a chart renders, variables, references to a
      vault, reminders such as `CHANGE_ME`, and keys that hold nothing secret, such as `url` and `ca.crt`.
    match: {kinds: Secret}
    when: object.apiVersion == 'v1' && !fromChart && target != '-'
    variables:
      publicKey: >-
        '(?i)(^|[-_.])(crt|pub|url|host|hosts|port|user|username|name|type|project|region|endpoint|database|insecure|' +
        'enableOCI|email)$|path$'
      standIn: >-
        r'(?i)^\s*($|<[^<>]*>\s*$|(op|ref\+[a-z0-9]+)://|vault:)|placeholder|(change|replace)[-_ ]?me'
      # A file of settings counts only if it sets something secret.
      settingsKey: "'(?i)[.](properties|conf|config|cfg|ini|toml|ya?ml)$'"
      setting: >-
        r'(?i)(password|passwd|secret|token|credential|key|webhook|api_url)[^ =:]* *[=:]'
      login: "'://[^/:@ ]*:[^/ ]+@'"
    expression: |
      object.?stringData.orValue({}).all(key, [string(object.stringData[key])].all(value,
        value.matches(variables.standIn) ||
        !value.matches(variables.login) && (key.matches(variables.publicKey) ||
          key.matches(variables.settingsKey) && !value.matches(variables.setting)))) &&
      object.?data.orValue({}).all(key, key.matches(variables.publicKey) || object.data[key] == '')
    message: it has a value that is not encrypted
    help: encrypt it with SOPS, or use a SealedSecret or ExternalSecret, and then replace the value
    examples:
      invalid:
        - {apiVersion: v1, kind: Secret, stringData: {password: example}}
        - {apiVersion: v1, kind: Secret, data: {password: ZXhhbXBsZQ==}}
        - {apiVersion: v1, kind: Secret, stringData: {values.yaml: "adminPassword: example"}}
        - {apiVersion: v1, kind: Secret, stringData: {url: "postgres://shop:example@db/shop"}}
      valid:
        - {apiVersion: v1, kind: Secret, stringData: {password: "ENC[AES256_GCM,data:c2VjcmV0,type:str]"}}
        - {apiVersion: v1, kind: Secret, stringData: {username: shop, password: "${DB_PASSWORD}"}}
        - {apiVersion: v1, kind: Secret, stringData: {a: <token>, b: "op://shop/db/password", log.properties: level=info}}
        - {apiVersion: v1, kind: Secret, type: kubernetes.io/service-account-token}

  - id: unpinned-chart
    severity: warning
    description: |
      A chart is asked for by a range of versions, or by none.
      A new version is then deployed without a commit, and two clusters may run different ones. A chart in a Git
      repository has no version to pin.
    match:
      kinds:
        - HelmRelease.helm.toolkit.fluxcd.io
        - HelmChart.source.toolkit.fluxcd.io
        - OCIRepository.source.toolkit.fluxcd.io
        - Application.argoproj.io
    variables:
      exact: "'^=?v?[0-9]+[.][0-9]+[.][0-9]+([-+_][0-9A-Za-z.+_-]+)?$'"
      isChart: >-
        objects('HelmRelease').exists(it, it.?spec.chartRef.name.orValue('') == object.?metadata.name.orValue('') &&
          it.spec.?chartRef.namespace.or(it.?metadata.namespace) == object.?metadata.namespace)
      ref: item.?ref.orValue({})
      version: >-
        object.kind == 'Application' ? item.?targetRevision :
        object.kind == 'OCIRepository' ? variables.ref.?semver.or(variables.ref.?tag) : item.?version
    when: has(object.spec) && (object.kind != 'OCIRepository' || variables.isChart && !object.spec.?ref.digest.hasValue())
    each: |
      object.kind == 'Application' ? ([?object.spec.?source] + object.spec.?sources.orValue([])).filter(it, has(it.chart)) :
      object.kind == 'OCIRepository' ? [object.spec] :
      [object.spec.?chart.spec.orValue(object.spec)].filter(it, it.?sourceRef.kind.orValue('') == 'HelmRepository')
    expression: string(variables.version.orValue('')).matches(variables.exact)
    message: >-
      it takes {{ variables.version.hasValue() ? 'whichever chart `%s` stands for'.format([variables.version.value()])
      : 'the newest version of its chart' }}
    help: name one version, and let a bot propose the next
    examples:
      invalid:
        - {apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, spec: {chart: {spec: {chart: web, version: 1.x, sourceRef: {kind: HelmRepository, name: shop}}}}}
        - {apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmChart, spec: {chart: web, sourceRef: {kind: HelmRepository, name: shop}}}
        - {apiVersion: argoproj.io/v1alpha1, kind: Application, spec: {sources: [{chart: web, targetRevision: "*"}]}}
        - - {apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: web}, spec: {ref: {semver: ">=1.0.0"}}}
          - {apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, spec: {chartRef: {kind: OCIRepository, name: web}}}
      valid:
        - {apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, spec: {chart: {spec: {chart: web, version: 1.4.2, sourceRef: {kind: HelmRepository, name: shop}}}}}
        - {apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, spec: {chart: {spec: {chart: ./web, sourceRef: {kind: GitRepository, name: shop}}}}}
        - {apiVersion: argoproj.io/v1alpha1, kind: Application, spec: {source: {path: web, targetRevision: HEAD}}}
        - {apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: manifests}, spec: {ref: {tag: latest}}}
