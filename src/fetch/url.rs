//! HTTP URLs, which show themselves without what could be a credential.

use std::fmt;

use super::credentials::Login;

#[derive(Clone)]
pub struct Url {
    pub is_https: bool,
    /// In lower case, with the port unless that is the scheme's own.
    pub authority: String,
    /// Starts with a slash.
    path: String,
    /// With its `?`, or empty.
    query: String,
    /// What stood before the host.
    pub login: Option<Login>,
}

impl Url {
    pub fn parse(text: &str) -> Result<Url, String> {
        let (scheme, rest) = text.trim().split_once("://").unwrap_or_default();
        let (is_https, own_port) = match &*scheme.to_lowercase() {
            "https" => (true, ":443"),
            "http" => (false, ":80"),
            _ => return Err("a URL on the way to it starts with neither https:// nor http://".to_owned()),
        };
        let rest = rest.split('#').next().unwrap_or("");
        let (rest, query) = rest.split_at(rest.find('?').unwrap_or(rest.len()));
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let (login, authority) =
            authority.rsplit_once('@').map_or((None, authority), |(user, host)| (Some(user), host));
        if authority.is_empty() || !authority.bytes().all(|b| b.is_ascii_alphanumeric() || b"-._:[]".contains(&b)) {
            return Err("a URL on the way to it has no valid host".to_owned());
        }
        let login = login.map(|login| {
            let (user, password) = login.split_once(':').unwrap_or((login, ""));
            Login { user: decode(user), password: decode(password) }
        });
        let is_kept = |byte: u8| byte.is_ascii_graphic() && !b"\"<>\\^`{|}".contains(&byte);
        Ok(Url {
            is_https,
            authority: authority.strip_suffix(own_port).unwrap_or(authority).to_lowercase(),
            path: without_dots(&escape(path, is_kept)),
            query: escape(query, is_kept),
            login,
        })
    }

    /// What a link on the page at this URL leads to.
    pub fn join(&self, link: &str) -> Result<Url, String> {
        let origin = self.origin();
        Url::parse(&match link.split_once("://") {
            Some((scheme, _)) if !scheme.contains(['/', '?']) => link.to_owned(),
            _ if link.starts_with("//") => format!("{}:{link}", self.scheme()),
            _ if link.starts_with('/') => format!("{origin}{link}"),
            _ if link.starts_with('?') => format!("{origin}{}{link}", self.path),
            _ => format!("{origin}{}/{link}", self.path.rsplit_once('/').unwrap_or_default().0),
        })
    }

    /// Like [`Url::join`] with this URL taken for a folder. As in Helm, its query goes on to a relative link.
    pub fn below(&self, link: &str) -> Result<Url, String> {
        let mut url = Url { path: format!("{}/", self.path.trim_end_matches('/')), ..self.clone() }.join(link)?;
        if url.query.is_empty() && !link.contains("//") {
            url.query = self.query.clone();
        }
        Ok(url)
    }

    pub fn with_login(self, login: Option<Login>) -> Url {
        Url { login, ..self }
    }

    pub fn with_parameter(mut self, name: &str, value: &str) -> Url {
        let mark = if self.query.is_empty() { '?' } else { '&' };
        self.query.push_str(&format!("{mark}{name}={}", encode(value)));
        self
    }

    fn scheme(&self) -> &'static str {
        if self.is_https { "https" } else { "http" }
    }

    /// The scheme, host and port, which is what a credential belongs to.
    pub fn origin(&self) -> String {
        format!("{}://{}", self.scheme(), self.authority)
    }

    pub fn host_and_port(&self) -> (&str, &str) {
        let split = self.authority.rsplit_once(':').filter(|(_, port)| !port.ends_with(']'));
        split.unwrap_or((&self.authority, if self.is_https { "443" } else { "80" }))
    }

    /// To send, and never to show.
    pub fn whole(&self) -> String {
        format!("{self}{}", self.query)
    }
}

impl fmt::Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.origin(), self.path)
    }
}

fn without_dots(path: &str) -> String {
    let mut kept = Vec::new();
    for part in path.split('/').skip(1) {
        match part {
            "." => {}
            ".." => drop(kept.pop()),
            _ => kept.push(part),
        }
    }
    format!("/{}", kept.join("/"))
}

/// For a value in a query or a form.
pub fn encode(text: &str) -> String {
    escape(text, |byte| byte.is_ascii_alphanumeric() || b"-._~".contains(&byte))
}

fn escape(text: &str, is_kept: impl Fn(u8) -> bool) -> String {
    text.bytes().map(|byte| if is_kept(byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") }).collect()
}

fn decode(text: &str) -> String {
    let mut parts = text.split('%');
    let mut bytes = parts.next().unwrap_or("").as_bytes().to_vec();
    for part in parts {
        match part.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => bytes.extend([byte].into_iter().chain(part.bytes().skip(2))),
            None => bytes.extend(b"%".iter().copied().chain(part.bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

#[cfg(test)]
mod tests {
    use super::Url;

    #[test]
    fn follows_links_and_shows_no_credential() {
        let base = Url::parse("https://ann:p%40ss@Charts.example:443/a/b?token=t").unwrap();
        assert_eq!(base.to_string(), "https://charts.example/a/b");
        assert_eq!(base.login.as_ref().unwrap().password, "p@ss");
        assert_eq!(base.below("x 1.tgz").unwrap().whole(), "https://charts.example/a/b/x%201.tgz?token=t");
        assert_eq!(base.below("//other.example/x").unwrap().whole(), "https://other.example/x");
        assert_eq!(base.join("../c?next=https://d").unwrap().whole(), "https://charts.example/c?next=https://d");
        assert!(base.join("file:///x").is_err());
    }
}
