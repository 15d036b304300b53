//! Tells whether a schema error depends on the cluster's version, and whether that version is known or assumed.

use crate::base::config::Version;
use crate::base::diagnostic::Assumption;
use crate::kube::schema::{built_in, retired};
use crate::model::Object;
use crate::model::validate::error::{DeprecatedApi, FieldHint, RemovedApi, UnknownField, UnknownKind, VersionBasis};
use crate::model::validate::{SchemaError, Violation};
use crate::project::{Project, Target};

/// Whether some release of Kubernetes or Flux has nothing against the object. A CRD's verdict depends on none.
pub fn depends_on_version(violation: &Violation) -> bool {
    match &violation.error {
        SchemaError::DeprecatedApi(reason, _) => !matches!(reason, DeprecatedApi::ByCrd { .. }),
        SchemaError::RemovedApi(RemovedApi::InRelease(_), _)
        | SchemaError::UnknownKind(UnknownKind::NotYetServed { .. }, _)
        | SchemaError::UnknownField(UnknownField { hint: FieldHint::InOtherVersions { .. }, .. }) => true,
        _ => false,
    }
}

/// The version of Flux for one of Flux's objects, and otherwise that of Kubernetes.
pub fn of(project: &Project, target: &Target, object: &Object) -> VersionBasis {
    let of_flux = retired::find(object.api_version(), &object.kind).filter(|_| object.group.ends_with(".fluxcd.io"));
    match (of_flux, target.platform.flux) {
        (None, _) => of_kubernetes(project, target, object),
        (Some(_), Some(pin)) if !pin.is_guess => VersionBasis::Pinned(pin.span),
        (Some(_), Some(pin)) => VersionBasis::Assumed(Assumption::FluxVersion(pin.version.to_string())),
        (Some(row), None) => VersionBasis::Assumed(Assumption::FluxVersion(format!("{} or later", row.deprecated))),
    }
}

pub fn of_kubernetes(project: &Project, target: &Target, object: &Object) -> VersionBasis {
    let pin = target.platform.kubernetes;
    // A chart that was told of another version may print something else for the pinned one.
    let is_from_a_chart = !target.units[object.unit].charts.is_empty();
    let fits = !is_from_a_chart || project.kubernetes_of_charts() == pin.map(|pin| pin.version);
    match pin {
        Some(pin) if !pin.is_guess && fits => VersionBasis::Pinned(pin.span),
        _ => {
            let version = pin.map_or(Version(1, *built_in::MINORS.end()), |pin| pin.version);
            VersionBasis::Assumed(Assumption::KubernetesVersion(version.to_string()))
        }
    }
}
