//! What a diff says. All of it is safe to show, and the JSON output is these very types.

use std::collections::BTreeSet;

use serde::Serialize;
use smol_str::SmolStr;

use crate::base::source::Place;
use crate::model;
use crate::model::network::Outcome;
use crate::project::TargetKind;

#[derive(Serialize)]
pub struct Diff {
    pub upgrades: Vec<Upgrade>,
    pub targets: Vec<TargetDiff>,
    pub hazards: Vec<Hazard>,
    pub summary: Summary,
}

/// A release whose chart has another version.
#[derive(Serialize)]
pub struct Upgrade {
    pub what: String,
    pub chart: String,
    pub before: String,
    pub after: String,
    /// The values that the release sets, and that only the old chart reads.
    pub unread: Vec<UnreadValue>,
    pub targets: BTreeSet<String>,
}

#[derive(Serialize)]
pub struct UnreadValue {
    pub path: String,
    /// The key of the new chart that is probably meant.
    pub successor: Option<String>,
    #[serde(flatten)]
    pub place: Place,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TargetDiff {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub former_name: Option<String>,
    pub kind: TargetKind,
    pub change: Change,
    /// How many objects it has on each side.
    pub before: usize,
    pub after: usize,
    pub objects: Vec<ObjectDiff>,
    pub rights: Vec<RightDiff>,
    pub flows: Vec<FlowDiff>,
    pub unchecked: Vec<Uncompared>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Removed,
    Added,
    Changed,
    Unchanged,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Name {
    pub kind: String,
    pub namespace: String,
    /// Without a generator's hash.
    pub name: String,
    pub api_version: String,
}

#[derive(Serialize)]
pub struct ObjectDiff {
    pub change: Change,
    #[serde(flatten)]
    pub name: Name,
    /// For a removed one, in the old revision.
    #[serde(flatten)]
    pub place: Place,
    pub fields: Vec<FieldDiff>,
    /// For a changed object that holds no secret value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patch: Option<json_patch::Patch>,
}

/// A side on which the field is not there has no value.
#[derive(Serialize)]
pub struct FieldDiff {
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<serde_json::Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<serde_json::Value>,
    /// The values are the names of a list's items, whose order has changed.
    #[serde(rename = "reordered", skip_serializing_if = "std::ops::Not::not")]
    pub is_order: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Gained,
    Lost,
}

#[derive(Serialize)]
pub struct RightDiff {
    pub change: Direction,
    /// As `can-i --as` takes it.
    pub subject: String,
    pub verbs: Vec<SmolStr>,
    pub namespace: SmolStr,
    pub group: SmolStr,
    pub resource: SmolStr,
    pub name: SmolStr,
    pub role: SmolStr,
    pub partial: bool,
    pub message: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FlowChange {
    Closed,
    Opened,
}

#[derive(Serialize)]
pub struct FlowDiff {
    pub change: FlowChange,
    pub from: String,
    pub to: String,
    /// Such as "port 80" or "UDP port 53".
    pub port: String,
    /// None on a side that does not state the connection.
    pub before: Option<Outcome>,
    pub after: Option<Outcome>,
    pub message: String,
}

/// A part of a target that cannot be rendered on one side or both, and whose changes may not show.
#[derive(Serialize)]
pub struct Uncompared {
    pub what: String,
    pub reason: String,
    /// It does not build, and did before.
    pub broken: bool,
    /// Those that only the other side has, which are not called added or removed.
    pub objects: Vec<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(into = "&str")]
pub enum HazardKind {
    RemovedUnit,
    ReinstalledRelease,
    RemovedClaim,
    RemovedVolume,
    RemovedNamespace,
    RemovedCrd,
    RemovedCrdVersion,
    ImmutableField,
    RemovedSetting,
    RenamedSetting,
}

#[derive(Serialize)]
pub struct Hazard {
    pub kind: HazardKind,
    pub message: String,
    #[serde(flatten)]
    pub place: Place,
    pub targets: BTreeSet<String>,
}

#[derive(Serialize)]
pub struct Summary {
    pub added: usize,
    pub removed: usize,
    pub changed: usize,
    pub gained: usize,
    pub lost: usize,
    pub opened: usize,
    pub closed: usize,
    pub hazards: usize,
    pub unchecked: usize,
}

impl From<HazardKind> for &str {
    fn from(kind: HazardKind) -> &'static str {
        kind.name()
    }
}

impl HazardKind {
    pub fn name(self) -> &'static str {
        match self {
            HazardKind::RemovedUnit => "removed-unit",
            HazardKind::ReinstalledRelease => "reinstalled-release",
            HazardKind::RemovedClaim => "removed-claim",
            HazardKind::RemovedVolume => "removed-volume",
            HazardKind::RemovedNamespace => "removed-namespace",
            HazardKind::RemovedCrd => "removed-crd",
            HazardKind::RemovedCrdVersion => "removed-crd-version",
            HazardKind::ImmutableField => "immutable-field",
            HazardKind::RemovedSetting => "removed-setting",
            HazardKind::RenamedSetting => "renamed-setting",
        }
    }
}

impl Hazard {
    /// Its targets are yet to be added.
    pub(super) fn new(kind: HazardKind, place: Place, message: String) -> Hazard {
        Hazard { kind, message, place, targets: BTreeSet::new() }
    }
}

impl Name {
    pub fn title(&self) -> String {
        model::title(&self.kind, &self.namespace, &self.name)
    }
}

impl Diff {
    pub fn is_broken(&self) -> bool {
        self.targets.iter().flat_map(|target| &target.unchecked).any(|item| item.broken)
    }
}
