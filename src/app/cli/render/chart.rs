//! `seaworthy render` for a chart: what `helm template` prints.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Arguments;
use crate::app::console::{self, CommandError, Console, Status};
use crate::app::open::paths;
use crate::app::report::objects;
use crate::base::diagnostic::BuildError;
use crate::base::source::{File, Files, Span};
use crate::base::workspace::Workspace;
use crate::base::yaml::Node;
use crate::render::helm::{Document, Helm, Release, Rendered, Role, SetMode, merge_values, read_values, set_value};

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

pub fn run(
    workspace: &Arc<Workspace>,
    path: &Path,
    arguments: &Arguments,
    console: &mut Console,
) -> Result<Status, CommandError> {
    let no_flags = Flags::default();
    let flags = arguments.chart.as_ref().unwrap_or(&no_flags);
    let helm = Helm::new(workspace, Vec::new(), arguments.project.options()?.helm_binary);
    let rendered = release(workspace, flags)?.and_then(|release| {
        let chart = helm.load(path, Span::NONE)?;
        Ok(helm.print(&chart, &release))
    });
    let errors = match rendered {
        Ok(rendered) if rendered.problems.is_empty() => {
            print(workspace, &rendered, flags, arguments.origins, console)?;
            return Ok(Status::Clean);
        }
        Ok(rendered) => rendered.problems,
        Err(error) => vec![error],
    };
    console.print_findings(&workspace.files, errors.iter().map(|error| &*error.finding))?;
    Ok(Status::Errors)
}

/// Prints the chart's documents as its templates wrote them, unless they are to show their origins.
fn print(
    workspace: &Workspace,
    rendered: &Rendered,
    flags: &Flags,
    with_origins: bool,
    console: &mut Console,
) -> io::Result<()> {
    if rendered.used_stand_ins {
        console
            .warn("random values, times or certificates were replaced by fixed stand-ins: do not deploy this output")?;
    }
    let shown = rendered.documents.iter().filter(|document| flags.include_crds || document.role != Role::Crd);
    if with_origins {
        let manifests: Vec<_> = shown.flat_map(|document| document.manifests(workspace, &mut Vec::new())).collect();
        let nodes = manifests.iter().map(|manifest| &manifest.node);
        return objects::write(&mut console.out, &workspace.files, nodes, true);
    }
    let (hooks, objects): (Vec<&Document>, Vec<&Document>) =
        shown.partition(|document| matches!(document.role, Role::Hook | Role::Test));
    // Helm drops the white space at the end of the last object.
    let (earlier, last) = objects.split_at(objects.len().saturating_sub(1));
    write_documents(&mut console.out, earlier)?;
    let ending: String = last.iter().flat_map(|document| pieces(document)).collect();
    writeln!(console.out, "{}", ending.trim_end())?;
    write_documents(&mut console.out, &hooks)
}

fn write_documents(out: &mut impl Write, documents: &[&Document]) -> io::Result<()> {
    for piece in documents.iter().flat_map(|document| pieces(document)) {
        out.write_all(piece.as_bytes())?;
    }
    Ok(())
}

/// What Helm prints for a document.
fn pieces(document: &Document) -> [&str; 5] {
    ["---\n# Source: ", &document.source, "\n", &document.file.text, if document.role == Role::Crd { "\n" } else { "" }]
}

/// A values file that is broken is a finding. One that is not there is a wrong command.
fn release(workspace: &Workspace, flags: &Flags) -> Result<Result<Release, BuildError>, CommandError> {
    let mut values = Node::default();
    for path in &flags.values {
        match read_values(workspace, &*values_file(&workspace.files, path)?) {
            Ok(more) => values = merge_values(&values, &more),
            Err(error) => return Ok(Err(error)),
        }
    }
    let assignments = [
        ("--set", &flags.set, SetMode::Typed),
        ("--set-string", &flags.set_string, SetMode::String),
        ("--set-literal", &flags.set_literal, SetMode::Literal),
    ];
    for (flag, expressions, mode) in assignments {
        for expression in expressions {
            let span = workspace.files.add(flag.into(), expression.clone().into()).whole();
            set_value(&mut values, expression, mode, span)
                .map_err(|error| CommandError::Message(format!("{flag}: {error}")))?;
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

fn values_file(files: &Files, path: &Path) -> Result<Arc<File>, CommandError> {
    if path == Path::new("-") {
        return Ok(files.add("<stdin>".into(), console::read_standard_input()?));
    }
    files.read(&paths::existing(path)?).map_err(|error| CommandError::Message(format!("{} {error}", path.display())))
}
