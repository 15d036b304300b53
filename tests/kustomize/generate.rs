//! Makes up a base, a component and two layers of overlay from a seed. Names come from small sets,
//! so that patches hit, miss and collide.

struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % limit
    }

    /// One of the alternatives between bars.
    fn pick(&mut self, alternatives: &'static str) -> &'static str {
        let all: Vec<&str> = alternatives.split('|').collect();
        all[self.below(all.len())]
    }

    /// The text, once in so many times.
    fn maybe(&mut self, times: usize, text: impl FnOnce(&mut Dice) -> String) -> String {
        if self.below(times) == 0 { text(self) } else { String::new() }
    }

    fn list(&mut self, most: usize, item: impl Fn(&mut Dice) -> String) -> String {
        format!("[{}]", (0..=self.below(most)).map(|_| item(self)).collect::<Vec<_>>().join(", "))
    }

    fn scalar(&mut self) -> &'static str {
        self.pick("x|y|'1'|\"true\"|1|1000000|1.50|true|yes|0755|2020-01-01|null|''|a b")
    }

    fn directive(&mut self, is_patch: bool) -> String {
        self.maybe(if is_patch { 7 } else { usize::MAX }, |dice| {
            format!(", $patch: {}", dice.pick("delete|delete|replace|merge"))
        })
    }

    fn container(&mut self, name: &str, is_patch: bool) -> String {
        let variable = |dice: &mut Dice| {
            format!(
                "{{{}value: {}{}}}",
                dice.pick("name: A, |name: B, |name: C, |name: D, |name: A, |name: E, |name: F, |"),
                dice.scalar(),
                dice.directive(is_patch)
            )
        };
        let port = |dice: &mut Dice| {
            format!(
                "{{containerPort: {}{}, name: {}{}}}",
                dice.pick("80|443|53"),
                dice.pick("||, protocol: TCP|, protocol: UDP"),
                dice.pick("p|q"),
                dice.directive(is_patch)
            )
        };
        [
            format!("{{name: {name}"),
            self.maybe(if is_patch { 3 } else { 1 }, |dice| {
                format!(", image: '{}'", dice.pick("web|web:1|db:2@sha256:ab|r.io:5000/web:1|r.io/db"))
            }),
            self.maybe(2, |dice| format!(", env: {}", dice.list(3, variable))),
            self.maybe(2, |dice| format!(", ports: {}", dice.list(3, port))),
            self.maybe(if is_patch { 8 } else { usize::MAX }, |_| {
                ", volumeMounts: [{mountPath: /a}, {$patch: replace}]".to_owned()
            }),
            self.maybe(3, |dice| format!(", args: {}", dice.pick("[a]|[a, b]|[]|null|['$(V)', $$x]"))),
            self.maybe(3, |dice| {
                format!(
                    ", envFrom: [{{{}: {{name: {}}}}}]",
                    dice.pick("configMapRef|secretRef"),
                    dice.pick("conf|creds|other")
                )
            }),
            self.maybe(3, |dice| {
                format!(", resources: {{limits: {{cpu: {}{}}}}}", dice.scalar(), dice.directive(is_patch))
            }),
            self.directive(is_patch),
            "}".to_owned(),
        ]
        .concat()
    }

    fn workload(&mut self, kind: &str, is_patch: bool) -> String {
        let api_version = if kind == "Rollout" { "argoproj.io/v1alpha1" } else { "apps/v1" };
        let names = if is_patch { vec![self.pick("main|main|side|new")] } else { vec!["main", "side"] };
        let containers: Vec<String> = names.iter().map(|name| self.container(name, is_patch)).collect();
        [
            format!("apiVersion: {api_version}\nkind: {kind}\nmetadata:\n  name: web\n"),
            self.maybe(2, |dice| {
                format!("  {}: {{{}: {}}}\n", dice.pick("labels|annotations"), dice.pick("a|b"), dice.scalar())
            }),
            self.maybe(5, |dice| format!("  finalizers: {}\n", dice.list(2, |dice| dice.pick("f|g|h").to_owned()))),
            "spec:\n".to_owned(),
            self.maybe(2, |dice| format!("  replicas:{}\n", dice.pick(" 1| 2| '3'|| null"))),
            format!(
                "  template:\n    spec:\n      containers: [{}{}]\n",
                containers.join(", "),
                self.maybe(if is_patch { 10 } else { usize::MAX }, |_| ", {$patch: replace}".to_owned())
            ),
            self.maybe(2, |dice| format!("      serviceAccountName: {}\n", dice.pick("runner|other"))),
            self.maybe(2, |dice| {
                format!(
                    "      volumes:{}\n",
                    dice.pick("| []| [{name: v, configMap: {name: conf}}]| [{name: w, secret: {secretName: creds}}]")
                )
            }),
            self.maybe(4, |dice| {
                format!("      securityContext:{}\n", dice.pick("| {}| null| {fsGroup: 1}| {runAsUser: 2}"))
            }),
        ]
        .concat()
    }

    fn operation(&mut self) -> String {
        let operation = self.pick(
            "add, path: /spec/replicas|replace, path: /spec/replicas|add, path: /metadata/annotations/a~1b|add, path: /spec/new\
             |add, path: /spec/template/spec/containers/-1/tty|replace, path: /spec/template/spec/containers/0/workingDir\
             |copy, from: /spec/replicas, path: /spec/copy|move, from: /spec/template/spec/containers/0, path: /spec/template/spec/containers/-\
             |remove, path: /spec/template/spec/containers/1|add, path: spec/lost|test, path: /spec/absent|add, path: /metadata/labels/c",
        );
        format!(
            "{{op: {operation}{}}}",
            if operation.starts_with("test") { String::new() } else { format!(", value: {}", self.scalar()) }
        )
    }

    fn patch(&mut self) -> String {
        let kind = self.pick("Deployment|Deployment|Rollout");
        let target = format!(
            "  target: {{kind: {kind}{}}}\n",
            self.pick("||, name: web|, name: 'w.*'|, name: p-web|, namespace: one|, labelSelector: a")
        );
        let (text, target) = match self.below(3) {
            0 => ((0..=self.below(2)).map(|_| format!("- {}\n", self.operation())).collect(), target),
            1 => (self.workload(kind, true), target),
            _ => (self.workload(kind, true), String::new()),
        };
        format!("- patch: |\n{}{target}", text.lines().map(|line| format!("    {line}\n")).collect::<String>())
    }

    fn layer(&mut self, resources: &str, has_generators: bool) -> String {
        let replacement = |dice: &mut Dice| {
            let path = dice.pick("metadata.annotations.r|spec.template.spec.containers.[name=main].workingDir|spec.template.spec.containers.*.env.[name=R].value|spec.template.spec.containers.0.image");
            let source = dice.pick("kind: Service, name: web|kind: ServiceAccount|kind: Service, fieldPath: spec.ports.0.port|kind: ConfigMap, name: conf");
            format!(
                "replacements: [{{source: {{{source}}}, targets: [{{select: {{kind: Deployment}}, fieldPaths: ['{path}'], options: {{create: true{}}}}}]}}]\n",
                dice.pick("||, delimiter: ':', index: 1|, delimiter: /, index: -1")
            )
        };
        [
            resources.to_owned(),
            self.maybe(3, |dice| format!("namespace: {}\n", dice.pick("one|two|default"))),
            self.maybe(3, |dice| dice.pick("namePrefix: p-\n|nameSuffix: -s\n").to_owned()),
            self.maybe(3, |dice| dice.pick("commonLabels: {a: l}\n|commonAnnotations: {b: '1'}\n|labels: [{pairs: {b: 'no'}, includeTemplates: true}]\n|labels: [{pairs: {c: l}}]\n").to_owned()),
            self.maybe(3, |dice| format!("images: [{{name: {}, {}}}]\n", dice.pick("web|db|r.io/db|'.*web'"), dice.pick("newTag: '9'|newName: new|digest: 'sha256:cd'|tagSuffix: -x"))),
            self.maybe(6, |dice| format!("replicas: [{{name: web, count: {}}}]\n", dice.pick("0|5"))),
            self.maybe(if has_generators { 3 } else { usize::MAX }, |dice| format!("configMapGenerator: [{{name: conf, behavior: {}, literals: [{}]}}]\n", dice.pick("merge|replace"), dice.pick("k=w|'n=\"q\"'"))),
            self.maybe(4, replacement),
            self.maybe(1, |dice| format!("patches:\n{}", (0..dice.below(2)).map(|_| dice.patch()).collect::<String>())),
        ]
        .concat()
    }
}

pub fn overlay(seed: u64) -> String {
    let dice = &mut Dice(seed.wrapping_mul(0x9E3779B97F4A7C15));
    let subject = dice.pick("name: runner|name: runner, namespace: default|name: runner, namespace: one|name: default");
    [
        format!("#- base/objects.yaml\n{}---\n{}---\n", dice.workload("Deployment", false), dice.workload("Rollout", false)),
        "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}\n---\n".to_owned(),
        "{apiVersion: v1, kind: ServiceAccount, metadata: {name: runner}}\n---\n".to_owned(),
        "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: reader}, rules: [{resourceNames: [conf, creds]}]}\n---\n".to_owned(),
        format!("{{apiVersion: rbac.authorization.k8s.io/v1, kind: {}, metadata: {{name: b}}, roleRef: {{kind: Role, name: reader}}, subjects: [{{kind: ServiceAccount, {subject}}}]}}\n", dice.pick("RoleBinding|ClusterRoleBinding")),
        format!("#- base/kustomization.yaml\n{}", dice.layer("resources: [objects.yaml]\n", false)),
        "configMapGenerator: [{name: conf, literals: [k=v, 'l=<&>']}]\nsecretGenerator: [{name: creds, literals: [k=v]}]\n".to_owned(),
        dice.maybe(4, |_| "vars: [{name: V, objref: {apiVersion: v1, kind: Service, name: web}}]\n".to_owned()),
        format!("#- part/kustomization.yaml\n{}", dice.layer("apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nresources: []\n", true)),
        format!("#- app/kustomization.yaml\n{}", dice.layer("resources: [../base]\ncomponents: [../part]\n", true)),
    ]
    .concat()
}
