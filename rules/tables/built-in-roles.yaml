# Made by `tools/generate-kube-tables built-in-roles` from kube-apiserver v1.34.3.
- kind: ClusterRole
  metadata: {"name": "admin", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  aggregationRule: {"clusterRoleSelectors": [{"matchLabels": {"rbac.authorization.k8s.io/aggregate-to-admin": "true"}}]}
- kind: ClusterRole
  metadata: {"name": "cluster-admin", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["*"], "apiGroups": ["*"], "resources": ["*"]}
  - {"verbs": ["*"], "nonResourceURLs": ["*"]}
- kind: ClusterRole
  metadata: {"name": "edit", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults", "rbac.authorization.k8s.io/aggregate-to-admin": "true"}}
  aggregationRule: {"clusterRoleSelectors": [{"matchLabels": {"rbac.authorization.k8s.io/aggregate-to-edit": "true"}}]}
- kind: ClusterRole
  metadata: {"name": "system:aggregate-to-admin", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults", "rbac.authorization.k8s.io/aggregate-to-admin": "true"}}
  rules:
  - {"verbs": ["create"], "apiGroups": ["authorization.k8s.io"], "resources": ["localsubjectaccessreviews"]}
  - {"verbs": ["create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"], "apiGroups": ["rbac.authorization.k8s.io"], "resources": ["rolebindings", "roles"]}
- kind: ClusterRole
  metadata: {"name": "system:aggregate-to-edit", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults", "rbac.authorization.k8s.io/aggregate-to-edit": "true"}}
  rules:
  - {"verbs": ["get", "list", "watch"], "apiGroups": [""], "resources": ["pods/attach", "pods/exec", "pods/portforward", "pods/proxy", "secrets", "services/proxy"]}
  - {"verbs": ["impersonate"], "apiGroups": [""], "resources": ["serviceaccounts"]}
  - {"verbs": ["create", "delete", "deletecollection", "patch", "update"], "apiGroups": [""], "resources": ["pods", "pods/attach", "pods/exec", "pods/portforward", "pods/proxy"]}
  - {"verbs": ["create"], "apiGroups": [""], "resources": ["pods/eviction"]}
  - {"verbs": ["create", "delete", "deletecollection", "patch", "update"], "apiGroups": [""], "resources": ["configmaps", "events", "persistentvolumeclaims", "replicationcontrollers", "replicationcontrollers/scale", "secrets", "serviceaccounts", "services", "services/proxy"]}
  - {"verbs": ["create"], "apiGroups": [""], "resources": ["serviceaccounts/token"]}
  - {"verbs": ["create", "delete", "deletecollection", "patch", "update"], "apiGroups": ["apps"], "resources": ["daemonsets", "deployments", "deployments/rollback", "deployments/scale", "replicasets", "replicasets/scale", "statefulsets", "statefulsets/scale"]}
  - {"verbs": ["create", "delete", "deletecollection", "patch", "update"], "apiGroups": ["autoscaling"], "resources": ["horizontalpodautoscalers"]}
  - {"verbs": ["create", "delete", "deletecollection", "patch", "update"], "apiGroups": ["batch"], "resources": ["cronjobs", "jobs"]}
  - {"verbs": ["create", "delete", "deletecollection", "patch", "update"], "apiGroups": ["extensions"], "resources": ["daemonsets", "deployments", "deployments/rollback", "deployments/scale", "ingresses", "networkpolicies", "replicasets", "replicasets/scale", "replicationcontrollers/scale"]}
  - {"verbs": ["create", "delete", "deletecollection", "patch", "update"], "apiGroups": ["policy"], "resources": ["poddisruptionbudgets"]}
  - {"verbs": ["create", "delete", "deletecollection", "patch", "update"], "apiGroups": ["networking.k8s.io"], "resources": ["ingresses", "networkpolicies"]}
  - {"verbs": ["create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"], "apiGroups": ["coordination.k8s.io"], "resources": ["leases"]}
  - {"verbs": ["create", "delete", "deletecollection", "patch", "update"], "apiGroups": ["resource.k8s.io"], "resources": ["resourceclaims", "resourceclaimtemplates"]}
- kind: ClusterRole
  metadata: {"name": "system:aggregate-to-view", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults", "rbac.authorization.k8s.io/aggregate-to-view": "true"}}
  rules:
  - {"verbs": ["get", "list", "watch"], "apiGroups": [""], "resources": ["configmaps", "endpoints", "persistentvolumeclaims", "persistentvolumeclaims/status", "pods", "replicationcontrollers", "replicationcontrollers/scale", "serviceaccounts", "services", "services/status"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": [""], "resources": ["bindings", "events", "limitranges", "namespaces/status", "pods/log", "pods/status", "replicationcontrollers/status", "resourcequotas", "resourcequotas/status"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": [""], "resources": ["namespaces"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": ["discovery.k8s.io"], "resources": ["endpointslices"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": ["apps"], "resources": ["controllerrevisions", "daemonsets", "daemonsets/status", "deployments", "deployments/scale", "deployments/status", "replicasets", "replicasets/scale", "replicasets/status", "statefulsets", "statefulsets/scale", "statefulsets/status"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": ["autoscaling"], "resources": ["horizontalpodautoscalers", "horizontalpodautoscalers/status"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": ["batch"], "resources": ["cronjobs", "cronjobs/status", "jobs", "jobs/status"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": ["extensions"], "resources": ["daemonsets", "daemonsets/status", "deployments", "deployments/scale", "deployments/status", "ingresses", "ingresses/status", "networkpolicies", "replicasets", "replicasets/scale", "replicasets/status", "replicationcontrollers/scale"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": ["policy"], "resources": ["poddisruptionbudgets", "poddisruptionbudgets/status"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": ["networking.k8s.io"], "resources": ["ingresses", "ingresses/status", "networkpolicies"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": ["resource.k8s.io"], "resources": ["resourceclaims", "resourceclaims/status", "resourceclaimtemplates"]}
- kind: ClusterRole
  metadata: {"name": "system:auth-delegator", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["create"], "apiGroups": ["authentication.k8s.io"], "resources": ["tokenreviews"]}
  - {"verbs": ["create"], "apiGroups": ["authorization.k8s.io"], "resources": ["subjectaccessreviews"]}
- kind: ClusterRole
  metadata: {"name": "system:basic-user", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["create"], "apiGroups": ["authorization.k8s.io"], "resources": ["selfsubjectaccessreviews", "selfsubjectrulesreviews"]}
  - {"verbs": ["create"], "apiGroups": ["authentication.k8s.io"], "resources": ["selfsubjectreviews"]}
- kind: ClusterRole
  metadata: {"name": "system:certificates.k8s.io:certificatesigningrequests:nodeclient", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["create"], "apiGroups": ["certificates.k8s.io"], "resources": ["certificatesigningrequests/nodeclient"]}
- kind: ClusterRole
  metadata: {"name": "system:certificates.k8s.io:certificatesigningrequests:selfnodeclient", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["create"], "apiGroups": ["certificates.k8s.io"], "resources": ["certificatesigningrequests/selfnodeclient"]}
- kind: ClusterRole
  metadata: {"name": "system:certificates.k8s.io:kube-apiserver-client-approver", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["approve"], "apiGroups": ["certificates.k8s.io"], "resources": ["signers"], "resourceNames": ["kubernetes.io/kube-apiserver-client"]}
- kind: ClusterRole
  metadata: {"name": "system:certificates.k8s.io:kube-apiserver-client-kubelet-approver", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["approve"], "apiGroups": ["certificates.k8s.io"], "resources": ["signers"], "resourceNames": ["kubernetes.io/kube-apiserver-client-kubelet"]}
- kind: ClusterRole
  metadata: {"name": "system:certificates.k8s.io:kubelet-serving-approver", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["approve"], "apiGroups": ["certificates.k8s.io"], "resources": ["signers"], "resourceNames": ["kubernetes.io/kubelet-serving"]}
- kind: ClusterRole
  metadata: {"name": "system:certificates.k8s.io:legacy-unknown-approver", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["approve"], "apiGroups": ["certificates.k8s.io"], "resources": ["signers"], "resourceNames": ["kubernetes.io/legacy-unknown"]}
- kind: ClusterRole
  metadata: {"name": "system:controller:attachdetach-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["list", "watch"], "apiGroups": [""], "resources": ["persistentvolumeclaims", "persistentvolumes"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": [""], "resources": ["nodes"]}
  - {"verbs": ["patch", "update"], "apiGroups": [""], "resources": ["nodes/status"]}
  - {"verbs": ["list", "watch"], "apiGroups": [""], "resources": ["pods"]}
  - {"verbs": ["create", "patch", "update"], "apiGroups": ["", "events.k8s.io"], "resources": ["events"]}
  - {"verbs": ["create", "delete", "get", "list", "watch"], "apiGroups": ["storage.k8s.io"], "resources": ["volumeattachments"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": ["storage.k8s.io"], "resources": ["csidrivers"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": ["storage.k8s.io"], "resources": ["csinodes"]}
- kind: ClusterRole
  metadata: {"name": "system:controller:certificate-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["delete", "get", "list", "watch"], "apiGroups": ["certificates.k8s.io"], "resources": ["certificatesigningrequests"]}
  - {"verbs": ["update"], "apiGroups": ["certificates.k8s.io"], "resources": ["certificatesigningrequests/approval", "certificatesigningrequests/status"]}
  - {"verbs": ["approve"], "apiGroups": ["certificates.k8s.io"], "resources": ["signers"], "resourceNames": ["kubernetes.io/kube-apiserver-client-kubelet"]}
  - {"verbs": ["sign"], "apiGroups": ["certificates.k8s.io"], "resources": ["signers"], "resourceNames": ["kubernetes.io/kube-apiserver-client", "kubernetes.io/kube-apiserver-client-kubelet", "kubernetes.io/kubelet-serving", "kubernetes.io/legacy-unknown"]}
  - {"verbs": ["create"], "apiGroups": ["authorization.k8s.io"], "resources": ["subjectaccessreviews"]}
  - {"verbs": ["create", "patch", "update"], "apiGroups": ["", "events.k8s.io"], "resources": ["events"]}
- kind: ClusterRole
  metadata: {"name": "system:controller:clusterrole-aggregation-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["escalate", "get", "list", "patch", "update", "watch"], "apiGroups": ["rbac.authorization.k8s.io"], "resources": ["clusterroles"]}
- kind: ClusterRole
  metadata: {"name": "system:controller:cronjob-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["get", "list", "update", "watch"], "apiGroups": ["batch"], "resources": ["cronjobs"]}
  - {"verbs": ["create", "delete", "get", "list", "patch", "update", "watch"], "apiGroups": ["batch"], "resources": ["jobs"]}
  - {"verbs": ["update"], "apiGroups": ["batch"], "resources": ["cronjobs/status"]}
  - {"verbs": ["update"], "apiGroups": ["batch"], "resources": ["cronjobs/finalizers"]}
  - {"verbs": ["delete", "list", "watch"], "apiGroups": [""], "resources": ["pods"]}
  - {"verbs": ["create", "patch", "update"], "apiGroups": ["", "events.k8s.io"], "resources": ["events"]}
- kind: ClusterRole
  metadata: {"name": "system:controller:daemon-set-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["get", "list", "watch"], "apiGroups": ["apps", "extensions"], "resources": ["daemonsets"]}
  - {"verbs": ["update"], "apiGroups": ["apps", "extensions"], "resources": ["daemonsets/status"]}
  - {"verbs": ["update"], "apiGroups": ["apps", "extensions"], "resources": ["daemonsets/finalizers"]}
  - {"verbs": ["list", "watch"], "apiGroups": [""], "resources": ["nodes"]}
  - {"verbs": ["create", "delete", "list", "patch", "watch"], "apiGroups": [""], "resources": ["pods"]}
  - {"verbs": ["create"], "apiGroups": [""], "resources": ["pods/binding"]}
  - {"verbs": ["create", "delete", "get", "list", "patch", "update", "watch"], "apiGroups": ["apps"], "resources": ["controllerrevisions"]}
  - {"verbs": ["create", "patch", "update"], "apiGroups": ["", "events.k8s.io"], "resources": ["events"]}
- kind: ClusterRole
  metadata: {"name": "system:controller:deployment-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["get", "list", "update", "watch"], "apiGroups": ["apps", "extensions"], "resources": ["deployments"]}
  - {"verbs": ["update"], "apiGroups": ["apps", "extensions"], "resources": ["deployments/status"]}
  - {"verbs": ["update"], "apiGroups": ["apps", "extensions"], "resources": ["deployments/finalizers"]}
  - {"verbs": ["create", "delete", "get", "list", "patch", "update", "watch"], "apiGroups": ["apps", "extensions"], "resources": ["replicasets"]}
  - {"verbs": ["get", "list", "update", "watch"], "apiGroups": [""], "resources": ["pods"]}
  - {"verbs": ["create", "patch", "update"], "apiGroups": ["", "events.k8s.io"], "resources": ["events"]}
- kind: ClusterRole
  metadata: {"name": "system:controller:disruption-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["get", "list", "watch"], "apiGroups": ["apps", "extensions"], "resources": ["deployments"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": ["apps", "extensions"], "resources": ["replicasets"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": [""], "resources": ["replicationcontrollers"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": ["policy"], "resources": ["poddisruptionbudgets"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": ["apps"], "resources": ["statefulsets"]}
  - {"verbs": ["update"], "apiGroups": ["policy"], "resources": ["poddisruptionbudgets/status"]}
  - {"verbs": ["patch", "update"], "apiGroups": [""], "resources": ["pods/status"]}
  - {"verbs": ["get"], "apiGroups": ["*"], "resources": ["*/scale"]}
  - {"verbs": ["create", "patch", "update"], "apiGroups": ["", "events.k8s.io"], "resources": ["events"]}
- kind: ClusterRole
  metadata: {"name": "system:controller:endpoint-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["get", "list", "watch"], "apiGroups": [""], "resources": ["pods", "services"]}
  - {"verbs": ["create", "delete", "get", "list", "update", "watch"], "apiGroups": [""], "resources": ["endpoints"]}
  - {"verbs": ["create"], "apiGroups": [""], "resources": ["endpoints/restricted"]}
  - {"verbs": ["create", "patch", "update"], "apiGroups": ["", "events.k8s.io"], "resources": ["events"]}
- kind: ClusterRole
  metadata: {"name": "system:controller:endpointslice-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["get", "list", "watch"], "apiGroups": [""], "resources": ["nodes", "pods", "services"]}
  - {"verbs": ["update"], "apiGroups": [""], "resources": ["services/finalizers"]}
  - {"verbs": ["create", "delete", "get", "list", "update", "watch"], "apiGroups": ["discovery.k8s.io"], "resources": ["endpointslices"]}
  - {"verbs": ["create", "patch", "update"], "apiGroups": ["", "events.k8s.io"], "resources": ["events"]}
- kind: ClusterRole
  metadata: {"name": "system:controller:endpointslicemirroring-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["get", "list", "watch"], "apiGroups": [""], "resources": ["endpoints", "services"]}
  - {"verbs": ["update"], "apiGroups": [""], "resources": ["services/finalizers"]}
  - {"verbs": ["update"], "apiGroups": [""], "resources": ["endpoints/finalizers"]}
  - {"verbs": ["create", "delete", "get", "list", "update", "watch"], "apiGroups": ["discovery.k8s.io"], "resources": ["endpointslices"]}
  - {"verbs": ["create", "patch", "update"], "apiGroups": ["", "events.k8s.io"], "resources": ["events"]}
- kind: ClusterRole
  metadata: {"name": "system:controller:ephemeral-volume-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["get", "list", "watch"], "apiGroups": [""], "resources": ["pods"]}
  - {"verbs": ["update"], "apiGroups": [""], "resources": ["pods/finalizers"]}
  - {"verbs": ["create", "get", "list", "watch"], "apiGroups": [""], "resources": ["persistentvolumeclaims"]}
  - {"verbs": ["create", "patch", "update"], "apiGroups": ["", "events.k8s.io"], "resources": ["events"]}
- kind: ClusterRole
  metadata: {"name": "system:controller:expand-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["get", "list", "patch", "update", "watch"], "apiGroups": [""], "resources": ["persistentvolumes"]}
  - {"verbs": ["patch", "update"], "apiGroups": [""], "resources": ["persistentvolumeclaims/status"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": [""], "resources": ["persistentvolumeclaims"]}
  - {"verbs": ["create", "patch", "update"], "apiGroups": ["", "events.k8s.io"], "resources": ["events"]}
  - {"verbs": ["get"], "apiGroups": [""], "resources": ["services"]}
- kind: ClusterRole
  metadata: {"name": "system:controller:generic-garbage-collector", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["delete", "get", "list", "patch", "update", "watch"], "apiGroups": ["*"], "resources": ["*"]}
  - {"verbs": ["create", "patch", "update"], "apiGroups": ["", "events.k8s.io"], "resources": ["events"]}
- kind: ClusterRole
  metadata: {"name": "system:controller:horizontal-pod-autoscaler", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["get", "list", "watch"], "apiGroups": ["autoscaling"], "resources": ["horizontalpodautoscalers"]}
  - {"verbs": ["update"], "apiGroups": ["autoscaling"], "resources": ["horizontalpodautoscalers/status"]}
  - {"verbs": ["get", "update"], "apiGroups": ["*"], "resources": ["*/scale"]}
  - {"verbs": ["list", "watch"], "apiGroups": [""], "resources": ["pods"]}
  - {"verbs": ["list", "watch"], "apiGroups": ["metrics.k8s.io"], "resources": ["pods"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": ["custom.metrics.k8s.io"], "resources": ["*"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": ["external.metrics.k8s.io"], "resources": ["*"]}
  - {"verbs": ["create", "patch", "update"], "apiGroups": ["", "events.k8s.io"], "resources": ["events"]}
- kind: ClusterRole
  metadata: {"name": "system:controller:job-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["get", "list", "patch", "update", "watch"], "apiGroups": ["batch"], "resources": ["jobs"]}
  - {"verbs": ["update"], "apiGroups": ["batch"], "resources": ["jobs/status"]}
  - {"verbs": ["update"], "apiGroups": ["batch"], "resources": ["jobs/finalizers"]}
  - {"verbs": ["create", "delete", "list", "patch", "watch"], "apiGroups": [""], "resources": ["pods"]}
  - {"verbs": ["create", "patch", "update"], "apiGroups": ["", "events.k8s.io"], "resources": ["events"]}
- kind: ClusterRole
  metadata: {"name": "system:controller:legacy-service-account-token-cleaner", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["get"], "apiGroups": [""], "resources": ["configmaps"], "resourceNames": ["kube-apiserver-legacy-service-account-token-tracking"]}
  - {"verbs": ["delete", "patch"], "apiGroups": [""], "resources": ["secrets"]}
- kind: ClusterRole
  metadata: {"name": "system:controller:namespace-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["delete", "get", "list", "watch"], "apiGroups": [""], "resources": ["namespaces"]}
  - {"verbs": ["update"], "apiGroups": [""], "resources": ["namespaces/finalize", "namespaces/status"]}
  - {"verbs": ["delete", "deletecollection", "get", "list", "watch"], "apiGroups": ["*"], "resources": ["*"]}
- kind: ClusterRole
  metadata: {"name": "system:controller:node-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["delete", "get", "list", "patch", "update", "watch"], "apiGroups": [""], "resources": ["nodes"]}
  - {"verbs": ["patch", "update"], "apiGroups": [""], "resources": ["nodes/status"]}
  - {"verbs": ["patch", "update"], "apiGroups": [""], "resources": ["pods/status"]}
  - {"verbs": ["delete", "get", "list", "watch"], "apiGroups": [""], "resources": ["pods"]}
  - {"verbs": ["create", "patch", "update"], "apiGroups": ["", "events.k8s.io"], "resources": ["events"]}
- kind: ClusterRole
  metadata: {"name": "system:controller:persistent-volume-binder", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["create", "delete", "get", "list", "update", "watch"], "apiGroups": [""], "resources": ["persistentvolumes"]}
  - {"verbs": ["update"], "apiGroups": [""], "resources": ["persistentvolumes/status"]}
  - {"verbs": ["get", "list", "update", "watch"], "apiGroups": [""], "resources": ["persistentvolumeclaims"]}
  - {"verbs": ["update"], "apiGroups": [""], "resources": ["persistentvolumeclaims/status"]}
  - {"verbs": ["create", "delete", "get", "list", "watch"], "apiGroups": [""], "resources": ["pods"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": ["storage.k8s.io"], "resources": ["storageclasses"]}
  - {"verbs": ["list", "watch"], "apiGroups": [""], "resources": ["nodes"]}
  - {"verbs": ["create", "patch", "update"], "apiGroups": ["", "events.k8s.io"], "resources": ["events"]}
  - {"verbs": ["watch"], "apiGroups": [""], "resources": ["events"]}
  - {"verbs": ["get"], "apiGroups": [""], "resources": ["services"]}
- kind: ClusterRole
  metadata: {"name": "system:controller:pod-garbage-collector", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["delete", "list", "watch"], "apiGroups": [""], "resources": ["pods"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": [""], "resources": ["nodes"]}
  - {"verbs": ["patch"], "apiGroups": [""], "resources": ["pods/status"]}
- kind: ClusterRole
  metadata: {"name": "system:controller:pv-protection-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["get", "list", "update", "watch"], "apiGroups": [""], "resources": ["persistentvolumes"]}
  - {"verbs": ["create", "patch", "update"], "apiGroups": ["", "events.k8s.io"], "resources": ["events"]}
- kind: ClusterRole
  metadata: {"name": "system:controller:pvc-protection-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["get", "list", "update", "watch"], "apiGroups": [""], "resources": ["persistentvolumeclaims"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": [""], "resources": ["pods"]}
  - {"verbs": ["create", "patch", "update"], "apiGroups": ["", "events.k8s.io"], "resources": ["events"]}
- kind: ClusterRole
  metadata: {"name": "system:controller:replicaset-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["get", "list", "update", "watch"], "apiGroups": ["apps", "extensions"], "resources": ["replicasets"]}
  - {"verbs": ["update"], "apiGroups": ["apps", "extensions"], "resources": ["replicasets/status"]}
  - {"verbs": ["update"], "apiGroups": ["apps", "extensions"], "resources": ["replicasets/finalizers"]}
  - {"verbs": ["create", "delete", "list", "patch", "watch"], "apiGroups": [""], "resources": ["pods"]}
  - {"verbs": ["create", "patch", "update"], "apiGroups": ["", "events.k8s.io"], "resources": ["events"]}
- kind: ClusterRole
  metadata: {"name": "system:controller:replication-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["get", "list", "update", "watch"], "apiGroups": [""], "resources": ["replicationcontrollers"]}
  - {"verbs": ["update"], "apiGroups": [""], "resources": ["replicationcontrollers/status"]}
  - {"verbs": ["update"], "apiGroups": [""], "resources": ["replicationcontrollers/finalizers"]}
  - {"verbs": ["create", "delete", "list", "patch", "watch"], "apiGroups": [""], "resources": ["pods"]}
  - {"verbs": ["create", "patch", "update"], "apiGroups": ["", "events.k8s.io"], "resources": ["events"]}
- kind: ClusterRole
  metadata: {"name": "system:controller:resource-claim-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["get", "list", "watch"], "apiGroups": [""], "resources": ["pods"]}
  - {"verbs": ["update"], "apiGroups": [""], "resources": ["pods/finalizers"]}
  - {"verbs": ["create", "delete", "get", "list", "watch"], "apiGroups": ["resource.k8s.io"], "resources": ["resourceclaims"]}
  - {"verbs": ["patch", "update"], "apiGroups": ["resource.k8s.io"], "resources": ["resourceclaims", "resourceclaims/status"]}
  - {"verbs": ["patch", "update"], "apiGroups": [""], "resources": ["pods/status"]}
  - {"verbs": ["create", "patch", "update"], "apiGroups": ["", "events.k8s.io"], "resources": ["events"]}
- kind: ClusterRole
  metadata: {"name": "system:controller:resourcequota-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["list", "watch"], "apiGroups": ["*"], "resources": ["*"]}
  - {"verbs": ["update"], "apiGroups": [""], "resources": ["resourcequotas/status"]}
  - {"verbs": ["create", "patch", "update"], "apiGroups": ["", "events.k8s.io"], "resources": ["events"]}
- kind: ClusterRole
  metadata: {"name": "system:controller:root-ca-cert-publisher", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["create", "update"], "apiGroups": [""], "resources": ["configmaps"]}
  - {"verbs": ["create", "patch", "update"], "apiGroups": ["", "events.k8s.io"], "resources": ["events"]}
- kind: ClusterRole
  metadata: {"name": "system:controller:route-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["list", "watch"], "apiGroups": [""], "resources": ["nodes"]}
  - {"verbs": ["patch"], "apiGroups": [""], "resources": ["nodes/status"]}
  - {"verbs": ["create", "patch", "update"], "apiGroups": ["", "events.k8s.io"], "resources": ["events"]}
- kind: ClusterRole
  metadata: {"name": "system:controller:selinux-warning-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["create", "patch", "update"], "apiGroups": ["", "events.k8s.io"], "resources": ["events"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": [""], "resources": ["persistentvolumes"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": [""], "resources": ["persistentvolumeclaims"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": [""], "resources": ["pods"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": ["storage.k8s.io"], "resources": ["csidrivers"]}
- kind: ClusterRole
  metadata: {"name": "system:controller:service-account-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["create"], "apiGroups": [""], "resources": ["serviceaccounts"]}
  - {"verbs": ["create", "patch", "update"], "apiGroups": ["", "events.k8s.io"], "resources": ["events"]}
- kind: ClusterRole
  metadata: {"name": "system:controller:service-cidrs-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["get", "list", "patch", "update", "watch"], "apiGroups": ["networking.k8s.io"], "resources": ["servicecidrs"]}
  - {"verbs": ["patch", "update"], "apiGroups": ["networking.k8s.io"], "resources": ["servicecidrs/finalizers"]}
  - {"verbs": ["patch", "update"], "apiGroups": ["networking.k8s.io"], "resources": ["servicecidrs/status"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": ["networking.k8s.io"], "resources": ["ipaddresses"]}
  - {"verbs": ["create", "patch", "update"], "apiGroups": ["", "events.k8s.io"], "resources": ["events"]}
- kind: ClusterRole
  metadata: {"name": "system:controller:service-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["get", "list", "watch"], "apiGroups": [""], "resources": ["services"]}
  - {"verbs": ["patch", "update"], "apiGroups": [""], "resources": ["services/status"]}
  - {"verbs": ["list", "watch"], "apiGroups": [""], "resources": ["nodes"]}
  - {"verbs": ["create", "patch", "update"], "apiGroups": ["", "events.k8s.io"], "resources": ["events"]}
- kind: ClusterRole
  metadata: {"name": "system:controller:statefulset-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["list", "watch"], "apiGroups": [""], "resources": ["pods"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": ["apps"], "resources": ["statefulsets"]}
  - {"verbs": ["update"], "apiGroups": ["apps"], "resources": ["statefulsets/status"]}
  - {"verbs": ["update"], "apiGroups": ["apps"], "resources": ["statefulsets/finalizers"]}
  - {"verbs": ["create", "delete", "get", "patch", "update"], "apiGroups": [""], "resources": ["pods"]}
  - {"verbs": ["create", "delete", "get", "list", "patch", "update", "watch"], "apiGroups": ["apps"], "resources": ["controllerrevisions"]}
  - {"verbs": ["create", "get", "list", "watch"], "apiGroups": [""], "resources": ["persistentvolumeclaims"]}
  - {"verbs": ["create", "patch", "update"], "apiGroups": ["", "events.k8s.io"], "resources": ["events"]}
  - {"verbs": ["delete", "update"], "apiGroups": [""], "resources": ["persistentvolumeclaims"]}
  - {"verbs": ["update"], "apiGroups": [""], "resources": ["pods/finalizers"]}
- kind: ClusterRole
  metadata: {"name": "system:controller:ttl-after-finished-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["delete", "get", "list", "watch"], "apiGroups": ["batch"], "resources": ["jobs"]}
  - {"verbs": ["create", "patch", "update"], "apiGroups": ["", "events.k8s.io"], "resources": ["events"]}
- kind: ClusterRole
  metadata: {"name": "system:controller:ttl-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["list", "patch", "update", "watch"], "apiGroups": [""], "resources": ["nodes"]}
  - {"verbs": ["create", "patch", "update"], "apiGroups": ["", "events.k8s.io"], "resources": ["events"]}
- kind: ClusterRole
  metadata: {"name": "system:controller:validatingadmissionpolicy-status-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["get", "list", "watch"], "apiGroups": ["admissionregistration.k8s.io"], "resources": ["validatingadmissionpolicies"]}
  - {"verbs": ["get", "patch", "update"], "apiGroups": ["admissionregistration.k8s.io"], "resources": ["validatingadmissionpolicies/status"]}
  - {"verbs": ["create", "patch", "update"], "apiGroups": ["", "events.k8s.io"], "resources": ["events"]}
- kind: ClusterRole
  metadata: {"name": "system:controller:volumeattributesclass-protection-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["get", "list", "watch"], "apiGroups": [""], "resources": ["persistentvolumeclaims"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": [""], "resources": ["persistentvolumes"]}
  - {"verbs": ["get", "list", "update", "watch"], "apiGroups": ["storage.k8s.io"], "resources": ["volumeattributesclasses"]}
  - {"verbs": ["create", "patch", "update"], "apiGroups": ["", "events.k8s.io"], "resources": ["events"]}
- kind: ClusterRole
  metadata: {"name": "system:discovery", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["get"], "nonResourceURLs": ["/api", "/api/*", "/apis", "/apis/*", "/healthz", "/livez", "/openapi", "/openapi/*", "/readyz", "/version", "/version/"]}
- kind: ClusterRole
  metadata: {"name": "system:heapster", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["get", "list", "watch"], "apiGroups": [""], "resources": ["events", "namespaces", "nodes", "pods"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": ["extensions"], "resources": ["deployments"]}
- kind: ClusterRole
  metadata: {"name": "system:kube-aggregator", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["get", "list", "watch"], "apiGroups": [""], "resources": ["endpoints", "services"]}
- kind: ClusterRole
  metadata: {"name": "system:kube-controller-manager", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["create", "patch", "update"], "apiGroups": ["", "events.k8s.io"], "resources": ["events"]}
  - {"verbs": ["create"], "apiGroups": ["coordination.k8s.io"], "resources": ["leases"]}
  - {"verbs": ["get", "update"], "apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "resourceNames": ["kube-controller-manager"]}
  - {"verbs": ["create"], "apiGroups": [""], "resources": ["secrets", "serviceaccounts"]}
  - {"verbs": ["delete"], "apiGroups": [""], "resources": ["secrets"]}
  - {"verbs": ["get"], "apiGroups": [""], "resources": ["configmaps", "namespaces", "secrets", "serviceaccounts"]}
  - {"verbs": ["update"], "apiGroups": [""], "resources": ["secrets", "serviceaccounts"]}
  - {"verbs": ["create"], "apiGroups": ["authentication.k8s.io"], "resources": ["tokenreviews"]}
  - {"verbs": ["create"], "apiGroups": ["authorization.k8s.io"], "resources": ["subjectaccessreviews"]}
  - {"verbs": ["list", "watch"], "apiGroups": ["*"], "resources": ["*"]}
  - {"verbs": ["create"], "apiGroups": [""], "resources": ["serviceaccounts/token"]}
- kind: ClusterRole
  metadata: {"name": "system:kube-dns", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["list", "watch"], "apiGroups": [""], "resources": ["endpoints", "services"]}
- kind: ClusterRole
  metadata: {"name": "system:kube-scheduler", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["create", "patch", "update"], "apiGroups": ["", "events.k8s.io"], "resources": ["events"]}
  - {"verbs": ["create"], "apiGroups": ["coordination.k8s.io"], "resources": ["leases"]}
  - {"verbs": ["get", "list", "update", "watch"], "apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "resourceNames": ["kube-scheduler"]}
  - {"verbs": ["create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"], "apiGroups": ["coordination.k8s.io"], "resources": ["leasecandidates"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": [""], "resources": ["nodes"]}
  - {"verbs": ["delete", "get", "list", "watch"], "apiGroups": [""], "resources": ["pods"]}
  - {"verbs": ["create"], "apiGroups": [""], "resources": ["bindings", "pods/binding"]}
  - {"verbs": ["patch", "update"], "apiGroups": [""], "resources": ["pods/status"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": [""], "resources": ["replicationcontrollers", "services"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": ["apps", "extensions"], "resources": ["replicasets"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": ["apps"], "resources": ["statefulsets"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": ["policy"], "resources": ["poddisruptionbudgets"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": [""], "resources": ["persistentvolumeclaims", "persistentvolumes"]}
  - {"verbs": ["create"], "apiGroups": ["authentication.k8s.io"], "resources": ["tokenreviews"]}
  - {"verbs": ["create"], "apiGroups": ["authorization.k8s.io"], "resources": ["subjectaccessreviews"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": ["storage.k8s.io"], "resources": ["csinodes"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": ["storage.k8s.io"], "resources": ["volumeattachments"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": [""], "resources": ["namespaces"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": ["storage.k8s.io"], "resources": ["csidrivers"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": ["storage.k8s.io"], "resources": ["csistoragecapacities"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": ["resource.k8s.io"], "resources": ["deviceclasses"]}
  - {"verbs": ["get", "list", "patch", "update", "watch"], "apiGroups": ["resource.k8s.io"], "resources": ["resourceclaims"]}
  - {"verbs": ["get", "list", "patch", "update", "watch"], "apiGroups": ["resource.k8s.io"], "resources": ["resourceclaims/status"]}
  - {"verbs": ["update"], "apiGroups": [""], "resources": ["pods/finalizers"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": ["resource.k8s.io"], "resources": ["resourceslices"]}
- kind: ClusterRole
  metadata: {"name": "system:kubelet-api-admin", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["get", "list", "watch"], "apiGroups": [""], "resources": ["nodes"]}
  - {"verbs": ["proxy"], "apiGroups": [""], "resources": ["nodes"]}
  - {"verbs": ["*"], "apiGroups": [""], "resources": ["nodes/log", "nodes/metrics", "nodes/proxy", "nodes/stats"]}
  - {"verbs": ["*"], "apiGroups": [""], "resources": ["nodes/configz", "nodes/healthz", "nodes/pods"]}
- kind: ClusterRole
  metadata: {"name": "system:monitoring", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["get"], "nonResourceURLs": ["/healthz", "/healthz/*", "/livez", "/livez/*", "/metrics", "/metrics/slis", "/readyz", "/readyz/*"]}
  - {"verbs": ["get"], "apiGroups": [""], "resources": ["nodes/metrics"]}
- kind: ClusterRole
  metadata: {"name": "system:node", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["create"], "apiGroups": ["authentication.k8s.io"], "resources": ["tokenreviews"]}
  - {"verbs": ["create"], "apiGroups": ["authorization.k8s.io"], "resources": ["localsubjectaccessreviews", "subjectaccessreviews"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": [""], "resources": ["services"]}
  - {"verbs": ["create", "get", "list", "watch"], "apiGroups": [""], "resources": ["nodes"]}
  - {"verbs": ["patch", "update"], "apiGroups": [""], "resources": ["nodes/status"]}
  - {"verbs": ["patch", "update"], "apiGroups": [""], "resources": ["nodes"]}
  - {"verbs": ["create", "patch", "update"], "apiGroups": [""], "resources": ["events"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": [""], "resources": ["pods"]}
  - {"verbs": ["create", "delete"], "apiGroups": [""], "resources": ["pods"]}
  - {"verbs": ["patch", "update"], "apiGroups": [""], "resources": ["pods/status"]}
  - {"verbs": ["create"], "apiGroups": [""], "resources": ["pods/eviction"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": [""], "resources": ["configmaps", "secrets"]}
  - {"verbs": ["get"], "apiGroups": [""], "resources": ["persistentvolumeclaims", "persistentvolumes"]}
  - {"verbs": ["get"], "apiGroups": [""], "resources": ["endpoints"]}
  - {"verbs": ["create", "get", "list", "watch"], "apiGroups": ["certificates.k8s.io"], "resources": ["certificatesigningrequests"]}
  - {"verbs": ["create", "delete", "get", "patch", "update"], "apiGroups": ["coordination.k8s.io"], "resources": ["leases"]}
  - {"verbs": ["get"], "apiGroups": ["storage.k8s.io"], "resources": ["volumeattachments"]}
  - {"verbs": ["create"], "apiGroups": [""], "resources": ["serviceaccounts/token"]}
  - {"verbs": ["get", "patch", "update"], "apiGroups": [""], "resources": ["persistentvolumeclaims/status"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": ["storage.k8s.io"], "resources": ["csidrivers"]}
  - {"verbs": ["create", "delete", "get", "patch", "update"], "apiGroups": ["storage.k8s.io"], "resources": ["csinodes"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": ["node.k8s.io"], "resources": ["runtimeclasses"]}
  - {"verbs": ["get"], "apiGroups": ["resource.k8s.io"], "resources": ["resourceclaims"]}
  - {"verbs": ["deletecollection"], "apiGroups": ["resource.k8s.io"], "resources": ["resourceslices"]}
  - {"verbs": ["get"], "apiGroups": [""], "resources": ["serviceaccounts"]}
- kind: ClusterRole
  metadata: {"name": "system:node-bootstrapper", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["create", "get", "list", "watch"], "apiGroups": ["certificates.k8s.io"], "resources": ["certificatesigningrequests"]}
- kind: ClusterRole
  metadata: {"name": "system:node-problem-detector", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["get"], "apiGroups": [""], "resources": ["nodes"]}
  - {"verbs": ["patch"], "apiGroups": [""], "resources": ["nodes/status"]}
  - {"verbs": ["create", "patch", "update"], "apiGroups": ["", "events.k8s.io"], "resources": ["events"]}
- kind: ClusterRole
  metadata: {"name": "system:node-proxier", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["list", "watch"], "apiGroups": [""], "resources": ["endpoints", "services"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": [""], "resources": ["nodes"]}
  - {"verbs": ["create", "patch", "update"], "apiGroups": ["", "events.k8s.io"], "resources": ["events"]}
  - {"verbs": ["list", "watch"], "apiGroups": ["networking.k8s.io"], "resources": ["servicecidrs"]}
  - {"verbs": ["list", "watch"], "apiGroups": ["discovery.k8s.io"], "resources": ["endpointslices"]}
- kind: ClusterRole
  metadata: {"name": "system:persistent-volume-provisioner", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["create", "delete", "get", "list", "watch"], "apiGroups": [""], "resources": ["persistentvolumes"]}
  - {"verbs": ["get", "list", "update", "watch"], "apiGroups": [""], "resources": ["persistentvolumeclaims"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": ["storage.k8s.io"], "resources": ["storageclasses"]}
  - {"verbs": ["watch"], "apiGroups": [""], "resources": ["events"]}
  - {"verbs": ["create", "patch", "update"], "apiGroups": ["", "events.k8s.io"], "resources": ["events"]}
- kind: ClusterRole
  metadata: {"name": "system:public-info-viewer", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["get"], "nonResourceURLs": ["/healthz", "/livez", "/readyz", "/version", "/version/"]}
- kind: ClusterRole
  metadata: {"name": "system:service-account-issuer-discovery", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["get"], "nonResourceURLs": ["/.well-known/openid-configuration", "/.well-known/openid-configuration/", "/openid/v1/jwks", "/openid/v1/jwks/"]}
- kind: ClusterRole
  metadata: {"name": "system:volume-scheduler", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["get", "list", "patch", "update", "watch"], "apiGroups": [""], "resources": ["persistentvolumes"]}
  - {"verbs": ["get", "list", "watch"], "apiGroups": ["storage.k8s.io"], "resources": ["storageclasses"]}
  - {"verbs": ["get", "list", "patch", "update", "watch"], "apiGroups": [""], "resources": ["persistentvolumeclaims"]}
- kind: ClusterRole
  metadata: {"name": "view", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults", "rbac.authorization.k8s.io/aggregate-to-edit": "true"}}
  aggregationRule: {"clusterRoleSelectors": [{"matchLabels": {"rbac.authorization.k8s.io/aggregate-to-view": "true"}}]}
- kind: Role
  metadata: {"name": "system:controller:bootstrap-signer", "namespace": "kube-public", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["get", "list", "watch"], "apiGroups": [""], "resources": ["configmaps"]}
  - {"verbs": ["update"], "apiGroups": [""], "resources": ["configmaps"], "resourceNames": ["cluster-info"]}
  - {"verbs": ["create", "patch", "update"], "apiGroups": ["", "events.k8s.io"], "resources": ["events"]}
- kind: Role
  metadata: {"name": "extension-apiserver-authentication-reader", "namespace": "kube-system", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["get", "list", "watch"], "apiGroups": [""], "resources": ["configmaps"], "resourceNames": ["extension-apiserver-authentication"]}
- kind: Role
  metadata: {"name": "system::leader-locking-kube-controller-manager", "namespace": "kube-system", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["watch"], "apiGroups": [""], "resources": ["configmaps"]}
  - {"verbs": ["get", "update"], "apiGroups": [""], "resources": ["configmaps"], "resourceNames": ["kube-controller-manager"]}
  - {"verbs": ["create", "get", "list", "update", "watch"], "apiGroups": ["coordination.k8s.io"], "resources": ["leases"]}
  - {"verbs": ["create", "get", "list", "update", "watch"], "apiGroups": ["coordination.k8s.io"], "resources": ["leasecandidates"]}
- kind: Role
  metadata: {"name": "system::leader-locking-kube-scheduler", "namespace": "kube-system", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["watch"], "apiGroups": [""], "resources": ["configmaps"]}
  - {"verbs": ["get", "update"], "apiGroups": [""], "resources": ["configmaps"], "resourceNames": ["kube-scheduler"]}
  - {"verbs": ["create", "get", "list", "update", "watch"], "apiGroups": ["coordination.k8s.io"], "resources": ["leases"]}
  - {"verbs": ["create", "get", "list", "update", "watch"], "apiGroups": ["coordination.k8s.io"], "resources": ["leasecandidates"]}
- kind: Role
  metadata: {"name": "system:controller:bootstrap-signer", "namespace": "kube-system", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["get", "list", "watch"], "apiGroups": [""], "resources": ["secrets"]}
- kind: Role
  metadata: {"name": "system:controller:cloud-provider", "namespace": "kube-system", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["create", "get", "list", "watch"], "apiGroups": [""], "resources": ["configmaps"]}
- kind: Role
  metadata: {"name": "system:controller:token-cleaner", "namespace": "kube-system", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  rules:
  - {"verbs": ["delete", "get", "list", "watch"], "apiGroups": [""], "resources": ["secrets"]}
  - {"verbs": ["create", "patch", "update"], "apiGroups": ["", "events.k8s.io"], "resources": ["events"]}
- kind: ClusterRoleBinding
  metadata: {"name": "cluster-admin", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "Group", "name": "system:masters"}]
  roleRef: {"kind": "ClusterRole", "name": "cluster-admin"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:basic-user", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "Group", "name": "system:authenticated"}]
  roleRef: {"kind": "ClusterRole", "name": "system:basic-user"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:controller:attachdetach-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "ServiceAccount", "name": "attachdetach-controller", "namespace": "kube-system"}]
  roleRef: {"kind": "ClusterRole", "name": "system:controller:attachdetach-controller"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:controller:certificate-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "ServiceAccount", "name": "certificate-controller", "namespace": "kube-system"}]
  roleRef: {"kind": "ClusterRole", "name": "system:controller:certificate-controller"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:controller:clusterrole-aggregation-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "ServiceAccount", "name": "clusterrole-aggregation-controller", "namespace": "kube-system"}]
  roleRef: {"kind": "ClusterRole", "name": "system:controller:clusterrole-aggregation-controller"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:controller:cronjob-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "ServiceAccount", "name": "cronjob-controller", "namespace": "kube-system"}]
  roleRef: {"kind": "ClusterRole", "name": "system:controller:cronjob-controller"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:controller:daemon-set-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "ServiceAccount", "name": "daemon-set-controller", "namespace": "kube-system"}]
  roleRef: {"kind": "ClusterRole", "name": "system:controller:daemon-set-controller"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:controller:deployment-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "ServiceAccount", "name": "deployment-controller", "namespace": "kube-system"}]
  roleRef: {"kind": "ClusterRole", "name": "system:controller:deployment-controller"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:controller:disruption-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "ServiceAccount", "name": "disruption-controller", "namespace": "kube-system"}]
  roleRef: {"kind": "ClusterRole", "name": "system:controller:disruption-controller"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:controller:endpoint-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "ServiceAccount", "name": "endpoint-controller", "namespace": "kube-system"}]
  roleRef: {"kind": "ClusterRole", "name": "system:controller:endpoint-controller"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:controller:endpointslice-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "ServiceAccount", "name": "endpointslice-controller", "namespace": "kube-system"}]
  roleRef: {"kind": "ClusterRole", "name": "system:controller:endpointslice-controller"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:controller:endpointslicemirroring-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "ServiceAccount", "name": "endpointslicemirroring-controller", "namespace": "kube-system"}]
  roleRef: {"kind": "ClusterRole", "name": "system:controller:endpointslicemirroring-controller"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:controller:ephemeral-volume-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "ServiceAccount", "name": "ephemeral-volume-controller", "namespace": "kube-system"}]
  roleRef: {"kind": "ClusterRole", "name": "system:controller:ephemeral-volume-controller"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:controller:expand-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "ServiceAccount", "name": "expand-controller", "namespace": "kube-system"}]
  roleRef: {"kind": "ClusterRole", "name": "system:controller:expand-controller"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:controller:generic-garbage-collector", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "ServiceAccount", "name": "generic-garbage-collector", "namespace": "kube-system"}]
  roleRef: {"kind": "ClusterRole", "name": "system:controller:generic-garbage-collector"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:controller:horizontal-pod-autoscaler", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "ServiceAccount", "name": "horizontal-pod-autoscaler", "namespace": "kube-system"}]
  roleRef: {"kind": "ClusterRole", "name": "system:controller:horizontal-pod-autoscaler"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:controller:job-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "ServiceAccount", "name": "job-controller", "namespace": "kube-system"}]
  roleRef: {"kind": "ClusterRole", "name": "system:controller:job-controller"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:controller:legacy-service-account-token-cleaner", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "ServiceAccount", "name": "legacy-service-account-token-cleaner", "namespace": "kube-system"}]
  roleRef: {"kind": "ClusterRole", "name": "system:controller:legacy-service-account-token-cleaner"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:controller:namespace-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "ServiceAccount", "name": "namespace-controller", "namespace": "kube-system"}]
  roleRef: {"kind": "ClusterRole", "name": "system:controller:namespace-controller"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:controller:node-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "ServiceAccount", "name": "node-controller", "namespace": "kube-system"}]
  roleRef: {"kind": "ClusterRole", "name": "system:controller:node-controller"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:controller:persistent-volume-binder", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "ServiceAccount", "name": "persistent-volume-binder", "namespace": "kube-system"}]
  roleRef: {"kind": "ClusterRole", "name": "system:controller:persistent-volume-binder"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:controller:pod-garbage-collector", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "ServiceAccount", "name": "pod-garbage-collector", "namespace": "kube-system"}]
  roleRef: {"kind": "ClusterRole", "name": "system:controller:pod-garbage-collector"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:controller:pv-protection-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "ServiceAccount", "name": "pv-protection-controller", "namespace": "kube-system"}]
  roleRef: {"kind": "ClusterRole", "name": "system:controller:pv-protection-controller"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:controller:pvc-protection-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "ServiceAccount", "name": "pvc-protection-controller", "namespace": "kube-system"}]
  roleRef: {"kind": "ClusterRole", "name": "system:controller:pvc-protection-controller"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:controller:replicaset-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "ServiceAccount", "name": "replicaset-controller", "namespace": "kube-system"}]
  roleRef: {"kind": "ClusterRole", "name": "system:controller:replicaset-controller"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:controller:replication-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "ServiceAccount", "name": "replication-controller", "namespace": "kube-system"}]
  roleRef: {"kind": "ClusterRole", "name": "system:controller:replication-controller"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:controller:resource-claim-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "ServiceAccount", "name": "resource-claim-controller", "namespace": "kube-system"}]
  roleRef: {"kind": "ClusterRole", "name": "system:controller:resource-claim-controller"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:controller:resourcequota-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "ServiceAccount", "name": "resourcequota-controller", "namespace": "kube-system"}]
  roleRef: {"kind": "ClusterRole", "name": "system:controller:resourcequota-controller"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:controller:root-ca-cert-publisher", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "ServiceAccount", "name": "root-ca-cert-publisher", "namespace": "kube-system"}]
  roleRef: {"kind": "ClusterRole", "name": "system:controller:root-ca-cert-publisher"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:controller:route-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "ServiceAccount", "name": "route-controller", "namespace": "kube-system"}]
  roleRef: {"kind": "ClusterRole", "name": "system:controller:route-controller"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:controller:selinux-warning-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "ServiceAccount", "name": "selinux-warning-controller", "namespace": "kube-system"}]
  roleRef: {"kind": "ClusterRole", "name": "system:controller:selinux-warning-controller"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:controller:service-account-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "ServiceAccount", "name": "service-account-controller", "namespace": "kube-system"}]
  roleRef: {"kind": "ClusterRole", "name": "system:controller:service-account-controller"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:controller:service-cidrs-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "ServiceAccount", "name": "service-cidrs-controller", "namespace": "kube-system"}]
  roleRef: {"kind": "ClusterRole", "name": "system:controller:service-cidrs-controller"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:controller:service-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "ServiceAccount", "name": "service-controller", "namespace": "kube-system"}]
  roleRef: {"kind": "ClusterRole", "name": "system:controller:service-controller"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:controller:statefulset-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "ServiceAccount", "name": "statefulset-controller", "namespace": "kube-system"}]
  roleRef: {"kind": "ClusterRole", "name": "system:controller:statefulset-controller"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:controller:ttl-after-finished-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "ServiceAccount", "name": "ttl-after-finished-controller", "namespace": "kube-system"}]
  roleRef: {"kind": "ClusterRole", "name": "system:controller:ttl-after-finished-controller"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:controller:ttl-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "ServiceAccount", "name": "ttl-controller", "namespace": "kube-system"}]
  roleRef: {"kind": "ClusterRole", "name": "system:controller:ttl-controller"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:controller:validatingadmissionpolicy-status-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "ServiceAccount", "name": "validatingadmissionpolicy-status-controller", "namespace": "kube-system"}]
  roleRef: {"kind": "ClusterRole", "name": "system:controller:validatingadmissionpolicy-status-controller"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:controller:volumeattributesclass-protection-controller", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "ServiceAccount", "name": "volumeattributesclass-protection-controller", "namespace": "kube-system"}]
  roleRef: {"kind": "ClusterRole", "name": "system:controller:volumeattributesclass-protection-controller"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:discovery", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "Group", "name": "system:authenticated"}]
  roleRef: {"kind": "ClusterRole", "name": "system:discovery"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:kube-controller-manager", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "User", "name": "system:kube-controller-manager"}]
  roleRef: {"kind": "ClusterRole", "name": "system:kube-controller-manager"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:kube-dns", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "ServiceAccount", "name": "kube-dns", "namespace": "kube-system"}]
  roleRef: {"kind": "ClusterRole", "name": "system:kube-dns"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:kube-scheduler", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "User", "name": "system:kube-scheduler"}]
  roleRef: {"kind": "ClusterRole", "name": "system:kube-scheduler"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:monitoring", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "Group", "name": "system:monitoring"}]
  roleRef: {"kind": "ClusterRole", "name": "system:monitoring"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:node", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  roleRef: {"kind": "ClusterRole", "name": "system:node"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:node-proxier", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "User", "name": "system:kube-proxy"}]
  roleRef: {"kind": "ClusterRole", "name": "system:node-proxier"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:public-info-viewer", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "Group", "name": "system:authenticated"}, {"kind": "Group", "name": "system:unauthenticated"}]
  roleRef: {"kind": "ClusterRole", "name": "system:public-info-viewer"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:service-account-issuer-discovery", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "Group", "name": "system:serviceaccounts"}]
  roleRef: {"kind": "ClusterRole", "name": "system:service-account-issuer-discovery"}
- kind: ClusterRoleBinding
  metadata: {"name": "system:volume-scheduler", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "User", "name": "system:kube-scheduler"}]
  roleRef: {"kind": "ClusterRole", "name": "system:volume-scheduler"}
- kind: RoleBinding
  metadata: {"name": "system:controller:bootstrap-signer", "namespace": "kube-public", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "ServiceAccount", "name": "bootstrap-signer", "namespace": "kube-system"}]
  roleRef: {"kind": "Role", "name": "system:controller:bootstrap-signer"}
- kind: RoleBinding
  metadata: {"name": "system::extension-apiserver-authentication-reader", "namespace": "kube-system", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "User", "name": "system:kube-controller-manager"}, {"kind": "User", "name": "system:kube-scheduler"}]
  roleRef: {"kind": "Role", "name": "extension-apiserver-authentication-reader"}
- kind: RoleBinding
  metadata: {"name": "system::leader-locking-kube-controller-manager", "namespace": "kube-system", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "User", "name": "system:kube-controller-manager"}, {"kind": "ServiceAccount", "name": "kube-controller-manager", "namespace": "kube-system"}, {"kind": "ServiceAccount", "name": "leader-election-controller", "namespace": "kube-system"}]
  roleRef: {"kind": "Role", "name": "system::leader-locking-kube-controller-manager"}
- kind: RoleBinding
  metadata: {"name": "system::leader-locking-kube-scheduler", "namespace": "kube-system", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "User", "name": "system:kube-scheduler"}, {"kind": "ServiceAccount", "name": "kube-scheduler", "namespace": "kube-system"}]
  roleRef: {"kind": "Role", "name": "system::leader-locking-kube-scheduler"}
- kind: RoleBinding
  metadata: {"name": "system:controller:bootstrap-signer", "namespace": "kube-system", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "ServiceAccount", "name": "bootstrap-signer", "namespace": "kube-system"}]
  roleRef: {"kind": "Role", "name": "system:controller:bootstrap-signer"}
- kind: RoleBinding
  metadata: {"name": "system:controller:cloud-provider", "namespace": "kube-system", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "ServiceAccount", "name": "cloud-provider", "namespace": "kube-system"}]
  roleRef: {"kind": "Role", "name": "system:controller:cloud-provider"}
- kind: RoleBinding
  metadata: {"name": "system:controller:token-cleaner", "namespace": "kube-system", "labels": {"kubernetes.io/bootstrapping": "rbac-defaults"}}
  subjects: [{"kind": "ServiceAccount", "name": "token-cleaner", "namespace": "kube-system"}]
  roleRef: {"kind": "Role", "name": "system:controller:token-cleaner"}
