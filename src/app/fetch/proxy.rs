//! Chooses the proxy for a URL from the environment, by the rules that Helm has from Go
//! (http/httpproxy/proxy.go in golang.org/x/net). Go does not read `ALL_PROXY`, which is the fallback here.

use std::net::IpAddr;

use ipnet::IpNet;
use ureq::Proxy;
use url::{Host, Url};

pub fn for_url(url: &Url) -> Result<Option<Proxy>, String> {
    let is_exempt = variable("NO_PROXY").is_some_and(|list| list.split(',').any(|entry| exempts(entry, url)));
    if is_exempt || is_loopback(url) {
        return Ok(None);
    }
    let names = [if url.scheme() == "https" { "HTTPS_PROXY" } else { "HTTP_PROXY" }, "ALL_PROXY"];
    let Some((name, address)) = names.into_iter().find_map(|name| Some((name, variable(name)?))) else {
        return Ok(None);
    };
    // Go lets a SOCKS proxy resolve the server's name under either scheme. ureq does so only under `socks5h`.
    let address = match address.strip_prefix("socks5://") {
        Some(rest) => format!("socks5h://{rest}"),
        None => address,
    };
    Proxy::new(&address).map(Some).map_err(|_| format!("{name} is not the URL of an HTTP or SOCKS proxy"))
}

/// The value under the name in upper case, or else in lower case.
fn variable(name: &str) -> Option<String> {
    let names = [name.to_owned(), name.to_lowercase()];
    names.iter().find_map(|name| std::env::var(name).ok().filter(|value| !value.is_empty()))
}

fn ip_address(url: &Url) -> Option<IpAddr> {
    match url.host()? {
        Host::Ipv4(address) => Some(address.into()),
        Host::Ipv6(address) => Some(address.to_canonical()),
        Host::Domain(_) => None,
    }
}

fn is_loopback(url: &Url) -> bool {
    url.domain() == Some("localhost") || ip_address(url).is_some_and(|address| address.is_loopback())
}

/// An entry of `NO_PROXY` is `*`, a network, an address or a domain. The last two may name a port.
fn exempts(entry: &str, url: &Url) -> bool {
    let entry = entry.trim().to_lowercase();
    if entry == "*" {
        return true;
    }
    if let Ok(network) = entry.parse::<IpNet>() {
        return ip_address(url).is_some_and(|address| network.contains(&address));
    }
    if let Ok(address) = entry.parse::<IpAddr>() {
        return ip_address(url) == Some(address);
    }
    let own_port = url.port_or_known_default().and_then(|port| entry.strip_suffix(&format!(":{port}")));
    let name = own_port.unwrap_or(&entry);
    if let Ok(address) = name.trim_matches(['[', ']']).parse::<IpAddr>() {
        return ip_address(url) == Some(address);
    }
    // `example.com` matches itself and its subdomains. `.example.com` and `*.example.com` match only the subdomains.
    let parent = name.trim_start_matches(['*', '.']);
    url.domain().is_some_and(|host| host == name || (!parent.is_empty() && host.ends_with(&format!(".{parent}"))))
}

#[cfg(test)]
mod tests {
    use super::{Url, exempts, is_loopback};

    #[test]
    fn reads_the_entries_of_no_proxy() {
        for (entry, url, expected) in [
            ("*", "https://corp.example", true),
            ("corp.example", "https://charts.corp.example", true),
            ("corp.example", "https://evilcorp.example", false),
            (".corp.example", "https://corp.example", false),
            ("*.corp.example", "https://charts.corp.example", true),
            ("corp.example:443", "https://corp.example", true),
            ("corp.example:80", "https://corp.example", false),
            (" 10.0.0.0/8", "http://10.2.3.4:5000", true),
            ("10.0.0.0/8", "http://11.2.3.4", false),
            ("3.4", "http://10.2.3.4", false),
            ("2001:db8::/32", "http://[2001:db8::1]", true),
            ("2001:db8:0::80", "http://[2001:db8::80]", true),
            ("[2001:db8::1]:5000", "http://[2001:db8::1]:5000", true),
            ("", "http://example.com.", false),
        ] {
            assert_eq!(exempts(entry, &Url::parse(url).unwrap()), expected, "{entry} for {url}");
        }
    }

    #[test]
    fn knows_loopback() {
        for (host, expected) in [("localhost", true), ("127.1.2.3", true), ("[::1]", true), ("a.localhost", false)] {
            assert_eq!(is_loopback(&Url::parse(&format!("http://{host}")).unwrap()), expected, "{host}");
        }
    }
}
