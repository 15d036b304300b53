//! Typos in what the values of a chart name, where the chart is not available.
//!
//! Only the chart says whether it reads such an object or makes it, so a name that leads nowhere is no fault by itself.

use super::near_miss::{self, MissingObject};
use super::spellings::{self, NamedInValues};
use crate::base::config::KindName;
use crate::base::diagnostic::Finding;
use crate::model::{self, Index};
use crate::project::{Project, Target};

/// The findings about objects of the kinds that are wanted.
pub fn typos(project: &Project, target: &Target, is_wanted: impl Fn(&KindName) -> bool) -> Vec<Finding> {
    let named = spellings::named_in_values(&target.index).filter(|named| is_wanted(&named.kind));
    named.filter(|named| is_typo(&target.index, named)).map(|named| finding(project, target, &named)).collect()
}

fn missing_object<'a>(named: &'a NamedInValues) -> MissingObject<'a> {
    MissingObject { kind: &named.kind, namespace: named.namespace, name: &named.name.value }
}

fn is_typo(index: &Index, named: &NamedInValues) -> bool {
    let missing = missing_object(named);
    let MissingObject { kind, namespace, name } = missing;
    index.present(&kind.group, &kind.kind, namespace, name).is_none()
        && !index.is_external(&kind.kind, namespace, name)
        && near_miss::is_clear_typo(index, missing)
        // One missing object is one finding.
        && spellings::uses(index, kind, namespace, name).is_some_and(|uses| uses.first == named.name.span)
}

fn finding(project: &Project, target: &Target, named: &NamedInValues) -> Finding {
    let title = model::title(&named.kind.kind, named.namespace, &named.name.value);
    let message = format!("the values of {} name {title}, which looks like a typo", named.source.entry.what);
    let finding = Finding::warning(named.name.span.or(named.source.entry.span), message)
        .key("misspelt-in-values", &[&title])
        .grouped_by(&title)
        .caption(format!("no such {}", named.kind));
    near_miss::explain(project, target, missing_object(named), finding)
}
