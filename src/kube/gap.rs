//! What a part of a target that could not be rendered might have created.

use smol_str::SmolStr;

use crate::yaml::Node;

/// An unavailable chart or base excuses only the names that it could plausibly make.
#[derive(Clone, Debug, Default)]
pub struct Gap {
    /// Empty if it could be any.
    pub namespace: SmolStr,
    /// It could make any name that holds one of these: its release's, its chart's.
    pub stems: Vec<SmolStr>,
    /// And these very names, which its values mention.
    pub names: Vec<SmolStr>,
    /// Its input is broken, and that is reported already. It excuses every name in its namespace, so
    /// that one cause gives one finding.
    pub is_broken: bool,
}

/// Words of a URL or path that say nothing about what is there.
const NOISE: &[&str] = &[
    "http",
    "https",
    "ssh",
    "git",
    "oci",
    "com",
    "org",
    "github",
    "gitlab",
    "githubusercontent",
    "raw",
    "ref",
    "refs",
    "heads",
    "tags",
    "main",
    "master",
    "releases",
    "download",
    "latest",
    "stable",
    "yaml",
    "yml",
    "base",
    "overlays",
    "config",
    "default",
    "deploy",
    "install",
    "manifests",
    "kustomize",
    "helm",
    "chart",
    "charts",
    "kubernetes",
    "k8s",
    "sigs",
    "app",
    "apps",
];

impl Gap {
    pub fn broken() -> Gap {
        Gap { is_broken: true, ..Gap::default() }
    }

    /// For a file that cannot be parsed, and may define any name that stands in it.
    pub fn mentioned_in(text: &str) -> Gap {
        let words = text
            .split(|c: char| !c.is_ascii_alphanumeric() && !"-.".contains(c))
            .filter(|word| (1..254).contains(&word.len()));
        Gap { names: words.map(SmolStr::new).collect(), ..Gap::default() }
    }

    /// Takes its stems from the words of names, paths or URLs.
    pub fn named<'a>(sources: impl IntoIterator<Item = &'a str>) -> Gap {
        let mut gap = Gap::default();
        for source in sources {
            let whole = source.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
            // `argo-cd` makes `argocd-server`, and `kube-prometheus-stack` makes `prometheus-operated`.
            let words = whole
                .clone()
                .flat_map(|name| name.split('-'))
                .filter(|word| word.len() > 3 && !matches!(*word, "operator" | "controller" | "system" | "kube"));
            gap.stems.extend(
                whole.chain(words).map(squash).filter(|stem| stem.len() > 1 && !NOISE.contains(&stem.as_str())),
            );
        }
        gap
    }

    /// Adds the names that these values mention, and takes name overrides for stems.
    pub fn with_values(mut self, values: &Node) -> Gap {
        values.walk(&mut |node| {
            self.names.extend(node.as_str().filter(|text| text.len() < 254).map(SmolStr::new));
            for entry in node.entries() {
                self.names.push(entry.key.clone());
                if entry.key.to_lowercase().ends_with("nameoverride") {
                    self.stems.extend(entry.value.non_empty().map(squash));
                }
            }
        });
        self
    }

    /// An empty `namespace` is none, or one that is not known.
    pub fn could_create(&self, namespace: &str, name: &str) -> bool {
        let here = self.namespace.is_empty() || namespace.is_empty() || self.namespace == namespace;
        let name_derives = || {
            let squashed = squash(name);
            self.stems.iter().any(|stem| squashed.contains(stem.as_str()))
                || self.names.iter().any(|known| known == name)
        };
        // A chart writes to another namespace only if its values name it, or to kube-system.
        let elsewhere = || namespace == "kube-system" || self.names.iter().any(|known| known == namespace);
        (here && self.is_broken) || ((here || elsewhere()) && name_derives())
    }
}

fn squash(name: &str) -> SmolStr {
    name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}
