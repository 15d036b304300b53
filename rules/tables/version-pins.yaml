# Where a repository pins the versions of Argo CD, Flux and Kubernetes.
#
#   product   argocd, flux or kubernetes
#   guess     the place only hints at what a cluster runs, so the version stays an assumption

# Fields of a YAML document, in a file or among a target's objects. Of a target's objects, the first row that fits decides.
#
#   mark      a file without this text is not searched
#   when      each path must lead to a text that contains this one
#   unless    no path may lead to a text that contains this one
#   at        the paths of the version, which may be an image's tag. `*` is any item or key
#   with      the text at such a path must contain this
#   scale     the version is a component's own, and that row of `scales` gives the product's
fields:
  - {product: flux, mark: FluxInstance, when: {kind: FluxInstance}, at: spec.distribution.version}
  - {product: flux, mark: kustomize-controller, when: {kind: Deployment, metadata.name: kustomize-controller}, at: metadata.labels.*, with: v2.}
  - {product: flux, mark: kustomize-controller, when: {kind: Deployment}, at: spec.template.spec.containers.*.image, with: "/kustomize-controller:", scale: kustomize-controller}
  - {product: flux, mark: "distribution:", when: {kind: HelmRelease}, at: spec.values.instance.distribution.version}
  - {product: flux, mark: "distribution:", at: instance.distribution.version}
  - {product: flux, mark: fluxcd/flux2, when: {kind: GitRepository, spec.url: fluxcd/flux2}, at: [spec.ref.tag, spec.ref.semver]}
  - {product: flux, mark: flux-manifests, when: {kind: OCIRepository, spec.url: /flux-manifests}, at: [spec.ref.tag, spec.ref.semver]}
  - {product: flux, mark: charts/flux2, when: {kind: OCIRepository, spec.url: charts/flux2}, unless: {spec.url: flux2-}, at: spec.ref.tag, scale: flux2-chart}
  - {product: flux, mark: flux2, when: {kind: HelmRelease, spec.chart.spec.chart: flux2}, unless: {spec.chart.spec.chart: flux2-}, at: spec.chart.spec.version, scale: flux2-chart}
  - {product: flux, mark: flux2, when: {kind: Application, spec.source.chart: flux2}, unless: {spec.source.chart: flux2-}, at: spec.source.targetRevision, scale: flux2-chart}
  - {product: argocd, mark: argocd-repo-server, when: {kind: Deployment, metadata.name: argocd-repo-server}, at: spec.template.spec.containers.*.image, with: "/argocd:"}
  - {product: argocd, mark: "chart: argo-cd", when: {kind: Application, spec.source.chart: argo-cd}, at: spec.source.targetRevision, scale: argo-cd-chart}
  - {product: argocd, mark: "chart: argo-cd", when: {kind: HelmRelease, spec.chart.spec.chart: argo-cd}, at: spec.chart.spec.version, scale: argo-cd-chart}
  # tuppr, and the system-upgrade-controller's plans for k3s, RKE2 and Talos.
  - {product: kubernetes, mark: KubernetesUpgrade, when: {kind: KubernetesUpgrade}, at: spec.kubernetes.version}
  - {product: kubernetes, mark: upgrade.cattle.io, when: {kind: Plan, spec.upgrade.image: k3s-upgrade}, at: spec.version}
  - {product: kubernetes, mark: upgrade.cattle.io, when: {kind: Plan, spec.upgrade.image: rke2-upgrade}, at: spec.version}
  - {product: kubernetes, mark: upgrade.cattle.io, when: {kind: Plan, spec.upgrade.args.*: upgrade-k8s}, at: spec.version}
  # talhelper, Omni's cluster template, kubeadm, eksctl, kOps and Kubespray.
  - {product: kubernetes, mark: talosVersion, when: {talosVersion: "."}, at: kubernetesVersion}
  - {product: kubernetes, mark: "talos:", when: {kind: Cluster, talos.version: "."}, at: kubernetes.version}
  - {product: kubernetes, mark: kubeadm.k8s.io, when: {apiVersion: kubeadm.k8s.io/}, at: kubernetesVersion}
  - {product: kubernetes, mark: eksctl.io, when: {apiVersion: eksctl.io/}, at: metadata.version}
  - {product: kubernetes, mark: kops.k8s.io, when: {apiVersion: kops.k8s.io/}, at: spec.kubernetesVersion}
  - {product: kubernetes, mark: kube_network_plugin, when: {kube_network_plugin: ""}, at: kube_version}
  # kind and k3d mostly make clusters for development.
  - {product: kubernetes, guess: true, mark: kind.x-k8s.io, when: {apiVersion: kind.x-k8s.io/}, at: nodes.*.image}
  - {product: kubernetes, guess: true, mark: k3d.io, when: {apiVersion: k3d.io/}, at: image}

# Lines of YAML files, scripts and Terraform. The first group of the regular expression is the version.
# Only files that hold the `mark` are searched.
lines:
  - {product: argocd, mark: argoproj/argo-cd, pattern: 'argoproj/argo-cd/(?:refs/tags/)?v([0-9]+\.[0-9]+)[^/ ]*/manifests/[a-z/-]*install\.yaml'}
  - {product: argocd, mark: argoproj/argo-cd, pattern: 'argoproj/argo-cd(?:\.git)?/+manifests[^? ]*\?ref=v([0-9]+\.[0-9]+)'}
  - {product: flux, mark: fluxcd/flux2, pattern: 'fluxcd/flux2/releases/download/v([0-9]+\.[0-9]+)[^/ ]*/install\.yaml'}
  - {product: flux, mark: fluxcd/flux2, pattern: 'fluxcd/flux2(?:\.git)?/+manifests[^? ]*\?ref=v([0-9]+\.[0-9]+)'}
  - {product: flux, mark: fluxcd/flux-manifests, pattern: 'fluxcd/flux-manifests:v([0-9]+\.[0-9]+)'}
  - {product: flux, mark: --version, pattern: 'flux (?:bootstrap|install) [^\n]*--version[= ]"?v([0-9]+\.[0-9]+)'}
  - {product: kubernetes, mark: siderolabs/kubelet, pattern: 'siderolabs/kubelet:v(1\.[0-9]+)'}
  - {product: kubernetes, mark: +k3s, pattern: 'v(1\.[0-9]+)\.[0-9]+\+k3s'}
  - {product: kubernetes, mark: +rke2r, pattern: 'v(1\.[0-9]+)\.[0-9]+\+rke2r'}
  - {product: kubernetes, mark: +k0s, pattern: 'v(1\.[0-9]+)\.[0-9]+\+k0s'}

# Attributes of Terraform. `of` is a resource's type, or a part of a module's source.
terraform:
  - {product: flux, of: flux_bootstrap_git, at: version}
  - {product: kubernetes, of: aws_eks_cluster, at: version}
  - {product: kubernetes, of: terraform-aws-modules/eks/aws, at: [cluster_version, kubernetes_version]}
  - {product: kubernetes, of: talos_machine_configuration, at: kubernetes_version}
  - {product: kubernetes, of: linode_lke_cluster, at: k8s_version}
  # These services upgrade a cluster by themselves.
  - {product: kubernetes, guess: true, of: azurerm_kubernetes_cluster, at: kubernetes_version}
  - {product: kubernetes, guess: true, of: digitalocean_kubernetes_cluster, at: version}
  - {product: kubernetes, guess: true, of: google_container_cluster, at: min_master_version}

# Pairs of a component's version and the newest Flux or Argo CD that it is part of. The first pair that is not older counts.
# From the history of charts/flux2 in fluxcd-community/helm-charts, up to 2.18.3.
scales:
  # From the history of charts/argo-cd in argoproj/argo-helm, up to 9.5.22.
  argo-cd-chart: [["7.9", "2.14"], ["8.2", "3.0"], ["9.0", "3.1"], ["9.3", "3.2"], ["9.4", "3.3"], ["9.5", "3.4"]]
  flux2-chart:
    [["2.8", "0.41"], ["2.9", "2.0"], ["2.11", "2.1"], ["2.12", "2.2"], ["2.13", "2.3"], ["2.14", "2.4"], ["2.15", "2.5"],
     ["2.16", "2.6"], ["2.17", "2.7"], ["2.18", "2.8"]]
  kustomize-controller:
    [["0.35", "0.41"], ["1.0", "2.0"], ["1.1", "2.1"], ["1.2", "2.2"], ["1.3", "2.3"], ["1.4", "2.4"], ["1.5", "2.5"],
     ["1.6", "2.6"], ["1.7", "2.7"], ["1.8", "2.8"], ["1.9", "2.9"]]

# A repository is for a distribution if a manifest has an API group that ends so, and is not in a directory called `variant`.
# Charts then find these API versions.
distributions:
  - groupSuffix: .openshift.io
    variant: [openshift, ocp, okd]
    apiVersions:
      - apps.openshift.io/v1
      - config.openshift.io/v1
      - image.openshift.io/v1
      - project.openshift.io/v1
      - route.openshift.io/v1
      - route.openshift.io/v1/Route
      - security.openshift.io/v1
      - security.openshift.io/v1/SecurityContextConstraints
