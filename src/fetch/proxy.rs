//! Chooses the proxy for a URL from the environment.

use std::net::IpAddr;

use ureq::Proxy;

use super::url::Url;

pub fn for_url(url: &Url) -> Result<Option<Proxy>, String> {
    let variable = |name: &str| {
        [name.to_owned(), name.to_lowercase()]
            .iter()
            .find_map(|name| std::env::var(name).ok().filter(|it| !it.is_empty()))
    };
    if variable("NO_PROXY").is_some_and(|list| list.split(',').any(|entry| exempts(entry, url))) {
        return Ok(None);
    }
    let names = [if url.is_https { "HTTPS_PROXY" } else { "HTTP_PROXY" }, "ALL_PROXY"];
    let Some((name, address)) = names.into_iter().find_map(|name| Some((name, variable(name)?))) else {
        return Ok(None);
    };
    let is_http = address.split_once("://").is_none_or(|(scheme, _)| scheme.starts_with("http"));
    Proxy::new(&address)
        .ok()
        .filter(|_| is_http)
        .map(Some)
        .ok_or_else(|| format!("{name} is not the URL of an HTTP proxy"))
}

/// An entry is `*`, a domain with all below it, an address or a network, and may name a port.
fn exempts(entry: &str, url: &Url) -> bool {
    let (entry, (host, port)) = (entry.trim().to_lowercase(), url.host_and_port());
    let host = host.trim_matches(['[', ']']);
    if let Some((network, length)) = entry.split_once('/') {
        let bits = |text: &str| match text.parse().ok()? {
            IpAddr::V4(address) => Some((32, u128::from(address.to_bits()))),
            IpAddr::V6(address) => Some((128u32, address.to_bits())),
        };
        let (Some((width, network)), Some((same, host)), Ok(length)) = (bits(network), bits(host), length.parse())
        else {
            return false;
        };
        return width == same && (network ^ host).checked_shr(width.saturating_sub(length)).unwrap_or(0) == 0;
    }
    let name = entry.strip_suffix(&format!(":{port}")).unwrap_or(&entry).trim_matches(['[', ']']);
    let domain = name.trim_start_matches(['*', '.']);
    entry == "*" || name == host || (!domain.is_empty() && host.ends_with(&format!(".{domain}")))
}

#[cfg(test)]
mod tests {
    use super::{Url, exempts};

    #[test]
    fn reads_the_entries_of_no_proxy() {
        let exempt = |entry, url| exempts(entry, &Url::parse(url).unwrap());
        assert!(
            exempt("corp.example", "https://charts.corp.example") && exempt("corp.example:443", "https://corp.example")
        );
        assert!(
            !exempt("corp.example", "https://evilcorp.example") && !exempt("corp.example:80", "https://corp.example")
        );
        assert!(exempt(" 10.0.0.0/8", "http://10.2.3.4:5000") && !exempt("10.0.0.0/8", "http://11.2.3.4"));
        assert!(exempt("::1", "http://[::1]:5000") && !exempt("", "http://example.com."));
    }
}
