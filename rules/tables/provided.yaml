# What a distribution or a cloud provider brings along, besides the API server's own roles. `*` ends a prefix.

# Roles and ClusterRoles that a binding may refer to although the repository does not define them.
roles:
  - "system:*"
  - "aks-*"
  - "eks:*"
  - "gce:*"
  - "gke-*"
  - "kubeadm:*"
  - "psp:*"
  - "open-cluster-management:*"
  - "openshift-*"
  - alert-routing-edit
  - basic-user
  - cluster-debugger
  - "cluster-monitoring-*"
  - cluster-reader
  - cluster-status
  - collect-application-logs
  - collect-audit-logs
  - collect-infrastructure-logs
  - "monitoring-edit"
  - "monitoring-rules-*"
  - pipelines-scc-clusterrole
  - registry-admin
  - registry-editor
  - registry-viewer
  - self-access-reviewer
  - self-provisioner
  - storage-admin
  - sudoer
  - "tekton-triggers-eventlistener-*"

# Namespaces whose ServiceAccounts and Roles are not the repository's.
namespaces: [kube-system, kube-public, "openshift*", "gke-*", "gmp-*", "cattle-*"]

# Accounts that are bound when Flux is installed.
fluxAccounts: [kustomize-controller, helm-controller, flux-operator]

# Accounts that Flux's bindings name, whether or not their controllers are installed.
fluxControllers:
  - helm-controller
  - image-automation-controller
  - image-reflector-controller
  - kustomize-controller
  - notification-controller
  - source-controller
  - source-watcher

# An operator may create an account that is named after a custom resource. Those of the groups that end so do not.
groupsWithoutAccounts:
  - argoproj.io
  - bitnami.com
  - cert-manager.io
  - cilium.io
  - external-secrets.io
  - istio.io
  - networking.k8s.io
  - traefik.io
