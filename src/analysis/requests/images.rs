//! What well-known images and flags ask of the API server, by the table `rules/tables/images.yaml`.

use std::sync::LazyLock;

use serde::Deserialize;

use super::Need;
use super::container::{Container, Setting};
use crate::base::config::Many;
use crate::base::yaml;
use crate::kube::kinds;
use crate::lang::shell::UNKNOWN;
use crate::model::rbac::{Request, or_unknown};

/// The table explains each field.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Row {
    images: Many<String>,
    since: Option<String>,
    when: Many<String>,
    at: Many<String>,
    each: Option<String>,
    namespace: Many<String>,
    needs: Vec<NeedRow>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct NeedRow {
    verbs: Many<String>,
    of: Many<String>,
    name: Option<String>,
    only: Option<String>,
    if_allowed: Option<String>,
    effect: Option<String>,
}

static TABLE: LazyLock<Vec<Row>> = LazyLock::new(|| yaml::table(include_str!("../../../rules/tables/images.yaml")));

/// What one row of the table asks of a container.
pub struct Implied {
    /// The flag that asks for it. None if the image does.
    pub flag: Option<Setting>,
    pub needs: Vec<Need>,
}

/// Whether a row may apply, as far as that is known without the container's variables and files.
pub fn may_imply(image: &str, mut arguments: impl Iterator<Item = impl AsRef<str>>) -> bool {
    let may_elect = |argument: &str| argument.contains("leader-elect") || argument.starts_with("--config");
    is_known(image) || arguments.any(|argument| may_elect(argument.as_ref()))
}

pub fn is_known(image: &str) -> bool {
    TABLE.iter().any(|row| row.names(image))
}

pub fn implied(container: &Container) -> Vec<Implied> {
    if container.has_kubeconfig() {
        return Vec::new();
    }
    let rows = TABLE.iter().filter(|row| row.applies_to(container));
    let all = rows.map(|row| {
        let flags = row.at.iter().flat_map(|flag| container.values(flag));
        let is_asked_for = |flag: &Setting| row.when.iter().any(|test| test.contains(&format!("={}", flag.text)));
        Implied { flag: flags.min_by_key(|flag| !is_asked_for(flag)), needs: row.needs(container) }
    });
    all.filter(|implied| !implied.needs.is_empty()).collect()
}

impl Row {
    /// `image` is without its tag.
    fn names(&self, image: &str) -> bool {
        let is_end =
            |name: &String| image.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'));
        self.images.iter().any(is_end)
    }

    fn applies_to(&self, container: &Container) -> bool {
        let version = numbers(container.tag);
        (self.images.is_empty() || self.names(container.image))
            && self.since.as_ref().is_none_or(|since| may_be_at_least(&version, &numbers(since)))
            && self.when.iter().all(|condition| container.meets(condition))
    }

    fn needs(&'static self, container: &Container) -> Vec<Need> {
        let listed = self.each.iter().flat_map(|flag| container.values(flag));
        let listed: Vec<String> = listed.filter_map(|item| built_in_resource(&item.text)).collect();
        let mut needs = Vec::new();
        for namespace in self.namespaces(container) {
            for row in &self.needs {
                let name = row.name.as_ref().and_then(|flag| container.values(flag).pop());
                let name = name.as_ref().map_or(UNKNOWN, |name| &name.text);
                for of in row.of.iter().chain(&listed) {
                    needs.extend(row.verbs.iter().map(|verb| need(row, verb, of, namespace.as_deref(), name)));
                }
            }
        }
        needs
    }

    /// None stands for the whole cluster.
    fn namespaces(&self, container: &Container) -> Vec<Option<String>> {
        for source in self.namespace.iter() {
            let named = match source.as_str() {
                "cluster" => break,
                "own" => return vec![Some(or_unknown(container.namespace).to_owned())],
                "any" => return vec![Some(UNKNOWN.to_owned())],
                _ => container.values(source),
            };
            if named.iter().any(|namespace| namespace.text == "ALL") {
                break;
            }
            if !named.is_empty() {
                return named.iter().map(|namespace| Some(or_unknown(&namespace.text).to_owned())).collect();
            }
        }
        vec![None]
    }
}

fn need(row: &'static NeedRow, verb: &str, of: &str, namespace: Option<&str>, name: &str) -> Need {
    let any_of: Vec<Request> = of.split('|').map(|resource| request(verb, resource, namespace, name)).collect();
    let if_allowed = row.if_allowed.as_ref().map(|verb| Request {
        verb: verb.into(),
        name: Some(UNKNOWN.into()),
        ..any_of[0].clone()
    });
    Need { any_of, if_allowed, only: row.only.as_deref(), effect: row.effect.as_deref(), or_holding: None }
}

/// `resource` is `RESOURCE[.GROUP][/SUBRESOURCE]`.
fn request(verb: &str, resource: &str, namespace: Option<&str>, name: &str) -> Request {
    let (resource, subresource) = resource.split_at(resource.find('/').unwrap_or(resource.len()));
    let (plural, group) = resource.split_once('.').unwrap_or((resource, ""));
    let is_cluster_scoped =
        kinds::all().iter().any(|kind| (kind.plural, kind.group) == (plural, group) && !kind.namespaced);
    let is_unnamed = matches!(verb, "list" | "watch") || (verb == "create" && subresource.is_empty());
    Request {
        verb: verb.into(),
        group: group.into(),
        resource: format!("{plural}{subresource}").into(),
        namespace: namespace.filter(|_| !is_cluster_scoped).map(Into::into),
        name: (!is_unnamed).then(|| name.into()),
    }
}

/// The built-in resource of this plural, with its group.
fn built_in_resource(plural: &str) -> Option<String> {
    let kind = kinds::all().iter().find(|kind| kind.plural == plural)?;
    Some(format!("{plural}.{}", kind.group))
}

/// A tag such as `v2.10` stands for the newest version that starts so.
fn may_be_at_least(tag: &[u32], version: &[u32]) -> bool {
    tag >= version || version.starts_with(tag)
}

fn numbers(version: &str) -> Vec<u32> {
    version.trim_start_matches('v').split(['.', '-']).map_while(|part| part.parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::{TABLE, kinds};

    #[test]
    fn every_resource_without_a_domain_is_a_built_in_one() {
        let needs = TABLE.iter().flat_map(|row| &row.needs);
        for resource in needs.flat_map(|need| need.of.iter()).filter_map(|of| of.split(['|', '/']).next()) {
            let (plural, group) = resource.split_once('.').unwrap_or((resource, ""));
            let mut of_group = kinds::all().iter().filter(|kind| kind.group == group).peekable();
            let is_custom = of_group.peek().is_none() && group.contains('.');
            assert!(is_custom || of_group.any(|kind| kind.plural == plural), "{resource}");
        }
        let programs: BTreeSet<_> = TABLE.iter().filter_map(|row| row.images.first()).collect();
        assert_eq!(programs.len(), 25, "docs/rbac.md gives this number");
    }
}
