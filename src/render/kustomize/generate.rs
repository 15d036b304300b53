//! `configMapGenerator` and `secretGenerator`.
//!
//! Literals, files and env files are read as in `api/kv/kv.go` of kustomize 5.8.1.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::builder::Builder;
use super::facts::EncryptedFile;
use super::plugins::PluginField;
use super::provenance::Provenance;
use super::resource::Resource;
use crate::base::diagnostic::{BuildErrorKind, Finding};
use crate::base::placeholder;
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

impl Builder<'_, '_> {
    pub fn generate(&mut self) {
        let kustomization = self.kustomization;
        for (field, kind) in [("configMapGenerator", "ConfigMap"), ("secretGenerator", "Secret")] {
            for entry in kustomization.list(field) {
                let by = self.own_provenance(&format!("{kind}Generator"));
                self.generator(kind, entry, &kustomization.fields["generatorOptions"], by);
            }
        }
        self.inflate_charts();
        self.run_plugins(PluginField::Generators);
    }

    /// The provenance of a step that a field of the kustomization asks for, if `buildMetadata` needs it.
    pub fn own_provenance(&self, kind: &str) -> Option<Provenance> {
        if !self.run.tracks_provenance {
            return None;
        }
        let file = self.kustomization.file.clone().unwrap_or_else(|| self.facts.directory.join("kustomization.yaml"));
        Some(Provenance::Plugin { file, kind: kind.to_owned(), metadata: Node::default() })
    }

    /// Generates one ConfigMap or Secret. `global` is the kustomization's `generatorOptions`.
    pub fn generator(&mut self, kind: &str, entry: &Node, global: &Node, by: Option<Provenance>) {
        let span = entry.span_of("name");
        if entry["name"].non_empty().is_none() {
            let finding = Finding::error(span, format!("this {kind} generator has no `name`"));
            return self.report(BuildErrorKind::Invalid, finding.key("generator-without-name", &[kind]));
        }
        let mut node = without_data(kind, entry);
        self.add_data(&mut node, kind, entry);
        let options = [global, &entry["options"]];
        apply_options(&mut node, options, span);
        let resource = Resource {
            needs_hash: !options.iter().any(|options| options["disableNameSuffixHash"].is_true()),
            is_generated: true,
            provenance: by.into_iter().collect(),
            ..Resource::new(node, self.run.schema.as_deref())
        };
        self.absorb(resource, &entry["behavior"]);
    }

    fn add_data(&mut self, node: &mut Node, kind: &str, entry: &Node) {
        let span = entry.span_of("name");
        let (pairs, is_complete) = self.pairs(kind, entry);
        let mut key_spans: FxHashMap<SmolStr, Span> = FxHashMap::default();
        for Pair { key, key_span, bytes, span: value_span } in pairs {
            if let Some(first) = key_spans.insert(key.clone(), key_span) {
                let subject = super::subject_of(node);
                let finding = Finding::error(key_span, format!("the key `{key}` stands twice in {subject}"))
                    .about(subject)
                    .key("duplicate-generator-key", &[&key])
                    .label(first, "first here");
                self.report(BuildErrorKind::Invalid, finding);
                continue;
            }
            let (field, text) = match String::from_utf8(bytes) {
                Ok(text) if kind == "ConfigMap" => ("data", text),
                Ok(text) => ("data", base64(text.as_bytes())),
                Err(error) => (if kind == "ConfigMap" { "binaryData" } else { "data" }, base64(error.as_bytes())),
            };
            let style = if text.contains('\n') { Style::Block } else { Style::Generated };
            let value = Node::scalar(Scalar { style, ..Scalar::string(text) }, value_span);
            node.make_map(&[field], span).0.push(Entry { key, key_span, value });
        }
        if !is_complete {
            // A placeholder stands for the keys of the file that was not read, so no rule misses them.
            node.make_map(&["data"], span).set(placeholder::UNREAD, Node::string("", span));
        }
    }

    /// The generator's keys and values, and whether every env file could be read.
    fn pairs(&mut self, kind: &str, entry: &Node) -> (Vec<Pair>, bool) {
        let mut pairs = Vec::new();
        let mut is_complete = true;
        for source in entry["envs"].items().iter().chain(entry.get("env").filter(|env| env.non_empty().is_some())) {
            match self.file(source.text(), source.span) {
                Some(file) => {
                    if kind == "Secret" {
                        self.facts.secret_env_files.push(file.id);
                    }
                    self.note_if_encrypted(kind, &file, source.span);
                    self.env_file(&file, &mut pairs);
                }
                None => is_complete = false,
            }
        }
        for literal in entry["literals"].items() {
            let Some((key, value)) = literal.text().split_once('=').filter(|(key, _)| !key.is_empty()) else {
                let finding = Finding::error(literal.span, "a literal must have the form key=value");
                self.report(BuildErrorKind::Invalid, finding.key("malformed-literal", &[]));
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
                let finding = Finding::error(source.span, "a file must be given as path or key=path");
                self.report(BuildErrorKind::Invalid, finding.key("malformed-file-source", &[]));
                continue;
            }
            let file = self.file(path, source.span);
            if let Some(file) = &file {
                self.note_if_encrypted(kind, file, source.span);
            }
            let (bytes, span) =
                file.map_or((placeholder::UNREAD.into(), source.span), |file| (file.bytes().to_vec(), file.whole()));
            pairs.push(Pair { key: key.into(), key_span: source.span, bytes, span });
        }
        (pairs, is_complete)
    }

    fn note_if_encrypted(&mut self, kind: &str, file: &File, span: Span) {
        if is_encrypted(file) {
            self.facts.encrypted.push(EncryptedFile { span, file: file.id, is_for_secret: kind == "Secret" });
        }
    }

    /// Quotes and trailing comments stay in the value.
    fn env_file(&mut self, file: &File, pairs: &mut Vec<Pair>) {
        if std::str::from_utf8(file.bytes()).is_err() {
            let at = file.invalid_at.unwrap_or(0);
            let finding = Finding::error(file.span(at..at), "an env file must be UTF-8").key("env-file-encoding", &[]);
            return self.report(BuildErrorKind::Invalid, finding);
        }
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
    /// See `appendReplaceOrMerge` in `api/resmap/reswrangler.go`.
    pub fn absorb(&mut self, new: Resource, behavior: &Node) {
        let resources = &mut self.accumulated.resources;
        let namesakes = self.names.find(resources, Some(&new.id.name), |it| it.ids().any(|id| *id == new.id));
        let needs_existing = matches!(behavior.text(), "merge" | "replace");
        match namesakes[..] {
            [] if !needs_existing => {
                self.names.note(resources.len(), &new.id.name);
                resources.push(new);
            }
            [] if !self.accumulated.unrendered.is_empty() => {
                self.accumulated.unrendered.push(UnrenderedSource::named([new.id.name.as_str()]))
            }
            [] => {
                let finding = nothing_to_merge(resources, &new, behavior);
                self.report(BuildErrorKind::Invalid, finding);
            }
            [position] if needs_existing => resources[position] = combined(&resources[position], new, behavior),
            [first, ..] => {
                let subject = new.id.subject();
                let help = if needs_existing {
                    "several objects have had this name; rename one"
                } else {
                    "add `behavior: merge` or `behavior: replace`"
                };
                let finding = Finding::error(new.span(), format!("{subject} is in this build already"))
                    .about(subject)
                    .key("generated-twice", &[])
                    .label(resources[first].span(), "first here")
                    .help(help);
                self.report(BuildErrorKind::Duplicate, finding);
            }
        }
    }
}

/// The object of a generator's entry, before any key is added.
fn without_data(kind: &str, entry: &Node) -> Node {
    let span = entry.span_of("name");
    let mut node =
        Node::fields([("apiVersion", Node::string("v1", span)), ("kind", Node::string(kind, span))], entry.span);
    let metadata = ["name", "namespace"]
        .into_iter()
        .filter_map(|field| entry.entry(field))
        .filter(|field| field.value.non_empty().is_some());
    node.make_map(&["metadata"], span).0.extend(metadata.cloned());
    if kind == "Secret" {
        let secret_type =
            entry["type"].non_empty().map_or_else(|| Node::string("Opaque", span), |_| entry["type"].clone());
        node.make_map(&[], span).set("type", secret_type);
        node.make_map(&["data"], span);
    }
    node
}

/// Sets labels, annotations and `immutable`. The later of the `options` win.
fn apply_options(node: &mut Node, options: [&Node; 2], span: Span) {
    for field in ["labels", "annotations"] {
        for pair in options.iter().flat_map(|options| options[field].entries()) {
            let value = Scalar { style: Style::Single, ..Scalar::string(pair.value.text()) };
            let entry = Entry { value: Node::scalar(value, pair.value.span), ..pair.clone() };
            node.make_map(&["metadata", field], span).insert(entry);
        }
    }
    if let Some(immutable) = options.iter().map(|options| &options["immutable"]).find(|flag| flag.is_true()) {
        node.make_map(&[], span).set("immutable", immutable.clone());
    }
}

fn nothing_to_merge(resources: &[Resource], new: &Resource, behavior: &Node) -> Finding {
    let of_kind = resources.iter().filter(|other| other.id.kind == new.id.kind);
    let help = match of_kind.clone().find(|other| other.ids().any(|id| id.name == new.id.name)) {
        Some(other) => Some(format!("it is in namespace {}; give the generator that `namespace`", other.id.namespace)),
        None => typo::did_you_mean(&new.id.name, of_kind.map(|other| other.first_id().name.as_str())),
    };
    let subject = new.id.subject();
    Finding::error(behavior.span, format!("there is no {subject} to {}", behavior.text()))
        .about(subject)
        .key("nothing-to-merge", &[])
        .maybe_help(help)
}

/// What `old` becomes when `new` merges with it or replaces it.
fn combined(old: &Resource, mut new: Resource, behavior: &Node) -> Resource {
    inherit(&mut new.node, &old.node, &["metadata", "labels"]);
    inherit(&mut new.node, &old.node, &["metadata", "annotations"]);
    if behavior.text() == "merge" {
        inherit(&mut new.node, &old.node, &["data"]);
        inherit(&mut new.node, &old.node, &["binaryData"]);
    }
    let metadata = new.node.make_map(&["metadata"], Span::NONE);
    for field in ["name", "namespace"] {
        metadata.remove(field);
        metadata.0.extend(old.node["metadata"].entry(field).filter(|entry| entry.value.non_empty().is_some()).cloned());
    }
    Resource { node: new.node, needs_hash: old.needs_hash && new.needs_hash, ..old.clone() }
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
