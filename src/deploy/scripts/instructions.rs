//! Finds the Secrets and ConfigMaps that a Markdown page tells its reader to create.
//!
//! People keep credentials out of git, and write down the command instead. Other kinds do not count: a page that
//! shows how to create a namespace is more often a tutorial than a step of the real deployment.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::creations;
use crate::base::directories;
use crate::base::workspace::Workspace;
use crate::base::yaml::Node;
use crate::deploy::deployer::Procedure;
use crate::lang::markdown;
use crate::model::RuntimeObject;

/// A command up to the end of its line or of its inline code, with the lines that a backslash joins to it.
static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u:\b)kubectl [^`\n]*(?-u:\b)create [^`\n]*(?-u:\b)(secret|configmap|cm) (\\\r?\n|[^`\n])*")
        .expect("the pattern is valid")
});

/// What the reader is to fill in, which a shell would take for two redirections.
static BLANK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"<[^<>\n]+>").expect("the pattern is valid"));

/// None for a file that is no page, or that has no such command.
pub fn read(workspace: &Workspace, path: &Path) -> Option<Procedure> {
    if !markdown::is_page(path) {
        return None;
    }
    let shown = workspace.files.display(path).to_lowercase();
    // Manifests under `docs` are illustrations, but that is where instructions belong.
    if markdown::is_record(&shown) || shown.split('/').any(|part| part != "docs" && directories::is_sample(part)) {
        return None;
    }
    let page = workspace.files.read(path).ok().filter(|page| page.text.contains("kubectl "))?;
    let mut creates = Vec::new();
    for command in COMMAND.find_iter(&page.text) {
        let script = Node::string(BLANK.replace_all(command.as_str(), "$$BLANK"), page.span(command.range()));
        let made = creations::of_run(workspace, |shell| shell.run_string(&script));
        // A page falls behind more easily than a script, so its keys may not be all.
        let named = made.into_iter().filter(|made| !made.name.value.contains('*'));
        creates.extend(named.map(|made| RuntimeObject { open: true, ..made }));
    }
    (!creates.is_empty()).then(|| Procedure::new("page", path.into(), creates))
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    const APP: &str = "#- app/kustomization.yaml\nresources: [pod.yaml]\n#- app/pod.yaml\n\
        apiVersion: v1\nkind: Pod\nmetadata: {name: web, namespace: shop}\nspec:\n  containers:\n  - name: web\n    \
        image: web:1\n    env: [{name: A, valueFrom: {secretKeyRef: {name: token, key: other}}}]\n";

    #[test]
    fn a_page_accounts_for_the_secret_that_it_has_its_reader_create() {
        for page in [
            "| token | `kubectl -n shop create secret generic token --from-literal=url=<your url>` | Alerts |",
            "```console\n$ kubectl create secret -n $NAMESPACE generic token \\\n    --from-file=key.json\n```",
        ] {
            let found = check(&format!("{APP}#- docs/setup.md\n{page}\n"));
            assert!(found.contains("Unchecked page docs/setup.md"), "{found}");
            assert_eq!(found.lines().count(), 1, "{found}");
        }
    }

    #[test]
    fn another_name_or_namespace_or_a_page_about_the_past_does_not() {
        for page in [
            "README.md\n`kubectl -n shop create secret generic tokens`",
            "README.md\n`kubectl -n shop create secret generic <name>`",
            "README.md\n`kubectl -n other create secret generic token`",
            "CHANGELOG.md\n`kubectl -n shop create secret generic token`",
        ] {
            assert!(check(&format!("{APP}#- {page}\n")).contains("refs/missing-secret"), "{page}");
        }
    }
}
