resources:
  - ../base
patches:
  - target: {kind: Deployment, name: web}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value: {name: MODE, value: live}
