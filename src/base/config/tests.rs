//! The spellings that the config, contracts and policies take, and the words of their errors.

use super::Config;
use crate::base::source::File;
use crate::base::yaml;
use crate::testing;

fn read(text: &str) -> Result<Config, String> {
    let root = yaml::own_file(&File::detached(text)).map_err(|finding| finding.message)?;
    yaml::deserialize(&root).map_err(|finding| finding.message)
}

/// All that a config says, without the places where it says so.
fn meaning(text: &str) -> String {
    let config = read(text).unwrap_or_else(|error| panic!("{text}: {error}"));
    regex::Regex::new(r"span: Span \{[^}]*\}").unwrap().replace_all(&format!("{config:?}"), "").into_owned()
}

#[test]
fn ordinary_spellings_mean_what_the_plain_one_means() {
    let row = |open: &str| format!("madeAtRunTime: {{by: A, makes: Secret, name: , open: {open}}}");
    let groups: &[&[&str]] = &[
        &["version: 1", "version: \"1\"", "version: 1.0", "version: v1"],
        &["kubernetes: '1.30'", "kubernetes: 1.30", "kubernetes: v1.30.2", "kubernetes: 1.30.x"],
        &["exclude: [a/**]", "exclude: a/**", "exclude: ./a/**"],
        &["names: {Argo CD: [ArgoCD]}", "names: {Argo CD: ArgoCD}"],
        &["schemas: [{path: crds}]", "schemas: crds", "schemas: {path: crds}"],
        &["rules: {refs: off}", "rules: {refs: false}", "rules: {refs: 'OFF'}", "rules: {refs: no}"],
        &["rules: {refs: warning}", "rules: {refs: Warning}", "rules: {refs: warn}"],
        &["", "version:\nexclude:\nrules:\nserviceSubnet:\nvendor:", "kustomize:", "kustomize:\n  loadRestrictor:"],
        &[&row("true"), &row("yes"), &row("'True'")],
        &[&row("false"), &row("off"), &row("")],
    ];
    for group in groups {
        for text in &group[1..] {
            assert_eq!(meaning(text), meaning(group[0]), "{text}");
        }
    }
    assert_eq!(read("kubernetes: 1.30").unwrap().kubernetes, Some(super::Version(1, 30)));
    assert_eq!(read("rules: {refs: false}").unwrap().level("refs/missing-secret"), Some(None));
}

#[test]
fn errors_use_the_words_of_the_file() {
    let errors = [
        ("version: two", "this seaworthy reads format version 1, not two"),
        ("version: [1]", "expected a string, found a list"),
        ("rules: {refs: }", "expected one of off, note, warn, warning, error, found nothing"),
        ("rules: {refs: {error: 3}}", "this kind of value does not belong here"),
        ("rules: [refs]", "expected a map, found a list"),
        ("madeAtRunTime: [{by: A, makes: B, open: maybe}]", "expected `true` or `false`, found a string"),
    ];
    for (text, expected) in errors {
        assert_eq!(read(text).unwrap_err(), expected, "{text}");
    }
}

#[test]
fn contracts_and_policies_take_the_same_spellings() {
    let project = "\
#- .seaworthy.yaml
{settings: contract.yaml, policies: policies.yaml}
#- contract.yaml
version: '1'
targets:
closed: no
settings:
  - {object: ConfigMap/web, key: absent, optional: 'yes'}
  - {object: ConfigMap/web, key: timeout, format: Duration}
#- policies.yaml
version: '1'
policies: {id: never, severity: Error, exclude: , match: {kinds: ConfigMap, names: }, expression: false, message: no}
#- web.yaml
{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {timeout: soon}}
";
    let found = testing::check(project);
    let lines: Vec<&str> = found.lines().filter(|line| !line.starts_with(' ')).collect();
    assert!(lines.len() == 2 && lines.iter().all(|line| line.starts_with("web.yaml:1")), "{found}");
    assert!(found.contains("Error[policy/never]") && found.contains("a duration"), "{found}");
}
