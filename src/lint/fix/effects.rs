//! Compares a project before and after some fixes, to find those that do harm.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;

use super::Candidate;
use crate::analysis::Analysis;
use crate::base::diagnostic::{Safety, Severity};
use crate::model::{Object, rbac};

const SYNTAX_RULE: &str = "build/invalid-yaml";

/// What no fix may add to.
#[derive(Default)]
pub struct Effects {
    /// How many places of each file cannot be parsed.
    syntax_errors: BTreeMap<PathBuf, usize>,
    /// How many errors the schemas find in each file.
    schema_errors: BTreeMap<PathBuf, usize>,
    /// What each role and binding grants.
    grants: ByObject,
    /// Whose rights each workload or deployer uses.
    identities: ByObject,
}

/// Texts to compare, by the name of a target and the title of an object.
type ByObject = BTreeMap<(String, String), BTreeSet<String>>;

#[derive(Clone, Copy)]
pub enum Harm {
    BreaksSyntax,
    BreaksSchema,
    ChangesRights,
}

impl fmt::Display for Harm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Harm::BreaksSyntax => "the file would no longer parse",
            Harm::BreaksSchema => "other fields would have to change with it",
            Harm::ChangesRights => "it would change who may do what",
        })
    }
}

impl Effects {
    pub fn of(analysis: &Analysis) -> Effects {
        let project = analysis.project;
        let mut effects = Effects::default();
        let report = crate::lint::lint_with(analysis, |rule| rule == SYNTAX_RULE || rule.starts_with("schema/"));
        for reported in &report.findings {
            let Some(file) = project.workspace.files.of(reported.finding.span) else { continue };
            if reported.rule == SYNTAX_RULE {
                *effects.syntax_errors.entry(file.path.clone()).or_default() += 1;
            } else if reported.finding.severity == Severity::Error {
                *effects.schema_errors.entry(file.path.clone()).or_default() += 1;
            }
        }
        for target in project.targets.iter().filter(|target| target.is_in_use()) {
            for object in target.index.objects() {
                if let Some(grant) = grant_of(object) {
                    effects.grants.entry((target.name.clone(), object.title())).or_default().insert(grant);
                }
                if let Some(identity) = identity_of(object) {
                    effects
                        .identities
                        .entry((target.name.clone(), object.title()))
                        .or_default()
                        .insert(identity.to_owned());
                }
            }
        }
        effects
    }

    /// What is worse here than `before`. `fixes` are what lies between the two.
    ///
    /// No fix may change what a role or binding grants. A guess may not add one either, or choose an identity.
    /// A safe fix may, since it only lets a build succeed with what its author wrote.
    pub fn harm(&self, before: &Effects, fixes: &[Candidate]) -> Option<Harm> {
        if self.syntax_errors.iter().any(|(file, count)| Some(count) > before.syntax_errors.get(file)) {
            return Some(Harm::BreaksSyntax);
        }
        let mut guesses = fixes.iter().filter(|fix| fix.safety == Safety::Unsafe);
        let mut guessed_in = guesses.clone().flat_map(|fix| &fix.edits).map(|(file, _)| &file.path);
        if guessed_in.any(|file| self.schema_errors.get(file) > before.schema_errors.get(file)) {
            return Some(Harm::BreaksSchema);
        }
        let is_guess = guesses.next().is_some();
        let changes_rights = has_grown(&self.grants, &before.grants, is_guess)
            || (is_guess && has_grown(&self.identities, &before.identities, true));
        changes_rights.then_some(Harm::ChangesRights)
    }
}

/// Whether an object has a text that it did not have. An object that is new counts if `counts_new` says so.
fn has_grown(now: &ByObject, then: &ByObject, counts_new: bool) -> bool {
    now.iter().any(|(key, texts)| then.get(key).map_or(counts_new, |earlier| !texts.is_subset(earlier)))
}

fn grant_of(object: &Object) -> Option<String> {
    if object.group != rbac::GROUP {
        return None;
    }
    let mut parts =
        ["rules", "aggregationRule", "roleRef", "subjects"].map(|field| object.node[field].to_json()).to_vec();
    if object.kind == "ClusterRole" {
        // Labels add its rules to other roles.
        parts.push(object.node["metadata"]["labels"].to_json());
    }
    Some(serde_json::Value::Array(parts).to_string())
}

fn identity_of(object: &Object) -> Option<&str> {
    let of_pod = object.pod().and_then(|pod| pod.service_account()?.non_empty());
    of_pod.or_else(|| ["serviceAccountName", "project"].iter().find_map(|field| object.spec()[*field].non_empty()))
}
