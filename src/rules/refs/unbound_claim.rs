//! A claim and a PersistentVolume are meant for each other, and Kubernetes does not bind them.
//!
//! `tests/refs.rs` holds these cases to kube-controller-manager.

use rustc_hash::FxHashMap;

use crate::analysis::Analysis;
use crate::base::diagnostic::{Finding, Severity};
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::kube::quantity::Quantity;
use crate::kube::{is_literal_name, placeholder};
use crate::model::network::or_default;
use crate::model::{Cause, Index, Object};
use crate::project::{Target, TargetKind};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "refs/unbound-claim",
    page: include_str!("../../../rules/refs/unbound-claim.md"),
    check: Check::Target(check),
};

/// It overrules `storageClassName`.
const CLASS_ANNOTATION: &str = "volume.beta.kubernetes.io/storage-class";
const DEFAULT_CLASS_ANNOTATION: &str = "storageclass.kubernetes.io/is-default-class";

/// One reason why a claim does not get a volume.
struct Mismatch {
    /// The code of the finding's key.
    code: &'static str,
    severity: Severity,
    /// Reads on from the claim's name.
    problem: String,
    in_claim: Span,
    /// The other side, with its label.
    other: (Span, String),
}

struct Checker<'a> {
    target: &'a Target,
    default_classes: Vec<&'a Object>,
    /// By the name of a volume that is reserved for no claim, the first claim that fits it.
    holders: FxHashMap<&'a str, &'a Object>,
}

fn check(_: &Analysis, target: &Target, output: &mut Output) {
    let index = &target.index;
    let is_default = |class: &&Object| class.node["metadata"]["annotations"][DEFAULT_CLASS_ANNOTATION].text() == "true";
    let default_classes = index.of_kind("storage.k8s.io", "StorageClass").filter(is_default).collect();
    let mut checker = Checker { target, default_classes, holders: FxHashMap::default() };
    for claim in index.of_kind("", "PersistentVolumeClaim") {
        let Some(volume) = manifest(index, "PersistentVolume", "", claim.spec()["volumeName"].text()) else { continue };
        let mismatch = checker.of_named_volume(claim, volume, output);
        output.add_all(mismatch.map(|mismatch| finding(target, claim, volume, mismatch)));
    }
    for volume in index.of_kind("", "PersistentVolume") {
        let reserved = &volume.spec()["claimRef"];
        let claim = manifest(index, "PersistentVolumeClaim", reserved["namespace"].text(), reserved["name"].text());
        let Some(claim) = claim.filter(|claim| claim.spec()["volumeName"].text().is_empty()) else { continue };
        // A provisioner may give the claim another volume.
        let mismatch = of_request(claim, volume).map(|it| Mismatch { severity: Severity::Warning, ..it });
        output.add_all(mismatch.map(|mismatch| finding(target, claim, volume, mismatch)));
    }
}

fn manifest<'a>(index: &'a Index, kind: &str, namespace: &str, name: &str) -> Option<&'a Object> {
    if is_literal_name(name) { index.only_manifest("", kind, namespace, name) } else { None }
}

impl<'a> Checker<'a> {
    fn of_named_volume(&mut self, claim: &'a Object, volume: &'a Object, output: &mut Output) -> Option<Mismatch> {
        let reserved = &volume.spec()["claimRef"];
        // Two that name each other are bound without a look at anything else.
        if reserved["name"].non_empty().is_some() {
            return of_reservation(claim, reserved);
        }
        if let Some(mismatch) = of_request(claim, volume).or_else(|| self.of_class(claim, volume, output)) {
            return Some(mismatch);
        }
        let holder = *self.holders.entry(&volume.name).or_insert(claim);
        (holder.subject() != claim.subject()).then(|| Mismatch {
            code: "taken",
            severity: Severity::Error,
            problem: format!("names the volume of {}", holder.title()),
            in_claim: claim.spec().span_of("volumeName"),
            other: (holder.spec().span_of("volumeName"), "a volume is bound to one claim".to_owned()),
        })
    }

    fn of_class(&self, claim: &Object, volume: &Object, output: &mut Output) -> Option<Mismatch> {
        let offered = class_of(volume);
        let stated = class_of(claim);
        let wanted = match (stated.as_str(), &self.default_classes[..]) {
            (Some(name), _) => name,
            (None, [only]) => &only.name,
            (None, _) => {
                if self.target.is_in_use() {
                    let name = format!("the default class, which {} gets", claim.title());
                    output.hide(&Cause::Infrastructure, name, claim.spec().span_of("volumeName"));
                }
                return None;
            }
        };
        if wanted == offered.text() || [wanted, offered.text()].into_iter().any(placeholder::is_unknown_name) {
            return None;
        }
        // A claim that is made before the default class gets none.
        let (severity, verb) =
            if stated.is_null() { (Severity::Warning, "gets by default") } else { (Severity::Error, "asks for") };
        Some(Mismatch {
            code: "class",
            severity,
            problem: format!("{verb} {}", class_words(wanted)),
            in_claim: stated.span.or(claim.spec().span_of("volumeName")),
            other: (offered.span.or(volume.span()), format!("the volume has {}", class_words(offered.text()))),
        })
    }
}

fn class_of(object: &Object) -> &Node {
    object.node["metadata"]["annotations"].get(CLASS_ANNOTATION).unwrap_or(&object.spec()["storageClassName"])
}

fn class_words(name: &str) -> String {
    if name.is_empty() { "no class".to_owned() } else { format!("the class {name}") }
}

fn of_reservation(claim: &Object, reserved: &Node) -> Option<Mismatch> {
    let name = reserved["name"].text();
    let namespace = reserved["namespace"].text();
    let is_other_name = name != claim.name && is_literal_name(name) && is_literal_name(&claim.name);
    let are_placed = is_literal_name(&claim.namespace) && (namespace.is_empty() || is_literal_name(namespace));
    let is_other_namespace = are_placed && namespace != or_default(&claim.namespace);
    let holder = if namespace.is_empty() { format!("{name} in no namespace") } else { format!("{namespace}/{name}") };
    (is_other_name || is_other_namespace).then(|| Mismatch {
        code: "reserved",
        severity: Severity::Error,
        problem: "names a volume that is reserved for another claim".to_owned(),
        in_claim: claim.spec().span_of("volumeName"),
        other: (reserved.span_of("name"), format!("reserved for {holder}")),
    })
}

fn of_request(claim: &Object, volume: &Object) -> Option<Mismatch> {
    let wanted = claim.spec();
    let offered = volume.spec();
    of_access(wanted, offered).or_else(|| of_volume_mode(wanted, offered)).or_else(|| of_size(wanted, offered))
}

fn of_access(wanted: &Node, offered: &Node) -> Option<Mismatch> {
    // What is no access mode is a placeholder, or is reported by its schema.
    let is_mode = |node: &Node| node.text().starts_with("Read");
    let modes = Some(offered["accessModes"].items()).filter(|all| !all.is_empty() && all.iter().all(is_mode))?;
    let lacking = wanted["accessModes"].items().iter().find(|mode| is_mode(mode) && !modes.contains(mode))?;
    Some(Mismatch {
        code: "access-mode",
        severity: Severity::Error,
        problem: format!("asks for {}", lacking.text()),
        in_claim: lacking.span,
        other: (offered.span_of("accessModes"), "the volume does not offer it".to_owned()),
    })
}

fn of_volume_mode(wanted: &Node, offered: &Node) -> Option<Mismatch> {
    let modes = [wanted, offered].map(|spec| spec["volumeMode"].non_empty().unwrap_or("Filesystem"));
    matches!(modes, ["Block", "Filesystem"] | ["Filesystem", "Block"]).then(|| Mismatch {
        code: "volume-mode",
        severity: Severity::Error,
        problem: format!("asks for the volume mode {}", modes[0]),
        in_claim: wanted.span_of("volumeMode"),
        other: (offered.span_of("volumeMode"), format!("the volume has {}", modes[1])),
    })
}

/// A warning, since a claim that is bound already may have been expanded.
fn of_size(wanted: &Node, offered: &Node) -> Option<Mismatch> {
    let request = &wanted["resources"]["requests"]["storage"];
    let capacity = &offered["capacity"]["storage"];
    (Quantity::parse(request.text())? > Quantity::parse(capacity.text())?).then(|| Mismatch {
        code: "size",
        severity: Severity::Warning,
        problem: format!("asks for {}", request.text()),
        in_claim: request.span,
        other: (capacity.span, format!("the volume has {}", capacity.text())),
    })
}

fn finding(target: &Target, claim: &Object, volume: &Object, mismatch: Mismatch) -> Finding {
    let Mismatch { code, severity, problem, in_claim, other } = mismatch;
    // Loose manifests may be alternatives, of which one is applied.
    let is_alternative = target.kind == TargetKind::Manifests && matches!(code, "taken" | "reserved");
    let severity = if is_alternative { Severity::Warning } else { severity };
    let message = format!("{} {problem}, so it is not bound to {}", claim.title(), volume.title());
    Finding::new(severity, in_claim.or(claim.span()), message)
        .about(claim.subject())
        .key(code, &[&volume.name])
        .cause(code)
        .label(other.0, other.1)
        .help("make the claim and the volume agree")
}
