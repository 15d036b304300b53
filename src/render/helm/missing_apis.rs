//! The API versions that a chart asked for in vain, and which of its output depends on that.
//!
//! The chart is rendered again with those versions, but only when there is a finding to weigh.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use smol_str::SmolStr;

use super::{Chart, Document, Helm, Release, context};
use crate::base::diagnostic::Finding;
use crate::base::memo::Memo;
use crate::base::source::Span;
use crate::kube::kinds;

/// Bounds how often one release is rendered again.
const MAX_TRIED: usize = 32;

#[derive(Debug)]
pub struct MissingApis {
    chart: PathBuf,
    release: Release,
    apis: Vec<String>,
    printed: Vec<Document>,
    /// By the API versions that were added.
    printed_with: Memo<Vec<String>, Arc<Vec<Document>>>,
}

impl MissingApis {
    /// None if no cluster would answer otherwise to what was `asked`.
    pub(super) fn new(
        chart: &Chart,
        release: &Release,
        asked: &BTreeSet<SmolStr>,
        printed: &[Document],
    ) -> Option<MissingApis> {
        let apis: Vec<String> = asked.iter().filter(|api| may_be_served(api)).map(SmolStr::to_string).collect();
        (!apis.is_empty()).then(|| MissingApis {
            chart: chart.path.clone(),
            release: release.clone(),
            apis,
            printed: printed.to_vec(),
            printed_with: Memo::default(),
        })
    }

    /// The API version with which the chart no longer prints what `finding` points at, or prints what it misses.
    pub fn behind(&self, helm: &Helm, finding: &Finding) -> Option<&str> {
        let document = self.printed.iter().find(|document| document.file.id == finding.span.file)?;
        if !self.is_mended_by(helm, &self.apis, document, finding) {
            return None;
        }
        let mut tried = self.apis.iter().take(MAX_TRIED);
        tried.find(|api| self.is_mended_by(helm, std::slice::from_ref(api), document, finding)).map(String::as_str)
    }

    fn is_mended_by(&self, helm: &Helm, apis: &[String], document: &Document, finding: &Finding) -> bool {
        let other = self.printed_with.get_or_wait(&apis.to_vec(), || Arc::new(self.print_with(helm, apis)));
        let line = document.file.text[document.file.line_at(finding.span.start as usize)].trim();
        let is_gone = count_lines(&other, &document.source, line) < count_lines(&self.printed, &document.source, line);
        let missing = finding.key.as_ref().and_then(|key| key.names.last()).filter(|_| finding.is_mendable);
        is_gone || missing.is_some_and(|name| count_mentions(&other, name) > count_mentions(&self.printed, name))
    }

    /// If the chart fails with these versions, they mend nothing, and the output stays as it was.
    fn print_with(&self, helm: &Helm, apis: &[String]) -> Vec<Document> {
        let mut release = self.release.clone();
        release.api_versions.extend_from_slice(apis);
        let rendered = helm.load(&self.chart, Span::NONE).ok().map(|chart| helm.print(&chart, &release));
        rendered.filter(|it| it.problems.is_empty()).map_or_else(|| self.printed.clone(), |it| it.documents)
    }
}

/// What Kubernetes has removed from its own groups is missing in every cluster.
fn may_be_served(api: &str) -> bool {
    let group = api.split('/').next().unwrap_or(api);
    let is_built_in = group == "extensions" || kinds::all().iter().any(|kind| kind.group == group);
    !is_built_in || context::served().iter().any(|served| served == api)
}

fn count_lines(documents: &[Document], template: &str, line: &str) -> usize {
    let own = documents.iter().filter(|document| document.source == template);
    own.flat_map(|document| document.file.text.lines()).filter(|other| other.trim() == line).count()
}

fn count_mentions(documents: &[Document], name: &str) -> usize {
    documents.iter().map(|document| document.file.text.matches(name).count()).sum()
}
