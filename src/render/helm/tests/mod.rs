//! What only a lint asks of the engine. `tests/helm.rs` holds its output to the real Helm's.

mod failures;
mod limits;
mod loading;
mod origins;
mod unread;

use std::path::Path;

use super::{Helm, Release, Rendered, read_values};
use crate::base::source::Span;
use crate::base::workspace::Workspace;
use crate::testing::{ROOT, place, workspace};

const CHART: &str = "#- shop/Chart.yaml\n{apiVersion: v2, name: shop, version: 1.0.0}\n";

/// Renders the chart in `shop/` with the values in `user.yaml`. A file `release.yaml` is the place
/// that asks for it, and `vendor/` is a chart directory.
fn render_with(project: &str, adjust: fn(&mut Release)) -> (std::sync::Arc<Workspace>, Rendered) {
    let workspace = std::sync::Arc::new(workspace(&format!("{CHART}{project}")));
    let root = Path::new(ROOT);
    let read = |name: &str| workspace.files.read(&root.join(name)).ok();
    let mut release = Release {
        name: "web".to_owned(),
        values: read("user.yaml").map(|file| read_values(&workspace, &file).unwrap()).unwrap_or_default(),
        site: read("release.yaml").map_or(Span::NONE, |file| file.whole()),
        lenient: true,
        ..Release::default()
    };
    adjust(&mut release);
    let helm = Helm::new(&workspace, vec![root.join("vendor")], None);
    let render = || match helm.load(&root.join("shop"), release.site) {
        Ok(chart) => helm.render(&chart, &release),
        Err(problem) => Rendered { problems: vec![problem], ..Rendered::default() },
    };
    let rendered = std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(64 << 20).spawn_scoped(scope, render).unwrap().join().unwrap()
    });
    drop(helm);
    (workspace, rendered)
}

/// The names of the objects, and a few lines for each problem and unchecked input.
fn outcome_with(project: &str, adjust: fn(&mut Release)) -> String {
    let (workspace, rendered) = render_with(project, adjust);
    let mut lines: Vec<String> =
        rendered.manifests.iter().map(|manifest| format!("object {}", manifest.node["name"].text())).collect();
    for problem in &rendered.problems {
        let finding = &problem.finding;
        lines.push(format!("{:?}: {}\n  at {}", problem.fault, finding.message, place(&workspace.files, finding.span)));
        lines.extend(
            finding.labels.iter().map(|label| format!("  {}: {}", label.message, place(&workspace.files, label.span))),
        );
        lines.extend(finding.help.iter().map(|help| format!("  help: {help}")));
    }
    lines.extend(rendered.unchecked.iter().map(|item| format!("Unchecked {}: {}", item.what, item.reason)));
    lines.iter().flat_map(|line| line.lines()).map(|line| format!("{}\n", line.trim_end())).collect()
}

fn outcome(project: &str) -> String {
    outcome_with(project, |_| {})
}
