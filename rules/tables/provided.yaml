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
  - "monitoring-edit"
  - "monitoring-rules-*"
  - registry-admin
  - registry-editor
  - registry-viewer
  - self-access-reviewer
  - self-provisioner
  - storage-admin
  - sudoer

# Namespaces whose ServiceAccounts and Roles are not the repository's.
namespaces: [kube-system, kube-public, "openshift*", "gke-*", "gmp-*", "cattle-*"]
