//! What the names in a path say, by `rules/tables/directories.tsv`. This is the weakest evidence.

use std::path::Path;

use crate::base::directories::{self, Meaning, means};
use crate::base::memo::Memo;
use crate::base::placeholder;
use crate::base::source::{EntryKind, path};
use crate::base::workspace::Workspace;
use crate::project::scan::Scan;
use crate::project::standing::{Evidence, Reason};

pub struct Names<'a> {
    workspace: &'a Workspace,
    scan: &'a Scan,
    by_directory: Memo<std::ffi::OsString, Option<Reason>>,
}

impl<'a> Names<'a> {
    pub fn new(workspace: &'a Workspace, scan: &'a Scan) -> Names<'a> {
        Names { workspace, scan, by_directory: Memo::default() }
    }

    /// The outermost name that says anything decides.
    pub fn of_directory(&self, directory: &Path) -> Option<Evidence> {
        let root = self.workspace.files.root();
        let mut inside: Vec<&Path> = directory
            .ancestors()
            .take_while(|it| path::is_within(it, root) && it.as_os_str() != root.as_os_str())
            .collect();
        inside.reverse();
        let reasons =
            inside.into_iter().filter_map(|it| self.by_directory.get_or_wait(it.as_os_str(), || self.of_own_name(it)));
        // An example in a bootstrap directory is still an example.
        reasons.min_by_key(|reason| matches!(reason, Reason::AppliedByHand(_))).map(Evidence::from)
    }

    pub fn of_file(&self, file: &Path) -> Option<Evidence> {
        let name = path::name(file);
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem).to_lowercase();
        let shown = self.workspace.files.display(path::parent(file));
        let is_among_patches = shown.split('/').any(|directory| directory == "patches");
        let words = || stem.split(['.', '-', '_']);
        let own = if is_among_patches || words().any(|word| matches!(word, "patch" | "patches")) {
            Some(Reason::Patch)
        } else if words().any(|word| means(word, Meaning::SampleWord)) {
            Some(Reason::SampleName(name.to_owned()))
        } else {
            by_suffix(name, &stem)
        };
        let above = self.of_directory(path::parent(file));
        match (own, above) {
            (None, above) => above,
            (Some(_), Some(above)) if matches!(above.reason, Reason::RetiredName(_)) => Some(above),
            (Some(own), _) => Some(own.into()),
        }
    }

    fn of_own_name(&self, directory: &Path) -> Option<Reason> {
        let name = path::name(directory);
        let word = directories::word_of(name);
        // People keep other projects' manifests in `vendor` too, but Go lists its modules there.
        let is_of_go = name == "vendor" && self.workspace.files.is_file(&directory.join("modules.txt"));
        let is_sample = is_of_go || means(&word, Meaning::Sample) || means(&word, Meaning::Tooling);
        let has_retired_prefix =
            word.split_once(['-', '_']).is_some_and(|(first, _)| means(first, Meaning::RetiredPrefix));
        if means(&word, Meaning::Retired) || has_retired_prefix {
            Some(Reason::RetiredName(name.to_owned()))
        } else if means(&word, Meaning::AlsoAnEnvironment) {
            (!self.is_environment_or_app(directory)).then(|| Reason::SampleName(name.to_owned()))
        } else if means(&word, Meaning::PerhapsRetired) {
            (!self.is_environment_or_app(directory)).then(|| Reason::RetiredName(name.to_owned()))
        } else if is_sample {
            Some(Reason::SampleName(name.to_owned()))
        } else if means(&word, Meaning::Templates) && self.holds_a_template(directory) {
            Some(Reason::Template("another tool"))
        } else if is_blank(name, path::name(path::parent(directory))) {
            Some(Reason::Placeholder(name.to_owned()))
        } else if means(&word, Meaning::ByHand) {
            Some(Reason::AppliedByHand(name.to_owned()))
        } else {
            by_suffix(name, &word)
        }
    }

    /// Whether a directory called `test` or `docs` is one among other environments or applications.
    fn is_environment_or_app(&self, directory: &Path) -> bool {
        let parent = path::parent(directory);
        if parent != self.workspace.files.root()
            && means(&directories::word_of(path::name(parent)), Meaning::HoldsUnits)
        {
            return true;
        }
        if self.has_test_sources(directory) {
            return false;
        }
        let entries = self.workspace.files.list(parent).unwrap_or_default();
        let mut siblings = entries.iter().filter(|entry| entry.kind == EntryKind::Directory && entry.path != directory);
        siblings.any(|sibling| {
            means(&directories::word_of(path::name(&sibling.path)), Meaning::Environment)
                || (self.is_buildable(directory) && self.is_buildable(&sibling.path))
        })
    }

    /// Whether it holds tests in Go or Python, which no environment does.
    fn has_test_sources(&self, directory: &Path) -> bool {
        let mut names = path::all_within(directory, &self.scan.files).iter().map(|file| path::name(file));
        names.any(|name| name.ends_with("_test.go") || (name.starts_with("test_") && name.ends_with(".py")))
    }

    fn is_buildable(&self, directory: &Path) -> bool {
        let lists = [&self.scan.kustomizations, &self.scan.charts];
        lists.iter().any(|list| list.binary_search_by(|other| other.as_path().cmp(directory)).is_ok())
    }

    /// Gatekeeper and Argo Workflows keep real manifests in directories called `templates`.
    fn holds_a_template(&self, directory: &Path) -> bool {
        let inside = self.scan.manifests_within(directory).iter();
        let mut texts = inside.filter_map(|(file, _)| self.workspace.files.read(file).ok());
        let has_action = |text: &str| text.contains("{%") || (text.contains("{{") && has_bare_action(text));
        texts.any(|file| has_action(&file.text) || has_name_in_capitals(&file.text))
    }
}

/// Whether a directory has a name such as `CHART_NAME` or `CHART-TEMPLATE`, which whoever copies it replaces.
/// Outside a directory of templates, a name such as `US_EAST` may be real.
fn is_blank(name: &str, parent: &str) -> bool {
    let is_among_templates = || means(&directories::word_of(parent), Meaning::Templates);
    name.ends_with("-TEMPLATE")
        || name.ends_with("_TEMPLATE")
        || (placeholder::is_unknown_name(name) && (name.ends_with("_NAME") || is_among_templates()))
}

/// Whether `{{` starts an object's name, or a value outside any quotes or block of text.
fn has_bare_action(text: &str) -> bool {
    text.lines().any(|line| {
        let (key, value) = line.split_once(": ").unwrap_or(("", line));
        let is_name = matches!(key, "  name" | "  namespace") && value.contains("{{");
        is_name || (value.starts_with("{{ ") && !key.is_empty())
    })
}

/// Whether an object's name is written as `SERVICE_NAME` is.
fn has_name_in_capitals(text: &str) -> bool {
    text.lines().filter_map(|line| line.strip_prefix("  name: ")).any(placeholder::is_upper_snake_case)
}

/// For names such as `web.bak`, `web-disabled` and `secret.example`. `lower` is `name` in lower case.
fn by_suffix(name: &str, lower: &str) -> Option<Reason> {
    let (_, suffix) = lower.rsplit_once(['.', '-', '_'])?;
    if means(suffix, Meaning::RetiredSuffix) {
        return Some(Reason::RetiredName(name.to_owned()));
    }
    means(suffix, Meaning::SampleSuffix).then(|| Reason::SampleName(name.to_owned()))
}
