//! The entries of a starting config that say what the clusters run: their versions, and the schemas of their operators.

use crate::analysis::Analysis;
use crate::app::report;
use crate::base::config::Version;
use crate::base::source::Place;
use crate::deploy::flux;
use crate::deploy::pins::{Pin, Product};
use crate::kube::schema;
use crate::project::{Project, Target};

/// A commit of Datree's catalog of CRDs (MIT), so that a fetch gives the same schemas on every machine.
const CATALOG: &str =
    "https://raw.githubusercontent.com/datreeio/CRDs-catalog/7b1e26ef9deea49293714d204c1a2270aab1178f";

/// The keys stay comments: a version that is read from the repository follows its upgrades, and a key would not.
pub fn versions(project: &Project) -> String {
    let targets = || project.targets.iter().filter(|target| target.may_be_deployed());
    let kubernetes = Pin::settle(Product::Kubernetes, targets().filter_map(|target| target.platform.kubernetes));
    let mut text =
        "\n# Uncomment and correct these if the clusters run other versions than the repository says.\n".to_owned();
    text += &version(project, "kubernetes", kubernetes, Version(1, *schema::built_in::MINORS.end()));
    if targets().any(uses_flux) {
        let pin = Pin::settle(Product::Flux, targets().filter_map(|target| target.platform.flux));
        text += &version(project, "flux", pin, schema::flux::NEWEST);
    }
    text
}

fn uses_flux(target: &Target) -> bool {
    target.index.objects().iter().any(|object| flux::is_flux_kustomization(object) || flux::is_release(object))
}

fn version(project: &Project, key: &str, pin: Option<Pin>, newest: Version) -> String {
    let Some(pin) = pin else { return format!("# {key}: \"{newest}\"  # assumed, since no file says\n") };
    let files = &project.workspace.files;
    let Place { file, line, .. } = Place::of(files, files.origin(pin.span).span);
    let verb = if pin.is_guess { "guessed" } else { "read" };
    format!("# {key}: \"{}\"  # {verb} from {}:{line}\n", pin.version, report::one_line(&file))
}

/// Empty if every custom kind has a schema, and every chart is available that could bring more kinds.
pub fn catalog(analysis: &Analysis) -> String {
    let lacks_schemas = |target: &Target| {
        analysis.validation(target).kinds.values().any(|kind| kind.is_custom && !kind.has_schema)
            || target.units.iter().any(|unit| !unit.unchecked.is_empty())
    };
    if !analysis.project.targets.iter().filter(|target| target.may_be_deployed()).any(lacks_schemas) {
        return String::new();
    }
    format!(
        "\n# `seaworthy fetch` fills this with the schemas of the custom kinds that the repository does not define.\n\
         schemas:\n  - path: .seaworthy/schemas\n    url: {CATALOG}\n"
    )
}
