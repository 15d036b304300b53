apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: web
  namespace: argocd
spec:
  generators:
    - list:
        elements:
          - env: staging
          - env: prod
  template:
    metadata:
      name: "web-{{env}}"
    spec:
      project: default
      source:
        repoURL: https://git.example.com/shop.git
        path: "web/{{env}}"
      destination:
        server: https://kubernetes.default.svc
        namespace: "{{env}}"
      syncPolicy:
        syncOptions: [CreateNamespace=true]
