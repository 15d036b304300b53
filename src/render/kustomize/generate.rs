//! `configMapGenerator` and `secretGenerator`.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::layer::Layer;
use super::provenance::Provenance;
use super::resource::Resource;
use crate::base::diagnostic::{BuildErrorKind, Finding};
use crate::base::source::{File, Span};
use crate::base::typo;
use crate::base::yaml::{Entry, Node, Scalar, Style};
use crate::kube::unrendered::UnrenderedSource;

/// One key and its bytes.
struct Pair {
    key: SmolStr,
    key_span: Span,
    bytes: Vec<u8>,
    span: Span,
}

impl Layer<'_, '_> {
    pub fn generate(&mut self) {
        let kustomization = self.kustomization;
        for (field, kind) in [("configMapGenerator", "ConfigMap"), ("secretGenerator", "Secret")] {
            for entry in kustomization.list(field) {
                let by = self.own_provenance(&format!("{kind}Generator"));
                self.generator(kind, entry, &kustomization.fields["generatorOptions"], by);
            }
        }
        self.inflate_charts();
        self.run_plugins("generators");
    }

    /// For a step that a field of the kustomization asks for.
    pub fn own_provenance(&self, kind: &str) -> Option<Provenance> {
        let file =
            || self.kustomization.file.clone().unwrap_or_else(|| self.facts.directory.join("kustomization.yaml"));
        self.run.tracks_provenance.then(|| Provenance::Plugin {
            file: file(),
            kind: kind.to_owned(),
            metadata: Node::default(),
        })
    }

    pub fn generator(&mut self, kind: &str, entry: &Node, global: &Node, by: Option<Provenance>) {
        let span = entry.span_of("name");
        if entry["name"].non_empty().is_none() {
            return self.facts.problems.push(
                BuildErrorKind::Invalid
                    .at(span, format!("this {kind} generator has no `name`"))
                    .key("generator-without-name", &[kind]),
            );
        }
        let text = |text: &str| Node::string(text, span);
        let mut node = Node::fields([("apiVersion", text("v1")), ("kind", text(kind))], entry.span);
        let metadata = ["name", "namespace"]
            .into_iter()
            .filter_map(|field| entry.entry(field))
            .filter(|it| it.value.non_empty().is_some());
        node.make_map(&["metadata"], span).0.extend(metadata.cloned());
        if kind == "Secret" {
            node.make_map(&[], span)
                .set("type", entry["type"].non_empty().map_or_else(|| text("Opaque"), |_| entry["type"].clone()));
            node.make_map(&["data"], span);
        }
        let (pairs, is_complete) = self.pairs(kind, entry);
        let mut places: FxHashMap<SmolStr, Span> = FxHashMap::default();
        for Pair { key, key_span, bytes, span: value_span } in pairs {
            let (field, text) = match String::from_utf8(bytes) {
                Ok(text) if kind == "ConfigMap" => ("data", text),
                Ok(text) => ("data", base64(text.as_bytes())),
                Err(error) => (if kind == "ConfigMap" { "binaryData" } else { "data" }, base64(error.as_bytes())),
            };
            if let Some(first) = places.insert(key.clone(), key_span) {
                let finding =
                    Finding::error(key_span, format!("the key `{key}` stands twice in {}", super::subject_of(&node)))
                        .about(super::subject_of(&node))
                        .key("duplicate-generator-key", &[&key]);
                self.facts.problems.push(BuildErrorKind::Invalid.with(finding.label(first, "first here")));
                continue;
            }
            let style = if text.contains('\n') { Style::Block } else { Style::Generated };
            let value = Node::scalar(Scalar { style, ..Scalar::string(text) }, value_span);
            node.make_map(&[field], span).0.push(Entry { key, key_span, value });
        }
        if !is_complete {
            // A key that could be any keeps rules from missing those of the file that was not read.
            node.make_map(&["data"], span).set("${UNREAD}", text(""));
        }
        let options = [global, &entry["options"]];
        for field in ["labels", "annotations"] {
            for stamp in options.iter().flat_map(|options| options[field].entries()) {
                let value = Node::scalar(
                    Scalar { style: Style::Single, ..Scalar::string(stamp.value.text()) },
                    stamp.value.span,
                );
                node.make_map(&["metadata", field], span).insert(Entry { value, ..stamp.clone() });
            }
        }
        if let Some(immutable) = options.iter().map(|options| &options["immutable"]).find(|flag| flag.is_true()) {
            node.make_map(&[], span).set("immutable", immutable.clone());
        }
        let needs_hash = !options.iter().any(|options| options["disableNameSuffixHash"].is_true());
        let resource = Resource::new(node, self.run.schema.as_deref());
        self.absorb(
            Resource { needs_hash, is_generated: true, provenance: by.into_iter().collect(), ..resource },
            &entry["behavior"],
        );
    }

    /// Also whether every file could be read.
    fn pairs(&mut self, kind: &str, entry: &Node) -> (Vec<Pair>, bool) {
        let mut pairs = Vec::new();
        let mut is_complete = true;
        for source in entry["envs"].items().iter().chain(entry.get("env").filter(|env| env.non_empty().is_some())) {
            match self.file(source.text(), source.span) {
                Some(file) => {
                    self.facts.secret_env_files.extend((kind == "Secret").then_some(file.id));
                    self.env_file(&file, source.span, &mut pairs);
                }
                None => is_complete = false,
            }
        }
        for literal in entry["literals"].items() {
            let Some((key, value)) = literal.text().split_once('=').filter(|(key, _)| !key.is_empty()) else {
                self.facts.problems.push(
                    BuildErrorKind::Invalid
                        .at(literal.span, "a literal must have the form key=value")
                        .key("malformed-literal", &[]),
                );
                continue;
            };
            let unquoted = ['"', '\'']
                .into_iter()
                .find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote))
                .unwrap_or(value);
            let files = &self.run.engine.workspace.files;
            let quoting = literal.as_scalar().map_or(crate::base::source::Quoting::Plain, |scalar| scalar.quoting);
            let [key_span, span] = [0..key.len(), key.len() + 1..literal.text().len()]
                .map(|range| files.within(literal.span, quoting, literal.text(), range));
            pairs.push(Pair { key: key.into(), key_span, bytes: unquoted.into(), span });
        }
        for source in entry["files"].items() {
            let written = source.text();
            let (key, path) = written
                .split_once('=')
                .unwrap_or((written.trim_end_matches('/').rsplit('/').next().unwrap_or(""), written));
            if key.is_empty() || path.is_empty() || path.contains('=') {
                self.facts.problems.push(
                    BuildErrorKind::Invalid
                        .at(source.span, "a file must be given as path or key=path")
                        .key("malformed-file-source", &[]),
                );
                continue;
            }
            let file = self.file(path, source.span);
            self.facts.encrypted.extend(file.iter().filter(|file| is_encrypted(file)).map(|_| source.span));
            let (bytes, span) =
                file.map_or((b"${UNREAD}".to_vec(), source.span), |file| (file.bytes().to_vec(), file.whole()));
            pairs.push(Pair { key: key.into(), key_span: source.span, bytes, span });
        }
        (pairs, is_complete)
    }

    /// Quotes and trailing comments stay in the value.
    fn env_file(&mut self, file: &File, source: Span, pairs: &mut Vec<Pair>) {
        if std::str::from_utf8(file.bytes()).is_err() {
            let at = file.invalid_at.unwrap_or(0);
            return self.facts.problems.push(
                BuildErrorKind::Invalid
                    .at(file.span(at..at), "an env file must be UTF-8")
                    .key("env-file-encoding", &[]),
            );
        }
        self.facts.encrypted.extend(is_encrypted(file).then_some(source));
        let mut end = 0;
        for raw in file.text.split_inclusive('\n') {
            end += raw.len();
            let line = raw.trim_start();
            let start = end - line.len();
            let line = line.strip_suffix('\n').unwrap_or(line);
            let line = line.strip_suffix('\r').unwrap_or(line);
            let (key, value) = line.split_once('=').unwrap_or((line, ""));
            if !key.is_empty() && !key.starts_with('#') {
                let span = file.span(start + line.len() - value.len()..start + line.len());
                pairs.push(Pair {
                    key: key.into(),
                    key_span: file.span(start..start + key.len()),
                    bytes: value.into(),
                    span,
                });
            }
        }
    }

    /// Adds a generated object, or lets it merge with or replace the one of its name.
    pub fn absorb(&mut self, mut new: Resource, behavior: &Node) {
        let resources = &mut self.gathered.resources;
        let matches: Vec<usize> =
            (0..resources.len()).filter(|&at| resources[at].ids().any(|id| *id == new.id)).collect();
        let title = new.id.subject();
        let changes = matches!(behavior.text(), "merge" | "replace");
        let problem = match matches[..] {
            [] if !changes => return resources.push(new),
            [] if !self.gathered.unrendered.is_empty() => {
                return self.gathered.unrendered.push(UnrenderedSource::named([new.id.name.as_str()]));
            }
            [] => {
                let others = resources.iter().filter(|other| other.id.kind == new.id.kind);
                let elsewhere = others.clone().find(|other| other.ids().any(|id| id.name == new.id.name));
                let help = elsewhere.map(|other| {
                    format!("it is in namespace {}; give the generator that `namespace`", other.id.namespace)
                });
                let help = help
                    .or_else(|| typo::did_you_mean(&new.id.name, others.map(|other| other.first_id().name.as_str())));
                BuildErrorKind::Invalid.with(
                    Finding::error(behavior.span, format!("there is no {title} to {}", behavior.text()))
                        .about(title)
                        .key("nothing-to-merge", &[])
                        .maybe_help(help),
                )
            }
            [at] if changes => {
                let old = &resources[at];
                let maps: &[&[&str]] =
                    &[&["metadata", "labels"], &["metadata", "annotations"], &["data"], &["binaryData"]];
                for path in &maps[..if behavior.text() == "merge" { 4 } else { 2 }] {
                    inherit(&mut new.node, &old.node, path);
                }
                let metadata = new.node.make_map(&["metadata"], Span::NONE);
                for field in ["name", "namespace"] {
                    metadata.remove(field);
                    metadata.0.extend(
                        old.node["metadata"].entry(field).filter(|entry| entry.value.non_empty().is_some()).cloned(),
                    );
                }
                resources[at] =
                    Resource { node: new.node, needs_hash: old.needs_hash && new.needs_hash, ..old.clone() };
                return;
            }
            [first, ..] => {
                let finding = Finding::error(new.span(), format!("{title} is in this build already"))
                    .about(title)
                    .key("generated-twice", &[])
                    .label(resources[first].span(), "first here");
                let help = if changes {
                    "several objects have had this name; rename one"
                } else {
                    "add `behavior: merge` or `behavior: replace`"
                };
                BuildErrorKind::Duplicate.with(finding.help(help))
            }
        };
        self.facts.problems.push(problem);
    }
}

/// Gives `new` the entries of `old`'s map at `path` that it lacks, as strings. An empty map is dropped.
fn inherit(new: &mut Node, old: &Node, path: &[&str]) {
    let map = new.make_map(path, old.span);
    for entry in path.iter().fold(old, |node, step| &node[*step]).entries() {
        if map.get(&entry.key).is_none() {
            let value = entry
                .value
                .as_scalar()
                .filter(|scalar| scalar.is_text())
                .map(|scalar| Scalar { kind: crate::base::yaml::Kind::Str, ..scalar.clone() });
            map.0.push(Entry {
                value: Node::scalar(value.unwrap_or_else(|| Scalar::string(entry.value.text())), entry.value.span),
                ..entry.clone()
            });
        }
    }
    if let Some((last, parents)) = path.split_last().filter(|_| map.0.is_empty()) {
        new.make_map(parents, Span::NONE).remove(last);
    }
}

fn is_encrypted(file: &File) -> bool {
    file.text.contains("ENC[AES256_GCM,") && file.text.contains("sops")
}

/// Long text is wrapped at 70 columns, and hashed so.
fn base64(bytes: &[u8]) -> String {
    const WIDTH: usize = 70;
    let text = crate::base::base64::encode(bytes);
    if text.len() < WIDTH {
        return text;
    }
    (0..text.len()).step_by(WIDTH).flat_map(|at| [&text[at..text.len().min(at + WIDTH)], "\n"]).collect()
}
