use super::{applied, assert_says, cluster, config_map};

/// An overlay in ./apps, and its base in ./base.
fn overlay() -> String {
    let kustomizations =
        "#- apps/kustomization.yaml\nresources: [../base]\n#- base/kustomization.yaml\nresources: [a.yaml]\n";
    format!("{kustomizations}{}", config_map("base/a.yaml", "a"))
}

fn with_generator(copies: &str, path: &str, files: &str) -> String {
    let generator = format!(
        "#- clusters/prod/generator.yaml
apiVersion: source.extensions.fluxcd.io/v1beta1
kind: ArtifactGenerator
metadata: {{name: split, namespace: flux-system}}
spec:
  sources: [{{alias: repo, kind: GitRepository, name: flux-system}}]
  artifacts: [{{name: apps, copy: [{copies}]}}]
{files}"
    );
    cluster("", &format!("path: {path}, sourceRef: {{kind: ExternalArtifact, name: apps}}"), &generator)
}

#[test]
fn a_base_that_is_ignored_is_one_error_and_is_still_built() {
    let by_file = cluster("", "", &format!("#- .sourceignore\n/*\n!/apps/\n{}", overlay()));
    assert_says(&by_file, &["apps/kustomization.yaml:1 Error[build/missing-file] ../base is not in the artifact"]);
    assert_eq!(applied(&by_file), ["a"]);
    assert_says(
        &cluster("ignore: /base/kustomization.yaml", "", &overlay()),
        &["../base/kustomization.yaml is not in"],
    );
    assert_says(&cluster("ignore: '!/base'", "", &format!("#- .sourceignore\n/base\n{}", overlay())), &[]);
}

#[test]
fn a_path_that_is_ignored_is_not_found() {
    let project = cluster("ignore: /apps", "", &config_map("apps/a.yaml", "a"));
    assert_says(
        &project,
        &["./apps is not in the artifact of GitRepository flux-system/flux-system: its `ignore` has `/apps`"],
    );
}

#[test]
fn a_later_pattern_brings_a_part_of_an_ignored_directory_back() {
    let files = config_map("apps/a/b/kept.yaml", "kept") + &config_map("apps/a/gone.yaml", "gone");
    assert_eq!(applied(&cluster("", "", &format!("#- .sourceignore\n/apps/a/\n!/apps/a/b/\n{files}"))), ["kept"]);
}

#[test]
fn an_ignored_kustomization_file_makes_flux_generate_one() {
    let files = format!("#- apps/kustomization.yaml\nresources: []\n{}", config_map("apps/a.yaml", "a"));
    assert_eq!(applied(&cluster("ignore: kustomization.yaml", "", &files)), ["a"]);
}

#[test]
fn the_default_patterns_hold_only_while_there_is_no_other() {
    let image = "#- apps/kustomization.yaml\nnamespace: default\nconfigMapGenerator: [{name: a, files: [a.png]}]\n#- apps/a.png\nx\n";
    assert_says(&cluster("", "", image), &["Error[build/missing-file] a.png is not in the artifact"]);
    assert_says(&cluster("ignore: /docs", "", image), &[]);
    let rules = format!("#- apps/.sops.yaml\ncreation_rules: []\n{}", config_map("apps/a.yaml", "a"));
    assert_says(&cluster("", "", &rules), &[]);
    assert_says(
        &cluster("", "", &format!("#- docs/.sourceignore\nx\n{rules}")),
        &["apps/.sops.yaml:1 Error[build/invalid]"],
    );
}

#[test]
fn a_sparse_checkout_has_only_its_directories() {
    assert_says(&cluster("sparseCheckout: [./apps]", "", &overlay()), &["it lies outside `sparseCheckout`"]);
    let unread_ignore_file = format!("#- .sourceignore\n/base\n{}", overlay());
    assert_says(&cluster("sparseCheckout: [apps, base]", "", &unread_ignore_file), &[]);
    assert_says(&cluster("sparseCheckout: [apps, base, gone]", "", &overlay()), &["gone does not exist"]);
}

#[test]
fn what_an_included_repository_holds_is_unchecked() {
    let include = "include: [{repository: {name: flux-system}, toPath: vendor/library}]";
    let files = "#- apps/kustomization.yaml\nresources: [../vendor/library/web]\n";
    assert_says(&cluster(include, "", files), &["Unchecked ../vendor/library/web of GitRepository"]);
    assert_says(&cluster(include, "path: ./vendor", ""), &["Unchecked Kustomization flux-system/apps"]);
    assert_says(&cluster("", "", files), &["../vendor/library/web does not exist"]);
}

#[test]
fn a_submodule_needs_recursion_and_is_unchecked_until_it_is_checked_out() {
    let modules = "#- .gitmodules\n[submodule \"shared\"]\n\tpath = base\n";
    let absent = format!("{modules}#- apps/kustomization.yaml\nresources: [../base]\n");
    assert_says(&cluster("recurseSubmodules: true", "", &absent), &["the submodule base is not checked out"]);
    assert_says(&cluster("", "", &absent), &["it lies in a submodule", "Unchecked the submodule base"]);
    let present = format!("{modules}{}", overlay());
    assert_says(&cluster("recurseSubmodules: true", "", &present), &[]);
    assert_says(&cluster("", "", &present), &["it lies in a submodule"]);
}

#[test]
fn a_generated_artifact_has_only_what_is_copied() {
    let apps = "{from: '@repo/apps/**', to: '@artifact/apps/'}";
    assert_says(&with_generator(apps, "./apps", &overlay()), &["../base is not in the artifact of ExternalArtifact"]);
    assert_says(
        &with_generator(&format!("{apps}, {{from: '@repo/base', to: '@artifact/'}}"), "./apps", &overlay()),
        &[],
    );
    assert_says(&with_generator(apps, "./other", &overlay()), &["./other is not in the artifact"]);
    let with_a_typo = format!("{apps}, {{from: '@repo/bsae/**', to: '@artifact/base/'}}");
    assert_says(
        &with_generator(&with_a_typo, "./apps", &overlay()),
        &["@repo/bsae/** matches no file", "Unchecked ../base"],
    );
}

#[test]
fn a_generated_artifact_has_its_own_layout() {
    let files = overlay().replace("#- base/", "#- shared/v2/");
    let copies = "{from: '@repo/apps/**', to: '@artifact/prod/'}, {from: '@repo/shared/v2/**', to: '@artifact/base/'}";
    assert_says(&with_generator(copies, "./prod", &files), &[]);
    assert_eq!(applied(&with_generator(copies, "./prod", &files)), ["a"]);
    // A directory without a pattern goes into its destination, as with `cp -r`.
    let nested = with_generator("{from: '@repo/base/', to: '@artifact/base/'}", "./base", &overlay());
    assert_eq!(applied(&nested), ["a"]);
    assert_says(&nested.replace("path: ./base", "path: ./base/base"), &[]);
}

#[test]
fn a_generator_leaves_out_what_it_excludes() {
    let files = format!("#- apps/tests/values.yaml\nreplicas: 1\n{}", config_map("apps/a.yaml", "a"));
    let project = |exclude: &str| {
        with_generator(&format!("{{from: '@repo/apps/**', to: '@artifact/', exclude: ['{exclude}']}}"), "./", &files)
    };
    for exclude in ["values.yaml", "apps/tests/**", "tests/*.yaml"] {
        assert_says(&project(exclude), &[]);
    }
    let older = format!("#- .seaworthy.yaml\nflux: '2.8'\n{}", project("tests/*.yaml"));
    assert_says(&older, &["apps/tests/values.yaml:1 Error[build/invalid]"]);
}

#[test]
fn a_component_must_be_local_and_relative() {
    let project = cluster("", "components: [/extras]", &config_map("apps/a.yaml", "a"));
    assert_says(&project, &["Error[build/invalid] Flux takes only a local, relative path"]);
}
