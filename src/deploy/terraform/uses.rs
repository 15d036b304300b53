//! Finds the values that a module's variables get: from each local `module` block, or from each `.tfvars` file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::directories;
use crate::base::source::{Files, Span, path};
use crate::base::yaml::Node;
use crate::deploy::deployer::Repository;
use crate::lang::hcl::{self, Module, Scope};

/// Modules may call one another in a cycle, and each call multiplies the uses.
const MAX_DEPTH: usize = 5;
const MAX_USES: usize = 50;

pub struct Use {
    /// Such as `envs/prod:module.web` or `infra:prod.tfvars`.
    pub name: String,
    /// The directory that Terraform runs in.
    pub root: PathBuf,
    pub inputs: Node,
}

pub struct Modules<'a> {
    files: &'a Files,
    directories: &'a BTreeMap<&'a Path, Vec<&'a Path>>,
    variable_files: Vec<&'a PathBuf>,
    /// The directories that call each directory's module.
    callers: BTreeMap<PathBuf, Vec<&'a Path>>,
    cache: hcl::Modules,
}

impl<'a> Modules<'a> {
    /// Only the uses of the modules in `wanted` will be asked for.
    pub fn new(
        repository: &'a Repository,
        directories: &'a BTreeMap<&'a Path, Vec<&'a Path>>,
        wanted: &[&Path],
    ) -> Modules<'a> {
        let files = &repository.engines.workspace.files;
        let mut callers: BTreeMap<PathBuf, Vec<&Path>> = BTreeMap::new();
        for (directory, paths) in directories.iter().filter(|_| !wanted.is_empty()) {
            for file in paths.iter().filter_map(|path| files.read(path).ok()) {
                for source in file.text.lines().filter_map(local_source) {
                    callers.entry(path::join(directory, source)).or_default().push(directory);
                }
            }
        }
        for found in callers.values_mut() {
            found.dedup();
        }
        let variable_files = repository.files.iter().filter(|file| path::name(file).ends_with(".tfvars")).collect();
        Modules { files, directories, variable_files, callers, cache: hcl::Modules::default() }
    }

    pub fn read(&self, directory: &Path) -> Arc<Module> {
        self.cache.read(self.files, &self.directories[directory])
    }

    pub fn uses(&self, directory: &Path) -> Vec<Use> {
        self.uses_at(directory, 0)
    }

    fn uses_at(&self, directory: &Path, depth: usize) -> Vec<Use> {
        let mut uses = Vec::new();
        for caller in self.callers.get(directory).into_iter().flatten().filter(|_| depth < MAX_DEPTH) {
            // An example shows one way to call a module, and a module that only examples call is for others to call.
            if uses.len() < MAX_USES && !directories::is_sample(&self.files.display(caller)) {
                uses.extend(self.calls(caller, directory, depth));
            }
        }
        uses.truncate(MAX_USES);
        if uses.is_empty() { self.as_root(directory) } else { uses }
    }

    fn calls(&self, caller: &Path, callee: &Path, depth: usize) -> Vec<Use> {
        let module = self.read(caller);
        let mut uses = Vec::new();
        for outer in self.uses_at(caller, depth + 1) {
            let scope = Scope::new(self.files, &module, caller, &outer.root, outer.inputs.clone());
            let blocks =
                module.blocks("module", &[]).filter(|block| path::join(caller, block.body["source"].text()) == callee);
            for block in blocks {
                let name = format!("{}:module.{}", outer.name, block.labels.join("."));
                let instances = scope.instances(block).into_iter();
                uses.extend(instances.map(|inputs| Use { name: name.clone(), root: outer.root.clone(), inputs }));
            }
        }
        uses
    }

    /// Terraform reads `terraform.tfvars` and `*.auto.tfvars` by itself. Each other file is taken for an environment.
    fn as_root(&self, directory: &Path) -> Vec<Use> {
        let is_own = |file: &Path| {
            file.ancestors().skip(1).find(|above| self.directories.contains_key(above)) == Some(directory)
        };
        let (mut automatic, others): (Vec<&PathBuf>, Vec<_>) =
            self.variable_files.iter().filter(|file| is_own(file)).partition(|file| {
                path::parent(file) == directory
                    && (path::name(file) == "terraform.tfvars" || path::name(file).ends_with(".auto.tfvars"))
            });
        automatic.sort_by_key(|file| path::name(file) != "terraform.tfvars");
        let name = self.files.display(directory);
        let root = directory.to_owned();
        let environments = others
            .into_iter()
            .filter(|file| !path::name(file).split(['-', '_', '.']).any(directories::names_no_environment));
        let mut uses: Vec<Use> = environments
            .take(MAX_USES)
            .map(|file| Use {
                name: format!("{name}:{}", path::relative(directory, file)),
                root: root.clone(),
                inputs: self.variables(automatic.iter().copied().chain([file])),
            })
            .collect();
        if uses.is_empty() {
            uses.push(Use { name, root, inputs: self.variables(automatic.into_iter()) });
        }
        uses
    }

    fn variables<'p>(&self, paths: impl Iterator<Item = &'p PathBuf>) -> Node {
        let mut all = Node::map(Vec::new(), Span::NONE);
        for variables in paths.filter_map(|path| hcl::variables_in(self.files, &*self.files.read(path).ok()?)) {
            for entry in variables.entries() {
                all.make_map(&[], Span::NONE).insert(entry.clone());
            }
        }
        all
    }
}

/// The path in a line such as `source = "../web"`.
fn local_source(line: &str) -> Option<&str> {
    let (_, value) = line.split_once("source")?;
    let (source, _) = value.trim_start().strip_prefix('=')?.trim_start().strip_prefix('"')?.split_once('"')?;
    source.starts_with('.').then_some(source)
}
