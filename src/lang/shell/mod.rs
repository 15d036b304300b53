//! Finds the commands that scripts, workflows and Makefiles run, with their arguments worked out as
//! far as the text allows. Nothing is executed.
//!
//! [`Shell`] is the entry point, and gives a [`Trace`]. `github`, `gitlab`, `jenkins`, `described` and `make` find the
//! scripts in their formats. `parse` makes a script's tree, `statements`, `control` and `options` walk it, `braces`,
//! `expand` and `parameter` work out its words, and `assignments`, `builtins`, `printing` and `calls` follow each
//! command. `summary` saves following a function again.

mod assignments;
mod braces;
mod builtins;
mod calls;
mod condition;
mod control;
mod described;
mod disk;
mod expand;
mod github;
mod gitlab;
mod http;
mod jenkins;
mod make;
mod options;
mod parameter;
mod parse;
mod printing;
mod run;
mod state;
mod statements;
mod streams;
mod summary;
mod syntax;
#[cfg(test)]
mod tests;
mod touches;
mod variables;
mod written;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use disk::Disk;
pub use run::Shell;

use crate::base::source::{Span, path};

/// Stands for text that is only known at run time, inside a word or as all of it.
pub const UNKNOWN: &str = "…";

/// The programs whose commands are recorded.
pub const PROGRAMS: [&str; 3] = ["kubectl", "helm", "flux"];

/// The variable that holds the namespace of the pod that runs a script. No script can name it.
pub const OWN_NAMESPACE: &str = "own namespace";

/// Stands for the token of the pod that runs a script.
pub const OWN_TOKEN: &str = "…own-token…";

/// The variable that is set once `kustomize edit` has changed names or a namespace.
pub const EDITED_KUSTOMIZATION: &str = "edited kustomization";
/// Why a script was not followed past [`Trace::cut_short_at`].
pub const CUT_SHORT: &str = "it nests too deeply or runs too long to be followed";
/// The variables that bear on what a program does.
const SETTINGS: [&str; 6] =
    [OWN_NAMESPACE, EDITED_KUSTOMIZATION, "KUBECONFIG", "HELM_NAMESPACE", "HELM_DRIVER", "FLUX_SYSTEM_NAMESPACE"];

/// An argument, or the value of a variable.
#[derive(Clone, Debug, Default)]
pub struct Word {
    pub text: String,
    pub span: Span,
    /// Whether the word is unknown and not quoted, so it may be any number of arguments.
    pub is_loose: bool,
    /// The command's output that the word stands for, or the content of the file that it names.
    pub content: Option<Arc<Stream>>,
}

/// What flows through a pipe.
#[derive(Clone, Debug, Default)]
pub enum Stream {
    #[default]
    Unknown,
    Text(Word),
    File(PathBuf),
    /// What one of the [`PROGRAMS`] prints, or `kustomize`.
    Output(Arc<Invocation>),
    /// A stream that went through `sed`, `jq` or the like, which may have changed names.
    Edited(Arc<Stream>),
    Joined(Vec<Stream>),
}

/// One run of a program.
#[derive(Clone, Debug)]
pub struct Invocation {
    pub program: &'static str,
    /// The program is OpenShift's `oc`, which has all of kubectl's commands.
    pub is_oc: bool,
    pub arguments: Arc<[Word]>,
    pub span: Span,
    /// The calls of functions and scripts that lead to this run, the innermost last.
    pub callers: Vec<Span>,
    pub input: Stream,
    /// The working directory, if it is known.
    pub directory: Option<PathBuf>,
    /// Those of [`SETTINGS`] that are set.
    settings: Vec<(&'static str, String)>,
    /// What an earlier command made the context's namespace.
    pub context_namespace: Option<String>,
    /// Whether an earlier command changed the context or its credentials.
    pub has_switched_context: bool,
    /// Whether the script carries on if the program fails.
    pub is_tolerated: bool,
    /// Whether a function around the run deals with its failure, so that the function's caller has no say.
    is_handled: bool,
    /// Whether the program runs only if another recorded command ended in a certain way.
    pub is_guarded: bool,
    /// Whether the program runs in a branch that the text does not decide.
    pub is_conditional: bool,
}

/// What a [`Shell`] met.
#[derive(Debug, Default)]
pub struct Trace {
    pub invocations: Vec<Invocation>,
    /// Places that may run such commands but could not be followed, each with the reason.
    pub blind_spots: Vec<(Span, String)>,
    /// Where a limit was first passed. It is among the blind spots too.
    pub cut_short_at: Option<Span>,
    /// The files that were entered from another.
    pub called: Vec<PathBuf>,
}

/// The kinds of file that hold commands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// A pipeline or a task file in YAML.
    Pipeline,
    Jenkinsfile,
    Makefile,
    Script,
}

impl Format {
    /// The format that a file's name shows. None says little, since a script need have no extension.
    pub fn of(file: &Path) -> Option<Format> {
        let name = path::name(file);
        match name.rsplit_once('.').map(|(_, extension)| extension) {
            Some("sh" | "bash" | "zsh" | "ksh") => Some(Format::Script),
            Some("mk") => Some(Format::Makefile),
            _ if matches!(name, "Makefile" | "makefile" | "GNUmakefile") => Some(Format::Makefile),
            Some("yml" | "yaml") => {
                let is_pipeline = path::parent(file).ends_with(".github/workflows")
                    || matches!(name, "action.yml" | "action.yaml")
                    || name.contains("gitlab-ci")
                    || described::Description::of(file).is_some();
                is_pipeline.then_some(Format::Pipeline)
            }
            _ if name.starts_with("Jenkinsfile") || name.ends_with("enkinsfile") => Some(Format::Jenkinsfile),
            _ => None,
        }
    }
}

impl Word {
    pub fn new(text: impl Into<String>, span: Span) -> Word {
        Word { text: text.into(), span, ..Word::default() }
    }

    pub fn unknown(span: Span) -> Word {
        Word::new(UNKNOWN, span)
    }

    /// An unknown word that may be any number of arguments.
    fn loose(span: Span) -> Word {
        Word { is_loose: true, ..Word::unknown(span) }
    }

    fn of_path(path: &Path, span: Span) -> Word {
        Word::new(path.to_string_lossy(), span)
    }

    pub fn is_known(&self) -> bool {
        !self.text.contains(UNKNOWN)
    }
}

impl Invocation {
    /// `name` is one of [`SETTINGS`].
    pub fn variable(&self, name: &str) -> Option<&str> {
        debug_assert!(SETTINGS.contains(&name), "{name} is not recorded");
        let (_, value) = self.settings.iter().find(|(own, _)| *own == name)?;
        Some(value.as_str()).filter(|text| !text.is_empty())
    }
}

/// The program of interest that a command's name stands for.
fn program(name: &str) -> Option<&'static str> {
    match base_name(name) {
        "kubectl" => Some("kubectl"),
        "helm" => Some("helm"),
        "flux" => Some("flux"),
        "kustomize" => Some("kustomize"),
        "oc" => Some("oc"),
        _ => None,
    }
}

fn base_name(path: &str) -> &str {
    path.bytes().rposition(|byte| byte == b'/').map_or(path, |slash| &path[slash + 1..])
}

/// Whether `text` has `oc`, or the name of one of the [`PROGRAMS`], as a word, in any case. Names such as
/// `flux-system` and `helm.sh` do not count, and nor does a line that is a comment.
pub fn mentions_a_program(text: &str) -> bool {
    static NAMES: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
        regex::Regex::new(&format!(
            r"(?i-u)\b({})($|[\s\x21-\x2C:-@\[-`{{-~]|[.-](v?\d|exe|linux))|\b(?-i:oc +[a-z-])",
            PROGRAMS.join("|")
        ))
        .expect("the pattern is valid")
    });
    let mut at = 0;
    while let Some(found) = NAMES.find_at(text, at) {
        let line = text[..found.start()].rfind('\n').map_or(0, |end| end + 1);
        if !text[line..].trim_start().starts_with('#') {
            return true;
        }
        at = text[found.start()..].find('\n').map_or(text.len(), |end| found.start() + end);
    }
    false
}
