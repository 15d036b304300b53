# A change to one file can break a target that other files define, and a commit that only deletes a
# file passes none to a hook. So both hooks always run, once, on the whole project.
# They are verbose, since pre-commit would hide the warnings of a hook that passes.
- id: seaworthy
  name: seaworthy
  description: Lints Kubernetes configuration. Builds seaworthy from this repository.
  entry: seaworthy lint
  # pip builds the program through maturin, which obeys Cargo.lock. pre-commit's own `rust` does not.
  language: python
  pass_filenames: false
  always_run: true
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
- id: seaworthy-system
  name: seaworthy
  description: Lints Kubernetes configuration, with the seaworthy that is on PATH.
  entry: seaworthy lint
  language: system
  pass_filenames: false
  always_run: true
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
