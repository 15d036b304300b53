//! What speaks against installing a chart by itself.

use std::path::Path;

use rustc_hash::FxHashSet;

use crate::base::diagnostic::BuildErrorKind;
use crate::base::placeholder;
use crate::base::source::{Files, Span, path};
use crate::deploy::Engines;
use crate::lang::shell::Format;
use crate::project::scan::Scan;
use crate::project::standing::{Evidence, Reason};
use crate::project::target::{Target, TargetKind};
use crate::render::helm::Chart;

pub fn of_chart(engines: &Engines, scan: &Scan, directory: &Path) -> Option<Evidence> {
    blank_name(engines, directory).or_else(|| inside_another(engines, scan, directory))
}

/// A chart that is called `__name__` is copied to start others.
fn blank_name(engines: &Engines, directory: &Path) -> Option<Evidence> {
    let chart = engines.helm.load(directory, Span::NONE).ok()?;
    let evidence = || Evidence { reason: Reason::Placeholder(chart.name.to_string()), span: chart.span() };
    placeholder::is_placeholder(&chart.name).then(evidence)
}

/// A chart inside another one's directory, which depends on it, may use that one's templates and values. One inside a
/// library chart is there to test the library, which cannot be rendered by itself.
fn inside_another(engines: &Engines, scan: &Scan, directory: &Path) -> Option<Evidence> {
    let files = &engines.workspace.files;
    let mut above = directory.ancestors().skip(1).filter(|it| scan.has_chart(it) && *it != files.root());
    above.find_map(|parent| {
        let chart = engines.helm.load(parent, Span::NONE).ok()?;
        let dependency = chart.dependencies().iter().find(|it| chart.local_path(it).as_deref() == Some(directory));
        match dependency.map(|it| it.span).or_else(|| switched_off_dependency(&chart, directory)) {
            Some(span) => Some(Evidence { reason: Reason::SubchartOf(files.display(parent)), span }),
            None => {
                chart.is_library().then(|| Evidence { reason: Reason::TestData("a library chart"), span: chart.span() })
            }
        }
    })
}

/// Where a comment in `Chart.yaml` names the chart in `directory` as a dependency.
fn switched_off_dependency(parent: &Chart, directory: &Path) -> Option<Span> {
    let file = parent.read("Chart.yaml")?;
    let address = format!("file://{}", path::relative(&parent.path, directory));
    let is_whole =
        |end: usize| file.text[end..].chars().next().is_none_or(|next| next.is_whitespace() || "\"'".contains(next));
    let (start, _) = file.text.match_indices(&address).find(|(start, _)| is_whole(start + address.len()))?;
    Some(file.span(start..start + address.len()))
}

/// Whether the repository has pipelines, and neither they nor its scripts run `ct install`.
pub fn are_only_linted(files: &Files, scan: &Scan) -> bool {
    // The last is how the first release of chart-testing's Action takes it.
    const INSTALLS: [&str; 3] = ["ct install", "lint-and-install", "command: install"];
    let scripts = || scan.files.iter().filter_map(|path| Some((path, Format::of(path)?)));
    let installs = |path: &Path| files.read(path).is_ok_and(|file| INSTALLS.iter().any(|it| file.text.contains(it)));
    scripts().any(|(_, format)| format == Format::Pipeline) && !scripts().any(|(path, _)| installs(path))
}

/// Takes the `ci/` values of all charts for test data, if many of them lack a value that their chart requires. They are
/// then written for `helm lint`, which lets that pass, and nobody installs them.
pub fn rule_out_lint_values(targets: &mut [Target]) {
    /// Fewer may be mistakes.
    const MIN_LACKING: usize = 3;
    let mut with_ci: Vec<&mut Target> = targets.iter_mut().filter(|target| has_ci_values(target)).collect();
    let lacking = with_ci.iter().filter(|target| lacks_required_value(target));
    let lacking = lacking.map(|target| &target.path).collect::<FxHashSet<_>>().len();
    if lacking < MIN_LACKING || lacking * 10 < with_ci.len() {
        return;
    }
    for target in with_ci.iter_mut().filter(|target| target.evidence.reason == Reason::NothingAppliesIt) {
        target.evidence = Reason::TestData("`helm lint`").into();
    }
}

fn has_ci_values(target: &Target) -> bool {
    let directory = target.path.join("ci");
    target.kind == TargetKind::Chart
        && target.units.iter().flat_map(|unit| &unit.files).any(|it| it.starts_with(&directory))
}

fn lacks_required_value(target: &Target) -> bool {
    target
        .problems(BuildErrorKind::InvalidValue)
        .any(|finding| finding.key.as_ref().is_some_and(|key| key.code == "required-value"))
}
