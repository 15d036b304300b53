//! Finds the policies that the config names.

use std::path::{Path, PathBuf};

use super::{Policy, file};
use crate::base::config::{Config, Pattern, PolicyEntry};
use crate::base::diagnostic::Finding;
use crate::base::source::{EntryKind, File, Files, ReadError, Span, path};
use crate::base::typo;
use crate::base::wording;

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
    pub problems: Vec<Finding>,
}

impl Pack {
    /// Tests load each pack, so a bad one never ships.
    fn policies(&self, files: &Files) -> impl Iterator<Item = Policy> + use<> {
        let read = file::read(files, &File::detached(self.text), Some(self.name));
        read.into_iter().map(|policy| policy.unwrap_or_else(|error| panic!("a built-in policy is invalid: {error:?}")))
    }
}

impl Policies {
    /// Those that are switched on. A built-in one is also if `rules` names it.
    pub fn load(files: &Files, config: &Config) -> Policies {
        let mut policies = Policies::default();
        for entry in config.policies.iter() {
            policies.add_entry(files, entry);
        }
        let is_missing = |name: &&str| name.starts_with("policy/") && policies.find(name).is_none();
        let named: Vec<&str> = config.rules.keys().map(|key| key.value.as_str()).filter(is_missing).collect();
        if !named.is_empty() {
            policies.list.extend(Policies::built_in(files).filter(|policy| named.contains(&policy.name.as_str())));
        }
        // The user's own replaces a built-in one, so a new release can add any name.
        let own: Vec<String> = policies.list.iter().filter(|it| it.pack.is_none()).map(|it| it.name.clone()).collect();
        policies.list.retain(|policy| policy.pack.is_none() || !own.contains(&policy.name));
        policies
    }

    /// Those that are switched on and all that are built in, each once and sorted by name.
    pub fn catalog(files: &Files, config: &Config) -> Vec<Policy> {
        let mut policies = Policies::load(files, config);
        policies.list.extend(Policies::built_in(files));
        policies.into_distinct()
    }

    /// The first of each name, sorted.
    pub fn into_distinct(mut self) -> Vec<Policy> {
        self.list.sort_by(|a, b| a.name.cmp(&b.name));
        self.list.dedup_by(|a, b| a.name == b.name);
        self.list
    }

    pub fn built_in(files: &Files) -> impl Iterator<Item = Policy> {
        PACKS.iter().flat_map(|pack| pack.policies(files))
    }

    /// Whether this may be the name of one that could not be read.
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
            pack.includes.into_iter().for_each(|other| self.add(files, other, span));
            return self.list.extend(pack.policies(files));
        }
        let paths = paths(files, source).unwrap_or_else(|complaint| {
            let nearest = typo::did_you_mean(source, PACKS.iter().map(|pack| pack.name));
            let help =
                format!("name a file, a folder or a pack: {}", wording::list(PACKS.iter().map(|pack| pack.name)));
            self.problems.push(Finding::error(span, format!("`{source}` {complaint}")).help(help).maybe_help(nearest));
            Vec::new()
        });
        for path in paths {
            match files.read(&path) {
                Ok(file) => file::read(files, &file, None).into_iter().for_each(|policy| self.add_own(policy)),
                Err(error) => self.problems.push(Finding::error(span, format!("{} {error}", files.display(&path)))),
            }
        }
    }

    fn add_own(&mut self, policy: Result<Policy, Box<Finding>>) {
        let policy = match policy {
            Ok(policy) => policy,
            Err(finding) => return self.problems.push(*finding),
        };
        match self.list.iter().find(|it| it.pack.is_none() && it.name == policy.name && it.span != policy.span) {
            Some(first) => self.problems.push(
                Finding::error(policy.span, format!("{} is defined twice", policy.name))
                    .label(first.span, "first here"),
            ),
            None => self.list.push(policy),
        }
    }
}

fn paths(files: &Files, source: &str) -> Result<Vec<PathBuf>, String> {
    let wildcard = source.find(['*', '?', '[', '{']);
    let start = wildcard.map_or(source, |at| source[..at].rsplit_once('/').map_or("", |(directory, _)| directory));
    let start = path::join(files.root(), start);
    let mut found = Vec::new();
    match files.locate(&start).map_err(|error| error.to_string())? {
        (real, EntryKind::File) => return Ok(vec![real]),
        (_, EntryKind::Directory) => add_yaml_files(files, &start, &mut found).map_err(|error| error.to_string())?,
    }
    if wildcard.is_some() {
        let pattern = Pattern::try_from(source.to_owned()).map_err(|_| "is not a valid glob")?;
        found.retain(|path| pattern.covers(&files.display(path)));
    }
    if found.is_empty() { Err("names no YAML file".to_owned()) } else { Ok(found) }
}

fn add_yaml_files(files: &Files, directory: &Path, found: &mut Vec<PathBuf>) -> Result<(), ReadError> {
    for entry in files.list(directory)? {
        let name = path::name(&entry.path);
        let path = directory.join(path::name(&entry.path));
        match entry.kind {
            _ if name.starts_with('.') => {}
            EntryKind::File if name.ends_with(".yaml") || name.ends_with(".yml") => found.push(path),
            EntryKind::Directory if !entry.is_link => add_yaml_files(files, &path, found)?,
            EntryKind::File | EntryKind::Directory => {}
        }
    }
    Ok(())
}
