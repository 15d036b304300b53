//! A listener that its Gateway cannot serve.

use rustc_hash::FxHashMap;

use crate::analysis::Analysis;
use crate::base::diagnostic::{Finding, Fix, Safety};
use crate::base::typo;
use crate::base::yaml::Node;
use crate::kube::placeholder::is_unknown_text;
use crate::model::network::Truth;
use crate::model::network::gateway::{self, Listener, ListenerFault};
use crate::model::{Index, Object};
use crate::project::Target;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "traffic/invalid-listener",
    page: include_str!("../../../rules/traffic/invalid-listener.md"),
    check: Check::Target(check),
};

/// The listeners so far of one Gateway, with those of its ListenerSets.
#[derive(Default)]
struct Taken<'a> {
    by_hostname: FxHashMap<[&'a str; 3], Listener<'a>>,
    /// The first listener of each protocol, by its port.
    by_port: FxHashMap<&'a str, Vec<Listener<'a>>>,
}

fn check(analysis: &Analysis, target: &Target, output: &mut Output) {
    let index = &target.index;
    let mut taken: FxHashMap<*const Object, Taken> = FxHashMap::default();
    // A Gateway's own listeners come first, and then those of its ListenerSets from the oldest on.
    for owner in gateway::listener_owners(index) {
        let parent = owner.spec().get("parentRef").and_then(|reference| gateway::parent(index, owner, reference));
        let parent = parent
            .filter(|it| gateway::attach_listener_set(owner, it, analysis.network(target).labels()) == Truth::Yes);
        let taken = taken.entry(parent.unwrap_or(owner)).or_default();
        for listener in Listener::all_of(owner) {
            let faults = listener.faults().into_iter().chain(taken.add(listener));
            output.add_all(faults.map(|fault| finding(listener, &fault)));
        }
        let references = gateway::KEY_PAIRS.iter().flat_map(|path| owner.spec().all(path));
        output.add_all(references.filter_map(|reference| malformed(index, owner, reference)));
    }
}

impl<'a> Taken<'a> {
    /// Gives the conflict with an earlier listener, if there is one.
    fn add(&mut self, listener: Listener<'a>) -> Option<ListenerFault<'a>> {
        let place = ["port", "protocol", "hostname"].map(|field| listener.node[field].text());
        let on_port = self.by_port.entry(place[0]).or_default();
        // The schema refuses the same hostname twice in one object.
        let twin = self.by_hostname.get(&place).filter(|twin| !std::ptr::eq(twin.owner, listener.owner));
        let others = on_port.iter().filter(|other| other.protocol() != listener.protocol());
        let conflict = twin.into_iter().chain(others).find_map(|other| listener.conflict_with(*other));
        if conflict.is_none() {
            self.by_hostname.entry(place).or_insert(listener);
            if listener.supported_kinds().is_some()
                && on_port.iter().all(|other| other.protocol() != listener.protocol())
            {
                on_port.push(listener);
            }
        }
        conflict
    }
}

fn finding(listener: Listener, fault: &ListenerFault) -> Finding {
    let Listener { owner, node } = listener;
    let protocol = listener.protocol();
    let port = node["port"].text();
    let start = format!("listener `{}` of {}", listener.name(), owner.title());
    let (reason, finding) = match fault {
        ListenerFault::UnsupportedProtocol => {
            let span = node["protocol"].span;
            let message = format!("{start} has the protocol {protocol}, which the Gateway API does not define");
            let meant = Listener::known_protocols().find(|known| known.eq_ignore_ascii_case(protocol));
            let finding =
                match meant.or_else(|| typo::only_typo(protocol, Listener::known_protocols())) {
                    Some(meant) => Finding::error(span, message)
                        .help(format!("did you mean `{meant}`?"))
                        .fix(Fix::rename(Safety::Safe, span, protocol, meant)),
                    // An implementation may define it.
                    None => Finding::warning(span, message).help("use HTTP, HTTPS, TLS, TCP or UDP"),
                };
            ("UnsupportedProtocol", finding)
        }
        ListenerFault::InvalidRouteKinds(item) => {
            let message = format!("{start} allows {}, which its protocol {protocol} cannot carry", item["kind"].text());
            let kinds = listener.supported_kinds().unwrap_or_default().join(" and ");
            // The listener still serves the other kinds.
            let finding = if listener.listed_kinds().len() > 1 { Finding::warning } else { Finding::error }(
                item["kind"].span,
                message,
            );
            ("InvalidRouteKinds", finding.help(format!("it can carry {kinds}")))
        }
        ListenerFault::HostnameConflict(other) => {
            let message = format!(
                "{start} has the same hostname on port {port} as `{}` of {}",
                other.name(),
                other.owner.title()
            );
            (
                "HostnameConflict",
                Finding::error(listener.span(), message)
                    .label(other.span(), "the other listener")
                    .help("remove one of them"),
            )
        }
        ListenerFault::ProtocolConflict(other) => {
            let message = format!(
                "{start} serves {protocol} on port {port}, where `{}` serves {}",
                other.name(),
                other.protocol()
            );
            (
                "ProtocolConflict",
                Finding::error(listener.span(), message)
                    .label(other.span(), "the other listener")
                    .help("give one another port"),
            )
        }
    };
    finding.about(owner.subject()).key(reason, &[listener.name()]).caption(reason)
}

/// The finding for a Secret of the repository that holds no certificate and key in PEM.
fn malformed(index: &Index, owner: &Object, reference: &Node) -> Option<Finding> {
    let namespace = reference["namespace"].non_empty().unwrap_or(&owner.namespace);
    let kind = reference["kind"].non_empty().unwrap_or("Secret");
    let keys = index.present_keys(kind, namespace, reference["name"].text())?;
    // An empty value waits for a controller to fill it.
    let is_garbage = |text: &str| !text.is_empty() && !text.contains("-----BEGIN") && !is_unknown_text(text);
    let mut values = ["tls.crt", "tls.key"].into_iter().filter_map(|key| keys.value(key));
    if keys.open.is_some() || !(keys.known.is_empty() || values.any(|value| is_garbage(value.text()))) {
        return None;
    }
    let message = format!("{} takes a certificate from {}, which holds no PEM", owner.title(), keys.maker);
    let finding = Finding::warning(reference["name"].span, message).label(keys.span, "defined here");
    Some(
        finding
            .about(owner.subject())
            .key("InvalidCertificateRef", &[&keys.maker])
            .caption("InvalidCertificateRef")
            .mendable(),
    )
}
