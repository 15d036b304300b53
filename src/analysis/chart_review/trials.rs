//! Renders the branches behind a chart's toggles, and finds the fewest toggles that lead to each fault.
//!
//! A render for each toggle would take a large chart seconds. So all that are off are switched on at once, and then
//! all that are on are switched off. The conditions that want some of each get a few more renders. So do the blanks, which
//! are all filled in at once, and the words that values are compared with. Beyond that, only a fault is worth more renders.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::analysis::Analysis;
use crate::base::diagnostic::{Finding, Severity};
use crate::base::source::{FileId, Span};
use crate::base::yaml::Node;
use crate::model::Object;
use crate::model::validate::error::{Constraint, InvalidValue, RejectionKind, TypeHint};
use crate::model::validate::{SchemaError, Violation};
use crate::render::helm::{Interface, Toggle, Undeclared};

/// How often the toggles that make a template fail are switched back, to reach the rest of their templates.
const MAX_RETRIES: usize = 12;
/// How many renders of one chart have some toggles on and others off.
const MAX_MIXED: usize = 8;
/// How many other words are tried for one value.
const MAX_WORDS: usize = 3;
/// How many faults of one chart are traced to their toggles.
const MAX_FAULTS: usize = 12;
/// How many toggles one fault may need.
const MAX_TOGGLES: usize = 4;

/// What the branches of a chart show.
#[derive(Default)]
pub struct Branches {
    pub faults: Vec<BranchFault>,
    /// The chart has so many faults or failures behind its toggles that not all were traced.
    pub is_cut_short: bool,
    pub kinds_without_schema: CustomKinds,
}

/// By API version and kind, the `kind` of an object.
type CustomKinds = BTreeMap<(String, String), Span>;

pub struct BranchFault {
    /// With only these changed, the fault shows.
    pub toggles: Vec<Toggle>,
    pub fault: Fault,
}

pub enum Fault {
    /// A template fails, or prints no manifest.
    Failure(Box<Finding>),
    Invalid(Box<(Object, Violation)>),
}

impl Fault {
    pub(super) fn places(&self) -> Vec<Span> {
        match self {
            Fault::Failure(finding) => places_of(finding).collect(),
            Fault::Invalid(invalid) => vec![invalid.1.span],
        }
    }
}

/// The place of a failure, and the calls that lead there.
pub(super) fn places_of(finding: &Finding) -> impl Iterator<Item = Span> {
    std::iter::once(finding.span).chain(finding.labels.iter().map(|label| label.span))
}

struct Trials<'a> {
    analysis: &'a Analysis<'a>,
    interface: &'a Interface,
    undeclared: &'a [Undeclared],
    stand_ins: Node,
}

/// What one render shows.
#[derive(Default)]
struct Outcome {
    faults: Vec<Fault>,
    /// The failures that say no more than that a toggle needs other values beside it.
    refusals: Vec<Finding>,
    /// The templates that have printed an object.
    printed: FxHashSet<FileId>,
    kinds_without_schema: CustomKinds,
}

impl Outcome {
    /// All that has stopped a template, and so hides the rest of it and of those that include it.
    fn failures(&self) -> impl Iterator<Item = &Finding> {
        let faults = self.faults.iter().filter_map(|fault| match fault {
            Fault::Failure(finding) => Some(&**finding),
            Fault::Invalid(_) => None,
        });
        self.refusals.iter().chain(faults)
    }
}

/// The faults at `known` places are left out.
pub fn run(analysis: &Analysis, interface: &Interface, undeclared: &[Undeclared], known: &[Span]) -> Branches {
    let trials = Trials { analysis, interface, undeclared, stand_ins: interface.stand_ins() };
    let seen = known.iter().map(|span| trials.written(*span)).collect();
    let mut search = Search { trials: &trials, seen, found: Branches::default(), traced: 0 };
    let (to_on, to_off): (Vec<Toggle>, Vec<Toggle>) = interface.toggles().into_iter().partition(Toggle::is_switched_on);
    let switched_on = search.try_with(&[], to_on, Values::Real);
    search.try_with(&[], to_off, Values::Real);
    for mixed in interface.mixed_settings().into_iter().take(MAX_MIXED) {
        search.try_with(&[], mixed, Values::Real);
    }
    let filled = search.try_with(&switched_on, interface.filled_blanks(), Values::MadeUp);
    for words in interface.choices().into_iter().take(MAX_WORDS) {
        search.try_with(&filled, words, Values::MadeUp);
    }
    search.found
}

/// Whether the values of a render are such as users would give.
#[derive(Clone, Copy, PartialEq)]
enum Values {
    Real,
    /// They may have the wrong type, and may not fit together. So only what a template spells out is a fault.
    MadeUp,
}

struct Search<'a> {
    trials: &'a Trials<'a>,
    /// The places of the faults so far.
    seen: FxHashSet<Span>,
    found: Branches,
    traced: usize,
}

impl Search<'_> {
    /// Renders the templates that `new` switches, with `earlier` set too. Gives those of both that make nothing fail.
    fn try_with(&mut self, earlier: &[Toggle], new: Vec<Toggle>, values: Values) -> Vec<Toggle> {
        let trials = self.trials;
        let mut templates = trials.interface.switched_by(&new);
        let mut toggles = [earlier, &new].concat();
        for _ in 0..=MAX_RETRIES {
            if templates.is_empty() || self.traced > MAX_FAULTS {
                return toggles;
            }
            let mut outcome = trials.render(&toggles, &templates);
            self.found.kinds_without_schema.append(&mut outcome.kinds_without_schema);
            for fault in outcome.faults.iter().filter(|it| values == Values::Real || trials.is_misspelling(it)) {
                self.add(fault, &toggles, &templates);
            }
            if !trials.switch_back(outcome.failures(), &mut toggles) {
                return toggles;
            }
            // A failure is recorded for only one of the templates that include it, so all silent ones run again.
            templates.retain(|template| !outcome.printed.contains(template));
        }
        self.found.is_cut_short = true;
        toggles
    }

    fn add(&mut self, fault: &Fault, toggles: &[Toggle], templates: &FxHashSet<FileId>) {
        if !self.seen.insert(self.trials.place(fault)) {
            return;
        }
        self.traced += 1;
        if self.traced > MAX_FAULTS {
            self.found.is_cut_short = true;
        } else {
            self.found.faults.extend(self.trials.trace(fault, toggles, templates));
        }
    }
}

impl Trials<'_> {
    fn render(&self, toggles: &[Toggle], templates: &FxHashSet<FileId>) -> Outcome {
        let mut values = self.stand_ins.clone();
        for toggle in toggles {
            toggle.apply(&mut values);
        }
        let mut target = self.analysis.project.try_values(&self.interface.chart, values, templates.clone());
        let kinds = target.index.objects().iter().filter_map(|object| object.node.entry("kind"));
        let printed = kinds.map(|kind| self.written(kind.key_span).file).collect();
        let mut outcome = Outcome { printed, ..Outcome::default() };
        for problem in std::mem::take(&mut target.units[0].problems) {
            let finding = problem.finding;
            match finding.is_mendable && !self.undeclared.iter().any(|read| finding.span.contains(read.span)) {
                true => outcome.refusals.push(*finding),
                false => outcome.faults.push(Fault::Failure(finding)),
            }
        }
        let validation = self.analysis.validate_once(&target);
        let without_schema = validation.kinds.into_iter().filter(|(_, kind)| kind.is_custom && !kind.has_schema);
        outcome.kinds_without_schema = without_schema.map(|(name, kind)| (name, kind.span)).collect();
        for (position, violation) in validation.violations {
            if self.is_the_charts_own(&violation) {
                outcome.faults.push(Fault::Invalid(Box::new((target.index.objects()[position].clone(), violation))));
            }
        }
        outcome
    }

    /// Whether no value that is left blank, for users to fill in, can be its cause.
    fn is_the_charts_own(&self, violation: &Violation) -> bool {
        let files = &self.analysis.project.workspace.files;
        let written = self.written(violation.span);
        let line = files.of(written).map(|file| file.span(file.line_at(written.start as usize)));
        let is_empty = files.of(violation.span).is_none_or(|file| {
            let text = file.slice(violation.span).trim_end();
            text.is_empty() || ["\"\"", "''", ":", "-", "null"].iter().any(|end| text.ends_with(end))
        });
        let is_blank = is_empty || line.is_none_or(|line| self.interface.prints_a_blank(line));
        // An API without a successor, such as PodSecurityPolicy, is behind a toggle for the sake of old clusters.
        if let SchemaError::RemovedApi(_, successor) = &violation.error {
            return successor.as_ref().is_some_and(|successor| successor.fix.is_some());
        }
        let is_certain = violation.severity == Severity::Error && violation.version.is_none();
        is_certain
            && match &violation.error {
                SchemaError::UnknownField(_) | SchemaError::UnknownKind(_, Some(_)) => true,
                SchemaError::WrongType(wrong) => {
                    !is_blank && !matches!(wrong.hint, Some(TypeHint::NullField | TypeHint::NullItem))
                }
                SchemaError::InvalidValue(_) => !is_blank,
                SchemaError::Rejected(rejection) if !is_blank => match rejection.kind {
                    // A name may only be too long for the stand-in that the release's name is.
                    RejectionKind::InvalidValue => !rejection.path.to_lowercase().contains("name"),
                    // Other values may bring the volume that a mount lacks, but hardly one with nearly the same name.
                    RejectionKind::Undefined => rejection.fix.is_some(),
                    RejectionKind::Conflict => rejection.path.contains("template.metadata.labels"),
                    _ => false,
                },
                _ => false,
            }
    }

    /// Whether the fault is a field, a kind or a value that a template spells out.
    fn is_misspelling(&self, fault: &Fault) -> bool {
        let Fault::Invalid(invalid) = fault else { return false };
        let Violation { error, span, .. } = &invalid.1;
        let files = &self.analysis.project.workspace.files;
        let origin = files.origin(*span);
        let texts = files.of(*span).zip(files.of(origin.span));
        let is_about_one_word = match error {
            SchemaError::UnknownField(_) | SchemaError::UnknownKind(..) => true,
            SchemaError::InvalidValue(InvalidValue::Constraint { constraint, .. }) => {
                matches!(constraint, Constraint::Enum(_))
            }
            SchemaError::Rejected(rejection) => {
                matches!(rejection.kind, RejectionKind::Undefined | RejectionKind::InvalidValue)
            }
            _ => false,
        };
        is_about_one_word
            && origin.template.is_none()
            && texts.is_some_and(|(output, template)| output.slice(*span) == template.slice(origin.span))
    }

    fn written(&self, span: Span) -> Span {
        self.analysis.project.workspace.files.origin(span).written()
    }

    /// What tells a fault from others, in any render.
    fn place(&self, fault: &Fault) -> Span {
        self.written(fault.places()[0])
    }

    /// Takes out the toggles that lead to the failures. False if there are none.
    fn switch_back<'f>(&self, failures: impl Iterator<Item = &'f Finding>, toggles: &mut Vec<Toggle>) -> bool {
        let mut failing = Vec::new();
        for failure in failures {
            let mut guards =
                places_of(failure).map(|span| self.interface.innermost_guards(self.written(span), toggles));
            failing.extend(guards.find(|guards| !guards.is_empty()).unwrap_or_default());
        }
        toggles.retain(|toggle| !failing.contains(&toggle.path));
        !failing.is_empty()
    }

    /// None if the defaults have the fault too, or if it takes too many toggles.
    fn trace(&self, fault: &Fault, toggles: &[Toggle], templates: &FxHashSet<FileId>) -> Option<BranchFault> {
        let place = self.place(fault);
        let templates = self.templates_of(fault).unwrap_or_else(|| templates.clone());
        let shown_by =
            |toggles: &[Toggle]| self.render(toggles, &templates).faults.into_iter().find(|it| self.place(it) == place);
        let affects =
            |toggle: &&Toggle| !self.interface.switched_by(std::slice::from_ref(toggle)).is_disjoint(&templates);
        let mut candidates: Vec<Toggle> = toggles.iter().filter(affects).cloned().collect();
        let mut needed: Vec<Toggle> = Vec::new();
        while needed.len() <= MAX_TOGGLES {
            if let Some(fault) = shown_by(&needed) {
                return (!needed.is_empty()).then_some(BranchFault { toggles: needed, fault });
            }
            // The shortest start of the candidates that shows the fault ends in a toggle that it needs.
            let lengths: Vec<usize> = (1..=candidates.len()).collect();
            let last =
                lengths.partition_point(|&length| shown_by(&[&needed, &candidates[..length]].concat()).is_none());
            needed.insert(0, candidates.get(last)?.clone());
            candidates.truncate(last);
        }
        None
    }

    /// The template that prints the fault, where that is known.
    fn templates_of(&self, fault: &Fault) -> Option<FxHashSet<FileId>> {
        let places = match fault {
            Fault::Failure(_) => fault.places(),
            Fault::Invalid(invalid) => vec![invalid.0.node.entry("kind")?.key_span],
        };
        let files: FxHashSet<FileId> = places.into_iter().map(|span| self.written(span).file).collect();
        self.interface.prints_any_of(&files).then_some(files)
    }
}
