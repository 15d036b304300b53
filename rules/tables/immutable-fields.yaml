# The fields that the API server does not let an update change. Each has a case in
# fixtures/diff/immutable.txt, which a test applies to a real server.
#
# kinds:     Kind.group
# fields:    paths, with all that lies below them
# may:       what is allowed all the same: `set` it for the first time, `unset` it, let a quantity `grow`
# except:    paths below the field that may change; `*` is every item of a list
# when:      only if the old object has this, as path=value
# during:    only if both sides have this
# unless:    not if either side has this
# defaults:  by the name of a field at any depth, what the server takes it for if it is left out

- kinds: [Deployment.apps, DaemonSet.apps, ReplicaSet.apps, StatefulSet.apps]
  fields: spec.selector
- kinds: StatefulSet.apps
  fields: [spec.serviceName, spec.podManagementPolicy, spec.volumeClaimTemplates]
  defaults:
    podManagementPolicy: OrderedReady
    apiVersion: v1
    kind: PersistentVolumeClaim
    volumeMode: Filesystem
    phase: Pending
- kinds: Job.batch
  fields: [spec.template, spec.completionMode, spec.podFailurePolicy, spec.backoffLimitPerIndex, spec.successPolicy, spec.managedBy]
  defaults: &pod-defaults
    completionMode: NonIndexed
    dnsPolicy: ClusterFirst
    protocol: TCP
    schedulerName: default-scheduler
    terminationGracePeriodSeconds: 30
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
- kinds: Job.batch
  fields: spec.completions
  unless: spec.completionMode=Indexed
  defaults: {completions: 1}
- kinds: Job.batch
  fields: spec.selector
  may: unset
- kinds: Pod
  fields: spec
  except: [containers.*.image, initContainers.*.image, activeDeadlineSeconds, tolerations, schedulingGates]
  defaults: *pod-defaults

- kinds: Service
  fields: spec.healthCheckNodePort
  may: unset
  during: spec.externalTrafficPolicy=Local
- kinds: Service
  fields: spec.clusterIP
  may: unset
  unless: spec.type=ExternalName
- kinds: Service
  fields: spec.loadBalancerClass
  during: spec.type=LoadBalancer
- kinds: EndpointSlice.discovery.k8s.io
  fields: addressType
- kinds: IngressClass.networking.k8s.io
  fields: spec.controller

- kinds: PersistentVolumeClaim
  fields: [spec.accessModes, spec.selector, spec.volumeMode, spec.dataSource]
  defaults: {volumeMode: Filesystem}
- kinds: PersistentVolumeClaim
  fields: spec.storageClassName
- kinds: PersistentVolumeClaim
  fields: spec.volumeName
  may: set
- kinds: PersistentVolumeClaim
  fields: spec.resources.requests.storage
  may: grow
- kinds: PersistentVolume
  fields: [spec.csi, spec.hostPath, spec.local, spec.nfs, spec.iscsi, spec.volumeMode]
  except: [controllerExpandSecretRef]
  defaults: {volumeMode: Filesystem, readOnly: false}
- kinds: PersistentVolume
  fields: spec.nodeAffinity
  may: set
- kinds: StorageClass.storage.k8s.io
  fields: [provisioner, parameters, reclaimPolicy, volumeBindingMode]
  defaults: {reclaimPolicy: Delete, volumeBindingMode: Immediate}
- kinds: VolumeAttributesClass.storage.k8s.io
  fields: [driverName, parameters]
- kinds: CSIDriver.storage.k8s.io
  fields: [spec.attachRequired, spec.volumeLifecycleModes]
  defaults: {attachRequired: true, volumeLifecycleModes: [Persistent]}

- kinds: Secret
  fields: type
  defaults: {type: Opaque}
- kinds: Secret
  fields: [data, immutable]
  when: immutable=true
- kinds: ConfigMap
  fields: [data, binaryData, immutable]
  when: immutable=true

- kinds: [RoleBinding.rbac.authorization.k8s.io, ClusterRoleBinding.rbac.authorization.k8s.io]
  fields: roleRef
  defaults: {apiGroup: rbac.authorization.k8s.io}
- kinds: PriorityClass.scheduling.k8s.io
  fields: [value, preemptionPolicy]
  defaults: {preemptionPolicy: PreemptLowerPriority}
- kinds: RuntimeClass.node.k8s.io
  fields: handler
- kinds: ResourceQuota
  fields: spec.scopes
- kinds: CustomResourceDefinition.apiextensions.k8s.io
  fields: [spec.scope, spec.names.kind]
