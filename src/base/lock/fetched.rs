//! Answers the engines' requests from the cache, and remembers who asked for what.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{Digest, FetchRequest, Kind, Lock, News, OnDemand, Pin, Request};
use crate::base::diagnostic::{Finding, Label};
use crate::base::memo::Memo;
use crate::base::source::{EntryKind, Files, Span, path};

/// Ends the name of what is still being written.
pub const DRAFT_SUFFIX: &str = ".draft";
/// Fetched content can ask for more, even for itself.
const MAX_CHAIN: usize = 32;

/// `SEAWORTHY_CACHE`, or else a directory in the platform's cache directory.
pub fn default_cache() -> Option<PathBuf> {
    variable("SEAWORTHY_CACHE").or_else(|| Some(platform_cache()?.join("seaworthy")))
}

/// Whether `fetch` gave a file or directory this name, in a cache or a vendor directory.
pub fn is_in_cache(name: &str) -> bool {
    name.strip_prefix("sha256-").is_some_and(|rest| {
        rest.ends_with(DRAFT_SUFFIX) || Digest::from_hex(rest.strip_suffix(".tree").unwrap_or(rest)).is_some()
    })
}

#[derive(Debug, Default)]
pub struct Fetched {
    /// Where the content of each pinned request is, or would be.
    places: BTreeMap<Request, (PathBuf, Pin)>,
    is_sound: Memo<PathBuf, bool>,
    asked: Mutex<Vec<Ask>>,
    news: BTreeMap<Request, News>,
    /// See [`OnDemand::catalogs`].
    pub catalogs: Vec<PathBuf>,
}

#[derive(Debug)]
struct Ask {
    want: FetchRequest,
    site: Span,
    /// The part of the content that is used. Empty if it is not available.
    path: PathBuf,
}

impl Fetched {
    /// Lets `files` read what `lock` pins in the directory `cache`, and nothing else there.
    pub fn open(files: &mut Files, lock: &Lock, cache: &Path) -> Fetched {
        let mut fetched = Fetched::default();
        fetched.add_pins(files, lock, cache);
        fetched
    }

    pub fn add_on_demand(&mut self, files: &mut Files, on_demand: &OnDemand) {
        self.add_pins(files, &on_demand.lock, &on_demand.directory);
        self.news = on_demand.news.clone();
        self.catalogs = on_demand.catalogs.clone();
        for catalog in &self.catalogs {
            files.admit(catalog.clone(), "catalog".to_owned());
        }
    }

    fn add_pins(&mut self, files: &mut Files, lock: &Lock, cache: &Path) {
        let cache = cache.canonicalize().unwrap_or_else(|_| cache.into());
        for (request, pin) in &lock.pins {
            let place = cache.join(pin.digest.file_name(request.kind));
            let name = match request.kind {
                Kind::File => request.subject(),
                _ => format!("{}@{}", request.subject(), pin.title()),
            };
            files.admit(place.clone(), name);
            self.places.insert(request.clone(), (place, pin.clone()));
        }
    }

    /// The real path of the content, if it is available. If not, `fetch` will get it. `site` asks for
    /// it, and uses the path `part` inside it.
    pub fn get(&self, files: &Files, want: &FetchRequest, part: &str, site: Span) -> Option<PathBuf> {
        let found = self.places.get(&want.request).filter(|(_, pin)| want.accepts(pin)).filter(|(place, pin)| {
            // Summing a whole repository would cost more than the lint, so only `fetch` checks directories.
            self.is_sound.get_or_wait(place, || match want.request.kind.is_directory() {
                true => files.locate(place).is_ok_and(|found| found == (place.clone(), EntryKind::Directory)),
                false => files.read(place).is_ok_and(|it| it.path == *place && Digest::of(it.bytes()) == pin.digest),
            })
        });
        let path = found.map(|(place, _)| path::join(place, part.trim_start_matches('/'))).unwrap_or_default();
        self.asked().push(Ask { want: want.clone(), site, path });
        found.map(|(place, _)| place.clone())
    }

    /// Runs `work`, and forgets what it has asked for. Nothing else may ask meanwhile.
    pub fn without_asking(&self, work: impl FnOnce()) {
        let count = self.asked().len();
        work();
        self.asked().truncate(count);
    }

    pub fn is_pinned(&self, want: &FetchRequest) -> bool {
        self.places.contains_key(&want.request)
    }

    /// The pin that the request is answered by. Its content need not be available.
    pub fn pin(&self, want: &FetchRequest) -> Option<&Pin> {
        self.places.get(&want.request).map(|(_, pin)| pin).filter(|pin| want.accepts(pin))
    }

    /// The requests that were not answered.
    pub fn unanswered(&self) -> BTreeSet<Request> {
        let asked = self.asked();
        asked.iter().filter(|ask| ask.path.as_os_str().is_empty()).map(|ask| ask.want.request.clone()).collect()
    }

    /// Each line of the repository that leads to a request of which `--fetch` has news.
    pub fn news(&self, files: &Files) -> Vec<(&Request, &News, Span)> {
        let sites: Vec<_> = self
            .asked()
            .iter()
            .filter_map(|ask| Some((self.news.get_key_value(&ask.want.request)?, ask.site)))
            .collect();
        let mut all = Vec::new();
        for ((request, news), site) in sites {
            all.push((request, news, self.own_line(files, files.origin(site).span, &|_| false)));
        }
        all.sort_by_cached_key(|(request, _, site)| (*request, place(files, *site)));
        all.dedup_by_key(|(request, _, site)| (*request, *site));
        all
    }

    /// All that has been asked for, sorted, each with the first line of the repository that leads to it.
    pub fn wants(&self, files: &Files) -> Vec<(FetchRequest, Span)> {
        let asked: Vec<(FetchRequest, Span)> = self.asked().iter().map(|ask| (ask.want.clone(), ask.site)).collect();
        let mut wants: Vec<(FetchRequest, Span)> = asked
            .into_iter()
            .map(|(want, site)| (want, self.own_line(files, files.origin(site).span, &|_| false)))
            .collect();
        wants.sort_by_cached_key(|(want, site)| {
            (want.request.clone(), want.layer.clone(), !want.is_insecure, place(files, *site), want.address.clone())
        });
        wants.dedup_by(|later, first| later.0.request == first.0.request);
        wants
    }

    /// Moves a finding in fetched content to the line that asks for that. Of several such lines, one
    /// in a file that `is_near` is taken.
    pub fn relocate_to_reference(&self, files: &Files, finding: &mut Finding, is_near: &dyn Fn(&Path) -> bool) {
        let own = self.own_line(files, finding.span, is_near);
        if own != finding.span {
            let caption = std::mem::replace(&mut finding.caption, "in what this fetches".to_owned());
            let message = if caption.is_empty() { "written here".to_owned() } else { caption };
            finding.labels.retain(|label| label.span != own);
            finding.labels.insert(0, Label { span: std::mem::replace(&mut finding.span, own), message });
        }
    }

    /// `span` itself, unless it lies in fetched content.
    pub fn own_line(&self, files: &Files, mut span: Span, is_near: &dyn Fn(&Path) -> bool) -> Span {
        let mut passed: Vec<PathBuf> = Vec::new();
        while let Some(file) = files.of(span).filter(|_| !self.places.is_empty() && passed.len() < MAX_CHAIN) {
            let Some((content, _)) = files.admitted(&file.path) else { break };
            passed.push(content.into());
            let asked = self.asked();
            let sites = asked.iter().filter(|ask| ask.path.starts_with(content)).filter_map(|ask| {
                let site = files.origin(ask.site).span;
                let holder = files.of(site).filter(|it| !passed.iter().any(|content| it.path.starts_with(content)))?;
                Some((
                    (is_near(&holder.path), shared_components(&ask.path, &file.path), Reverse(place(files, site))),
                    site,
                ))
            });
            let Some((_, site)) = sites.max_by(|a, b| a.0.cmp(&b.0)) else { break };
            span = site;
        }
        span
    }

    fn asked(&self) -> MutexGuard<'_, Vec<Ask>> {
        self.asked.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// For an order that is the same on every run.
fn place(files: &Files, span: Span) -> (bool, Option<String>, u32) {
    (span.is_none(), files.of(span).map(|file| files.display(&file.path)), span.start)
}

/// The path in an environment variable, unless it is unset or empty.
fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// The directory in which this system's programs keep their caches.
fn platform_cache() -> Option<PathBuf> {
    match std::env::consts::OS {
        "windows" => variable("LOCALAPPDATA"),
        "macos" => Some(variable("HOME")?.join("Library/Caches")),
        _ => {
            variable("XDG_CACHE_HOME").filter(|it| it.is_absolute()).or_else(|| Some(variable("HOME")?.join(".cache")))
        }
    }
}

/// How many leading components two paths have in common.
fn shared_components(other: &Path, path: &Path) -> usize {
    other.components().zip(path.components()).take_while(|(a, b)| a == b).count()
}
