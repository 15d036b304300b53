# What Kubernetes itself makes, and what distributions and Flux's bootstrap add. A list of one needs no brackets.
#
#   kinds      as Kind or Kind.group
#   namespace  left out for an object that is cluster-scoped, or in every namespace
#   names      a `*` is any text
#   keys       of a ConfigMap or Secret
#   open       it may have other keys too
#   addOn      the row does not count if the machine config switches this add-on off
objects:
  - {kinds: Namespace, names: [default, kube-system, kube-public, kube-node-lease, flux-system, openshift, openshift-*]}
  - {kinds: ServiceAccount, names: default}
  - {kinds: ConfigMap, names: kube-root-ca.crt, keys: ca.crt}
  - {kinds: ConfigMap, names: openshift-service-ca.crt, keys: service-ca.crt}
  - {kinds: ConfigMap, names: istio-ca-root-cert, open: true}
  - {kinds: Service, namespace: default, names: kubernetes}
  - {kinds: ConfigMap, namespace: kube-system, names: [extension-apiserver-authentication, kubeadm-config], open: true}
  - {addOn: coredns, kinds: [ServiceAccount, ConfigMap, Deployment.apps], namespace: kube-system, names: coredns, open: true}
  - {addOn: coredns, kinds: Service, namespace: kube-system, names: kube-dns}
  - {addOn: kube-proxy, kinds: [ServiceAccount, ConfigMap, DaemonSet.apps], namespace: kube-system, names: kube-proxy, open: true}
  - {kinds: [GitRepository.source.toolkit.fluxcd.io, OCIRepository.source.toolkit.fluxcd.io, Secret], namespace: flux-system, names: flux-system, open: true}
  - kinds: [Service, ServiceAccount, Deployment.apps]
    namespace: flux-system
    names: [source-controller, kustomize-controller, helm-controller, notification-controller, image-reflector-controller, image-automation-controller]
  - {kinds: Service, namespace: flux-system, names: webhook-receiver}
  - {kinds: AppProject.argoproj.io, names: default}

# A repository with an object of a group that ends so is for that vendor's distribution.
#
#   tokenKeys         the keys that it adds to accounts' token Secrets
#   accounts          the ServiceAccounts that it puts into every namespace
#   accountsOfAddOns  those that an add-on does, which may not be installed
vendors:
  - groupSuffix: .openshift.io
    tokenKeys: [service-ca.crt]
    accounts: [builder, deployer]
    accountsOfAddOns: {OpenShift Pipelines: pipeline}
