//! Gatekeeper's constraints, with their templates in Rego or CEL.

mod inventory;
mod scope;
mod template;

use std::rc::Rc;

use super::Cluster;
use super::engine::{Compiled, Engine, Judgement, Name, Ruling};
use super::request::Request;
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::model::Object;
use template::Template;

struct Constraint<'a> {
    object: &'a Object,
    /// None if the target does not have it, or if it does not compile.
    template: Option<Rc<Template<'a>>>,
    /// With the defaults of the template's schema.
    parameters: Node,
    /// Patterns for the namespaces that Gatekeeper's Config leaves out.
    exempt_namespaces: Vec<&'a Node>,
}

/// `all` holds the templates of the constraints, and Gatekeeper's Config.
pub fn compile<'a>(cluster: &Cluster, policies: &[&'a Object], all: &[&'a Object]) -> Compiled<'a> {
    let mut compiled = Compiled::default();
    let constraints: Vec<&Object> =
        policies.iter().copied().filter(|it| it.group == "constraints.gatekeeper.sh").collect();
    let mut templates = Vec::new();
    for &object in all.iter().filter(|it| it.is("templates.gatekeeper.sh", "ConstraintTemplate")) {
        let kind = object.spec()["crd"]["spec"]["names"]["kind"].text();
        let is_own = policies.iter().any(|policy| std::ptr::eq(*policy, object));
        if is_own || constraints.iter().any(|constraint| constraint.kind == kind) {
            match Template::compile(cluster.files, object) {
                Ok(template) => templates.push((kind, Rc::new(template))),
                Err(problems) => compiled.problems.extend(problems.into_iter().filter(|_| is_own)),
            }
        }
    }
    let configs =
        all.iter().filter(|it| it.is("config.gatekeeper.sh", "Config")).flat_map(|it| it.spec()["match"].items());
    let for_webhook = configs.filter(|entry| super::matching::lists(&entry["processes"], "webhook"));
    let exempt_namespaces: Vec<&Node> = for_webhook.flat_map(|entry| entry["excludedNamespaces"].items()).collect();
    for object in constraints {
        let template = templates.iter().find(|(kind, _)| object.kind == *kind).map(|(_, template)| template.clone());
        let mut parameters = object.spec()["parameters"].clone();
        if let Some(template) = &template {
            add_defaults(&mut parameters, &template.object.spec()["crd"]["spec"]["validation"]["openAPIV3Schema"]);
        }
        compiled.engines.push(Box::new(Constraint {
            object,
            template,
            parameters,
            exempt_namespaces: exempt_namespaces.clone(),
        }));
    }
    compiled
}

fn add_defaults(node: &mut Node, schema: &Node) {
    for item in node.items_mut() {
        add_defaults(item, &schema["items"]);
    }
    for property in schema["properties"].entries() {
        if let Some(default) = property.value.get("default").filter(|_| node.get(&property.key).is_none()) {
            node.make_map(&[], Span::NONE).set(property.key.clone(), default.clone());
        }
        if let Some(child) = node.get_mut(&property.key) {
            add_defaults(child, &property.value);
        }
    }
}

impl Constraint<'_> {
    fn is_enforced(&self) -> bool {
        let spec = self.object.spec();
        let denies_at_admission = |scoped: &Node| {
            let mut points = scoped["enforcementPoints"].items().iter().map(|point| point["name"].text());
            scoped["action"].text() == "deny"
                && points.any(|name| name == "*" || name.starts_with("validation.") || name.starts_with("vap."))
        };
        match spec["enforcementAction"].text() {
            "scoped" => spec["scopedEnforcementActions"].items().iter().any(denies_at_admission),
            action => matches!(action, "" | "deny"),
        }
    }
}

impl Engine for Constraint<'_> {
    fn name(&self) -> Name {
        Name::of(self.object)
    }

    fn validate(&self, request: &Request) -> Vec<Judgement> {
        let is_exempt = || request.given.is_none() && scope::is_exempt(request, &self.exempt_namespaces);
        let ruling = match (scope::matches(&self.object.spec()["match"], request), &self.template) {
            (Ok(false), _) => return Vec::new(),
            _ if is_exempt() => return Vec::new(),
            (_, None) => Ruling::Unknown("its ConstraintTemplate is not in the target, or does not compile".to_owned()),
            (matched, Some(template)) => match (matched, template.judge(request, &self.parameters)) {
                (Err(reason), Ruling::Fail(_) | Ruling::Error(_)) => Ruling::Unknown(reason.to_owned()),
                (_, ruling) => ruling,
            },
        };
        vec![Judgement { rule: "".into(), span: self.object.span(), is_enforced: self.is_enforced(), ruling }]
    }
}
