# Where a `${NAME}` that Flux does not substitute is a mistake.

# Fields that hold a name or an address. Kubernetes' own kinds refuse `${…}` there, or cannot
# work with it.
literal_fields:
  - claimName
  - clusterIP
  - commonName
  - dnsNames
  - externalName
  - host
  - hostname
  - hostnames
  - hosts
  - image
  - ingressClassName
  - loadBalancerIP
  - name
  - namespace
  - replicas
  - schedule
  - secretName
  - server
  - serviceAccountName
  - storage
  - storageClassName
  - targetNamespace
  - timeZone

# API groups whose fields are read as they are written, like those of Kubernetes' own kinds.
literal_groups: [cert-manager.io, external-secrets.io, gateway.networking.k8s.io, keda.sh]

# Below these keys, a shell or the application may have `${…}` of its own.
expanded_later: [args, command, data, patch, patches, postBuild, script, stringData]

# API groups whose policies can add `postBuild` to a Kustomization when it is applied.
mutating_groups: [admissionregistration.k8s.io, kyverno.io, mutations.gatekeeper.sh, policies.kyverno.io]
