//! What speaks against installing a chart by itself.

use std::path::Path;

use crate::base::placeholder;
use crate::base::source::Span;
use crate::deploy::Engines;
use crate::project::scan::Scan;
use crate::project::standing::{Evidence, Reason};

pub fn of_chart(engines: &Engines, scan: &Scan, directory: &Path) -> Option<Evidence> {
    blank_name(engines, directory).or_else(|| as_subchart(engines, scan, directory))
}

/// A chart that is called `__name__` is copied to start others.
fn blank_name(engines: &Engines, directory: &Path) -> Option<Evidence> {
    let chart = engines.helm.load(directory, Span::NONE).ok()?;
    let evidence = || Evidence { reason: Reason::Placeholder(chart.name.to_string()), span: chart.span() };
    placeholder::is_placeholder(&chart.name).then(evidence)
}

/// A chart inside another one's directory, which depends on it, may use that one's templates and values.
fn as_subchart(engines: &Engines, scan: &Scan, directory: &Path) -> Option<Evidence> {
    let files = &engines.workspace.files;
    let mut above = directory.ancestors().skip(1).filter(|it| scan.has_chart(it) && *it != files.root());
    above.find_map(|parent| {
        let chart = engines.helm.load(parent, Span::NONE).ok()?;
        let dependency = chart.dependencies().iter().find(|it| chart.local_path(it).as_deref() == Some(directory))?;
        Some(Evidence { reason: Reason::SubchartOf(files.display(parent)), span: dependency.span })
    })
}
