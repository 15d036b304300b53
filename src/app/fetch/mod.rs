//! Downloads what the targets name. This is the only code that connects.

mod address;
mod archive;
mod cache;
mod credentials;
mod error;
mod git;
mod http;
mod index;
pub mod keep;
mod mirrors;
mod progress;
mod proxy;
mod registry;
mod remembered;
mod repository;
mod schemas;
mod tls;
mod versions;

use std::sync::Arc;
use std::time::Duration;

pub use cache::Cache;
pub use error::FetchError;
use indicatif::ProgressBar;
use rayon::prelude::*;

use crate::app::report::printable;
use crate::base::config::Config;
use crate::base::lock::{Digest, FetchRequest, Kind, Pin};
use crate::base::memo::Memo;
use address::Address;
use archive::Top;
use credentials::{Credentials, Login};
use http::{Answer, Call, Client};
use mirrors::Mirrors;
use progress::Progress;

/// The pause before each further attempt after a broken connection.
const PAUSES: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];
/// A server that drips never meets the timeout, so one exchange may take this many of them in all.
const TIMEOUTS_IN_ALL: u32 = 20;

pub struct Fetcher {
    pub cache: Cache,
    client: Client,
    mirrors: Mirrors,
    /// Whether every registry may speak plain HTTP.
    plain_http: bool,
    /// The index of each chart repository, by its address.
    indexes: Memo<String, Result<Arc<index::Index>, String>>,
    /// The stored login for each registry, by its host and port.
    logins: Memo<String, Option<Login>>,
}

/// One request that is being downloaded.
struct Job<'a> {
    fetcher: &'a Fetcher,
    want: &'a FetchRequest,
    /// The request's address, or that of its mirror.
    address: String,
    /// The lock's entry for the request. The download must give exactly this content.
    pinned: Option<&'a Pin>,
    bar: &'a ProgressBar,
}

/// What a server has sent, before it is in the cache.
#[derive(Default)]
struct Download {
    version: String,
    revision: String,
    /// The position of a chart among the layers of its OCI manifest.
    layer_index: usize,
    bytes: Vec<u8>,
    /// Whether the content of the archive lies in one top directory, which is dropped.
    has_top_directory: bool,
}

impl Fetcher {
    /// `timeout` is how long a server may say nothing.
    pub fn new(cache: Cache, config: &Config, timeout: Duration, plain_http: bool) -> Fetcher {
        let client = Client::new(Credentials::of_user(), timeout);
        let mirrors = Mirrors(config.mirrors.clone());
        Fetcher { cache, client, mirrors, plain_http, indexes: Memo::default(), logins: Memo::default() }
    }

    /// What is wrong with the user's files of logins.
    pub fn complaints(&self) -> &[String] {
        &self.client.credentials.complaints
    }

    /// Puts each source in the cache, on the threads of the current pool.
    pub fn download(&self, all: &[(&FetchRequest, Option<&Pin>)], is_quiet: bool) -> Vec<Result<Pin, FetchError>> {
        let progress = Progress::new(all.len(), is_quiet);
        let one_at_a_time = all.par_iter().with_max_len(1);
        one_at_a_time
            .map(|&(want, pinned)| {
                let title = printable(&want.request.to_string());
                progress.track(title, |bar| self.job(want, pinned, bar).run())
            })
            .collect()
    }

    /// The version that a range stands for today, without downloading it. None if the request is for no range.
    pub fn newest_version(&self, want: &FetchRequest) -> Option<Result<String, FetchError>> {
        let range = versions::range_of(&want.request)?;
        let bar = ProgressBar::hidden();
        let job = self.job(want, None, &bar);
        Some(match want.request.kind {
            Kind::Git => git::newest_tag(&job, range),
            Kind::Chart if !job.address.starts_with("oci://") => repository::newest_version(&job, range),
            _ => registry::newest_tag(&job, range),
        })
    }

    fn job<'a>(&'a self, want: &'a FetchRequest, pinned: Option<&'a Pin>, bar: &'a ProgressBar) -> Job<'a> {
        Job { fetcher: self, want, address: self.mirrors.rewrite(&want.address), pinned, bar }
    }
}

impl Job<'_> {
    fn run(&self) -> Result<Pin, FetchError> {
        let asked = self.want.request.select.parts().1;
        // What a range or a branch was pinned to may be gone, while the deployer still finds something.
        let is_as_asked = self.pinned.is_none_or(|pin| pin.revision.is_empty() && pin.version == asked);
        match self.download() {
            Err(FetchError::Absent(reason)) if !is_as_asked => Err(FetchError::Other(reason)),
            result => result,
        }
    }

    fn download(&self) -> Result<Pin, FetchError> {
        let request = &self.want.request;
        let address = &self.address;
        let cache = &self.fetcher.cache;
        let Download { version, revision, layer_index, bytes, has_top_directory } = match request.kind {
            Kind::Git => return git::tree(self),
            Kind::File => self.file()?,
            Kind::Chart if !address.starts_with("oci://") => repository::chart(self)?,
            Kind::Chart | Kind::Oci => registry::pull(self, address, &request.select)?,
        };
        let top = if has_top_directory { Top::Drop } else { Top::Keep };
        let digest = match request.kind {
            Kind::Oci => cache.put_directory(self.pinned, |directory| archive::unpack_layer(&bytes, directory, top)),
            Kind::Chart => archive::check_chart(&bytes).and_then(|()| cache.put_file(self.pinned, &bytes)),
            _ => cache.put_file(self.pinned, &bytes),
        }?;
        Ok(self.pinned.cloned().unwrap_or(Pin { version, revision, layer_index, digest }))
    }

    fn file(&self) -> Result<Download, FetchError> {
        let answer = self.send(&Call::get(Address::parse(&self.address)?))?;
        let classify = if matches!(answer.status, 404 | 410) { FetchError::Absent } else { FetchError::Other };
        Ok(Download { bytes: answer.accepted().map_err(classify)?.body, ..Download::default() })
    }

    fn send(&self, call: &Call) -> Result<Answer, String> {
        self.fetcher.client.send(call, self.bar)
    }
}

/// `witness` is who gives the digest `expected` for `what`.
fn verify(bytes: &[u8], expected: &Digest, what: &str, witness: &str) -> Result<(), String> {
    let found = Digest::of(bytes);
    if found == *expected {
        Ok(())
    } else {
        Err(format!("{what} has the digest {found}, and {witness} says {expected}"))
    }
}
