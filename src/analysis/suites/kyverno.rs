//! `kyverno-test.yaml`, as cmd/cli/kubectl-kyverno/commands/test of Kyverno at 111e07b reads it.

use super::{Outcome, Reader, Status, all_of};
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::kube::kinds;
use crate::lang::jmespath::{is_same, string};
use crate::model::Object;
use crate::model::admission::{Cluster, Given, Judgement, Operation, Pipeline, Ruling, Trial};

pub fn run(reader: &mut Reader, test: &Node) {
    let policies = reader.objects(&[test["policies"].items(), test["exceptions"].items()].concat());
    let resources: Vec<Object> = reader.objects(test["resources"].items()).into_iter().map(in_a_namespace).collect();
    let values = reader.documents(&test["variables"]).pop().unwrap_or_else(|| test["values"].clone());
    let user =
        reader.documents(&test["userinfo"]).pop().map(user_of).unwrap_or_else(|| Node::map(Vec::new(), Span::NONE));
    let context = reader.documents(&test["context"]).pop().unwrap_or_default();
    let stored = namespaces_in(&values).chain(context["spec"]["resources"].items().iter().cloned());
    let index = reader.index_of(stored.map(|node| in_a_namespace(Object::new(node, "", 0))));
    let cluster = Cluster::of(reader.files, &index);
    let configured = all_of(&policies);
    let mut pipeline = Pipeline::new(&cluster, &configured);
    reader.results.problems.append(&mut pipeline.problems);
    let trials =
        resources.iter().map(|object| (object, pipeline.try_out(object, given(&values, &user, &policies, object))));
    let trials: Vec<(&Object, Trial)> = trials.collect();

    for expected in test["results"].items() {
        let policy = expected["policy"].text().rsplit('/').next().unwrap_or_default();
        let named = expected["resources"].items();
        let is_named = |object: &Object| {
            let full = format!("{}/{}", object.namespace, object.name);
            named.iter().any(|name| name.text() == object.name || name.text() == full)
        };
        let wanted = [&expected["patchedResources"], &expected["patchedResource"], &expected["generatedResource"]];
        let wanted: Vec<Object> = reader.objects(&wanted.map(Node::clone)).into_iter().map(in_a_namespace).collect();
        let has_named = trials.iter().any(|(object, _)| is_named(object));
        let statuses = trials.iter().filter(|(object, _)| is_named(object) || !has_named).map(|(object, trial)| {
            match status(expected, policy, trial, &wanted) {
                Status::Failed(reason) => Status::Failed(format!("{}: {reason}", object.title())),
                other => other,
            }
        });
        let status = match pipeline.tries(policy) {
            true => statuses.max().unwrap_or_else(|| Status::Failed("it has no resources".to_owned())),
            false => Status::Unchecked(
                "its policy is not there, does not compile, or is of a kind that is not run".to_owned(),
            ),
        };
        let name = [policy, expected["rule"].text()].join("/").trim_end_matches('/').to_owned();
        reader.results.outcomes.push(Outcome { span: expected.span_of("result"), name, status });
    }
}

/// The command line puts an object without a namespace into `default`.
fn in_a_namespace(object: Object) -> Object {
    let mut node = object.node;
    if object.namespace.is_empty() && !kinds::is_cluster_wide(&object.group, &object.kind) {
        node.make_map(&["metadata"], Span::NONE).set("namespace", string("default"));
    }
    Object::new(node, "", 0)
}

fn user_of(file: Node) -> Node {
    let mut user = file["userInfo"].clone();
    for entry in ["roles", "clusterRoles"].into_iter().filter_map(|key| file.entry(key)) {
        user.make_map(&[], Span::NONE).insert(entry.clone());
    }
    user
}

fn namespaces_in(values: &Node) -> impl Iterator<Item = Node> {
    let of_labels = values["namespaceSelector"].items().iter().map(|metadata| {
        Node::fields(
            [("apiVersion", string("v1")), ("kind", string("Namespace")), ("metadata", metadata.clone())],
            Span::NONE,
        )
    });
    of_labels.chain(values["namespaces"].items().iter().cloned())
}

fn given(values: &Node, user: &Node, policies: &[Object], object: &Object) -> Given {
    let mut by_name = Node::default();
    let mut add = |name: &str, values: &Node| {
        for entry in values.entries() {
            by_name.make_map(&[name], Span::NONE).insert(entry.clone());
        }
    };
    for policy in policies {
        add(&policy.name, &values["globalValues"]);
    }
    for policy in values["policies"].items() {
        let name = policy["name"].text();
        for resource in policy["resources"].items().iter().filter(|it| it["name"].text() == object.name) {
            add(name, &resource["values"]);
        }
        for rule in policy["rules"].items() {
            add(&format!("{name}/{}", rule["name"].text()), &rule["values"]);
        }
    }
    let operation = by_name.children().find_map(|values| Operation::parse(values["request.operation"].text()));
    Given { operation: operation.unwrap_or_default(), user: user.clone(), old_object: Node::default(), values: by_name }
}

/// As in Kyverno, an object that the rule does not match passes whatever is expected of it.
fn status(expected: &Node, policy: &str, trial: &Trial, wanted: &[Object]) -> Status {
    let rule = expected["rule"].text().trim_start_matches("autogen-cronjob-").trim_start_matches("autogen-");
    let is_meant = |judgement: &Judgement| rule.is_empty() || judgement.rule.is_empty() || judgement.rule == rule;
    let unknown = trial
        .judgements
        .iter()
        .find_map(|(_, it)| if let Ruling::Unknown(reason) = &it.ruling { Some(reason) } else { None });
    let judgements = trial.judgements.iter().filter(|(name, judgement)| name == policy && is_meant(judgement));
    let statuses = judgements.map(|(_, judgement)| {
        let (result, made) = match &judgement.ruling {
            Ruling::Unknown(reason) => return Status::Unchecked(reason.clone()),
            Ruling::Pass => ("pass".to_owned(), std::slice::from_ref(&trial.mutated)),
            Ruling::Skip => ("skip".to_owned(), std::slice::from_ref(&trial.mutated)),
            Ruling::Generated(objects) => ("pass".to_owned(), &objects[..]),
            Ruling::Fail(objections) => (format!("fail: {}", objections[0].message), &[][..]),
            Ruling::Error(reason) => (format!("error: {reason}"), &[][..]),
        };
        let result_wanted = expected["result"].text();
        let is_warning = result_wanted == "warn" && result.starts_with("fail");
        // Of a mutation, `fail` says that the result is not the one that is given.
        let is_other = |made: &Node| wanted.iter().all(|it| first_difference(made, &it.node).is_some());
        let differs_from_all = !wanted.is_empty() && made.iter().any(is_other);
        match made.iter().find_map(|made| difference(made, wanted)) {
            _ if result_wanted == "fail" && differs_from_all => Status::Passed,
            _ if !result.starts_with(result_wanted) && !is_warning => {
                Status::Failed(format!("it expects {result_wanted}, and gets {result}"))
            }
            Some(path) => unknown
                .map_or(Status::Failed(format!("the result differs at {path}")), |it| Status::Unchecked(it.clone())),
            None => Status::Passed,
        }
    });
    statuses.max().unwrap_or(Status::Passed)
}

/// The path at which an object differs from its namesake among those that are wanted.
fn difference(made: &Node, wanted: &[Object]) -> Option<String> {
    let made = in_a_namespace(Object::new(made.clone(), "", 0));
    let namesake =
        wanted.iter().find(|it| it.kind == made.kind && it.name == made.name && it.namespace == made.namespace)?;
    first_difference(&made.node, &namesake.node)
}

/// What is null or empty counts as not set.
fn first_difference(made: &Node, wanted: &Node) -> Option<String> {
    let is_empty = |node: &Node| node.is_null() || (node.as_scalar().is_none() && node.children().next().is_none());
    if is_same(made, wanted) || (is_empty(made) && is_empty(wanted)) {
        return None;
    }
    if made.as_map().is_some() || wanted.as_map().is_some() {
        return made
            .keys()
            .chain(wanted.keys())
            .find_map(|key| Some(format!("/{key}{}", first_difference(&made[key], &wanted[key])?)));
    }
    match made.as_list().zip(wanted.as_list()).filter(|(made, wanted)| made.len() == wanted.len()) {
        Some((made, wanted)) => {
            (0..made.len()).find_map(|it| Some(format!("/{it}{}", first_difference(&made[it], &wanted[it])?)))
        }
        None => Some(String::new()),
    }
}
