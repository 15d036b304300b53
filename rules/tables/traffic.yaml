# What the network model knows about controllers, plugins and distributions. In a name, a `*` at the end is any text.

# What serves Gateways and Ingresses.
#
#   controllers  the `controllerName` of a GatewayClass, or the `controller` of an IngressClass
#   classes      the classes that it, its chart or the cloud makes without a manifest in the repository
#   images       a part of the image of the controller's pods
#   charts       its charts
#   services     the Services that it makes, if its proxy holds a caller to its policies for the backend that it picks
#   proxy        where requests to backends come from. `node` is Cilium's identity `ingress`, `controller` the
#                controller's own pods, `gateway` pods in the Gateway's namespace, and `either` pods in the namespace of
#                the Gateway or of the controller. Left out, they may come from anywhere.
controllers:
  - controllers: [io.cilium/gateway-controller, cilium.io/ingress-controller]
    classes: [cilium]
    images: [cilium/cilium]
    charts: [cilium]
    # `EnforcePolicyOnL7Lb` in pkg/ciliumenvoyconfig/cec_resource_parser.go.
    services: [cilium-gateway-*, cilium-ingress*]
    proxy: node
  - controllers: [k8s.io/ingress-nginx]
    classes: [nginx]
    images: [ingress-nginx/controller]
    charts: [ingress-nginx]
    proxy: controller
  - controllers: [traefik.io/ingress-controller, traefik.io/gateway-controller]
    classes: [traefik]
    images: ["traefik:"]
    charts: [traefik]
    proxy: controller
  - controllers: [gateway.envoyproxy.io/gatewayclass-controller]
    images: [envoyproxy/gateway]
    charts: [gateway-helm, envoy-gateway]
    proxy: either
  - {controllers: [istio.io/gateway-controller], classes: [istio], proxy: gateway}
  - {controllers: [kgateway.dev/kgateway], classes: [kgateway], proxy: gateway}
  - classes:
      - addon-http-application-routing
      - agentgateway*
      - alb
      - approuting-istio
      - azure-*
      - contour
      - gce*
      - gke-*
      - istio-*
      - kgateway-*
      - kong
      - openshift-*
      - public
      - tailscale
      - webapprouting.kubernetes.azure.com

# What gives addresses to Services of the type LoadBalancer.
#
#   pool         the kind of its pools
#   ranges       the paths to the ranges of addresses in a pool
#   classes      the values of `loadBalancerClass` that it serves, besides none
#   requests     the annotations by which a Service asks for addresses, besides `loadBalancerIP`
#   sharingKeys  the annotations that let Services share an address
balancers:
  # controller/service.go of MetalLB, at 7938d3f
  - pool: IPAddressPool.metallb.io
    ranges: [spec.addresses.*]
    classes: [metallb*]
    requests: [metallb.io/loadBalancerIPs, metallb.universe.tf/loadBalancerIPs]
    sharingKeys: [metallb.io/allow-shared-ip, metallb.universe.tf/allow-shared-ip]
  # pkg/annotation/k8s.go and operator/pkg/lbipam/lbipam.go of Cilium
  - pool: CiliumLoadBalancerIPPool.cilium.io
    ranges: [spec.blocks.*, spec.cidrs.*]
    classes: [io.cilium/bgp-control-plane, io.cilium/l2-announcer]
    requests: [lbipam.cilium.io/ips, io.cilium/lb-ipam-ips]
    sharingKeys: [lbipam.cilium.io/sharing-key, io.cilium/lb-ipam-sharing-key]

# The protocols of listeners that implementations add without a domain.
listenerProtocols: [DTLS, HBONE, PROXY, TURN-*]

# What reads monitors and rules. `kinds` leaves out Prometheus itself, whose selectors are read.
scrapers:
  kinds: [VMAgent, VMAlert, OpenTelemetryCollector, TargetAllocator, GrafanaAgent, MetricsInstance, MonitoringStack, Alloy]
  images: [grafana/alloy, grafana/agent, target-allocator, victoriametrics/operator]
  charts:
    - alloy
    - grafana-agent
    - k8s-monitoring
    - kube-prometheus
    - kube-prometheus-stack
    - opentelemetry-kube-stack
    - rancher-monitoring
    - victoria-metrics-k8s-stack
    - victoria-metrics-operator

# The labels that a pod, or a namespace or other object, may get from a controller or a distribution.
runTimeLabels:
  pods:
    - apps.kubernetes.io/*
    - batch.kubernetes.io/*
    - controller-revision-hash
    - controller-uid
    - deployment
    - deploymentconfig
    - io.cilium.k8s.policy.cluster
    - job-name
    - linkerd.io/*
    - pod-template-hash
    - rollouts-pod-template-hash
    - security.istio.io/*
    - service.istio.io/*
    - serving.knative.dev/*
    - statefulset.kubernetes.io/*
  objects:
    - addonmanager.kubernetes.io/*
    - app.kubernetes.io/instance
    - argocd.argoproj.io/*
    - capsule.clastix.io/*
    - field.cattle.io/*
    - helm.toolkit.fluxcd.io/*
    - kubernetes.azure.com/*
    - kustomize.toolkit.fluxcd.io/*
    - network.openshift.io/*
    - olm.operatorgroup.uid/*
    - openshift.io/*
    - policy-group.network.openshift.io/*

# The custom resources whose operators make network policies: in the resource's own namespace, or in any.
policyMakers:
  own: [ArgoCD.argoproj.io, FluxInstance.fluxcd.controlplane.io]
  any: [NamespaceConfig.redhatcop.redhat.io, Tenant.capsule.clastix.io, GlobalTenantResource.capsule.clastix.io]

# A mesh may carry a connection to a pod on one of these ports, in place of the pod's own: Istio's HBONE, and Linkerd's.
tunnelPorts: [15008, 4143]

# Where a cluster's DNS may run. The first is the usual place.
resolvers:
  - {namespace: kube-system, labels: {k8s-app: kube-dns}, port: 53}
  - {namespace: kube-system, labels: {k8s-app: coredns}, port: 53}
  - {namespace: kube-system, labels: {k8s-app: node-local-dns}, port: 53}
  - {namespace: openshift-dns, labels: {dns.operator.openshift.io/daemonset-dns: default}, port: 5353}
