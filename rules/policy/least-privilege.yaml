# Rights and places that go beyond what a workload or a person is likely to need.
version: 1

policies:
  - id: cluster-admin
    severity: warning
    description: |
      A binding grants `cluster-admin`.
      Flux's own binding is left out: its controllers must be able to apply whatever the repository holds.
    match: {kinds: [ClusterRoleBinding, RoleBinding]}
    exclude:
      - {names: "cluster-reconciler*", labels: app.kubernetes.io/part-of=flux}
    when: object.?subjects.orValue([]) != []
    expression: object.?roleRef.kind.orValue('') != 'ClusterRole' || object.roleRef.?name.orValue('') != 'cluster-admin'
    message: it grants cluster-admin to {{ object.subjects.map(it, it.kind + ' ' + it.name).join(', ') }}
    help: bind a role with the rights that are needed; `seaworthy can-i --minimal-role` writes one for a pipeline
    examples:
      invalid:
        - apiVersion: rbac.authorization.k8s.io/v1
          kind: ClusterRoleBinding
          roleRef: {kind: ClusterRole, name: cluster-admin}
          subjects: [{kind: Group, name: developers}]
      valid:
        - apiVersion: rbac.authorization.k8s.io/v1
          kind: ClusterRoleBinding
          roleRef: {kind: ClusterRole, name: view}
          subjects: [{kind: Group, name: developers}]

  - id: kube-system-workload
    severity: warning
    description: |
      A workload that is no part of the cluster itself runs in kube-system.
      Whoever may create pods there can use the accounts of Kubernetes' controllers, and admission often exempts the
      namespace. A part of the cluster is known by a system priority class, the node's network, a `k8s-app` label, or a
      well-known name.
    match: {workloads: true, namespaces: kube-system}
    exclude:
      - {kinds: DaemonSet}
      - {labels: k8s-app}
    expression: |
      pod.spec.?priorityClassName.orValue('').startsWith('system-') || pod.spec.?hostNetwork.orValue(false) == true ||
      pod.metadata.?labels['k8s-app'].hasValue() ||
      object.?metadata.name.orValue('').matches('(^|-)(' +
        'autoscaler|calico|ccm|cilium|cloud-controller|cni|coredns|csi|descheduler|etcd|hubble|karpenter|konnectivity|' +
        'kube|load-balancer-controller|metrics-server|provisioner|sealed-secrets|snapshot-controller|tetragon|vpa)(-|$)')
    field: metadata.namespace
    message: it runs in kube-system
    help: give it a namespace of its own
    examples:
      invalid:
        - {apiVersion: v1, kind: Pod, metadata: {name: web, namespace: kube-system}, spec: {containers: [{name: web}]}}
      valid:
        - {apiVersion: v1, kind: Pod, metadata: {name: web, namespace: shop}, spec: {containers: [{name: web}]}}
        - {apiVersion: v1, kind: Pod, metadata: {name: metrics-server, namespace: kube-system}, spec: {}}

  - id: secret-in-variable
    severity: note
    description: An environment variable whose name speaks of a secret has its value in the manifest.
    match: {workloads: true}
    each: containers.map(container, container.?env.orValue([])).flatten()
    expression: |
      !item.?name.orValue('').upperAscii().matches('(SECRET|PASSWORD|TOKEN|(API|ACCESS|PRIVATE|SECRET)_?KEY)$') ||
      string(item.?value.orValue('')).matches('^(|true|false|/.*|<.*>)$') ||
      // That is the name of a Secret.
      item.name.endsWith('_SECRET') && string(item.value).matches('^[a-z]+(-[a-z]+)+$')
    field: item.name
    message: "{{ item.name }} has its value in the manifest"
    help: take it from a Secret, with `valueFrom`
    examples:
      invalid:
        - {apiVersion: v1, kind: Pod, spec: {containers: [{name: web, env: [{name: DB_PASSWORD, value: example}]}]}}
      valid:
        - {apiVersion: v1, kind: Pod, spec: {containers: [{name: web, env: [{name: DB_PASSWORD, valueFrom: {secretKeyRef: {name: db, key: password}}}]}]}}

  - id: wildcard-grant
    severity: warning
    description: |
      A role grants every verb, resource or API group.
      A wildcard also grants what is added later, and verbs such as `escalate` and `impersonate`.
    match: {kinds: [ClusterRole.rbac.authorization.k8s.io, Role.rbac.authorization.k8s.io]}
    exclude:
      - {labels: app.kubernetes.io/part-of=flux}
    variables:
      wide: "['verbs', 'resources', 'apiGroups'].filter(key, '*' in item[?key].orValue([]))"
    each: object.?rules.orValue([])
    expression: variables.wide == []
    field: item[variables.wide[0]]
    message: a rule has `*` for {{ variables.wide.join(' and ') }}
    help: list what is needed
    examples:
      invalid:
        - {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, rules: [{apiGroups: [apps], resources: [deployments], verbs: ["*"]}]}
      valid:
        - {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, rules: [{apiGroups: [apps], resources: [deployments], verbs: [get, patch]}]}

  - id: writable-root-filesystem
    severity: note
    description: A container may write to its own image.
    match: {workloads: true}
    when: pod.spec.?os.name.orValue('') != 'windows'
    each: containers
    expression: item.?securityContext.readOnlyRootFilesystem.orValue(false) == true
    message: container {{ item.name }} has a writable root filesystem
    help: "set `readOnlyRootFilesystem: true` in its `securityContext`, and mount an `emptyDir` where it writes"
    examples:
      invalid:
        - {apiVersion: v1, kind: Pod, spec: {containers: [{name: web}]}}
      valid:
        - {apiVersion: v1, kind: Pod, spec: {containers: [{name: web, securityContext: {readOnlyRootFilesystem: true}}]}}
