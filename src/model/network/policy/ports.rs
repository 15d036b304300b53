//! The ports of a rule.

use std::ops::RangeInclusive;

use smol_str::SmolStr;

use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::kube::is_placeholder;
use crate::model::network::endpoint::{Connection, Protocol};
use crate::model::network::table::TABLE;
use crate::model::network::truth::Truth;

const ALL: RangeInclusive<u16> = 1..=u16::MAX;

#[derive(Clone, Debug, Default)]
pub struct Ports {
    /// None for all ports of all protocols.
    pub list: Option<Vec<PortRange>>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct PortRange {
    /// None for any.
    protocol: Option<Protocol>,
    numbers: Numbers,
    /// Such as "80", "8000-8100/UDP" or "http".
    pub text: String,
    /// The `port` as it is written, if it is one number or name.
    single: Option<Node>,
}

#[derive(Clone, Debug)]
enum Numbers {
    Range(RangeInclusive<u16>),
    /// The name of a port of the pod that is called.
    Named(SmolStr),
    Unknown,
}

impl PortRange {
    /// `node` has `port` and perhaps `endPort`. Without a port, or with Cilium's 0, it is all of them.
    pub fn new(node: &Node, protocol: Option<Protocol>) -> PortRange {
        let [port, end] = ["port", "endPort"].map(|field| node[field].non_empty().filter(|text| *text != "0"));
        let numbers = match (port, port.and_then(|port| port.parse::<u16>().ok())) {
            (None, _) => Numbers::Range(ALL),
            (_, Some(first)) => {
                end.map_or(Ok(first), str::parse).map_or(Numbers::Unknown, |last| Numbers::Range(first..=last))
            }
            (Some(text), None) if is_placeholder(text) => Numbers::Unknown,
            (Some(name), None) => Numbers::Named(name.into()),
        };
        let mut text = port.into_iter().chain(end).collect::<Vec<_>>().join("-");
        if protocol.is_some_and(|protocol| protocol != Protocol::Tcp) || text.is_empty() {
            text = format!("{}/{}", port.map_or("any", |_| &text), node["protocol"].non_empty().unwrap_or("TCP"));
        }
        let is_single = port.is_some() && end.is_none() && !matches!(numbers, Numbers::Unknown);
        PortRange { protocol, numbers, text, single: is_single.then(|| node["port"].clone()) }
    }

    fn covers(&self, connection: &Connection) -> Truth {
        let Connection { to, port, .. } = connection;
        if self.protocol.is_some_and(|protocol| protocol != port.protocol) {
            return Truth::No;
        }
        match (&self.numbers, port.number) {
            (Numbers::Range(range), Some(number)) if range.contains(&number) => Truth::Yes,
            (Numbers::Range(range), _) if *range == ALL => Truth::Yes,
            (Numbers::Range(range), Some(_)) => {
                let is_tunnel = range.start() == range.end() && TABLE.tunnel_ports.contains(range.start());
                if is_tunnel && port.protocol == Protocol::Tcp { Truth::Unlikely } else { Truth::No }
            }
            (Numbers::Named(name), Some(number)) if to.spec().is_some() => match to.named_port(name, port.protocol) {
                Some(named) => Truth::of_decision(named.text().parse().ok().map(|named: u16| named == number)),
                None => Truth::No,
            },
            (Numbers::Named(_), _) if to.spec().is_none() && to.cause().is_none() => Truth::No,
            _ => Truth::Maybe,
        }
    }
}

impl Ports {
    /// Those that are no ranges and no placeholders, as they are written.
    pub fn single(&self) -> impl Iterator<Item = &Node> {
        self.list.iter().flatten().filter_map(|range| range.single.as_ref())
    }

    pub fn cover(&self, connection: &Connection) -> Truth {
        self.list.as_ref().map_or(Truth::Yes, |list| Truth::any(list.iter().map(|range| range.covers(connection))))
    }
}
