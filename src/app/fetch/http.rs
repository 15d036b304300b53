//! One HTTP exchange, with its retries, redirects and limits.

use std::io::{self, Read};
use std::time::Duration;

use indicatif::ProgressBar;
use ureq::Agent;
use ureq::http::HeaderMap;
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{ConnectProxyConnector, Connector, SocksConnector, TcpConnector};

use super::address::Address;
use super::credentials::{Credentials, Login};
use super::{PAUSES, progress, proxy, tls};
use crate::base::memo::Memo;

/// No file that a lint can read is larger.
const MAX_BODY_BYTES: u64 = 256 << 20;
const MAX_REDIRECTS: usize = 10;
/// Before each further request to a busy server that names no pause itself. Helm asks a registry again as often and as
/// soon (`DefaultPolicy` in registry/remote/retry/policy.go of oras-go 2.6).
const BUSY_PAUSES_IN_MILLISECONDS: [u64; 5] = [250, 500, 1_000, 2_000, 3_000];
const MAX_PAUSE: Duration = Duration::from_secs(30);

pub struct Client {
    pub credentials: Credentials,
    /// How long a server may say nothing.
    pub timeout: Duration,
    agents: Memo<String, Result<Agent, String>>,
}

pub struct Call<'a> {
    pub url: Address,
    pub headers: &'a [(&'a str, &'a str)],
    /// Sent to the origin of `url`, and to no other that it redirects to.
    pub authorization: Option<String>,
    /// A form makes the call a POST, which follows no redirect.
    pub form: Option<String>,
    pub retries: bool,
}

impl Call<'_> {
    pub fn get(url: Address) -> Self {
        Call { authorization: url.login.as_ref().map(Login::header), url, headers: &[], form: None, retries: true }
    }
}

pub struct Answer {
    /// The URL that answered, after redirects.
    pub url: Address,
    pub status: u16,
    headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Answer {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or("")
    }

    /// Fails unless the answer brings what was asked for. A refusal's body is not shown: it may repeat a credential.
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

enum AttemptError {
    /// Another attempt may go better.
    Transient(String),
    Permanent(String),
}

impl Client {
    pub fn new(credentials: Credentials, timeout: Duration) -> Client {
        Client { credentials, timeout, agents: Memo::default() }
    }

    /// Sends a call and follows redirects. An answer with an error status is not an `Err`.
    pub fn send(&self, call: &Call, bar: &ProgressBar) -> Result<Answer, String> {
        let mut url = call.url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let answer = self.send_with_retries(call, &url, bar)?;
            if !matches!(answer.status, 301..=303 | 307 | 308) || call.form.is_some() {
                return Ok(answer);
            }
            let next = url.join(answer.header("location"))?;
            if url.is_https() && !next.is_https() {
                return Err(format!("{url} redirects to plain HTTP"));
            }
            url = next;
        }
        Err(format!("{} redirects more than {MAX_REDIRECTS} times", call.url))
    }

    fn send_with_retries(&self, call: &Call, url: &Address, bar: &ProgressBar) -> Result<Answer, String> {
        let mut broken_pauses = PAUSES.into_iter().filter(|_| call.retries);
        let mut busy_pauses =
            BUSY_PAUSES_IN_MILLISECONDS.map(Duration::from_millis).into_iter().filter(|_| call.retries);
        loop {
            let pause = match self.attempt(call, url, bar) {
                Ok(answer) if matches!(answer.status, 408 | 429 | 500..) => {
                    let Some(pause) = busy_pauses.next() else { return Ok(answer) };
                    answer.header("retry-after").parse().map_or(pause, Duration::from_secs).min(MAX_PAUSE)
                }
                Ok(answer) => return Ok(answer),
                Err(AttemptError::Transient(reason)) => {
                    broken_pauses.next().ok_or_else(|| format!("{url}: {reason}"))?
                }
                Err(AttemptError::Permanent(reason)) => return Err(format!("{url}: {reason}")),
            };
            std::thread::sleep(pause);
        }
    }

    fn attempt(&self, call: &Call, url: &Address, bar: &ProgressBar) -> Result<Answer, AttemptError> {
        let agent =
            self.agents.get_or_wait(&url.origin().to_owned(), || self.agent(url)).map_err(AttemptError::Permanent)?;
        let authorization = call.authorization.as_deref().filter(|_| url.origin() == call.url.origin());
        let headers = call.headers.iter().copied().chain(authorization.map(|value| ("authorization", value)));
        let request = ureq::http::Request::builder().uri(url.url().as_str());
        let request = headers.fold(request, |request, (name, value)| request.header(name, value));
        let sent = match &call.form {
            Some(form) => request.method("POST").body(form.as_str()).map(|request| agent.run(request)),
            None => request.body(()).map(|request| agent.run(request)),
        };
        let (head, body) = sent.map_err(ureq::Error::from).flatten().map_err(broken)?.into_parts();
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

    fn agent(&self, url: &Address) -> Result<Agent, String> {
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .user_agent(concat!("seaworthy/", env!("CARGO_PKG_VERSION")))
            .proxy(proxy::for_url(url.url())?)
            .timeout_resolve(Some(self.timeout))
            .timeout_connect(Some(self.timeout))
            .timeout_per_read(Some(self.timeout))
            .timeout_per_write(Some(self.timeout))
            .timeout_global(Some(self.timeout * super::TIMEOUTS_IN_ALL));
        let connector = SocksConnector::default()
            .chain(ConnectProxyConnector::default())
            .chain(TcpConnector::default())
            .chain(tls::connector(self.credentials.repository_at(url))?);
        Ok(Agent::with_parts(config.build(), connector, DefaultResolver::default()))
    }
}

fn too_large() -> AttemptError {
    AttemptError::Permanent(format!("it is larger than {} MiB", MAX_BODY_BYTES >> 20))
}

fn broken(error: ureq::Error) -> AttemptError {
    use ureq::Error::*;
    match error {
        Timeout(_) => AttemptError::Transient("the server does not answer in time".to_owned()),
        // This is how TLS refuses a server.
        Io(error) if error.kind() == io::ErrorKind::InvalidData => AttemptError::Permanent(error.to_string()),
        Io(error) => AttemptError::Transient(error.to_string()),
        HostNotFound | ConnectionFailed | ConnectProxyFailed(_) => AttemptError::Transient(error.to_string()),
        // Their text would repeat the URL's query.
        BadUri(_) | Http(_) => AttemptError::Permanent("it cannot be put in a request".to_owned()),
        _ => AttemptError::Permanent(error.to_string()),
    }
}
