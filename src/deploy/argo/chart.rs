//! An Application's source that is a chart.

use super::api;
use super::values::{LocalChart, Values};
use crate::base::diagnostic::Unchecked;
use crate::base::yaml::Node;
use crate::deploy::applied::Applied;
use crate::deploy::scope::Scope;
use crate::model::Object;
use crate::render::helm::{self, Release, Role};

pub fn add(scope: &Scope, application: &Object, source: &Node, local: Option<LocalChart>, applied: &mut Applied) {
    let engines = scope.engines;
    let options = &source["helm"];
    let site = source["chart"].span.or(source["path"].span).or(source.span);
    let version = source["targetRevision"].text();
    let address = source["chart"].non_empty().unwrap_or(source["repoURL"].text());
    let name = address.rsplit('/').next().unwrap_or(address);
    let found = match local {
        Some(local) => engines.helm.load(local.directory, site).map(Some),
        None => {
            let request = api::fetch_request(source).filter(|fetch| !fetch.request.kind.is_directory());
            engines.helm.obtain(request, name, version, site)
        }
    };
    match &found {
        Ok(Some(_)) => {}
        Ok(None) => applied.unit.unchecked.push(Unchecked::chart(application.title(), name, version, site)),
        Err(problem) => applied.unit.problems.push(problem.clone()),
    }
    let chart = found.ok().flatten();

    let namespace = application.spec()["destination"]["namespace"].text();
    let stated_apis = options["apiVersions"].items().iter().map(|version| version.text().to_owned());
    let stated_version = options["kubeVersion"].non_empty().map(str::to_owned);
    let mut release = Release {
        name: options["releaseName"].non_empty().unwrap_or(&application.name).to_owned(),
        namespace: options["namespace"].non_empty().unwrap_or(namespace).to_owned(),
        kube_version: stated_version.or_else(|| engines.release.kube_version.clone()),
        api_versions: stated_apis.chain(scope.api_versions.iter().cloned()).collect(),
        site,
        skips_schema: options["skipSchemaValidation"].is_true(),
        foreign: local.is_none_or(|local| engines.workspace.files.admitted(local.root).is_some()),
        built_in_apis: helm::BuiltInApis { served: true, only_served: false },
        ..engines.release.clone()
    };
    Values { scope, application, local, chart: chart.as_deref() }.gather(options, &mut release, applied);
    let Some(chart) = chart else { return applied.add_unrendered_release([name], &release) };
    for manifest in applied.add_chart(&chart, &release, engines.helm.render(&chart, &release)) {
        match manifest.role {
            Role::Test => {}
            Role::Crd if options["skipCrds"].is_true() => {}
            Role::Crd | Role::Hook | Role::Object => applied.objects.push(Object::new(manifest.node, namespace, 0)),
        }
    }
}
