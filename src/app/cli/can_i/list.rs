//! `can-i --list`: the table of `kubectl auth can-i --list`, with where each row comes from.

use std::collections::{BTreeMap, BTreeSet};

use super::Question;
use crate::app::cli::listing;
use crate::base::wording;
use crate::base::yaml::Node;
use crate::model::Index;
use crate::model::rbac::{self, Grant, Request, Rights};

const COLUMNS: [&str; 5] = ["Resources", "Non-Resource URLs", "Resource Names", "Verbs", "Granted By"];

/// The first three cells of a row. Rows sort by them, with resources before URLs.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Scope {
    is_url: bool,
    resource: String,
    urls: String,
    names: String,
}

#[derive(Default)]
struct Row<'a> {
    verbs: BTreeSet<&'a str>,
    bindings: BTreeSet<String>,
}

impl Question<'_> {
    pub(super) fn list(&self, index: &Index) -> Vec<String> {
        let rights = Rights::of(index, &self.subject);
        let place = Request { namespace: self.namespace().map(Into::into), ..Request::default() };
        let mut rows: BTreeMap<Scope, Row> = BTreeMap::new();
        for grant in rights.grants.iter().filter(|grant| rbac::reaches(grant.binding, &place)) {
            for scope in scopes(grant) {
                let row = rows.entry(scope).or_default();
                row.verbs.extend(listed(grant.rule, "verbs"));
                row.bindings.insert(format!("{}{}", grant.binding.title(), self.place_of(grant.binding.span())));
            }
        }
        let mut table = vec![COLUMNS.map(str::to_owned).to_vec()];
        for (scope, row) in rows {
            let verbs = format!("[{}]", Vec::from_iter(row.verbs).join(" "));
            table.push(vec![scope.resource, scope.urls, scope.names, verbs, wording::list(row.bindings)]);
        }
        let mut lines = listing::align(&table, "   ");
        lines.extend(rights.unknown.iter().map(|unknown| format!("There may be more: {}", self.explain(unknown))));
        lines
    }
}

fn listed<'a>(rule: &'a Node, field: &str) -> Vec<&'a str> {
    rule[field].items().iter().map(Node::text).collect()
}

fn scopes(grant: &Grant) -> Vec<Scope> {
    let names = format!("[{}]", listed(grant.rule, "resourceNames").join(" "));
    let mut scopes = Vec::new();
    for group in listed(grant.rule, "apiGroups") {
        for resource in listed(grant.rule, "resources") {
            let (name, subresource) = resource.split_at(resource.find('/').unwrap_or(resource.len()));
            let dot = if group.is_empty() { "" } else { "." };
            let resource = format!("{name}{dot}{group}{subresource}");
            scopes.push(Scope { is_url: false, resource, urls: "[]".to_owned(), names: names.clone() });
        }
    }
    // Only a ClusterRoleBinding grants URLs.
    if grant.namespace().is_none() {
        for url in listed(grant.rule, "nonResourceURLs") {
            scopes.push(Scope {
                is_url: true,
                resource: String::new(),
                urls: format!("[{url}]"),
                names: names.clone(),
            });
        }
    }
    scopes
}
