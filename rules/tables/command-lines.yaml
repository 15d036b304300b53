# How the arguments of each program are read. A key with a space adds to its program, for that command.
#
#   switches  the flags that take no value, unless it follows `=`
#   short     the long name of each short flag
#   kinds     the words by which the program names a kind

kubectl:
  switches: >-
    all all-containers all-namespaces all-pods allow-missing-template-keys append-hash arguments-only attach cascade
    client command delete-emptydir-data delete-local-data disable-compression disable-eviction dry-run edit
    enable-alpha-plugins enable-helm export expose follow force force-conflicts global-default help ignore-daemonsets
    ignore-errors ignore-not-found insecure-skip-tls-verify insecure-skip-tls-verify-backend interactive
    keep-annotations keep-init-containers keep-labels keep-liveness keep-readiness keep-startup leave-stdin-open list
    local match-server-version namespaced no-headers no-preserve now openapi-patch output-patch output-watch-events
    overwrite previous privileged prune quiet record recursive remove-extra-permissions remove-extra-subjects replace
    resolve rm same-node save-config server-print server-side share-processes short show-capacity show-events show-kind
    show-labels show-managed-fields show-swap stdin sum timestamps tty use-protocol-buffers validate wait
    warnings-as-errors watch watch-only windows-line-endings create-annotation current
  short: {A: all-namespaces, L: label-columns, R: recursive, c: container, e: env, f: filename, h: help, i: stdin,
          k: kustomize, l: selector, n: namespace, o: output, p: patch, q: quiet, r: replicas, s: server, t: tty, v: v,
          w: watch}
kubectl logs: {switches: prefix, short: {f: follow, p: previous}}
kubectl top: {switches: containers}
kubectl run: {short: {l: labels}}
kubectl expose: {short: {l: labels}}
kustomize:
  switches: enable-alpha-plugins enable-exec enable-helm help
  short: {o: output}
helm:
  switches: >-
    all all-namespaces atomic cleanup-on-fail create-namespace date debug dependency-update deployed devel
    disable-openapi-validation dry-run enable-dns failed force force-conflicts force-replace generate-name help
    hide-notes hide-secret ignore-not-found include-crds insecure-skip-tls-verify install is-upgrade keep-history
    kube-insecure-skip-tls-verify logs no-headers no-hooks pass-credentials pending plain-http recreate-pods
    release-name render-subchart-notes replace reset-then-reuse-values reset-values reuse-values reverse
    rollback-on-failure short skip-crds skip-schema-validation skip-tests superseded take-ownership uninstalled
    uninstalling validate verify wait wait-for-jobs
  short: {A: all-namespaces, a: all, d: date, f: values, g: generate-name, h: help, i: install, l: labels, m: max,
          n: namespace, o: output, q: short, r: reverse, s: show-only}
helm install: {switches: server-side}
helm template: {switches: server-side, short: {a: api-versions}}
flux:
  switches: >-
    all all-namespaces client compact create-target-namespace debug disable-compression dry-run export follow force help
    insecure insecure-skip-tls-verify no-header pass-credentials pre prune recurse-submodules recursive reset
    show-history show-status show-values show-vars silent verbose wait watch with-credentials with-source
  short: {A: all-namespaces, f: follow, h: help, l: label-selector, n: namespace, o: output, p: password, r: recursive,
          s: silent, u: username, w: watch}
  kinds:
    kustomizations.kustomize.toolkit.fluxcd.io: [kustomization, kustomizations, ks, all]
    helmreleases.helm.toolkit.fluxcd.io: [helmrelease, helmreleases, hr, all]
    gitrepositories.source.toolkit.fluxcd.io: [source git, sources git, sources all, source all, all]
    ocirepositories.source.toolkit.fluxcd.io: [source oci, sources oci, sources all, source all, all]
    helmrepositories.source.toolkit.fluxcd.io: [source helm, sources helm, sources all, source all, all]
    helmcharts.source.toolkit.fluxcd.io: [source chart, sources chart, sources all, source all, all]
    buckets.source.toolkit.fluxcd.io: [source bucket, sources bucket, sources all, source all, all]
    externalartifacts.source.toolkit.fluxcd.io: [source external, sources external, sources all, source all, all]
    imagerepositories.image.toolkit.fluxcd.io: [image repository, images repository, images all, image all]
    imagepolicies.image.toolkit.fluxcd.io: [image policy, images policy, images all, image all]
    imageupdateautomations.image.toolkit.fluxcd.io: [image update, images update, images all, image all]
    alerts.notification.toolkit.fluxcd.io: [alert, alerts, all]
    providers.notification.toolkit.fluxcd.io: [alert-provider, alert-providers, all]
    receivers.notification.toolkit.fluxcd.io: [receiver, receivers, all]
    secrets: [secret git, secret githubapp, secret helm, secret notation, secret oci, secret proxy, secret receiver,
              secret tls]
