//! `--fetch` for `lint` and `diff`: downloads what a project lacks into the cache, and writes nothing in the project.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::connection::Connection;
use super::schemas::NeededSchemas;
use super::{DOWNLOADS_AT_ONCE, MAX_ROUNDS, MAX_SOURCES};
use crate::app::console::{CommandError, Console};
use crate::app::fetch::{FetchError, Fetcher};
use crate::app::open::{self, paths};
use crate::app::threads;
use crate::base::config::Config;
use crate::base::lock::{FetchRequest, News, OnDemand, Pin, Request};
use crate::base::wording;
use crate::project::{Change, Host, Project};

#[derive(clap::Args)]
#[group(id = "on_demand")]
pub struct Flags {
    /// First download the charts, sources and schemas that are missing. The lock is obeyed, and not written
    #[arg(long)]
    fetch: bool,
    #[command(flatten)]
    connection: Connection,
}

/// Serves both revisions, so each index and each source is downloaded once.
struct Downloader {
    fetcher: Fetcher,
    pool: rayon::ThreadPool,
}

impl Flags {
    /// With `--fetch`, gives both revisions what they lack. The mirrors are those of the work tree.
    pub fn complete(
        &self,
        host: &mut Host,
        earlier: Option<&mut Host>,
        flags: &open::Flags,
        console: &mut Console,
    ) -> Result<(), CommandError> {
        if !self.fetch {
            return Ok(());
        }
        // The config's vendor directory is a part of the project, so it is left alone.
        let cache = paths::download_directory(host.files().root(), &Config::default(), flags.vendor.as_deref())?;
        let fetcher = self.connection.fetcher(cache.as_deref(), host.config(), console)?;
        let downloader = Downloader { fetcher, pool: threads::pool(DOWNLOADS_AT_ONCE)? };
        let got = downloader.complete(host, None, console)?;
        if let Some(earlier) = earlier {
            downloader.complete(earlier, Some(&got), console)?;
        }
        Ok(())
    }
}

impl Downloader {
    /// Gives `host` all that its project asks for, and all that the downloads ask for in turn.
    ///
    /// `other` is what was got for the work tree. Both then take a range or a branch for the same.
    fn complete(
        &self,
        host: &mut Host,
        other: Option<&OnDemand>,
        console: &mut Console,
    ) -> Result<OnDemand, CommandError> {
        let catalogs = host.config().schemas.iter().filter_map(|entry| entry.url.as_ref());
        let mut got = OnDemand {
            directory: self.fetcher.cache.directory().into(),
            catalogs: catalogs.map(|url| self.fetcher.catalog_directory(&url.value)).collect(),
            ..OnDemand::default()
        };
        let mut settled = BTreeSet::new();
        for round in 1.. {
            host.apply(Change::OnDemand(got.clone()))?;
            let project = host.project();
            let wants = project.workspace.fetched.wants(&project.workspace.files);
            let new: Vec<&FetchRequest> =
                wants.iter().map(|(want, _)| want).filter(|want| settled.insert(want.request.clone())).collect();
            let pins = got.lock.pins.len();
            if round > MAX_ROUNDS || wants.len() > MAX_SOURCES {
                let news = News::Unreachable(super::endless());
                got.news.extend(new.iter().map(|want| (want.request.clone(), news.clone())));
            } else {
                self.add_sources(&project, &new, other, &mut got, console.is_quiet);
            }
            if got.lock.pins.len() == pins {
                self.add_schemas(&project, console)?;
                break;
            }
        }
        self.fetcher.cache.remove_abandoned_drafts();
        host.apply(Change::OnDemand(got.clone()))?;
        Ok(got)
    }

    fn add_sources(
        &self,
        project: &Project,
        wants: &[&FetchRequest],
        other: Option<&OnDemand>,
        got: &mut OnDemand,
        is_quiet: bool,
    ) {
        let fetched = &project.workspace.fetched;
        let unanswered = fetched.unanswered();
        let mut missing: Vec<(&FetchRequest, Option<&Pin>)> = Vec::new();
        for &want in wants.iter().filter(|want| unanswered.contains(&want.request)) {
            let locked = fetched.pin(want);
            let failure = other.and_then(|other| other.news.get(&want.request));
            if let Some(pin) = self.in_cache(want, locked, other) {
                got.lock.pins.insert(want.request.clone(), pin);
            } else if let Some(failure @ (News::Absent(_) | News::Unreachable(_))) = failure {
                got.news.insert(want.request.clone(), failure.clone());
            } else {
                missing.push((want, locked));
            }
        }
        let results = self.pool.install(|| self.fetcher.download(&missing, is_quiet));
        for ((want, locked), result) in missing.into_iter().zip(results) {
            let request = want.request.clone();
            match result {
                Ok(pin) => {
                    tracing::debug!("fetched {request}: {}", pin.title());
                    // A lock is its project's word, and says nothing to others that share the cache.
                    if locked.is_none() {
                        self.fetcher.remember(want, &pin);
                    }
                    got.lock.pins.insert(request, pin);
                }
                Err(FetchError::Absent(reason)) => drop(got.news.insert(request, News::Absent(reason))),
                Err(FetchError::Other(reason)) => drop(got.news.insert(request, News::Unreachable(reason))),
            }
        }
        // The pins of an earlier revision are not for the user to update.
        if other.is_none() {
            let locked = wants.par_iter().filter(|want| !got.news.contains_key(&want.request));
            let news: Vec<_> =
                self.pool.install(|| locked.filter_map(|want| self.news_of_pin(want, fetched.pin(want)?)).collect());
            got.news.extend(news);
        }
    }

    fn in_cache(&self, want: &FetchRequest, locked: Option<&Pin>, other: Option<&OnDemand>) -> Option<Pin> {
        match locked {
            Some(pin) => self.fetcher.cache.holds(want.request.kind, &pin.digest).then(|| pin.clone()),
            None => {
                let shared = other.and_then(|other| other.lock.pins.get(&want.request));
                shared.filter(|pin| want.accepts(pin)).cloned().or_else(|| self.fetcher.recall(want))
            }
        }
    }

    /// What has become of a range since it was pinned. A server that is down leaves the pin as good as it was.
    fn news_of_pin(&self, want: &FetchRequest, pin: &Pin) -> Option<(Request, News)> {
        let news = match self.fetcher.newest_version(want)? {
            Ok(newest) if newest != pin.version => News::Moved { pinned: pin.version.clone(), newest },
            Err(FetchError::Absent(reason)) => News::Absent(reason),
            Ok(_) | Err(FetchError::Other(_)) => return None,
        };
        Some((want.request.clone(), news))
    }

    /// A kind whose schema cannot be had stays unchecked.
    fn add_schemas(&self, project: &Project, console: &mut Console) -> Result<(), CommandError> {
        let schemas = NeededSchemas::of(project);
        let failures = self.pool.install(|| schemas.fetch_into_cache(&self.fetcher));
        if let Some(reason) = failures.first() {
            console.warn(&format!("cannot fetch {}: {reason}", wording::count(failures.len(), "schema")))?;
        }
        Ok(())
    }
}
