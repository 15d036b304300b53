//! What is wrong with an object's `apiVersion` and `kind`: misspelt, removed or deprecated.
//!
//! A violation from this file holds for every object of the kind, and so has no span yet.

use std::sync::{Arc, LazyLock};

use super::crd::Crd;
use super::error::{DeprecatedApi, Release, RemovedApi, Replacement, ServedVersions, UnknownKind};
use super::unknown_fields::is_typo;
use super::{SchemaError, Versions, Violation};
use crate::base::config::Version;
use crate::base::diagnostic::{Safety, Severity};
use crate::base::memo::Memo;
use crate::base::source::Span;
use crate::base::typo;
use crate::base::yaml::Node;
use crate::kube::schema::{built_in, embedded, flux, retired};
use crate::kube::split_api_version;
use crate::model::third_party;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stability {
    Alpha,
    Beta,
    Stable,
}

fn stability(api_version: &str) -> Stability {
    match split_api_version(api_version).1 {
        version if version.contains("alpha") => Stability::Alpha,
        version if version.contains("beta") => Stability::Beta,
        _ => Stability::Stable,
    }
}

/// Orders versions by stability and then by their numbers, as Kubernetes 1.34 does in
/// apimachinery/pkg/version/helpers.go.
fn priority(api_version: &str) -> (Stability, Vec<u32>) {
    let version = split_api_version(api_version).1;
    let numbers = version.split(|c: char| !c.is_ascii_digit()).filter_map(|number| number.parse().ok());
    (stability(api_version), numbers.collect())
}

fn group_of(api_version: &str) -> &str {
    split_api_version(api_version).0
}

/// `field` is `apiVersion` or `kind`.
fn violation_in(field: &str, error: SchemaError) -> Violation {
    let is_still_served = matches!(error, SchemaError::DeprecatedApi(..));
    let mut violation = Violation::new(error, field.to_owned(), Span::NONE);
    if is_still_served {
        violation.limit_severity(Severity::Warning);
    }
    violation
}

/// Fields change between versions, so the new one is not safe to write without a look. A
/// replacement with a space in it is advice, and cannot be written at all.
fn upgrade_to(replacement: &str) -> Replacement {
    Replacement { text: replacement.to_owned(), fix: (!replacement.contains(' ')).then_some(Safety::Unsafe) }
}

/// For a kind that some embedded version of Kubernetes has.
pub fn check_built_in(row: built_in::Kind, versions: Versions) -> Option<Violation> {
    let minor = versions.minor();
    let is_served = row.cell.is_in(minor);
    if is_served && stability(row.api_version) == Stability::Stable {
        return check_retired(row.api_version, row.kind, versions);
    }
    let in_group = built_in::kinds(&format!("{}/", group_of(row.api_version))).into_iter();
    let served = in_group.filter(|other| other.kind == row.kind && other.cell.is_in(minor));
    let best = served.map(|other| other.api_version).max_by_key(|version| priority(version));
    let replacement = best.map(upgrade_to);
    let (first, last) = row.cell.lifetime().into_inner();
    let removal = Release { product: "Kubernetes", version: Version(1, last + 1) };
    let error = if is_served {
        let is_superseded = best.is_some_and(|best| stability(best) > stability(row.api_version));
        let is_cluster_older = versions.kubernetes.is_some_and(|stated| stated < Version(1, minor));
        if !is_superseded || is_cluster_older {
            return None;
        }
        let has_end = last < *built_in::MINORS.end();
        let reason = if has_end { DeprecatedApi::RemovedIn(removal) } else { DeprecatedApi::Superseded };
        SchemaError::DeprecatedApi(reason, replacement)
    } else if minor > last {
        SchemaError::RemovedApi(RemovedApi::InRelease(removal), replacement)
    } else {
        SchemaError::UnknownKind(UnknownKind::NotYetServed { since: first }, replacement)
    };
    Some(violation_in("apiVersion", error))
}

/// For a kind that `rules/tables/retired-apis.tsv` lists.
pub fn check_retired(api_version: &str, kind: &str, versions: Versions) -> Option<Violation> {
    let retired = retired::find(api_version, kind)?;
    let is_flux = api_version.contains(".fluxcd.io/");
    let product = if is_flux { "Flux" } else { "Kubernetes" };
    // Repositories keep an old Flux for long, so its version is not assumed.
    let running = if is_flux { versions.flux } else { versions.kubernetes.or(Some(Version(1, versions.minor()))) };
    let replacement = Some(upgrade_to(retired.replacement));
    match retired.removed {
        Some(version) if running >= Some(version) => {
            let reason = RemovedApi::InRelease(Release { product, version });
            Some(violation_in("apiVersion", SchemaError::RemovedApi(reason, replacement)))
        }
        _ if running.is_some_and(|running| running < retired.deprecated) => None,
        Some(version) => {
            let reason = DeprecatedApi::RemovedIn(Release { product, version });
            Some(violation_in("apiVersion", SchemaError::DeprecatedApi(reason, replacement)))
        }
        None => {
            let reason = DeprecatedApi::Kind(Release { product, version: retired.deprecated });
            let mut violation = violation_in("kind", SchemaError::DeprecatedApi(reason, replacement));
            violation.limit_severity(Severity::Note);
            Some(violation)
        }
    }
}

/// `served` is the item of the CRD's `versions` that the object names, if the CRD serves it.
pub fn check_against_crd(crd: &Crd, api_version: &str, served: Option<&Node>) -> Option<Violation> {
    if served.is_some_and(|version| !version["deprecated"].is_true()) {
        return None;
    }
    let (group, name) = split_api_version(api_version);
    let all_served = crd.versions().iter().filter(|version| version["served"].is_true());
    let current = all_served.clone().filter(|version| !version["deprecated"].is_true());
    let best = current.map(|version| format!("{group}/{}", version["name"].text())).max_by_key(|name| priority(name));
    let replacement = best.map(|best| {
        // An object that is newer than its CRD may well be right, and the CRD out of date.
        let is_upgrade = priority(&best) > priority(api_version);
        if is_upgrade { upgrade_to(&best) } else { Replacement { text: best, fix: None } }
    });
    if let Some(version) = served {
        // An old Flux may serve nothing that is newer.
        if group.ends_with(".fluxcd.io") && replacement.as_ref().is_none_or(|new| new.fix.is_none()) {
            return None;
        }
        let warning = version["deprecationWarning"].non_empty().map(str::to_owned);
        let reason = DeprecatedApi::ByCrd { warning, span: version.span_of("deprecated") };
        return Some(violation_in("apiVersion", SchemaError::DeprecatedApi(reason, replacement)));
    }
    let names = all_served.map(|version| version["name"].text().to_owned()).collect();
    let versions = ServedVersions { names, span: crd.versions_span() };
    let was_served = crd.versions().iter().any(|version| version["name"].text() == name)
        || retired::find(api_version, crd.kind()).is_some();
    let error = if was_served {
        SchemaError::RemovedApi(RemovedApi::NotServedByCrd(versions), replacement)
    } else {
        SchemaError::UnknownKind(UnknownKind::NotServedByCrd(versions), replacement)
    };
    Some(violation_in("apiVersion", error))
}

struct KnownKind {
    api_version: &'static str,
    kind: &'static str,
}

/// The kinds of Kubernetes and Flux, without those of Flux that some release removes.
fn current_kinds(minor: u32) -> Arc<[KnownKind]> {
    static BY_MINOR: LazyLock<Memo<u32, Arc<[KnownKind]>>> = LazyLock::new(Memo::default);
    BY_MINOR.get_or_wait(&minor, || {
        let served = built_in::kinds("").into_iter().filter(|row| row.cell.is_in(minor));
        let of_kubernetes = served.map(|row| (row.api_version, row.kind));
        let of_flux = flux::kinds()
            .filter(|(version, kind)| retired::find(version, kind).is_none_or(|row| row.removed.is_none()));
        of_kubernetes.chain(of_flux).map(|(api_version, kind)| KnownKind { api_version, kind }).collect()
    })
}

/// For a kind without a schema. None unless it is meant to be one of Kubernetes' or Flux's own.
pub fn check_unknown(api_version: &str, kind: &str, versions: Versions) -> Option<Violation> {
    let group = group_of(api_version);
    let known = current_kinds(versions.minor());
    let is_known_group = known.iter().any(|row| group_of(row.api_version) == group);
    let mut violation = match wrong_api_version(api_version, kind, &known, is_known_group) {
        Some(violation) => violation,
        None if !is_known_group => return None,
        None if group.is_empty() && (api_version != "v1" || third_party::may_omit_group(kind)) => return None,
        None => wrong_kind(api_version, kind, &known),
    };
    let is_cluster_newer = if group.ends_with("fluxcd.io") {
        versions.flux > Some(flux::NEWEST)
    } else {
        versions.is_kubernetes_newer_than_schemas()
    };
    if is_cluster_newer {
        violation.limit_severity(Severity::Warning);
    }
    Some(violation)
}

/// For a known kind under an API version that does not have it.
fn wrong_api_version(api_version: &str, kind: &str, known: &[KnownKind], is_known_group: bool) -> Option<Violation> {
    let group = group_of(api_version);
    // A CRD's group has a dot, and may define a kind with the name of a built-in one.
    let could_be_crd = !is_known_group && group.contains('.');
    let candidates: Vec<&str> = known
        .iter()
        .filter(|row| row.kind == kind && (!could_be_crd || is_typo_of_group(group, group_of(row.api_version))))
        .map(|row| row.api_version)
        .collect();
    let meant = *candidates.iter().max_by_key(|version| (group_of(version) == group, priority(version)))?;
    let is_only_typo = is_typo(api_version, meant) && priority(api_version) == priority(meant);
    let safety = if is_only_typo { Safety::Safe } else { Safety::Unsafe };
    let is_clear = group_of(meant) == group || candidates.iter().all(|other| group_of(other) == group_of(meant));
    let replacement = Replacement { text: meant.to_owned(), fix: is_clear.then_some(safety) };
    Some(violation_in("apiVersion", SchemaError::UnknownKind(UnknownKind::WrongApiVersion, Some(replacement))))
}

/// Whether `written` is a letter or two from a known group, or is that group cut short.
fn is_typo_of_group(written: &str, known: &str) -> bool {
    if written.contains("x-k8s") || known.len() <= 3 {
        return false;
    }
    let first_label = known.split('.').next().unwrap_or(known);
    let has_wrong_domain = ["k8s", "k8s.io", "io", "com"].iter().any(|end| written == format!("{first_label}.{end}"));
    has_wrong_domain || strsim::osa_distance(written, known) <= 2 || known.starts_with(&format!("{written}."))
}

/// For a kind that an API version of Kubernetes or Flux does not have.
fn wrong_kind(api_version: &str, kind: &str, known: &[KnownKind]) -> Violation {
    let siblings = known.iter().filter(|row| row.api_version == api_version).map(|row| row.kind);
    let replacement = typo::nearest(kind, siblings.clone()).map(|nearest| {
        let typos: Vec<&str> = siblings.clone().filter(|other| is_typo(kind, other)).collect();
        let fix = if typos == [nearest] {
            Some(Safety::Safe)
        } else {
            (typo::clear_match(kind, siblings.clone()) == Some(nearest)).then_some(Safety::Unsafe)
        };
        Replacement { text: nearest.to_owned(), fix }
    });
    violation_in("kind", SchemaError::UnknownKind(UnknownKind::NotInApiVersion, replacement))
}

/// For a garbled form of a kind of Argo CD or of the Gateway API. It is a warning, since their groups have more kinds.
pub fn check_against_embedded(api_version: &str, kind: &str) -> Option<Violation> {
    let meant = embedded::kinds(api_version).find(|known| typo::is_garbled(kind, known))?;
    let replacement = Replacement { text: meant.to_owned(), fix: Some(Safety::Unsafe) };
    let mut violation = violation_in("kind", SchemaError::UnknownKind(UnknownKind::NotInApiVersion, Some(replacement)));
    violation.limit_severity(Severity::Warning);
    Some(violation)
}

/// For a kind of Argo CD under another version than its only one. It is a warning, since a later release may add that.
pub fn check_version_of_argo(api_version: &str, kind: &str) -> Option<Violation> {
    const ONLY_VERSION: &str = "argoproj.io/v1alpha1";
    if group_of(api_version) != group_of(ONLY_VERSION) || embedded::schema(ONLY_VERSION, kind).is_none() {
        return None;
    }
    let replacement = Replacement { text: ONLY_VERSION.to_owned(), fix: Some(Safety::Unsafe) };
    let mut violation =
        violation_in("apiVersion", SchemaError::UnknownKind(UnknownKind::WrongApiVersion, Some(replacement)));
    violation.limit_severity(Severity::Warning);
    Some(violation)
}

/// For a kind that is one letter from one that a CRD of its group defines.
pub fn check_against_siblings<'a>(kind: &str, siblings: impl Iterator<Item = &'a Crd>) -> Option<Violation> {
    let mut similar = siblings.filter(|crd| {
        crd.kind().eq_ignore_ascii_case(kind) || (crd.kind().len() > 4 && strsim::osa_distance(kind, crd.kind()) == 1)
    });
    let meant = similar.next()?;
    let is_clear = similar.all(|other| other.kind() == meant.kind());
    let replacement = Replacement { text: meant.kind().to_owned(), fix: is_clear.then_some(Safety::Unsafe) };
    let reason = UnknownKind::NoCrd { similar: meant.kind_span() };
    let mut violation = violation_in("kind", SchemaError::UnknownKind(reason, Some(replacement)));
    // Another operator may add a kind to the group, though hardly one that differs only in case.
    if !meant.kind().eq_ignore_ascii_case(kind) {
        violation.limit_severity(Severity::Warning);
    }
    Some(violation)
}
