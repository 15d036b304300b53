//! Chooses the CRDs by which a target's objects are judged, where the repository has several versions of one.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::yaml::Node;
use crate::model::Object;
use crate::model::validate::Crd;
use crate::project::{Project, Standing, Target, TargetKind};

/// Of two versions of a CRD, the one with the better standing counts. A version that a target builds together with
/// its own objects is deployed if they are, so only loose manifests and what is not deployed look to other targets.
pub fn in_force<'a>(project: &'a Project, target: &'a Target) -> Vec<&'a Node> {
    let mut candidates: Vec<(Standing, &Object)> = with_standing(project, target).collect();
    let names: FxHashSet<&str> = candidates.iter().map(|(_, crd)| crd.name.as_str()).collect();
    if !names.is_empty() && (target.kind == TargetKind::Manifests || !target.may_be_deployed()) {
        let better = project.targets.iter().filter(|other| other.standing() < target.standing());
        let elsewhere = better.flat_map(|other| with_standing(project, other));
        // A standalone version may yet be applied over the deployed one, so then both count.
        let elsewhere = elsewhere.map(|(standing, crd)| (standing.max(Standing::Standalone), crd));
        candidates.splice(0..0, elsewhere.filter(|(_, crd)| names.contains(crd.name.as_str())));
    }
    let mut best: FxHashMap<&str, Standing> = FxHashMap::default();
    for &(standing, crd) in &candidates {
        best.entry(&crd.name).and_modify(|known| *known = standing.min(*known)).or_insert(standing);
    }
    let applied = candidates.iter().filter(|(standing, crd)| best[crd.name.as_str()] == *standing);
    // Helm installs what a chart keeps in `crds/` only if the cluster does not have it.
    let of_charts = target.units.iter().flat_map(|unit| &unit.definitions);
    let of_charts = of_charts.filter(|crd| !names.contains(crd["metadata"]["name"].text()));
    applied.map(|(_, crd)| &crd.node).chain(of_charts).collect()
}

/// The CRDs of all targets that may be deployed. Of those that were written in one place, the first.
pub fn of_project(project: &Project) -> Vec<Crd> {
    let files = &project.workspace.files;
    let targets = project.targets.iter().filter(|target| target.may_be_deployed());
    let all = targets.flat_map(|target| in_force(project, target)).filter(|crd| !is_stub(crd)).filter_map(Crd::of);
    let mut places = FxHashSet::default();
    all.filter(|crd| places.insert(files.origin(crd.kind_span()).span)).collect()
}

/// Whether it allows no field at all, as one does that only lets a test cluster know the kind.
fn is_stub(crd: &Node) -> bool {
    let schemas = crd.all("spec.versions.*.schema.openAPIV3Schema");
    !schemas.is_empty() && schemas.iter().all(|schema| schema.keys().all(|key| matches!(key, "type" | "description")))
}

fn with_standing<'a>(project: &'a Project, target: &'a Target) -> impl Iterator<Item = (Standing, &'a Object)> {
    target.index.of_kind("apiextensions.k8s.io", "CustomResourceDefinition").map(|crd| {
        let file = project.workspace.files.of(crd.span());
        let evidence = file.and_then(|file| target.evidence_by_file.get(&file.path)).unwrap_or(&target.evidence);
        (evidence.standing(), crd)
    })
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    fn crd(field: &str) -> String {
        format!(
            "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: buoys.example.com}}
spec:
  group: example.com
  scope: Namespaced
  names: {{kind: Buoy, plural: buoys}}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {{type: object, properties: {{{field}: {{type: string}}}}}}
"
        )
    }

    /// Lints a Buoy that sets `field`, beside an old CRD that has only `size`. The deployed CRD has only `colour`.
    fn found(current: &str, directory: &str, field: &str) -> String {
        check(&format!(
            "#- .seaworthy.yaml\nkubernetes: '1.34'\n#- deploy.sh\nkubectl apply -f {current}\n#- {current}\n{}\
             #- {directory}/earlier.yaml\n{}#- {directory}/buoy.yaml
apiVersion: example.com/v1\nkind: Buoy\nmetadata: {{name: red}}\nspec: {{{field}: x}}\n",
            crd("colour"),
            crd("size")
        ))
    }

    #[test]
    fn the_deployed_version_wins_over_its_neighbour_and_over_test_data() {
        for (directory, finding) in [("k8s", "Error[schema/unknown-field]"), ("testdata", "Note[schema/unknown-field]")]
        {
            assert_eq!(found("k8s/crd.yaml", directory, "colour"), "");
            let old = found("k8s/crd.yaml", directory, "size");
            assert!(old.contains(finding), "{old}");
        }
    }

    #[test]
    fn a_chart_that_is_told_to_install_the_crd_may_bring_another_version() {
        let beside = |chart: &str, values: &str| {
            check(&format!(
                "#- .seaworthy.yaml\nkubernetes: '1.34'\n#- k8s/all.yaml\n{}---
{{apiVersion: example.com/v1, kind: Buoy, metadata: {{name: red}}, spec: {{colour: x}}}}\n#- k8s/kustomization.yaml
resources: [all.yaml]
helmCharts: [{{name: {chart}, repo: 'https://charts.example.com', version: 1.0.0, valuesInline: {{{values}}}}}]\n",
                crd("size")
            ))
        };
        assert!(beside("example", "crds: {install: true}").contains("Warning[schema/unknown-field]"));
        assert!(beside("example", "crds: {install: false}").contains("Error[schema/unknown-field]"));
        assert!(beside("other", "crds: {install: true}").contains("Error[schema/unknown-field]"));
    }

    #[test]
    fn a_stub_in_another_target_judges_nothing() {
        let stub = crd("size").split("          properties:").next().unwrap().to_owned();
        let buoy = "{apiVersion: example.com/v1, kind: Buoy, metadata: {name: red}, spec: {size: x}}";
        let found = check(&format!(
            "#- .seaworthy.yaml\nkubernetes: '1.34'\n#- crds/buoy.yaml\n{stub}#- k8s/buoy.yaml\n{buoy}\n"
        ));
        assert!(found.contains("Unchecked kind Buoy") && !found.contains("unknown-field"), "{found}");
    }

    #[test]
    fn a_standalone_version_in_another_directory_counts_too() {
        assert_eq!(found("k8s/crd.yaml", "next", "colour") + &found("k8s/crd.yaml", "next", "size"), "");
    }
}
