# What the checks of objects need to know about APIs that are not Kubernetes' own.

# OpenShift's client still takes these kinds with `apiVersion: v1`, without their group.
kindsWithoutGroup:
  - Build
  - BuildConfig
  - DeploymentConfig
  - Group
  - ImageStream
  - ImageStreamTag
  - OAuthClient
  - Project
  - ProjectRequest
  - Route
  - SecurityContextConstraints
  - Template
  - User

# Groups that an aggregated API server serves, with its own rules for names. A leading `*` stands for any text.
aggregatedGroups: ["*openshift.io", projectcalico.org]

# Policies that change objects through a webhook which their engine registers at run time.
# They are not run, so a denial of what they may change is a warning.
mutatingPolicyGroup: mutations.gatekeeper.sh
mutatingPolicyKinds: [Assign, AssignMetadata, AssignImage, ModifySet]
