//! Charts and artifacts from an OCI registry.

use serde_json::Value as Json;
use url::form_urlencoded;

use super::address::Address;
use super::credentials::Login;
use super::http::{Answer, Call};
use super::{Download, FetchError, Job, versions};
use crate::base::lock::{Digest, FetchRequest, Kind, Layer, Select};
use crate::base::wording;
use crate::lang::go::semver::{Range, Version};

const MANIFESTS: &str = "application/vnd.oci.image.manifest.v1+json, application/vnd.docker.distribution.manifest.v2+json, \
                         application/vnd.oci.image.index.v1+json";
const CHART_LAYERS: [&str; 2] = ["application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip"];
const CHART_CONFIG: &str = "application/vnd.cncf.helm.config.v1+json";
const MAX_TAG_PAGES: usize = 1_000;

/// One repository of a registry.
struct Session<'a> {
    job: &'a Job<'a>,
    /// The repository's URL, which ends in `/v2/<name>/`.
    base: Address,
    name: String,
    login: Option<Login>,
    authorization: Option<String>,
}

/// Downloads a chart or an artifact. `address` starts with `oci://`.
pub fn pull(job: &Job, address: &str, select: &Select) -> Result<Download, FetchError> {
    let mut session = Session::open(job, address)?;
    let pinned = job.pinned.and_then(|pin| Some((pin.version.clone(), Digest::parse(&pin.revision)?)));
    let (version, manifest) = match pinned {
        Some((version, digest)) => (version, session.by_digest("manifests", &digest)?),
        None => session.resolve(select)?,
    };
    let revision = Digest::of(&manifest).to_string();
    let mut manifest = json(&manifest, "manifest")?;
    if let Some(first) = manifest["manifests"].get(0) {
        manifest = json(&session.by_digest("manifests", &digest(first["digest"].as_str())?)?, "manifest")?;
    }
    let layers = manifest["layers"].as_array().map_or(&[][..], Vec::as_slice);
    let media_types: Vec<&str> = layers.iter().map(|layer| layer["mediaType"].as_str().unwrap_or("")).collect();
    let layer_index = choose_layer(job.want, &media_types)?;
    let layer = &layers[layer_index];
    let bytes = session.by_digest("blobs", &digest(layer["digest"].as_str())?)?;
    // Argo CD takes a chart's own directory for the root. Flux, which never selects by revision, does not.
    let has_top_directory =
        manifest["config"]["mediaType"] == CHART_CONFIG && matches!(select, Select::Revision(_) | Select::Default);
    // The request for an artifact names its layer, so only the pin of a chart has to.
    let layer_index = if job.want.request.kind == Kind::Chart { layer_index } else { 0 };
    Ok(Download { version, revision, layer_index, bytes, has_top_directory })
}

pub fn newest_tag(job: &Job, range: &str) -> Result<String, FetchError> {
    Session::open(job, &job.address)?.newest_in(range)
}

/// The position of the layer that the deployer takes.
fn choose_layer(want: &FetchRequest, media_types: &[&str]) -> Result<usize, String> {
    let first = (!media_types.is_empty()).then_some(0);
    let chart = media_types.iter().position(|media_type| CHART_LAYERS.contains(media_type));
    let chosen = match (&want.layer, chart) {
        (Layer::First, Some(chart @ 1..)) if want.request.kind == Kind::Chart => {
            return Err(format!(
                "Flux takes its first layer, which is {} and not the chart; set `layerSelector.mediaType` to {} in \
                 the OCIRepository",
                media_types[0], media_types[chart]
            ));
        }
        (Layer::First, _) => first,
        (Layer::Chart, _) => chart.or(first),
        (Layer::MediaType(wanted), _) => media_types.iter().position(|media_type| media_type == wanted),
    };
    chosen.ok_or_else(|| format!("it has no layer that fits, among [{}]", wording::list(media_types)))
}

fn json(bytes: &[u8], what: &str) -> Result<Json, String> {
    serde_json::from_slice(bytes).map_err(|_| format!("the registry's {what} is not JSON"))
}

fn digest(text: Option<&str>) -> Result<Digest, String> {
    text.and_then(Digest::parse).ok_or_else(|| format!("`{}` is not a SHA-256 digest", text.unwrap_or("")))
}

impl<'a> Session<'a> {
    fn open(job: &'a Job, address: &str) -> Result<Session<'a>, String> {
        let (host, name) = address.trim_start_matches("oci://").split_once('/').unwrap_or_default();
        if !name.split('/').all(is_name_component) {
            return Err("its URL is not of the form oci://host/name".to_owned());
        }
        let is_hub = matches!(host, "docker.io" | "index.docker.io");
        let name = if is_hub && !name.contains('/') { format!("library/{name}") } else { name.to_owned() };
        let host = if is_hub { "registry-1.docker.io" } else { host };
        let mut root = Address::parse(&format!("https://{host}/v2/"))?;
        // HTTPS comes first, so that a repository cannot have a login sent in the clear just by asking.
        let may_be_plain = job.want.is_insecure || job.fetcher.plain_http;
        if may_be_plain && job.send(&Call { retries: false, ..Call::get(root.clone()) }).is_err() {
            root = Address::parse(&format!("http://{host}/v2/"))?;
        }
        Ok(Session { job, base: root.join(&format!("{name}/"))?, name, login: root.login, authorization: None })
    }

    /// The version that is meant, and its manifest.
    fn resolve(&mut self, select: &Select) -> Result<(String, Vec<u8>), FetchError> {
        let text = select.parts().1;
        if matches!(select, Select::Digest(_)) || text.starts_with("sha256:") {
            let digest = digest(Some(text))?;
            let answer = self.get(self.base.join(&format!("manifests/{digest}"))?)?;
            let manifest = checked(answer)?;
            super::verify(&manifest, &digest, "its manifest", "its name")?;
            return Ok((String::new(), manifest));
        }
        let is_range = match select {
            Select::Tag(_) => false,
            Select::Revision(_) => Range::parse(text).is_some(),
            _ => true,
        };
        // Helm takes a version for a tag without listing them, which some registries do not allow.
        if !is_range || Version::parse(text).is_some() {
            let answer = self.by_tag(text)?;
            if answer.status != 404 {
                return Ok((text.to_owned(), checked(answer)?));
            }
            if !is_range {
                return Err(self.missing_tag(text, answer));
            }
            if is_unknown_manifest(&answer) && self.tags().is_err() {
                return Ok((text.to_owned(), checked(answer)?));
            }
        }
        let version = self.newest_in(text)?;
        let manifest = checked(self.by_tag(&version)?)?;
        Ok((version, manifest))
    }

    fn newest_in(&mut self, range: &str) -> Result<String, FetchError> {
        let filter = regex::Regex::new(&self.job.want.request.filter)
            .map_err(|_| "its `semverFilter` is not a regular expression".to_owned())?;
        let tags = self.tags()?;
        let tags: Vec<String> =
            tags.iter().filter(|tag| filter.is_match(tag)).map(|tag| tag.replace('_', "+")).collect();
        Ok(versions::choose_tag(range, tags.iter().map(String::as_str))?.to_owned())
    }

    /// Some registries answer 404 to a stranger, so that alone does not prove that a tag is missing.
    fn missing_tag(&mut self, tag: &str, answer: Answer) -> FetchError {
        let refusal = format!("{} answers 404 Not Found", answer.url);
        match self.tags() {
            Ok(tags) if tags.iter().all(|listed| listed != tag) => {
                FetchError::no_such(format!("the registry has no tag `{tag}`"), tag, tags.iter().map(String::as_str))
            }
            _ if is_unknown_manifest(&answer) => FetchError::Absent(refusal),
            _ => FetchError::Other(refusal),
        }
    }

    /// A tag spells `+` as `_`.
    fn by_tag(&mut self, version: &str) -> Result<Answer, String> {
        self.get(self.base.join("manifests/")?.with_segment(&version.replace('+', "_")))
    }

    fn by_digest(&mut self, sort: &str, digest: &Digest) -> Result<Vec<u8>, String> {
        let url = self.base.join(&format!("{sort}/{digest}"))?;
        let bytes = self.get(url.clone())?.accepted()?.body;
        super::verify(&bytes, digest, &url.to_string(), "its name").map(|()| bytes)
    }

    fn tags(&mut self) -> Result<Vec<String>, String> {
        let mut tags = Vec::new();
        let mut url = self.base.join("tags/list")?;
        for _ in 0..MAX_TAG_PAGES {
            let answer = self.get(url)?.accepted()?;
            let page = json(&answer.body, "list of tags")?;
            tags.extend(page["tags"].as_array().into_iter().flatten().filter_map(Json::as_str).map(str::to_owned));
            let next = answer.header("link").split(',').find(|link| link.contains("next"));
            let Some(next) = next.and_then(|link| link.split(['<', '>']).nth(1)) else { return Ok(tags) };
            url = answer.url.join(next)?;
        }
        Err(format!("its list of tags has more than {MAX_TAG_PAGES} pages"))
    }

    /// Logs in when the registry itself asks for that.
    fn get(&mut self, url: Address) -> Result<Answer, String> {
        let answer = self.send(&url)?;
        if answer.status != 401 || answer.url.origin() != self.base.origin() {
            return Ok(answer);
        }
        self.authorization = self.log_in(answer.header("www-authenticate"))?;
        if self.authorization.is_some() { self.send(&url) } else { Ok(answer) }
    }

    /// Sends a request. Only the registry itself gets the authorization.
    fn send(&self, url: &Address) -> Result<Answer, String> {
        let authorization = self.authorization.clone().filter(|_| url.origin() == self.base.origin());
        self.job.send(&Call { headers: &[("accept", MANIFESTS)], authorization, ..Call::get(url.clone()) })
    }

    /// The login that Helm or Docker has for this registry.
    fn stored_login(&self) -> Option<Login> {
        let fetcher = self.job.fetcher;
        let host = self.base.authority().to_owned();
        fetcher.logins.get_or_wait(&host, || fetcher.client.credentials.of_registry(&host, fetcher.client.timeout))
    }

    /// Answers a `WWW-Authenticate` challenge with the value of an `Authorization` header.
    fn log_in(&self, challenge: &str) -> Result<Option<String>, String> {
        let login = self.login.clone().or_else(|| self.stored_login());
        let (scheme, parameters) = challenge.split_once(' ').unwrap_or((challenge, ""));
        if !scheme.eq_ignore_ascii_case("bearer") {
            return Ok(login.as_ref().map(Login::header));
        }
        // The registry names the service that checks its logins, which is often on another host.
        let realm = Address::parse(challenge_parameter(parameters, "realm").unwrap_or_default())?;
        if self.base.is_https() && !realm.is_https() {
            return Err(format!("the registry asks for a login at {realm}, which is plain HTTP"));
        }
        // Over plain HTTP anyone on the way could name such a service.
        let login = login.filter(|_| self.base.is_https() || realm.url().host() == self.base.url().host());
        let scope = format!("repository:{}:pull", self.name);
        let fields = [("service", challenge_parameter(parameters, "service").unwrap_or_default()), ("scope", &scope)];
        let call = match login.as_ref().and_then(Login::refresh_token) {
            Some(token) => {
                let grant = [("grant_type", "refresh_token"), ("refresh_token", token), ("client_id", "seaworthy")];
                let form =
                    form_urlencoded::Serializer::new(String::new()).extend_pairs(grant).extend_pairs(fields).finish();
                let headers = &[("content-type", "application/x-www-form-urlencoded")];
                Call { headers, form: Some(form), ..Call::get(realm) }
            }
            None => Call::get(realm.with_parameters(&fields).with_login(login.clone())),
        };
        let granted = json(&self.job.send(&call)?.accepted()?.body, "token")?;
        Ok(granted["token"].as_str().or(granted["access_token"].as_str()).map(|token| format!("Bearer {token}")))
    }
}

fn is_name_component(part: &str) -> bool {
    part.starts_with(|first: char| first.is_ascii_alphanumeric())
        && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte))
}

/// One value among the parameters of a challenge, such as `realm="…",service="…"`.
fn challenge_parameter<'a>(parameters: &'a str, name: &str) -> Option<&'a str> {
    let value = parameters.split(',').find_map(|pair| pair.trim().strip_prefix(name)?.strip_prefix('='))?;
    Some(value.trim_matches('"'))
}

/// Whether the registry says that it has the repository and not the manifest ("Error Codes" in the OCI Distribution
/// Specification 1.1).
fn is_unknown_manifest(answer: &Answer) -> bool {
    answer.status == 404
        && json(&answer.body, "error").is_ok_and(|body| body["errors"][0]["code"] == "MANIFEST_UNKNOWN")
}

/// The manifest in an answer, checked against the digest that the registry gives for it.
fn checked(answer: Answer) -> Result<Vec<u8>, FetchError> {
    let classify = if is_unknown_manifest(&answer) { FetchError::Absent } else { FetchError::Other };
    let answer = answer.accepted().map_err(classify)?;
    if let Some(digest) = Digest::parse(answer.header("docker-content-digest")) {
        super::verify(&answer.body, &digest, &answer.url.to_string(), "the registry")?;
    }
    Ok(answer.body)
}
