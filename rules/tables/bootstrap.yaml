# What a cluster has before Flux or Argo CD applies anything, so that no unit needs to wait for it.

# The namespaces that Kubernetes and `flux bootstrap` create.
namespaces: [default, flux-system, kube-node-lease, kube-public, kube-system]

# The kinds that come with the controller that reconciles the cluster. A pattern is a group, a
# group's ending after `*`, or `group/Kind`. A kind that ends in `*` is a prefix.
deployer_apis: ["*.toolkit.fluxcd.io", fluxcd.controlplane.io, argoproj.io/App*]

# A file whose path has one of these words sets up the cluster, so all that it names counts.
setup_paths: [bootstrap]
# Such a file also lists releases, each with a `name:`.
release_list_paths: [helmfile]
# In a script, only the lines that run `helm` or `kubectl` count.
script_endings: [.just, .mk, .sh]
script_paths: [justfile, makefile, taskfile]
