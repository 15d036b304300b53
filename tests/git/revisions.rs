//! How the old side is read.

use std::fs;

use crate::{Repository, SHOP, expect};

const NOTHING: &[&str] = &["No changes in", "status 0"];

#[test]
#[ignore = "needs git"]
fn staged_unstaged_and_untracked_changes_show_and_nothing_is_written() {
    let repository = Repository::new(SHOP);
    repository.expect("diff HEAD", NOTHING);
    repository.git("rm -q base/claim.yaml");
    repository.edit("base/kustomization.yaml", "claim.yaml", "néw file.yaml");
    repository.write("base/néw file.yaml", "{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}");
    let state = || (fs::read(repository.root.join(".git/index")).unwrap(), repository.git("count-objects"));
    let before = state();
    let parts =
        ["- PersistentVolumeClaim data", "+ ServiceAccount web", "hazard[removed-claim]", "in dev, prod", "status 0"];
    repository.expect("diff HEAD", &parts);
    assert!(state() == before);
    repository
        .expect("diff HEAD --target prod --fail-on hazard", &["1 added, 1 removed, 0 changed in 1 of 1", "status 1"]);
    repository.expect("diff HEAD --fail-on rights", &["status 0"]);
    repository.expect("diff HEAD --target prd", &["did you mean `prod`?", "status 2"]);
    fs::remove_file(repository.root.join("base/néw file.yaml")).unwrap();
    repository.expect("diff HEAD", &["it does not build", "status 1"]);
}

#[test]
#[ignore = "needs git"]
fn since_reports_what_a_base_breaks_in_an_overlay_and_not_what_only_moved() {
    let repository = Repository::new(SHOP);
    repository.expect("lint", &["1 error,", "status 1"]);
    repository.edit("dev/kustomization.yaml", "patches:", "\n# Two lines down.\npatches:");
    fs::rename(repository.root.join("dev"), repository.root.join("staging")).unwrap();
    repository.expect("lint --since HEAD", &["0 errors", "status 0"]);
    repository.edit("base/settings.yaml", "mode:", "pace:");
    repository.expect("lint --since HEAD", &["prod/kustomization.yaml:4", "1 error,", "status 1"]);
    repository.expect("lint --since HEAD -", &["cannot be combined", "status 2"]);
}

#[test]
#[ignore = "needs git"]
fn a_project_in_a_subdirectory_has_the_old_sides_own_config() {
    let repository = Repository::new("#- README.md\n");
    for (name, text) in crate::common::sections(SHOP, "#- ") {
        repository.write(&format!("deploy/k8s/{name}"), &text);
    }
    repository.write("deploy/k8s/.seaworthy.yaml", "rules: {patch: off}\n");
    repository.expect("diff HEAD deploy/k8s --target prod", &["target prod: kustomization, new, 0 -> 2 objects"]);
    repository.commit();
    repository.write("deploy/k8s/.seaworthy.yaml", "exclude: [prod]\n");
    repository.expect("lint deploy/k8s --since HEAD", &["dev/kustomization.yaml:4", "status 1"]);
    repository.expect("diff HEAD deploy/k8s", NOTHING);

    // As a hook of a linked work tree is run.
    repository.edit("deploy/k8s/base/settings.yaml", "fast", "slow");
    let mut command = repository.command(env!("CARGO_BIN_EXE_seaworthy"));
    command.current_dir(repository.root.join("deploy/k8s/base")).env("GIT_DIR", repository.root.join(".git"));
    expect(command.args(["diff", "HEAD"]).output().unwrap(), &["data.mode: fast -> slow"]);

    repository.write("deploy/k8s/.seaworthy.yaml", "exclud: [prod]\n");
    repository.commit();
    repository.write("deploy/k8s/.seaworthy.yaml", "exclude: [prod]\n");
    repository.expect("diff HEAD deploy/k8s", &["warning: .seaworthy.yaml of HEAD cannot be used", "No changes"]);
}

#[test]
#[ignore = "needs git"]
fn the_old_side_has_its_own_lock() {
    use sha2::{Digest, Sha256};
    let repository = Repository::new("#- app/kustomization.yaml\nresources: ['https://files.example.com/app.yaml']\n");
    let pin = |mode: &str| {
        let text = format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: remote}}, data: {{mode: {mode}}}}}");
        let sum = data_encoding::HEXLOWER.encode(&Sha256::digest(&text));
        repository.write(&format!(".git/sources/sha256-{sum}"), &text);
        let source = format!("{{kind: file, url: 'https://files.example.com/app.yaml', digest: 'sha256:{sum}'}}");
        repository.write("seaworthy.lock", &format!("version: 1\nsources: [{source}]\n"));
    };
    pin("fast");
    repository.expect("diff HEAD --vendor .git/sources", &["No changes in 1 target with 1 object"]);
    repository.commit();
    pin("slow");
    repository.expect("diff HEAD --vendor .git/sources", &["data.mode: fast -> slow"]);
}

#[test]
#[cfg(unix)]
#[ignore = "needs git"]
fn links_lead_where_they_led_then() {
    let link = |repository: &Repository, target: &str| {
        let _ = fs::remove_file(repository.root.join("prod/shared"));
        std::os::unix::fs::symlink(target, repository.root.join("prod/shared")).unwrap();
    };
    let repository = Repository::new(SHOP);
    repository.write("prod/kustomization.yaml", "resources: [shared]\n");
    link(&repository, "../base");
    repository.commit();
    repository.edit("base/settings.yaml", "fast", "slow");
    repository.expect("diff HEAD --target prod", &["data.mode: fast -> slow"]);

    let outside = crate::common::project("#- kustomization.yaml\nconfigMapGenerator: [{name: outside}]\n");
    link(&repository, outside.path().to_str().unwrap());
    repository.commit();
    link(&repository, "../base");
    let text = repository.expect("diff HEAD --target prod", &["lies outside the project", "0 -> 2 objects"]);
    assert!(!text.contains("ConfigMap outside"), "{text}");
}

#[test]
#[ignore = "needs git"]
fn ignored_files_line_ends_and_attributes_change_nothing() {
    let source = Repository::new(
        "#- .gitignore\nlocal.env\n#- .gitattributes\n* export-ignore\n*.ini eol=crlf\n#- app/app.ini\na=1\n#- app/kustomization.yaml\n\
         configMapGenerator: [{name: a, envs: [local.env], files: [app.ini]}]\n",
    );
    let repository = source.clone_with("--no-tags");
    repository.write("app/local.env", "A=1\n");
    repository.write(".gitignore", "local.env\nout/\n");
    repository.write("out/rendered.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: a}}");
    repository.expect("diff HEAD", &["No changes in 1 target with 1 object"]);
}

#[test]
#[ignore = "needs git"]
fn a_submodule_is_read_at_its_old_commit() {
    let library = Repository::new(SHOP);
    let repository = Repository::new("#- app/kustomization.yaml\nresources: [../lib/base]\n");
    repository.git(&format!("submodule -q add file://{} lib", library.root.display()));
    repository.commit();
    repository.expect("diff HEAD", NOTHING);
    repository.edit("lib/base/settings.yaml", "fast", "slow");
    repository.git("-C lib commit -q -a -m slow");
    repository.commit();
    repository.expect("diff HEAD~ --target app", &["data.mode: fast -> slow"]);
}

#[test]
#[ignore = "needs git"]
fn three_dots_leave_out_what_the_other_branch_did_since() {
    let repository = Repository::new(SHOP);
    repository.git("branch work");
    repository.edit("base/settings.yaml", "fast", "slow");
    repository.commit();
    repository.git("checkout -q work");
    repository.expect("diff main", &["slow -> fast"]);
    repository.expect("diff main...", NOTHING);
    repository.expect("diff main..work", &["is a range", "status 2"]);
}

#[test]
#[ignore = "needs git"]
fn a_revision_that_cannot_be_read_gets_a_clear_message() {
    let repository = Repository::new(SHOP);
    repository.git("branch release");
    repository.edit("base/settings.yaml", "fast", "slow");
    repository.commit();
    repository.git("config uploadpack.allowFilter true");
    let shallow = repository.clone_with("--depth=1");
    let partial = repository.clone_with("--filter=blob:none");
    for command in ["diff ", "lint --since="] {
        repository.expect(&format!("{command}mian"), &["no revision `mian`; did you mean `main`?", "status 2"]);
        repository.expect(&format!("{command}HEAD:base"), &["no revision", "status 2"]);
        shallow.expect(&format!("{command}HEAD~1"), &["shallow clone", "fetch-depth: 0", "status 2"]);
        partial.expect(&format!("{command}release"), &["did you mean `origin/release`?", "status 2"]);
        partial.expect(&format!("{command}HEAD~1"), &["partial clone", "status 2"]);
    }
    repository.expect("lint --since=--all", &["no revision `--all`", "status 2"]);
    fs::remove_dir_all(repository.root.join(".git")).unwrap();
    repository.expect("diff HEAD", &["is not in a git repository", "status 2"]);
    repository.git("init -q");
    repository.expect("lint --since HEAD", &["1 error,", "status 1"]);
}
