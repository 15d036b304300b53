# What keeps a workload available through rollouts, drains and busy nodes.
version: 1

variables:
  isLongRunning: "!(object.kind in ['Pod', 'Job', 'CronJob', 'ScaledJob'])"
  namespace: object.?metadata.namespace.orValue('')
  # The limits of the namespace's LimitRanges that fill in a container's resources.
  ranges: >-
    objects('LimitRange', variables.namespace).filter(range, range.?spec.limits.hasValue())

policies:
  - id: blocking-disruption-budget
    severity: warning
    description: |
      A PodDisruptionBudget allows no eviction, so it blocks every drain of a node.
      `minAvailable` is compared with the replicas of the workloads that the budget selects, or with the `minReplicas`
      of their autoscalers.
    match: {kinds: PodDisruptionBudget}
    variables:
      workloads: >-
        ['Deployment', 'StatefulSet', 'ReplicaSet', 'Rollout'].map(kind,
          objects(kind, variables.namespace, 'spec.template.metadata.labels', object.spec.?selector.orValue(null))
            .filter(it, it.?spec.template.hasValue()))
      replicas: >-
        variables.workloads.flatten().map(it,
          (objects('HorizontalPodAutoscaler', variables.namespace, 'spec.scaleTargetRef.name', it.metadata.name) +
           objects('ScaledObject', variables.namespace, 'spec.scaleTargetRef.name', it.metadata.name))
            .map(scaler, scaler.spec.?minReplicas.or(scaler.spec.?minReplicaCount).orValue(1))
            .first().or(it.spec.?replicas).orValue(1)).sum()
      least: string(object.spec.?minAvailable.orValue(0))
      # The server rounds a percentage up.
      needed: >-
        variables.least.matches('^[0-9]+%$') ? (int(variables.least.replace('%', '')) * variables.replicas + 99) / 100
          : variables.least.matches('^[0-9]+$') ? int(variables.least) : 0
    when: has(object.spec)
    expression: |
      !(string(object.spec.?maxUnavailable.orValue(1)) in ['0', '0%']) && variables.least != '100%' &&
      (variables.least == '0' || variables.replicas == 0 || variables.needed < variables.replicas)
    field: "has(object.spec.minAvailable) ? object.spec.minAvailable : object.spec.maxUnavailable"
    message: >-
      it lets no pod be evicted{{ variables.least in ['0', '100%'] ? '' :
      ', since it needs %d and there are %d'.format([variables.needed, variables.replicas]) }}
    help: "set `maxUnavailable: 1` in its place, or run more replicas"
    examples:
      invalid:
        - - {apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}}
          - &web {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {metadata: {labels: {app: web}}}}}
        - - {apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {minAvailable: 50%, selector: {}}}
          - *web
        - {apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {maxUnavailable: 0}}
        - {apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {minAvailable: 100%}}
      valid:
        - - {apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}}
          - *web
        - - {apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}}
          - {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, spec: {minReplicas: 2, scaleTargetRef: {name: web}}}
          - *web
        - - {apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {minAvailable: 1, selector: {matchLabels: {app: db}}}}
          - *web

  - id: duplicate-variable
    severity: warning
    description: A container sets an environment variable twice. The last one wins, and server-side apply refuses the list.
    match: {workloads: true}
    variables:
      names: item.?env.orValue([]).map(variable, variable.?name.orValue(''))
      repeats: variables.names.transformList(position, name, variables.names.indexOf(name) < position, position)
    each: containers
    expression: variables.repeats == []
    field: item.env[variables.repeats[0]]
    message: container {{ item.name }} sets {{ variables.names[variables.repeats[0]] }} twice
    help: remove one
    examples:
      invalid:
        - {apiVersion: v1, kind: Pod, spec: {containers: [{name: web, env: [{name: MODE, value: a}, {name: MODE, value: b}]}]}}
      valid:
        - {apiVersion: v1, kind: Pod, spec: {containers: [{name: web, env: [{name: MODE, value: b}]}]}}

  - id: floating-image-tag
    severity: warning
    description: |
      An image has no tag, or one that moves, such as `latest`.
      Each node then runs whatever it last pulled, and a rollback restores nothing. A digest pins any tag.
    match: {workloads: true}
    each: containers.filter(container, has(container.image))
    expression: |
      item.image.contains('@') || item.image.trim() in ['', 'auto'] ||
      !(item.image.find(':[^:/]+$') in
        ['', ':latest', ':stable', ':main', ':master', ':edge', ':nightly', ':dev', ':develop', ':canary'])
    message: container {{ item.name }} runs {{ item.image }}, which is not pinned
    help: name a version or a digest
    examples:
      invalid:
        - {apiVersion: v1, kind: Pod, spec: {containers: [{name: web, image: "nginx:latest"}]}}
        - {apiVersion: v1, kind: Pod, spec: {containers: [{name: web, image: "example.com:5000/web"}]}}
      valid:
        - {apiVersion: v1, kind: Pod, spec: {containers: [{name: web, image: "nginx:1.29.1"}]}}
        - {apiVersion: v1, kind: Pod, spec: {containers: [{name: web, image: "nginx:latest@sha256:0a1b"}]}}
        - {apiVersion: v1, kind: Pod, spec: {containers: [{name: web, image: "${IMAGE}"}]}}

  - id: lingering-job
    severity: note
    description: A Job that nothing cleans up stays, with its pods, after it has finished.
    match: {kinds: Job.batch}
    when: "!object.?metadata.annotations.orValue({}).exists(key, key in ['helm.sh/hook', 'argocd.argoproj.io/hook'])"
    expression: object.?spec.ttlSecondsAfterFinished.hasValue()
    message: it has no `ttlSecondsAfterFinished`
    help: set it, unless Flux or Argo CD would then run the Job again
    examples:
      invalid:
        - {apiVersion: batch/v1, kind: Job, metadata: {name: import}, spec: {}}
      valid:
        - {apiVersion: batch/v1, kind: Job, metadata: {name: import}, spec: {ttlSecondsAfterFinished: 3600}}

  - id: missing-liveness-probe
    severity: note
    description: No container of a long-running pod has a liveness probe, so one that hangs is never restarted.
    match: {workloads: true}
    when: variables.isLongRunning && containers != []
    expression: containers.exists(container, has(container.livenessProbe))
    field: pod.spec.containers[0]
    message: no container has a liveness probe
    help: add a `livenessProbe` that does not depend on other services
    examples:
      invalid:
        - {apiVersion: apps/v1, kind: Deployment, spec: {template: {spec: {containers: [{name: web}]}}}}
      valid:
        - {apiVersion: apps/v1, kind: Deployment, spec: {template: {spec: {containers: [{name: web, livenessProbe: {tcpSocket: {port: 80}}}]}}}}

  - id: missing-memory-limit
    severity: note
    description: A container has no memory limit, so a leak takes memory from the other pods on its node.
    match: {workloads: true}
    when: |
      !pod.spec.?resources.limits.memory.hasValue() &&
      !objects('LimitRange', variables.namespace).exists(range, range.?spec.limits.orValue([]).exists(limit,
        limit.?type.orValue('') == 'Container' && limit.?default.memory.or(limit.?max.memory).hasValue()))
    each: pod.spec.?containers.orValue([])
    expression: item.?resources.limits.memory.hasValue()
    message: container {{ item.name }} has no memory limit
    help: set `resources.limits.memory`
    examples:
      invalid:
        - {apiVersion: v1, kind: Pod, spec: {containers: [{name: web}]}}
      valid:
        - {apiVersion: v1, kind: Pod, spec: {containers: [{name: web, resources: {limits: {memory: 256Mi}}}]}}

  - id: missing-readiness-probe
    severity: warning
    description: |
      No container of a long-running pod has a readiness probe.
      The pod gets traffic as soon as it starts, and a rollout goes on although the new pods do not work.
    match: {workloads: true}
    when: variables.isLongRunning && containers != []
    expression: containers.exists(container, has(container.readinessProbe))
    field: pod.spec.containers[0]
    message: no container has a readiness probe
    help: add a `readinessProbe` to the main container
    examples:
      invalid:
        - {apiVersion: apps/v1, kind: Deployment, spec: {template: {spec: {containers: [{name: web}]}}}}
      valid:
        - {apiVersion: apps/v1, kind: Deployment, spec: {template: {spec: {containers: [{name: web, readinessProbe: {tcpSocket: {port: 80}}}]}}}}
        - {apiVersion: batch/v1, kind: Job, spec: {template: {spec: {containers: [{name: import}]}}}}

  - id: missing-requests
    severity: warning
    description: |
      A container requests no CPU or no memory.
      The scheduler then counts on none, and the pod is among the first to be evicted. A limit, the pod's own
      `resources` and a LimitRange of the namespace each stand in for a request.
    match: {workloads: true}
    variables:
      missing: >-
        ['cpu', 'memory'].filter(name,
          ![item, pod.spec].exists(it, it.?resources.requests[name].or(it.?resources.limits[name]).hasValue()) &&
          !variables.ranges.exists(range, range.spec.limits.exists(limit, limit.?type.orValue('') == 'Container' &&
            ['defaultRequest', 'default', 'max', 'min'].exists(key, limit[?key][name].hasValue()))))
    each: pod.spec.?containers.orValue([])
    expression: variables.missing == []
    field: item.resources.requests
    message: container {{ item.name }} requests no {{ variables.missing.join(' and no ') }}
    help: set `resources.requests`
    examples:
      invalid:
        - {apiVersion: v1, kind: Pod, spec: {containers: [{name: web, resources: {requests: {cpu: 100m}}}]}}
      valid:
        - {apiVersion: v1, kind: Pod, spec: {containers: [{name: web, resources: {requests: {cpu: 100m, memory: 64Mi}}}]}}
        - - {apiVersion: v1, kind: Pod, spec: {containers: [{name: web, resources: {limits: {cpu: 1}}}]}}
          - {apiVersion: v1, kind: LimitRange, spec: {limits: [{type: Container, defaultRequest: {memory: 64Mi}}]}}

  - id: unhealthy-pods-block-drain
    severity: note
    description: A PodDisruptionBudget does not say whether pods that are not ready may be evicted. By default, they can block a drain.
    match: {kinds: PodDisruptionBudget}
    expression: object.?spec.unhealthyPodEvictionPolicy.hasValue()
    message: it has no `unhealthyPodEvictionPolicy`
    help: set it to `AlwaysAllow`, or to `IfHealthyBudget` to keep the default
    examples:
      invalid:
        - {apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {maxUnavailable: 1}}
      valid:
        - {apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {maxUnavailable: 1, unhealthyPodEvictionPolicy: AlwaysAllow}}

  - id: unspread-replicas
    severity: note
    description: A workload has several replicas, and nothing keeps them from sharing a node.
    match: {workloads: true}
    when: type(object.spec.?replicas.orValue(1)) == int && object.spec.?replicas.orValue(1) > 1
    expression: pod.spec.?affinity.podAntiAffinity.hasValue() || pod.spec.?topologySpreadConstraints.orValue([]) != []
    field: spec.replicas
    message: its {{ object.spec.replicas }} replicas may all run on one node
    help: add `topologySpreadConstraints`, or an anti-affinity
    examples:
      invalid:
        - {apiVersion: apps/v1, kind: Deployment, spec: {replicas: 2, template: {spec: {containers: [{name: web}]}}}}
      valid:
        - apiVersion: apps/v1
          kind: Deployment
          spec:
            replicas: 2
            template:
              spec:
                containers: [{name: web}]
                topologySpreadConstraints:
                  - maxSkew: 1
                    topologyKey: kubernetes.io/hostname
                    whenUnsatisfiable: DoNotSchedule
                    labelSelector: {matchLabels: {app: web}}
