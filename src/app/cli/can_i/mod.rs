//! `seaworthy can-i`: what a subject may do, going by the manifests.

mod list;
mod minimal_role;
mod requests;

use super::answer::{self, Answers, Reply};
use crate::analysis::requests::{Action, Planner, Run, pipelines};
use crate::app::console::{CommandError, Console, Status};
use crate::app::open::{self, paths};
use crate::base::diagnostic::Label;
use crate::base::source::Span;
use crate::model::Index;
use crate::model::rbac::{Rights, Subject, UnknownRights};
use crate::project::{Project, Target};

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
    project: open::Flags,
}

struct Question<'a> {
    arguments: &'a Arguments,
    project: &'a Project,
    subject: Subject,
    /// The command after `--`.
    run: Option<Run>,
}

pub fn run(arguments: &Arguments, console: &mut Console) -> Result<Status, CommandError> {
    let project = open::host(None, &arguments.project, console)?.project();
    let question = Question::new(arguments, &project)?;
    let targets = question.targets()?;
    let answers = if arguments.minimal_role {
        Answers { worst: Reply::Yes, lines: question.minimal_role(&targets)? }
    } else {
        question.answer(&targets)
    };
    answers.print(console)
}

impl<'a> Question<'a> {
    fn new(arguments: &'a Arguments, project: &'a Project) -> Result<Question<'a>, CommandError> {
        let groups: Vec<&str> = arguments.as_group.iter().map(String::as_str).collect();
        let subject = match groups.as_slice() {
            [] => Subject::parse(&arguments.subject),
            groups => Subject::user(&arguments.subject, groups),
        };
        let mut question = Question { arguments, project, subject, run: None };
        if !arguments.command.is_empty() {
            let directory = paths::working_directory()?;
            let run = pipelines::of_words(project, &arguments.command, directory, arguments.namespace.as_deref());
            if run.trace.invocations.is_empty() {
                return Err(CommandError::Message("the command runs neither kubectl, helm nor flux".to_owned()));
            }
            question.run = Some(run);
        }
        Ok(question)
    }

    /// The target that is named, or else those that bind the subject or may do so.
    fn targets(&self) -> Result<Vec<&'a Target>, CommandError> {
        if let Some(name) = &self.arguments.target {
            let found = self.project.targets.iter().find(|target| target.name == *name);
            return Ok(vec![found.ok_or_else(|| open::no_such_target(name, self.project))?]);
        }
        Ok(pipelines::deployed(self.project).filter(|target| self.may_be_bound_in(target)).collect())
    }

    fn may_be_bound_in(&self, target: &Target) -> bool {
        let rights = Rights::of(&target.index, &self.subject);
        !rights.unknown.is_empty() || rights.grants.iter().any(|grant| !grant.binding.span().is_none())
    }

    fn answer(&self, targets: &[&Target]) -> Answers {
        let mut answers = match targets {
            [] => self.answer_in(&Index::default()),
            [only] => self.answer_in(&only.index),
            _ => Answers::of_each(
                targets,
                |target| self.answer_in(&target.index),
                |reply| if self.arguments.list { "" } else { reply.word() },
            ),
        };
        if !self.arguments.list {
            answers.lines.insert(0, answers.worst.word().to_owned());
        }
        answers
    }

    fn answer_in(&self, index: &Index) -> Answers {
        if self.arguments.list { Answers { worst: Reply::Yes, lines: self.list(index) } } else { self.requests(index) }
    }

    /// None for the whole cluster.
    fn namespace(&self) -> Option<&str> {
        if self.arguments.all_namespaces {
            return None;
        }
        Some(self.arguments.namespace.as_deref().unwrap_or("default"))
    }

    /// What the subject does when it runs these commands.
    fn actions_of<'b>(&self, planner: &Planner<'b>, run: &Run) -> Vec<Action<'b>> {
        planner.actions(run, Some((&self.subject, Label { span: Span::NONE, message: String::new() })), None)
    }

    /// Why rights are not known, with the chart, base or custom resource that hides them.
    fn explain(&self, unknown: &UnknownRights) -> String {
        let reason = format!("{}{}", unknown.reason, self.place_of(unknown.span));
        match unknown.cause.as_ref().and_then(|cause| cause.unchecked(Span::NONE)) {
            Some(source) => format!("{reason}: see {}{}", source.what, self.place_of(source.span)),
            None => reason,
        }
    }

    fn place_of(&self, span: Span) -> String {
        answer::place_of(self.project, span)
    }
}
