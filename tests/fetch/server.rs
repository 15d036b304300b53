//! A small HTTP server, and the archives and indexes that it serves.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use flate2::write::GzEncoder;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::json;
use sha2::{Digest, Sha256};

pub const CHART_LAYER: &str = "application/vnd.cncf.helm.chart.content.v1.tar+gzip";
pub const FLUX_LAYER: &str = "application/vnd.cncf.flux.content.v1.tar+gzip";

#[derive(Clone)]
pub struct Request {
    /// With the query.
    pub path: String,
    pub authorization: String,
    pub accept: String,
    pub body: String,
}

type Route = Arc<dyn Fn(&Request) -> Vec<u8> + Send + Sync>;
type Guard = Arc<dyn Fn(&Request) -> Option<Vec<u8>> + Send + Sync>;

#[derive(Default)]
struct State {
    routes: BTreeMap<String, Route>,
    guard: Option<Guard>,
    requests: Vec<Request>,
}

pub struct Server {
    /// `127.0.0.1:<port>`.
    pub host: String,
    state: Arc<Mutex<State>>,
}

/// `headers` are whole lines.
pub fn response(status: u16, headers: &str, body: &[u8]) -> Vec<u8> {
    let head = format!("HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {}\r\n{headers}\r\n", body.len());
    [head.as_bytes(), body].concat()
}

impl Server {
    pub fn start() -> Server {
        Server::listen(None)
    }

    pub fn with_tls(config: ServerConfig) -> Server {
        Server::listen(Some(Arc::new(config)))
    }

    fn listen(tls: Option<Arc<ServerConfig>>) -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Server { host: listener.local_addr().unwrap().to_string(), state: Arc::default() };
        let state = server.state.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = state.clone();
                let tls = tls.clone().map(|config| ServerConnection::new(config).unwrap());
                std::thread::spawn(move || match tls {
                    Some(tls) => answer(&mut BufReader::new(StreamOwned::new(tls, stream)), &state),
                    None => answer(&mut BufReader::new(stream), &state),
                });
            }
        });
        server
    }

    pub fn route(&self, path: &str, route: impl Fn(&Request) -> Vec<u8> + Send + Sync + 'static) {
        self.state.lock().unwrap().routes.insert(path.to_owned(), Arc::new(route));
    }

    /// What it gives is sent in place of the route's answer.
    pub fn guard(&self, guard: impl Fn(&Request) -> Option<Vec<u8>> + Send + Sync + 'static) {
        self.state.lock().unwrap().guard = Some(Arc::new(guard));
    }

    pub fn put(&self, path: &str, body: impl AsRef<[u8]>) {
        let answer = response(200, "", body.as_ref());
        self.route(path, move |_| answer.clone());
    }

    /// Those since the last call.
    pub fn requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.state.lock().unwrap().requests)
    }

    /// Makes it a chart repository of these names, versions and archives.
    pub fn publish(&self, charts: &[(&str, &str, Vec<u8>)]) {
        let mut entries: BTreeMap<&str, Vec<_>> = BTreeMap::new();
        for (name, version, archive) in charts {
            let file = format!("{name}-{version}.tgz");
            self.put(&format!("/{file}"), archive);
            entries
                .entry(name)
                .or_default()
                .push(json!({"name": name, "version": version, "urls": [file], "digest": sum(archive)}));
        }
        self.put("/index.yaml", json!({"apiVersion": "v1", "entries": entries}).to_string());
    }

    /// Makes it a registry that has this layer under a tag. Gives the manifest's digest.
    pub fn push(&self, name: &str, tag: &str, media_type: &str, layer: &[u8]) -> String {
        let manifest =
            json!({"layers": [{"mediaType": media_type, "digest": format!("sha256:{}", sum(layer))}]}).to_string();
        let digest = format!("sha256:{}", sum(manifest.as_bytes()));
        self.put(&format!("/v2/{name}/manifests/{tag}"), &manifest);
        self.put(&format!("/v2/{name}/manifests/{digest}"), &manifest);
        self.put(&format!("/v2/{name}/blobs/sha256:{}", sum(layer)), layer);
        digest
    }

    /// Like [`Server::push`] for a chart of these layers, with all that Helm needs to pull it.
    pub fn push_chart(&self, name: &str, tag: &str, layers: &[(&str, &[u8])]) {
        let store = |media_type: &str, bytes: &[u8]| {
            let digest = format!("sha256:{}", sum(bytes));
            self.put(&format!("/v2/{name}/blobs/{digest}"), bytes);
            json!({"mediaType": media_type, "digest": digest, "size": bytes.len()})
        };
        let metadata = json!({"apiVersion": "v2", "name": name, "version": tag}).to_string();
        let config = store("application/vnd.cncf.helm.config.v1+json", metadata.as_bytes());
        let layers: Vec<_> = layers.iter().map(|(media_type, bytes)| store(media_type, bytes)).collect();
        let manifest = json!({"schemaVersion": 2, "config": config, "layers": layers}).to_string();
        let digest = format!("sha256:{}", sum(manifest.as_bytes()));
        let headers =
            format!("content-type: application/vnd.oci.image.manifest.v1+json\r\ndocker-content-digest: {digest}\r\n");
        for reference in [tag, &digest] {
            let answer = response(200, &headers, manifest.as_bytes());
            self.route(&format!("/v2/{name}/manifests/{reference}"), move |_| answer.clone());
        }
    }
}

/// Grants a SOCKS5 request for a domain name (RFC 1928). A client that has resolved the name itself is refused.
fn accept_socks(stream: &mut BufReader<impl Read + Write>) -> Option<()> {
    fn read(stream: &mut impl Read, count: usize) -> Option<Vec<u8>> {
        let mut bytes = vec![0; count];
        stream.read_exact(&mut bytes).ok().map(|()| bytes)
    }
    let methods = read(stream, 2)?[1];
    read(stream, methods.into())?;
    stream.get_mut().write_all(&[5, 0]).ok()?;
    let [5, 1, 0, 3, name_length] = read(stream, 5)?[..] else { return None };
    read(stream, usize::from(name_length) + 2)?;
    stream.get_mut().write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).ok()
}

/// As a proxy, it plays the other end of the tunnel itself.
fn answer(stream: &mut BufReader<impl Read + Write>, state: &Mutex<State>) -> Option<()> {
    match *stream.fill_buf().ok()?.first()? {
        5 => accept_socks(stream)?,
        b'A'..=b'Z' => {}
        // The start of TLS, on a server that has none.
        _ => return None,
    }
    let head: Vec<String> = stream.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let header = |name: &str| {
        let found =
            head.iter().filter_map(|line| line.split_once(": ")).find(|(key, _)| key.eq_ignore_ascii_case(name));
        found.map_or("", |(_, value)| value).to_owned()
    };
    let body = std::io::read_to_string(stream.by_ref().take(header("content-length").parse().unwrap_or(0))).ok()?;
    let target = head.first()?.split(' ').nth(1)?;
    // Go names the whole URL to an HTTP proxy.
    let path = target.strip_prefix("http://").and_then(|rest| rest.get(rest.find('/')?..)).unwrap_or(target).to_owned();
    let request = Request { path, authorization: header("authorization"), accept: header("accept"), body };
    state.lock().unwrap().requests.push(request.clone());
    if head[0].starts_with("CONNECT") {
        stream.get_mut().write_all(b"HTTP/1.1 200 OK\r\n\r\n").ok()?;
        return answer(stream, state);
    }
    let (guard, route) = {
        let state = state.lock().unwrap();
        let route = state.routes.get(&request.path).or(state.routes.get(request.path.split('?').next()?));
        (state.guard.clone(), route.cloned())
    };
    let bytes = guard.and_then(|guard| guard(&request)).or_else(|| Some(route?(&request)));
    stream.get_mut().write_all(&bytes.unwrap_or_else(|| response(404, "", b""))).ok()
}

pub fn sum(bytes: &[u8]) -> String {
    data_encoding::HEXLOWER.encode(&Sha256::digest(bytes))
}

/// A text that starts with `-> ` makes a link. Names are written unchecked.
pub fn archive(files: &[(&str, &str)]) -> Vec<u8> {
    let mut builder = tar::Builder::new(GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    for (name, text) in files {
        let mut header = tar::Header::new_gnu();
        let link = text.strip_prefix("-> ");
        let body = if link.is_some() { "" } else { text };
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_size(body.len() as u64);
        if let Some(target) = link {
            header.set_entry_type(tar::EntryType::Symlink);
            header.set_link_name(target).unwrap();
        }
        header.set_cksum();
        builder.append(&header, body.as_bytes()).unwrap();
    }
    builder.into_inner().unwrap().finish().unwrap()
}

/// Its one object tells which version was rendered.
pub const TEMPLATE: &str = "\
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-{{ .Chart.Name }}
data:
  chart: {{ .Chart.Name }}@{{ .Chart.Version }}
";

pub fn chart<'a>(name: &'a str, version: &'a str) -> (&'a str, &'a str, Vec<u8>) {
    chart_with(name, version, &[])
}

pub fn chart_with<'a>(name: &'a str, version: &'a str, more: &[(&str, &str)]) -> (&'a str, &'a str, Vec<u8>) {
    let metadata = format!("apiVersion: v2\nname: {name}\nversion: {version}\n");
    let own = [("top/Chart.yaml", metadata.as_str()), ("top/templates/map.yaml", TEMPLATE)];
    (name, version, archive(&[&own, more].concat()))
}
