//! Charts from an HTTP repository, by way of its index.

use std::io::Read;
use std::sync::Arc;

use super::address::Address;
use super::credentials::Login;
use super::http::{Answer, Call};
use super::index::{self, ChartVersion, Index};
use super::{Download, FetchError, Job, registry, versions};
use crate::base::lock::Select;

const MAX_INDEX_BYTES: u64 = 256 << 20;
/// Some servers send a description of the archive unless they are asked for these (`DownloadTo` in
/// pkg/downloader/chart_downloader.go of Helm 4.2).
const ACCEPT_ARCHIVE: (&str, &str) = ("accept", "application/gzip,application/octet-stream");

pub fn chart(job: &Job) -> Result<Download, FetchError> {
    let request = &job.want.request;
    let base = address(job)?;
    let index = index_at(job, &base)?;
    let all = versions_of(&index, &request.name)?;
    let version = choose(job.pinned.map_or(request.select.parts().1, |pin| &pin.version), all)?;
    let link = all.iter().find(|listed| listed.version == version).and_then(|listed| listed.url.as_deref());
    let link = link.ok_or_else(|| format!("the index gives no URL for version {version}"))?;
    let link = &job.fetcher.mirrors.rewrite(link);
    let bytes = if link.starts_with("oci://") {
        let tagged = link.rsplit_once(':').filter(|(_, tag)| !tag.contains('/'));
        let (address, tag) = tagged.unwrap_or((link, version));
        registry::pull(job, address, &Select::Tag(tag.to_owned()))?.bytes
    } else {
        let mut url = base.below(link)?;
        url.login = url.login.take().or(base.login.clone().filter(|_| url.origin() == base.origin()));
        // The index's digest is often stale, and neither Helm nor Flux compares it (`DownloadChart` in
        // internal/helm/repository/chart_repository.go of source-controller). The lock pins the archive itself.
        job.send(&Call { headers: &[ACCEPT_ARCHIVE], ..Call::get(url) })?.accepted()?.body
    };
    Ok(Download { version: version.to_owned(), bytes, ..Download::default() })
}

pub fn newest_version(job: &Job, range: &str) -> Result<String, FetchError> {
    let index = index_at(job, &address(job)?)?;
    Ok(choose(range, versions_of(&index, &job.want.request.name)?)?.to_owned())
}

fn index_at(job: &Job, base: &Address) -> Result<Arc<Index>, String> {
    job.fetcher.indexes.get_or_wait(&job.address, || download_index(job, base).map(Arc::new))
}

fn versions_of<'a>(index: &'a Index, name: &str) -> Result<&'a [ChartVersion], FetchError> {
    index.get(name).map(Vec::as_slice).ok_or_else(|| {
        FetchError::no_such(format!("the repository has no chart `{name}`"), name, index.keys().map(String::as_str))
    })
}

fn choose<'a>(range: &str, all: &'a [ChartVersion]) -> Result<&'a str, FetchError> {
    versions::choose(range, &all.iter().map(|listed| listed.version.as_str()).collect::<Vec<_>>())
}

/// The repository's URL, with the login that it holds or that Helm has for it.
fn address(job: &Job) -> Result<Address, String> {
    let credentials = &job.fetcher.client.credentials;
    if let Some(name) = job.address.strip_prefix('@') {
        let known = credentials.repositories.iter().find(|known| known.name == name);
        return known
            .map(|known| known.url.clone())
            .ok_or_else(|| format!("add the repository `{name}` with `helm repo add`"));
    }
    let url = Address::parse(&job.address)?;
    let known = credentials.repository_at(&url).filter(|known| known.holds(&url));
    let login = url.login.clone().or_else(|| known?.url.login.clone());
    Ok(url.with_login(login))
}

fn download_index(job: &Job, base: &Address) -> Result<Index, String> {
    let url = base.below("index.yaml")?;
    let authorization = base.login.as_ref().map(Login::header);
    let call = Call { headers: &[("accept-encoding", "gzip")], authorization, ..Call::get(url.clone()) };
    let answer = job.send(&call)?.accepted()?;
    read_index(answer).map_err(|reason| format!("{url} is not the index of a chart repository: {reason}"))
}

fn read_index(answer: Answer) -> Result<Index, String> {
    let mut text = Vec::new();
    if answer.header("content-encoding") == "gzip" {
        let mut reader = flate2::read::MultiGzDecoder::new(&answer.body[..]).take(MAX_INDEX_BYTES);
        reader.read_to_end(&mut text).map_err(|error| error.to_string())?;
        if reader.limit() == 0 {
            return Err(format!("it is larger than {} MiB", MAX_INDEX_BYTES >> 20));
        }
    } else {
        text = answer.body;
    }
    index::parse(&text)
}
