//! What a run has to say: problems that engines meet, and inputs that could not be checked.

mod assumption;
mod identity;

use serde::{Deserialize, Serialize};

pub use assumption::Assumption;
pub use identity::{Key, Subject};

use crate::base::source::{File, Span};
use crate::base::typo;

/// The file in which a project keeps the findings that it has accepted.
pub const BASELINE_FILE_NAME: &str = "seaworthy.baseline";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub enum Severity {
    /// Advice, hidden unless asked for.
    Note,
    /// It fails unless something outside the repository steps in, or it silently does nothing.
    Warning,
    /// It will fail, and the repository proves it.
    Error,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Severity::Note => "note",
            Severity::Warning => "warning",
            Severity::Error => "error",
        }
    }
}

/// Another place that explains a finding.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    pub span: Span,
    pub message: String,
}

/// Something wrong at one place. The rule that reports it adds its own name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub severity: Severity,
    pub subject: Option<Subject>,
    /// Every finding that a rule reports has one. An error that stops the command, as in the config, needs none.
    pub key: Option<Key>,
    /// Names the object, and says what is wrong.
    pub message: String,
    /// The line that a person must change.
    pub span: Span,
    /// A few words to print under `span`.
    pub caption: String,
    pub labels: Vec<Label>,
    /// Consequences and background.
    pub notes: Vec<String>,
    /// What to do.
    pub help: Option<String>,
    /// Findings at one place with one cause are reported once. Without it, the subject and key are the cause.
    pub cause: Option<String>,
    /// Findings of one rule and severity that share this are printed as one, wherever they are. It is never shown.
    pub group: Option<String>,
    /// What `lint --fix` does about it.
    pub fix: Option<Fix>,
    /// The entries of the config's `external` that would settle it.
    pub external: Vec<String>,
    /// What the finding rests on that the repository does not state. With any, it is at most a warning.
    pub assumptions: Vec<Assumption>,
    /// Values, a parent's patch or a sibling could put it right, because it is about something that is missing.
    pub is_mendable: bool,
}

/// Edits that put a finding right. They are made together or not at all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    /// Says what is done, such as "rename `replcas` to `replicas`".
    pub title: String,
    pub edits: Vec<Edit>,
    pub safety: Safety,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Safety {
    /// There is one right answer.
    Safe,
    /// It widens rights or rests on a guess, so it needs `--unsafe-fixes`.
    Unsafe,
}

/// Replaces the text of a span, or inserts at an empty one. The span may be that of any node: a fix is
/// dropped unless each edit traces to the very same text in a file of the project. Write a line break as `\n`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub span: Span,
    pub text: String,
    /// Only this word in the span is replaced.
    pub word: Option<String>,
}

impl Edit {
    pub fn new(span: Span, text: impl Into<String>) -> Edit {
        Edit { span, text: text.into(), word: None }
    }

    /// Replaces the word `old`, which must stand once in the span. So quotes stay, and a name that was
    /// computed is left alone.
    pub fn rename(span: Span, old: &str, new: &str) -> Edit {
        Edit { span, text: new.to_owned(), word: Some(old.to_owned()) }
    }
}

impl Fix {
    pub fn new(safety: Safety, title: impl Into<String>, edits: impl IntoIterator<Item = Edit>) -> Fix {
        Fix { title: title.into(), edits: edits.into_iter().collect(), safety }
    }

    /// For a misspelt key or value at `span`.
    pub fn rename(safety: Safety, span: Span, old: &str, new: &str) -> Fix {
        Fix::new(safety, format!("change `{old}` to `{new}`"), [Edit::rename(span, old, new)])
    }

    /// For a name that may have been meant as `near`. The fault may as well be on the other side.
    pub fn guess(span: Span, old: &str, near: Option<&str>) -> Option<Fix> {
        Some(Fix::rename(Safety::Unsafe, span, old, near?))
    }

    /// For a word that must be one of `known`. There is a fix only if it is a typo for just one of them.
    pub fn spelling<'a>(span: Span, old: &str, known: impl IntoIterator<Item = &'a str>) -> Option<Fix> {
        typo::only_typo(old, known).map(|new| Fix::rename(Safety::Safe, span, old, new))
    }
}

impl Finding {
    pub fn new(severity: Severity, span: Span, message: impl Into<String>) -> Finding {
        let message = message.into();
        Finding {
            severity,
            subject: None,
            key: None,
            message,
            span,
            caption: String::new(),
            labels: Vec::new(),
            notes: Vec::new(),
            help: None,
            cause: None,
            group: None,
            fix: None,
            external: Vec::new(),
            assumptions: Vec::new(),
            is_mendable: false,
        }
    }

    pub fn error(span: Span, message: impl Into<String>) -> Finding {
        Finding::new(Severity::Error, span, message)
    }

    pub fn warning(span: Span, message: impl Into<String>) -> Finding {
        Finding::new(Severity::Warning, span, message)
    }

    pub fn about(mut self, subject: impl Into<Option<Subject>>) -> Finding {
        self.subject = subject.into();
        self
    }

    /// See [`Key`].
    pub fn key(mut self, code: &'static str, names: &[&str]) -> Finding {
        self.key = Some(Key { code: code.into(), names: names.iter().map(|name| (*name).into()).collect() });
        self
    }

    /// Takes an assumption, or an optional one.
    pub fn assuming(mut self, assumption: impl Into<Option<Assumption>>) -> Finding {
        self.assumptions.extend(assumption.into().filter(|assumption| !self.assumptions.contains(assumption)));
        self
    }

    /// See [`Finding::is_mendable`].
    pub fn mendable(mut self) -> Finding {
        self.is_mendable = true;
        self
    }

    pub fn caption(mut self, caption: impl Into<String>) -> Finding {
        self.caption = caption.into();
        self
    }

    pub fn label(mut self, span: Span, message: impl Into<String>) -> Finding {
        if !span.is_none() {
            self.labels.push(Label { span, message: message.into() });
        }
        self
    }

    pub fn note(mut self, note: impl Into<String>) -> Finding {
        self.notes.push(note.into());
        self
    }

    pub fn cause(mut self, cause: impl Into<String>) -> Finding {
        self.cause = Some(cause.into());
        self
    }

    /// Says that findings at different places have one cause, such as the object that they all lack.
    /// Each keeps its own message, subject and key. See [`Finding::group`].
    pub fn grouped_by(mut self, cause: impl Into<String>) -> Finding {
        self.group = Some(cause.into());
        self
    }

    /// Takes a fix, or an optional one.
    pub fn fix(mut self, fix: impl Into<Option<Fix>>) -> Finding {
        self.fix = fix.into();
        self
    }

    /// `namespace` may be empty.
    pub fn external(mut self, kind: &str, namespace: &str, name: &str) -> Finding {
        self.external.push(if namespace.is_empty() {
            format!("{kind}/{name}")
        } else {
            format!("{kind}/{namespace}/{name}")
        });
        self
    }

    pub fn help(self, help: impl Into<String>) -> Finding {
        self.maybe_help(Some(help.into()))
    }

    /// Sets the help if there is some, and otherwise keeps what is there.
    pub fn maybe_help(mut self, help: Option<String>) -> Finding {
        self.help = help.or(self.help);
        self
    }
}

/// The ways in which the real tool would refuse its input. Each has a rule that reports it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuildErrorKind {
    /// Text that is not YAML.
    Syntax,
    /// A file, directory or chart path that is not there.
    MissingFile,
    /// A kustomization that includes itself.
    Cycle,
    /// One object twice in a build.
    Duplicate,
    /// A file that kustomize's load restrictor forbids.
    Restricted,
    /// A patch that cannot be read or applied, for another reason than a missing path.
    InvalidPatch,
    /// A chart's template that fails.
    Template,
    /// A value that a chart's schema, `required` or `fail` refuses.
    InvalidValue,
    /// A file that git-crypt has locked, that Git LFS has not fetched, or whose submodule is not checked out. No rule
    /// reports it: a unit lists it as unchecked.
    Withheld,
    /// Not the input's fault: seaworthy panicked.
    Crash,
    /// Anything else that stops a build.
    Invalid,
}

const LFS_POINTER: &str = "lfs-pointer";
const ABSENT_SUBMODULE: &str = "absent-submodule";

/// Input that the real tool would refuse. An engine records it and carries on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BuildError {
    pub fault: BuildErrorKind,
    pub finding: Box<Finding>,
}

impl BuildError {
    /// None if the checkout has the file's content.
    pub fn of_withheld(file: &File) -> Option<BuildError> {
        let error = |message: &str, code| Some(BuildErrorKind::Withheld.at(file.span(0..0), message).key(code, &[]));
        if file.is_under_git_crypt() {
            error("git-crypt has encrypted this file", "git-crypt")
        } else if file.is_lfs_pointer() {
            error("Git LFS has not fetched this file", LFS_POINTER)
        } else {
            None
        }
    }

    pub fn is_of_lfs_pointer(&self) -> bool {
        self.finding.key.as_ref().is_some_and(|key| key.code == LFS_POINTER)
    }

    pub fn of_absent_submodule(submodule: &str, span: Span) -> BuildError {
        let message = format!("the submodule {submodule} is not checked out");
        BuildErrorKind::Withheld.at(span, message).key(ABSENT_SUBMODULE, &[submodule])
    }

    /// The path of the submodule, if the problem is that one is not checked out.
    pub fn absent_submodule(&self) -> Option<&str> {
        let key = self.finding.key.as_ref().filter(|key| key.code == ABSENT_SUBMODULE)?;
        key.names.first().map(|name| name.as_str())
    }

    /// See [`Key`].
    pub fn key(self, code: &'static str, names: &[&str]) -> BuildError {
        self.fault.with(self.finding.key(code, names))
    }

    pub fn about(self, subject: impl Into<Option<Subject>>) -> BuildError {
        self.fault.with(self.finding.about(subject))
    }
}

impl BuildErrorKind {
    /// Whether the result of the build may lack something. A restricted file is read all the same, as under the flag
    /// that allows it.
    pub fn loses_input(self) -> bool {
        self != BuildErrorKind::Restricted
    }

    pub fn with(self, finding: Finding) -> BuildError {
        BuildError { fault: self, finding: Box::new(finding) }
    }

    pub fn at(self, span: Span, message: impl Into<String>) -> BuildError {
        self.with(Finding::error(span, message))
    }
}

/// An input that is not available, so what depends on it was not judged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unchecked {
    /// Such as "HelmRelease shop/orders-db". It is the input's key in baselines and in the config's `ignore`, so
    /// it names no version or count, and is never reworded.
    pub what: String,
    /// Such as "chart database 9.2.1 is not available offline".
    pub reason: String,
    /// How to get it checked. Items with the same remedy are summed up together.
    pub remedy: &'static str,
    pub span: Span,
}

impl Unchecked {
    /// The remedy for a chart that is not available.
    pub const GET_THE_CHART: &str = "run `seaworthy fetch`, or put the chart in a directory and name that under `charts` in .seaworthy.yaml or with --charts";

    /// For a chart that is neither in the repository nor in a chart directory.
    pub fn chart(what: String, name: &str, version: &str, span: Span) -> Unchecked {
        let reason = format!("chart {} is not available offline", format!("{name} {version}").trim_end());
        Unchecked { what, reason, remedy: Unchecked::GET_THE_CHART, span }
    }
}
