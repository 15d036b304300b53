//! A path that leads nowhere: what was probably meant, and what may be missing because of it.

use std::path::{Path, PathBuf};

use super::KUSTOMIZATION_FILES;
use crate::base::diagnostic::{BuildError, BuildErrorKind, Finding, Fix, Safety, Severity};
use crate::base::source::{EntryKind, Files, ReadError, Span, path};
use crate::base::{submodules, typo, walk, wording};
use crate::kube::unrendered::UnrenderedSource;
use crate::render::manifest;

/// Says only that `path` cannot be read, and why.
pub fn unreadable(path: &str, span: Span, error: &ReadError) -> Finding {
    let code = match error {
        ReadError::NotFound => "not-found",
        ReadError::Outside => "outside-project",
        ReadError::IsDirectory => "is-directory",
        ReadError::Other(_) => "unreadable",
    };
    Finding::error(span, format!("{path} {error}")).key(code, &[path])
}

/// The error for a path that cannot be read. `written` is relative to `directory`.
pub fn problem(files: &Files, directory: &Path, written: &str, span: Span, error: &ReadError) -> BuildError {
    let path = path::join(directory, written);
    if let Some(problem) = submodules::problem(files, &path, span) {
        return problem;
    }
    let finding = unreadable(written, span, error);
    if *error == ReadError::NotFound && walk::is_ignored(files, &path) {
        return made_before_each_build(finding.grouped_by(files.display(path::parent(&path))));
    }
    if *error != ReadError::NotFound {
        return BuildErrorKind::MissingFile.with(finding);
    }
    let mut finding = finding.maybe_help(help(files, &path, written)).fix(fix(files, &path, span));
    // All that is listed below one missing directory has one cause.
    if let Some(missing) = first_missing(files, &path).filter(|missing| *missing != path) {
        finding = finding.grouped_by(files.display(missing));
    } else if let Some(suffix) = suffix_of_template(files, &path) {
        finding = finding.grouped_by(suffix);
    }
    BuildErrorKind::MissingFile.with(finding)
}

/// `.example`, if `secret.yaml` is missing beside `secret.yaml.example`. One step makes all such files.
fn suffix_of_template(files: &Files, missing: &Path) -> Option<String> {
    let entries = files.list(path::parent(missing)).ok()?;
    let mut suffixes = entries.iter().filter_map(|entry| path::name(&entry.path).strip_prefix(path::name(missing)));
    suffixes.find(|suffix| suffix.starts_with('.') && manifest::has_manifest_extension(missing)).map(str::to_owned)
}

/// The error for a directory that is used as a base, and has no kustomization file.
pub fn no_kustomization(files: &Files, directory: &Path, site: Span) -> BuildError {
    if let Some(problem) = submodules::problem(files, directory, site) {
        return problem;
    }
    let shown = files.display(directory);
    let finding = Finding::error(site, format!("the directory {shown} has no kustomization.yaml"))
        .key("no-kustomization", &[&shown]);
    if walk::is_ignored(files, &directory.join(KUSTOMIZATION_FILES[0])) {
        return made_before_each_build(finding);
    }
    let entries = files.list(directory).unwrap_or_default();
    let help = match typo::nearest(KUSTOMIZATION_FILES[0], entries.iter().map(|entry| path::name(&entry.path))) {
        Some(near) => format!("rename {near} to kustomization.yaml"),
        None => "add one, or list the files in the directory one by one".to_owned(),
    };
    BuildErrorKind::MissingFile.with(finding.help(help))
}

/// The problem for a missing file that git ignores.
fn made_before_each_build(finding: Finding) -> BuildError {
    let finding = Finding { severity: Severity::Warning, ..finding }
        .note("git ignores it, so it may be made before each build")
        .help("make it before linting, or add this kustomization to `exclude`");
    BuildErrorKind::MissingFile.with(finding)
}

/// Names a similar path, or else lists the last directory on the way that exists.
fn help(files: &Files, path: &Path, written: &str) -> Option<String> {
    let missing = first_missing(files, path)?;
    if let Some(near) = nearest(files, missing)
        && let Some((before, after)) = written.rsplit_once(path::name(missing))
    {
        return Some(format!("did you mean `{before}{}{after}`?", path::name(&near)));
    }
    let directory = path::parent(missing);
    let entries = files.list(directory).ok()?;
    let names = wording::list(entries.iter().map(|entry| path::name(&entry.path)));
    Some(format!("{} has: {names}", files.display(directory)))
}

/// A file name without the differences that are surely mistakes: its case, and `.yml` for `.yaml`.
fn normalised(name: &str) -> String {
    name.to_lowercase().replace(".yml", ".yaml")
}

/// Only another case or extension is certain: a similar name may well be another file.
fn fix(files: &Files, path: &Path, span: Span) -> Option<Fix> {
    let part = first_missing(files, path)?;
    let old = path::name(part);
    let entries = files.list(path::parent(part)).ok()?;

    let mut meant: Vec<&Path> = entries.iter().map(|entry| entry.path.as_path()).collect();
    if meant.iter().any(|other| normalised(path::name(other)) == normalised(old)) {
        meant.retain(|other| normalised(path::name(other)) == normalised(old));
    } else {
        let clear = typo::clear_match(stem(part), meant.iter().map(|other| stem(other)))?;
        meant.retain(|other| stem(other) == clear);
    }
    let [only] = meant[..] else { return None };
    let new = path::name(only);
    // If the list has that file already, this entry is a leftover.
    let is_listed =
        files.of(span)?.text.split([' ', '\n', '\r', ',', '[', ']', '/', '"', '\'']).any(|word| word == new);
    let safety = if normalised(old) == normalised(new) { Safety::Safe } else { Safety::Unsafe };
    (!is_listed).then(|| Fix::rename(safety, span, old, new))
}

/// What a file or directory that cannot be built might define: names like its own, and all that stand
/// in it, or in what was meant if it is not there.
pub fn gap(files: &Files, path: &Path) -> UnrenderedSource {
    const MAX_FILES: usize = 500;
    let meant = first_missing(files, path)
        .and_then(|part| Some(path::join(&nearest(files, part)?, path.strip_prefix(part).ok()?)));
    let mut gap =
        UnrenderedSource::named(path.ancestors().take(2).filter(|part| *part != files.root()).map(path::name));
    let mut waiting = Vec::from_iter(files.locate(meant.as_deref().unwrap_or(path)).ok());
    for _ in 0..MAX_FILES {
        match waiting.pop() {
            Some((directory, EntryKind::Directory)) => waiting.extend(
                files.list(&directory).into_iter().flatten().filter(|it| !it.is_link).map(|it| (it.path, it.kind)),
            ),
            Some((file, _)) if manifest::has_manifest_extension(&file) => gap.names.extend(
                files.read(&file).into_iter().flat_map(|file| UnrenderedSource::mentioned_in(&file.text).names),
            ),
            Some(_) => {}
            None => break,
        }
    }
    gap
}

fn stem(path: &Path) -> &str {
    path::name(path).trim_end_matches(".yaml").trim_end_matches(".yml")
}

fn first_missing<'a>(files: &Files, path: &'a Path) -> Option<&'a Path> {
    path.ancestors().take_while(|part| files.locate(part).is_err()).last()
}

/// The file or directory beside `missing` whose name comes nearest. `.yaml` and `.yml` do not count.
fn nearest(files: &Files, missing: &Path) -> Option<PathBuf> {
    let entries = files.list(path::parent(missing)).ok()?;
    let stems = entries.iter().map(|entry| stem(&entry.path));
    let near = stems.clone().find(|other| *other == stem(missing)).or_else(|| typo::nearest(stem(missing), stems))?;
    entries.iter().find(|entry| stem(&entry.path) == near).map(|entry| entry.path.clone())
}
