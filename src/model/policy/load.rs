//! Finds the policies that the config names.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Policy, file};
use crate::base::config::{Config, Match, Pattern, PolicyEntry};
use crate::base::diagnostic::{Finding, Severity};
use crate::base::source::{EntryKind, File, Files, ReadError, Span, path};
use crate::base::typo;
use crate::base::{wording, yaml};
use crate::model::Object;

pub struct Pack {
    pub name: &'static str,
    /// Another pack that is a part of it.
    includes: Option<&'static str>,
    text: &'static str,
}

macro_rules! pack {
    ($name:literal, $includes:expr) => {
        Pack { name: $name, includes: $includes, text: include_str!(concat!("../../../rules/policy/", $name, ".yaml")) }
    };
}

pub static PACKS: [Pack; 5] = [
    pack!("gitops", None),
    pack!("least-privilege", None),
    pack!("pod-security-baseline", None),
    pack!("pod-security-restricted", Some("pod-security-baseline")),
    pack!("reliability", None),
];

#[derive(Default)]
pub struct Policies {
    /// A policy is here once for each entry of the config that brings it.
    pub list: Vec<Policy>,
    /// For each entry that names them, the policies of other engines.
    pub foreign: Vec<Foreign>,
    pub problems: Vec<Finding>,
}

/// Policies that are Kubernetes objects, such as Kyverno's, and modules of Rego.
#[derive(Default)]
pub struct Foreign {
    pub objects: Vec<Object>,
    pub rego: Vec<Arc<File>>,
    pub severity: Option<Severity>,
    pub matches: Match,
    pub excludes: Vec<Match>,
}

impl Pack {
    /// Tests load each pack, so a bad one never ships.
    fn policies(&self, files: &Files) -> impl Iterator<Item = Policy> + use<> {
        let read = file::read(files, &File::detached(self.text), Some(self.name));
        read.into_iter().map(|policy| policy.unwrap_or_else(|error| panic!("a built-in policy is invalid: {error:?}")))
    }
}

impl Policies {
    /// The policies that are switched on: under `policies`, or for a built-in one, also under `rules`.
    pub fn load(files: &Files, config: &Config) -> Policies {
        let mut policies = Policies::default();
        for entry in &config.policies {
            policies.add_entry(files, entry);
        }
        let named: Vec<&str> = config
            .rules
            .keys()
            .map(|key| key.value.as_str())
            .filter(|name| name.starts_with("policy/") && policies.find(name).is_none())
            .collect();
        if !named.is_empty() {
            policies.list.extend(Policies::built_in(files).filter(|policy| named.contains(&policy.name.as_str())));
        }
        // The user's own policy replaces a built-in one, so a new release can add any name.
        let own: Vec<String> = policies.list.iter().filter(|it| it.pack.is_none()).map(|it| it.name.clone()).collect();
        policies.list.retain(|policy| policy.pack.is_none() || !own.contains(&policy.name));
        policies
    }

    /// The policies that are switched on and all that are built in, each once and sorted by name.
    pub fn catalog(files: &Files, config: &Config) -> Vec<Policy> {
        let mut policies = Policies::load(files, config);
        policies.list.extend(Policies::built_in(files));
        policies.into_distinct()
    }

    /// The first policy of each name, sorted.
    pub fn into_distinct(mut self) -> Vec<Policy> {
        self.list.sort_by(|a, b| a.name.cmp(&b.name));
        self.list.dedup_by(|a, b| a.name == b.name);
        self.list
    }

    pub fn built_in(files: &Files) -> impl Iterator<Item = Policy> {
        PACKS.iter().flat_map(|pack| pack.policies(files))
    }

    /// Whether this may be the name of a policy that could not be read.
    pub fn may_lack(&self, name: &str) -> bool {
        name.starts_with("policy/") && !self.problems.is_empty()
    }

    fn find(&self, name: &str) -> Option<&Policy> {
        self.list.iter().find(|policy| policy.name == name)
    }

    fn add_entry(&mut self, files: &Files, entry: &PolicyEntry) {
        if let Err(finding) = entry.exclude.iter().chain([&entry.matches]).try_for_each(file::check_selector) {
            return self.problems.push(*finding);
        }
        let first = self.list.len();
        let matches = entry.matches.clone();
        self.foreign.push(Foreign {
            severity: entry.severity,
            matches,
            excludes: entry.exclude.clone(),
            ..Foreign::default()
        });
        self.add(files, &entry.source.value, entry.source.span);
        for policy in &mut self.list[first..] {
            policy.severity = entry.severity.unwrap_or(policy.severity);
            policy.matches.push(entry.matches.clone());
            policy.excludes.extend(entry.exclude.iter().cloned());
        }
    }

    /// `source` is a pack's name, or a path or glob from the project's root. It is written at `span`.
    pub fn add(&mut self, files: &Files, source: &str, span: Span) {
        if let Some(pack) = PACKS.iter().find(|pack| pack.name == source) {
            if let Some(included) = pack.includes {
                self.add(files, included, span);
            }
            self.list.extend(pack.policies(files));
            return;
        }
        match paths(files, source) {
            Ok(paths) => {
                for path in paths {
                    self.add_file(files, &path, span);
                }
            }
            Err(error) => self.problems.push(error.finding(source, span)),
        }
    }

    /// `span` is where the config names the file.
    fn add_file(&mut self, files: &Files, path: &Path, span: Span) {
        let file = match files.read(path) {
            Ok(file) => file,
            Err(error) => {
                let name = files.display(path);
                self.problems.push(Finding::error(span, format!("{name} {error}")).key("unreadable-file", &[&name]));
                return;
            }
        };
        if self.add_foreign(&file) {
            return;
        }
        for policy in file::read(files, &file, None) {
            match policy {
                Ok(policy) => self.add_own(policy),
                Err(finding) => self.problems.push(*finding),
            }
        }
    }

    /// False if the file holds neither Rego nor Kubernetes objects.
    fn add_foreign(&mut self, file: &Arc<File>) -> bool {
        if self.foreign.is_empty() {
            self.foreign.push(Foreign::default());
        }
        let foreign = self.foreign.last_mut().expect("there is one");
        if path::name(&file.path).ends_with(".rego") {
            foreign.rego.push(file.clone());
            return true;
        }
        let parsed = yaml::parse(file);
        let nodes = parsed.documents.iter().map(yaml::Document::data).filter(|node| node.get("apiVersion").is_some());
        let known = foreign.objects.len();
        foreign.objects.extend(nodes.filter(|_| parsed.problems.is_empty()).map(|node| Object::new(node, "", 0)));
        foreign.objects.len() > known
    }

    fn add_own(&mut self, policy: Policy) {
        let mut own = self.list.iter().filter(|other| other.pack.is_none());
        match own.find(|other| other.name == policy.name && other.span != policy.span) {
            Some(first) => self.problems.push(
                Finding::error(policy.span, format!("{} is defined twice", policy.name))
                    .key("repeated-policy", &[&policy.name])
                    .label(first.span, "first here"),
            ),
            None => self.list.push(policy),
        }
    }
}

/// Why an entry of the config's `policies` names no file.
enum SourceError {
    Unreadable(ReadError),
    InvalidGlob,
    NoYamlFile,
}

impl SourceError {
    fn finding(&self, source: &str, span: Span) -> Finding {
        let (code, complaint) = match self {
            SourceError::Unreadable(error) => ("unreadable-source", error.to_string()),
            SourceError::InvalidGlob => ("invalid-glob", "is not a valid glob".to_owned()),
            SourceError::NoYamlFile => ("no-yaml-file", "names no YAML or Rego file".to_owned()),
        };
        let packs = PACKS.iter().map(|pack| pack.name);
        Finding::error(span, format!("`{source}` {complaint}"))
            .key(code, &[source])
            .help(format!("name a file, a directory or a pack: {}", wording::list(packs.clone())))
            .maybe_help(typo::did_you_mean(source, packs))
    }
}

fn paths(files: &Files, source: &str) -> Result<Vec<PathBuf>, SourceError> {
    let wildcard = source.find(['*', '?', '[', '{']);
    let start = wildcard.map_or(source, |at| source[..at].rsplit_once('/').map_or("", |(directory, _)| directory));
    let start = path::join(files.root(), start);
    let mut found = Vec::new();
    match files.locate(&start).map_err(SourceError::Unreadable)? {
        (real, EntryKind::File) => return Ok(vec![real]),
        (_, EntryKind::Directory) => add_policy_files(files, &start, &mut found).map_err(SourceError::Unreadable)?,
    }
    if wildcard.is_some() {
        let pattern = Pattern::try_from(source.to_owned()).map_err(|_| SourceError::InvalidGlob)?;
        found.retain(|path| pattern.covers(&files.display(path)));
    }
    if found.is_empty() { Err(SourceError::NoYamlFile) } else { Ok(found) }
}

fn add_policy_files(files: &Files, directory: &Path, found: &mut Vec<PathBuf>) -> Result<(), ReadError> {
    for entry in files.list(directory)? {
        let name = path::name(&entry.path);
        let path = directory.join(path::name(&entry.path));
        match entry.kind {
            _ if name.starts_with('.') => {}
            EntryKind::File if [".yaml", ".yml", ".rego"].iter().any(|end| name.ends_with(end)) => found.push(path),
            EntryKind::Directory if !entry.is_link => add_policy_files(files, &path, found)?,
            EntryKind::File | EntryKind::Directory => {}
        }
    }
    Ok(())
}
