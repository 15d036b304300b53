//! `seaworthy can-i`: what a subject may do, going by the manifests.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::Path;

use super::project::{self, Opened};
use super::{Console, Failure, Status, unless_closed};
use crate::analysis::requests::{Action, Need, Planner, Run, Verdict, pipelines};
use crate::app::report::printable;
use crate::base::diagnostic::Label;
use crate::base::source::Place;
use crate::base::source::Span;
use crate::base::wording;
use crate::base::yaml::Node;
use crate::lang::shell::UNKNOWN;
use crate::model::Index;
use crate::model::rbac::{self, Grant, Request, Rights, Subject};
use crate::project::{Project, Target, TargetKind};

#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 yes, 1 no or unknown, 2 could not run.")]
pub struct Arguments {
    /// Such as `get`
    #[arg(requires = "resource", required_unless_present_any = ["list", "minimal_role", "command"])]
    #[arg(conflicts_with_all = ["list", "minimal_role", "command"])]
    verb: Option<String>,
    /// TYPE, TYPE/NAME, or a path such as /metrics
    resource: Option<String>,
    /// A kubectl, helm or flux command, or a script in one argument
    #[arg(last = true)]
    command: Vec<String>,
    /// A user, system:serviceaccount:NAMESPACE:NAME or Group/NAME
    #[arg(long = "as", value_name = "SUBJECT")]
    subject: String,
    /// A group that the user is in
    #[arg(long, value_name = "GROUP")]
    as_group: Vec<String>,
    /// [default: default; for a command without one, any]
    #[arg(short, long)]
    namespace: Option<String>,
    /// Ask for the whole cluster
    #[arg(short = 'A', long, conflicts_with = "namespace")]
    all_namespaces: bool,
    /// Such as `log` or `scale`
    #[arg(long)]
    subresource: Option<String>,
    /// List all that the subject may do in the namespace
    #[arg(long, conflicts_with_all = ["minimal_role", "command"])]
    list: bool,
    /// Print the least roles that cover the subject's commands, or the one given
    #[arg(long)]
    minimal_role: bool,
    /// Answer for this target [default: each that binds the subject]
    #[arg(long, value_name = "NAME")]
    target: Option<String>,
    #[command(flatten)]
    project: project::Flags,
}

/// From the best to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reply {
    Yes,
    Unknown,
    No,
}

impl Reply {
    fn word(self) -> &'static str {
        match self {
            Reply::Yes => "yes",
            Reply::Unknown => "unknown",
            Reply::No => "no",
        }
    }
}

struct Question<'a> {
    arguments: &'a Arguments,
    project: &'a Project,
    subject: Subject,
    /// The command after `--`.
    run: Option<Run>,
}

pub fn run(arguments: &Arguments, console: &mut Console) -> Result<Status, Failure> {
    let Opened { workspace, config, options } = project::open(None, &arguments.project, console)?;
    let project = &Project::load(&workspace, &config, &options);
    let groups: Vec<&str> = arguments.as_group.iter().map(String::as_str).collect();
    let subject =
        if groups.is_empty() { Subject::parse(&arguments.subject) } else { Subject::user(&arguments.subject, &groups) };
    let directory = project::existing(Path::new("."))?;
    let run = (!arguments.command.is_empty())
        .then(|| pipelines::of_words(project, &arguments.command, directory, arguments.namespace.as_deref()));
    if run.as_ref().is_some_and(|run| run.trace.invocations.is_empty()) {
        return Err(Failure::Message("the command runs neither kubectl, helm nor flux".to_owned()));
    }
    let question = Question { arguments, project, subject, run };
    let targets = question.targets()?;
    let (reply, lines) =
        if arguments.minimal_role { (Reply::Yes, question.minimal_role(&targets)?) } else { question.answer(&targets) };
    if !console.is_quiet {
        unless_closed(lines.iter().try_for_each(|line| writeln!(console.out, "{}", printable(line.trim_end()))))?;
    }
    Ok(if reply == Reply::Yes { Status::Clean } else { Status::Faults })
}

impl<'a> Question<'a> {
    fn targets(&self) -> Result<Vec<&'a Target>, Failure> {
        let all = &self.project.targets;
        if let Some(name) = &self.arguments.target {
            let found = all.iter().find(|target| target.name == *name);
            return Ok(vec![found.ok_or_else(|| project::no_target(name, self.project))?]);
        }
        let has_a_say = |target: &&Target| {
            let rights = Rights::of(&target.index, &self.subject);
            !rights.doubts.is_empty() || rights.grants.iter().any(|grant| !grant.binding.span().is_none())
        };
        Ok(pipelines::deployed(self.project).filter(has_a_say).collect())
    }

    fn answer(&self, targets: &[&Target]) -> (Reply, Vec<String>) {
        let mut replies = Vec::new();
        let mut lines = Vec::new();
        let nothing = Index::default();
        for target in targets.iter().map(Some).chain(targets.is_empty().then_some(None)) {
            let index = target.map_or(&nothing, |target| &target.index);
            let (reply, details) =
                if self.arguments.list { (Reply::Yes, self.list(index)) } else { self.requests(index) };
            if let Some(target) = target.filter(|_| targets.len() > 1) {
                lines.push(format!("target {}: {}", target.name, if self.arguments.list { "" } else { reply.word() }));
            }
            lines.extend(details);
            replies.push(reply);
        }
        // Each cluster stands alone. Other targets are parts, and one may grant what another does not.
        let of_clusters = targets.iter().zip(&replies).filter(|(target, _)| target.kind == TargetKind::Cluster);
        let reply = of_clusters.map(|(_, reply)| reply).max().or(replies.iter().min()).copied().unwrap_or(Reply::No);
        lines.splice(..0, (!self.arguments.list).then(|| reply.word().to_owned()));
        (reply, lines)
    }

    fn namespace(&self) -> Option<&str> {
        (!self.arguments.all_namespaces).then(|| self.arguments.namespace.as_deref().unwrap_or("default"))
    }

    fn commands<'b>(&self, planner: &Planner<'b>, run: &Run) -> Vec<Action<'b>> {
        planner.actions(run, Some((&self.subject, Label { span: Span::NONE, message: String::new() })), None)
    }

    /// The request of `VERB RESOURCE`, as `kubectl auth can-i` would send it.
    fn asked(&self, planner: &Planner) -> Option<Request> {
        let verb = self.arguments.verb.as_deref()?.into();
        let text = self.arguments.resource.as_deref()?;
        if text.starts_with('/') {
            return Some(Request { verb, resource: text.into(), ..Request::default() });
        }
        let (kind, name) = text.split_once('/').map_or((text, None), |(kind, name)| (kind, Some(name.into())));
        let known = Some(planner.resources().named(kind)).filter(|found| found.len() == 1 && !kind.contains('*'));
        let (resource, group) = match &known {
            Some(found) => (found[0].plural.as_str(), found[0].group.as_str()),
            None => kind.split_once('.').unwrap_or((kind, "")),
        };
        let resource =
            [Some(resource), self.arguments.subresource.as_deref()].into_iter().flatten().collect::<Vec<_>>().join("/");
        Some(Request {
            verb,
            group: group.into(),
            resource: resource.into(),
            name,
            namespace: self.namespace().map(Into::into),
        })
    }

    /// Each request with its answer and what decides it.
    fn requests(&self, index: &Index) -> (Reply, Vec<String>) {
        let planner = Planner::new(self.project, index);
        let mut worst = Reply::Yes;
        let mut lines = Vec::new();
        let mut judge = |rights: &Rights, need: &Need, lines: &mut Vec<String>| {
            let (reply, because) = match need.verdict(rights) {
                Verdict::Allowed(grant) => (Reply::Yes, self.describe(&grant)),
                Verdict::Spared => return,
                Verdict::Unknown(doubt) => (Reply::Unknown, format!("{}{}", doubt.reason, self.at(doubt.span))),
                Verdict::Denied => (
                    Reply::No,
                    match rights.nearest(need.request()) {
                        Some(grant) => format!("nearest: {}", self.describe(&grant)),
                        None => "no binding grants it anything".to_owned(),
                    },
                ),
            };
            worst = worst.max(reply);
            let only = need.only.map_or(String::new(), |only| format!(", {only}"));
            let pair = [format!("  {:8}{}{only}", reply.word(), need.request()), format!("          {because}")];
            if !lines.contains(&pair[0]) {
                lines.extend(pair);
            }
        };
        if let Some(request) = self.asked(&planner) {
            judge(&Rights::of(index, &self.subject), &Need::of(request), &mut lines);
        }
        let actions: Vec<Action> = self.run.iter().flat_map(|run| self.commands(&planner, run)).collect();
        for action in &actions {
            let rights = Rights::of(index, &action.subject);
            let mut own = vec![format!("{} as {}", action.what, action.subject)];
            for need in action.needs.iter() {
                judge(&rights, need, &mut own);
            }
            own.extend(action.unknowns.iter().map(|reason| format!("  unknown {reason}")));
            lines.append(&mut own);
        }
        let is_partial = actions.iter().any(|action| !action.unknowns.is_empty());
        (if is_partial { worst.max(Reply::Unknown) } else { worst }, lines)
    }

    fn at(&self, span: Span) -> String {
        let files = &self.project.workspace.files;
        let span = files.origin(span).span;
        if span.is_none() {
            return String::new();
        }
        let Place { file, line, .. } = Place::of(files, span);
        format!(" ({file}:{line})")
    }

    fn describe(&self, grant: &Grant) -> String {
        let place = |span: Span| if span.is_none() { " (built in)".to_owned() } else { self.at(span) };
        format!(
            "{}{} -> {}{}",
            grant.binding.title(),
            place(grant.binding.span()),
            grant.role.title(),
            place(grant.rule.span)
        )
    }

    /// The table of `kubectl auth can-i --list`, with where each row comes from.
    fn list(&self, index: &Index) -> Vec<String> {
        let rights = Rights::of(index, &self.subject);
        let place = Request { namespace: self.namespace().map(Into::into), ..Request::default() };
        let mut rows: BTreeMap<_, (BTreeSet<&str>, BTreeSet<String>)> = BTreeMap::new();
        for grant in rights.grants.iter().filter(|grant| rbac::reaches(grant.binding, &place)) {
            let listed = |field: &str| grant.rule[field].items().iter().map(Node::text).collect::<Vec<_>>();
            let resources = listed("apiGroups").into_iter().flat_map(|group| {
                listed("resources").into_iter().map(move |resource| {
                    let (name, subresource) = resource.split_at(resource.find('/').unwrap_or(resource.len()));
                    (false, format!("{name}{}{group}{subresource}", if group.is_empty() { "" } else { "." }), "")
                })
            });
            let urls = listed("nonResourceURLs").into_iter().filter(|_| grant.namespace().is_none());
            for (is_url, resource, url) in resources.chain(urls.map(|url| (true, String::new(), url))) {
                let row = rows
                    .entry((is_url, resource, format!("[{url}]"), format!("[{}]", listed("resourceNames").join(" "))))
                    .or_default();
                row.0.extend(listed("verbs"));
                row.1.insert(format!("{}{}", grant.binding.title(), self.at(grant.binding.span())));
            }
        }
        let header = ["Resources", "Non-Resource URLs", "Resource Names", "Verbs", "Granted By"].map(str::to_owned);
        let cells = rows.into_iter().map(|((_, resource, url, names), (verbs, bindings))| {
            [resource, url, names, format!("[{}]", Vec::from_iter(verbs).join(" ")), wording::list(bindings)]
        });
        let table: Vec<[String; 5]> = std::iter::once(header).chain(cells).collect();
        let widths: [usize; 5] =
            std::array::from_fn(|column| table.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
        let padded =
            table.iter().map(|row| row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}   ")).collect());
        padded.chain(rights.doubts.iter().map(|doubt| format!("There may be more: {}", doubt.reason))).collect()
    }

    /// A Role for each namespace and a ClusterRole for the rest, as YAML.
    fn minimal_role(&self, bound: &[&Target]) -> Result<Vec<String>, Failure> {
        let project = self.project;
        let nothing = Index::default();
        let planner = Planner::new(project, bound.first().map_or(&nothing, |target| &target.index));
        let mut actions: Vec<Action> = self.run.iter().flat_map(|run| self.commands(&planner, run)).collect();
        if self.run.is_none() {
            let identities = project
                .config
                .identities
                .iter()
                .filter(|identity| Subject::parse(&identity.subject.value) == self.subject);
            let runs = identities.flat_map(|identity| pipelines::of_identity(project, identity));
            actions.extend(runs.flat_map(|run| self.commands(&planner, &run)));
            let is_asked_for =
                |target: &&Target| self.arguments.target.as_ref().is_none_or(|name| *name == target.name);
            for target in pipelines::deployed(project).filter(is_asked_for) {
                actions.extend(Planner::new(project, &target.index).own_actions(target).0);
            }
        }
        actions.retain(|action| action.subject.could_be(&self.subject));
        if actions.is_empty() {
            let subject = &self.subject;
            return Err(Failure::Message(format!(
                "no command of {subject} is known; give one after `--`, or list it under `identities`"
            )));
        }
        let unknowns = actions.iter().flat_map(Action::unchecked);
        let mut lines: Vec<String> = unknowns
            .map(|item| format!("# Not covered: {}{}: {}", item.what, self.at(item.span), item.reason))
            .collect();
        lines.dedup();
        let name: String = self
            .subject
            .name()
            .chars()
            .map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '-' })
            .collect();
        for (namespace, requests) in Need::least(actions.iter().flat_map(|action| &action.needs)) {
            let kind = if namespace.is_some() { "Role" } else { "ClusterRole" };
            lines.extend([
                "---".to_owned(),
                format!("apiVersion: {}/v1", rbac::GROUP),
                format!("kind: {kind}"),
                "metadata:".to_owned(),
            ]);
            lines.push(format!("  name: {}", name.trim_matches('-')));
            lines.extend(namespace.map(|namespace| match namespace.as_str() {
                UNKNOWN => "  # The namespace is only known at run time.".to_owned(),
                namespace => format!("  namespace: {namespace}"),
            }));
            lines.push("rules:".to_owned());
            lines.extend(rbac::least_rules(&requests).iter().map(|rule| format!("  - {rule}")));
        }
        Ok(lines)
    }
}
