# Tools whose own files name manifests that are never deployed as they stand. Where rows disagree, the first counts.
#
#   tool    The tool's name, for messages.
#   role    assertion: it is compared with objects, and may be partial.   test-data: a test applies it.
#           template: the tool fills it in.   bundle-input: OLM gets it inside a bundle.
#   file    A glob for the name of the tool's file.
#   holds   Text that the tool's file holds.
#   list    The tool's documents are lists, so no other document is searched.
#   paths   What such a file claims, from its own directory. "" is the file itself.
#   fields  Fields of the file, at any depth, that hold the paths of what it claims.
#   bases   Directories that those paths may start at, besides the file's own.

- {tool: Chainsaw, role: assertion, holds: chainsaw.kyverno.io/, fields: [assert.file, error.file, patch.file]}
- {tool: KUTTL, role: assertion, file: "[0-9]*-{assert,errors,error}{.yaml,-*.yaml}", paths: [""]}
- {tool: the Kyverno CLI, role: assertion, holds: cli.kyverno.io/, fields: [patchedResource, patchedResources, generatedResource]}

- {tool: Chainsaw, role: test-data, file: "chainsaw-test.y*ml", paths: [.]}
- {tool: KUTTL, role: test-data, file: "[0-9]*-assert.yaml", paths: [.]}
- {tool: KUTTL, role: test-data, holds: kuttl.dev/, fields: [testDirs.*]}
- {tool: the Kyverno CLI, role: test-data, file: "kyverno-test.y*ml", fields: [resources.*, variables, userinfo]}
- {tool: the Kyverno CLI, role: test-data, holds: cli.kyverno.io/, fields: [resources.*, targetResources.*]}
- {tool: gator, role: test-data, holds: test.gatekeeper.sh/, paths: [""], fields: [cases.*.object, cases.*.inventory.*]}

- {tool: Ansible, role: template, holds: "template:", list: true, bases: [templates, ../templates],
   fields: [template.src, "[ansible.builtin.template].src", "[kubernetes.core.k8s].template", k8s.template]}
- {tool: Backstage, role: template, holds: scaffolder.backstage.io/, fields: [input.url]}
- {tool: Boilerplate, role: template, file: "boilerplate.y*ml", holds: "variables:", paths: [.]}
- {tool: Cookiecutter, role: template, file: cookiecutter.json, paths: [.]}
- {tool: Copier, role: template, file: "copier.y*ml", paths: [.], fields: [_subdirectory]}

- {tool: OLM, role: bundle-input, file: annotations.yaml, holds: operators.operatorframework.io.bundle., paths: [../manifests]}
- {tool: OLM, role: bundle-input, file: "*.v[0-9]*.clusterserviceversion.yaml", paths: [.]}
