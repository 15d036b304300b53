//! Pairs values files with the chart beside them, and lists those that nothing pairs with a chart.

use std::path::{Path, PathBuf};

use super::layout::{Layout, Reach};
use super::scan::Scan;
use super::target::Target;
use crate::base::diagnostic::Unchecked;
use crate::base::directories::{self, Meaning};
use crate::base::source::{EntryKind, Files, path};
use crate::base::workspace::Workspace;
use crate::render::helm::{self, Chart};
use crate::render::manifest;

/// The values files in a chart's directory, such as `values-prod.yaml`, `prod.values.yaml`, `values/prod.yaml` and
/// `envs/prod/values.yaml`.
pub struct ValuesBeside {
    pub environments: Vec<PathBuf>,
    /// Such as `values-common.yaml`, which each environment gets first.
    pub shared: Vec<PathBuf>,
}

pub fn beside(files: &Files, chart: &Path) -> ValuesBeside {
    let mut found = Vec::new();
    for entry in files.list(chart).unwrap_or_default() {
        let name = path::name(&entry.path);
        match entry.kind {
            EntryKind::File if name != "values.yaml" && is_named_for_values(&entry.path) => found.push(entry.path),
            EntryKind::Directory if directories::means(name, Meaning::HoldsValues) => {
                found.extend(inside(files, &entry.path))
            }
            _ => {}
        }
    }
    let (mut shared, environments): (Vec<_>, _) = found.into_iter().partition(|file| names_no_environment(files, file));
    shared.retain(|file| words_of(file).any(|word| directories::means(word, Meaning::SharedValues)));
    ValuesBeside { environments, shared }
}

/// `base` is an environment too in `values-kind-base.yaml`, or in a `values-base.yaml` that says `name: base`.
fn names_no_environment(files: &Files, file: &Path) -> bool {
    let words: Vec<&str> = words_of(file).filter(|word| !["values", "yaml", "yml"].contains(word)).collect();
    let says = |word: &str| {
        let is_said = |line: &str| {
            let field = line.split_once(": ").filter(|_| line.starts_with(char::is_alphabetic));
            field.is_some_and(|(_, value)| value.trim().trim_matches(['"', '\'']) == word)
        };
        files.read(file).is_ok_and(|file| file.text.lines().any(is_said))
    };
    let is_an_environment =
        |word: &str| directories::means(word, Meaning::Environment) && (words.len() > 1 || says(word));
    words.iter().any(|word| directories::names_no_environment(word) && !is_an_environment(word))
}

fn inside(files: &Files, directory: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in files.list(directory).unwrap_or_default() {
        match entry.kind {
            EntryKind::File if is_yaml(&entry.path) => found.push(entry.path),
            EntryKind::Directory => {
                found.extend(Some(entry.path.join("values.yaml")).filter(|file| files.is_file(file)))
            }
            EntryKind::File => {}
        }
    }
    found
}

fn is_yaml(file: &Path) -> bool {
    manifest::has_manifest_extension(file) && !manifest::is_json_schema(file) && !path::name(file).ends_with(".json")
}

fn words_of(file: &Path) -> impl Iterator<Item = &str> {
    path::name(file).split(['-', '.', '_'])
}

fn is_named_for_values(file: &Path) -> bool {
    let name = path::name(file);
    // Every file is asked about, and this spares most of them the tests below.
    if !name.contains("values") {
        return false;
    }
    // A name in snake case that is as long as a sentence is that of a test.
    is_yaml(file) && words_of(file).any(|word| word == "values") && name.matches('_').count() < 3
}

/// Whether the chart knows at least half of the keys at the top of the file. One that is broken is taken to fit.
pub fn fits(workspace: &Workspace, chart: &Chart, file: &Path) -> bool {
    let values = workspace.files.read(file).ok().and_then(|file| helm::read_values(workspace, &file).ok());
    values.is_none_or(|values| 2 * values.keys().filter(|key| chart.may_read(key)).count() >= values.keys().count())
}

/// Whether the file or its directory is named after a usual environment, so that it is very likely installed.
pub fn names_an_environment(shown: &str) -> bool {
    let mut words = shown.rsplit('/').take(2).flat_map(|name| name.split(['-', '.', '_']));
    words.any(|word| directories::means(word, Meaning::Environment))
}

/// The files that are named like values, and the YAML below a directory such as `values` or `helm-values`.
fn likely_values<'a>(files: &Files, scan: &'a Scan) -> Vec<&'a PathBuf> {
    let mut found = Vec::new();
    for (directory, siblings) in path::runs_of_siblings(&scan.files) {
        let holds_values = is_below_values(files, directory);
        // A hidden file is a tool's config.
        let is_plain_yaml = |file: &Path| is_yaml(file) && !path::name(file).starts_with('.');
        found.extend(siblings.iter().filter(|file| is_named_for_values(file) || (holds_values && is_plain_yaml(file))));
    }
    found
}

/// The name of a chart's directory, or of one above it, says nothing of the files in the chart.
fn is_below_values(files: &Files, directory: &Path) -> bool {
    // Few paths have the word at all, and taking a path apart is slow.
    if !directory.to_string_lossy().contains("values") {
        return false;
    }
    let mut above =
        directory.ancestors().take_while(|it| *it != files.root() && !files.is_file(&it.join("Chart.yaml")));
    above.any(|directory| words_of(directory).any(|word| word == "values"))
}

/// One entry for each file that seems to hold values, and that no unit reads.
pub fn unpaired(files: &Files, scan: &Scan, layout: &Layout, targets: &[Target]) -> Vec<Unchecked> {
    let mut read = Reach::default();
    read.add(targets.iter().flat_map(|target| &target.units));
    let mut entries = Vec::new();
    for file in likely_values(files, scan).into_iter().filter(|file| !read.has(file) && !layout.is_named(file)) {
        let shown = files.display(file);
        let is_a_manifest = scan.manifests.binary_search_by(|(manifest, _)| manifest.cmp(file)).is_ok();
        // A chart's own values, and those of its tests and subcharts, belong to the chart.
        let chart = file.ancestors().skip(1).find(|directory| files.is_file(&directory.join("Chart.yaml")));
        let is_part_of_a_chart = chart.is_some_and(|chart| {
            *file == chart.join("values.yaml")
                || ["ci", "templates", "files"].iter().any(|part| file.starts_with(chart.join(part)))
        });
        let is_a_sample = directories::is_sample(&shown)
            || words_of(file).any(|word| directories::means(word, Meaning::SampleSuffix));
        if let Ok(text) = files.read(file)
            && !(is_a_manifest || is_part_of_a_chart || is_a_sample)
        {
            entries.push(Unchecked {
                what: shown,
                reason: "nothing pairs these values with a chart".to_owned(),
                remedy: "list the chart with its values under `releases` in .seaworthy.yaml",
                span: text.span(0..0),
            });
        }
    }
    entries
}

#[cfg(test)]
mod tests {
    use crate::testing::check_text;

    fn is_listed(file: &str, more: &str) -> bool {
        let project = format!(
            "#- charts/web/Chart.yaml\n{{apiVersion: v2, name: web, version: 1.0.0}}\n#- {file}\nreplicas: 2\n{more}"
        );
        check_text(&project).contains("nothing pairs these values with a chart")
    }

    #[test]
    fn yaml_in_a_directory_of_values_is_listed_unless_a_release_reads_it() {
        for file in ["values/web.yaml", "values/prod/web.yml", "deploy/helm-values/web.yaml"] {
            assert!(is_listed(file, ""), "{file}");
            assert!(!is_listed(file, &format!("#- deploy.sh\nhelm install web charts/web -f {file}\n")), "{file}");
        }
    }

    #[test]
    fn other_yaml_is_not_taken_for_values() {
        for file in ["settings/web.yaml", "revalues/web.yaml", "values/.sops.yaml", "examples/values/web.yaml"] {
            assert!(!is_listed(file, ""), "{file}");
        }
        let chart = "#- show-values/Chart.yaml\n{apiVersion: v2, name: show-values, version: 1.0.0}\n";
        assert!(!is_listed("show-values/notes.yaml", chart));
        assert!(!is_listed("settings/web.yaml", "#- values/kustomization.yaml\nresources: []\n"));
    }
}
