//! The commands of a run that apply objects or change them in place, in order.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::operands::Operand;
use super::reader::{Reader, Setting};
use super::{Planner, Run};
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::deploy::scripts::CommandLine;
use crate::deploy::scripts::table::Objects;
use crate::lang::shell::Invocation;

pub enum Step {
    /// Each manifest with the namespace that it goes to.
    Apply(Vec<(Node, Option<SmolStr>)>),
    Edit(Box<Edit>),
}

/// A command that changes objects which exist.
pub struct Edit {
    pub line: CommandLine,
    /// Such as "`kubectl set image`".
    pub what: String,
    pub span: Span,
    /// The script carries on if it fails, or runs it only in some states of the cluster.
    pub is_excused: bool,
    pub objects: Vec<Named>,
}

/// An object, as a command names it. Any part may hold [`crate::lang::shell::UNKNOWN`].
pub struct Named {
    pub group: SmolStr,
    pub plural: SmolStr,
    pub namespace: Option<SmolStr>,
    /// None for all that a selector picks.
    pub name: Option<SmolStr>,
}

const APPLIES: [&str; 3] = ["apply", "create", "replace"];
const EDITS: [&str; 7] = ["annotate", "edit", "label", "patch", "rollout restart", "scale", "set"];

/// Following a script costs far more than searching it.
pub fn may_edit(text: &str) -> bool {
    let verbs = [" patch ", " scale ", " set image", " set env", " set resources"];
    let mut starts = verbs.into_iter().flat_map(|verb| memchr::memmem::find_iter(text.as_bytes(), verb));
    starts.any(|start| {
        let line = text[..start].rsplit('\n').next().unwrap_or_default();
        let mut words = line.split(|c: char| !c.is_ascii_alphabetic());
        !line.contains('#') && words.any(|word| matches!(word, "kubectl" | "KUBECTL" | "oc"))
    })
}

impl Planner<'_> {
    pub fn steps(&self, run: &Run) -> Vec<Rc<Step>> {
        let setting = Setting {
            project: self.project,
            index: self.index,
            resources: self.resources(),
            disk: &run.disk,
            has_helm_3: run.has_helm_3,
        };
        // The commands of a call that repeats another share their arguments with that one's, and so come to the same.
        let mut known = FxHashMap::default();
        let steps = run.trace.invocations.iter().filter_map(|invocation| {
            let key = (Arc::as_ptr(&invocation.arguments), invocation.is_tolerated);
            known.entry(key).or_insert_with(|| step(setting, invocation).map(Rc::new)).clone()
        });
        steps.collect()
    }
}

fn step(setting: Setting, invocation: &Invocation) -> Option<Step> {
    let reader = may_be_a_step(invocation).then(|| Reader::new(setting, invocation))?;
    let command = reader.line.command.trim_start_matches("kubectl ").to_owned();
    if reader.line.has("local") || reader.line.has("dry-run") || reader.line.has("subresource") {
        return None;
    }
    if APPLIES.contains(&command.as_str()) {
        let manifests = reader.manifests().into_iter().filter_map(|operand| Some((operand.node?, operand.namespace)));
        return Some(Step::Apply(manifests.collect()));
    }
    EDITS.iter().any(|edit| command.starts_with(edit)).then(|| {
        let objects = reader.operands(Objects::Arguments, "").into_iter().map(named).collect();
        let what = format!("`{} {command}`", if invocation.is_oc { "oc" } else { "kubectl" });
        let is_excused = invocation.is_tolerated || invocation.is_guarded;
        Step::Edit(Box::new(Edit { line: reader.line, what, span: invocation.span, is_excused, objects }))
    })
}

/// Most commands only read, and this tells so without reading their flags.
fn may_be_a_step(invocation: &Invocation) -> bool {
    let is_verb = |word: &str| APPLIES.contains(&word) || EDITS.contains(&word) || word == "restart";
    invocation.program == "kubectl" && invocation.arguments.iter().any(|word| is_verb(&word.text))
}

fn named(Operand { resource, namespace, name, .. }: Operand) -> Named {
    let namespace = namespace.filter(|_| !resource.is_cluster_scoped);
    Named { group: resource.group, plural: resource.plural, namespace, name }
}
