# What the restricted level of Kubernetes' Pod Security Standards adds to the baseline, which this pack includes.
# What a baseline policy reports is not reported again.
version: 1

variables:
  # As on the server, a namespace's `enforce` label replaces the default. It counts unless `warn` or `audit` is stricter.
  levels: >-
    ['enforce', 'warn', 'audit'].map(mode,
      namespaceObject.?metadata.labels['pod-security.kubernetes.io/' + mode].orValue(''))
  applies: "!(variables.levels[0] in ['privileged', 'baseline']) || 'restricted' in variables.levels"
  isLinux: pod.spec.?os.name.orValue('') != 'windows'
  # Since 1.35, root in a user namespace is not the node's root.
  hasOwnUsers: kubernetesMinor >= 35 && pod.spec.?hostUsers.orValue(true) == false
  who: "has(item.name) ? 'container ' + item.name : 'the pod'"

policies:
  - id: drop-capabilities
    description: A container does not drop all capabilities, or adds back another than NET_BIND_SERVICE.
    match: {workloads: true}
    when: variables.applies && variables.isLinux
    variables:
      added: >-
        item.?securityContext.capabilities.add.orValue([]).filter(name, name in [
          'AUDIT_WRITE', 'CHOWN', 'DAC_OVERRIDE', 'FOWNER', 'FSETID', 'KILL', 'MKNOD', 'SETFCAP', 'SETGID', 'SETPCAP',
          'SETUID', 'SYS_CHROOT'])
      dropsAll: "'ALL' in item.?securityContext.capabilities.drop.orValue([])"
    each: containers
    expression: variables.dropsAll && variables.added == []
    message: >-
      container {{ item.name }}
      {{ variables.dropsAll ? 'adds back ' + variables.added.join(', ') : 'does not drop all capabilities' }}
    help: "set `capabilities: {drop: [ALL]}` in its `securityContext`, and add back at most NET_BIND_SERVICE"
    examples:
      invalid:
        - {apiVersion: v1, kind: Pod, spec: {containers: [{name: web}]}}
      valid:
        - {apiVersion: v1, kind: Pod, spec: {containers: [{name: web, securityContext: {capabilities: {drop: [ALL]}}}]}}

  - id: missing-seccomp
    description: Neither a container nor its pod has a seccomp profile.
    match: {workloads: true}
    when: variables.applies && variables.isLinux
    expression: |
      pod.spec.?securityContext.seccompProfile.hasValue() ||
      containers.all(container, container.?securityContext.seccompProfile.hasValue())
    field: pod.spec.securityContext
    message: the pod has no seccomp profile
    help: "set `seccompProfile: {type: RuntimeDefault}` in the pod's `securityContext`"
    examples:
      invalid:
        - {apiVersion: v1, kind: Pod, spec: {containers: [{name: web}]}}
      valid:
        - {apiVersion: v1, kind: Pod, spec: {securityContext: {seccompProfile: {type: RuntimeDefault}}, containers: [{name: web}]}}

  - id: privilege-escalation
    description: A container's processes may gain privileges, as through a setuid program.
    match: {workloads: true}
    when: variables.applies && variables.isLinux
    each: containers
    expression: item.?securityContext.allowPrivilegeEscalation.orValue(true) == false
    message: container {{ item.name }} allows privilege escalation
    help: "set `allowPrivilegeEscalation: false` in its `securityContext`"
    examples:
      invalid:
        - {apiVersion: v1, kind: Pod, spec: {containers: [{name: web}]}}
      valid:
        - {apiVersion: v1, kind: Pod, spec: {containers: [{name: web, securityContext: {allowPrivilegeEscalation: false}}]}}

  - id: proc-mount-in-user-namespace
    description: A container has all of /proc unmasked, which the baseline allows in a user namespace.
    match: {workloads: true}
    when: variables.applies && variables.hasOwnUsers
    each: containers
    expression: item.?securityContext.procMount.orValue('Default') == 'Default'
    message: container {{ item.name }} has /proc unmasked
    help: remove `procMount`
    examples:
      invalid:
        - {apiVersion: v1, kind: Pod, spec: {hostUsers: false, containers: [{name: web, securityContext: {procMount: Unmasked}}]}}
      valid:
        - {apiVersion: v1, kind: Pod, spec: {hostUsers: false, containers: [{name: web}]}}

  - id: root-user
    description: A pod or container asks for user 0.
    match: {workloads: true}
    when: variables.applies && !variables.hasOwnUsers
    each: "[pod.spec] + containers"
    expression: item.?securityContext.runAsUser.orValue(1) != 0
    message: "{{ variables.who }} runs as root"
    help: choose another user
    examples:
      invalid:
        - {apiVersion: v1, kind: Pod, spec: {securityContext: {runAsUser: 0}}}
      valid:
        - {apiVersion: v1, kind: Pod, spec: {securityContext: {runAsUser: 65532}}}

  - id: run-as-non-root
    description: Nothing keeps a container from running as root.
    match: {workloads: true}
    when: variables.applies && !variables.hasOwnUsers
    each: "[pod.spec] + containers"
    expression: |
      item.?securityContext.runAsNonRoot.orValue(
        has(item.name) || containers.all(container, container.?securityContext.runAsNonRoot.hasValue())) == true
    field: item.securityContext.runAsNonRoot
    message: "{{ variables.who }} may run as root"
    help: "set `runAsNonRoot: true` in the pod's `securityContext`, and let no container override it"
    examples:
      invalid:
        - {apiVersion: v1, kind: Pod, spec: {containers: [{name: web}]}}
      valid:
        - {apiVersion: v1, kind: Pod, spec: {securityContext: {runAsNonRoot: true}, containers: [{name: web}]}}

  - id: volume-types
    description: A pod names its storage directly, as with NFS or iSCSI, and not through a claim.
    match: {workloads: true}
    when: variables.applies
    variables:
      others: >-
        item.filter(key, !(key in ['name', 'hostPath', 'configMap', 'csi', 'downwardAPI', 'emptyDir', 'ephemeral',
          'image', 'persistentVolumeClaim', 'projected', 'secret']))
    each: pod.spec.?volumes.orValue([])
    expression: variables.others == []
    field: item[variables.others[0]]
    message: volume {{ item.name }} is of the type {{ variables.others[0] }}
    help: put it in a PersistentVolume, and mount a claim
    examples:
      invalid:
        - {apiVersion: v1, kind: Pod, spec: {volumes: [{name: data, nfs: {server: files.example.com, path: /data}}]}}
      valid:
        - {apiVersion: v1, kind: Pod, spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}
