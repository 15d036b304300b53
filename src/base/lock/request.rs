//! What a repository asks for from elsewhere, in the one spelling under which it is pinned.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Digest, Pin};
use crate::base::placeholder::is_unknown_source;
use crate::base::wording;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A packaged chart, from an HTTP repository or a registry.
    Chart,
    Git,
    /// An OCI artifact that holds a directory.
    Oci,
    File,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Kind::Chart => "chart",
            Kind::Git => "git",
            Kind::Oci => "oci",
            Kind::File => "file",
        }
    }

    pub fn is_directory(self) -> bool {
        matches!(self, Kind::Git | Kind::Oci)
    }
}

/// Which of a source's versions is meant.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub enum Select {
    /// The newest release of a chart, git's `HEAD`, or all there is of a file.
    #[default]
    Default,
    /// The version that is spelt so, or else the newest in this range.
    Version(String),
    Tag(String),
    Branch(String),
    Commit(String),
    /// Of an OCI manifest.
    Digest(String),
    /// Whichever of the others the server knows by this name, as in Argo CD and kustomize.
    Revision(String),
}

impl Select {
    /// `make` of the text, or the default if that is empty.
    pub fn or_default(make: fn(String) -> Select, text: &str) -> Select {
        if text.trim().is_empty() { Select::Default } else { make(text.trim().to_owned()) }
    }

    /// Its sort and its text.
    pub fn parts(&self) -> (&'static str, &str) {
        match self {
            Select::Default => ("", ""),
            Select::Version(text) => ("version", text),
            Select::Tag(text) => ("tag", text),
            Select::Branch(text) => ("branch", text),
            Select::Commit(text) => ("commit", text),
            Select::Digest(text) => ("digest", text),
            Select::Revision(text) => ("revision", text),
        }
    }
}

impl fmt::Display for Select {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (sort, text) = self.parts();
        if sort.is_empty() { Ok(()) } else { write!(f, "{sort} {text}") }
    }
}

impl TryFrom<String> for Select {
    type Error = String;

    fn try_from(written: String) -> Result<Select, String> {
        let (sort, text) = written.split_once(' ').unwrap_or_default();
        let all = [Select::Version, Select::Tag, Select::Branch, Select::Commit, Select::Digest, Select::Revision];
        let found = all.into_iter().map(|make| make(text.to_owned())).find(|select| select.parts().0 == sort);
        found.ok_or_else(|| format!("`{written}` is not of a form such as `version 1.x` or `branch main`"))
    }
}

/// Two requests that are equal share one pin. It holds no credential.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Request {
    pub kind: Kind,
    /// For a chart in a registry, its name is the last part.
    pub url: String,
    /// Of a chart in an HTTP repository.
    pub name: String,
    pub select: Select,
    /// A regular expression for the tags that a range may choose from.
    pub filter: String,
    /// The media type of an artifact's layer.
    pub layer: String,
}

impl Request {
    /// The URL, with the chart's name if that is not a part of it.
    pub fn subject(&self) -> String {
        if self.name.is_empty() { self.url.clone() } else { format!("{}/{}", self.url, self.name) }
    }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind.name(), self.subject())?;
        if self.select == Select::Default { Ok(()) } else { write!(f, ", {}", self.select) }
    }
}

/// The layer of an OCI manifest that a deployer takes. Of several requests for one chart, the least is obeyed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layer {
    /// Flux takes it for an OCIRepository without `layerSelector`, even if the chart is in another (`selectLayer` in
    /// internal/controller/ocirepository_controller.go of source-controller).
    First,
    MediaType(String),
    /// Helm takes the layer that has a chart's media type.
    Chart,
}

/// A request, with what it takes to reach its server.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FetchRequest {
    pub request: Request,
    /// The URL as the repository spells it, which may hold a credential.
    pub address: String,
    /// The registry may speak plain HTTP.
    pub is_insecure: bool,
    pub layer: Layer,
}

/// Each constructor gives None for what no download could answer, such as a URL with a variable in it.
impl FetchRequest {
    /// `repository` is a URL, or the `@name` under which the user's Helm knows one.
    pub fn chart(repository: &str, name: &str, select: Select) -> Option<FetchRequest> {
        let repository = repository.trim_end_matches('/');
        match repository.split_once(':').map_or("", |(scheme, _)| scheme) {
            "oci" if name.is_empty() => FetchRequest::new(Kind::Chart, repository, "", select),
            _ if name.is_empty() => None,
            "oci" => FetchRequest::new(Kind::Chart, &format!("{repository}/{name}"), "", select),
            "http" | "https" => FetchRequest::new(Kind::Chart, repository, name, select),
            _ => {
                let alias = repository.strip_prefix('@').or(repository.strip_prefix("alias:"))?;
                FetchRequest::new(Kind::Chart, &format!("@{alias}"), name, select)
            }
        }
    }

    pub fn git(url: &str, select: Select) -> Option<FetchRequest> {
        FetchRequest::new(Kind::Git, url.trim_end_matches('/'), "", select)
    }

    pub fn artifact(url: &str, select: Select) -> Option<FetchRequest> {
        FetchRequest::new(Kind::Oci, url.trim_end_matches('/'), "", select).filter(|_| url.starts_with("oci://"))
    }

    pub fn file(url: &str) -> Option<FetchRequest> {
        let is_web = url.starts_with("https://") || url.starts_with("http://");
        FetchRequest::new(Kind::File, url.split('#').next()?, "", Select::Default).filter(|_| is_web)
    }

    fn new(kind: Kind, address: &str, name: &str, select: Select) -> Option<FetchRequest> {
        if address.is_empty() || [address, name, select.parts().1].into_iter().any(is_unknown_source) {
            return None;
        }
        // A query may hold a token, and still tells two files apart.
        let url = match address.split_once('?') {
            Some((before, query)) => {
                format!("{}?{}", wording::without_credentials(before), &Digest::of(query.as_bytes()).hex()[..8])
            }
            None => wording::without_credentials(address),
        };
        let request = Request { kind, url, name: name.to_owned(), select, filter: String::new(), layer: String::new() };
        let layer = if kind == Kind::Chart { Layer::Chart } else { Layer::First };
        Some(FetchRequest { request, address: address.to_owned(), is_insecure: false, layer })
    }

    /// Whether the deployer would get what `pin` stands for. The pin may be of a layer that it does not take.
    pub fn accepts(&self, pin: &Pin) -> bool {
        self.layer != Layer::First || pin.layer_index == 0
    }
}
