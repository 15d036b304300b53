//! The custom kinds whose CRD a chart of the cluster holds, and does not install.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::{bootstrap, providers};
use crate::analysis::Analysis;
use crate::base::diagnostic::Unchecked;
use crate::base::source::{Files, Span};
use crate::deploy::Unit;
use crate::kube::kinds;
use crate::model::Object;
use crate::project::Target;

const CRD_GROUP: &str = "apiextensions.k8s.io";
const CRD: &str = "CustomResourceDefinition";

pub struct SwitchedOff<'a> {
    /// The first object of the kind.
    pub user: &'a Object,
    pub release: &'a Unit,
    /// Where the chart has the CRD.
    pub span: Span,
    /// The CRD is in `crds/`, which the release skips. Otherwise it is a template that printed nothing.
    pub is_skipped: bool,
    /// An input that is not available, and may install the CRD after all.
    pub doubt: Option<&'a Unchecked>,
}

pub fn switched_off_crds<'a>(analysis: &Analysis, target: &'a Target) -> Vec<SwitchedOff<'a>> {
    let index = &target.index;
    let crds = index.of_kind(CRD_GROUP, CRD);
    let defined: FxHashSet<_> =
        crds.map(|crd| (crd.spec()["group"].text(), crd.spec()["names"]["kind"].text())).collect();
    let mut users: BTreeMap<(SmolStr, SmolStr), &Object> = BTreeMap::new();
    for object in index.objects() {
        let api = (object.group.as_str(), object.kind.as_str());
        if kinds::find(api.0, api.1).is_none() && !defined.contains(&api) && !bootstrap::is_deployer_api(api.0, api.1) {
            users.entry((object.group.clone(), object.kind.clone())).or_insert(object);
        }
    }
    let mut found = Vec::new();
    for release in &target.units {
        if users.is_empty() {
            break;
        }
        for held in held_crds(&analysis.project.workspace.files, release) {
            let Some(user) = users.remove(&(held.group, held.kind)) else { continue };
            let mut names = providers::charts_for(&user.group, &user.kind);
            names.extend(release.charts.iter().map(|chart| chart.chart.as_str()));
            let mut plurals = kinds::plurals(&user.kind.to_lowercase()).into_iter();
            if plurals.any(|plural| index.is_external(CRD, "", &format!("{plural}.{}", user.group)))
                || analysis.bootstrap().installs(&user.group, &names)
            {
                continue;
            }
            let mut inputs = target.units.iter().flat_map(|unit| &unit.unchecked);
            let doubt = inputs.find(|input| super::may_hold_crds(input, &user.group, &names));
            found.push(SwitchedOff { user, release, span: held.span, is_skipped: held.is_skipped, doubt });
        }
    }
    found
}

struct HeldCrd {
    group: SmolStr,
    kind: SmolStr,
    span: Span,
    is_skipped: bool,
}

/// The CRDs in a unit's charts. Those in templates are found by their text, since the templates may not have run.
fn held_crds(files: &Files, unit: &Unit) -> Vec<HeldCrd> {
    static NAMES: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(?ms)^ +group: *["']?([a-z0-9.-]+).*?^ +names:.*?[ {]kind: *["']?([A-Za-z0-9]+)"#;
        Regex::new(pattern).expect("the pattern is valid")
    });
    let mut held = Vec::new();
    for crd in &unit.definitions {
        let kind = &crd["spec"]["names"]["kind"];
        let group = crd["spec"]["group"].text().into();
        held.push(HeldCrd { group, kind: kind.text().into(), span: kind.span, is_skipped: true });
    }
    let charts = unit.charts.iter().filter(|chart| chart.is_complete && !chart.lacks_values);
    for file in charts.flat_map(|chart| &chart.templates).filter_map(|template| files.of(*template)) {
        if !file.text.contains(CRD) {
            continue;
        }
        for captures in NAMES.captures_iter(&file.text) {
            let Some((group, kind)) = captures.get(1).zip(captures.get(2)) else { continue };
            let span = file.span(kind.range());
            held.push(HeldCrd { group: group.as_str().into(), kind: kind.as_str().into(), span, is_skipped: false });
        }
    }
    held
}
