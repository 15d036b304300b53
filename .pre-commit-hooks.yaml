# A change to one file can break a target that other files define, and a commit that only deletes a
# file passes none to a hook. So both hooks always run, once, on the whole project.
- id: seaworthy
  name: seaworthy
  description: Lints Kubernetes configuration. Builds seaworthy from this repository.
  entry: seaworthy lint
  language: rust
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
- id: seaworthy-system
  name: seaworthy
  description: Lints Kubernetes configuration, with the seaworthy that is on PATH.
  entry: seaworthy lint
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
