//! A Gateway or an Ingress asks for a class that the cluster does not have, so no controller serves it.

use crate::analysis::Analysis;
use crate::base::diagnostic::{Finding, Fix};
use crate::base::{typo, wording};
use crate::model::network::controllers::{Class, Controllers};
use crate::model::network::gateway;
use crate::model::{Cause, Index, Lookup, Object};
use crate::project::{Target, TargetKind};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "traffic/unknown-class",
    page: include_str!("../../../rules/traffic/unknown-class.md"),
    check: Check::Target(check),
};

fn check(_: &Analysis, target: &Target, output: &mut Output) {
    let index = &target.index;
    let mut users =
        index.of_kind(gateway::GROUP, "Gateway").chain(index.of_kind("networking.k8s.io", "Ingress")).peekable();
    if target.kind != TargetKind::Cluster || users.peek().is_none() {
        return;
    }
    // A cluster that defines no class gets its controllers from elsewhere.
    let has_classes = |kind: &str| index.of_any_group(kind).next().is_some();
    let controllers = Controllers::of(index);
    for user in users {
        match Class::of(user) {
            Some(class)
                if let Some(meant) = controllers.misspelt(&class)
                    && matches!(
                        controllers.find_class(&class),
                        Lookup::Absent | Lookup::Unknown(Cause::Unrendered(_))
                    ) =>
            {
                output.add(unknown(user, &class, names(index, class.kind).chain([meant])));
            }
            Some(class) if has_classes(class.kind) => match controllers.find_class(&class) {
                Lookup::Present(_) => {}
                Lookup::Unknown(cause) => {
                    output.hide(&cause, format!("{} {}", class.kind, class.name.text()), class.name.span)
                }
                Lookup::Absent => output.add(unknown(user, &class, names(index, class.kind))),
            },
            None if user.kind == "Ingress" && controllers.ignores_classless(user) => output.add(classless(index, user)),
            _ => {}
        }
    }
}

fn names<'a>(index: &'a Index, kind: &str) -> impl Iterator<Item = &'a str> + Clone {
    index.of_any_group(kind).map(|class| class.name.as_str())
}

fn unknown<'a>(user: &Object, class: &Class, known: impl Iterator<Item = &'a str> + Clone) -> Finding {
    let Class { kind, name } = *class;
    Finding::warning(
        name.span,
        format!("{} asks for {kind} {}, which nothing in this cluster makes", user.title(), name.text()),
    )
    .about(user.subject())
    .key("unknown-class", &[name.text()])
    .grouped_by(format!("{kind} {}", name.text()))
    .caption("no controller serves it")
    .external(kind, "", name.text())
    .help(format!("the cluster has: {}", wording::list(known.clone())))
    .maybe_help(typo::did_you_mean(name.text(), known.clone()))
    .fix(Fix::guess(name.span, name.text(), typo::clear_match(name.text(), known)))
    .mendable()
}

fn classless(index: &Index, ingress: &Object) -> Finding {
    Finding::warning(ingress.span(), format!("{} names no class, and no IngressClass is the default", ingress.title()))
        .about(ingress.subject())
        .key("no-class", &[])
        .grouped_by("no default class")
        .caption("ingress-nginx ignores it")
        .help(format!("set `ingressClassName` to one of: {}", wording::list(names(index, "IngressClass"))))
        .mendable()
}
