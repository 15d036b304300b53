//! Works out which pods or Services each label selector of a target matches.

mod candidates;
mod selector;

pub use selector::{LabelSelector, Selects, is_provided_by_cluster};

use super::Analysis;
use crate::model::{Index, Object};
use crate::project::Target;
use candidates::Candidates;

/// A selector with the objects that it matches.
pub struct Selection<'a> {
    pub selector: LabelSelector<'a>,
    objects: &'a [Object],
    positions: &'a Positions,
}

/// A [`Selection`] as it is cached, by positions in the target's index.
pub(super) struct Positions {
    owner: usize,
    matches: Vec<usize>,
    nearest: Option<usize>,
}

impl<'a> Selection<'a> {
    /// The Services, or the workloads whose pods match.
    pub fn matches(&self) -> impl Iterator<Item = &'a Object> {
        self.positions.matches.iter().map(|&position| &self.objects[position])
    }

    /// Of the matches, those that the selector is surely meant for. A Job that shares a server's labels is not, and nor
    /// is a pod that only may get a label while it runs, unless it is the only match.
    pub fn intended(&self, index: &'a Index) -> Vec<&'a Object> {
        let mut matches: Vec<&Object> = self.matches().collect();
        let has_labels = |object: &&Object| {
            let labels = self.selector.selects.labels_of(index, object);
            self.selector
                .labels
                .entries()
                .iter()
                .all(|wanted| labels.is_some_and(|it| it[&*wanted.key].text() == wanted.value.text()))
        };
        if matches.len() > 1 {
            matches.retain(has_labels);
        }
        if matches.iter().any(|object| object.group != "batch" && !object.is_hook) {
            matches.retain(|object| object.group != "batch" && !object.is_hook);
        }
        matches
    }

    /// The object that comes closest, if none matches.
    pub fn nearest(&self) -> Option<&'a Object> {
        self.positions.nearest.map(|position| &self.objects[position])
    }
}

impl Analysis<'_> {
    /// The selectors of the target's Services, PodDisruptionBudgets and monitors.
    pub fn selections<'a>(&'a self, target: &'a Target) -> impl Iterator<Item = Selection<'a>> {
        let objects = target.index.objects();
        let cached = self.of_target(target).selections.get_or_init(|| match_all(&target.index));
        cached.iter().filter_map(move |positions| {
            let selector = LabelSelector::of(&objects[positions.owner])?;
            Some(Selection { selector, objects, positions })
        })
    }
}

fn match_all(index: &Index) -> Vec<Positions> {
    let pods = Candidates::new(index, Selects::Pods);
    let services = Candidates::new(index, Selects::Services);
    let mut all = Vec::new();
    for (owner, object) in index.objects().iter().enumerate() {
        let Some(selector) = LabelSelector::of(object) else { continue };
        let candidates = match selector.selects {
            Selects::Pods => &pods,
            Selects::Services => &services,
        };
        let matches = candidates.matching(&selector);
        let nearest = if matches.is_empty() { candidates.nearest(&selector) } else { None };
        all.push(Positions { owner, matches, nearest });
    }
    all
}
