//! Tests that span several of the `refs/` rules.

mod existence;
mod ports;
mod typos;

const CLUSTER: &str = "#- clusters/prod/sync.yaml\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n\
    metadata: {name: apps, namespace: flux-system}\nspec: {path: apps, interval: 1m, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}\n#- apps/all.yaml\n";

/// What a Service without a selector needs.
fn endpoints(name: &str) -> String {
    format!("---\n{{apiVersion: v1, kind: Endpoints, metadata: {{name: {name}, namespace: default}}}}\n")
}

fn object(api_version: &str, kind: &str, name: &str, spec: &str) -> String {
    format!(
        "---\n{{apiVersion: {api_version}, kind: {kind}, metadata: {{name: {name}, namespace: default}}, spec: {{{spec}}}}}\n"
    )
}
