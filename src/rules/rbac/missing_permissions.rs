//! Builds one finding for all the permissions that a command lacks, with the nearest rule and the smallest addition.

use std::collections::BTreeSet;

use crate::analysis::requests::{Action, Need};
use crate::base::diagnostic::{Finding, Severity};
use crate::base::wording;
use crate::base::yaml::Node;
use crate::lang::shell::UNKNOWN;
use crate::model::rbac::{self, Fit, Grant, Request, Rights, RoleRef};

/// How many resources a message names.
const MAX_LISTED: usize = 12;

pub struct MissingPermissions<'a> {
    action: &'a Action<'a>,
    rights: &'a Rights<'a>,
    /// The target is a whole cluster, so what it does not grant is not granted.
    is_complete: bool,
    needs: Vec<&'a Need>,
    will_fail: bool,
}

impl<'a> MissingPermissions<'a> {
    pub fn new(action: &'a Action, rights: &'a Rights, is_complete: bool) -> MissingPermissions<'a> {
        MissingPermissions { action, rights, is_complete, needs: Vec::new(), will_fail: false }
    }

    pub fn add(&mut self, action: &Action, need: &'a Need) {
        self.will_fail |= need.only.is_none() && action.excuse.is_none();
        self.needs.push(need);
    }

    pub fn finding(mut self) -> Finding {
        self.needs.sort_by_key(|need| need.only.is_some());
        let mut seen = BTreeSet::new();
        self.needs.retain(|need| seen.insert(need.request()));
        let action = self.action;
        let first = self.needs[0];
        let (always, sometimes): (Vec<&Need>, Vec<&Need>) = self.needs.iter().partition(|need| need.only.is_none());
        let when = first.only.filter(|only| sometimes.iter().all(|need| need.only == Some(only)));
        let subject = &action.subject;
        let what = action.what.as_str();
        let always = self.listed(&always);
        let sometimes = self.listed(&sometimes);
        let (code, names, mut message) = match (always.is_empty(), sometimes.is_empty()) {
            (true, _) => {
                let when = when.unwrap_or("in some states");
                (
                    "sometimes-needed",
                    vec![what, &sometimes],
                    format!("{subject} cannot {sometimes}, which {what} needs {when}"),
                )
            }
            (_, true) => ("needed", vec![what, &always], format!("{subject} cannot {always}, which {what} needs")),
            _ => (
                "needed-and-sometimes-needed",
                vec![what, &always, &sometimes],
                format!(
                    "{subject} cannot {always}, which {what} needs, nor {sometimes}, which it needs in some states"
                ),
            ),
        };
        let mut handed_out = self.needs.iter().flat_map(|need| need.or_holding.iter().flatten());
        if let Some(lacking) = handed_out.find(|request| !self.rights.allows(request)) {
            message += &format!("; it hands out a right that it lacks: {lacking}");
        }
        let may_be_bound_elsewhere = self.rights.bindings.is_empty() && !self.is_complete;
        let severity = if self.will_fail && !may_be_bound_elsewhere { Severity::Error } else { Severity::Warning };
        let mut finding = Finding::new(severity, action.span, message)
            .about(subject.for_finding())
            .key(code, &names)
            .mendable()
            .caption(format!("needs `{}`", first.request().verb));
        if severity == Severity::Warning && action.owner.is_some() {
            finding = finding.grouped_by(format!("{subject} {what}"));
        }
        let nearest = self.rights.nearest(first.request());
        if action.is_of_image
            && let Some(grant) = self.grant_to_extend(nearest)
        {
            finding.span = grant.role.node.span_of("rules");
            finding = finding.caption(format!("lacks `{}`", first.request().verb)).label(action.span, "the image");
        }
        if let Some(grant) = &nearest {
            finding = label_nearest(finding, grant, first.request());
        }
        for label in action.labels.iter().filter(|label| label.span != action.span) {
            finding = finding.label(label.span, &label.message);
        }
        finding.notes.extend(self.notes());
        // Overlays rename subjects and namespaces, and the fault stays the same.
        let cause = self.needs.iter().map(|need| format!("{} {}", need.request().verb, need.request().resource));
        let cause = cause.collect::<BTreeSet<_>>().into_iter().collect::<Vec<_>>().join(", ");
        let whose = if action.owner.is_some() { String::new() } else { subject.to_string() };
        finding.cause(format!("{whose} {cause}")).help(self.remedy(nearest))
    }

    /// "get or list pods in namespace shop, or patch nodes cluster-wide".
    ///
    /// Keys hold this text, so a message that is to list permissions in another way needs its own function.
    fn listed(&self, needs: &[&Need]) -> String {
        let mut groups: Vec<(String, Vec<&str>)> = Vec::new();
        for need in needs {
            let request = need.request();
            let mut kinds: Vec<String> = need.any_of.iter().map(Request::what).collect();
            kinds.dedup();
            let unnamed = Request { name: Some(UNKNOWN.into()), ..request.clone() };
            let name = request.name.as_ref().filter(|_| need.or_holding.is_some() || self.rights.allows(&unnamed));
            let object = format!(
                "{}{}{}",
                kinds.join(" or "),
                name.map_or(String::new(), |name| format!(" named {name}")),
                request.place()
            );
            match groups.iter_mut().find(|(known, _)| *known == object) {
                Some((_, verbs)) if verbs.contains(&request.verb.as_str()) => {}
                Some((_, verbs)) => verbs.push(&request.verb),
                None => groups.push((object, vec![&request.verb])),
            }
        }
        let shown = groups.iter().take(MAX_LISTED).map(|(object, verbs)| format!("{} {object}", verbs.join(" or ")));
        let rest = (groups.len() > MAX_LISTED).then(|| format!("use {} more", groups.len() - MAX_LISTED));
        shown.chain(rest).collect::<Vec<_>>().join(", or ")
    }

    fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        for need in &self.needs {
            let verb = &need.request().verb;
            notes.extend(need.effect.map(|effect| format!("without `{verb}`, {effect}")));
        }
        let mut seen = BTreeSet::new();
        notes.retain(|note| seen.insert(note.clone()));
        notes.truncate(3);
        notes.extend(self.action.excuse.filter(|_| !self.will_fail).map(str::to_owned));
        if self.rights.bindings.is_empty() {
            notes.push(format!("no binding in this target names {}", self.action.subject));
        }
        notes
    }

    /// The grant whose role is the best place for what is missing. None if a new binding is needed.
    fn grant_to_extend(&self, nearest: Option<Grant<'a>>) -> Option<Grant<'a>> {
        let requests: Vec<&Request> = self.needs.iter().map(|need| need.request()).collect();
        nearest.iter().chain(&self.rights.grants).find(|grant| can_extend(grant, &requests)).copied()
    }

    /// The smallest addition that allows the requests. It is advice and no fix, because a fix never widens rights.
    fn remedy(&self, nearest: Option<Grant<'a>>) -> String {
        let requests: Vec<&Request> = self.needs.iter().map(|need| need.request()).collect();
        let least: Vec<String> = rbac::least_rules(requests.iter().copied()).iter().map(ToString::to_string).collect();
        let rules = wording::list(&least);
        let Some(grant) = &self.grant_to_extend(nearest) else {
            let mut places: Vec<Option<&str>> = requests.iter().map(|request| request.namespace.as_deref()).collect();
            places.sort_unstable();
            places.dedup();
            return match places[..] {
                [None, ..] => format!("bind it with a ClusterRoleBinding to a ClusterRole with {rules}"),
                [Some(UNKNOWN)] => format!("bind it to a role with {rules}"),
                _ => format!("bind it in {} to a role with {rules}", wording::list(places.into_iter().flatten())),
            };
        };
        let role = grant.role.title();
        let names: Option<Vec<&str>> = requests.iter().map(|request| request.name.as_deref()).collect();
        // A verb that is added to a rule for several resources would be granted on them all.
        let (field, mut items) = match names.filter(|_| all_fit(&requests, grant, Fit { name: false, ..Fit::ALL })) {
            _ if all_fit(&requests, grant, Fit { verb: false, ..Fit::ALL })
                && grant.rule["resources"].items().len() <= 1 =>
            {
                ("verbs", requests.iter().map(|request| request.verb.as_str()).collect())
            }
            Some(names) => ("resourceNames", names),
            None => return format!("add to {role}: {rules}"),
        };
        items.sort_unstable();
        items.dedup();
        let listed = wording::list(items.iter().map(|item| format!("`{item}`")));
        format!("add {listed} to the {field} of this rule in {role}")
    }
}

fn label_nearest(finding: Finding, grant: &Grant, request: &Request) -> Finding {
    let fit = request.fit(grant.rule);
    let rule = grant.rule;
    let role = grant.role.title();
    let (field, message) = match fit {
        _ if !rbac::reaches(grant.binding, request) => {
            let binding = grant.binding.title();
            let finding = finding.label(grant.binding.span(), format!("{binding} applies only in its own namespace"));
            return if fit.resource {
                finding.label(rule.span_of("verbs"), format!("{role} has: {}", items_of(rule, "verbs")))
            } else {
                finding
            };
        }
        _ if rule.span.is_none() => {
            let role = RoleRef::of(grant.binding);
            return finding.label(role.span, format!("the built-in {} does not allow it", role.name));
        }
        Fit { resource: false, .. } => ("resources", "is for"),
        Fit { group: false, .. } => ("apiGroups", "is for the groups"),
        Fit { verb: false, .. } => ("verbs", "has"),
        _ => ("resourceNames", "is limited to"),
    };
    finding.label(rule.span_of(field), format!("the nearest rule, in {role}, {message}: {}", items_of(rule, field)))
}

/// The items of one of a rule's lists, with the core group as `""`.
fn items_of(rule: &Node, field: &str) -> String {
    wording::list(rule[field].items().iter().map(|item| item.non_empty().unwrap_or("\"\"")))
}

/// Whether a rule that is added to the grant's role would apply to all the requests.
fn can_extend(grant: &Grant, requests: &[&Request]) -> bool {
    !grant.role.span().is_none() && requests.iter().all(|request| rbac::reaches(grant.binding, request))
}

fn all_fit(requests: &[&Request], grant: &Grant, fit: Fit) -> bool {
    requests.iter().all(|request| request.fit(grant.rule) == fit)
}
