//! A Gateway or an Ingress asks for a class that the cluster does not have, so no controller serves it.

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::Analysis;
use crate::base::diagnostic::{Finding, Fix};
use crate::base::typo::{self, Candidates};
use crate::base::wording;
use crate::model::network::controllers::{Class, Controllers};
use crate::model::network::gateway;
use crate::model::{Cause, Index, Lookup, Object};
use crate::project::{Target, TargetKind};
use crate::rules::{Check, Output, Rule, vocabulary};

pub const RULE: Rule = Rule {
    name: "traffic/unknown-class",
    page: include_str!("../../../rules/traffic/unknown-class.md"),
    check: Check::Target(check),
};

/// The classes that objects ask for, each with its kind and with how many objects do.
type Uses<'a> = Candidates<(&'a str, usize)>;

fn check(_: &Analysis, target: &Target, output: &mut Output) {
    let index = &target.index;
    let users = index.of_kind(gateway::GROUP, "Gateway").chain(index.of_kind("networking.k8s.io", "Ingress"));
    if users.clone().next().is_none() {
        return;
    }
    let controllers = Controllers::of(index);
    let mut counts: BTreeMap<(&str, &str), usize> = BTreeMap::new();
    for class in users.clone().filter_map(Class::of) {
        *counts.entry((class.kind, class.name.text())).or_default() += 1;
    }
    let uses: Uses = counts.into_iter().map(|((kind, name), count)| (name, (kind, count))).collect();
    for user in users {
        match Class::of(user) {
            Some(class) => check_class(target, &controllers, &uses, user, &class, output),
            None if target.kind == TargetKind::Cluster
                && user.kind == "Ingress"
                && controllers.ignores_classless(user) =>
            {
                output.add(classless(index, user));
            }
            None => {}
        }
    }
}

fn check_class(
    target: &Target,
    controllers: &Controllers,
    uses: &Uses,
    user: &Object,
    class: &Class,
    output: &mut Output,
) {
    let index = &target.index;
    let name = class.name.text();
    let cause = match controllers.find_class(class) {
        Lookup::Present(_) => return,
        Lookup::Unknown(cause) => Some(cause),
        Lookup::Absent if target.kind != TargetKind::Cluster => Some(Cause::NoCluster),
        // A cluster that defines no class gets its controllers from elsewhere.
        Lookup::Absent if names(index, class.kind).next().is_none() => Some(Cause::Infrastructure),
        Lookup::Absent => None,
    };
    let may_be_a_typo = matches!(cause, None | Some(Cause::Unrendered(_) | Cause::NoCluster | Cause::Infrastructure));
    let known = names(index, class.kind).chain(more_used(uses, class));
    let meant = controllers.misspelt(class).or_else(|| vocabulary::meant(index, name, known)).filter(|_| may_be_a_typo);
    match cause {
        Some(cause) if meant.is_none() => {
            if target.is_in_use() {
                output.hide(&cause, format!("{} {name}", class.kind), class.name.span);
            }
        }
        _ => {
            let known: BTreeSet<&str> = names(index, class.kind).chain(meant).collect();
            output.add(unknown(user, class, known.iter().copied()));
        }
    }
}

/// The classes with a similar name that more objects ask for.
fn more_used<'a>(uses: &'a Uses, class: &Class) -> Vec<&'a str> {
    let name = class.name.text();
    let mut similar = uses.near(name);
    similar.retain(|(_, (kind, _))| *kind == class.kind);
    let own_count = similar.iter().find(|(other, _)| *other == name).map_or(0, |(_, (_, count))| *count);
    similar.into_iter().filter(|(_, (_, count))| *count > own_count).map(|(other, _)| other).collect()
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
