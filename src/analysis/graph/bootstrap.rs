//! What the repository sets up before Flux or Argo CD starts, going by the words of the files that do it.
//!
//! Such files are templates and scripts of many tools. Reading words may take too much for installed,
//! which costs a finding at worst.

use std::path::Path;

use memchr::memmem::Finder;
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use crate::base::directories::is_sample;
use crate::base::source::path;
use crate::lang::markdown;
use crate::project::{Project, TargetKind};

#[derive(Default)]
pub struct Bootstrap {
    /// From the lines that name a chart, a release, a CRD or a URL.
    installed: FxHashSet<SmolStr>,
    mentioned: FxHashSet<SmolStr>,
}

impl Bootstrap {
    pub fn read(project: &Project) -> Bootstrap {
        let files = &project.workspace.files;
        let mut bootstrap = Bootstrap::default();
        let [helm, kubectl] = ["helm ", "kubectl "].map(Finder::new);
        let clusters = project.targets.iter().filter(|target| target.kind == TargetKind::Cluster);
        let deployed: FxHashSet<&Path> =
            clusters.flat_map(|target| &target.units).flat_map(|unit| &unit.files).map(|file| file.as_path()).collect();
        for file in
            project.scan.files.iter().filter(|file| !markdown::is_page(file) && !deployed.contains(file.as_path()))
        {
            let place = files.display(file).to_lowercase();
            let name = path::name(file).to_lowercase();
            let is_helmfile = place.contains("helmfile");
            let is_terraform = name.ends_with(".tf");
            let is_dedicated = is_helmfile || place.contains("bootstrap");
            let is_script = [".sh", ".just", ".mk"].iter().any(|end| name.ends_with(end))
                || ["makefile", "justfile", "taskfile"].iter().any(|tool| place.contains(tool));
            let Some(file) = (is_dedicated || is_script || is_terraform).then(|| files.read(file).ok()).flatten()
            else {
                continue;
            };
            let may_install = || {
                let has = |word: &str| file.text.contains(word);
                (has("helm ") && (has(" install") || has(" upgrade")))
                    || (has("kubectl ") && (has(" apply") || has(" create")))
            };
            if !is_dedicated && !is_terraform && (is_sample(&place) || !may_install()) {
                continue;
            }
            let text = file.text.replace('\r', "").replace("\\\n", " ");
            let lists_releases =
                is_helmfile || (is_dedicated && text.lines().any(|line| line.starts_with("releases:")));
            let names_crds = is_dedicated && text.contains("kind: CustomResourceDefinition");
            for line in
                text.lines().map(|line| line.trim_start_matches([' ', '\t', '-'])).filter(|it| !it.starts_with('#'))
            {
                let runs = |tool: &Finder, verbs: [&str; 2]| {
                    tool.find(line.as_bytes()).is_some() && verbs.iter().any(|verb| line.contains(verb))
                };
                let installs = runs(&helm, [" install ", " upgrade "])
                    || runs(&kubectl, [" apply ", " create "])
                    || ((is_dedicated || is_terraform) && line.starts_with("chart"))
                    || (is_dedicated && line.contains("://"))
                    || ((lists_releases || names_crds) && line.starts_with("name:"));
                let words =
                    || line.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '-' | '.')).map(SmolStr::new);
                if installs {
                    bootstrap.installed.extend(words());
                }
                let is_named = is_terraform && line.starts_with("name ");
                if installs || is_dedicated || is_named {
                    bootstrap.mentioned.extend(words());
                }
            }
        }
        bootstrap
    }

    /// Whether it installs a CRD of this group, or something by one of these names.
    pub fn installs(&self, group: &str, names: &[&str]) -> bool {
        self.installed.iter().any(|word| {
            names.contains(&word.trim_end_matches(".yaml").trim_end_matches("crds").trim_end_matches(['-', '.']))
                || word.strip_suffix(group).is_some_and(|plural| plural.ends_with('.'))
        })
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.mentioned.contains(name)
    }
}
