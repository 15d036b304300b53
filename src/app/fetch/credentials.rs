//! The logins that the user has given Helm and Docker. None comes from the repository's Secrets.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use data_encoding::BASE64;
use serde_json::Value as Json;

use super::address::Address;
use super::program;
use crate::base::source::File;
use crate::base::yaml::{self, Node};

/// Docker's user name for a password that is a refresh token.
const TOKEN_USER: &str = "<token>";
/// Docker keeps the login of its own registry under this name.
const DOCKER_HUB: &str = "https://index.docker.io/v1/";

/// It has no `Debug`, so that it cannot end up in a message.
#[derive(Clone)]
pub struct Login {
    pub user: String,
    pub password: String,
}

impl Login {
    pub fn header(&self) -> String {
        format!("Basic {}", BASE64.encode(format!("{}:{}", self.user, self.password).as_bytes()))
    }

    pub fn refresh_token(&self) -> Option<&str> {
        (self.user == TOKEN_USER).then_some(&self.password)
    }
}

/// What `helm repo add` has noted.
pub struct Repository {
    pub name: String,
    pub url: Address,
    pub ca_file: String,
    pub cert_file: String,
    pub key_file: String,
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
        let variable = |name: &str| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let platform = || match std::env::consts::OS {
            "windows" => variable("APPDATA"),
            "macos" => Some(std::env::home_dir()?.join("Library/Preferences")),
            _ => Some(std::env::home_dir()?.join(".config")),
        };
        let helm =
            variable("HELM_CONFIG_HOME").or_else(|| Some(variable("XDG_CONFIG_HOME").or_else(platform)?.join("helm")));
        let of_helm = |name: &str, file: &str| variable(name).or_else(|| Some(helm.as_ref()?.join(file)));
        let docker = variable("DOCKER_CONFIG").or_else(|| Some(std::env::home_dir()?.join(".docker")));

        let mut all = Credentials::default();
        let as_yaml = |text: &str| yaml::own_file(&File::detached(text)).ok();
        if let Some(root) = of_helm("HELM_REPOSITORY_CONFIG", "repositories.yaml").and_then(|it| all.read(&it, as_yaml))
        {
            all.repositories = root["repositories"].items().iter().filter_map(repository).collect();
        }
        let files = [of_helm("HELM_REGISTRY_CONFIG", "registry/config.json"), docker.map(|it| it.join("config.json"))];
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

    /// `authority` is a registry's host and port.
    pub fn of_registry(&self, authority: &str, timeout: Duration) -> Option<Login> {
        let host = |key: &str| {
            let host =
                key.split_once("://").map_or(key, |(_, rest)| rest).split('/').next().unwrap_or("").to_lowercase();
            if matches!(&*host, "docker.io" | "index.docker.io" | "registry-1.docker.io") {
                DOCKER_HUB.to_owned()
            } else {
                host
            }
        };
        let wanted = host(authority);
        self.registries.iter().find_map(|config| {
            let entry = |field: &str| Some(config[field].as_object()?.iter().find(|(key, _)| host(key) == wanted)?.1);
            let helper = entry("credHelpers").unwrap_or(&config["credsStore"]).as_str().filter(|name| !name.is_empty());
            helper.and_then(|name| ask_helper(name, &wanted, timeout)).or_else(|| stored(entry("auths")?))
        })
    }
}

impl Repository {
    pub fn holds(&self, url: &Address) -> bool {
        format!("{url}/").starts_with(&format!("{}/", self.url.to_string().trim_end_matches('/')))
    }
}

fn repository(entry: &Node) -> Option<Repository> {
    let text = |field: &str| entry[field].text().to_owned();
    let mut url = Address::parse(entry["url"].text()).ok()?;
    if entry["username"].non_empty().is_some() {
        url.login = Some(Login { user: text("username"), password: text("password") });
    }
    Some(Repository {
        name: text("name"),
        url,
        ca_file: text("caFile"),
        cert_file: text("certFile"),
        key_file: text("keyFile"),
        skips_verification: entry["insecure_skip_tls_verify"].is_true(),
    })
}

fn stored(entry: &Json) -> Option<Login> {
    let text = |field: &str| entry[field].as_str().filter(|text| !text.is_empty());
    let login = |user: &str, password: &str| Login { user: user.to_owned(), password: password.to_owned() };
    let encoded = || {
        let decoded = String::from_utf8(BASE64.decode(text("auth")?.as_bytes()).ok()?).ok()?;
        decoded.split_once(':').map(|(user, password)| login(user, password))
    };
    let token = text("identitytoken").map(|token| login(TOKEN_USER, token));
    token.or_else(encoded).or_else(|| Some(login(text("username")?, text("password")?)))
}

/// A helper fails for a registry that it has no login for, and the registry may need none.
fn ask_helper(name: &str, server: &str, timeout: Duration) -> Option<Login> {
    let mut command = Command::new(format!("docker-credential-{name}"));
    let answer: Json = serde_json::from_str(&program::text(command.arg("get"), server, timeout).ok()?).ok()?;
    Some(Login { user: answer["Username"].as_str()?.to_owned(), password: answer["Secret"].as_str()?.to_owned() })
}
