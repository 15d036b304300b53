//! An HTTP URL with its login. It is displayed without anything that could be a credential.

use std::fmt;

use percent_encoding::percent_decode_str;
use url::{Position, Url};

use super::credentials::Login;

/// It has no `Debug`, since a query may hold a token.
#[derive(Clone)]
pub struct Address {
    /// Without user and password, so that a link to another path does not inherit them.
    url: Url,
    pub login: Option<Login>,
}

impl Address {
    pub fn parse(text: &str) -> Result<Address, String> {
        Address::new(Url::parse(text))
    }

    fn new(parsed: Result<Url, url::ParseError>) -> Result<Address, String> {
        let mut url = match parsed {
            Ok(url) if matches!(url.scheme(), "https" | "http") => url,
            Ok(_) | Err(url::ParseError::RelativeUrlWithoutBase) => {
                return Err("a URL on the way to it starts with neither https:// nor http://".to_owned());
            }
            Err(error) => return Err(format!("a URL on the way to it is not valid: {error}")),
        };
        let has_login = !url.username().is_empty() || url.password().is_some();
        let login = has_login
            .then(|| Login { user: decoded(url.username()), password: decoded(url.password().unwrap_or_default()) });
        // These fail only for a URL without a host, and an HTTP URL always has one.
        let _ = url.set_username("");
        let _ = url.set_password(None);
        url.set_fragment(None);
        Ok(Address { url, login })
    }

    /// The address that a link on the page at this address leads to.
    pub fn join(&self, link: &str) -> Result<Address, String> {
        Address::new(self.url.join(link))
    }

    /// Like [`Address::join`], with this address taken for a directory.
    ///
    /// A relative link gets this address's query in place of its own, as in `ResolveReferenceURL` of
    /// pkg/repo/v1/chartrepo.go in Helm 4.2. Unlike Helm, this keeps the query from a link to `//another.host`.
    pub fn below(&self, link: &str) -> Result<Address, String> {
        let mut directory = self.url.clone();
        directory.set_path(&format!("{}/", self.url.path().trim_end_matches('/')));
        let mut address = Address::new(directory.join(link))?;
        if Url::parse(link).is_err() && address.origin() == self.origin() {
            address.url.set_query(self.url.query());
        }
        Ok(address)
    }

    /// Appends `name` as one step of the path, whatever characters it holds.
    pub fn with_segment(mut self, name: &str) -> Address {
        if let Ok(mut segments) = self.url.path_segments_mut() {
            segments.pop_if_empty().push(name);
        }
        self
    }

    pub fn with_parameters(mut self, parameters: &[(&str, &str)]) -> Address {
        self.url.query_pairs_mut().extend_pairs(parameters);
        self
    }

    pub fn with_login(self, login: Option<Login>) -> Address {
        Address { login, ..self }
    }

    pub fn is_https(&self) -> bool {
        self.url.scheme() == "https"
    }

    /// The scheme, host and port, which is what a credential belongs to.
    pub fn origin(&self) -> &str {
        &self.url[..Position::AfterPort]
    }

    /// The host, with the port unless that is the scheme's default.
    pub fn authority(&self) -> &str {
        &self.url[Position::BeforeHost..Position::AfterPort]
    }

    /// The whole URL, with its query. Never put it in a message.
    pub fn url(&self) -> &Url {
        &self.url
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.url[..Position::AfterPath])
    }
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::Address;

    #[test]
    fn follows_links_and_shows_no_credential() {
        let base = Address::parse("https://ann:p%40ss@Charts.example:443/a/b?token=t").unwrap();
        assert_eq!(base.to_string(), "https://charts.example/a/b");
        assert_eq!(base.login.as_ref().unwrap().password, "p@ss");

        let below = |link| base.below(link).unwrap().url().to_string();
        assert_eq!(below("x 1.tgz"), "https://charts.example/a/b/x%201.tgz?token=t");
        assert_eq!(below("//other.example/x"), "https://other.example/x");
        assert_eq!(below("https://charts.example/x?own"), "https://charts.example/x?own");

        let joined = base.join("../c?next=https://d").unwrap();
        assert_eq!(joined.url().as_str(), "https://charts.example/c?next=https://d");
        assert!(joined.login.is_none());
        assert!(base.join("file:///x").is_err());
    }

    #[test]
    fn a_segment_cannot_leave_its_directory() {
        let manifests = Address::parse("https://registry.example/v2/shop/manifests/").unwrap();
        let address = manifests.with_segment("../x?y");
        assert_eq!(address.url().as_str(), "https://registry.example/v2/shop/manifests/..%2Fx%3Fy");
    }
}
