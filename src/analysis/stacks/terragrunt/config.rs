//! One Terragrunt unit's configuration, with the files that it includes, as far as the repository determines it.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::source::{Span, path};
use crate::base::yaml::{Entry, Node};
use crate::lang::hcl::{self, Module, Reference, Scope};
use crate::project::Project;

pub const FILE_NAME: &str = "terragrunt.hcl";
/// How deeply `read_terragrunt_config` may nest.
const MAX_DEPTH: usize = 4;

#[derive(Default)]
pub struct Config {
    pub directory: PathBuf,
    pub span: Span,
    pub included: Vec<PathBuf>,
    /// By name. A unit's own block hides an included one.
    pub dependencies: Vec<Dependency>,
    /// The items of `dependencies { paths }`.
    pub paths: Vec<Node>,
    /// The evaluated `terraform { source }`, and its text.
    pub source: Option<(Node, String)>,
    pub inputs: Vec<Entry>,
    /// Each `dependency.…` that the unit's own file reads.
    pub reads: Vec<Reference>,
    pub missing_files: Vec<MissingFile>,
    /// Some file that it includes is not known, or cannot be read.
    pub blind_spots: Vec<(Span, String)>,
    /// `generate` blocks write outputs that the module's own files do not have.
    pub generates_outputs: bool,
}

pub struct Dependency {
    pub name: String,
    pub path: Node,
    pub skips_outputs: bool,
    /// The mock outputs that stand in for those which the state lacks, in an apply too. Not a map if they are not known.
    pub merged_mocks: Option<Node>,
}

pub struct MissingFile {
    pub name: String,
    pub span: Span,
    /// It was sought in the directories above, which go on outside the project.
    pub is_sought_above: bool,
}

struct Reader<'a> {
    project: &'a Project,
    unit: &'a Path,
    missing: RefCell<Vec<MissingFile>>,
}

impl Config {
    pub fn read(project: &Project, file: &Path) -> Config {
        let reader = Reader { project, unit: path::parent(file), missing: RefCell::default() };
        let span = project.workspace.files.read(file).map_or(Span::NONE, |file| file.span(0..0));
        let mut config = Config { directory: reader.unit.to_owned(), span, ..Config::default() };
        let own = reader.module(file);
        config.reads = own.blocks.iter().flat_map(|block| block.references("dependency")).collect();
        reader.with_scope(file, 0, |scope, _| {
            for included in own.blocks("include", &[]).filter_map(|block| scope.attribute(block, "path")) {
                reader.include(&included, &mut config);
            }
        });
        reader.add(file, &mut config);
        for included in config.included.clone() {
            reader.add(&included, &mut config);
        }
        config.missing_files = reader.missing.into_inner();
        config
    }
}

impl Reader<'_> {
    fn module(&self, file: &Path) -> Arc<Module> {
        self.project.modules.read_file(&self.project.workspace.files, file)
    }

    fn with_scope<T>(&self, file: &Path, depth: usize, body: impl FnOnce(&Scope, &Module) -> T) -> T {
        let module = self.module(file);
        let functions = |name: &str, arguments: &[Node], span: Span| self.call(file, depth, name, arguments, span);
        let mut scope = Scope::new(&self.project.workspace.files, &module, self.unit, self.unit, Node::default());
        scope.functions = Some(&functions);
        body(&scope, &module)
    }

    fn include(&self, written: &Node, config: &mut Config) {
        let file = path::join(self.unit, written.text());
        if !hcl::is_unknown(written) && self.project.workspace.files.is_file(&file) {
            return config.included.push(file);
        }
        if !hcl::is_unknown(written) {
            self.note_missing(written, written.span, false);
        }
        let reason = "the file that this includes is not known".to_owned();
        config.blind_spots.push((written.span, reason));
    }

    /// Adds what the unit's own file, or an included one, says. Every path in it starts at the unit.
    fn add(&self, file: &Path, config: &mut Config) {
        self.with_scope(file, 0, |scope, module| {
            config
                .blind_spots
                .extend(module.unreadable.iter().map(|(span, reason)| (*span, format!("this is not HCL: {reason}"))));
            for block in module.blocks("dependency", &[]) {
                let Some(name) =
                    block.labels.first().filter(|name| config.dependencies.iter().all(|it| it.name != **name))
                else {
                    continue;
                };
                let attribute = |name: &str| scope.attribute(block, name);
                let is_enabled = attribute("enabled").is_none_or(|enabled| enabled.is_true());
                let merges = ["mock_outputs_merge_strategy_with_state", "mock_outputs_merge_with_state"];
                let merges =
                    merges.into_iter().filter_map(attribute).any(|it| !matches!(it.text(), "no_merge" | "false"));
                let commands = attribute("mock_outputs_allowed_terraform_commands").unwrap_or_default();
                let mocks_an_apply =
                    commands.items().is_empty() || commands.items().iter().any(|it| it.text() == "apply");
                config.dependencies.push(Dependency {
                    name: name.clone(),
                    path: attribute("config_path").filter(|_| is_enabled).unwrap_or_default(),
                    skips_outputs: attribute("skip_outputs").is_some_and(|skips| skips.as_bool() != Some(false)),
                    merged_mocks: attribute("mock_outputs").filter(|_| merges && mocks_an_apply),
                });
            }
            for paths in module.blocks("dependencies", &[]).filter_map(|block| scope.attribute(block, "paths")) {
                config.paths.extend_from_slice(paths.as_list().unwrap_or(std::slice::from_ref(&paths)));
            }
            let mut terraform = module.blocks("terraform", &[]);
            let source = terraform
                .find_map(|block| Some((scope.attribute(block, "source")?, block.body["source"].text().to_owned())));
            config.source = config.source.take().or(source);
            config
                .inputs
                .extend(module.blocks(hcl::TOP, &[]).flat_map(|block| block.body["inputs"].entries()).cloned());
            config.generates_outputs |=
                module.blocks("generate", &[]).any(|block| block.body["contents"].text().contains("output"));
            // Terragrunt works out every local, and stops at a file that one cannot read.
            for block in module.blocks("locals", &[]) {
                for local in block.body.entries().iter().filter(|local| local.value.text().contains("_config(")) {
                    scope.attribute(block, &local.key);
                }
            }
        });
    }

    /// Terragrunt's own functions: https://terragrunt.gruntwork.io/docs/reference/hcl/functions/.
    fn call(&self, file: &Path, depth: usize, name: &str, arguments: &[Node], span: Span) -> Option<Node> {
        let files = &self.project.workspace.files;
        let text = |place: &Path| Some(Node::string(place.to_string_lossy().replace('\\', "/"), span));
        // A file that is read, and not included, runs in its own directory.
        let here = if depth == 0 { self.unit } else { path::parent(file) };
        match (name, arguments) {
            _ if arguments.first().is_some_and(hcl::is_unknown) => None,
            ("get_terragrunt_dir", []) => text(here),
            ("get_original_terragrunt_dir", []) => text(self.unit),
            ("get_parent_terragrunt_dir", []) if path::parent(file) != self.unit && depth == 0 => {
                text(path::parent(file))
            }
            ("get_repo_root", []) => text(files.root()),
            ("get_path_to_repo_root", []) => Some(Node::string(path::relative(here, files.root()), span)),
            ("find_in_parent_folders", _) => {
                let wanted = arguments.first().cloned().unwrap_or_else(|| Node::string(FILE_NAME, span));
                let above = here.ancestors().skip(1).take_while(|directory| directory.starts_with(files.root()));
                let found =
                    above.map(|directory| path::join(directory, wanted.text())).find(|it| files.locate(it).is_ok());
                if found.is_none() && arguments.len() < 2 {
                    self.note_missing(&wanted, span, true);
                }
                found.and_then(|found| text(&found)).or(arguments.get(1).cloned())
            }
            ("read_terragrunt_config", [written, fallback @ ..]) if depth < MAX_DEPTH => {
                let other = path::join(path::parent(file), written.text());
                if files.locate(&other).is_err()
                    && files.locate(&path::join(here, written.text())).is_err()
                    && fallback.is_empty()
                {
                    self.note_missing(written, span, false);
                }
                files.is_file(&other).then(|| self.locals_of(&other, depth + 1, span))
            }
            _ => None,
        }
    }

    /// What `read_terragrunt_config` gives, as far as its `locals`.
    fn locals_of(&self, file: &Path, depth: usize, span: Span) -> Node {
        self.with_scope(file, depth, |scope, module| {
            let names = module.blocks("locals", &[]).flat_map(|block| block.body.keys().map(move |name| (block, name)));
            let locals = names.filter_map(|(block, name)| Some((name, scope.attribute(block, name)?)));
            Node::fields([("locals", Node::fields(locals, span))], span)
        })
    }

    /// `try` and `can` catch the failure.
    fn note_missing(&self, name: &Node, span: Span, is_sought_above: bool) {
        let file = self.project.workspace.files.of(span);
        let line = file.as_ref().map_or("", |file| &file.text[file.line_at(span.start as usize)]);
        let previous = file.as_ref().map_or("", |file| file.text[..span.start as usize].trim_end());
        let is_tried = ["try(", "can("].iter().any(|call| line.contains(call) || previous.ends_with(call));
        let mut missing = self.missing.borrow_mut();
        if !is_tried && missing.iter().all(|known| known.span != span) {
            let name = name
                .text()
                .strip_prefix(&format!("{}/", self.project.workspace.files.root().display()))
                .unwrap_or(name.text());
            missing.push(MissingFile { name: name.to_owned(), span, is_sought_above });
        }
    }
}
