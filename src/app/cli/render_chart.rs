//! `seaworthy render` for a chart: what `helm template` prints.

use std::io::{Read, Write};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Console, Failure, Status, project};
use crate::base::diagnostic::BuildError;
use crate::base::source::Span;
use crate::base::workspace::Workspace;
use crate::base::yaml::Node;
use crate::render::helm::{Document, Helm, Release, Role, SetMode, merge_values, read_values, set_value};

#[derive(clap::Args, Default)]
#[group(id = "chart")]
pub struct Flags {
    /// The release's name [default: release-name]
    #[arg(long, value_name = "NAME")]
    release_name: Option<String>,
    /// The release's namespace [default: default]
    #[arg(long, short = 'n', value_name = "NAME")]
    namespace: Option<String>,
    /// A values file, or - for standard input; later ones win
    #[arg(long, short = 'f', value_name = "FILE", value_delimiter = ',')]
    values: Vec<PathBuf>,
    /// Set values, as in a.b=1,c[0]=x
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Like --set, with every value a string
    #[arg(long, value_name = "KEY=VALUE")]
    set_string: Vec<String>,
    /// Set one string, in which no character is special
    #[arg(long, value_name = "KEY=VALUE")]
    set_literal: Vec<String>,
    /// The version of Kubernetes in .Capabilities [default: 1.36.0]
    #[arg(long, value_name = "VERSION")]
    kube_version: Option<String>,
    /// More API versions for .Capabilities, such as monitoring.coreos.com/v1
    #[arg(long, short = 'a', value_name = "VERSION", value_delimiter = ',')]
    api_versions: Vec<String>,
    /// Also print the files in crds/
    #[arg(long)]
    include_crds: bool,
}

/// Prints the chart's documents as its templates wrote them, unless they are to show their origins.
pub fn run(
    workspace: &Arc<Workspace>,
    path: &Path,
    flags: &Flags,
    project: &project::Flags,
    with_origins: bool,
    console: &mut Console,
) -> Result<Status, Failure> {
    // The program ends here, and freeing the parsed templates would only take time.
    let helm = ManuallyDrop::new(Helm::new(workspace, Vec::new(), project.helm_binary.clone()));
    let rendered =
        release(workspace, flags)?.and_then(|release| Ok(helm.print(&*helm.load(path, Span::NONE)?, &release)));
    let problems = rendered.as_ref().map_or_else(std::slice::from_ref, |rendered| &rendered.problems);
    console.complain(&workspace.files, problems.iter().map(|problem| &*problem.finding))?;
    let Some(rendered) = rendered.ok().filter(|rendered| rendered.problems.is_empty()) else {
        return Ok(Status::Faults);
    };
    if rendered.used_stand_ins {
        let warning =
            "random values, times or certificates were replaced by fixed stand-ins: do not deploy this output";
        writeln!(console.err, "warning: {warning}")?;
    }
    let shown = rendered.documents.iter().filter(|document| flags.include_crds || document.role != Role::Crd);
    if with_origins {
        let manifests: Vec<_> = shown.flat_map(|document| document.manifests(workspace, &mut Vec::new())).collect();
        crate::app::report::objects::write(
            &mut console.out,
            &workspace.files,
            manifests.iter().map(|it| &it.node),
            true,
        )?;
        return Ok(Status::Clean);
    }
    let (hooks, objects): (Vec<&Document>, Vec<&Document>) =
        shown.partition(|document| matches!(document.role, Role::Hook | Role::Test));
    writeln!(console.out, "{}", spell(&objects).trim_end())?;
    console.out.write_all(spell(&hooks).as_bytes())?;
    Ok(Status::Clean)
}

fn spell(documents: &[&Document]) -> String {
    let parts = documents.iter().flat_map(|document| {
        [
            "---\n# Source: ",
            &document.source,
            "\n",
            &document.file.text,
            if document.role == Role::Crd { "\n" } else { "" },
        ]
    });
    parts.collect()
}

/// A values file that is broken is a finding. One that is not there is a wrong command.
fn release(workspace: &Workspace, flags: &Flags) -> Result<Result<Release, BuildError>, Failure> {
    let files = &workspace.files;
    let mut values = Node::default();
    for path in &flags.values {
        let unreadable = |error: &dyn std::fmt::Display| Failure::Message(format!("{} {error}", path.display()));
        let file = if path == Path::new("-") {
            let mut bytes = Vec::new();
            std::io::stdin().read_to_end(&mut bytes).map_err(|error| unreadable(&error))?;
            files.add("<stdin>".into(), bytes)
        } else {
            files.read(&project::existing(path)?).map_err(|error| unreadable(&error))?
        };
        match read_values(workspace, &file) {
            Ok(more) => values = merge_values(&values, &more),
            Err(problem) => return Ok(Err(problem)),
        }
    }
    let assignments = [
        ("--set", &flags.set, SetMode::Typed),
        ("--set-string", &flags.set_string, SetMode::String),
        ("--set-literal", &flags.set_literal, SetMode::Literal),
    ];
    for (flag, expressions, mode) in assignments {
        for expression in expressions {
            let span = files.add(flag.into(), expression.clone().into()).whole();
            set_value(&mut values, expression, mode, span)
                .map_err(|error| Failure::Message(format!("{flag}: {error}")))?;
        }
    }
    Ok(Ok(Release {
        name: flags.release_name.clone().unwrap_or_default(),
        namespace: flags.namespace.clone().unwrap_or_default(),
        values,
        kube_version: flags.kube_version.clone(),
        api_versions: flags.api_versions.clone(),
        ..Release::default()
    }))
}
