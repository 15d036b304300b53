# What kubectl, helm and flux ask of the API server. Every row that names a command and whose `when` holds applies.
#
#   objects  what the row's needs are asked for, one at a time:
#              none       nothing in particular: each need says `of` what
#              arguments  TYPE NAME, TYPE/NAME, -f and -k
#              first      the first argument, which is a `kind` unless it is TYPE/NAME
#              names      all arguments, likewise
#              and, each named after the command or flag that it reads: copy, from, pruned, raw, chart, flux, source
#              stored     those of a release, which only the cluster knows
#   when     conditions that must all hold: `--flag`, `--flag=value`, `named`, `is=RESOURCE` or a fact such as
#            `hook`. `!` turns one round, and `|` separates alternatives.
#
# A need has a `when` too, and:
#   verb       `a|b` if either serves. `find` is get for a named object and list for others. `grant` is the server's
#              check that nobody hands out rights which they lack.
#   of         another resource, as RESOURCE[.GROUP][/SUBRESOURCE], or /SUBRESOURCE of the object; `|` as above
#   name       `same` for the object's, `none`, or a name. By default, only list, watch and create of another
#              resource, and create of the object, have none.
#   in         `cluster` or a namespace, if not the object's
#   only       the state in which it is needed, if not in all
#   ifAllowed  it is only asked if this verb is allowed on the object
#   effect     what a denial does, if not fail at once

# kubectl: reading
- commands: [kubectl get]
  when: ["!--raw"]
  objects: arguments
  needs:
    - {verb: find, when: ["!--subresource"]}
    - {verb: find, of: /--subresource, when: [--subresource, named]}
    - {verb: list, name: none, when: [--subresource, "!named"]}
    - {verb: watch, when: [--watch|--watch-only, named]}
    - {verb: watch, name: none, when: [--watch|--watch-only, "!named"]}
- {commands: [kubectl get], when: [--raw], objects: raw, needs: [{verb: find}]}
- {commands: [kubectl describe], objects: arguments, needs: [{verb: find}, {verb: get}]}
- commands: [kubectl events]
  needs: [{verb: list, of: events, when: ["!--watch"]}, {verb: watch, of: events, when: [--watch]}]
- {commands: [kubectl apply view-last-applied], objects: arguments, needs: [{verb: find}]}
- {commands: [kubectl top pod, kubectl top pods, kubectl top po], objects: first, kind: pods.metrics.k8s.io, needs: [{verb: find}]}
- commands: [kubectl top node, kubectl top nodes, kubectl top no]
  objects: first
  kind: nodes
  needs:
    - {verb: find}
    - {verb: find, of: nodes.metrics.k8s.io, name: same}
- {commands: [kubectl cluster-info], needs: [{verb: list, of: services, in: kube-system, when: ["!--namespace"]}]}
- commands: [kubectl cluster-info dump]
  needs:
    - {verb: list, of: nodes}
    - {verb: list, of: events}
    - {verb: list, of: replicationcontrollers}
    - {verb: list, of: services}
    - {verb: list, of: daemonsets.apps}
    - {verb: list, of: deployments.apps}
    - {verb: list, of: replicasets.apps}
    - {verb: list, of: pods}

# Calls of the API server's URLs, which the shell gives as `--request` and `--raw`
- commands: [curl, wget]
  objects: raw
  needs:
    - {verb: find, when: [--request=GET, "!--watch"]}
    - {verb: watch, name: none, when: [--request=GET, --watch]}
    - {verb: create, when: [--request=POST]}
    - {verb: update, when: [--request=PUT]}
    - {verb: patch, when: [--request=PATCH]}
    - {verb: delete, when: [--request=DELETE, named]}
    - {verb: deletecollection, name: none, when: [--request=DELETE, "!named"]}

# oc's own commands that every user may run. Its others are unchecked.
- {commands: [kubectl login, kubectl logout, kubectl project, kubectl whoami]}

# kubectl: waiting
- commands: [kubectl rollout status]
  objects: arguments
  needs:
    - {verb: find}
    - {verb: list, when: [named], effect: &hangs it hangs until its timeout}
    - verb: watch
      when: ["!--watch=false", "!--timeout=0"]
      effect: &slow it polls with a growing back-off, and times out unless the wait is short
- commands: [kubectl wait]
  objects: arguments
  needs:
    - {verb: find}
    - {verb: get, when: [--timeout=0]}
    - {verb: list, when: ["!--timeout=0", "!--for=create", named], effect: *hangs}
    - {verb: watch, when: ["!--timeout=0", "!--for=create"], effect: *slow}

# kubectl: changing
- commands:
    - kubectl annotate
    - kubectl edit
    - kubectl label
    - kubectl rollout pause
    - kubectl rollout restart
    - kubectl rollout resume
    - kubectl set env
    - kubectl set image
    - kubectl set resources
    - kubectl set selector
    - kubectl set serviceaccount
    - kubectl set sa
    - kubectl set subject
    - kubectl taint
    - kubectl apply edit-last-applied
    - kubectl apply set-last-applied
  when: ["!--local"]
  objects: arguments
  needs: [{verb: find}, {verb: patch, when: ["!--dry-run=client", "!--list"]}]
- {commands: [kubectl set env, kubectl create job], when: [--from], objects: from, needs: [{verb: get}]}
- commands: [kubectl patch]
  when: ["!--local"]
  objects: arguments
  needs:
    - {verb: get, of: /--subresource}
    - {verb: patch, of: /--subresource, when: ["!--dry-run=client"]}
- commands: [kubectl rollout history, kubectl rollout undo]
  objects: arguments
  needs:
    - {verb: find}
    - {verb: get}
    - {verb: list, of: replicasets.apps, when: [is=deployments]}
    - {verb: list, of: controllerrevisions.apps, when: [is=statefulsets|is=daemonsets]}
- {commands: [kubectl rollout undo], when: ["!--dry-run=client"], objects: arguments, needs: [{verb: patch}]}
- commands: [kubectl scale]
  objects: arguments
  needs:
    - {verb: find}
    - {verb: patch, of: /scale, when: ["!--dry-run=client", "!--current-replicas", "!--resource-version"]}
    - {verb: update, of: /scale, when: ["!--dry-run=client", --current-replicas|--resource-version]}
    - {verb: get, of: /scale, when: ["!--dry-run=client", --current-replicas|--resource-version|--timeout, "!--timeout=0"]}
- commands: [kubectl apply]
  when: ["!--server-side"]
  objects: arguments
  needs:
    - {verb: get}
    - {verb: create, when: ["!--dry-run=client"], only: &new when the object is new}
    - {verb: patch, when: ["!--dry-run=client"], only: &changed when the object has changed}
    - {verb: grant, when: ["!--dry-run=client"], only: &differs when the object is new or has changed}
- commands: [kubectl apply, kubectl diff]
  when: [--server-side]
  objects: arguments
  needs: &server-side-apply
    - {verb: patch}
    - {verb: create, name: same, only: *new}
    - {verb: grant, only: *differs}
- commands: [kubectl diff]
  objects: arguments
  needs:
    - {verb: get}
    - {verb: patch, only: when the object exists}
    - {verb: create, when: ["!--server-side"], only: *new}
- commands: [kubectl apply, kubectl diff]
  when: [--prune, "!--applyset"]
  objects: pruned
  needs:
    - {verb: list, name: none}
    - {verb: delete, when: ["!--dry-run=client"], only: &pruning when there is something to prune}
- commands: [kubectl replace]
  when: ["!--dry-run=client", "!--raw"]
  objects: arguments
  needs:
    - {verb: update, of: /--subresource, when: ["!--force"]}
    - {verb: delete, when: [--force]}
    - {verb: get, when: [--force]}
    - {verb: create, when: [--force]}
    - {verb: grant}
- {commands: [kubectl replace], when: [--raw], objects: raw, needs: [{verb: update}]}
- commands: [kubectl auth reconcile]
  objects: arguments
  needs:
    - {verb: get}
    - {verb: create, when: ["!--dry-run=client"], only: *new}
    - {verb: update, when: ["!--dry-run=client"], only: *changed}
    - {verb: grant, when: ["!--dry-run=client"], only: *differs}
- commands: [kubectl delete]
  when: ["!--raw"]
  objects: arguments
  needs:
    - {verb: find, when: ["!named"]}
    - {verb: delete, when: ["!--dry-run=client"]}
    - verb: list
      when: &waits ["!--wait=false", "!--dry-run", "!--force|--wait"]
      ifAllowed: get
      only: &lingers when the object lingers
      effect: it hangs while it waits for the object to go; `--wait=false` spares the wait
    - {verb: watch, when: *waits, ifAllowed: get, only: *lingers, effect: *slow}
- {commands: [kubectl delete], when: [--raw], objects: raw, needs: [{verb: delete}]}

# kubectl: creating
- commands: [kubectl create]
  when: &really ["!--dry-run=client", "!--raw"]
  objects: arguments
  needs: &create [{verb: create}, {verb: grant, name: none}]
- {commands: [kubectl create], when: [--raw], objects: raw, needs: [{verb: create}]}
- {commands: [kubectl create clusterrole], kind: clusterroles, <<: &creates {when: *really, objects: first, needs: *create}}
- {commands: [kubectl create clusterrolebinding], kind: clusterrolebindings, <<: *creates}
- {commands: [kubectl create configmap, kubectl create cm], kind: configmaps, <<: *creates}
- {commands: [kubectl create cronjob, kubectl create cj], kind: cronjobs, <<: *creates}
- {commands: [kubectl create deployment, kubectl create deploy], kind: deployments, <<: *creates}
- {commands: [kubectl create ingress, kubectl create ing], kind: ingresses, <<: *creates}
- {commands: [kubectl create job], kind: jobs, <<: *creates}
- {commands: [kubectl create namespace, kubectl create ns], kind: namespaces, <<: *creates}
- {commands: [kubectl create poddisruptionbudget, kubectl create pdb], kind: poddisruptionbudgets, <<: *creates}
- {commands: [kubectl create priorityclass, kubectl create pc], kind: priorityclasses, <<: *creates}
- {commands: [kubectl create quota, kubectl create resourcequota], kind: resourcequotas, <<: *creates}
- {commands: [kubectl create role], kind: roles, <<: *creates}
- {commands: [kubectl create rolebinding], kind: rolebindings, <<: *creates}
- {commands: [kubectl create serviceaccount, kubectl create sa], kind: serviceaccounts, <<: *creates}
- commands: [kubectl create secret generic, kubectl create secret tls, kubectl create secret docker-registry]
  kind: secrets
  <<: *creates
- commands:
    - kubectl create service clusterip
    - kubectl create service externalname
    - kubectl create service loadbalancer
    - kubectl create service nodeport
    - kubectl create svc clusterip
    - kubectl create svc externalname
    - kubectl create svc loadbalancer
    - kubectl create svc nodeport
  kind: services
  <<: *creates
- {commands: [kubectl create token], objects: first, kind: serviceaccounts, needs: [{verb: create, of: /token}]}
- commands: [kubectl expose]
  objects: arguments
  needs: [{verb: find}, {verb: create, of: services, when: *really}]
- commands: [kubectl autoscale]
  objects: arguments
  needs: [{verb: find}, {verb: create, of: horizontalpodautoscalers.autoscaling, when: *really}]
- commands: [kubectl run]
  when: *really
  objects: first
  kind: pods
  needs:
    - {verb: create}
    - {verb: create, of: services, when: [--expose]}
    - {verb: list, when: &attaches [--attach|--stdin, "!--attach=false", "!--dry-run"]}
    - {verb: watch, when: *attaches, effect: *slow}
    - {verb: create|get, of: /attach|/log, when: *attaches}
    - {verb: delete, when: [--rm]}

# kubectl: pods and nodes
- commands: [kubectl logs, kubectl exec, kubectl attach, kubectl port-forward]
  objects: first
  kind: pods
  needs:
    - {verb: find}
    - {verb: list, of: pods, when: ["!is=pods"]}
- commands: [kubectl logs]
  objects: first
  kind: pods
  needs:
    - {verb: get, of: pods/log, name: same}
    - {verb: watch, of: pods, when: [is=jobs], only: when the Job has no pod yet}
# A stream is opened with GET and, if that is refused, with POST. From 1.35 the server asks for create either way.
- commands: [kubectl exec]
  objects: first
  kind: pods
  needs: &exec
    - {verb: create|get, of: pods/exec, name: same, when: ["!since-1.35"]}
    - {verb: create, of: pods/exec, name: same, when: [since-1.35]}
    - {verb: create, of: pods/exec, name: same, when: [any-version], only: &newer on Kubernetes 1.35 and later}
- {commands: [kubectl cp], objects: copy, needs: [{verb: get}]}
- {commands: [kubectl cp], objects: copy, needs: *exec}
- commands: [kubectl attach]
  objects: first
  kind: pods
  needs:
    - {verb: create|get, of: pods/attach, name: same, when: ["!since-1.35"]}
    - {verb: create, of: pods/attach, name: same, when: [since-1.35]}
    - {verb: create, of: pods/attach, name: same, when: [any-version], only: *newer}
- commands: [kubectl port-forward]
  objects: first
  kind: pods
  needs:
    - {verb: get, of: pods, name: same}
    - {verb: create|get, of: pods/portforward, name: same, when: ["!since-1.35"]}
    - {verb: create, of: pods/portforward, name: same, when: [since-1.35]}
    - {verb: create, of: pods/portforward, name: same, when: [any-version], only: *newer}
- commands: [kubectl debug]
  objects: first
  kind: pods
  needs:
    - {verb: get}
    - {verb: patch, of: /ephemeralcontainers, when: [is=pods, "!--copy-to"]}
    - {verb: create, of: pods, when: [is=nodes|--copy-to]}
    - {verb: delete, when: [--replace]}
    - {verb: list, of: pods, name: "…", when: *attaches}
    - {verb: watch, of: pods, name: "…", when: *attaches, effect: *slow}
    - {verb: create|get, of: pods/attach|pods/log, when: *attaches}
- commands: [kubectl cordon, kubectl uncordon, kubectl drain]
  objects: names
  kind: nodes
  needs:
    - {verb: find}
    - {verb: patch, when: ["!--dry-run=client"], effect: it leaves the node as it is and still exits with status 0}
- commands: [kubectl drain]
  needs:
    - {verb: list, of: pods, in: cluster}
    - {verb: get, of: daemonsets.apps, in: "…", only: when a DaemonSet has a pod on the node}
    - {verb: create, of: pods/eviction, in: "…", when: ["!--dry-run=client", "!--disable-eviction"]}
    - {verb: delete, of: pods, in: "…", when: ["!--dry-run=client", --disable-eviction]}
    - {verb: get, of: pods, in: "…", when: ["!--dry-run"]}
- commands: [kubectl certificate approve, kubectl certificate deny]
  objects: names
  kind: certificatesigningrequests
  needs:
    - {verb: get}
    - {verb: update, of: /approval}
    - {verb: approve, of: signers.certificates.k8s.io, in: cluster}

# helm 4. A release is stored in Secrets, unless HELM_DRIVER says otherwise.
- commands: [helm list, helm ls, helm history, helm hist, helm status, helm get, helm test]
  needs:
    - {verb: list, of: STORAGE, when: ["!--revision"]}
    - {verb: get, of: STORAGE, when: [--revision]}
- {commands: [helm upgrade, helm rollback, helm uninstall, helm delete, helm del, helm un], needs: [{verb: list, of: STORAGE}]}
- commands: [helm install, helm upgrade, helm rollback]
  when: &installs ["!--dry-run"]
  needs: &storage
    - {verb: list, of: STORAGE, only: to see whether the release exists}
    - {verb: create, of: STORAGE}
    - {verb: update, of: STORAGE, effect: "the release stays pending, and the next upgrade fails"}
- commands: [helm upgrade]
  when: ["!--dry-run", "!--history-max=0"]
  needs:
    - {verb: get, of: STORAGE, only: &history once old revisions are pruned}
    - {verb: delete, of: STORAGE, only: *history}
- {commands: [helm rollback], needs: [{verb: get, of: STORAGE}]}
- commands: [helm uninstall, helm delete, helm del, helm un]
  when: *installs
  needs:
    - {verb: get, of: STORAGE, when: ["!--keep-history"]}
    - {verb: delete, of: STORAGE, when: ["!--keep-history"]}
    - {verb: update, of: STORAGE, when: [--keep-history]}
- {commands: [helm uninstall, helm delete, helm del, helm un, helm rollback, helm test], when: *installs, objects: stored}
- commands: [helm install, helm upgrade]
  when: ["!--dry-run", --create-namespace]
  needs:
    - {verb: patch, of: namespaces, when: ["!client-side"], only: &first on the first install}
    - {verb: create, of: namespaces, when: ["!client-side"], name: "…", only: when the namespace is new}
    - {verb: create, of: namespaces, when: [client-side], only: *first}
- commands: [helm install, helm upgrade]
  when: *installs
  objects: chart
  needs:
    - {verb: get, when: [plain]}
    - {verb: patch, when: [plain|hook, "!client-side"]}
    - {verb: patch, when: [plain, client-side, upgrade], only: *changed}
    - {verb: patch, when: [crd, "!client-side"], only: *first}
    - {verb: create, name: same, when: [plain|crd, "!client-side"], only: *new}
    - {verb: create, when: [plain|crd, client-side], only: *new}
    - {verb: create, name: same, when: [hook, "!client-side"]}
    - {verb: create, when: [hook, client-side]}
    - {verb: delete, when: [hook]}
    - {verb: grant, only: *differs}
    - {verb: list, name: none, when: [hook, "!helm-3"]}
    - {verb: watch, name: none, when: [hook, "!helm-3", is=jobs|is=pods]}
    - {verb: watch, name: none, when: [hook, "!helm-3"], only: &unready when something is not ready at once}
    - {verb: list, name: none, when: [plain, watches]}
    - {verb: watch, name: none, when: [plain, watches, is=deployments|is=statefulsets|is=daemonsets]}
    - {verb: watch, name: none, when: [plain, watches], only: *unready}
    - verb: list
      of: replicasets.apps
      when: [plain, is=deployments, --wait|--atomic|--rollback-on-failure, "!--wait=hookOnly"]
      effect: *hangs

# flux
- {commands: [flux reconcile], objects: flux, needs: [{verb: get}, {verb: patch}]}
- {commands: [flux reconcile], when: [--with-source], objects: source, needs: [{verb: get}, {verb: patch}]}
- commands: [flux suspend, flux resume]
  objects: flux
  needs:
    - {verb: list, when: [named], effect: &silent it does nothing and still exits with status 0}
    - {verb: list, name: none, when: ["!named"], effect: *silent}
    - {verb: patch, effect: *silent}
- {commands: [flux resume], objects: flux, needs: [{verb: get, only: to wait for the result}]}
- commands: [flux get]
  objects: flux
  needs:
    - {verb: list, when: ["!--watch", named]}
    - {verb: list, name: none, when: ["!--watch", "!named"]}
    - {verb: watch, name: none, when: [--watch]}
- {commands: [flux export, flux tree, flux debug], objects: flux, needs: [{verb: find}]}
- {commands: [flux delete], objects: flux, needs: [{verb: get}, {verb: delete}]}
- commands: [flux create]
  when: ["!--export"]
  objects: flux
  needs: [{verb: get}, {verb: create, only: *new}, {verb: update, only: *changed}]
- {commands: [flux events], needs: [{verb: list, of: events, when: ["!--watch"]}, {verb: watch, of: events, when: [--watch]}]}
- {commands: [flux version, flux check], when: ["!--client", "!--pre"], needs: [{verb: list, of: deployments.apps}]}
- commands: [flux logs]
  needs:
    - {verb: list, of: deployments.apps, in: "…"}
    - {verb: list, of: pods, in: "…"}
    - {verb: get, of: pods/log, in: "…"}

# What Flux's controllers ask as the ServiceAccount that they are told to use.
- commands: [Kustomization]
  needs:
    - {verb: get, only: when the object exists}
    - {verb: delete, when: [prunes], only: *pruning}
- {commands: [Kustomization], needs: *server-side-apply}
- commands: [HelmRelease]
  needs:
    - {verb: get, when: [plain]}
    - {verb: create, name: same, only: *new}
    - {verb: patch, when: [plain], only: *changed}
    - {verb: delete, when: [hook]}
    - {verb: grant, only: *differs}
- {commands: [HelmRelease storage], needs: *storage}

# These ask nothing, or only what every user may.
- commands:
    - kubectl api-resources
    - kubectl api-versions
    - kubectl auth can-i
    - kubectl auth whoami
    - kubectl completion
    - kubectl config
    - kubectl explain
    - kubectl help
    - kubectl kustomize
    - kubectl options
    - kubectl plugin
    - kubectl version
    - helm completion
    - helm create
    - helm dep
    - helm dependencies
    - helm dependency
    - helm env
    - helm fetch
    - helm help
    - helm inspect
    - helm lint
    - helm package
    - helm plugin
    - helm pull
    - helm push
    - helm registry
    - helm repo
    - helm search
    - helm show
    - helm template
    - helm verify
    - helm version
    - flux build artifact
    - flux completion
    - flux diff artifact
    - flux envsubst
    - flux list artifacts
    - flux pull artifact
    - flux push artifact
    - flux tag artifact
