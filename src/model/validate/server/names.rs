//! Fields that name another part of the same pod.

use super::field::{Field, shown};
use crate::base::diagnostic::Fix;
use crate::base::{typo, wording};
use crate::model::validate::error::RejectionKind;

/// Rejects a name that is not among those that the pod defines. `defined` is None if some of those
/// are not known.
pub fn check_defined(name: Field, defined: Option<Vec<&str>>, what: &str) {
    let Some(defined) = defined else { return };
    let Some(text) = name.text().filter(|text| !text.is_empty() && !defined.contains(text)) else { return };
    let fallback = if defined.is_empty() {
        format!("add the {what} to the pod")
    } else {
        format!("the pod has: {}", wording::list(&defined))
    };
    let meant = typo::clear_match(text, defined.iter().copied());
    let help = typo::did_you_mean(text, defined).unwrap_or(fallback);
    let reason = format!("is {}, and the pod has no such {what}", shown(text));
    name.record(RejectionKind::Undefined, reason, |rejection| {
        rejection.help = Some(help);
        rejection.fix = Fix::guess(rejection.span, text, meant);
    });
}
