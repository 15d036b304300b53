//! `seaworthy can-reach`: whether the network policies let a workload connect to a host, going by the manifests.

use std::net::IpAddr;
use std::str::FromStr;
use std::sync::Arc;

use super::answer::{Answers, Reply, place_of};
use crate::analysis::Analysis;
use crate::analysis::flows::{Destination, Passage, Router, ServicePort, wording};
use crate::analysis::requests::pipelines;
use crate::analysis::secrets::Redactor;
use crate::app::console::{CommandError, Console, Status};
use crate::app::open;
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::model::network::controllers::Controllers;
use crate::model::network::{Decision, Endpoint, EndpointKind, Outcome, Port, Protocol, address, gateway, or_default};
use crate::model::{self, Cause, Index, Lookup, Object};
use crate::project::{Project, Target, TargetKind};

#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 yes, 1 no or unknown, 2 could not run.")]
pub struct Arguments {
    /// A workload or a Gateway. NAMESPACE/KIND/NAME tells those of one name apart
    #[arg(long, value_name = "NAMESPACE/WORKLOAD")]
    from: Workload,
    /// The name of a Service, a host or address outside the cluster, or NAMESPACE/WORKLOAD. May be repeated
    #[arg(long, value_name = "HOST:PORT", required = true)]
    to: Vec<Address>,
    #[arg(long, default_value = "tcp", ignore_case = true)]
    protocol: ProtocolName,
    /// Answer for this target [default: each that has the workload]
    #[arg(long, value_name = "NAME")]
    target: Option<String>,
    #[command(flatten)]
    project: open::Flags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ProtocolName {
    Tcp,
    Udp,
    Sctp,
}

#[derive(Clone)]
struct Workload {
    namespace: String,
    kind: Option<String>,
    name: String,
}

#[derive(Clone)]
struct Address {
    host: String,
    port: u16,
}

impl FromStr for Workload {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Workload, &'static str> {
        let (namespace, kind, name) = match text.split('/').collect::<Vec<_>>()[..] {
            [namespace, name] if !namespace.is_empty() && !name.is_empty() => (namespace, None, name),
            [namespace, kind, name] => (namespace, Some(kind.to_owned()), name),
            _ => return Err("write NAMESPACE/NAME, such as shop/web"),
        };
        Ok(Workload { namespace: namespace.to_owned(), kind, name: name.to_owned() })
    }
}

impl FromStr for Address {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Address, &'static str> {
        let parts = text.rsplit_once(':').filter(|(host, _)| !host.is_empty() && !host.contains("://"));
        let (host, port) = parts.ok_or("write HOST:PORT, such as web.shop.svc:80")?;
        let port = port.parse().ok().filter(|port| *port > 0).ok_or("the port must be a number from 1 to 65535")?;
        Ok(Address { host: host.trim_matches(['[', ']']).to_owned(), port })
    }
}

impl Workload {
    fn find<'a>(&self, index: &'a Index) -> Lookup<Vec<&'a Object>> {
        let is_named = |object: &&Object| {
            object.name == self.name
                && or_default(&object.namespace) == self.namespace
                && self.kind.as_ref().is_none_or(|kind| kind.eq_ignore_ascii_case(&object.kind))
        };
        let (mut workloads, others): (Vec<&Object>, Vec<&Object>) =
            index.objects().iter().filter(is_named).partition(|object| index.pod(object).is_some());
        // Several units may apply one object.
        workloads.dedup_by_key(|workload| workload.kind.clone());
        let found = if workloads.is_empty() {
            others.into_iter().filter(|it| it.is(gateway::GROUP, "Gateway")).collect()
        } else {
            workloads
        };
        if !found.is_empty() {
            return Lookup::Present(found);
        }
        let mut lookups =
            ["Deployment", "StatefulSet"].into_iter().map(|kind| index.find("apps", kind, &self.namespace, &self.name));
        let cause = lookups.find_map(|lookup| match lookup {
            Lookup::Present(definitions) => Some(definitions[0].unseen_pods()),
            Lookup::Unknown(cause) => Some(cause),
            Lookup::Absent => None,
        });
        cause.map_or(Lookup::Absent, Lookup::Unknown)
    }

    /// For each object of this name, the endpoints of which one stands for it.
    fn endpoints(&self, router: &Router) -> Vec<Vec<Arc<Endpoint>>> {
        match self.find(router.index) {
            Lookup::Present(objects) => {
                let of_object = |object| {
                    router
                        .pods_of(object)
                        .map_or_else(|| Controllers::of(router.index).proxies(object), |pods| vec![pods])
                };
                objects.into_iter().map(of_object).collect()
            }
            Lookup::Unknown(cause) => {
                let title = format!("{}/{}", self.namespace, self.name);
                vec![vec![Arc::new(Endpoint::unseen(title, Span::NONE, &self.namespace, Node::default(), cause))]]
            }
            Lookup::Absent => Vec::new(),
        }
    }
}

pub fn run(arguments: &Arguments, console: &mut Console) -> Result<Status, CommandError> {
    let project = open::host(None, &arguments.project, console)?.project();
    let analysis = Analysis::new(&project);
    let answer = |target: &Target| {
        Question { arguments, project: &project, target, router: Router::new(&analysis, target) }.answer()
    };
    let mut answers = match &targets(arguments, &project)?[..] {
        [only] => answer(only),
        several => Answers::of_each(several, answer, Reply::word),
    };
    let redactor = Redactor::new(&analysis);
    answers.lines = [answers.worst.word().to_owned()]
        .into_iter()
        .chain(answers.lines.iter().map(|line| redactor.hide(line)))
        .collect();
    answers.print(console)
}

/// The targets that have the workload, or else those that may have it.
fn targets<'a>(arguments: &Arguments, project: &'a Project) -> Result<Vec<&'a Target>, CommandError> {
    let candidates: Vec<&Target> = match &arguments.target {
        Some(name) => vec![project.target(name).ok_or_else(|| open::no_such_target(name, project))?],
        None => pipelines::deployed(project).collect(),
    };
    let Workload { namespace, name, .. } = &arguments.from;
    let lookups: Vec<_> = candidates.into_iter().map(|target| (target, arguments.from.find(&target.index))).collect();
    let is_anywhere = lookups.iter().any(|(_, lookup)| matches!(lookup, Lookup::Present(_)));
    let wanted = lookups.into_iter().filter(|(_, lookup)| match lookup {
        Lookup::Present(_) => true,
        Lookup::Unknown(_) => !is_anywhere,
        Lookup::Absent => false,
    });
    let targets: Vec<&Target> = wanted.map(|(target, _)| target).collect();
    if targets.is_empty() {
        return Err(CommandError::Message(format!("there is no workload or Gateway {namespace}/{name}")));
    }
    Ok(targets)
}

/// The question, for one target.
struct Question<'a> {
    arguments: &'a Arguments,
    project: &'a Project,
    target: &'a Target,
    router: Router<'a>,
}

impl Question<'_> {
    fn answer(&self) -> Answers {
        let mut answers = Answers { worst: Reply::Yes, lines: Vec::new() };
        for sources in self.arguments.from.endpoints(&self.router) {
            let mut needs_dns = false;
            for address in &self.arguments.to {
                needs_dns |= !address.host.contains('/') && address.host.parse::<IpAddr>().is_err();
                match self.destinations(address) {
                    Ok(destinations) => {
                        for passage in destinations.iter().filter_map(|it| self.router.pass(&sources, it)) {
                            self.describe(&passage, &mut answers);
                        }
                    }
                    Err((reply, reason)) => {
                        answers.worst = answers.worst.max(reply);
                        answers.lines.push(format!("{}: {reason}", reply.word()));
                    }
                }
            }
            let lookup = needs_dns.then(|| self.router.pass_to_dns(&sources)).flatten();
            // The usual case needs no words.
            if let Some(lookup) = lookup.filter(|it| {
                !matches!(it.verdict.egress, Decision::Unrestricted(_)) || it.verdict.outcome() == Outcome::Denied
            }) {
                self.describe(&lookup, &mut answers);
            }
        }
        answers
    }

    /// The error is the reply, with its reason, if there is nothing for policies to judge.
    fn destinations(&self, Address { host, port: number }: &Address) -> Result<Vec<Destination>, (Reply, String)> {
        let protocol = match self.arguments.protocol {
            ProtocolName::Tcp => Protocol::Tcp,
            ProtocolName::Udp => Protocol::Udp,
            ProtocolName::Sctp => Protocol::Sctp,
        };
        let port = Port { protocol, number: Some(*number) };
        // Only a cluster is known to lack what it does not show.
        let if_absent = if self.target.kind == TargetKind::Cluster { Reply::No } else { Reply::Unknown };
        let absent = |title: String| Err((if_absent, format!("target {} has no {title}", self.target.name)));
        if let Ok(workload) = host.parse::<Workload>() {
            let pods: Vec<_> = workload
                .endpoints(&self.router)
                .into_iter()
                .flatten()
                .map(|to| Destination::direct(to, port))
                .collect();
            return if pods.is_empty() { absent(format!("workload {host}")) } else { Ok(pods) };
        }
        let host = host.to_ascii_lowercase();
        let is_of_cluster = |(namespace, _): &(&str, &str)| {
            host.contains(".svc") || self.router.network.labels().namespace(namespace).is_some()
        };
        let Some((namespace, name)) =
            address::service_named(&host, &self.arguments.from.namespace).filter(is_of_cluster)
        else {
            let kind = host.parse().map_or(EndpointKind::Host, EndpointKind::Address);
            return Ok(vec![Destination::direct(
                Arc::new(Endpoint::new(host.trim_end_matches('.').to_owned(), Span::NONE, kind)),
                port,
            )]);
        };
        let title = model::title("Service", namespace, name);
        let wanted = ServicePort::Number(*number, Some(protocol));
        let mut manifests = self.router.index.named("Service", name).filter_map(model::Definition::manifest);
        let Some(service) = manifests.find(|service| or_default(&service.namespace) == namespace) else {
            return if let Lookup::Present(found) = self.router.resolve(namespace, name, wanted) {
                Ok(found)
            } else {
                absent(title)
            };
        };
        let spec = service.spec();
        let place = place_of(self.project, service.span());
        match self.router.behind(service, wanted) {
            found if !found.is_empty() => Ok(found),
            _ if spec["type"].text() == "ExternalName" || spec["selector"].entries().is_empty() => {
                Err((Reply::Unknown, format!("{title} selects no pods, so where it leads is not followed{place}")))
            }
            _ if !spec["ports"].items().iter().any(|it| wanted.is(it)) => {
                Err((Reply::No, format!("{title} has no {port}{place}")))
            }
            _ => Err((if_absent, format!("{port} of {title} leads to no pod{place}"))),
        }
    }

    fn describe(&self, passage: &Passage, answers: &mut Answers) {
        let reply = match passage.verdict.outcome() {
            Outcome::Allowed => Reply::Yes,
            Outcome::Unknown => Reply::Unknown,
            Outcome::Denied => Reply::No,
        };
        let through = passage.translated.as_ref().map(|(service, port)| format!(", through port {port} of {service}"));
        answers.worst = answers.worst.max(reply);
        answers.lines.push(format!(
            "{}: {}{}",
            reply.word(),
            wording::connection(passage),
            through.unwrap_or_default()
        ));
        answers.lines.push(format!("  egress: {}", self.explain(&passage.verdict.egress)));
        answers.lines.push(format!("  ingress: {}", self.explain(&passage.verdict.ingress)));
    }

    fn explain(&self, decision: &Decision) -> String {
        match decision {
            Decision::Unrestricted(None) => "no policy limits it".to_owned(),
            Decision::Unrestricted(Some(cause)) => format!("no known policy limits it; {}", self.cause(cause)),
            Decision::Allowed { policy, span } => format!("{policy} allows it{}", place_of(self.project, *span)),
            Decision::Unknown(cause) => format!("not known; {}", self.cause(cause)),
            Decision::Denied(denial) => {
                let doubt = denial.doubt.as_ref().map(|cause| format!("; but {}", self.cause(cause)));
                format!(
                    "{} {}{}{}",
                    denial.policy,
                    wording::denial(denial),
                    place_of(self.project, denial.span),
                    doubt.unwrap_or_default()
                )
            }
        }
    }

    fn cause(&self, cause: &Cause) -> String {
        match cause.unchecked(Span::NONE) {
            Some(entry) => format!("see {}{}: {}", entry.what, place_of(self.project, entry.span), entry.reason),
            None => "it depends on what is made outside this repository".to_owned(),
        }
    }
}
