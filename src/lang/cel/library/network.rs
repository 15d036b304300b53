//! URLs, IP addresses and networks.

use std::collections::BTreeMap;
use std::net::IpAddr;

use ipnet::IpNet;

use super::{Function, Opaque, function, method, opaque};
use crate::lang::cel::Type::{self, Bool, Cidr, Int, Ip, Map, String as Str};
use crate::lang::cel::{Budget, Outcome, Value};
use crate::lang::go::url::Url;

pub const FUNCTIONS: &[Function] =
    &[
        function("url", &[Str], Type::Url, |_, a| {
            Ok(Opaque::Url(url(a[0].str()).ok_or("the string is not a URL")?).into())
        }),
        function("isURL", &[Str], Bool, |_, a| Ok(url(a[0].str()).is_some().into())),
        method("getScheme", &[Type::Url], Str, |_, a| Ok(opaque!(Url, a[0]).scheme.as_str().into())),
        method("getHost", &[Type::Url], Str, |_, a| Ok(opaque!(Url, a[0]).host.as_str().into())),
        method("getHostname", &[Type::Url], Str, |_, a| Ok(opaque!(Url, a[0]).hostname.as_str().into())),
        method("getPort", &[Type::Url], Str, |_, a| Ok(opaque!(Url, a[0]).port.as_str().into())),
        method("getEscapedPath", &[Type::Url], Str, |_, a| Ok(opaque!(Url, a[0]).escaped_path.as_str().into())),
        method("getQuery", &[Type::Url], Map, |_, a| {
            let mut values: BTreeMap<String, Vec<Value>> = BTreeMap::new();
            for (key, value) in opaque!(Url, a[0]).parameters() {
                values.entry(key).or_default().push(value.into());
            }
            Ok(Value::Map(values.into_iter().map(|(key, values)| (key.into(), Value::list(values))).collect()))
        }),
        function("ip", &[Str], Ip, |_, a| Ok(Opaque::Ip(address(&a[0])?).into())),
        function("isIP", &[Str], Bool, |_, a| Ok(address(&a[0]).is_ok().into())),
        function("ip.isCanonical", &[Str], Bool, |_, a| Ok((address(&a[0])?.to_string() == a[0].str()).into())),
        method("family", &[Ip], Int, |_, a| Ok(Value::Int(if address(&a[0])?.is_ipv4() { 4 } else { 6 }))),
        method("isUnspecified", &[Ip], Bool, |_, a| Ok(address(&a[0])?.is_unspecified().into())),
        method("isLoopback", &[Ip], Bool, |_, a| Ok(address(&a[0])?.is_loopback().into())),
        method("isLinkLocalUnicast", &[Ip], Bool, |_, a| Ok(is_link_local(address(&a[0])?).into())),
        method("isLinkLocalMulticast", &[Ip], Bool, |_, a| match address(&a[0])? {
            IpAddr::V4(address) => Ok(address.octets().starts_with(&[224, 0, 0]).into()),
            IpAddr::V6(address) => Ok((address.segments()[0] & 0xff0f == 0xff02).into()),
        }),
        method("isGlobalUnicast", &[Ip], Bool, |_, a| {
            let ip = address(&a[0])?;
            let is_special = ip.is_unspecified() || ip.is_loopback() || ip.is_multicast() || is_link_local(ip);
            Ok((!is_special && ip != IpAddr::from([255; 4])).into())
        }),
        function("cidr", &[Str], Cidr, |_, a| Ok(Opaque::Cidr(network(&a[0])?).into())),
        function("isCIDR", &[Str], Bool, |_, a| Ok(network(&a[0]).is_ok().into())),
        method("ip", &[Cidr], Ip, |_, a| Ok(Opaque::Ip(network(&a[0])?.addr()).into())),
        method("masked", &[Cidr], Cidr, |_, a| Ok(Opaque::Cidr(network(&a[0])?.trunc()).into())),
        method("prefixLength", &[Cidr], Int, |_, a| Ok(Value::Int(network(&a[0])?.prefix_len().into()))),
        method("containsIP", &[Cidr, Ip], Bool, contains_address),
        method("containsIP", &[Cidr, Str], Bool, contains_address),
        method("containsCIDR", &[Cidr, Cidr], Bool, contains_network),
        method("containsCIDR", &[Cidr, Str], Bool, contains_network),
    ];

/// Parses a URL, which must have a scheme or start with a slash, as in a request, where `#` has no meaning.
pub fn url(text: &str) -> Option<Url> {
    let as_request = Url::parse(&text.replace('#', "%23")).filter(|url| !url.host.contains('#'))?;
    Url::parse(text).filter(|_| !as_request.scheme.is_empty() || text.starts_with('/') || text == "*")
}

/// Kubernetes refuses an IPv4 address that is written as IPv6.
fn parse_address(text: &str) -> Option<IpAddr> {
    text.parse().ok().filter(|address: &IpAddr| address.to_canonical() == *address)
}

fn address(value: &Value) -> Outcome<IpAddr> {
    let Value::String(text) = value else { return Ok(*opaque!(Ip, *value)) };
    parse_address(text).ok_or("the string is not an IP address".into())
}

fn network(value: &Value) -> Outcome<IpNet> {
    let Value::String(text) = value else { return Ok(*opaque!(Cidr, *value)) };
    parse_network(text).ok_or("the string is not a network such as 10.0.0.0/8".into())
}

/// The length may have no sign and no leading zeros.
fn parse_network(text: &str) -> Option<IpNet> {
    let (address, length) = text.split_once('/')?;
    let bits = length.parse::<u8>().ok().filter(|bits| bits.to_string() == length)?;
    IpNet::new(parse_address(address)?, bits).ok()
}

fn is_link_local(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    }
}

fn contains_address<'a>(_: &mut Budget, a: &[Value<'a>]) -> Outcome<Value<'a>> {
    Ok(network(&a[0])?.contains(&address(&a[1])?).into())
}

fn contains_network<'a>(_: &mut Budget, a: &[Value<'a>]) -> Outcome<Value<'a>> {
    Ok(network(&a[0])?.contains(&network(&a[1])?).into())
}
