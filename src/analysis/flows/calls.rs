//! Finds the hosts that a target's settings name, and the pods that read each setting.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use crate::base::yaml::Node;
use crate::kube::pods::Pod;
use crate::model::network::address::{self, Address, PortText};
use crate::model::{Index, Object};

/// The name of a setting whose whole value is a host ends in one of these. The one with its port ends in `PORT`.
const HOST_ENDINGS: [&str; 5] = ["HOSTNAME", "HOST", "SERVER", "ADDRESS", "ADDR"];
/// The name of a setting that holds `host:port` has one of these. Elsewhere, that may be an image and its tag.
const ADDRESS_WORDS: [&str; 9] = ["HOST", "ADDR", "URL", "URI", "ENDPOINT", "SERVER", "UPSTREAM", "BACKEND", "BROKER"];
/// A setting with one of these in its name lists the hosts that are allowed or that bypass a proxy, or says whom a token is
/// from or for. Nothing calls those.
const UNCALLED_WORDS: [&str; 6] = ["NO_PROXY", "ALLOW", "ORIGIN", "AUDIENCE", "ACCOUNT-ISSUER", "ACCOUNT_ISSUER"];
/// URLs of these schemes name no host of the network.
const OTHER_SCHEMES: [&str; 7] = ["docker", "file", "unix", "s3", "gs", "spiffe", "sqlite"];

/// A host in a setting.
#[derive(Debug)]
pub struct Call {
    /// The position in the index of the object that has the setting.
    pub holder: usize,
    /// The positions of the workloads that get the setting. It is not known which of them use it.
    pub readers: Arc<[usize]>,
    pub string: Node,
    /// Where the host is in `string`.
    pub range: Range<usize>,
    pub host: SmolStr,
    pub port: Option<CalledPort>,
    /// Whether this is sure to be a host.
    pub is_certain: bool,
}

#[derive(Debug)]
pub struct CalledPort {
    pub number: u16,
    /// The string that gives the number, and where. None if it is that of the URL's scheme.
    pub written: Option<(Node, Range<usize>)>,
}

/// Collects the calls in the settings of one object.
struct Collector<'a> {
    calls: &'a mut Vec<Call>,
    holder: usize,
    readers: Arc<[usize]>,
}

/// The workloads that get a ConfigMap's keys, by its namespace and name, and by the key. None is all keys.
type Readers<'a> = FxHashMap<(&'a str, &'a str, Option<&'a str>), Vec<usize>>;

pub fn of(index: &Index) -> Vec<Call> {
    let mut calls = Vec::new();
    let mut readers = Readers::default();
    let survey = index.survey();
    for (position, object) in index.objects().iter().enumerate() {
        if let Some(pod) = index.pod(object) {
            // Nothing deploys a chart's tests.
            if !object.node["metadata"]["annotations"]["helm.sh/hook"].text().starts_with("test") {
                Collector { calls: &mut calls, holder: position, readers: [position].into() }.add_pod(pod);
                add_readers(&mut readers, position, object, pod);
            }
        } else if !address::SKIPPED_KINDS.contains(&object.kind.as_str()) && !object.is("", "ConfigMap") {
            let mut collector = Collector { calls: &mut calls, holder: position, readers: Arc::default() };
            for string in survey.service_strings(position) {
                collector.add("", string, &|_| None);
            }
        }
    }
    for (position, object) in index.objects().iter().enumerate().filter(|(_, object)| object.is("", "ConfigMap")) {
        let of_key =
            |key| readers.get(&(object.namespace.as_str(), object.name.as_str(), key)).map_or(&[][..], Vec::as_slice);
        let of_all: Arc<[usize]> = of_key(None).into();
        let data = &object.node["data"];
        let mut own_calls = Vec::new();
        for entry in data.entries() {
            // A workload that asks for a key by name is the one that uses it.
            let readers = match of_key(Some(&entry.key)) {
                [] => of_all.clone(),
                by_name => by_name.into(),
            };
            Collector { calls: &mut own_calls, holder: position, readers }
                .add(&entry.key, &entry.value, &|key| data.get(key));
        }
        let upstreams = if own_calls.is_empty() { FxHashSet::default() } else { upstreams_of_nginx(data) };
        calls.extend(own_calls.into_iter().filter(|call| {
            call.port.as_ref().is_some_and(|port| port.written.is_some()) || !upstreams.contains(call.host.as_str())
        }));
    }
    calls
}

/// In nginx's config, a URL without a port may name a block `upstream NAME {…}`, which lists the real hosts.
fn upstreams_of_nginx(data: &Node) -> FxHashSet<&str> {
    let texts = data.children().map(Node::text).filter(|text| text.contains("upstream "));
    let rests = texts.flat_map(str::lines).filter_map(|line| line.trim_start().strip_prefix("upstream "));
    rests.filter_map(|rest| rest.trim_start().split([' ', '{']).next()).collect()
}

fn add_readers<'a>(readers: &mut Readers<'a>, position: usize, workload: &'a Object, pod: Pod<'a>) {
    let mut add = |name: &'a Node, key: Option<&'a str>| {
        let known = readers.entry((&workload.namespace, name.text(), key)).or_default();
        if known.last() != Some(&position) {
            known.push(position);
        }
    };
    for container in pod.containers() {
        for selector in container.all("env.*.valueFrom.configMapKeyRef") {
            add(&selector["name"], Some(selector["key"].text()));
        }
        for name in container.all("envFrom.*.configMapRef.name") {
            add(name, None);
        }
    }
    for volume in pod.mounted_volumes() {
        for source in volume.get("configMap").into_iter().chain(volume.all("projected.sources.*.configMap")) {
            match source["items"].items() {
                [] => add(&source["name"], None),
                items => {
                    for item in items {
                        add(&source["name"], Some(item["key"].text()));
                    }
                }
            }
        }
    }
}

/// `--port` for `--port=80`.
fn flag_of(word: &Node) -> Option<&str> {
    word.text().split_once('=').map(|(flag, _)| flag).filter(|flag| flag.starts_with('-'))
}

impl Collector<'_> {
    fn add_pod(&mut self, pod: Pod) {
        for container in pod.containers() {
            let variables = container["env"].items();
            let sibling = |name: &str| variables.iter().find(|variable| variable["name"].text() == name)?.get("value");
            for variable in variables {
                self.add(variable["name"].text(), &variable["value"], &sibling);
            }
            let words = || container["command"].items().iter().chain(container["args"].items());
            let sibling = |name: &str| words().find(|word| flag_of(word) == Some(name));
            for word in words() {
                self.add(flag_of(word).unwrap_or(""), word, &sibling);
            }
        }
    }

    /// `sibling` gives the value of another setting beside this one.
    fn add<'a>(&mut self, name: &str, string: &Node, sibling: &dyn Fn(&str) -> Option<&'a Node>) {
        let text = string.text();
        // Only a pod's namespace gives a short name its meaning.
        let is_read = !self.readers.is_empty();
        if !is_read && !text.contains(address::SERVICE_SUFFIX) {
            return;
        }
        // Most settings are flags and numbers. A host without a dot or a colon must be the whole value.
        if !text.contains([':', '.']) && address::whole(text).is_none() {
            return;
        }
        let upper = name.to_ascii_uppercase();
        if UNCALLED_WORDS.iter().any(|word| upper.contains(word)) {
            return;
        }
        let stem = HOST_ENDINGS.iter().find_map(|ending| upper.strip_suffix(ending)).map(|stem| &name[..stem.len()]);
        let port_after =
            |stem: &str| ["PORT", "port", "Port"].iter().find_map(|port| sibling(&format!("{stem}{port}")));
        let port_setting = stem.and_then(port_after);
        let is_url_beside_a_port = upper.strip_suffix("URL").and_then(|stem| port_after(&name[..stem.len()])).is_some();
        let names_address = ADDRESS_WORDS.iter().any(|word| upper.contains(word)) && !upper.contains("IMAGE");

        let mut addresses: Vec<Address> = address::qualified_in(text).collect();
        if is_read && text.contains(':') {
            addresses.extend(address::others_in(text));
        } else if is_read && stem.is_some() && addresses.is_empty() {
            addresses.extend(address::whole(text));
        }
        for address in
            addresses.into_iter().filter(|it| it.scheme.is_none_or(|scheme| !OTHER_SCHEMES.contains(&scheme)))
        {
            let port = match (&address.port, port_setting) {
                (PortText::Number(number, range), _) => {
                    Some(CalledPort { number: *number, written: Some((string.clone(), range.clone())) })
                }
                (PortText::Absent, Some(setting)) => {
                    let start = flag_of(setting).map_or(0, |flag| flag.len() + 1);
                    let written = Some((setting.clone(), start..setting.text().len()));
                    setting.text()[start..].parse().ok().map(|number| CalledPort { number, written })
                }
                // The program adds a port to a host, and may add one to a URL.
                _ if is_url_beside_a_port || (stem.is_some() && upper.contains("HOST")) => None,
                _ => address.port().map(|number| CalledPort { number, written: None }),
            };
            self.calls.push(Call {
                holder: self.holder,
                readers: self.readers.clone(),
                string: string.clone(),
                is_certain: address.is_qualified() || address.scheme.is_some() || names_address,
                host: address.host.into(),
                range: address.range,
                port,
            });
        }
    }
}
