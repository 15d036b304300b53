# Annotations whose controller knows only some values, where the API server takes any.
#
#   key        the annotation
#   values     what it may hold
#   format     in place of `values`: number, size or json
#   list       it may hold several, with commas between them
#   anyCase    the controller compares without regard to case
#   asLabel    a label of that key counts too
#   otherwise  what becomes of an object with another value

# pkg/sync/hook/hook.go, sync_phase.go and syncwaves/waves.go of Argo CD's engine, and controller/hook.go, at 37ee009
- key: argocd.argoproj.io/hook
  values: [PreSync, Sync, PostSync, SyncFail, Skip, PreDelete, PostDelete]
  list: true
  otherwise: Argo CD takes it for a hook, and does not run it for this value
- key: argocd.argoproj.io/hook-delete-policy
  values: [HookSucceeded, HookFailed, BeforeHookCreation]
  list: true
  otherwise: Argo CD does not delete it for this value
- {key: argocd.argoproj.io/sync-wave, format: number, otherwise: Argo CD syncs it as if it had no wave}

# internal/controller/kustomization_controller.go of kustomize-controller, at 186fb3b
- {key: kustomize.toolkit.fluxcd.io/prune, values: &switch [disabled, enabled], anyCase: true, asLabel: true, otherwise: Flux still prunes it}
- {key: kustomize.toolkit.fluxcd.io/reconcile, values: *switch, anyCase: true, asLabel: true, otherwise: Flux still reconciles it}
- {key: kustomize.toolkit.fluxcd.io/force, values: *switch, anyCase: true, asLabel: true, otherwise: Flux does not replace it}
- key: kustomize.toolkit.fluxcd.io/ssa
  values: [Override, Merge, IfNotPresent, Ignore]
  anyCase: true
  asLabel: true
  otherwise: Flux applies it as usual

# internal/ingress/annotations/proxy/main.go and clientbodybuffersize/main.go of ingress-nginx, at dbb11b9
- {key: nginx.ingress.kubernetes.io/proxy-connect-timeout, format: number, otherwise: &nginx ingress-nginx refuses it or keeps its default}
- {key: nginx.ingress.kubernetes.io/proxy-read-timeout, format: number, otherwise: *nginx}
- {key: nginx.ingress.kubernetes.io/proxy-send-timeout, format: number, otherwise: *nginx}
- {key: nginx.ingress.kubernetes.io/proxy-body-size, format: size, otherwise: *nginx}
- {key: nginx.ingress.kubernetes.io/proxy-buffer-size, format: size, otherwise: *nginx}
- {key: nginx.ingress.kubernetes.io/client-body-buffer-size, format: size, otherwise: *nginx}

# `computeIngressListenPorts` in pkg/ingress/model_build_listener.go of the AWS Load Balancer Controller
- {key: alb.ingress.kubernetes.io/listen-ports, format: json, otherwise: it gets no load balancer}
