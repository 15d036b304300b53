# Formats of YAML file that hold shell commands. GitHub's, GitLab's and Jenkins's need code of their own.
#
#   names        a file has the format if its name, in lower case, has one of these parts,
#   directories  or if it lies below one of these
#   scripts      the keys whose text, or list of lines, a shell runs
#   variables    the keys that set variables for all beside and below them: a map, `NAME=value` items or name/value items
#   jobs         a map with one of these keys starts on a fresh machine
#   workingDirectory, tolerant
#                the keys that say where a step runs, and that its failure does not count
#   placeholder  a regular expression for what the pipeline fills in before the shell starts. Its group names a variable
#   image        the key of a step's image, which runs the step's `args` with its `entrypoint` or the program of its name
#   unread       a regular expression for the steps that reach a cluster without a shell. They are listed as unchecked

- # https://learn.microsoft.com/azure/devops/pipelines/yaml-schema/
  names: [azure-pipeline]
  directories: [.azure, .azure-pipelines, .azuredevops]
  scripts: [script, bash, inlineScript]
  variables: [variables, env]
  jobs: [steps]
  workingDirectory: workingDirectory
  tolerant: continueOnError
  placeholder: '\$\{\{ *(?:variables\.)?([^}]*?) *\}\}|\$\(([A-Za-z_][\w.]*)\)'
  unread: 'task: *(Kubernetes|KubernetesManifest|HelmDeploy)@'
- # https://support.atlassian.com/bitbucket-cloud/docs/bitbucket-pipelines-configuration-reference/
  names: [bitbucket-pipelines]
  scripts: [script, after-script]
  jobs: [script]
  unread: 'pipe: *\S*(kubectl|helm|aks)'
- # https://buildkite.com/docs/pipelines/configure/step-types/command-step
  directories: [.buildkite]
  scripts: [command, commands]
  variables: [env]
  jobs: [command, commands]
  tolerant: soft_fail
  placeholder: &escaped '\$(\$)'
- # https://circleci.com/docs/reference/configuration-reference/
  directories: [.circleci]
  scripts: [run, command]
  variables: [environment]
  jobs: [docker, machine, macos, executor]
  placeholder: '<< *((?:parameters|pipeline|matrix)\.[\w.-]+) *>>'
  unread: '- (kubernetes|helm|aws-eks|gcp-gke|azure-aks)/(create|update|delete|rollout|rollback|get|upgrade|install.helm.chart)'
- # https://cloud.google.com/build/docs/build-config-file-schema
  names: [cloudbuild]
  scripts: [script]
  variables: [substitutions, env]
  workingDirectory: dir
  tolerant: allowFailure
  placeholder: '\$(\$)|\$\{?(_\w+|PROJECT_ID|BUILD_ID|\w+_SHA|\w+_NAME)\}?'
  image: name
  unread: 'cloud-builders/gke-deploy'
- # https://docs.aws.amazon.com/codebuild/latest/userguide/build-spec-ref.html
  names: [buildspec]
  scripts: [commands, finally]
- # https://taskfile.dev/docs/reference/schema
  names: [taskfile]
  directories: [.taskfiles]
  scripts: [cmds, cmd]
  variables: [vars, env]
  jobs: [cmds, cmd]
  workingDirectory: dir
  tolerant: ignore_error
  placeholder: '\{\{-? *\.?(.*?) *-?\}\}'
- # https://docs.travis-ci.com/user/job-lifecycle/
  names: [.travis.]
  scripts: [before_install, install, before_script, script, after_success, before_deploy, after_deploy]
- # https://woodpecker-ci.org/docs/usage/workflow-syntax, and Drone, from which it is forked
  names: [.woodpecker., .drone.]
  directories: [.woodpecker]
  scripts: [commands]
  variables: [environment]
  jobs: [commands]
  placeholder: *escaped
  unread: 'image: *\S*(drone|plugin)\S*(kube|helm)'
