//! An `$imagepolicy` marker names an ImagePolicy that no cluster has.

use crate::analysis::Analysis;
use crate::analysis::image_markers::{self, UnansweredMarker};
use crate::base::diagnostic::Finding;
use crate::base::typo;
use crate::deploy::flux::IMAGE_GROUP;
use crate::model;
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "refs/missing-image-policy",
    page: include_str!("../../../rules/refs/missing-image-policy.md"),
    check: Check::Project(check),
};

fn check(analysis: &Analysis, output: &mut Output) {
    let clusters = image_markers::automating_clusters(analysis.project);
    if clusters.is_empty() {
        return;
    }
    for marker in image_markers::unanswered(analysis.project, &clusters) {
        match &marker.doubt {
            Some(cause) => output.hide(cause, format!("ImagePolicy {}", marker.text), marker.span),
            None => output.add(finding(&clusters, &marker).note("Flux passes over the marker, so the image stays")),
        }
    }
}

fn finding(clusters: &[&Target], UnansweredMarker { text, span, policy, .. }: &UnansweredMarker) -> Finding {
    let Some((namespace, name)) = policy else {
        return Finding::warning(*span, format!("`{text}` is no marker that Flux knows"))
            .key("malformed", &[text])
            .help("write `NAMESPACE:NAME`, perhaps with `:tag`, `:name` or `:digest` after it");
    };
    let title = model::title("ImagePolicy", namespace, name);
    let policies = clusters.iter().flat_map(|cluster| cluster.index.of_kind(IMAGE_GROUP, "ImagePolicy"));
    Finding::warning(*span, format!("this marker names {title}, which no cluster with image automation has"))
        .key("missing", &[&title])
        .grouped_by(&title)
        .external("ImagePolicy", namespace, name)
        .help("add the policy, or remove the marker")
        .maybe_help(typo::did_you_mean(name, policies.map(|policy| policy.name.as_str())))
}
