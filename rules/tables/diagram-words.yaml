# Words that matter when a diagram or a heading is matched with a dependency graph.
# Each is in lower case, without spaces or punctuation.

# Words that stand around a name without being part of it, as in "Install the network module".
fillers:
  - app
  - application
  - applicationset
  - apply
  - chart
  - deploy
  - flux
  - helm
  - helmrelease
  - install
  - kustomization
  - layer
  - module
  - modules
  - release
  - run
  - terraform
  - the

# What diagrams show around the units, and no repository defines. Such a shape is never stale.
surroundings:
  - admin
  - argo
  - argocd
  - aws
  - azure
  - browser
  - cd
  - ci
  - client
  - cloud
  - cluster
  - developer
  - done
  - end
  - flux
  - fluxsystem
  - gcp
  - git
  - github
  - gitlab
  - helm
  - internet
  - kubectl
  - kubernetes
  - operator
  - registry
  - repo
  - repository
  - root
  - start
  - terraform
  - user
  - users
