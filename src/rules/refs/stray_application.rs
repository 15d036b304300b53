//! An Application of the project `default` lies outside the namespace of Argo CD.
//!
//! Argo CD makes that project without `sourceNamespaces`, so it takes no Application from elsewhere:
//! `IsAppNamespacePermitted` in pkg/apis/application/v1alpha1/app_project_types.go, at 37ee009.

use rustc_hash::FxHashSet;

use crate::analysis::build_options;
use crate::base::diagnostic::{Assumption, Finding, Unchecked};
use crate::deploy::argo::GROUP;
use crate::kube::placeholder::is_literal_name;
use crate::model::{Index, Object};
use crate::project::{Project, Target};
use crate::rules::Output;

/// A namespace whose name has one of these may well have an Argo CD of its own.
const HOME_WORDS: [&str; 2] = ["argo", "gitops"];
/// Where Argo CD and OpenShift GitOps install themselves.
const USUAL_HOMES: [&str; 2] = ["argocd", "openshift-gitops"];
const ADMITTED: &str = "the repository sets `sourceNamespaces`, perhaps for the project `default`";
const UNSEEN: &str = "no manifest shows an Argo CD in that namespace";

pub fn check(project: &Project, target: &Target, output: &mut Output) {
    // The namespaces of a chart that nothing installs are a guess.
    let is_placed = |application: &&Object| {
        is_literal_name(&application.namespace)
            && !target.units[application.unit].assumptions.iter().any(Assumption::is_about_defaults)
    };
    let applications: Vec<&Object> = target.index.of_kind(GROUP, "Application").filter(is_placed).collect();
    let Some(first) = applications.first() else { return };
    let mut homes = namespaces_with_argo_cd(&target.index);
    if homes.is_empty() {
        // Nothing here speaks against the one namespace that all Applications have, and its name speaks for it.
        if may_be_a_home(first) && applications.iter().all(|application| application.namespace == first.namespace) {
            return;
        }
        homes.extend(USUAL_HOMES);
    }
    let (at_home, mut strays): (Vec<&Object>, Vec<&Object>) =
        applications.into_iter().partition(|application| homes.contains(application.namespace.as_str()));
    strays.retain(|application| matches!(application.spec()["project"].text(), "" | "default"));
    let is_admitted = !strays.is_empty() && build_options::argo_admits_other_namespaces(project);
    let mut listed = FxHashSet::default();
    for stray in strays {
        if let Some(usual) = at_home.first().filter(|_| !is_admitted && !may_be_a_home(stray)) {
            output.add(finding(stray, usual));
        } else if listed.insert(&stray.namespace) {
            output.unchecked.push(unchecked(stray, if is_admitted { ADMITTED } else { UNSEEN }));
        }
    }
}

fn may_be_a_home(application: &Object) -> bool {
    HOME_WORDS.iter().any(|word| application.namespace.contains(word))
}

fn unchecked(application: &Object, reason: &str) -> Unchecked {
    Unchecked {
        what: format!("whether Argo CD takes the Applications in namespace {}", application.namespace),
        reason: reason.to_owned(),
        remedy: "give those Applications a project whose manifest admits their namespace",
        span: application.span(),
    }
}

fn namespaces_with_argo_cd(index: &Index) -> FxHashSet<&str> {
    let own_kinds = ["AppProject", "ArgoCD"].into_iter().flat_map(|kind| index.of_kind(GROUP, kind));
    let of_manifests = own_kinds.chain(index.manifests_named("argocd-cm")).map(|object| object.namespace.as_str());
    let charts = index.unrendered().iter().filter(|source| source.stems.iter().any(|stem| stem.contains("argocd")));
    of_manifests.chain(charts.map(|source| source.namespace.as_str())).collect()
}

fn finding(application: &Object, usual: &Object) -> Finding {
    let namespace = &application.namespace;
    let message =
        format!("{} lies in the namespace {namespace}, which the project default does not permit", application.title());
    let span = application.node["metadata"].span_of("namespace").or(application.span());
    Finding::warning(span, message)
        .about(application.subject())
        .key("own-namespace", &[""])
        .grouped_by(format!("default own-namespace {namespace}"))
        .caption("Argo CD does not sync it there")
        .label(usual.span(), format!("this one is in namespace {}", usual.namespace))
        .note("unless another Argo CD runs in that namespace")
        .help(format!("write `namespace: {}`; `destination.namespace` says where its objects go", usual.namespace))
        .mendable()
}
