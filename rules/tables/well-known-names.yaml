# Names that mean something to Kubernetes or to a controller, and that are ignored without a word if they are misspelt.
# `refs/misspelt-name` reports a name that is not listed and is one typo away from one that is. So a name that is listed
# needs its close relatives listed too, as `limit-rps` needs `limit-rpm`.

# The keys of labels and annotations, by their domains.
keys:
  # Kubernetes 1.34, "Well-Known Labels, Annotations and Taints"
  kubernetes.io: [arch, hostname, ingress.class, metadata.name, os, service-account.name, service-name]
  controller.kubernetes.io: [pod-deletion-cost]
  ingressclass.kubernetes.io: [is-default-class]
  kubectl.kubernetes.io: [default-container]
  node.kubernetes.io: [
    disk-pressure, instance-type, memory-pressure, network-unavailable, not-ready, pid-pressure, unreachable, unschedulable]
  node-role.kubernetes.io: [control-plane, controlplane]   # The second is RKE's.
  pod-security.kubernetes.io: [audit, audit-version, enforce, enforce-version, warn, warn-version]
  rbac.authorization.k8s.io: [aggregate-to-admin, aggregate-to-edit, aggregate-to-view]
  service.kubernetes.io: [topology-mode]
  storageclass.kubernetes.io: [is-default-class]
  topology.kubernetes.io: [region, zone]
  # Helm 4.2
  helm.sh: [hook, hook-delete-policy, hook-output-log-policy, hook-weight, resource-policy]
  meta.helm.sh: [release-name, release-namespace]
  # docs/spec/v1 of kustomize-controller, at 186fb3b
  kustomize.toolkit.fluxcd.io: [decrypt, force, prune, reconcile, ssa, substitute]
  reconcile.fluxcd.io: [requestedAt, watch]
  # common/common.go of Argo CD, and pkg/sync/common/types.go of its engine, at 37ee009
  argocd.argoproj.io: [
    compare-options, hook, hook-delete-policy, ignore-healthcheck, ignore-resource-updates, manifest-generate-paths, secret-type,
    skip-reconcile, sync-options, sync-wave]
  # pkg/apis of cert-manager, at 2d0d7f7
  cert-manager.io: [
    allow-direct-injection, alt-names, cluster-issuer, common-name, duration, inject-apiserver-ca, inject-ca-from,
    inject-ca-from-secret, issue-temporary-certificate, issuer, issuer-group, issuer-kind, private-key-algorithm,
    private-key-encoding, private-key-rotation-policy, private-key-size, renew-before, revision-history-limit, usages]
  acme.cert-manager.io: [http01-edit-in-place, http01-ingress-class, http01-solver]
  # source/annotations/annotations.go of external-dns, at 2bf1bf8, and the domain that it had before
  external-dns.kubernetes.io: &dns [
    access, alias, cloudflare-proxied, controller, endpoints-type, hostname, ingress-hostname-source, internal-hostname,
    set-identifier, target, ttl]
  external-dns.alpha.kubernetes.io: *dns
  # Reloader, at 655a2b3
  reloader.stakater.com: [auto, ignore, match, rollout-strategy, search]
  configmap.reloader.stakater.com: [auto, reload]
  secret.reloader.stakater.com: [auto, reload]
  # docs/user-guide/nginx-configuration/annotations.md of ingress-nginx, at dbb11b9
  nginx.ingress.kubernetes.io: [
    affinity, affinity-mode, app-root, auth-realm, auth-response-headers, auth-secret, auth-signin, auth-snippet, auth-tls-secret,
    auth-tls-verify-client, auth-type, auth-url, backend-protocol, canary, canary-by-header, canary-weight,
    client-body-buffer-size, configuration-snippet, cors-allow-credentials, cors-allow-headers, cors-allow-methods,
    cors-allow-origin, custom-http-errors, default-backend, denylist-source-range, enable-cors, force-ssl-redirect,
    from-to-www-redirect, limit-connections, limit-rpm, limit-rps, permanent-redirect, proxy-body-size, proxy-buffer-size,
    proxy-buffering, proxy-buffers-number, proxy-connect-timeout, proxy-http-version, proxy-read-timeout, proxy-request-buffering,
    proxy-send-timeout, proxy-ssl-secret, proxy-ssl-verify, rewrite-target, server-alias, server-snippet, service-upstream,
    session-cookie-expires, session-cookie-max-age, session-cookie-name, ssl-passthrough, ssl-redirect, upstream-hash-by,
    upstream-vhost, use-regex, whitelist-source-range]
  # pkg/annotations/constants.go of the AWS Load Balancer Controller, at 225f445
  alb.ingress.kubernetes.io: [
    auth-type, backend-protocol, backend-protocol-version, certificate-arn, group.name, group.order, healthcheck-interval-seconds,
    healthcheck-path, healthcheck-port, healthcheck-protocol, healthcheck-timeout-seconds, healthy-threshold-count, inbound-cidrs,
    ip-address-type, listen-ports, load-balancer-attributes, load-balancer-name, scheme, security-groups, ssl-policy,
    ssl-redirect, subnets, success-codes, tags, target-group-attributes, target-type, unhealthy-threshold-count, wafv2-acl-arn]
  service.beta.kubernetes.io: [
    aws-load-balancer-attributes, aws-load-balancer-backend-protocol, aws-load-balancer-internal, aws-load-balancer-name,
    aws-load-balancer-nlb-target-type, aws-load-balancer-proxy-protocol, aws-load-balancer-scheme,
    aws-load-balancer-security-groups, aws-load-balancer-ssl-cert, aws-load-balancer-ssl-ports, aws-load-balancer-subnets,
    aws-load-balancer-type]

# Values of fields. `from` and `at` are as in references.yaml. With `assigns`, each is `Name=value` with the value in lower case.
values:
  # A misspelt `Opaque` does no harm.
  - from: Secret
    at: type
    names:
      - bootstrap.kubernetes.io/token
      - kubernetes.io/basic-auth
      - kubernetes.io/dockercfg
      - kubernetes.io/dockerconfigjson
      - kubernetes.io/service-account-token
      - kubernetes.io/ssh-auth
      - kubernetes.io/tls
  - from: [Application.argoproj.io, ApplicationSet.argoproj.io]
    at: [spec.syncPolicy.syncOptions.*, spec.template.spec.syncPolicy.syncOptions.*]
    assigns: true
    names: [
      ApplyOutOfSyncOnly, ClientSideApplyMigration, CreateNamespace, Delete, FailOnSharedResource, Force, Prune, PruneLast,
      PrunePropagationPolicy, Replace, RespectIgnoreDifferences, ServerSideApply, SkipDryRunOnMissingResource, Validate]
  - from: [Application.argoproj.io, ApplicationSet.argoproj.io, AppProject.argoproj.io]
    at: [metadata.finalizers.*, spec.template.metadata.finalizers.*]
    names:
      - resources-finalizer.argocd.argoproj.io
      - resources-finalizer.argocd.argoproj.io/background
      - resources-finalizer.argocd.argoproj.io/foreground
  - {from: Certificate.cert-manager.io, at: [spec.issuerRef.kind, spec.issuerRef.group], names: [ClusterIssuer, Issuer, cert-manager.io]}
  - from: [ExternalSecret.external-secrets.io, PushSecret.external-secrets.io, ClusterExternalSecret.external-secrets.io]
    at: [spec.secretStoreRef.kind, spec.secretStoreRefs.*.kind, spec.externalSecretSpec.secretStoreRef.kind]
    names: [ClusterSecretStore, SecretStore]
  - from:
      - HTTPRoute.gateway.networking.k8s.io
      - GRPCRoute.gateway.networking.k8s.io
      - TLSRoute.gateway.networking.k8s.io
      - TCPRoute.gateway.networking.k8s.io
      - UDPRoute.gateway.networking.k8s.io
    at: [spec.parentRefs.*.kind, spec.parentRefs.*.group, spec.rules.*.backendRefs.*.kind]
    names: [Gateway, ListenerSet, Service, XListenerSet, gateway.networking.k8s.io]
