//! The logins that the user has given Helm and Docker. None comes from the repository's Secrets.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::Value as Json;

use super::address::Address;
use crate::app::program;
use crate::base::base64;
use crate::base::source::File;
use crate::base::yaml::{self, Node};

/// Docker's user name for a password that is a refresh token.
const TOKEN_USER: &str = "<token>";
/// Docker keeps the login of its own registry under this name.
const DOCKER_HUB: &str = "https://index.docker.io/v1/";

/// A user and a password. This type has no `Debug`, so that it cannot end up in a message.
#[derive(Clone)]
pub struct Login {
    pub user: String,
    pub password: String,
}

impl Login {
    fn new(user: &str, password: &str) -> Login {
        Login { user: user.to_owned(), password: password.to_owned() }
    }

    /// Reads `user:password` in base64.
    fn decode(encoded: &str) -> Option<Login> {
        let decoded = String::from_utf8(base64::decode(encoded)?).ok()?;
        let (user, password) = decoded.split_once(':')?;
        Some(Login::new(user, password))
    }

    pub fn header(&self) -> String {
        format!("Basic {}", base64::encode(format!("{}:{}", self.user, self.password)))
    }

    pub fn refresh_token(&self) -> Option<&str> {
        (self.user == TOKEN_USER).then_some(&self.password)
    }
}

/// A chart repository that `helm repo add` has recorded.
pub struct Repository {
    pub name: String,
    pub url: Address,
    pub ca_file: Option<String>,
    pub cert_file: Option<String>,
    pub key_file: Option<String>,
    pub skips_verification: bool,
}

#[derive(Default)]
pub struct Credentials {
    pub repositories: Vec<Repository>,
    /// Helm's file of registry logins, then Docker's.
    registries: Vec<Json>,
    /// One sentence for each file that is there and cannot be used. It quotes nothing from the file.
    pub complaints: Vec<String>,
}

impl Credentials {
    pub fn of_user() -> Credentials {
        let mut all = Credentials::default();
        if let Some(file) = helm_file("HELM_REPOSITORY_CONFIG", "repositories.yaml")
            && let Some(root) = all.read(&file, |text| yaml::own_file(&File::detached(text)).ok())
        {
            all.repositories = root["repositories"].items().iter().filter_map(repository).collect();
        }
        let files = [helm_file("HELM_REGISTRY_CONFIG", "registry/config.json"), docker_file()];
        for file in files.iter().flatten() {
            let config = all.read(file, |text| serde_json::from_str(text).ok());
            all.registries.extend(config);
        }
        all
    }

    fn read<T>(&mut self, file: &Path, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
        let text = std::fs::read_to_string(file);
        let is_empty = text.as_ref().map_or(!file.exists(), |text| text.trim().is_empty());
        let parsed = text.ok().and_then(|text| parse(&text));
        if parsed.is_none() && !is_empty {
            self.complaints.push(format!("{} cannot be read, so its logins are not used", file.display()));
        }
        parsed
    }

    /// The repository on the same server that `url` lies in, or else any there.
    pub fn repository_at(&self, url: &Address) -> Option<&Repository> {
        let near = self.repositories.iter().filter(|known| known.url.origin() == url.origin());
        near.max_by_key(|known| known.holds(url).then(|| known.url.to_string().len()))
    }

    /// The login for a registry, whose host and port are `authority`.
    pub fn of_registry(&self, authority: &str, timeout: Duration) -> Option<Login> {
        let server = server_name(authority);
        self.registries.iter().find_map(|config| {
            let helper = entry_for(&config["credHelpers"], &server).unwrap_or(&config["credsStore"]);
            let from_helper = non_empty(helper).and_then(|name| ask_helper(name, &server, timeout));
            from_helper.or_else(|| stored(entry_for(&config["auths"], &server)?))
        })
    }
}

impl Repository {
    pub fn holds(&self, url: &Address) -> bool {
        format!("{url}/").starts_with(&format!("{}/", self.url.to_string().trim_end_matches('/')))
    }
}

fn path_variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// The path of one of Helm's files: the value of `variable`, or else `name` in Helm's config directory.
fn helm_file(variable: &str, name: &str) -> Option<PathBuf> {
    path_variable(variable).or_else(|| Some(helm_directory()?.join(name)))
}

fn helm_directory() -> Option<PathBuf> {
    if let Some(directory) = path_variable("HELM_CONFIG_HOME") {
        return Some(directory);
    }
    let config_home = path_variable("XDG_CONFIG_HOME").or_else(|| match std::env::consts::OS {
        "windows" => path_variable("APPDATA"),
        "macos" => Some(std::env::home_dir()?.join("Library/Preferences")),
        _ => Some(std::env::home_dir()?.join(".config")),
    });
    Some(config_home?.join("helm"))
}

fn docker_file() -> Option<PathBuf> {
    let directory = path_variable("DOCKER_CONFIG").or_else(|| Some(std::env::home_dir()?.join(".docker")));
    Some(directory?.join("config.json"))
}

/// The name under which Docker keeps a registry's login. `key` is a host or a URL.
fn server_name(key: &str) -> String {
    let without_scheme = key.split_once("://").map_or(key, |(_, rest)| rest);
    let host = without_scheme.split('/').next().unwrap_or_default().to_lowercase();
    match host.as_str() {
        "docker.io" | "index.docker.io" | "registry-1.docker.io" => DOCKER_HUB.to_owned(),
        _ => host,
    }
}

fn entry_for<'a>(map: &'a Json, server: &str) -> Option<&'a Json> {
    map.as_object()?.iter().find(|(key, _)| server_name(key) == server).map(|(_, entry)| entry)
}

fn non_empty(value: &Json) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

/// Reads an entry of Helm's `repositories.yaml`.
fn repository(entry: &Node) -> Option<Repository> {
    let mut url = Address::parse(entry["url"].text()).ok()?;
    if let Some(user) = entry["username"].non_empty() {
        url.login = Some(Login::new(user, entry["password"].text()));
    }
    Some(Repository {
        name: entry["name"].text().to_owned(),
        url,
        ca_file: entry["caFile"].non_empty().map(str::to_owned),
        cert_file: entry["certFile"].non_empty().map(str::to_owned),
        key_file: entry["keyFile"].non_empty().map(str::to_owned),
        skips_verification: entry["insecure_skip_tls_verify"].is_true(),
    })
}

/// Reads an entry under `auths` in Docker's `config.json`.
fn stored(entry: &Json) -> Option<Login> {
    if let Some(token) = non_empty(&entry["identitytoken"]) {
        return Some(Login::new(TOKEN_USER, token));
    }
    let encoded = non_empty(&entry["auth"]).and_then(Login::decode);
    encoded.or_else(|| Some(Login::new(non_empty(&entry["username"])?, non_empty(&entry["password"])?)))
}

/// A helper fails for a registry that it has no login for, and the registry may need none.
fn ask_helper(name: &str, server: &str, timeout: Duration) -> Option<Login> {
    let mut command = Command::new(format!("docker-credential-{name}"));
    let output = program::run(command.arg("get"), server.as_bytes(), Some(timeout)).ok()?;
    let answer: Json = serde_json::from_slice(&output).ok()?;
    Some(Login::new(answer["Username"].as_str()?, answer["Secret"].as_str()?))
}
