//! Flux or Argo CD takes one of seaworthy's own files for a manifest.

use crate::analysis::Analysis;
use crate::analysis::own_files::{self, Picked, Pickup};
use crate::base::diagnostic::Finding;
use crate::base::source::File;
use crate::deploy::{ARGO_SKIP_MARKER, DirectoryScan};
use crate::model::Object;
use crate::project::Project;
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule = Rule {
    name: "build/own-file",
    page: include_str!("../../../rules/build/own-file.md"),
    check: Check::Project(check),
};

const DEFAULTS_NOTE: &str = "a source's first pattern switches off what Flux ignores by default, such as .github/ and \
                             .sops.yaml: `seaworthy init` adds the entry together with those patterns";

fn check(analysis: &Analysis, output: &mut Output) {
    for pickup in own_files::pickups(analysis.project) {
        output.add_in(pickup.target, describe(analysis.project, &pickup));
    }
}

fn describe(project: &Project, Pickup { deployer, scan, picked, .. }: &Pickup) -> Finding {
    match picked {
        Picked::ByFlux { file, path_in_source, uses_default_ignores } => {
            let finding = fails_on(project, deployer, file)
                .label(deployer.spec().span_of("path"), "has no kustomization.yaml, so Flux takes every YAML file")
                .help(format!("add `/{path_in_source}` to .sourceignore"));
            if *uses_default_ignores { finding.note(DEFAULTS_NOTE) } else { finding }
        }
        Picked::ByArgo(file) => fails_on(project, deployer, file)
            .label(deployer.span(), "takes every YAML file of the directory")
            .note("Argo CD expects objects in a file that has the words `apiVersion:`, `kind:` and `metadata:`")
            .help(format!("add the comment `# {ARGO_SKIP_MARKER}` to it, or list it under `directory.exclude`")),
        Picked::VendorDirectory => applies_vendored(project, deployer, scan),
    }
}

fn fails_on(project: &Project, deployer: &Object, file: &File) -> Finding {
    let name = project.workspace.files.display(&file.path);
    let subject = deployer.subject();
    Finding::error(file.span(0..0), format!("{subject} reads {name} as a manifest, and fails on it"))
        .about(subject)
        .key("read-as-manifest", &[&name])
        .cause("own file")
}

fn applies_vendored(project: &Project, deployer: &Object, scan: &DirectoryScan) -> Finding {
    let span = project.config.vendor.as_ref().map(|vendor| vendor.span).unwrap_or_default();
    let help = match scan {
        DirectoryScan::Flux { .. } => "list the directory at the end of the source's `spec.ignore`",
        DirectoryScan::Argo { .. } => "list the directory under the Application's `directory.exclude`",
    };
    let subject = deployer.subject();
    Finding::warning(span, format!("{subject} deploys what `seaworthy fetch` keeps in the vendor directory"))
        .about(subject)
        .key("deploys-vendor-directory", &[])
        .label(deployer.span(), "takes every YAML file below its path")
        .cause("vendor")
        .help(help)
}
