//! Reads the `+kubebuilder:rbac` markers of Go files, from which controller-gen makes an operator's role.
//!
//! The syntax is that of https://book.kubebuilder.io/reference/markers/rbac.

use crate::base::source::{File, Span};
use crate::lang::shell::UNKNOWN;
use crate::model::rbac::Request;

const PREFIX: &str = "+kubebuilder:rbac:";
/// Far more than any real marker has.
const MAX_REQUESTS: usize = 10_000;

pub struct Marker {
    pub span: Span,
    /// Each is in any namespace, and for any name.
    pub requests: Vec<Request>,
}

pub fn read(file: &File) -> Vec<Marker> {
    let starts = memchr::memmem::find_iter(file.text.as_bytes(), PREFIX);
    let markers = starts.filter_map(|start| {
        let line = file.line_at(start);
        let arguments = file.text[start + PREFIX.len()..line.end].trim_end();
        let is_marker = file.text[line.start..start].trim() == "//";
        is_marker.then(|| Marker {
            span: file.span(start..start + PREFIX.len() + arguments.len()),
            requests: requests(arguments),
        })
    });
    markers.collect()
}

fn requests(arguments: &str) -> Vec<Request> {
    let mut groups = list(arguments, "groups");
    // An empty `groups=` is the core group too.
    if groups.is_empty() {
        groups.push("");
    }
    let resources = list(arguments, "resources");
    let verbs = list(arguments, "verbs");
    let mut requests = Vec::new();
    for group in groups {
        for resource in &resources {
            requests.extend(verbs.iter().take(MAX_REQUESTS.saturating_sub(requests.len())).map(|verb| Request {
                namespace: Some(UNKNOWN.into()),
                group: if group == "core" { "" } else { group }.into(),
                resource: (*resource).into(),
                name: Some(UNKNOWN.into()),
                verb: (*verb).into(),
            }));
        }
    }
    requests
}

/// The items of `name=a;b` or `name={a,b}`.
fn list<'a>(arguments: &'a str, name: &str) -> Vec<&'a str> {
    let mut starts = arguments.match_indices(name).map(|(start, _)| &arguments[start + name.len()..]);
    let Some(rest) = starts.find_map(|rest| rest.strip_prefix('=')).map(str::trim_start) else { return Vec::new() };
    let value = match rest.strip_prefix('{') {
        Some(braced) => braced.split('}').next(),
        None => rest.split([',', ' ']).next(),
    };
    let items = value.unwrap_or_default().split([';', ',']).map(str::trim).filter(|item| !item.is_empty());
    items.map(|item| item.trim_matches(['"', '`'])).collect()
}
