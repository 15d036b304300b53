# What well-known images ask of the API server. A row applies to a container when all that it gives holds.
#
#   images  the end of the image's name, without its tag
#   since   the first version that it holds for; an image whose tag is no version is taken to be recent
#   with    the start of an argument, or of a line in a mounted file, that must be there
#   unless  such starts that must not
#   needs   as in commands.yaml

- images: [coredns]
  with: "kubernetes"
  unless: &other-cluster [kubeconfig, "endpoint ", --kubeconfig]
  needs:
    - {verb: list, of: services, in: cluster, effect: &unready it never becomes ready}
    - {verb: watch, of: services, in: cluster}
    - {verb: list, of: namespaces, in: cluster}
    - {verb: watch, of: namespaces, in: cluster}
- images: [coredns]
  since: "1.8.4"
  with: "kubernetes"
  unless: [kubeconfig, "endpoint ", noendpoints]
  needs:
    - {verb: list, of: endpointslices.discovery.k8s.io, in: cluster, effect: *unready}
    - {verb: watch, of: endpointslices.discovery.k8s.io, in: cluster}
- images: [metrics-server]
  unless: *other-cluster
  needs:
    - {verb: list, of: nodes, effect: *unready}
    - {verb: watch, of: nodes}
    - {verb: list, of: pods, in: cluster}
    - {verb: watch, of: pods, in: cluster}
- images: [metrics-server]
  since: "0.6.0"
  unless: *other-cluster
  needs: [{verb: get, of: nodes/metrics}]
- images: [external-dns]
  with: --source=service
  unless: *other-cluster
  needs: [{verb: list, of: services, in: "…"}, {verb: watch, of: services, in: "…"}]
- images: [external-dns]
  since: "0.10.0"
  with: --source=ingress
  unless: *other-cluster
  needs:
    - {verb: list, of: ingresses.networking.k8s.io, in: "…"}
    - {verb: watch, of: ingresses.networking.k8s.io, in: "…"}
- images: [kured]
  needs: [{verb: get, of: nodes}, {verb: patch, of: nodes, only: when a node needs a reboot}]
