//! Flux or Argo CD takes one of seaworthy's own files for a manifest.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::analysis::Analysis;
use crate::analysis::snapshot;
use crate::base::config;
use crate::base::diagnostic::{BASELINE_FILE_NAME, Finding};
use crate::base::lock;
use crate::base::source::{EntryKind, File, path};
use crate::deploy::{ARGO_SKIP_MARKER, DirectoryScan, argo_refuses};
use crate::model::Object;
use crate::project::Project;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "build/own-file",
    page: include_str!("../../../rules/build/own-file.md"),
    check: Check::Project(check),
};

const DEFAULTS_NOTE: &str = "a source's first pattern switches off what Flux ignores by default, such as .github/ and \
                             .sops.yaml: `seaworthy init` adds the entry together with those patterns";

fn check(analysis: &Analysis, output: &mut Output) {
    let project = analysis.project;
    let own_files = own_files(project);
    let vendored = vendored_manifests(project);
    for target in &project.targets {
        for unit in &target.units {
            let Some(deployer) = &unit.declared_by else { continue };
            // A deployer whose source was fetched is meant to read the vendored copy.
            for scan in unit.scans.iter().filter(|scan| project.workspace.files.admitted(scan.directory()).is_none()) {
                let read = own_files.iter().filter(|file| scan.reads(&project.workspace, &file.path));
                for finding in read.filter_map(|file| refused(project, deployer, scan, file)) {
                    output.add_in(target, finding);
                }
                if vendored.iter().any(|file| scan.reads(&project.workspace, file)) {
                    output.add_in(target, applies_vendored(project, deployer, scan));
                }
            }
        }
    }
}

/// The lock, the baseline and the snapshot have names that no deployer reads, but each may be a link to a YAML file.
fn own_files(project: &Project) -> Vec<Arc<File>> {
    let files = &project.workspace.files;
    let names = [config::FILE_NAME, lock::FILE_NAME, BASELINE_FILE_NAME, snapshot::FILE_NAME];
    let contracts = project.config.settings.iter().map(|contract| contract.value.as_str());
    let named = names.into_iter().chain(contracts).map(|name| path::join(files.root(), name));
    let own_policies = project.policies().list.iter().filter(|policy| policy.pack.is_none());
    let policies = own_policies.filter_map(|policy| Some(files.of(policy.span)?.path.clone()));
    let paths: BTreeSet<PathBuf> = named.chain(policies).collect();
    paths.iter().filter_map(|path| files.read(path).ok()).collect()
}

fn refused(project: &Project, deployer: &Object, scan: &DirectoryScan, file: &File) -> Option<Finding> {
    let files = &project.workspace.files;
    let name = files.display(&file.path);
    let message = format!("{} reads {name} as a manifest, and fails on it", deployer.title());
    let finding = Finding::error(file.span(0..0), message).cause("own file");
    match scan {
        DirectoryScan::Flux { source, .. } => {
            // The other files are a part of the build, which reports them.
            let is_config =
                files.locate(&files.root().join(config::FILE_NAME)).is_ok_and(|(real, _)| real == file.path);
            let parsed = project.workspace.parse(file);
            let is_empty = parsed.documents.iter().all(|document| document.root.entries().is_empty());
            if !is_config || is_empty {
                return None;
            }
            let finding = finding
                .label(deployer.spec().span_of("path"), "has no kustomization.yaml, so Flux takes every YAML file")
                .help(format!("add `/{}` to .sourceignore", path::relative(&source.root, &file.path)));
            Some(if source.uses_defaults(files) { finding.note(DEFAULTS_NOTE) } else { finding })
        }
        DirectoryScan::Argo { .. } => argo_refuses(&file.text).then(|| {
            finding
                .label(deployer.span(), "takes every YAML file of the directory")
                .note("Argo CD expects objects in a file that has the words `apiVersion:`, `kind:` and `metadata:`")
                .help(format!("add the comment `# {ARGO_SKIP_MARKER}` to it, or list it under `directory.exclude`"))
        }),
    }
}

/// A manifest's path in each directory of the repositories that `fetch` has unpacked in the vendor directory. One
/// path would not do, because such a repository may bring a `.sourceignore` that includes a part of it again.
fn vendored_manifests(project: &Project) -> Vec<PathBuf> {
    let files = &project.workspace.files;
    let Some(vendor) = &project.config.vendor else { return Vec::new() };
    let directories_in = |directory: &Path| {
        let entries = files.list(directory).unwrap_or_default().into_iter();
        entries.filter(|entry| entry.kind == EntryKind::Directory && !entry.is_link).map(|entry| entry.path)
    };
    let mut waiting: Vec<PathBuf> = directories_in(&path::join(files.root(), &vendor.value))
        .filter(|tree| lock::is_in_cache(path::name(tree)) && !crate::base::walk::is_ignored(files, &tree.join("-")))
        .collect();
    let mut manifests = Vec::new();
    while let Some(directory) = waiting.pop() {
        manifests.push(directory.join("manifest.yaml"));
        waiting.extend(directories_in(&directory));
    }
    manifests
}

fn applies_vendored(project: &Project, deployer: &Object, scan: &DirectoryScan) -> Finding {
    let span = project.config.vendor.as_ref().map(|vendor| vendor.span).unwrap_or_default();
    let help = match scan {
        DirectoryScan::Flux { .. } => "list the directory at the end of the source's `spec.ignore`",
        DirectoryScan::Argo { .. } => "list the directory under the Application's `directory.exclude`",
    };
    Finding::warning(span, format!("{} deploys what `seaworthy fetch` keeps in the vendor directory", deployer.title()))
        .label(deployer.span(), "takes every YAML file below its path")
        .cause("vendor")
        .help(help)
}
