//! What is wrong with an object's `apiVersion` and `kind`: misspelt, removed or deprecated.

use std::sync::{Arc, LazyLock};

use super::fields::is_typo;
use super::{SchemaError, SchemaErrorKind, Versions};
use crate::base::config::Version;
use crate::base::diagnostic::{Finding, Fix, Safety, Severity};
use crate::base::memo::Memo;
use crate::base::source::Span;
use crate::base::typo;
use crate::base::wording;
use crate::base::yaml::Node;
use crate::kube::schema::{built_in, flux, retired};
use crate::kube::split_api_version;

/// OpenShift's client still takes these without their group.
const OPENSHIFT_KINDS: &[&str] = &[
    "Build",
    "BuildConfig",
    "DeploymentConfig",
    "Group",
    "ImageStream",
    "ImageStreamTag",
    "OAuthClient",
    "Project",
    "ProjectRequest",
    "Route",
    "SecurityContextConstraints",
    "Template",
    "User",
];

/// It holds for every object of the kind.
#[derive(Clone, Debug)]
pub struct Objection {
    flaw: SchemaErrorKind,
    /// `apiVersion` or `kind`.
    field: &'static str,
    /// Its message reads on from the object's title.
    finding: Finding,
    /// What to write in the field instead.
    better: Option<(String, Safety)>,
}

impl Objection {
    fn new(flaw: SchemaErrorKind, field: &'static str, complaint: String) -> Objection {
        let severity = if flaw == SchemaErrorKind::DeprecatedApi { Severity::Warning } else { Severity::Error };
        Objection {
            flaw,
            field,
            finding: Finding::new(severity, Span::NONE, &complaint).cause(complaint),
            better: None,
        }
    }

    fn with(self, change: impl FnOnce(Finding) -> Finding) -> Objection {
        Objection { finding: change(self.finding), ..self }
    }

    fn doubtful_if(self, is_doubtful: bool) -> Objection {
        self.with(|it| Finding {
            severity: if is_doubtful { it.severity.min(Severity::Warning) } else { it.severity },
            ..it
        })
    }

    fn meant(self, better: &str, safety: Safety) -> Objection {
        Objection { better: Some((better.to_owned(), safety)), ..self }
            .with(|it| it.help(format!("did you mean `{better}`?")))
    }

    /// Keeps the advice, but offers no fix if something else may be meant as well.
    fn fixable_if(self, is_clear: bool) -> Objection {
        Objection { better: self.better.filter(|_| is_clear), ..self }
    }

    /// Fields change between versions, so the new one is not safe to write without a look.
    fn replaced_by(self, new: Option<&str>) -> Objection {
        match new {
            Some(words) if words.contains(' ') => self.with(|it| it.help(format!("use {words}"))),
            Some(new) => self.meant(new, Safety::Unsafe).with(|it| it.help(format!("use {new}"))),
            None => self,
        }
    }

    /// Whether the server refuses the kind, so that it needs no schema.
    pub fn is_final(&self) -> bool {
        self.flaw != SchemaErrorKind::DeprecatedApi
    }

    pub fn to(&self, object: &Node, title: &str) -> SchemaError {
        let value = &object[self.field];
        let message = format!("{title} {}", self.finding.message);
        let fix = self.better.as_ref().map(|(better, safety)| Fix::rename(*safety, value.span, value.text(), better));
        let finding = Finding { message, span: object.span_of(self.field), ..self.finding.clone() };
        SchemaError { flaw: self.flaw, finding: finding.fix(fix) }
    }
}

/// Stable before beta before alpha, and then the higher numbers, as Kubernetes sorts them.
fn rank(api_version: &str) -> (u8, Vec<u32>) {
    let version = split_api_version(api_version).1;
    let stability = if version.contains("alpha") { 0 } else { 2 - u8::from(version.contains("beta")) };
    (stability, version.split(|c: char| !c.is_ascii_digit()).filter_map(|number| number.parse().ok()).collect())
}

fn uses(api_version: &str, product: &str, Version(major, minor): Version, verb: &str) -> String {
    format!("uses {api_version}, which {product} {major}.{minor} {verb}")
}

/// For a kind that some embedded version of Kubernetes has.
pub fn of_built_in(row: built_in::Kind, versions: Versions) -> Option<Objection> {
    let (api_version, minor, (first, last)) = (row.api_version, versions.minor(), row.cell.lifetime().into_inner());
    if rank(api_version).0 == 2 && row.cell.is_in(minor) {
        return of_retired(api_version, row.kind, versions);
    }
    let group = built_in::kinds(&format!("{}/", split_api_version(api_version).0)).into_iter();
    let best = group
        .filter(|it| it.kind == row.kind && it.cell.is_in(minor))
        .map(|it| it.api_version)
        .max_by_key(|it| rank(it));
    let removal = |verb| uses(api_version, "Kubernetes", Version(1, last + 1), verb);
    let objection = if row.cell.is_in(minor) {
        let is_superseded = best.is_some_and(|best| rank(best).0 > rank(api_version).0);
        let has_end = last < *built_in::MINORS.end();
        let complaint = if has_end { removal("removes") } else { format!("uses {api_version}, which is deprecated") };
        (is_superseded && versions.kubernetes.is_none_or(|stated| stated >= Version(1, minor)))
            .then(|| Objection::new(SchemaErrorKind::DeprecatedApi, "apiVersion", complaint))?
    } else if minor > last {
        Objection::new(SchemaErrorKind::RemovedApi, "apiVersion", removal("removed")).with(|it| assumed(it, versions))
    } else {
        let complaint = format!("uses {api_version}, which has {} only from Kubernetes 1.{first} on", row.kind);
        Objection::new(SchemaErrorKind::UnknownKind, "apiVersion", complaint)
    };
    Some(objection.replaced_by(best))
}

fn assumed(finding: Finding, versions: Versions) -> Finding {
    match versions.kubernetes {
        Some(_) => finding,
        None => finding.note(format!(
            "Kubernetes 1.{} is assumed; `kubernetes` in .seaworthy.yaml sets another",
            versions.minor()
        )),
    }
}

pub fn of_retired(api_version: &str, kind: &str, versions: Versions) -> Option<Objection> {
    let retired = retired::find(api_version, kind)?;
    let is_flux = api_version.contains(".fluxcd.io/");
    // Repositories keep an old Flux for long, so its version is not assumed.
    let (product, running) = if is_flux {
        ("Flux", versions.flux)
    } else {
        ("Kubernetes", versions.kubernetes.or(Some(Version(1, versions.minor()))))
    };
    let objection = match retired.removed {
        Some(removed) if running >= Some(removed) => {
            Objection::new(SchemaErrorKind::RemovedApi, "apiVersion", uses(api_version, product, removed, "removed"))
        }
        _ if running.is_some_and(|running| running < retired.deprecated) => return None,
        Some(removed) => {
            Objection::new(SchemaErrorKind::DeprecatedApi, "apiVersion", uses(api_version, product, removed, "removes"))
        }
        None => {
            let Version(major, minor) = retired.deprecated;
            let complaint = format!("is of a kind that is deprecated from {product} {major}.{minor} on");
            Objection::new(SchemaErrorKind::DeprecatedApi, "kind", complaint)
                .with(|it| Finding { severity: Severity::Note, ..it })
        }
    };
    Some(objection.replaced_by(Some(retired.replacement)))
}

/// `served` is the version of the CRD that the object names, if the CRD serves it.
pub fn of_definition(spec: &Node, api_version: &str, served: Option<&Node>) -> Option<Objection> {
    let ((group, name), all) = (split_api_version(api_version), spec["versions"].items());
    let current = all.iter().filter(|it| it["served"].is_true() && !it["deprecated"].is_true());
    let best = current.map(|it| format!("{group}/{}", it["name"].text())).max_by_key(|it| rank(it));
    let listed = all.iter().find(|it| it["name"].text() == name);
    let is_gone = listed.is_some() || retired::find(api_version, spec["names"]["kind"].text()).is_some();
    let objection = match served {
        Some(version) if !version["deprecated"].is_true() => return None,
        Some(version) => Objection::new(
            SchemaErrorKind::DeprecatedApi,
            "apiVersion",
            format!("uses {api_version}, which its CRD deprecates"),
        )
        .with(|it| {
            it.label(
                version.span_of("deprecated"),
                version["deprecationWarning"].non_empty().unwrap_or("deprecated here"),
            )
        }),
        None => {
            let flaw = if is_gone { SchemaErrorKind::RemovedApi } else { SchemaErrorKind::UnknownKind };
            let names = wording::list(all.iter().filter(|it| it["served"].is_true()).map(|it| it["name"].text()));
            Objection::new(flaw, "apiVersion", format!("uses {api_version}, which its CRD does not serve"))
                .with(|it| it.label(spec.span_of("versions"), format!("serves {names}")))
        }
    };
    // An object that is newer than its CRD may well be right, and the CRD out of date.
    let is_upgrade = best.as_deref().is_some_and(|best| rank(best) > rank(api_version));
    Some(objection.replaced_by(best.as_deref()).fixable_if(is_upgrade))
}

/// Each API version of Kubernetes and Flux that has no end in sight, with a kind in it.
fn current_kinds(minor: u32) -> Kinds {
    static LISTED: LazyLock<Memo<u32, Kinds>> = LazyLock::new(Memo::default);
    LISTED.get_or_wait(&minor, || {
        let own = built_in::kinds("").into_iter().filter(|it| it.cell.is_in(minor)).map(|it| (it.api_version, it.kind));
        let stays = |(version, kind): &(&str, &str)| retired::find(version, kind).is_none_or(|it| it.removed.is_none());
        own.chain(flux::kinds().filter(stays)).collect()
    })
}

type Kinds = Arc<[(&'static str, &'static str)]>;

/// For a kind without a schema. None unless it is meant to be one of Kubernetes' or Flux's own.
pub fn of_unknown(api_version: &str, kind: &str, versions: Versions) -> Option<Objection> {
    let group = split_api_version(api_version).0;
    let minor = versions.minor();
    let known = current_kinds(minor);
    let group_of = |api_version| split_api_version(api_version).0;
    let is_own_group = known.iter().any(|(version, _)| group_of(version) == group);
    // A CRD's group has a dot. One that is a letter or two from a built-in one is a typo, too.
    let is_near = |version: &&str| {
        let other = split_api_version(version).0;
        let first = |group: &str| group.split('.').next().map(str::to_owned);
        let is_cut = ["k8s", "k8s.io", "io", "com"]
            .iter()
            .any(|end| group == format!("{}.{end}", first(other).unwrap_or_default()));
        !group.contains("x-k8s")
            && other.len() > 3
            && (is_cut || strsim::osa_distance(group, other) <= 2 || other.starts_with(&format!("{group}.")))
    };
    let homes = known.iter().filter(|(_, other)| *other == kind).map(|(version, _)| *version);
    let homes = homes.filter(|version| is_own_group || !group.contains('.') || is_near(version));
    let is_newer = match group.ends_with("fluxcd.io") {
        true => versions.flux > Some(flux::NEWEST),
        false => versions.kubernetes > Some(Version(1, minor)),
    };
    let objection = if let Some(home) = homes.clone().max_by_key(|version| (group_of(version) == group, rank(version)))
    {
        let safety =
            if is_typo(api_version, home) && rank(api_version) == rank(home) { Safety::Safe } else { Safety::Unsafe };
        Objection::new(SchemaErrorKind::UnknownKind, "apiVersion", format!("uses {api_version}, which has no {kind}"))
            .meant(home, safety)
            .fixable_if(group_of(home) == group || homes.clone().all(|other| group_of(other) == group_of(home)))
    } else if is_own_group && !(group.is_empty() && (api_version != "v1" || OPENSHIFT_KINDS.contains(&kind))) {
        let objection = Objection::new(
            SchemaErrorKind::UnknownKind,
            "kind",
            format!("is of a kind that {api_version} does not have"),
        );
        let siblings = known.iter().filter(|(version, _)| *version == api_version).map(|(_, kind)| *kind);
        let typos: Vec<&str> = siblings.clone().filter(|other| is_typo(kind, other)).collect();
        match typo::nearest(kind, siblings.clone()) {
            Some(nearest) if typos == [nearest] => objection.meant(nearest, Safety::Safe),
            Some(nearest) => {
                objection.meant(nearest, Safety::Unsafe).fixable_if(typo::clear_match(kind, siblings) == Some(nearest))
            }
            None => objection,
        }
    } else {
        return None;
    };
    Some(objection.doubtful_if(is_newer))
}

/// For a kind that is one letter from one that a CRD of its group defines. Another operator may add to the group.
pub fn of_sibling<'a>(kind: &str, specs: impl Iterator<Item = &'a Node>) -> Option<Objection> {
    let is_near =
        |other: &str| other.eq_ignore_ascii_case(kind) || (other.len() > 4 && strsim::osa_distance(kind, other) == 1);
    let mut near = specs.map(|spec| &spec["names"]).filter(|names| is_near(names["kind"].text()));
    let names = near.next()?;
    let objection = Objection::new(
        SchemaErrorKind::UnknownKind,
        "kind",
        "is of a kind that no CRD of its group defines".to_owned(),
    );
    let objection = objection.with(|it| it.label(names.span_of("kind"), "defined here"));
    Some(
        objection
            .meant(names["kind"].text(), Safety::Unsafe)
            .fixable_if(near.all(|other| other["kind"].text() == names["kind"].text()))
            .doubtful_if(!names["kind"].text().eq_ignore_ascii_case(kind)),
    )
}
