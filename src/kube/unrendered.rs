//! What a part of a target that could not be rendered might have created.

use smol_str::SmolStr;

use crate::base::source::Span;
use crate::base::yaml::{Entry, Node, Spanned};

/// An unavailable chart or base suppresses findings only about names that it could plausibly create.
#[derive(Clone, Debug, Default)]
pub struct UnrenderedSource {
    /// The source's namespace. Empty if it could be any.
    pub namespace: SmolStr,
    /// The source could create any name that holds one of these: its release's, its chart's.
    pub stems: Vec<SmolStr>,
    /// The exact names that its values mention, which it could create too.
    pub names: Vec<SmolStr>,
    /// The objects that its values seem to tell it to use.
    pub wanted: Vec<Wanted>,
    /// Its values tell it to install its CRDs.
    pub installs_crds: bool,
    /// The sections of its values that can be switched on. It could make names that start with these.
    pub components: Vec<SmolStr>,
    /// Whether the source has values. Then it makes a kind that few charts make only if they or its name hint at that.
    pub has_values: bool,
    /// Whether its input is broken, which is reported already. It could then create every name in its
    /// namespace, so that one cause gives one finding.
    pub is_broken: bool,
    /// Whether it is an encrypted file. Such a file could hold a Secret or ConfigMap of any name.
    pub is_encrypted: bool,
    /// The place of the unchecked entry that reports the source, if that is known.
    pub site: Span,
}

/// An object that a chart's values name under a key which charts commonly use for that.
#[derive(Clone, Debug)]
pub struct Wanted {
    /// As `Kind` or `Kind.group`.
    pub kind: &'static str,
    pub name: Spanned<SmolStr>,
}

impl Wanted {
    /// `entry` is one of those of `map`.
    fn named_by(entry: &Entry, map: &Node) -> Option<Wanted> {
        let value = &entry.value;
        let (kind, holder) = match entry.key.as_str() {
            "existingSecret" | "existingSecretName" | "secretKeyRef" | "secretName" | "secretRef" => ("Secret", value),
            "configMap" | "configMapKeyRef" | "configMapRef" | "existingConfigMap" => ("ConfigMap", value),
            "claimName" | "existingClaim" => ("PersistentVolumeClaim", value),
            "storageClass" | "storageClassName" => ("StorageClass.storage.k8s.io", value),
            "type" if value.text() == "secret" => ("Secret", map),
            "type" if value.text() == "configMap" => ("ConfigMap", map),
            _ => return None,
        };
        let name = holder.get("name").unwrap_or(holder);
        Some(Wanted { kind, name: Spanned { value: name.non_empty()?.into(), span: name.span } })
    }
}

/// Words of a URL or path that say nothing about what is there.
const NOISE: &str = "http https ssh git oci com org githubusercontent raw ref refs heads tags main \
    master releases download latest stable yaml yml base overlays config default deploy install \
    manifests kustomize helm chart charts kubernetes k8s sigs app apps";

/// These say nothing in a URL either, but may be what a release installs.
const FORGES: [&str; 2] = ["github", "gitlab"];

/// The groups whose kinds few charts make, with the words by which the name or the values of those show it.
const RARE_KINDS: &[(&str, &[&str])] = &[
    ("argoproj.io", &["project", "rollout"]),
    ("cert-manager.io", &["issuer", "cert"]),
    ("external-secrets.io", &["store", "externalsecret"]),
    ("gateway.networking.k8s.io", &["gateway", "route"]),
    ("helm.toolkit.fluxcd.io", &["helmrelease"]),
    ("kustomize.toolkit.fluxcd.io", &["kustomization"]),
    ("postgresql.cnpg.io", &["cnpg", "cluster", "instances"]),
    ("source.toolkit.fluxcd.io", &["gitrepositor", "helmrepositor", "ocirepositor"]),
];

/// The values by which charts commonly install their CRDs.
const CRD_SWITCHES: [&str; 4] = ["installCRDs", "crds.create", "crds.enabled", "crds.install"];

/// Charts that bring other programs than the one in their name.
const BUNDLES: &[(&str, &[&str])] = &[("kube-prometheus-stack", &["alertmanager"]), ("cilium", &["hubble"])];

/// Charts that name all their objects after the release, so that several releases fit into one namespace.
const NAMED_AFTER_RELEASE: &[&str] =
    &["app-template", "mariadb", "memcached", "mongodb", "mysql", "postgresql", "rabbitmq", "redis", "valkey"];

impl UnrenderedSource {
    /// For a release of these charts. A release's name counts only as a whole: `shop-redis` makes no `shop-config`.
    pub fn release<'a>(name: &str, charts: impl IntoIterator<Item = &'a str>) -> UnrenderedSource {
        let (after_release, others): (Vec<&str>, Vec<&str>) =
            charts.into_iter().partition(|chart| NAMED_AFTER_RELEASE.contains(chart));
        let mut unrendered = UnrenderedSource::named(others);
        // Their pods are still labelled with the chart's name.
        unrendered.names.extend(after_release.into_iter().map(SmolStr::new));
        unrendered
            .stems
            .extend(name.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').map(squash).filter(is_telling));
        unrendered
    }

    /// See [`UnrenderedSource::site`].
    pub fn at(self, site: Span) -> UnrenderedSource {
        UnrenderedSource { site, ..self }
    }

    pub fn broken() -> UnrenderedSource {
        UnrenderedSource { is_broken: true, ..UnrenderedSource::default() }
    }

    /// For a file that cannot be parsed, and may define any name that stands in it.
    pub fn mentioned_in(text: &str) -> UnrenderedSource {
        /// With more words than this, it may as well define anything.
        const MAX_NAMES: usize = 500_000;
        let names: Vec<SmolStr> = possible_names(text).take(MAX_NAMES).map(SmolStr::new).collect();
        if names.len() == MAX_NAMES {
            UnrenderedSource::broken()
        } else {
            UnrenderedSource { names, ..UnrenderedSource::default() }
        }
    }

    /// Takes its stems from the words of names, paths or URLs.
    pub fn named<'a>(sources: impl IntoIterator<Item = &'a str>) -> UnrenderedSource {
        let mut unrendered = UnrenderedSource::default();
        for source in sources {
            let bundled = BUNDLES.iter().filter(|(chart, _)| source.ends_with(chart)).flat_map(|(_, parts)| *parts);
            unrendered.stems.extend(bundled.map(SmolStr::new));
            let whole = source.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
            // `argo-cd` makes `argocd-server`, and `kube-prometheus-stack` makes `prometheus-operated`.
            let words = whole
                .clone()
                .flat_map(|name| name.split('-'))
                .filter(|word| word.len() > 3 && !matches!(*word, "operator" | "controller" | "system" | "kube"));
            let stems = whole.chain(words).map(squash).filter(is_telling);
            unrendered.stems.extend(stems.filter(|stem| stem == source || !FORGES.contains(&stem.as_str())));
        }
        unrendered
    }

    /// Adds the names that these values mention, and takes name overrides for stems.
    pub fn with_values(mut self, values: &Node) -> UnrenderedSource {
        self.has_values = true;
        self.installs_crds = CRD_SWITCHES.iter().flat_map(|path| values.all(path)).any(Node::is_true);
        // What it is made from is no hint at what it makes.
        let mut values = values.clone();
        for field in ["sourceRef", "repoURL"] {
            if let Some(map) = values.as_map_mut() {
                map.remove(field);
            }
        }
        values.walk(&mut |node| {
            let name = node.as_scalar().filter(|scalar| !node.is_null() && scalar.text.len() < 254);
            self.names.extend(name.map(|scalar| scalar.text.clone()));
            for entry in node.entries() {
                self.names.push(entry.key.clone());
                self.wanted.extend(Wanted::named_by(entry, node));
                if entry.value.get("enabled").is_some() && entry.key.len() > 3 {
                    self.components.push(squash(&entry.key));
                }
                if entry.key.as_bytes().last_chunk::<12>().is_some_and(|end| end.eq_ignore_ascii_case(b"nameoverride"))
                {
                    self.stems.extend(entry.value.non_empty().map(squash));
                }
            }
        });
        self
    }

    /// Like [`UnrenderedSource::could_create`], for an object whose kind is known.
    pub fn could_create_a(&self, group: &str, kind: &str, sought: &Sought) -> bool {
        if self.is_encrypted {
            return group.is_empty() && matches!(kind, "Secret" | "ConfigMap");
        }
        if !self.could_create(sought) && !self.is_component(sought) {
            return false;
        }
        let hints: Option<&[&str]> = match kind {
            "Namespace" if !self.namespace.is_empty() => Some(&["namespace"]),
            _ => RARE_KINDS.iter().find(|(its_group, _)| *its_group == group).map(|(_, hints)| *hints),
        };
        self.is_broken || !self.has_values || hints.is_none_or(|hints| self.hints_at(kind, hints))
    }

    /// Whether it is told to install CRDs, and is named like this group, as `cert-manager` is like `cert-manager.io`.
    pub fn installs_crds_of(&self, group: &str) -> bool {
        self.installs_crds && self.stems.contains(&squash(group.split('.').next().unwrap_or(group)))
    }

    /// Whether the source's name or values mention `kind`, or hold one of `hints` in a short word.
    fn hints_at(&self, kind: &str, hints: &[&str]) -> bool {
        self.stems.iter().chain(&self.names).any(|text| {
            text == kind || (text.len() < 40 && hints.iter().any(|hint| text.to_ascii_lowercase().contains(hint)))
        })
    }

    fn is_component(&self, sought: &Sought) -> bool {
        self.namespace == sought.namespace
            && self.components.iter().any(|component| sought.squashed.starts_with(component.as_str()))
    }

    fn could_be_named(&self, sought: &Sought) -> bool {
        self.stems.iter().any(|stem| sought.squashed.contains(stem.as_str())) || self.mentions(sought.name)
    }

    fn mentions(&self, name: &str) -> bool {
        self.names.iter().any(|known| known == name)
    }

    /// Whether its pods or Services could have a label with this value.
    pub fn could_label(&self, value: &Sought) -> bool {
        let here = self.namespace == value.namespace;
        self.could_create_a("", "Pod", value)
            || (here && !value.squashed.is_empty() && self.stems.iter().any(|stem| stem.contains(&*value.squashed)))
    }

    /// Whether a label's key is named after this source, as `istio` and `strimzi.io/kind` are, in its own namespace.
    pub fn owns_label(&self, namespace: &str, key: &str) -> bool {
        let vendor = key.split(['.', '/']).next().unwrap_or(key);
        self.namespace == namespace && vendor.len() > 3 && self.stems.iter().any(|stem| stem.starts_with(vendor))
    }

    pub fn could_create(&self, sought: &Sought) -> bool {
        let namespace = sought.namespace;
        let here = self.namespace.is_empty() || namespace.is_empty() || self.namespace == namespace;
        if here && self.is_broken {
            return true;
        }
        // A chart writes to another namespace only if its values name it, or to kube-system.
        (here || namespace == "kube-system" || self.mentions(namespace)) && self.could_be_named(sought)
    }
}

/// A name that many sources are asked about.
pub struct Sought<'a> {
    /// Empty for none, and for one that is not known.
    namespace: &'a str,
    pub name: &'a str,
    /// The name as [`squash`] gives it, which is ASCII.
    pub squashed: SmolStr,
}

impl<'a> Sought<'a> {
    pub fn new(namespace: &'a str, name: &'a str) -> Sought<'a> {
        Sought { namespace, name, squashed: squash(name) }
    }
}

/// The words of a text that could be the names of objects.
pub fn possible_names(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '.');
    words.filter(|word| (1..254).contains(&word.len()))
}

fn is_telling(stem: &SmolStr) -> bool {
    stem.len() > 1 && NOISE.split_ascii_whitespace().all(|noise| stem != noise)
}

/// A name in lower case, without what separates words.
pub fn squash(name: &str) -> SmolStr {
    name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}
