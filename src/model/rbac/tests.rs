//! The authorizer against a real API server, over generated roles, bindings and questions.

use std::process::Command;

use serde_json::{Value, json};

use super::{Answer, GROUP, Request, Rights, Subject};
use crate::model::{Index, Object};
use crate::testing::{Dice, nodes};

const NAMESPACES: &[&str] = &["a", "b", "c"];
const NAMES: &[&str] = &["web", "db", "*"];
const VERBS: &[&str] = &["get", "list", "create", "delete", "bind", "escalate", "GET", "*"];
const GROUPS: &[&str] = &["", "", "apps", "extensions", GROUP, "*"];
const RESOURCES: &[&str] =
    &["pods", "pods/log", "pods/*", "secrets", "deployments", "deployments/scale", "*/scale", "nodes", "roles", "*"];
const URLS: &[&str] =
    &["/metrics", "/metrics/slis", "/metrics*", "/logs/*", "/logs/", "/logs", "/healthz", "/api", "*"];
const USERS: &[&str] = &["ann", "bob", "cy", "system:serviceaccount:a:one", "system:kube-scheduler"];
const ACCOUNTS: &[&str] = &["one", "two", "three", "four", "five", "six"];
const TEAMS: &[&str] = &["dev", "ops", "system:serviceaccounts:b"];
const LABELS: &[&str] = &["red", "green", "blue"];

impl Dice {
    fn some(&mut self, items: &[&'static str]) -> Vec<&'static str> {
        (0..=self.below(2)).map(|_| self.one(items)).collect()
    }

    fn rules(&mut self, may_have_urls: bool) -> Vec<Value> {
        let rule = |dice: &mut Dice| {
            if may_have_urls && dice.below(4) == 0 {
                return json!({"nonResourceURLs": dice.some(URLS), "verbs": dice.some(VERBS)});
            }
            let names = if dice.below(3) == 0 { dice.some(NAMES) } else { Vec::new() };
            json!({"apiGroups": dice.some(GROUPS), "resources": dice.some(RESOURCES), "verbs": dice.some(VERBS), "resourceNames": names})
        };
        (0..=self.below(3)).map(|_| rule(self)).collect()
    }

    fn subjects(&mut self, may_omit_namespace: bool) -> Vec<Value> {
        let subject = |dice: &mut Dice| match dice.below(6) {
            0 => json!({"kind": "User", "name": dice.one(USERS)}),
            1 => json!({"kind": "Group", "name": dice.one(TEAMS)}),
            2 if may_omit_namespace => json!({"kind": "ServiceAccount", "name": dice.one(ACCOUNTS)}),
            _ => json!({"kind": "ServiceAccount", "name": dice.one(ACCOUNTS), "namespace": dice.one(NAMESPACES)}),
        };
        (0..=self.below(2)).map(|_| subject(self)).collect()
    }
}

fn objects(dice: &mut Dice) -> Vec<Value> {
    let namespace = |name: &&str| json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}});
    let mut objects: Vec<Value> = NAMESPACES.iter().map(namespace).collect();
    let mut add = |kind: &str, metadata: Value, mut rest: Value| {
        (rest["apiVersion"], rest["kind"], rest["metadata"]) = (json!(format!("{GROUP}/v1")), json!(kind), metadata);
        objects.push(rest);
    };
    let mut cluster_roles = ["view", "edit", "admin", "system:monitoring", "system:node"].map(str::to_owned).to_vec();
    for number in 0..24 {
        let mut labels = json!({"colour": dice.one(LABELS), "level": (number / 10).to_string()});
        let mut role = json!({"rules": dice.rules(true)});
        if number % 8 == 0 {
            labels[format!("{GROUP}/aggregate-to-{}", dice.one(&["view", "edit"]))] = json!("true");
        }
        // Roles select only those of a lower level, since in a cycle the result depends on the order.
        if number >= 18 {
            let level = json!({"key": "level", "operator": "In", "values": [(number / 10 - 1).to_string()]});
            let colour = json!({"key": "colour", "operator": "NotIn", "values": dice.some(LABELS)});
            role["aggregationRule"] = json!({"clusterRoleSelectors": [
                {"matchExpressions": [level, colour]},
                {"matchLabels": {"colour": dice.one(LABELS), "level": "0"}, "matchExpressions": [{"key": "x", "operator": "DoesNotExist"}]},
            ]});
        }
        cluster_roles.push(format!("cluster-{number}"));
        add("ClusterRole", json!({"name": format!("cluster-{number}"), "labels": labels}), role);
    }
    for (namespace, number) in NAMESPACES.iter().flat_map(|namespace| (0..6).map(move |number| (namespace, number))) {
        add(
            "Role",
            json!({"name": format!("role-{number}"), "namespace": namespace}),
            json!({"rules": dice.rules(false)}),
        );
    }
    for number in 0..80 {
        let name = format!("binding-{number}");
        let is_namespaced = number % 4 > 0;
        let reference = match dice.below(2) {
            0 if is_namespaced => json!({"apiGroup": GROUP, "kind": "Role", "name": format!("role-{}", dice.below(6))}),
            _ => {
                json!({"apiGroup": GROUP, "kind": "ClusterRole", "name": cluster_roles[dice.below(cluster_roles.len())]})
            }
        };
        let binding = json!({"roleRef": reference, "subjects": dice.subjects(is_namespaced)});
        match is_namespaced {
            true => add("RoleBinding", json!({"name": name, "namespace": dice.one(NAMESPACES)}), binding),
            false => add("ClusterRoleBinding", json!({"name": name}), binding),
        }
    }
    objects
}

/// The question for the server, and the same for the authorizer.
fn question(dice: &mut Dice) -> (Value, Subject, Request) {
    let user = match dice.below(3) {
        0 => dice.one(USERS).to_owned(),
        _ => format!("system:serviceaccount:{}:{}", dice.one(NAMESPACES), dice.one(ACCOUNTS)),
    };
    let groups = if dice.below(5) == 0 { dice.some(TEAMS) } else { Vec::new() };
    let verb = dice.one(VERBS);
    let (spec, request) = if dice.below(8) == 0 {
        let path = dice.one(&URLS[..URLS.len() - 1]);
        let request = Request { verb: verb.into(), resource: path.into(), ..Request::default() };
        (json!({"nonResourceAttributes": {"verb": verb, "path": path}}), request)
    } else {
        let group = dice.one(GROUPS);
        let path = dice.one(RESOURCES);
        let (resource, subresource) = path.split_once('/').unwrap_or((path, ""));
        let namespace = (dice.below(5) > 0).then(|| dice.one(NAMESPACES));
        let name = (dice.below(2) > 0).then(|| dice.one(NAMES));
        let attributes = json!({
            "verb": verb, "group": group, "resource": resource, "subresource": subresource, "namespace": namespace, "name": name,
        });
        let namespace = namespace.map(Into::into);
        let name = name.map(Into::into);
        let request = Request { verb: verb.into(), group: group.into(), resource: path.into(), namespace, name };
        (json!({"resourceAttributes": attributes}), request)
    };
    (json!({"user": user, "groups": groups, "spec": spec}), Subject::user(&user, &groups), request)
}

#[test]
#[ignore = "needs kube-apiserver"]
fn answers_as_the_server_does() {
    let mut dice = Dice(6443);
    let objects = objects(&mut dice);
    let mut index = Index::default();
    let text: String = objects.iter().map(|object| format!("---\n{object}\n")).collect();
    for node in nodes(&text) {
        index.add(Object::new(node, "", 0));
    }
    let questions: Vec<_> = (0..5000).map(|_| question(&mut dice)).collect();

    let file = tempfile::NamedTempFile::new().unwrap();
    let asked: Vec<&Value> = questions.iter().map(|(question, ..)| question).collect();
    serde_json::to_writer(&file, &json!({"objects": objects, "questions": asked})).unwrap();
    let output =
        Command::new("tools/with-apiserver").args(["tools/check-rbac", "ask"]).arg(file.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let answers = String::from_utf8(output.stdout).unwrap();

    assert_eq!(answers.lines().count(), questions.len());
    for ((question, subject, request), expected) in questions.iter().zip(answers.lines()) {
        let answer = match Rights::of(&index, subject).answer(request) {
            Answer::Allowed(_) => "yes",
            Answer::Denied => "no",
            Answer::Unknown(_) => "unknown",
        };
        assert_eq!(answer, expected, "{question}");
    }
    let allowed = answers.matches("yes").count();
    assert!((500..4500).contains(&allowed), "{allowed} allowed: the questions are too one-sided to tell much");
}
