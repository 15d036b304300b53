//! A rule's `validate`: pkg/engine/handlers/validation.

use super::context::Context;
use super::pattern::{self, Fit};
use super::{Case, conditions};
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::kube::pod_security::{self, Breach, Level};
use crate::kube::pods::{self, Pod};
use crate::lang::cel::Value;
use crate::lang::jmespath::{Error, Outcome, is_unknown, wildcard};
use crate::model::admission::engine::{Objection, Ruling};
use crate::model::admission::expressions::Inputs;

pub fn apply(case: &Case, context: &Context) -> Outcome<Ruling> {
    let validate = &case.rule.node["validate"];
    if let Some(standard) = validate.get("podSecurity") {
        return Ok(pod_security(case, standard));
    }
    if let Some(cel) = validate.get("cel") {
        let mut inputs = Inputs::of(&case.object);
        inputs.more.push(("params", if cel.get("paramKind").is_some() { Value::Unknown } else { Value::Null }));
        return Ok(match case.rule.cel.validate(case.request, &inputs, validate["message"].text()) {
            Ruling::Error(reason) => Ruling::fail(format!("an expression fails: {reason}"), Span::NONE),
            ruling => ruling,
        });
    }
    judge(case, validate, &case.object, context)
}

/// `part` is the rule's `validate`, or an item of a `foreach` in it. `subject` is what its patterns are compared with.
fn judge(case: &Case, part: &Node, subject: &Node, context: &Context) -> Outcome<Ruling> {
    let fail = |span: Span| Ruling::fail(message(case, context), span);
    if let Some(deny) = part.get("deny") {
        let is_denied = conditions::hold(&deny["conditions"], context)?;
        return Ok(if is_denied {
            fail(conditions::place(&deny["conditions"], context).or(place_of(case, subject)))
        } else {
            Ruling::Pass
        });
    }
    let patterns = match (part.get("pattern"), part.get("anyPattern"), part.get("foreach")) {
        (Some(pattern), ..) => std::slice::from_ref(pattern),
        (_, Some(patterns), _) => patterns.items(),
        (.., Some(loops)) => return judge_each(case, loops, subject, context),
        _ => return Err(Error::Unknown("its kind of validation is not built in")),
    };
    let fits: Vec<Outcome<Fit>> = patterns
        .iter()
        .map(|it| pattern::compare(subject, &context.substitute(it)?, place_of(case, subject)))
        .collect();
    if fits.contains(&Ok(Fit::Fits)) {
        return Ok(Ruling::Pass);
    }
    let mut fits = fits.into_iter().collect::<Outcome<Vec<_>>>()?.into_iter();
    Ok(fits.find_map(|fit| if let Fit::Differs(span) = fit { Some(fail(span)) } else { None }).unwrap_or(Ruling::Skip))
}

/// Where an element of a `foreach` is written. The object as a whole has its own place.
fn place_of(case: &Case, subject: &Node) -> Span {
    let is_element = !subject.is_shared_with(&case.object);
    subject.entry("name").or(subject.entries().first()).filter(|_| is_element).map_or(Span::NONE, |entry| entry.span())
}

fn judge_each(case: &Case, loops: &Node, subject: &Node, context: &Context) -> Outcome<Ruling> {
    let mut outcome = Ok(Ruling::Skip);
    for foreach in loops.items() {
        for (position, element) in context.elements(foreach)?.iter().enumerate().filter(|(_, it)| !it.is_null()) {
            let mut inner = context.with_element(element, position);
            inner.load(&foreach["context"]);
            let is_scope = foreach["elementScope"].as_bool().unwrap_or(element.as_map().is_some());
            let ruling = match conditions::hold(&foreach["preconditions"], &inner) {
                Ok(true) => judge(case, foreach, if is_scope { element } else { subject }, &inner),
                Err(Error::Unknown(reason)) => Err(Error::Unknown(reason)),
                Ok(false) | Err(_) => continue,
            };
            match ruling {
                Ok(Ruling::Skip) => {}
                Ok(Ruling::Pass) => outcome = outcome.and(Ok(Ruling::Pass)),
                Err(Error::Unknown(reason)) => outcome = Err(Error::Unknown(reason)),
                decisive => return decisive,
            }
        }
    }
    outcome
}

fn message(case: &Case, context: &Context) -> String {
    let written = &case.rule.node["validate"]["message"];
    let filled = context.substitute(written).ok().filter(|filled| !case.request.is_secret() && !is_unknown(filled));
    match filled.as_ref().unwrap_or(written).non_empty() {
        Some(text) => text.to_owned(),
        None => format!("the rule {} does not hold", case.rule.node["name"].text()),
    }
}

fn pod_security(case: &Case, standard: &Node) -> Ruling {
    let object = &case.object;
    let own = Pod { metadata: &object["metadata"], spec: &object["spec"] };
    let pod = if case.is_for_template { own } else { pods::of(object).unwrap_or(own) };
    let Some(level) = Level::parse(standard["level"].text()) else { return Ruling::Pass };
    let minor = pod_security::minor_of(standard["version"].text()).unwrap_or(case.request.cluster.minor);
    let exclusions: Vec<&Node> = standard["exclude"].items().iter().chain(&case.exempted).collect();
    let breaches = pod_security::breaches(pod, level, minor).into_iter();
    let breaches = breaches.filter(|breach| !exclusions.iter().any(|exclusion| excludes(exclusion, breach)));
    Ruling::of(breaches.map(|breach| Objection::new(breach.to_string(), breach.span)).collect())
}

/// An exclusion with `images` is for containers, and one without is for the pod's own fields.
fn excludes(exclusion: &Node, breach: &Breach) -> bool {
    let fits = |patterns: &Node, text: &str| patterns.items().iter().any(|pattern| wildcard(pattern.text(), text));
    let has_images = !exclusion["images"].items().is_empty();
    let is_in_scope = match breach.container {
        Some(container) => {
            fits(&exclusion["images"], container["image"].text())
                || (!has_images && exclusion["restrictedField"].is_null())
        }
        None => !has_images,
    };
    let field = exclusion["restrictedField"].text().replace("[*]", "");
    let is_field = field.is_empty() || field.ends_with(&breach.field.replace(".*", ""));
    let is_value =
        exclusion["values"].items().is_empty() || fits(&exclusion["values"], breach.value) || breach.value.is_empty();
    exclusion["controlName"].text() == breach.control && is_in_scope && is_field && is_value
}
