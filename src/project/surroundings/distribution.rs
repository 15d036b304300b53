//! What the repository's Talos, kubeadm and k3s config says of a cluster: its service subnet, and the
//! add-ons that it switches off.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use rayon::prelude::*;

use crate::base::config::Subnet;
use crate::base::source::{Files, path};
use crate::base::text::Marks;
use crate::base::workspace::Workspace;
use crate::base::yaml::{self, Node, Spanned};
use crate::model::{self, Index, Maker};
use crate::project::{Project, Target, TargetKind};

/// A cheap test that spares nearly every file the parser.
fn may_describe_a_cluster(text: &str) -> bool {
    static MARKS: LazyLock<Marks> = LazyLock::new(|| {
        Marks::new([
            "serviceSubnet",
            "clusterSvcNets",
            "service-cidr",
            "oreDNS",
            "kubeadm.k8s.io",
            "KubeProxyConfig",
            "/cluster/proxy",
            "\ndisable",
        ])
    });
    MARKS.is_any_in(text) || text.starts_with("disable") || (text.contains(" proxy:") && text.contains(" disabled"))
}

/// Whether the words of `name` are among those of `path`.
pub fn is_named_in(path: &str, name: &str) -> bool {
    let [path, name] = [path, name].map(|text| format!("-{}-", text.replace(['/', '.', '_'], "-")));
    path.contains(&name)
}

pub struct Distribution {
    pub subnets: Vec<Spanned<Subnet>>,
    pub objects: Arc<Index>,
}

pub struct Distributions {
    /// By the names of their targets.
    clusters: Vec<(String, Distribution)>,
    /// For the targets that are no cluster.
    general: Distribution,
}

/// What one file says.
#[derive(Default)]
pub struct Facts {
    path: String,
    subnets: Vec<Spanned<Subnet>>,
    disabled: Vec<&'static str>,
}

impl Distributions {
    /// A file belongs to the cluster that its path names, and to all if it names none.
    pub fn new(project: &Project, all: &[Facts]) -> Distributions {
        let files = &project.workspace.files;
        let clusters: Vec<&Target> = project.targets.iter().filter(|it| it.kind == TargetKind::Cluster).collect();
        let belongs = |path: &str, cluster: &Target| clusters.len() > 1 && is_named_in(path, path::name(&cluster.path));
        let general: Vec<&Facts> =
            all.iter().filter(|it| !clusters.iter().any(|cluster| belongs(&it.path, cluster))).collect();
        let top = |path: &str| path.split('/').next().unwrap_or("").to_owned();
        let talos = project.scan.files.iter().filter(|_| !general.is_empty()).map(|file| files.display(file));
        let talos_directories: BTreeSet<String> =
            talos.map(|path| top(&path)).filter(|it| it.contains("talos")).collect();
        let of = |cluster: &&Target| {
            // `talos-local` beside `talos` is a config of its own, not an addition.
            let has_own_directory = talos_directories.iter().any(|directory| belongs(directory, cluster));
            let own: Vec<&Facts> = all.iter().filter(|facts| belongs(&facts.path, cluster)).collect();
            (cluster.name.clone(), Distribution::of(&own, if has_own_directory { &[] } else { &general }))
        };
        Distributions { clusters: clusters.iter().map(of).collect(), general: Distribution::of(&[], &general) }
    }

    pub fn of(&self, target: &Target) -> &Distribution {
        self.clusters.iter().find(|(name, _)| *name == target.name).map_or(&self.general, |(_, found)| found)
    }
}

impl Distribution {
    fn of(own: &[&Facts], general: &[&Facts]) -> Distribution {
        let deciding = if own.iter().any(|facts| !facts.subnets.is_empty()) { own } else { general };
        let disabled: Vec<&str> = own.iter().chain(general).flat_map(|facts| &facts.disabled).copied().collect();
        let mut objects = Index::default();
        for made in model::distribution::objects(&disabled) {
            objects.add_made_by(Maker::Distribution, made);
        }
        Distribution {
            subnets: deciding.iter().flat_map(|it| it.subnets.clone()).collect(),
            objects: Arc::new(objects),
        }
    }
}

impl Facts {
    /// Of those of `files` that say anything.
    pub fn of_all(workspace: &Workspace, files: &[PathBuf]) -> Vec<Facts> {
        files.par_iter().filter_map(|file| Facts::read(workspace, file)).collect()
    }

    fn read(workspace: &Workspace, place: &Path) -> Option<Facts> {
        let files = &workspace.files;
        let name = path::name(place);
        let is_yaml = name.split('.').skip(1).any(|part| part == "yaml" || part == "yml");
        let mut file = is_yaml.then(|| files.read(place).ok())?.filter(|file| may_describe_a_cluster(&file.text))?;
        // Most of a Jinja template is YAML once its statements are comments.
        if file.text.contains("{%") {
            file = files.add(place.into(), file.text.replace("{%", "#%").into_bytes());
        }
        let mut facts = Facts { path: files.display(place), ..Facts::default() };
        for it in workspace.parse(&file).documents.iter() {
            facts.add(files, &it.data(), true);
        }
        (!facts.subnets.is_empty() || !facts.disabled.is_empty()).then_some(facts)
    }

    fn add(&mut self, files: &Files, document: &Node, is_outermost: bool) {
        let version = document["apiVersion"].text();
        let kind = document["kind"].text();
        if version.starts_with("kubeadm.k8s.io/") {
            self.add_subnets(&document["networking"]["serviceSubnet"]);
            let skips = |phase: &str| document["skipPhases"].items().iter().any(|it| it.text() == phase);
            self.disable("coredns", document["dns"]["disabled"].is_true() || skips("addon/coredns"));
            self.disable("kube-proxy", document["proxy"]["disabled"].is_true() || skips("addon/kube-proxy"));
        } else if version == "v1alpha1" {
            // Newer Talos has a document for each subject.
            let is_off = document["enabled"].as_bool() == Some(false) || document["disabled"].is_true();
            self.add_subnets(&document["serviceSubnets"]);
            self.disable("coredns", kind == "KubeCoreDNSConfig" && is_off);
            self.disable("kube-proxy", kind == "KubeProxyConfig" && is_off);
        } else if kind.is_empty() {
            self.add_talos(&document["cluster"]);
            for operation in document.items().iter() {
                self.add_operation(operation);
            }
            // k3s and RKE2.
            self.add_subnets(&document["service-cidr"]);
            self.disable("coredns", document["disable"].items().iter().any(|it| it.text() == "coredns"));
            // talhelper, whose patches are strings.
            self.add_subnets(&document["clusterSvcNets"]);
            let patches = ["patches.*", "controlPlane.patches.*"].into_iter().flat_map(|path| document.all(path));
            for patch in patches.filter(|_| is_outermost && document.get("clusterName").is_some()) {
                for it in yaml::parse_embedded(files, patch).documents.iter() {
                    self.add(files, &it.data(), false);
                }
            }
        }
    }

    /// `cluster` is that part of a machine config.
    fn add_talos(&mut self, cluster: &Node) {
        self.add_subnets(&cluster["network"]["serviceSubnets"]);
        self.disable("coredns", cluster["coreDNS"]["disabled"].is_true());
        self.disable("kube-proxy", cluster["proxy"]["disabled"].is_true());
    }

    /// One operation of a JSON patch on a machine config.
    fn add_operation(&mut self, operation: &Node) {
        if let Some(path) = operation["path"].text().strip_prefix("/cluster/") {
            let wrap = |inner: Node, key: &str| Node::fields([(key, inner)], operation.span);
            self.add_talos(&path.rsplit('/').take(4).fold(operation["value"].clone(), wrap));
        }
    }

    /// A list, or one string with commas.
    fn add_subnets(&mut self, written: &Node) {
        for node in written.as_list().unwrap_or(std::slice::from_ref(written)) {
            let subnets = node.text().split(',').filter_map(|text| Subnet::try_from(text.to_owned()).ok());
            self.subnets.extend(subnets.map(|value| Spanned { value, span: node.span }));
        }
    }

    fn disable(&mut self, add_on: &'static str, is_disabled: bool) {
        self.disabled.extend(is_disabled.then_some(add_on));
    }
}
