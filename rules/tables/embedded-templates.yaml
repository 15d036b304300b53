# The fields of custom resources that their controllers run as Go templates.
#
#   in         the kind. `each` and `when` are as in made-at-run-time.yaml
#   at         paths to the templates
#   tool       who runs them
#   variables  what it defines before them
#   fields     paths to the names of all the fields that a template gets, if the conditions under `closed` hold

# runtime/template/v2/template.go of external-secrets cc5bfbc, which sets missingkey=error
- in: ExternalSecret.external-secrets.io
  when: "!spec.target.template.engineVersion=v1"
  at:
    - spec.target.template.data.*
    - spec.target.template.metadata.labels.*
    - spec.target.template.metadata.annotations.*
    - spec.target.template.templateFrom.*.literal
  tool: External Secrets
  fields: spec.data.*.secretKey
  closed: [spec.data, "!spec.dataFrom"]
- in: ClusterExternalSecret.external-secrets.io
  at: [spec.externalSecretSpec.target.template.data.*, spec.externalSecretSpec.target.template.templateFrom.*.literal]
  tool: External Secrets
  fields: spec.externalSecretSpec.data.*.secretKey
  closed: [spec.externalSecretSpec.data, "!spec.externalSecretSpec.dataFrom"]
- {in: PushSecret.external-secrets.io, at: [spec.template.data.*, spec.template.templateFrom.*.literal], tool: External Secrets}

# Unseal in pkg/apis/sealedsecrets/v1alpha1/sealedsecret_expansion.go of sealed-secrets 86671a8
- {in: SealedSecret.bitnami.com, at: spec.template.data.*, tool: Sealed Secrets}

# testTemplateParsing in model/rulefmt/rulefmt.go of Prometheus, which the operator runs on each alert
- in: PrometheusRule.monitoring.coreos.com
  each: spec.groups.*.rules.*
  when: alert
  at: [annotations.*, labels.*]
  tool: Prometheus
  variables: [$labels, $externalLabels, $externalURL, $value]

- {in: ImageUpdateAutomation.image.toolkit.fluxcd.io, at: spec.git.commit.messageTemplate, tool: Flux}
