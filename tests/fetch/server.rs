//! A small HTTP server, and the archives and indexes that it serves.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use flate2::write::GzEncoder;
use serde_json::json;
use sha2::{Digest, Sha256};

pub const CHART_LAYER: &str = "application/vnd.cncf.helm.chart.content.v1.tar+gzip";
pub const FLUX_LAYER: &str = "application/vnd.cncf.flux.content.v1.tar+gzip";

#[derive(Clone)]
pub struct Request {
    /// With the query.
    pub path: String,
    pub authorization: String,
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
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Server { host: listener.local_addr().unwrap().to_string(), state: Arc::default() };
        let state = server.state.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = state.clone();
                std::thread::spawn(move || answer(&stream, &state));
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
            entries.entry(name).or_default().push(json!({"version": version, "urls": [file], "digest": sum(archive)}));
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
}

fn answer(mut stream: &TcpStream, state: &Mutex<State>) -> Option<()> {
    let mut reader = BufReader::new(stream);
    // Anything else is the start of TLS.
    reader.fill_buf().ok()?.first().filter(|byte| byte.is_ascii_uppercase())?;
    let head: Vec<String> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let authorization = head.iter().find_map(|line| line.strip_prefix("authorization: ")).unwrap_or("").to_owned();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let body = std::io::read_to_string(reader.take(length.unwrap_or(0))).ok()?;
    let request = Request { path: head[0].split(' ').nth(1)?.to_owned(), authorization, body };
    state.lock().unwrap().requests.push(request.clone());
    // As a proxy, it plays the other end of the tunnel itself.
    if head[0].starts_with("CONNECT") {
        stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").ok()?;
        return answer(stream, state);
    }
    let (guard, route) = {
        let state = state.lock().unwrap();
        let route = state.routes.get(&request.path).or(state.routes.get(request.path.split('?').next()?));
        (state.guard.clone(), route.cloned())
    };
    let bytes = guard.and_then(|guard| guard(&request)).or_else(|| Some(route?(&request)));
    stream.write_all(&bytes.unwrap_or_else(|| response(404, "", b""))).ok()
}

pub fn sum(bytes: &[u8]) -> String {
    data_encoding::HEXLOWER.encode(&Sha256::digest(bytes))
}

/// A text that starts with `-> ` makes a link. Names are written unchecked.
pub fn archive(files: &[(&str, &str)]) -> Vec<u8> {
    let mut builder = tar::Builder::new(GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    for (name, text) in files {
        let (mut header, link) = (tar::Header::new_gnu(), text.strip_prefix("-> "));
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
