namespace: shop
resources:
  - ../../base
patches:
  - target: {kind: Deployment, name: web}
    patch: |
      - op: add
        path: /spec/replicas
        value: 3
      - op: add
        path: /spec/template/spec/securityContext/fsGroup
        value: 2000
