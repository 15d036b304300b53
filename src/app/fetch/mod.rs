//! Downloads what the targets name. This is the only code that connects.

mod address;
mod archive;
mod cache;
mod credentials;
mod git;
mod http;
mod index;
pub mod keep;
mod progress;
mod proxy;
mod registry;
mod repository;
mod schemas;
mod tls;
mod versions;

use std::sync::Arc;
use std::time::Duration;

pub use cache::Cache;
use indicatif::ProgressBar;
use rayon::prelude::*;

use crate::app::report::printable;
use crate::base::lock::{Digest, FetchRequest, Kind, Pin};
use crate::base::memo::Memo;
use address::Address;
use archive::Top;
use credentials::{Credentials, Login};
use http::{Answer, Call, Client};
use progress::Progress;

/// The pause before each further attempt after a broken connection.
const PAUSES: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];
/// A server that drips never meets the timeout, so one exchange may take this many of them in all.
const TIMEOUTS_IN_ALL: u32 = 20;

pub struct Fetcher {
    pub cache: Cache,
    client: Client,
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
    pub fn new(cache: Cache, timeout: Duration, plain_http: bool) -> Fetcher {
        let client = Client::new(Credentials::of_user(), timeout);
        Fetcher { cache, client, plain_http, indexes: Memo::default(), logins: Memo::default() }
    }

    /// What is wrong with the user's files of logins.
    pub fn complaints(&self) -> &[String] {
        &self.client.credentials.complaints
    }

    /// Puts each source in the cache, on the threads of the current pool. A failure is a reason that holds no credential.
    pub fn download(&self, all: &[(&FetchRequest, Option<&Pin>)], is_quiet: bool) -> Vec<Result<Pin, String>> {
        let progress = Progress::new(all.len(), is_quiet);
        let one_at_a_time = all.par_iter().with_max_len(1);
        one_at_a_time
            .map(|&(want, pinned)| {
                let title = printable(&want.request.to_string());
                progress.track(title, |bar| Job { fetcher: self, want, pinned, bar }.run())
            })
            .collect()
    }
}

impl Job<'_> {
    fn run(&self) -> Result<Pin, String> {
        let FetchRequest { request, address, .. } = self.want;
        let cache = &self.fetcher.cache;
        let Download { version, revision, layer_index, bytes, has_top_directory } = match request.kind {
            Kind::Git => return git::tree(self),
            Kind::File => Download {
                bytes: self.send(&Call::get(Address::parse(address)?))?.accepted()?.body,
                ..Download::default()
            },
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
