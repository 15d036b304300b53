# Where a controller looks for the Secrets that its cluster-wide objects name without a namespace.
#
#   for        the kinds of those objects
#   by, when   the object that installs the controller, as in made-at-run-time.yaml
#   namespace  the first of these whose {paths} are all set
#   flag       or else the value of this argument of its pod, where $(POD_NAMESPACE) is the pod's own

# deploy/charts/cert-manager/templates/deployment.yaml of cert-manager 2d0d7f7
- for: ClusterIssuer.cert-manager.io
  by: Deployment.apps
  when: spec.template.spec.containers.*.image~cert-manager-controller
  flag: --cluster-resource-namespace
- for: ClusterIssuer.cert-manager.io
  by: HelmRelease.helm.toolkit.fluxcd.io
  when: [spec.chart.spec.chart=cert-manager|spec.chartRef.name=cert-manager, "!spec.valuesFrom", "!spec.values.extraArgs.*~--cluster-resource-namespace"]
  namespace: ["{spec.values.clusterResourceNamespace}", "{spec.values.namespace}", "{spec.targetNamespace}", "{metadata.namespace}"]
