# What well-known images and flags ask of the API server. A row applies to a container when all that it gives holds.
# No row applies to a container with a kubeconfig.
#
#   images     the end of the image's name, without its tag, or the program in `command`. Without it, the row is for any image
#   since      the first version that it holds for; a tag that is no version, or only the start of one, is taken to be recent
#   when       conditions: `--flag`, `--flag=value`, `$NAME`, `$NAME=value`, or the start of an argument or of a line in
#              a mounted file. `!` turns one round, and `|` separates alternatives
#   at         the flags that ask for it, where the finding then is. Otherwise it is at the role to extend
#   each       the needs are for each resource that this flag lists
#   namespace  the flags and variables that name the namespaces, and last what holds without them: cluster, own or any.
#              The default is cluster
#   needs      verbs, `of` which resources as RESOURCE[.GROUP][/SUBRESOURCE] with `|` if either serves, and:
#     name       the flag that names the object
#     only, ifAllowed, effect   as in commands.yaml
#
# A row has only what the program cannot work without, which is less than its own role grants. The comment above it
# names the repository, commit and file that it is taken from.

# kubernetes/client-go tools/leaderelection, as controller-runtime and the CSI sidecars use it. Before client-go 0.28,
# the lock could be a ConfigMap, which an account with no right on Leases may still use.
- when: [--leader-elect|--leader-election|--enable-leader-election, "!--leader-elect-resource-lock|--leader-elect-resource-lock=leases"]
  at: [--leader-elect, --leader-election, --enable-leader-election]
  namespace: [--leader-elect-resource-namespace, --leader-election-namespace, any]
  needs: &election
    - {verbs: update, of: &leases leases.coordination.k8s.io, ifAllowed: get, effect: it exits with "leader election lost"}
    - {verbs: get, of: *leases, ifAllowed: update}
    - {verbs: create, of: *leases, ifAllowed: get, only: on its first start}
    - {verbs: [get, create, update], of: *leases, only: unless it is old enough to lock a ConfigMap}
# The same in a file: LeaderElectionConfiguration in config/v1alpha1/types.go of kubernetes/component-base.
- when: [--config, "leaderElect: true", "!resourceLock|resourceLock: leases"]
  at: --config
  namespace: any
  needs: *election

# aws/aws-node-termination-handler 17961bf config/helm/aws-node-termination-handler/templates/clusterrole.yaml
- images: aws-node-termination-handler
  needs:
    - {verbs: [get, patch], of: nodes, only: &draining when it drains a node}
    - {verbs: list, of: pods, only: *draining}
    - {verbs: create, of: pods/eviction, only: *draining}

# kubernetes/autoscaler 002d5a3 cluster-autoscaler/cloudprovider/aws/examples/cluster-autoscaler-autodiscover.yaml
- images: cluster-autoscaler
  since: "1.17.0"
  when: "!--cloud-provider=clusterapi"
  needs:
    - verbs: &informer [list, watch]
      of: [nodes, pods, services, replicationcontrollers, persistentvolumeclaims, persistentvolumes, daemonsets.apps,
           replicasets.apps, statefulsets.apps, jobs.batch, poddisruptionbudgets.policy, storageclasses.storage.k8s.io,
           csinodes.storage.k8s.io]
    - {verbs: update, of: nodes, only: *draining}
    - {verbs: create, of: pods/eviction, only: *draining}

# coredns/coredns plugin/kubernetes/controller.go
- images: coredns
  when: [kubernetes, "!kubeconfig", "!endpoint "]
  needs:
    - {verbs: list, of: services, effect: &unready it never becomes ready}
    - {verbs: *informer, of: [services, namespaces]}
- images: coredns
  since: "1.8.4"
  when: [kubernetes, "!kubeconfig", "!endpoint ", "!noendpoints"]
  needs:
    - {verbs: list, of: &slices endpointslices.discovery.k8s.io, effect: *unready}
    - {verbs: watch, of: *slices}

# kubernetes-csi/external-attacher 0870b4f deploy/kubernetes/rbac.yaml
- images: csi-attacher
  since: "3.0.0"
  needs:
    - {verbs: *informer, of: [persistentvolumes, csinodes.storage.k8s.io, volumeattachments.storage.k8s.io]}
    - {verbs: patch, of: [volumeattachments.storage.k8s.io, volumeattachments.storage.k8s.io/status]}

# kubernetes-csi/external-provisioner 0b469dd deploy/kubernetes/rbac.yaml
- images: csi-provisioner
  needs: &provisioner
    - {verbs: *informer, of: [persistentvolumes, persistentvolumeclaims, storageclasses.storage.k8s.io]}
    - {verbs: create, of: persistentvolumes}
    - {verbs: delete, of: persistentvolumes, only: when a claim is deleted}

# kubernetes-csi/external-resizer 0123a6a deploy/kubernetes/rbac.yaml
- images: csi-resizer
  since: "1.0.0"
  needs:
    - {verbs: *informer, of: [persistentvolumes, persistentvolumeclaims]}
    - {verbs: patch, of: [persistentvolumes, persistentvolumeclaims/status], only: when a claim grows}

# kubernetes-csi/external-snapshotter 02c0340 deploy/kubernetes/csi-snapshotter/rbac-csi-snapshotter.yaml
- images: csi-snapshotter
  since: "3.0.0"
  needs:
    - verbs: *informer
      of: [volumesnapshotclasses.snapshot.storage.k8s.io, volumesnapshotcontents.snapshot.storage.k8s.io]

# kubernetes-sigs/descheduler 7d2b28b pkg/descheduler/descheduler.go and kubernetes/base/rbac.yaml
- images: descheduler
  since: "0.24.0"
  needs:
    - {verbs: *informer, of: [nodes, pods, namespaces, priorityclasses.scheduling.k8s.io]}
    - {verbs: create, of: pods/eviction, only: when it evicts a pod}

# kubernetes-sigs/external-dns 2bf1bf8 source/ and charts/external-dns/templates/clusterrole.yaml
- {images: external-dns, when: --source=service, namespace: any, needs: [{verbs: *informer, of: services}]}
- images: external-dns
  since: "0.18.0"
  when: [--source=service, "!--service-type-filter"]
  namespace: any
  needs: [{verbs: *informer, of: [pods, *slices]}]
- images: external-dns
  since: "0.10.0"
  when: --source=ingress
  namespace: any
  needs: [{verbs: *informer, of: &ingresses ingresses.networking.k8s.io}]
- {images: external-dns, when: --source=node|--source=pod, at: --source, needs: [{verbs: *informer, of: nodes}]}
- {images: external-dns, when: --source=pod, at: --source, namespace: any, needs: [{verbs: *informer, of: pods}]}
- images: external-dns
  when: [--source=crd, "!--crd-source-kind|--crd-source-kind=DNSEndpoint", "!--crd-source-apiversion|--crd-source-apiversion=externaldns.k8s.io/v1alpha1"]
  at: --source
  namespace: any
  needs: [{verbs: list, of: dnsendpoints.externaldns.k8s.io}]
- images: external-dns
  when: --source=gateway-httproute|--source=gateway-grpcroute|--source=gateway-tlsroute|--source=gateway-tcproute|--source=gateway-udproute
  at: --source
  namespace: any
  needs: [{verbs: *informer, of: gateways.gateway.networking.k8s.io}]
- {images: external-dns, when: --source=gateway-httproute, at: --source, namespace: any, needs: [{verbs: *informer, of: httproutes.gateway.networking.k8s.io}]}
- {images: external-dns, when: --source=gateway-grpcroute, at: --source, namespace: any, needs: [{verbs: *informer, of: grpcroutes.gateway.networking.k8s.io}]}
- {images: external-dns, when: --source=gateway-tlsroute, at: --source, namespace: any, needs: [{verbs: *informer, of: tlsroutes.gateway.networking.k8s.io}]}
- {images: external-dns, when: --source=gateway-tcproute, at: --source, namespace: any, needs: [{verbs: *informer, of: tcproutes.gateway.networking.k8s.io}]}
- {images: external-dns, when: --source=gateway-udproute, at: --source, namespace: any, needs: [{verbs: *informer, of: udproutes.gateway.networking.k8s.io}]}
- {images: external-dns, when: --source=istio-gateway, at: --source, namespace: any, needs: [{verbs: *informer, of: [services, gateways.networking.istio.io]}]}
- {images: external-dns, when: --source=istio-virtualservice, at: --source, namespace: any, needs: [{verbs: *informer, of: [services, virtualservices.networking.istio.io]}]}
- {images: external-dns, when: --source=contour-httpproxy, at: --source, namespace: any, needs: [{verbs: *informer, of: httpproxies.projectcontour.io}]}
- {images: external-dns, when: --source=openshift-route, at: --source, namespace: any, needs: [{verbs: *informer, of: routes.route.openshift.io}]}

# flannel-io/flannel 0106d23 Documentation/kube-flannel.yml and pkg/subnet/kube/kube.go
- images: flannel
  when: --kube-subnet-mgr
  needs: [{verbs: *informer, of: nodes}, {verbs: patch, of: nodes/status}]
- {images: flannel, when: [--kube-subnet-mgr, "!$NODE_NAME"], namespace: own, needs: [{verbs: get, of: pods}]}

# fluent/helm-charts 21c95cc charts/fluent-bit/templates/clusterrole.yaml
- images: fluent-bit
  when: [Name kubernetes, "!Use_Kubelet", "!Name kubernetes_events"]
  needs: [{verbs: get, of: pods, effect: its records lack the pod's metadata}]

# kubernetes/ingress-nginx dbb11b9 internal/ingress/controller/store/store.go
- images: &nginx [ingress-nginx/controller, ingress-nginx/controller-chroot]
  since: "1.4.0"
  namespace: [--watch-namespace, cluster]
  needs: [{verbs: *informer, of: [*ingresses, *slices, secrets, configmaps, services]}]
- images: *nginx
  since: "1.4.0"
  when: "!--update-status=false"
  namespace: [--watch-namespace, cluster]
  needs: [{verbs: update, of: ingresses.networking.k8s.io/status, effect: no Ingress gets an address}]

# kiwigrid/k8s-sidecar 06d2707 src/sidecar.py
- images: k8s-sidecar
  when: ["!$RESOURCE=secret", "!$RESOURCE_NAME"]
  namespace: [$NAMESPACE, own]
  needs: [{verbs: list, of: configmaps}]
- images: k8s-sidecar
  when: ["!$RESOURCE=secret", "!$RESOURCE_NAME", "!$METHOD=LIST", "!$METHOD=SLEEP"]
  namespace: [$NAMESPACE, own]
  needs: [{verbs: watch, of: configmaps}]
- images: k8s-sidecar
  when: [$RESOURCE=secret|$RESOURCE=both, "!$RESOURCE_NAME"]
  namespace: [$NAMESPACE, own]
  needs: [{verbs: list, of: secrets}]
- images: k8s-sidecar
  when: [$RESOURCE=secret|$RESOURCE=both, "!$RESOURCE_NAME", "!$METHOD=LIST", "!$METHOD=SLEEP"]
  namespace: [$NAMESPACE, own]
  needs: [{verbs: watch, of: secrets}]

# brancz/kube-rbac-proxy 055a1eb examples/non-resource-url/deployment.yaml
- images: [kube-rbac-proxy, ose-kube-rbac-proxy, ose-kube-rbac-proxy-rhel9]
  when: ["!--oidc-issuer", "!--client-ca-file"]
  needs:
    - {verbs: create, of: tokenreviews.authentication.k8s.io, effect: it answers every request with 401}
    - {verbs: create, of: subjectaccessreviews.authorization.k8s.io}

# kubernetes/kube-state-metrics c92fe0c internal/store/builder.go and pkg/options/resource.go
- images: kube-state-metrics
  since: "2.0.0"
  when: [--resources, "!--custom-resource-state-only"]
  at: --resources
  each: --resources
  namespace: [--namespaces, cluster]
  needs: [{verbs: list, effect: its metrics never appear}, {verbs: watch}]
- images: kube-state-metrics
  since: "2.0.0"
  when: ["!--resources", "!--config", "!--custom-resource-state-only"]
  namespace: [--namespaces, cluster]
  needs:
    - verbs: *informer
      only: for its default metrics
      of: [configmaps, cronjobs.batch, daemonsets.apps, deployments.apps, horizontalpodautoscalers.autoscaling, jobs.batch,
           namespaces, nodes, persistentvolumeclaims, persistentvolumes, pods, replicasets.apps, services, statefulsets.apps]

# kubernetes/ingress-nginx dbb11b9 images/kube-webhook-certgen/rootfs/pkg/k8s/k8s.go
- images: kube-webhook-certgen
  namespace: [--namespace, own]
  needs: [{verbs: get, of: secrets, name: --secret-name}]
- images: kube-webhook-certgen
  when: create
  namespace: [--namespace, own]
  needs: [{verbs: create, of: secrets}]
- images: kube-webhook-certgen
  when: [patch, --webhook-name, "!--patch-validating=false"]
  needs: [{verbs: [get, update], of: validatingwebhookconfigurations.admissionregistration.k8s.io, name: --webhook-name}]
- images: kube-webhook-certgen
  when: [patch, --webhook-name, "!--patch-mutating=false"]
  needs: [{verbs: [get, update], of: mutatingwebhookconfigurations.admissionregistration.k8s.io, name: --webhook-name}]

# kubereboot/kured 51220cc kured-rbac.yaml
- images: kured
  needs:
    - {verbs: get, of: nodes}
    - {verbs: patch, of: nodes, only: &rebooting when a node needs a reboot}
    - {verbs: list, of: pods, only: *rebooting}
    - {verbs: create, of: pods/eviction, only: *rebooting}
- {images: kured, namespace: any, needs: [{verbs: get, of: daemonsets.apps}, {verbs: update, of: daemonsets.apps, only: *rebooting}]}

# rancher/local-path-provisioner 01eaa8c deploy/local-path-storage.yaml
- {images: local-path-provisioner, needs: *provisioner}
- {images: local-path-provisioner, namespace: any, needs: [{verbs: [get, create, delete], of: pods}]}

# kubernetes-sigs/metrics-server 5ed5d3a2 manifests/base/rbac.yaml
# Applications call their own exporters so too. The flags, which manifests/base/deployment.yaml has, tell this one apart.
- images: metrics-server
  when: &metrics-flags --cert-dir|--secure-port
  needs:
    - {verbs: list, of: nodes, effect: *unready}
    - {verbs: *informer, of: [nodes, pods]}
    - {verbs: create, of: subjectaccessreviews.authorization.k8s.io, effect: it refuses every request for metrics}
- {images: metrics-server, when: *metrics-flags, since: "0.6.0", needs: [{verbs: get, of: nodes/metrics}]}

# kubernetes-sigs/nfs-subdir-external-provisioner 55d05cc deploy/rbac.yaml
- {images: nfs-subdir-external-provisioner, needs: *provisioner}

# kubernetes/node-problem-detector 01a6793 pkg/exporters/k8sexporter/problemclient/problem_client.go
- images: node-problem-detector
  when: ["!--enable-k8s-exporter=false", "!--apiserver-override"]
  needs: [{verbs: get, of: nodes}, {verbs: patch, of: nodes/status}]

# stakater/Reloader 655a2b3 deployments/kubernetes/chart/reloader/templates/clusterrole.yaml
- images: stakater/reloader
  when: "!--resources-to-ignore=configmaps"
  namespace: &reloaded [--namespaces, $KUBERNETES_NAMESPACE, cluster]
  needs: [{verbs: *informer, of: configmaps}]
- {images: stakater/reloader, when: "!--resources-to-ignore=secrets", namespace: *reloaded, needs: [{verbs: *informer, of: secrets}]}
- images: stakater/reloader
  namespace: *reloaded
  needs: [{verbs: list, of: [deployments.apps, daemonsets.apps, statefulsets.apps], only: when a ConfigMap or Secret changes}]

# bitnami-labs/sealed-secrets 1267a16 helm/sealed-secrets/templates/cluster-role.yaml
- images: sealed-secrets-controller
  namespace: any
  needs: [{verbs: *informer, of: sealedsecrets.bitnami.com}, {verbs: [get, create, update], of: secrets}]
- images: sealed-secrets-controller
  since: "0.17.0"
  when: "!--update-status=false"
  namespace: any
  needs: [{verbs: update, of: sealedsecrets.bitnami.com/status, effect: no SealedSecret gets a status}]

# kubernetes-csi/external-snapshotter 0802d19 deploy/kubernetes/snapshot-controller/rbac-snapshot-controller.yaml
- images: snapshot-controller
  needs:
    - verbs: *informer
      of: [persistentvolumeclaims, volumesnapshots.snapshot.storage.k8s.io, volumesnapshotclasses.snapshot.storage.k8s.io,
           volumesnapshotcontents.snapshot.storage.k8s.io]
    - {verbs: create, of: volumesnapshotcontents.snapshot.storage.k8s.io}

# traefik/traefik 02707a1 docs/content/reference/dynamic-configuration/kubernetes-crd-rbac.yml
- images: traefik
  since: "2.0.0"
  when: --providers.kubernetesingress
  namespace: [--providers.kubernetesingress.namespaces, cluster]
  needs: [{verbs: *informer, of: [services, secrets, ingresses.networking.k8s.io|ingresses.extensions]}]
- images: traefik
  since: "3.1.0"
  when: --providers.kubernetescrd
  namespace: [--providers.kubernetescrd.namespaces, cluster]
  needs:
    - verbs: *informer
      of: [services, secrets, *slices, ingressroutes.traefik.io, ingressroutetcps.traefik.io, ingressrouteudps.traefik.io,
           middlewares.traefik.io, middlewaretcps.traefik.io, traefikservices.traefik.io, tlsoptions.traefik.io,
           tlsstores.traefik.io, serverstransports.traefik.io, serverstransporttcps.traefik.io]
