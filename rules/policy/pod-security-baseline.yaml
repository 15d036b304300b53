# The baseline level of Kubernetes' Pod Security Standards. Each policy is one control of Pod Security admission.
version: 1

variables:
  # As on the server, a namespace's `enforce` label replaces the default. It counts unless `warn` or `audit` is stricter.
  levels: >-
    ['enforce', 'warn', 'audit'].map(mode,
      namespaceObject.?metadata.labels['pod-security.kubernetes.io/' + mode].orValue(''))
  applies: variables.levels[0] != 'privileged' || variables.levels.exists(level, level in ['baseline', 'restricted'])
  who: "has(item.name) ? 'container ' + item.name : 'the pod'"
  capabilities: >-
    item.?securityContext.capabilities.add.orValue([]).filter(name, !(name in [
      'AUDIT_WRITE', 'CHOWN', 'DAC_OVERRIDE', 'FOWNER', 'FSETID', 'KILL', 'MKNOD', 'NET_BIND_SERVICE', 'SETFCAP',
      'SETGID', 'SETPCAP', 'SETUID', 'SYS_CHROOT']))

policies:
  - id: added-capabilities
    description: A container adds a capability that runtimes do not grant by default.
    match: {workloads: true}
    when: variables.applies
    each: containers
    expression: variables.capabilities == []
    field: item.securityContext.capabilities.add
    message: container {{ item.name }} adds {{ variables.capabilities.join(', ') }}
    help: remove them from `capabilities.add`
    examples:
      invalid:
        - {apiVersion: v1, kind: Pod, spec: {containers: [{name: web, securityContext: {capabilities: {add: [SYS_ADMIN]}}}]}}
      valid:
        - {apiVersion: v1, kind: Pod, spec: {containers: [{name: web, securityContext: {capabilities: {add: [CHOWN]}}}]}}

  - id: apparmor-profile
    description: AppArmor is switched off, by a field or by the older annotation.
    match: {workloads: true}
    when: variables.applies
    each: "[pod.metadata, pod.spec] + containers"
    expression: |
      item.?securityContext.appArmorProfile.type.orValue('RuntimeDefault') in ['RuntimeDefault', 'Localhost'] &&
      item.?annotations.orValue({}).all(key, value,
        !key.startsWith('container.apparmor.security.beta.kubernetes.io/') ||
        item.annotations[key] in ['', 'runtime/default'] || value.startsWith('localhost/'))
    message: "{{ has(item.annotations) ? 'an annotation' : variables.who }} switches AppArmor off"
    help: use the runtime's default profile, or one from the node
    examples:
      invalid:
        - {apiVersion: v1, kind: Pod, spec: {securityContext: {appArmorProfile: {type: Unconfined}}}}
      valid:
        - {apiVersion: v1, kind: Pod, spec: {securityContext: {appArmorProfile: {type: RuntimeDefault}}}}

  - id: host-namespaces
    description: A pod shares the node's network, process or IPC namespace.
    match: {workloads: true}
    when: variables.applies
    each: "['hostNetwork', 'hostPID', 'hostIPC']"
    expression: pod.spec[?item].orValue(false) != true
    message: the pod shares a namespace with its node, by `{{ item }}`
    help: remove the field
    examples:
      invalid:
        - {apiVersion: v1, kind: Pod, spec: {hostNetwork: true}}
      valid:
        - {apiVersion: v1, kind: Pod, spec: {hostNetwork: false}}

  - id: host-path
    description: A pod mounts a directory of its node. That includes the container runtime's socket.
    match: {workloads: true}
    when: variables.applies
    each: pod.spec.?volumes.orValue([])
    expression: "!has(item.hostPath)"
    message: volume {{ item.name }} mounts {{ item.hostPath.?path.orValue('a folder') }} from the node
    help: use an `emptyDir` or a PersistentVolumeClaim
    examples:
      invalid:
        - {apiVersion: v1, kind: Pod, spec: {volumes: [{name: cache, hostPath: {path: /var/cache}}]}}
      valid:
        - {apiVersion: v1, kind: Pod, spec: {volumes: [{name: cache, emptyDir: {}}]}}

  - id: host-ports
    description: A container listens on a port of its node.
    match: {workloads: true}
    when: variables.applies
    each: containers
    expression: item.?ports.orValue([]).all(port, port.?hostPort.orValue(0) == 0)
    message: container {{ item.name }} takes a port of the node
    help: remove `hostPort`, and expose the port with a Service
    examples:
      invalid:
        - {apiVersion: v1, kind: Pod, spec: {containers: [{name: web, ports: [{containerPort: 80, hostPort: 80}]}]}}
      valid:
        - {apiVersion: v1, kind: Pod, spec: {containers: [{name: web, ports: [{containerPort: 80}]}]}}

  - id: host-probes
    description: A probe or lifecycle hook names a host. The kubelet then calls that host from the node.
    match: {workloads: true}
    when: variables.applies && kubernetesMinor >= 34
    each: containers
    expression: |
      [?item.?livenessProbe, ?item.?readinessProbe, ?item.?startupProbe,
       ?item.?lifecycle.postStart, ?item.?lifecycle.preStop].all(action,
        action.?httpGet.host.orValue('') == '' && action.?tcpSocket.host.orValue('') == '')
    message: container {{ item.name }} has a probe or hook that names a host
    help: remove `host`; the pod's own address is the default
    examples:
      invalid:
        - {apiVersion: v1, kind: Pod, spec: {containers: [{name: web, livenessProbe: {tcpSocket: {host: 10.0.0.1, port: 80}}}]}}
      valid:
        - {apiVersion: v1, kind: Pod, spec: {containers: [{name: web, livenessProbe: {tcpSocket: {port: 80}}}]}}

  - id: host-process
    description: A Windows container runs as a process of its node.
    match: {workloads: true}
    when: variables.applies
    each: "[pod.spec] + containers"
    expression: item.?securityContext.windowsOptions.hostProcess.orValue(false) != true
    message: "{{ variables.who }} runs as a process of the node"
    help: remove `hostProcess`
    examples:
      invalid:
        - {apiVersion: v1, kind: Pod, spec: {securityContext: {windowsOptions: {hostProcess: true}}}}
      valid:
        - {apiVersion: v1, kind: Pod, spec: {securityContext: {windowsOptions: {hostProcess: false}}}}

  - id: privileged
    description: A container is privileged, and so can do all that its node can.
    match: {workloads: true}
    when: variables.applies
    each: containers
    expression: item.?securityContext.privileged.orValue(false) != true
    message: container {{ item.name }} is privileged
    help: "remove `privileged`, or label its namespace `pod-security.kubernetes.io/enforce: privileged`"
    examples:
      invalid:
        - {apiVersion: v1, kind: Pod, spec: {containers: [{name: web, securityContext: {privileged: true}}]}}
      valid:
        - {apiVersion: v1, kind: Pod, spec: {containers: [{name: web}]}}
        - - apiVersion: v1
            kind: Namespace
            metadata: {name: storage, labels: {pod-security.kubernetes.io/enforce: privileged}}
          - apiVersion: v1
            kind: Pod
            metadata: {name: driver, namespace: storage}
            spec: {containers: [{name: driver, securityContext: {privileged: true}}]}

  - id: proc-mount
    description: A container has all of /proc unmasked. Since Kubernetes 1.35, a pod with a user namespace may.
    match: {workloads: true}
    when: variables.applies && (kubernetesMinor < 35 || pod.spec.?hostUsers.orValue(true) != false)
    each: containers
    expression: item.?securityContext.procMount.orValue('Default') == 'Default'
    message: container {{ item.name }} has /proc unmasked
    help: remove `procMount`
    examples:
      invalid:
        - {apiVersion: v1, kind: Pod, spec: {containers: [{name: web, securityContext: {procMount: Unmasked}}]}}
      valid:
        - {apiVersion: v1, kind: Pod, spec: {containers: [{name: web}]}}

  - id: seccomp-unconfined
    description: The filter on system calls is switched off.
    match: {workloads: true}
    when: variables.applies
    each: "[pod.spec] + containers"
    expression: item.?securityContext.seccompProfile.type.orValue('RuntimeDefault') in ['RuntimeDefault', 'Localhost']
    message: "{{ variables.who }} switches seccomp off"
    help: set the type to `RuntimeDefault`
    examples:
      invalid:
        - {apiVersion: v1, kind: Pod, spec: {securityContext: {seccompProfile: {type: Unconfined}}}}
      valid:
        - {apiVersion: v1, kind: Pod, spec: {securityContext: {seccompProfile: {type: RuntimeDefault}}}}

  - id: selinux-options
    description: An SELinux user or role is set, or a type that is not meant for containers.
    match: {workloads: true}
    when: variables.applies
    each: "[pod.spec] + containers"
    expression: |
      [?item.?securityContext.seLinuxOptions].all(options,
        options.?user.orValue('') == '' && options.?role.orValue('') == '' &&
        options.?type.orValue('') in ['', 'container_t', 'container_init_t', 'container_kvm_t'] +
          (kubernetesMinor >= 31 ? ['container_engine_t'] : []))
    message: "{{ variables.who }} sets an SELinux user, role or type that is not allowed"
    help: set only `level`, or a type such as `container_t`
    examples:
      invalid:
        - {apiVersion: v1, kind: Pod, spec: {securityContext: {seLinuxOptions: {type: spc_t}}}}
      valid:
        - {apiVersion: v1, kind: Pod, spec: {securityContext: {seLinuxOptions: {type: container_t}}}}

  - id: unsafe-sysctls
    description: A pod sets a kernel parameter that is not confined to it.
    match: {workloads: true}
    when: variables.applies
    variables:
      # Each with the minor version that first allows it.
      safe: >-
        {'kernel.shm_rmid_forced': 0, 'net.ipv4.ip_local_port_range': 0, 'net.ipv4.tcp_syncookies': 0,
         'net.ipv4.ping_group_range': 0, 'net.ipv4.ip_unprivileged_port_start': 0,
         'net.ipv4.ip_local_reserved_ports': 27, 'net.ipv4.tcp_keepalive_time': 29, 'net.ipv4.tcp_fin_timeout': 29,
         'net.ipv4.tcp_keepalive_intvl': 29, 'net.ipv4.tcp_keepalive_probes': 29, 'net.ipv4.tcp_rmem': 32,
         'net.ipv4.tcp_wmem': 32, 'net.ipv4.tcp_slow_start_after_idle': 37, 'net.ipv4.tcp_notsent_lowat': 37}
    each: pod.spec.?securityContext.sysctls.orValue([])
    expression: variables.safe[?item.name].orValue(999) <= kubernetesMinor
    message: the pod sets the sysctl {{ item.name }}, which is not among the safe ones
    help: set it on the node
    examples:
      invalid:
        - {apiVersion: v1, kind: Pod, spec: {securityContext: {sysctls: [{name: kernel.msgmax, value: "65536"}]}}}
      valid:
        - {apiVersion: v1, kind: Pod, spec: {securityContext: {sysctls: [{name: net.ipv4.tcp_syncookies, value: "1"}]}}}
