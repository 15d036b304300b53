//! Tells the unchecked entry of a source why `--fetch` did not get it.

use rustc_hash::FxHashMap;

use crate::base::diagnostic::Unchecked;
use crate::base::lock::{News, REMEDY, Request};
use crate::base::source::Span;
use crate::project::Project;

pub struct FailedFetches<'a> {
    project: &'a Project,
    /// By the line of the repository that asks. Clusters may patch one line into several requests.
    by_site: FxHashMap<Span, Vec<Failure<'a>>>,
}

struct Failure<'a> {
    request: &'a Request,
    reason: &'a str,
    remedy: &'static str,
}

impl<'a> FailedFetches<'a> {
    pub fn of(project: &'a Project) -> FailedFetches<'a> {
        let mut by_site: FxHashMap<Span, Vec<Failure>> = FxHashMap::default();
        for (request, news, site) in project.workspace.fetched.news(&project.workspace.files) {
            let (reason, remedy) = match news {
                News::Absent(reason) => (reason, "ask for a version that the source has"),
                News::Unreachable(reason) => {
                    (reason, "log in to the source, name a mirror under `mirrors` in .seaworthy.yaml, or try again")
                }
                News::Moved { .. } => continue,
            };
            by_site.entry(site).or_default().push(Failure { request, reason, remedy });
        }
        FailedFetches { project, by_site }
    }

    /// The entry with the failure as its reason, if it is about a source that was not fetched.
    pub fn explain(&self, entry: &Unchecked) -> Option<Unchecked> {
        if self.by_site.is_empty() || !entry.remedy.starts_with(REMEDY) {
            return None;
        }
        let workspace = &self.project.workspace;
        let site = workspace.fetched.own_line(&workspace.files, workspace.files.origin(entry.span).span, &|_| false);
        let failures = self.by_site.get(&site)?;
        let reasons: Vec<String> =
            failures.iter().map(|it| format!("cannot fetch {}: {}", it.request, it.reason)).collect();
        Some(Unchecked { reason: reasons.join("; "), remedy: failures.first()?.remedy, ..entry.clone() })
    }
}
