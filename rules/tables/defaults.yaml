# What the API server does to an object before an admission policy sees it. A test compares the outcome with a real
# server's for the objects in fixtures/policy/defaults.yaml.

# Maps of the user's own keys. They are left out when empty, and nothing in them is.
stringMaps:
  [annotations, binaryData, data, labels, limits, matchLabels, nodeSelector, parameters, requests, selector, stringData,
   volumeAttributes]
# Fields that are left out when they are 0 or false. Others are pointers, which keep those.
omittedWhenZero:
  [hostIPC, hostNetwork, hostPID, hostPort, initialDelaySeconds, minReadySeconds, nodePort, paused,
   publishNotReadyAddresses, readOnly, stdin, stdinOnce, tty]
# Other empty strings are left out.
keptWhenEmpty: [ingressClassName, runtimeClassName, selector, storageClassName]

# Rows by `Kind.group`, or by a name that a row refers to. They are applied in order, and never replace what is set.
#   at          paths to the parts that the row is about; default: the whole
#   when        a condition on the part, `self`
#   set         defaults, at any depth. `${…}` is a value that only the cluster knows
#   compute     defaults from expressions; one that fails gives none. `object` is the whole as it was written. For a
#               pod, `account` is its ServiceAccount, and `ranges` are the container limits of its namespace
#   append      an item for the end of each list
#   quantities  the part is a quantity
#   as          the rows of another type
types:
  Object:
    - set: {metadata: {uid: "${uid}", creationTimestamp: "${time}", generation: "${number}", managedFields: "${fields}"}}
    - {at: metadata, compute: {name: self.generateName + 'xxxxx'}}

  Pod:
    - {at: spec, as: PodSpec}
    - {at: [spec.containers.*.resources, spec.initContainers.*.resources], compute: {requests: self.limits}}
    - at: [spec.containers.*.ports.*, spec.initContainers.*.ports.*]
      when: object.spec.hostNetwork
      compute: {hostPort: self.containerPort}
    # The rest is done by the admission plugins that are on by default.
    - at: [spec.containers.*.resources, spec.initContainers.*.resources]
      compute:
        limits: ranges.filter(it, has(it.default))[0].default
        requests: ranges.filter(it, has(it.defaultRequest))[0].defaultRequest
    - {when: size(ranges) > 0, set: {metadata: {annotations: {kubernetes.io/limit-ranger: "${note}"}}}}
    - at: spec
      set:
        enableServiceLinks: true
        serviceAccountName: default
        serviceAccount: default
        priority: "${priority}"
        preemptionPolicy: "${policy}"
      compute: {imagePullSecrets: account.imagePullSecrets}
    - at: spec
      when: self.?automountServiceAccountToken.or(account.?automountServiceAccountToken).orValue(true)
      as: TokenVolume
    - at: spec
      when: >-
        !self.?tolerations.orValue([]).exists(it, it.?effect.orValue('NoExecute') == 'NoExecute' &&
          it.?key.orValue('node.kubernetes.io/not-ready') == 'node.kubernetes.io/not-ready')
      append: {tolerations: {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300}}
    - at: spec
      when: >-
        !self.?tolerations.orValue([]).exists(it, it.?effect.orValue('NoExecute') == 'NoExecute' &&
          it.?key.orValue('node.kubernetes.io/unreachable') == 'node.kubernetes.io/unreachable')
      append: {tolerations: {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 300}}
    - set: {status: "${status}"}
  TokenVolume:
    - append:
        volumes:
          name: kube-api-access-xxxxx
          projected:
            defaultMode: 420
            sources:
              - serviceAccountToken: {expirationSeconds: 3607, path: token}
              - configMap: {name: kube-root-ca.crt, items: [{key: ca.crt, path: ca.crt}]}
              - downwardAPI: {items: [{path: namespace, fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}}]}
    - at: [containers.*, initContainers.*]
      append:
        volumeMounts: {name: kube-api-access-xxxxx, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
  Template:
    - set: {metadata: {}}
    - {at: spec, as: PodSpec}
  PodSpec:
    - set:
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
      compute: {serviceAccount: self.serviceAccountName, serviceAccountName: self.serviceAccount}
    - {at: [containers.*, initContainers.*], as: Container}
    - {at: volumes.*, as: Volume}
    - {at: [resources.limits.*, resources.requests.*], quantities: true}
  Container:
    - set: {resources: {}, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File}
      compute:
        imagePullPolicy: "self.image.endsWith(':latest') || self.image.contains(':latest@') || !self.image.matches(':[^/]+$') ? 'Always' : 'IfNotPresent'"
    - {at: ports.*, set: {protocol: TCP}}
    - {at: env.*.valueFrom.fieldRef, set: {apiVersion: v1}}
    - {at: env.*.valueFrom.resourceFieldRef, set: {divisor: "0"}}
    - {at: [resources.limits.*, resources.requests.*, env.*.valueFrom.resourceFieldRef.divisor], quantities: true}
    - at: [livenessProbe, readinessProbe, startupProbe]
      set: {timeoutSeconds: 1, periodSeconds: 10, successThreshold: 1, failureThreshold: 3}
    - {at: ["*.httpGet", lifecycle.*.httpGet], set: {path: /, scheme: HTTP}}
    - {at: "*.grpc", set: {service: ""}}
  Volume:
    - {when: size(self) == 1, set: {emptyDir: {}}}
    - {at: [configMap, downwardAPI, projected, secret], set: {defaultMode: 420}}
    - {at: hostPath, set: {type: ""}}
    - {at: emptyDir.sizeLimit, quantities: true}
    - {at: [downwardAPI.items.*.fieldRef, projected.sources.*.downwardAPI.items.*.fieldRef], set: {apiVersion: v1}}
    - {at: projected.sources.*.serviceAccountToken, set: {expirationSeconds: 3600}}
    - {at: ephemeral.volumeClaimTemplate, as: Claim}

  Deployment.apps:
    - set: {spec: {replicas: 1, revisionHistoryLimit: 10, progressDeadlineSeconds: 600, strategy: {type: RollingUpdate}}}
    - {at: spec.strategy, when: self.type == 'RollingUpdate', set: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 25%}}}
    - as: Workload
  ReplicaSet.apps:
    - {set: {spec: {replicas: 1}}, as: Workload}
  ReplicationController:
    - {set: {spec: {replicas: 1}}, as: Workload}
  DaemonSet.apps:
    - set: {spec: {revisionHistoryLimit: 10, updateStrategy: {type: RollingUpdate}}}
    - {at: spec.updateStrategy, when: self.type == 'RollingUpdate', set: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}}
    - {set: {metadata: {annotations: {deprecated.daemonset.template.generation: "1"}}}, as: Workload}
  StatefulSet.apps:
    - at: spec
      when: "!self.?updateStrategy.type.hasValue() || has(self.updateStrategy.rollingUpdate)"
      set: {updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 0}}}
    - at: spec
      set:
        replicas: 1
        revisionHistoryLimit: 10
        podManagementPolicy: OrderedReady
        serviceName: ""
        persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain, whenScaled: Retain}
    - {at: spec.volumeClaimTemplates.*, set: {apiVersion: v1, kind: PersistentVolumeClaim, status: {phase: Pending}}, as: Claim}
    - as: Workload
  Job.batch:
    - {at: spec, when: "!has(self.completions) && !has(self.parallelism)", set: {completions: 1}}
    - at: spec
      set: {parallelism: 1, completionMode: NonIndexed, suspend: false, manualSelector: false}
      compute:
        backoffLimit: "has(self.backoffLimitPerIndex) ? 2147483647 : 6"
        podReplacementPolicy: "has(self.podFailurePolicy) ? 'Failed' : 'TerminatingOrFailed'"
    - at: spec
      when: "!self.manualSelector"
      set:
        selector: {matchLabels: {batch.kubernetes.io/controller-uid: "${uid}"}}
        template:
          metadata:
            labels:
              batch.kubernetes.io/controller-uid: "${uid}"
              batch.kubernetes.io/job-name: "${name}"
              controller-uid: "${uid}"
              job-name: "${name}"
    - {when: "!has(self.metadata.labels)", compute: {metadata: "{'labels': self.spec.template.metadata.labels}"}}
    - as: Workload
  CronJob.batch:
    - at: spec
      set: {concurrencyPolicy: Allow, suspend: false, successfulJobsHistoryLimit: 3, failedJobsHistoryLimit: 1, jobTemplate: {metadata: {}}}
    - {at: spec.jobTemplate.spec.template, as: Template}
    - set: {status: "${status}"}
  Workload:
    - {at: spec.template, as: Template}
    - set: {status: "${status}"}

  Service:
    - set: {spec: {type: ClusterIP, sessionAffinity: None}, status: "${status}"}
    - {at: spec.ports.*, set: {protocol: TCP}, compute: {targetPort: self.port}}
    - at: spec
      when: self.type != 'ExternalName'
      set: {clusterIP: "${address}", ipFamilies: "${families}", ipFamilyPolicy: "${policy}", internalTrafficPolicy: Cluster}
      compute: {clusterIPs: "[self.clusterIP]"}
    - {at: spec, when: "self.type in ['NodePort', 'LoadBalancer'] || has(self.externalIPs)", set: {externalTrafficPolicy: Cluster}}
    - {at: spec, when: self.type == 'LoadBalancer', set: {allocateLoadBalancerNodePorts: true}}
    - {at: spec, when: self.type == 'LoadBalancer' && self.externalTrafficPolicy == 'Local', set: {healthCheckNodePort: "${port}"}}
    - {at: spec, when: self.sessionAffinity == 'ClientIP', set: {sessionAffinityConfig: {clientIP: {timeoutSeconds: 10800}}}}
    - at: spec.ports.*
      when: object.spec.type in ['NodePort', 'LoadBalancer'] && object.spec.?allocateLoadBalancerNodePorts.orValue(true)
      set: {nodePort: "${port}"}
  Ingress.networking.k8s.io:
    - set: {status: "${status}"}
  NetworkPolicy.networking.k8s.io:
    - set: {spec: {podSelector: {}}}
    - {at: spec, compute: {policyTypes: "['Ingress'] + (has(self.egress) ? ['Egress'] : [])"}}
    - {at: [spec.ingress.*.ports.*, spec.egress.*.ports.*], set: {protocol: TCP}}

  Namespace:
    - set: {spec: {finalizers: [kubernetes]}, status: {phase: Active}}
    - {at: metadata, compute: {labels: "{'kubernetes.io/metadata.name': self.name}"}}
  Secret:
    - set: {type: Opaque}
  PersistentVolumeClaim:
    # A cluster mostly has a default class.
    - {set: {spec: {storageClassName: "${class}"}, status: {phase: Pending}}, as: Claim}
    - {at: metadata, append: {finalizers: kubernetes.io/pvc-protection}}
  Claim:
    - set: {metadata: {}, spec: {volumeMode: Filesystem}}
    - {at: spec.resources.*.*, quantities: true}
  PersistentVolume:
    - set: {spec: {volumeMode: Filesystem, persistentVolumeReclaimPolicy: Retain}, status: "${status}"}
    - {at: spec.capacity.*, quantities: true}
    - {at: spec.hostPath, set: {type: ""}}
    - {at: metadata, append: {finalizers: kubernetes.io/pv-protection}}
  StorageClass.storage.k8s.io:
    - set: {reclaimPolicy: Delete, volumeBindingMode: Immediate}
  LimitRange:
    - {at: spec.limits.*.*.*, quantities: true}
    - {at: spec.limits.*, when: self.type == 'Container', compute: {default: self.max, defaultRequest: self.default}}
    - {at: spec.limits.*, when: self.type == 'Container', compute: {defaultRequest: self.min}}
  ResourceQuota:
    - {at: spec.hard.*, quantities: true}
    - set: {status: "${status}"}
  PriorityClass.scheduling.k8s.io:
    - set: {preemptionPolicy: PreemptLowerPriority}
  PodDisruptionBudget.policy:
    - set: {status: "${status}"}
  HorizontalPodAutoscaler.autoscaling:
    - set: {spec: {minReplicas: 1}, status: "${status}"}
    - when: self.apiVersion == 'autoscaling/v2'
      set: {spec: {metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 80}}}]}}

  Role.rbac.authorization.k8s.io:
    - set: {rules: null}
  ClusterRole.rbac.authorization.k8s.io:
    - as: Role.rbac.authorization.k8s.io
  RoleBinding.rbac.authorization.k8s.io:
    - {at: roleRef, set: {apiGroup: rbac.authorization.k8s.io}}
    - {at: subjects.*, when: self.kind != 'ServiceAccount', set: {apiGroup: rbac.authorization.k8s.io}}
  ClusterRoleBinding.rbac.authorization.k8s.io:
    - as: RoleBinding.rbac.authorization.k8s.io
