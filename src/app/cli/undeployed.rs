//! Keeps what seaworthy is about to write out of the project's deployments.

use std::collections::BTreeMap;
use std::path::Path;

use crate::app::console::{CommandError, Console};
use crate::base::source::{ReadError, path};
use crate::deploy::flux;
use crate::deploy::source_ignore::{DEFAULT_IGNORES, IGNORE_FILE, SourceIgnore, has_pattern};
use crate::deploy::{ARGO_SKIP_MARKER, DirectoryScan, argo_refuses};
use crate::model::Object;
use crate::project::Project;

/// Creates a YAML file in the project's root that is no manifest, unless it is there already.
pub fn create(project: &Project, name: &str, text: &str, console: &mut Console) -> Result<(), CommandError> {
    let files = &project.workspace.files;
    let file = files.root().join(name);
    match files.locate(&file) {
        Err(_) => hide_from_flux(project, &file, &file, console)?,
        // An existing config is no manifest either, so this mends what it breaks. Another file may be one.
        Ok((real, _)) if name == crate::base::config::FILE_NAME => hide_from_flux(project, &real, &real, console)?,
        Ok(_) => {}
    }
    let marker = if argo_refuses(text) { format!("# {ARGO_SKIP_MARKER}\n") } else { String::new() };
    crate::app::write::create(files.root(), &file, (marker + text).as_bytes()).map_err(|error| {
        CommandError::Message(match error.kind() {
            std::io::ErrorKind::AlreadyExists => format!("{name} exists already, and is left as it is"),
            _ => format!("cannot write {name}: {error}"),
        })
    })
}

/// Prepares the vendor directory, which need not exist, for unpacked repositories.
pub fn prepare_vendor(project: &Project, vendor: &Path, console: &mut Console) -> Result<(), CommandError> {
    prepare(project, &vendor.join("sha256-*"), &vendor.join("sha256-0.tree/manifest.yaml"), console)
}

/// Prepares a directory, which need not exist, for the JSON schemas of a catalog. Flux reads no JSON.
pub fn prepare_schemas(project: &Project, directory: &Path, console: &mut Console) -> Result<(), CommandError> {
    prepare(project, directory, &directory.join("example.com/kind_v1.json"), console)
}

/// `sample` stands for the files that will be written, and `hidden` is the path or pattern that covers them.
fn prepare(project: &Project, hidden: &Path, sample: &Path, console: &mut Console) -> Result<(), CommandError> {
    if !sample.starts_with(project.workspace.files.root())
        || crate::base::walk::is_ignored(&project.workspace.files, sample)
    {
        return Ok(());
    }
    if let Some((application, _)) = readers(project, sample).find(|(_, it)| matches!(it, DirectoryScan::Argo { .. })) {
        return Err(CommandError::Message(format!(
            "{} would deploy what is written to {}; list that under its `directory.exclude`, or choose another directory",
            application.title(),
            project.workspace.files.display(hidden)
        )));
    }
    hide_from_flux(project, hidden, sample, console)
}

/// The Flux Kustomizations and Applications that would open a file at this path.
fn readers<'a>(project: &'a Project, file: &'a Path) -> impl Iterator<Item = (&'a Object, &'a DirectoryScan)> {
    let units = project.targets.iter().flat_map(|target| &target.units);
    let scans = units.flat_map(|unit| unit.scans.iter().filter_map(|scan| Some((unit.declared_by.as_ref()?, scan))));
    scans.filter(move |(_, scan)| scan.reads(&project.workspace, file))
}

/// Adds `hidden` to the `.sourceignore` of each source from which Flux would read `sample`.
fn hide_from_flux(project: &Project, hidden: &Path, sample: &Path, console: &mut Console) -> Result<(), CommandError> {
    let files = &project.workspace.files;
    let mut by_root: BTreeMap<&Path, (&Object, &SourceIgnore)> = BTreeMap::new();
    for (deployer, scan) in readers(project, sample) {
        let DirectoryScan::Flux { source, .. } = scan else { continue };
        if source.has_pattern_for(files, sample) {
            return Err(refusal(project, deployer, hidden, "a pattern with `!` includes it"));
        }
        by_root.insert(&source.root, (deployer, source));
    }
    for (root, (deployer, source)) in by_root {
        let uses_defaults = source.uses_defaults(files);
        let has_no_ignore_file = SourceIgnore::new(root, "", Vec::new()).uses_defaults(files);
        let objects = project.targets.iter().flat_map(|target| target.index.objects());
        if has_no_ignore_file
            && flux::ignores_of_same_url(objects, deployer).into_iter().any(|spec| has_pattern(spec) == uses_defaults)
        {
            let reason = "a first .sourceignore would change what another source of this repository holds";
            return Err(refusal(project, deployer, hidden, reason));
        }
        let ignore_file = root.join(IGNORE_FILE);
        let name = files.display(&ignore_file);
        let old = match files.read(&ignore_file) {
            Ok(file) => file.bytes().to_vec(),
            Err(ReadError::NotFound) => Vec::new(),
            Err(error) => return Err(CommandError::Message(format!("{name} {error}"))),
        };
        let entry = match path::parent(hidden) {
            parent if parent == root => format!("/{}", path::name(hidden)),
            parent => format!("/{}/{}", globset::escape(&path::relative(root, parent)), path::name(hidden)),
        };
        crate::app::write::replace(files.root(), &ignore_file, &with_entry(old, &entry, uses_defaults))
            .map_err(|error| CommandError::Message(format!("cannot write {name}: {error}")))?;
        let told = format!("Added {entry} to {name}, or {} would read it. Commit them together.", deployer.title());
        console.tell(&crate::app::report::one_line(&told));
    }
    Ok(())
}

fn refusal(project: &Project, deployer: &Object, hidden: &Path, reason: &str) -> CommandError {
    let name = project.workspace.files.display(hidden);
    CommandError::Message(format!(
        "{} would read {name}, and {reason}; first add /{name} to the end of its source's `spec.ignore`, \
         as `seaworthy explain build/own-file` describes",
        deployer.title()
    ))
}

/// The first pattern of a source switches Flux's default ones off, so `adds_defaults` writes them out with it.
fn with_entry(mut text: Vec<u8>, entry: &str, adds_defaults: bool) -> Vec<u8> {
    let line_end = if text.ends_with(b"\r\n") { "\r\n" } else { "\n" };
    let mut lines = Vec::new();
    if !text.is_empty() && !text.ends_with(b"\n") {
        lines.push("");
    }
    if adds_defaults {
        lines.push("# Flux ignores these by default, but only while there is no other pattern.");
        lines.extend(DEFAULT_IGNORES);
    }
    lines.extend(["# This is seaworthy's, and is not to be deployed.", entry, ""]);
    text.extend(lines.join(line_end).bytes());
    text
}
