//! Which Flux a cluster runs, and what depends on that.

use super::api::{HELM_GROUP, KUSTOMIZE_GROUP, OPERATOR_GROUP};
use crate::base::config::{Config, Version};
use crate::base::diagnostic::Assumption;
use crate::base::yaml::Node;
use crate::deploy::pins::{self, Pin, Product};
use crate::deploy::scope::Scope;
use crate::model::Index;

const NEWEST: Version = Version(2, 9);

/// From this release on, an undefined variable stops the build unless a feature gate says otherwise.
pub const STRICT_FROM: Version = Version(2, 9);

type Exact = (u32, u32, u32);

#[derive(Clone, Copy, Debug)]
pub(super) struct FluxVersion {
    /// None if neither the config nor the repository says, and the newest is assumed.
    stated: Option<Version>,
    kustomize_controller: Option<Exact>,
    helm_controller: Option<Exact>,
}

impl FluxVersion {
    fn of(config: &Config, index: &Index) -> FluxVersion {
        if config.flux.is_some() {
            return FluxVersion { stated: config.flux, kustomize_controller: None, helm_controller: None };
        }
        let controller =
            |name: &str| index.namesakes("apps", "Deployment", name).first()?.source().map(|found| &found.node);
        let exact = |name: &str| {
            let image = controller(name)?.all("spec.template.spec.containers.*.image").into_iter().next()?;
            let mut parts = crate::render::kustomize::split_image(image.text())
                .1
                .trim_start_matches('v')
                .split(['.', '-'])
                .map(|part| part.parse().ok());
            Some((parts.next()??, parts.next()??, parts.next()??))
        };
        let stated = Pin::of_objects(Product::Flux, index).map(|pin| pin.version);
        FluxVersion {
            stated,
            kustomize_controller: exact("kustomize-controller"),
            helm_controller: exact("helm-controller"),
        }
    }

    pub(super) fn in_scope(scope: &Scope) -> FluxVersion {
        *scope.shared(|| FluxVersion::of(&scope.engines.config, scope.index))
    }

    /// What a finding that depends on the version rests on.
    pub(super) fn assumption(self) -> Option<Assumption> {
        self.stated.is_none().then(|| Assumption::FluxVersion(NEWEST.to_string()))
    }

    pub(super) fn is_at_least(self, version: Version) -> bool {
        self.stated.unwrap_or(NEWEST) >= version
    }

    /// Whether an `images` entry changes one of the same name, instead of replacing it.
    pub(super) fn merges_images(self) -> bool {
        self.kustomize_controller.map_or(self.is_at_least(Version(2, 9)), |version| version >= (1, 9, 4))
    }

    /// Whether post-renderers see hooks. `spec` is the HelmRelease's.
    pub(super) fn post_renders_hooks(self, spec: &Node) -> bool {
        match self.helm_controller {
            Some((1, 5, 0..=3)) => true,
            Some(version) if version < (1, 6, 0) => false,
            None if !self.is_at_least(Version(2, 9)) => false,
            _ => spec["postRenderStrategy"].text() != "nohooks",
        }
    }
}

/// Whether the cluster's kustomize-controller is told to refuse undefined variables, or told not to. `in_files` is what
/// the repository's files say, which counts only where the controller itself is not rendered.
pub fn strict_gate(index: &Index, in_files: Option<bool>) -> Option<bool> {
    let controllers = index.of_kind("apps", "Deployment").filter(|object| object.name == "kustomize-controller");
    let mut controllers = controllers.peekable();
    let is_rendered = controllers.peek().is_some();
    let installers =
        [(OPERATOR_GROUP, "FluxInstance"), (HELM_GROUP, "HelmRelease"), (KUSTOMIZE_GROUP, "Kustomization")];
    let installers =
        installers.into_iter().filter(|_| !is_rendered).flat_map(|(group, kind)| index.of_kind(group, kind));
    let mut gate = None;
    for object in controllers.chain(installers) {
        object.spec().walk(&mut |node| gate = pins::strict_gate_in(node.text()).or(gate));
    }
    gate.or(in_files.filter(|_| !is_rendered))
}
