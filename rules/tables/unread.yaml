# What may decide what is deployed, and seaworthy does not read. Each row that fits some file is one unchecked entry.
# Delete a row once a deployer or an engine reads that tool.
#
#   what      the entry's name. Users keep it in their baselines and configs, so it never changes
#   files     the names of its files. `*` at the start stands for any text
#   marks     the file must have one of these texts, which is quicker to find than `contains`
#   contains  a regular expression that the file must match, in which ^ and $ stand at each line
#   role      generator, installer, machine, policy or typed. It chooses the advice

- {what: cdk8s, role: generator, files: cdk8s.yaml}
- {what: CUE, role: generator, files: "*.cue", contains: 'apiVersion|k8s\.io/'}
- {what: Dhall, role: generator, files: "*.dhall", contains: '(?i)kubernetes'}
- {what: Jsonnet, role: generator, files: ["*.jsonnet", "*.libsonnet"], contains: 'apiVersion|k\.libsonnet|k8s-libsonnet|kube-prometheus|ksonnet'}
- {what: Kapitan, role: generator, files: .kapitan}
- {what: KCL, role: generator, files: kcl.mod}
- {what: Kluctl, role: generator, files: [.kluctl.yaml, .kluctl.yml]}
- {what: kpt functions, role: generator, files: Kptfile, contains: '^pipeline:'}
- {what: Nix, role: generator, files: "*.nix", marks: [nixidy, kubenix], contains: 'nixidy|kubenix'}
- {what: Pkl, role: generator, files: "*.pkl", contains: '@k8s/|pkl-k8s'}
- {what: Tanka, role: generator, files: [spec.json, "*.jsonnet"], contains: 'tanka\.dev/'}
- {what: Timoni, role: generator, files: [timoni.cue, "*.cue"], contains: 'timoni\.sh/|^timoni:|^bundle: *\{'}
- {what: ytt, role: generator, files: ["*.yaml", "*.yml"], marks: "#@", contains: '#@ *(load\(|data[./]values|overlay/)'}

- {what: Ansible's Kubernetes tasks, role: installer, files: ["*.yaml", "*.yml"], marks: [kubernetes.core., community.kubernetes.], contains: '(kubernetes\.core|community\.kubernetes)\.(k8s|helm):'}
- {what: DevSpace, role: installer, files: devspace.yaml}
- {what: Garden, role: installer, files: ["*garden.yml", "*garden.yaml"], contains: 'type: *(helm|kubernetes)'}
- {what: Helmsman, role: installer, files: ["*helmsman.yaml", "*helmsman.toml"]}
- {what: Helmwave, role: installer, files: [helmwave.yml, helmwave.yml.tpl]}
- {what: KfDef, role: installer, files: ["*.yaml", "*.yml"], marks: kfdef.apps.kubeflow.org/, contains: '^kind: KfDef\r?$'}
- {what: Pulumi, role: installer, files: [Pulumi.yaml, Pulumi.yml]}
- {what: Rancher Fleet, role: installer, files: fleet.yaml, contains: '^(helm|kustomize|defaultNamespace|targetCustomizations):'}
- {what: Terragrunt's stacks, role: installer, files: terragrunt.stack.hcl}
- {what: Terraform's typed workloads, role: typed, files: ["*.tf", "*.tofu"], marks: '"kubernetes_', contains: '^resource +"kubernetes_(deployment|daemon_?set|stateful_set|job|cron_job|pod|ingress)(_v1)?"'}
- {what: Terraform's Argo CD applications, role: installer, files: ["*.tf", "*.tofu"], marks: '"argocd_application', contains: '^resource +"argocd_application(_set)?"'}
- {what: Tilt, role: installer, files: Tiltfile}
- {what: werf, role: installer, files: werf.yaml}

- what: Talos machine config
  role: machine
  files: ["*.yaml", "*.yml", "*.yaml.j2"]
  marks: ["talosVersion:", "machine:", "cluster:", /machine/]
  contains: '^talosVersion:|^machine:\r?\n +(type|install|network|kubelet|sysctls|files|features|time|kernel|nodeLabels|registries|udev|ca|token|certSANs):|^cluster:\r?\n +(apiServer|controllerManager|etcd|inlineManifests|extraManifests|coreDNS|allowSchedulingOnControlPlanes):|path: /machine/'

- {what: Gatekeeper mutators, role: policy, files: ["*.yaml", "*.yml"], marks: .gatekeeper.sh/, contains: '^apiVersion: (mutations|expansion)\.gatekeeper\.sh/'}
- {what: jsPolicy policies, role: policy, files: ["*.yaml", "*.yml"], marks: jspolicy.com/, contains: '^apiVersion: policy\.jspolicy\.com/'}
- {what: Kubewarden policies, role: policy, files: ["*.yaml", "*.yml"], marks: kubewarden.io/, contains: '^kind: (Cluster)?AdmissionPolicy(Group)?\r?$'}
- {what: Rego policies, role: policy, files: "*.rego", contains: 'input\.(review|request|kind|spec|metadata)'}
