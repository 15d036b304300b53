//! A route that no listener of its parent accepts, or a ListenerSet that its Gateway does not allow.

use crate::analysis::Analysis;
use crate::base::diagnostic::{Finding, Severity};
use crate::base::wording;
use crate::base::yaml::Node;
use crate::model::network::gateway::{self, Attachment, Listener, Rejection};
use crate::model::network::{Labels, Origin, Truth, or_default};
use crate::model::{Cause, Object, Site};
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "traffic/unattached-route",
    page: include_str!("../../../rules/traffic/unattached-route.md"),
    check: Check::Target(check),
};

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    let index = &target.index;
    for route in gateway::routes(index) {
        let labels = analysis.network(target).labels();
        let parents = gateway::parent_references(route).filter_map(|it| Some((it, gateway::parent(index, route, it)?)));
        let attachments: Vec<_> =
            parents.map(|(it, parent)| (it, parent, gateway::attach(route, it, parent, labels))).collect();
        let is_served = attachments.iter().any(|(.., attachment)| matches!(attachment, Attachment::Accepted));
        for (reference, parent, attachment) in attachments {
            match attachment {
                // `refs/missing-port` reports a listener's name.
                Attachment::Accepted | Attachment::Rejected(Rejection::SectionName, _) => {}
                Attachment::Unknown => hide(route, parent, labels, output),
                Attachment::Rejected(rejection, listeners) => {
                    let severity = if is_served { Severity::Warning } else { Severity::Error };
                    output.add(Finding { severity, ..rejected(route, reference, parent, rejection, &listeners) });
                }
            }
        }
    }
    for set in index.of_kind(gateway::GROUP, "ListenerSet") {
        let labels = analysis.network(target).labels();
        let reference = &set.spec()["parentRef"];
        let Some(parent) = gateway::parent(index, set, reference) else { continue };
        match gateway::attach_listener_set(set, parent, labels) {
            Truth::Yes => {}
            Truth::Maybe | Truth::Unlikely => hide(set, parent, labels, output),
            Truth::No => output.add(not_allowed(set, reference, parent)),
        }
    }
}

fn hide(child: &Object, parent: &Object, labels: &Labels, output: &mut Output) {
    let cause = match labels.namespace(or_default(&child.namespace)).map(|namespace| &namespace.origin) {
        Some(Origin::Unseen(cause)) => cause.clone(),
        _ => Cause::Undecided(Site::of(parent)),
    };
    output.hide(&cause, format!("whether {} accepts {}", parent.title(), child.title()), child.span());
}

/// `listeners` are those that failed the test, of which there is at least one.
fn rejected(
    route: &Object,
    reference: &Node,
    parent: &Object,
    rejection: Rejection,
    listeners: &[Listener],
) -> Finding {
    let first = listeners[0].node;
    let of_all = |field: &str| {
        let mut values: Vec<&str> = listeners.iter().map(|listener| listener.node[field].text()).collect();
        values.dedup();
        wording::list(values)
    };
    let allowed = &first["allowedRoutes"];
    let (span, complaint, (place, label), help) = match rejection {
        Rejection::SectionName | Rejection::Port => (
            reference.span_of("port"),
            format!("has no such listener on port {}", reference["port"].text()),
            (first.span_of("port"), format!("listens on {}", of_all("port"))),
            "give the listener's port, or leave `port` out".to_owned(),
        ),
        Rejection::Kind => (
            reference.span_of("name"),
            format!("has no listener there that allows a {}", route.kind),
            (
                allowed.entry("kinds").map_or(first.span_of("protocol"), |it| it.key_span),
                format!("serves {}", of_all("protocol")),
            ),
            "use a listener whose protocol and `allowedRoutes.kinds` fit the route".to_owned(),
        ),
        Rejection::Namespace => (
            reference.span_of("name"),
            format!("allows no routes from namespace {}", route.namespace),
            match allowed["namespaces"].entry("selector").filter(|_| allowed["namespaces"]["from"].text() == "Selector")
            {
                Some(selector) => (
                    selector.key_span,
                    format!("selects namespaces with {}", crate::kube::selector::Selector::from_node(&selector.value)),
                ),
                None => (first.span_of("name"), "allows only routes from its own namespace".to_owned()),
            },
            "set the listener's `allowedRoutes.namespaces` to `All`, or to a selector that the namespace matches"
                .to_owned(),
        ),
        Rejection::Hostname => (
            route.spec()["hostnames"].items().first().map_or(reference.span, |hostname| hostname.span),
            format!("does not listen for {}", wording::list(route.spec()["hostnames"].children().map(Node::text))),
            (first.span_of("hostname"), format!("listens for {}", of_all("hostname"))),
            "make the hostnames agree. `*.example.com` does not match `example.com`".to_owned(),
        ),
    };
    let finding =
        Finding::error(span, format!("{} does not attach to {}, which {complaint}", route.title(), parent.title()))
            .about(route.subject())
            .key(rejection.reason(), &[&parent.title(), reference["sectionName"].text()])
            .caption(rejection.reason())
            .label(place, label)
            .help(help);
    finding.mendable()
}

fn not_allowed(set: &Object, reference: &Node, parent: &Object) -> Finding {
    let message = format!(
        "{} does not attach to {}, which allows no ListenerSets from its namespace",
        set.title(),
        parent.title()
    );
    Finding::error(reference.span_of("name"), message)
        .about(set.subject())
        .key("NotAllowed", &[&parent.title()])
        .caption("NotAllowed")
        .label(parent.spec().entry("allowedListeners").map_or(parent.span(), |entry| entry.key_span), "the Gateway")
        .help("set the Gateway's `allowedListeners.namespaces`, which allows none by default")
        .mendable()
}
