//! Reads the objects that a command is given as files, directories, kustomizations, charts or on its input.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::operands::Operand;
use super::reader::Reader;
use crate::base::source::{Derivation, File, Quoting, path};
use crate::base::yaml::{self, Node};
use crate::deploy::scripts::table::{self, Objects};
use crate::lang::shell::{self, Disk, Stream, UNKNOWN, Word};
use crate::render::helm::{self, Release, Role, SetMode};
use crate::render::manifest;

impl Reader<'_> {
    /// The objects of `-f` and `-k`.
    pub fn manifests(&self) -> Vec<Operand> {
        let files = self.line.all("filename").flat_map(|word| {
            word.text
                .split(',')
                .flat_map(|name| self.in_stream(&self.stream_of(&Word { text: name.to_owned(), ..word.clone() })))
        });
        files.chain(self.line.all("kustomize").flat_map(|word| self.kustomization(&word.text))).collect()
    }

    fn stream_of(&self, name: &Word) -> Stream {
        match (&name.content, name.text.as_str()) {
            (_, "-" | "/dev/stdin") => self.invocation.input.clone(),
            (Some(content), _) => (**content).clone(),
            (None, name) => self.locate(name).map_or(Stream::Unknown, Stream::File),
        }
    }

    /// A script is mostly run from the root, and sometimes from its own directory.
    fn locate(&self, name: &str) -> Option<PathBuf> {
        if name.contains(UNKNOWN) || name.contains("://") {
            return None;
        }
        let files = &self.project.workspace.files;
        let directory = self.invocation.directory.as_deref().or(name.starts_with('/').then_some(Path::new("/")))?;
        let place = path::join(directory, name);
        let beside = files.of(self.invocation.span).map(|script| path::join(path::parent(&script.path), name));
        let exists = |place: &PathBuf| place.is_absolute() && files.locate(place).is_ok();
        Some(
            beside
                .filter(|beside| matches!(self.disk, Disk::Project) && !exists(&place) && exists(beside))
                .unwrap_or(place),
        )
    }

    pub fn in_stream(&self, stream: &Stream) -> Vec<Operand> {
        let files = &self.project.workspace.files;
        match stream {
            Stream::Unknown => self.unknown("the objects that it is given are only known at run time"),
            Stream::Joined(parts) => parts.iter().flat_map(|part| self.in_stream(part)).collect(),
            Stream::Edited(inner) => self.in_stream(inner).into_iter().map(|operand| self.renamed(operand)).collect(),
            Stream::Text(text) => self.in_file(&self.derive(text)),
            Stream::File(place) => {
                let pattern = path::name(place).split_once('*');
                let directory = if pattern.is_some() { path::parent(place) } else { place };
                let mut found = self.disk.list(files, directory, self.line.has("recursive")).unwrap_or_default();
                found.retain(|file| match pattern {
                    Some((start, end)) => path::name(file).starts_with(start) && path::name(file).ends_with(end),
                    None => manifest::has_manifest_extension(file),
                });
                let read = |place: &PathBuf| match self.disk.read(files, place) {
                    Some(file) => self.in_file(&file),
                    None if matches!(self.disk, Disk::Project) => {
                        self.unknown(&format!("{} is not in the repository", files.display(place)))
                    }
                    None => {
                        self.unknown(&format!("{} is not mounted from a ConfigMap that is available", place.display()))
                    }
                };
                if found.is_empty() { read(place) } else { found.iter().flat_map(read).collect() }
            }
            Stream::Output(invocation) => {
                let Some(producer) = self.producer(invocation) else { return self.in_stream(&Stream::Unknown) };
                let operands = producer.printed();
                self.unknowns.borrow_mut().extend(producer.unknowns.take());
                // What names no namespace goes where the command that reads it says.
                let place = |operand: Operand| match &operand.node {
                    _ if producer.line.has("namespace") && invocation.program != "helm" => operand,
                    Some(node) if node["metadata"]["namespace"].non_empty().is_some() => operand,
                    _ => Operand { namespace: self.namespace.clone(), ..operand },
                };
                operands.into_iter().map(place).collect()
            }
        }
    }

    /// The objects that this command prints.
    fn printed(&self) -> Vec<Operand> {
        let words: Vec<&str> = self.line.positional.iter().map(|word| word.text.as_str()).collect();
        let row = table::rows(&self.line.command).next().filter(|row| row.objects != Objects::None);
        let mut operands = match (self.line.command.as_str(), words.as_slice(), row) {
            ("kustomize", ["build", rest @ ..], _) | ("kubectl kustomize", rest, _) => {
                self.kustomization(rest.first().unwrap_or(&"."))
            }
            ("helm template", ..) => self.chart(),
            ("kubectl expose" | "kubectl autoscale" | "kubectl create token", ..) | (_, _, None) => {
                self.in_stream(&Stream::Unknown)
            }
            (.., Some(row))
                if self.line.has("export") || matches!(self.line.value("output"), Some("yaml" | "json" | "name")) =>
            {
                self.operands(row.objects, &row.kind)
            }
            _ => self.in_stream(&Stream::Unknown),
        };
        for operand in operands.iter_mut() {
            operand.name = operand.name.take().or(Some(UNKNOWN.into()));
        }
        operands
    }

    /// An object whose name and namespace something may have changed.
    fn renamed(&self, operand: Operand) -> Operand {
        let namespace = self.namespace.clone().filter(|_| self.line.has("namespace"));
        Operand { name: Some(UNKNOWN.into()), namespace: namespace.or(Some(UNKNOWN.into())), node: None, ..operand }
    }

    fn derive(&self, text: &Word) -> Arc<File> {
        self.project.workspace.files.derive(text.text.as_str(), Derivation::Scalar(text.span, Quoting::Plain))
    }

    fn in_file(&self, file: &File) -> Vec<Operand> {
        let parsed = self.project.workspace.parse(file);
        let documents: Vec<Node> = parsed.documents.iter().map(yaml::Document::data).collect();
        let is_open =
            |node: &Node| format!("{}{}", node["apiVersion"].text(), node["kind"].text()).contains(['$', '…', '{']);
        if !parsed.problems.is_empty() || documents.iter().any(|node| node.text().contains(UNKNOWN) || is_open(node)) {
            self.unknown("some of the objects that it is given cannot be read");
        }
        let objects = documents.iter().flat_map(manifest::objects_in).filter(|node| !is_open(node));
        objects.map(|node| Operand::of_manifest(&node, self.namespace.as_deref(), self.resources)).collect()
    }

    fn kustomization(&self, directory: &str) -> Vec<Operand> {
        let place = self.locate(directory).filter(|_| matches!(self.disk, Disk::Project));
        let Some(nodes) = place.and_then(|place| self.project.render_kustomization(&place)) else {
            return self.unknown(&format!("the kustomization {directory} cannot be built"));
        };
        let is_edited = self.invocation.variable(shell::EDITED_KUSTOMIZATION).is_some();
        let operands = nodes.iter().map(|node| Operand::of_manifest(node, self.namespace.as_deref(), self.resources));
        operands.map(|operand| if is_edited { self.renamed(operand) } else { operand }).collect()
    }

    /// The objects of `helm install NAME CHART`, with the hooks that this command runs.
    pub fn chart(&self) -> Vec<Operand> {
        let words = self.line.operands();
        let Some((source, rest)) = words.split_last() else { return Vec::new() };
        let helm = &self.project.helm;
        let local = self.locate(&source.text).filter(|_| matches!(self.disk, Disk::Project));
        let chart = local.and_then(|place| helm.load(&place, source.span).ok());
        let shelved = || helm.find(source.text.rsplit('/').next()?, self.line.value("version").unwrap_or(""));
        let Some(chart) = chart.or_else(shelved) else {
            return self.unknown(&format!("the chart {} is not available offline", source.text));
        };
        // Templates cut and compare names, so an unknown one gets a stand-in that is put back afterwards.
        const STAND_IN: &str = "x0unknown0x";
        let (values, is_partial) = self.values(STAND_IN);
        let release = Release {
            name: rest.first().map_or(UNKNOWN, |name| &name.text).replace(UNKNOWN, STAND_IN),
            namespace: self.namespace.as_deref().unwrap_or(UNKNOWN).replace(UNKNOWN, STAND_IN),
            values,
            kube_version: self.project.config.kubernetes.map(|version| format!("{}.{}.0", version.0, version.1)),
            lenient: true,
            partial_values: true,
            ..Release::default()
        };
        let rendered = helm.render(&chart, &release);
        if !rendered.complete || is_partial {
            self.unknown(&format!(
                "the chart {} cannot be rendered in full with the values that are known",
                chart.name
            ));
        }
        let event = if self.line.command == "helm upgrade" { "-upgrade" } else { "-install" };
        let mut operands = Vec::new();
        for manifest in &rendered.manifests {
            let mut restore = |node: &Node, _: &_| {
                node.text().contains(STAND_IN).then(|| Node::string(node.text().replace(STAND_IN, UNKNOWN), node.span))
            };
            let node = manifest.node.rewrite(&mut restore).unwrap_or_else(|| manifest.node.clone());
            let events = node["metadata"]["annotations"]["helm.sh/hook"].text();
            let may_install = event == "-install" || self.line.has("install");
            let role = match manifest.role {
                Role::Object => "plain",
                Role::Hook if self.line.has("no-hooks") => continue,
                Role::Hook if events.contains(event) || (may_install && events.contains("-install")) => "hook",
                Role::Crd
                    if may_install
                        && !self.line.has("skip-crds")
                        && (self.line.command != "helm template" || self.line.has("include-crds")) =>
                {
                    "crd"
                }
                Role::Hook | Role::Crd | Role::Test => continue,
            };
            let only = (role == "hook" && !events.contains(event)).then_some("on the first install");
            let mut operand =
                Operand { role, only, ..Operand::of_manifest(&node, self.namespace.as_deref(), self.resources) };
            if is_partial {
                (operand.name, operand.only) = (Some(UNKNOWN.into()), Some("with the values that are known"));
            }
            operands.push(operand);
        }
        operands
    }

    /// The values that the flags give, and whether some are missing.
    fn values(&self, stand_in: &str) -> (Node, bool) {
        let workspace = &self.project.workspace;
        let mut is_partial = self.line.has_unknown_flags
            || ["reuse-values", "set-json", "set-file"].iter().any(|flag| self.line.has(flag));
        let mut values = Node::map(Vec::new(), self.invocation.span);
        for word in self.line.all("values") {
            for name in word.text.split(',') {
                let file = match self.stream_of(&Word { text: name.to_owned(), ..word.clone() }) {
                    Stream::File(place) => self.disk.read(&workspace.files, &place),
                    Stream::Text(text) => {
                        Some(self.derive(&Word::new(text.text.replace(UNKNOWN, stand_in), text.span)))
                    }
                    _ => None,
                };
                match file.and_then(|file| helm::read_values(workspace, &file).ok()) {
                    Some(more) => values = helm::merge_values(&values, &more),
                    None => is_partial = true,
                }
            }
        }
        for (flag, mode) in
            [("set", SetMode::Typed), ("set-string", SetMode::String), ("set-literal", SetMode::Literal)]
        {
            for word in self.line.all(flag) {
                // An unknown switch may turn objects on or off, which an unknown tag does not.
                is_partial |= !word.is_known() && (word.text.contains("enabled=…") || word.text.contains("create=…"));
                is_partial |=
                    helm::set_value(&mut values, &word.text.replace(UNKNOWN, stand_in), mode, word.span).is_err();
            }
        }
        (values, is_partial)
    }
}
