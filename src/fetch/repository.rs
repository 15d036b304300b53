//! Charts from an HTTP repository, by way of its index.

use std::collections::BTreeMap;
use std::io::Read;
use std::sync::Arc;

use super::credentials::Login;
use super::http::Call;
use super::url::Url;
use super::{Download, Job, registry, versions};
use crate::lock::{Digest, Select};
use crate::source::File;
use crate::words;
use crate::yaml::{self, Node};

const MAX_INDEX_BYTES: u64 = 256 << 20;

/// The versions of each chart.
pub type Index = BTreeMap<String, Vec<Listed>>;

pub struct Listed {
    version: String,
    url: String,
    digest: Option<Digest>,
}

pub fn chart(job: &Job) -> Result<Download, String> {
    let (request, base) = (&job.want.request, address(job)?);
    let index = job.fetcher.indexes.get_or_wait(&job.want.address, || index(job, &base).map(Arc::new))?;
    let all = index.get(&request.name).ok_or_else(|| {
        let hint = words::did_you_mean(&request.name, index.keys().map(String::as_str));
        format!("the repository has no chart `{}`{}", request.name, hint.map_or(String::new(), |it| format!("; {it}")))
    })?;
    let range = job.pinned.map_or(request.select.parts().1, |pin| &pin.version);
    let version = versions::choose(range, &all.iter().map(|it| it.version.as_str()).collect::<Vec<_>>())?;
    let listed = all.iter().find(|it| it.version == version).filter(|it| !it.url.is_empty());
    let listed = listed.ok_or_else(|| format!("the index gives no URL for version {version}"))?;
    let bytes = if listed.url.starts_with("oci://") {
        let tagged = listed.url.rsplit_once(':').filter(|(_, tag)| !tag.contains('/'));
        let (address, tag) = tagged.unwrap_or((&listed.url, version));
        registry::pull(job, address, &Select::Tag(tag.to_owned()))?.bytes
    } else {
        let mut url = base.below(&listed.url)?;
        url.login = url.login.take().or(base.login.clone().filter(|_| url.origin() == base.origin()));
        let bytes = job.send(&Call::get(url.clone()))?.accepted()?.body;
        if let Some(digest) = &listed.digest {
            super::verify(&bytes, digest, &url.to_string(), "the index")?;
        }
        bytes
    };
    Ok(Download { version: version.to_owned(), bytes, ..Download::default() })
}

/// The repository's URL, with the login that it holds or that Helm has for it.
fn address(job: &Job) -> Result<Url, String> {
    let credentials = &job.fetcher.client.credentials;
    if let Some(name) = job.want.address.strip_prefix('@') {
        let known = credentials.repositories.iter().find(|known| known.name == name);
        return known
            .map(|known| known.url.clone())
            .ok_or_else(|| format!("add the repository `{name}` with `helm repo add`"));
    }
    let url = Url::parse(&job.want.address)?;
    let known = credentials.repository_at(&url).filter(|known| known.holds(&url));
    let login = url.login.clone().or_else(|| known?.url.login.clone());
    Ok(url.with_login(login))
}

fn index(job: &Job, base: &Url) -> Result<Index, String> {
    let url = base.below("index.yaml")?;
    let authorization = base.login.as_ref().map(Login::header);
    let call = Call { headers: &[("accept-encoding", "gzip")], authorization, ..Call::get(url.clone()) };
    let answer = job.send(&call)?.accepted()?;
    let broken = |reason: &str| format!("{url} is not the index of a chart repository: {reason}");
    let mut text = Vec::new();
    if answer.header("content-encoding") == "gzip" {
        let mut reader = flate2::read::MultiGzDecoder::new(&answer.body[..]).take(MAX_INDEX_BYTES);
        reader.read_to_end(&mut text).map_err(|error| broken(&error.to_string()))?;
        if reader.limit() == 0 {
            return Err(broken(&format!("it is larger than {} MiB", MAX_INDEX_BYTES >> 20)));
        }
    } else {
        text = answer.body;
    }
    let parsed = yaml::parse(&File::detached(String::from_utf8_lossy(&text).trim_start_matches('\u{feff}')));
    let root = parsed.documents.first().map(yaml::Document::data).ok_or_else(|| broken("it is not YAML"))?;
    let listed = |entry: &Node| Listed {
        version: entry["version"].text().to_owned(),
        url: entry["urls"].items().first().map_or("", Node::text).to_owned(),
        digest: Digest::from_hex(entry["digest"].text().trim_start_matches("sha256:")),
    };
    let charts = root.get("entries").ok_or_else(|| broken("it has no `entries`"))?.entries().iter();
    Ok(charts.map(|chart| (chart.key.to_string(), chart.value.items().iter().map(listed).collect())).collect())
}
