# What runs in a cluster without being in its repository. A selector for it is not reported.

# The labels that name a part of the control plane, or an add-on of the distribution.
labels: [component, k8s-app, tier]
# Their values. Any value that contains `kube` counts too.
values: [apiserver, control-plane, coredns, etcd, metrics-server]
# Other labels, each with its one value. The Prometheus Operator makes a Service for the kubelets.
others: [[app.kubernetes.io/name, kubelet]]
# The namespaces in which those pods and Services are.
namespaces: [default, kube-system]
# The distribution fills the namespaces that start like this, whatever the labels.
namespace_prefixes: [openshift-]
