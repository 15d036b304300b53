//! Turns one `helm` command into the releases that it may make.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Repositories;
use super::paths::{Match, Paths};
use crate::base::diagnostic::Unchecked;
use crate::base::source::{Files, Span, path};
use crate::base::yaml::{self, Node};
use crate::base::{typo, walk};
use crate::deploy::applied::Applied;
use crate::deploy::deployer::Repository;
use crate::deploy::direct_release::{ChartSource, DirectRelease, LIST_THE_RELEASE, PLACEHOLDER};
use crate::deploy::installation::Installation;
use crate::deploy::scripts::command_line::CommandLine;
use crate::lang::shell::{Invocation, Stream, UNKNOWN, Word};
use crate::model::STAND_IN_NAMESPACE;
use crate::render::helm::SetMode;
use crate::render::kustomize::Kustomization;

pub struct HelmCommand<'a> {
    repository: &'a Repository<'a>,
    repositories: &'a Repositories,
    invocation: &'a Invocation,
    line: CommandLine,
    paths: Paths<'a>,
    name: Option<Word>,
    chart: Word,
    /// One word for each file of `--values`.
    values: Vec<Word>,
    is_applied: bool,
}

/// One way to fill in the unknown parts of a command's paths.
struct Variant {
    chart: ChartSource,
    texts: BTreeSet<String>,
}

impl<'a> HelmCommand<'a> {
    /// None for a command that renders no chart, or that is expected to fail.
    pub fn new(
        repository: &'a Repository<'a>,
        repositories: &'a Repositories,
        invocation: &'a Invocation,
        is_piped_to_kubectl: bool,
    ) -> Option<HelmCommand<'a>> {
        let line = CommandLine::parse(invocation);
        let is_applied = match line.command.as_str() {
            "helm install" | "helm upgrade" => !line.has("dry-run"),
            // A test that bad values are refused looks like this.
            "helm template" if invocation.is_tolerated => return None,
            "helm template" => is_piped_to_kubectl,
            _ => return None,
        };
        let mut operands = line.operands();
        let chart = operands.pop()?.clone();
        let name = operands.first().copied().filter(|name| name.is_known()).cloned();
        let mut values = Vec::new();
        for word in line.all("values") {
            values.extend(word.text.split(',').map(|text| Word { text: text.to_owned(), ..word.clone() }));
        }
        let paths = Paths::new(repository, invocation);
        Some(HelmCommand { repository, repositories, invocation, line, paths, name, chart, values, is_applied })
    }

    /// Equal for two runs that make the same releases.
    pub fn identity(&self) -> (Span, Option<PathBuf>, Vec<String>) {
        let words = self.invocation.arguments.iter().map(|word| word.text.clone()).collect();
        (self.files().origin(self.invocation.span).span, self.invocation.directory.clone(), words)
    }

    fn files(&self) -> &'a Files {
        &self.repository.engines.workspace.files
    }

    fn gives_values(&self) -> bool {
        self.line.flags().any(|(flag, _)| flag == "values" || flag.starts_with("set"))
    }

    /// The entry for a command that installs a chart which cannot be identified, or that is taken not to run.
    pub fn unfollowed(&self) -> Option<Unchecked> {
        self.skipped_library().or_else(|| self.unknown_chart())
    }

    fn skipped_library(&self) -> Option<Unchecked> {
        let may_skip = self.invocation.is_conditional && self.charts().iter().any(|variant| self.skips(variant));
        may_skip.then(|| Unchecked {
            what: format!("`{}` of a library chart", self.line.command),
            reason: "Helm would refuse it, so the script is taken not to run it for that chart".to_owned(),
            remedy: "make sure that the script leaves library charts out",
            span: self.invocation.span,
        })
    }

    /// Whether the chart is a library and the command may not run, as in a loop over all the charts.
    fn skips(&self, variant: &Variant) -> bool {
        let ChartSource::Local { base, .. } = &variant.chart else { return false };
        self.invocation.is_conditional
            && self.repository.engines.helm.load(base, Span::NONE).is_ok_and(|chart| chart.is_library())
    }

    fn unknown_chart(&self) -> Option<Unchecked> {
        (self.is_applied && self.gives_values() && self.charts().is_empty()).then(|| Unchecked {
            what: format!("what `{}` installs", self.line.command),
            reason: match self.chart.is_known() {
                true => format!("the chart {} is not in the repository", self.chart.text),
                false => "its chart is only known at run time".to_owned(),
            },
            remedy: LIST_THE_RELEASE,
            span: self.chart.span.or(self.invocation.span),
        })
    }

    /// The values files that the command names outright.
    pub fn named_values(&self) -> impl Iterator<Item = PathBuf> {
        let known = self.values.iter().filter(|word| word.is_known());
        known.flat_map(|word| self.paths.fitting(&word.text)).map(|found| found.path)
    }

    /// `script` is the file that was run, which may have called the one with this command. `named` are the values files
    /// that its commands name outright, which no unknown word is taken for.
    pub fn installations(&self, script: &Path, named: &[PathBuf]) -> Vec<Installation> {
        let charts = self.charts().into_iter().filter(|variant| !self.skips(variant));
        let variants = charts.flat_map(|variant| self.with_values(variant, named));
        variants.map(|variant| self.installation(script, &variant)).collect()
    }

    /// A chart that gets no values is checked by itself, or has nothing of this repository in it.
    fn charts(&self) -> Vec<Variant> {
        let local = self.paths.charts(&self.chart.text);
        if local.is_empty() || self.line.has("repo") {
            let remote = self.remote_chart().filter(|_| self.gives_values());
            return Vec::from_iter(remote.map(|chart| Variant { chart, texts: BTreeSet::new() }));
        }
        let is_certain = local.iter().all(|found| found.texts.is_empty());
        // A chart that is only guessed at needs a values file that fits the guess.
        let fits =
            |found: &Match| self.values.iter().any(|word| !word.is_known() && self.pick(word, &found.texts).is_some());
        let wanted = local.into_iter().filter(|found| match is_certain {
            true => self.is_applied || self.gives_values(),
            false => fits(found),
        });
        let variants = wanted.map(|Match { path, texts }| Variant {
            chart: ChartSource::Local { base: path, written: ".".to_owned() },
            texts,
        });
        variants.collect()
    }

    fn remote_chart(&self) -> Option<ChartSource> {
        let written = Some(self.chart.text.as_str()).filter(|_| self.chart.is_known())?;
        let version = self.line.value("version").unwrap_or_default().replace(UNKNOWN, PLACEHOLDER);
        if let Some((alias, name)) = written.split_once('/')
            && let Some(url) = self.repositories.get(alias)
        {
            return ChartSource::remote(name, Some(url), &version);
        }
        let repository = self.line.value("repo").map(|url| url.replace(UNKNOWN, PLACEHOLDER));
        ChartSource::remote(written, repository.as_deref(), &version)
    }

    /// One variant for each file that fits the first values word with an unknown part.
    fn with_values(&self, variant: Variant, named: &[PathBuf]) -> Vec<Variant> {
        for word in self.values.iter().filter(|word| !word.is_known()) {
            let mut fitting = self.paths.values(&word.text);
            fitting.retain(|found| {
                !found.texts.is_empty() && found.texts.is_superset(&variant.texts) && !named.contains(&found.path)
            });
            if !fitting.is_empty() {
                let variants =
                    fitting.into_iter().map(|found| Variant { chart: variant.chart.clone(), texts: found.texts });
                return variants.collect();
            }
        }
        vec![variant]
    }

    /// The file that `word` names, if its unknown parts are among `texts` or `texts` among them.
    fn pick(&self, word: &Word, texts: &BTreeSet<String>) -> Option<PathBuf> {
        let settled = self.paths.fitting(&word.text).into_iter().find(|found| found.texts.is_subset(texts));
        if settled.is_some() || texts.is_empty() {
            return settled.map(|found| found.path);
        }
        let guessed = self.paths.values(&word.text).into_iter().find(|found| found.texts.is_superset(texts));
        guessed.map(|found| found.path)
    }

    fn installation(&self, script: &Path, variant: &Variant) -> Installation {
        // Of all names, the chart's own makes the fewest names too long. But its directory may be called anything.
        let is_valid = |name: &&str| name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
        let stand_in = Some(variant.chart.name()).filter(is_valid).unwrap_or("release-name");
        let name = self.name.as_ref().map_or(stand_in, |name| &name.text);
        let written = self.line.namespace(self.invocation).unwrap_or(UNKNOWN);
        let is_left_to_context = written == UNKNOWN && !self.line.has("namespace");
        let namespace = if is_left_to_context { STAND_IN_NAMESPACE } else { &written.replace(UNKNOWN, PLACEHOLDER) };
        let mut release = DirectRelease::new(self.repository.engines, name, namespace, self.chart.span);
        release.skips_hooks = self.line.has("no-hooks");
        release.skips_crds =
            self.line.has("skip-crds") || (self.line.command == "helm template" && !self.line.has("include-crds"));
        for word in &self.values {
            self.add_values(word, &variant.texts, &mut release);
        }
        self.add_settings(&mut release);
        self.add_post_renderer(&mut release);

        let mut parts = vec![self.files().display(script), name.to_owned()];
        let last_file = self.values.iter().rev().find_map(|word| self.pick(word, &variant.texts));
        parts.extend(last_file.map(|file| path::name(&file).to_owned()));
        let directory = match &variant.chart {
            ChartSource::Local { base, .. } => base.clone(),
            ChartSource::Remote { .. } => path::parent(script).to_owned(),
        };
        let units = vec![Applied { has_stand_in_namespace: is_left_to_context, ..release.install(&variant.chart) }];
        Installation {
            name: parts.join(":"),
            path: directory,
            span: self.invocation.span,
            is_applied: self.is_applied,
            units,
        }
    }

    fn add_values(&self, word: &Word, texts: &BTreeSet<String>, release: &mut DirectRelease) {
        let stream = match (word.text.as_str(), &word.content) {
            ("-" | "/dev/stdin", _) => self.invocation.input.clone(),
            (_, Some(content)) if !matches!(**content, Stream::File(_)) => (**content).clone(),
            _ => self.pick(word, texts).map_or(Stream::Unknown, Stream::File),
        };
        match stream {
            Stream::Text(text) => release.add_values_text(&text.text.replace(UNKNOWN, PLACEHOLDER), text.span),
            Stream::File(file) if let Ok(file) = self.files().read(&file) => release.add_values_file(&file),
            Stream::Unknown if let Some(base) = self.base_of_lost_file(word) => {
                release.add_values_path(base, &word.text, word.span);
            }
            _ => release.lack_values("a values file is not in the repository, or is changed at run time", word.span),
        }
    }

    /// For a values file that is missing by mistake, the directory that its path starts from. Any step could write a
    /// file, so this needs a file with nearly that name, and no sign that it is made or kept out of git.
    fn base_of_lost_file(&self, word: &Word) -> Option<&Path> {
        let files = self.files();
        let base = self.paths.base_of(&word.text).filter(|_| word.is_known() && word.content.is_none())?;
        let lost = path::join(base, &word.text);
        let name = path::name(&lost);
        let script = files.of(files.origin(word.span).span)?;
        // A branch may be meant for other values of the variables than this run has.
        if self.invocation.is_conditional && !script.text.contains(name) {
            return None;
        }
        let mut lines = script.text.lines().filter(|line| line.contains(name));
        let is_only_read = lines.all(|line| line.contains("-f ") || line.contains("--values"));
        let neighbours = files.list(path::parent(&lost)).ok()?;
        let nearest = typo::nearest(name, neighbours.iter().map(|entry| path::name(&entry.path)))?;
        let is_its_template = nearest.contains(name.rsplit_once('.').map_or(name, |(stem, _)| stem))
            && nearest.matches('.').count() > name.matches('.').count();
        (is_only_read && !is_its_template && !walk::is_ignored(files, &lost)).then_some(base)
    }

    /// Helm applies the flags in this order, wherever they stand (`MergeValues` in pkg/cli/values/options.go, 4.2.0).
    fn add_settings(&self, release: &mut DirectRelease) {
        for word in self.line.all("set-json") {
            self.add_json(word, release);
        }
        for (flag, mode) in [("set", SetMode::Typed), ("set-string", SetMode::String)] {
            for word in self.line.all(flag) {
                release.set(&word.text.replace(UNKNOWN, PLACEHOLDER), mode, word.span);
            }
        }
        for word in self.line.all("set-file") {
            for name in word.text.split(',').filter_map(|assignment| assignment.split('=').next()) {
                release.set(&format!("{name}=…").replace(UNKNOWN, PLACEHOLDER), SetMode::Literal, word.span);
            }
        }
        for word in self.line.all("set-literal") {
            release.set(&word.text.replace(UNKNOWN, PLACEHOLDER), SetMode::Literal, word.span);
        }
        let reused = self.line.all("reuse-values").chain(self.line.all("reset-then-reuse-values")).next();
        if let Some(word) = reused {
            release.lack_values("it keeps the values of the release that is installed", word.span);
        }
        // Only an operand that is neither the name nor the chart can hold more flags.
        if self.line.positional.len() != self.line.operands().len() {
            release.lack_values("some of its flags are only known at run time", self.invocation.span);
        }
    }

    fn add_json(&self, word: &Word, release: &mut DirectRelease) {
        let (name, json) = match word.text.split_once('=') {
            Some((name, json)) if !name.starts_with('{') => (Some(name), json),
            _ => (None, word.text.as_str()),
        };
        let parsed = yaml::parse_embedded(self.files(), &Node::string(json, word.span));
        let tree = parsed.documents.first().filter(|_| parsed.problems.is_empty() && word.is_known());
        match (tree.map(yaml::Document::data), name) {
            (Some(tree), None) => release.add_values(&tree),
            (Some(tree), Some(name)) if !name.contains(['[', '\\']) => release.set_tree(name, tree),
            _ => release.lack_values("the value of `--set-json` is not known", word.span),
        }
    }

    /// Follows a renderer that is a script which runs kustomize in its own directory, or in one that it names.
    fn add_post_renderer(&self, release: &mut DirectRelease) {
        let Some(word) = self.line.all("post-renderer").next_back() else { return };
        let workspace = &self.repository.engines.workspace;
        let renderer = self.pick(word, &BTreeSet::new()).and_then(|file| workspace.files.read(&file).ok());
        release.post_renderer = renderer.filter(|file| file.text.contains("kustomize")).and_then(|renderer| {
            let own = path::parent(&renderer.path);
            let named = renderer
                .text
                .split(|c: char| c.is_whitespace() || "\"';".contains(c))
                .filter(|word| word.contains('/'));
            let elsewhere = named.filter_map(|word| self.paths.fitting(&format!("{word}/kustomization.yaml")).pop());
            let mut directories = elsewhere.map(|found| path::parent(&found.path).to_owned()).chain([own.to_owned()]);
            directories.find(|directory| !Kustomization::files_in(workspace, directory).is_empty())
        });
        if release.post_renderer.is_none() {
            release.lack_values("its post-renderer is a program that is not run", word.span);
        }
    }
}
