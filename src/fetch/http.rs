//! One HTTP exchange, with its retries, redirects and limits.

use std::io::{self, Read};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use indicatif::ProgressBar;
use ureq::Agent;
use ureq::http::HeaderMap;
use ureq::tls::{Certificate, ClientCert, PemItem, PrivateKey, RootCerts, TlsConfig};

use super::credentials::{Credentials, Login, Repository};
use super::url::Url;
use super::{PAUSES, progress, proxy};
use crate::memo::Memo;

/// No file that a lint can read is larger.
const MAX_BODY_BYTES: u64 = 256 << 20;
const MAX_REDIRECTS: usize = 10;
const MAX_PAUSE: Duration = Duration::from_secs(30);

pub struct Client {
    pub credentials: Credentials,
    /// How long a server may say nothing.
    pub timeout: Duration,
    agents: Memo<String, Result<Agent, String>>,
    roots: OnceLock<RootCerts>,
}

pub struct Call<'a> {
    pub url: Url,
    pub headers: &'a [(&'a str, &'a str)],
    /// Sent to the origin of `url`, and to no other that it redirects to.
    pub authorization: Option<String>,
    /// Makes it a POST, which follows no redirect.
    pub form: Option<String>,
    pub retries: bool,
}

impl Call<'_> {
    pub fn get(url: Url) -> Self {
        Call { authorization: url.login.as_ref().map(Login::header), url, headers: &[], form: None, retries: true }
    }
}

pub struct Answer {
    /// After redirects.
    pub url: Url,
    pub status: u16,
    headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Answer {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or("")
    }

    /// Fails unless it brings what was asked for. A refusal's body is not shown: it may repeat a credential.
    pub fn accepted(self) -> Result<Answer, String> {
        let reason = ureq::http::StatusCode::from_u16(self.status).ok().and_then(|status| status.canonical_reason());
        let refusal = format!("{} answers {} {}", self.url, self.status, reason.unwrap_or(""));
        match self.status {
            200 => Ok(self),
            401 | 403 => {
                Err(format!("{refusal}; log in with `helm repo add`, `helm registry login` or `docker login`"))
            }
            _ => Err(refusal.trim_end().to_owned()),
        }
    }
}

enum Broken {
    /// Another attempt may go better.
    ForNow(String),
    ForGood(String),
}

impl Client {
    pub fn new(credentials: Credentials, timeout: Duration) -> Client {
        Client { credentials, timeout, agents: Memo::default(), roots: OnceLock::new() }
    }

    /// An answer of any status but a redirect.
    pub fn send(&self, call: &Call, bar: &ProgressBar) -> Result<Answer, String> {
        let mut url = call.url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let answer = self.persist(call, &url, bar)?;
            if !matches!(answer.status, 301..=303 | 307 | 308) || call.form.is_some() {
                return Ok(answer);
            }
            let next = url.join(answer.header("location"))?;
            if url.is_https && !next.is_https {
                return Err(format!("{url} redirects to plain HTTP"));
            }
            url = next;
        }
        Err(format!("{} redirects more than {MAX_REDIRECTS} times", call.url))
    }

    fn persist(&self, call: &Call, url: &Url, bar: &ProgressBar) -> Result<Answer, String> {
        let mut pauses = PAUSES.into_iter().filter(|_| call.retries);
        loop {
            let pause = match (self.attempt(call, url, bar), pauses.next()) {
                (Ok(answer), Some(pause)) if matches!(answer.status, 408 | 429 | 500 | 502..=504) => {
                    answer.header("retry-after").parse().map_or(pause, Duration::from_secs).min(MAX_PAUSE)
                }
                (Ok(answer), _) => return Ok(answer),
                (Err(Broken::ForNow(_)), Some(pause)) => pause,
                (Err(Broken::ForNow(reason) | Broken::ForGood(reason)), _) => return Err(format!("{url}: {reason}")),
            };
            std::thread::sleep(pause);
        }
    }

    fn attempt(&self, call: &Call, url: &Url, bar: &ProgressBar) -> Result<Answer, Broken> {
        let agent = self.agents.get_or_wait(&url.origin(), || self.agent(url)).map_err(Broken::ForGood)?;
        let authorization = call.authorization.as_deref().filter(|_| url.origin() == call.url.origin());
        let headers = call.headers.iter().copied().chain(authorization.map(|value| ("authorization", value)));
        let request = ureq::http::Request::builder().uri(url.whole());
        let request = headers.fold(request, |request, (name, value)| request.header(name, value));
        let sent = match &call.form {
            Some(form) => request.method("POST").body(form.as_str()).map(|request| agent.run(request)),
            None => request.body(()).map(|request| agent.run(request)),
        };
        let (head, body) = sent.map_err(ureq::Error::from).flatten().map_err(broken)?.into_parts();
        let too_large = || Broken::ForGood(format!("it is larger than {} MiB", MAX_BODY_BYTES >> 20));
        if body.content_length().is_some_and(|length| length > MAX_BODY_BYTES) {
            return Err(too_large());
        }
        progress::expect_bytes(bar, body.content_length());
        let mut bytes = Vec::new();
        let mut reader = bar.wrap_read(body.into_reader()).take(MAX_BODY_BYTES + 1);
        reader.read_to_end(&mut bytes).map_err(|error| broken(error.into()))?;
        if reader.limit() == 0 {
            return Err(too_large());
        }
        Ok(Answer { url: url.clone(), status: head.status.as_u16(), headers: head.headers, body: bytes })
    }

    fn agent(&self, url: &Url) -> Result<Agent, String> {
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .user_agent(concat!("seaworthy/", env!("CARGO_PKG_VERSION")))
            .proxy(proxy::for_url(url)?)
            .tls_config(self.tls(self.credentials.repository_at(url))?)
            .timeout_resolve(Some(self.timeout))
            .timeout_connect(Some(self.timeout))
            .timeout_per_read(Some(self.timeout))
            .timeout_per_write(Some(self.timeout))
            .timeout_global(Some(self.timeout * super::TIMEOUTS_IN_ALL));
        Ok(config.build().new_agent())
    }

    /// With the certificates that the user gave `helm repo add`.
    fn tls(&self, known: Option<&Repository>) -> Result<TlsConfig, String> {
        let read = |file: &str| std::fs::read(file).map_err(|error| format!("cannot read {file}: {error}"));
        let certificates = |file: &str| {
            let pem = read(file)?;
            let found = ureq::tls::parse_pem(&pem).filter_map(|item| match item {
                Ok(PemItem::Certificate(certificate)) => Some(certificate),
                _ => None,
            });
            Some(found.collect::<Vec<_>>()).filter(|all| !all.is_empty()).ok_or(format!("{file} holds no certificate"))
        };
        let roots = match known.filter(|known| !known.ca_file.is_empty()) {
            Some(known) => RootCerts::Specific(Arc::new(certificates(&known.ca_file)?)),
            None => self.roots.get_or_init(system_roots).clone(),
        };
        let own = known.filter(|known| !known.cert_file.is_empty()).map(|known| {
            let key = PrivateKey::from_pem(&read(&known.key_file)?)
                .map_err(|_| format!("{} holds no key", known.key_file))?;
            Ok::<_, String>(ClientCert::new_with_certs(&certificates(&known.cert_file)?, key))
        });
        #[expect(
            deprecated,
            reason = "the other provider adds post-quantum key exchange, and a large C library to every build"
        )]
        let provider = rustls::crypto::ring::default_provider();
        let config = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(Arc::new(provider))
            .root_certs(roots)
            .client_cert(own.transpose()?)
            .disable_verification(known.is_some_and(|known| known.skips_verification));
        Ok(config.build())
    }
}

/// A bare container has none, and gets Mozilla's.
fn system_roots() -> RootCerts {
    let found = rustls_native_certs::load_native_certs().certs;
    let all: Vec<_> = found.iter().map(|der| Certificate::from_der(der).to_owned()).collect();
    if all.is_empty() { RootCerts::WebPki } else { RootCerts::Specific(Arc::new(all)) }
}

fn broken(error: ureq::Error) -> Broken {
    use ureq::Error::*;
    match error {
        Timeout(_) => Broken::ForNow("the server does not answer in time".to_owned()),
        // This is how TLS refuses a server.
        Io(error) if error.kind() == io::ErrorKind::InvalidData => Broken::ForGood(error.to_string()),
        Io(error) => Broken::ForNow(error.to_string()),
        HostNotFound | ConnectionFailed | ConnectProxyFailed(_) => Broken::ForNow(error.to_string()),
        // Their text would repeat the URL's query.
        BadUri(_) | Http(_) => Broken::ForGood("it cannot be put in a request".to_owned()),
        _ => Broken::ForGood(error.to_string()),
    }
}
