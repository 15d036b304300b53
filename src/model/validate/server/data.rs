//! ConfigMaps and Secrets. No value of theirs is ever put into a message.

use super::field::Field;
use super::metadata;
use crate::base::base64;
use crate::base::placeholder;
use crate::kube;
use crate::kube::format::Format;

const MAX_BYTES: usize = 1 << 20;

pub fn config_map(map: Field) {
    let plain = map.get("data");
    let encoded = map.get("binaryData");
    contents(plain, encoded);
    for (value, other) in encoded.entries().filter_map(|(key, value)| Some((value, plain.entry(key)?))) {
        value.conflicts("is in `data` too", other, "also here");
    }
}

pub fn secret(secret: Field) {
    let plain = secret.get("stringData");
    let encoded = secret.get("data");
    contents(plain, encoded);
    let has_unknown_key = plain.entries().chain(encoded.entries()).any(|(key, _)| kube::is_placeholder(key));
    if !plain.is_transparent() || !encoded.is_transparent() || has_unknown_key {
        return;
    }
    match secret.get("type").text().and_then(|name| name.strip_prefix("kubernetes.io/")) {
        Some("tls") => {
            require_key(secret, "tls.crt");
            require_key(secret, "tls.key");
        }
        Some("ssh-auth") => {
            if let Some(key) = require_key(secret, "ssh-privatekey") {
                key.required();
            }
        }
        Some("basic-auth") if value(secret, "password").is_none() => {
            require_key(secret, "username");
        }
        Some("service-account-token") => {
            secret.at("metadata.annotations").get("kubernetes.io/service-account.name").required();
        }
        Some("dockercfg") => docker_config(secret, ".dockercfg"),
        Some("dockerconfigjson") => docker_config(secret, ".dockerconfigjson"),
        _ => {}
    }
}

/// The value under a key. That in `stringData` replaces that in `data`.
fn value<'a>(secret: Field<'a>, key: &str) -> Option<Field<'a>> {
    secret.get("stringData").entry(key).or_else(|| secret.get("data").entry(key))
}

/// Returns the value under a key that the Secret's type requires, or rejects the Secret.
fn require_key<'a>(secret: Field<'a>, key: &'static str) -> Option<Field<'a>> {
    let found = value(secret, key);
    if found.is_none() && value(secret, placeholder::UNREAD).is_none() {
        let map = secret.get("stringData").present().unwrap_or(secret.get("data"));
        map.get(key).lacks_for("is required in a Secret of this type", secret.get("type"), "the type");
    }
    found
}

fn docker_config(secret: Field, key: &'static str) {
    let Some(config) = require_key(secret, key) else { return };
    let is_plain = secret.get("stringData").entry(key).is_some();
    let text = if is_plain { config.raw().map(str::to_owned) } else { config.raw().and_then(decode) };
    if let Some(text) = text
        && serde_json::from_str::<Option<serde_json::Map<_, _>>>(&text).is_err()
        && !config.passes_as_placeholder(&text)
    {
        config.reject_key("must be a JSON object");
    }
}

fn decode(text: &str) -> Option<String> {
    let bytes = base64::decode(&text.replace(['\r', '\n'], ""))?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

fn contents(plain: Field, encoded: Field) {
    let mut bytes = 0;
    for (map, is_encoded) in [(plain, false), (encoded, true)] {
        for (key, value) in map.entries() {
            metadata::key(key, value, Format::DataKey);
            let text = value.raw().filter(|text| !text.starts_with("ENC[")).unwrap_or("");
            bytes += if is_encoded { text.trim_end_matches(['=', '\n']).len() * 3 / 4 } else { text.len() };
        }
    }
    if bytes > MAX_BYTES {
        let map = if plain.is_filled() { plain } else { encoded };
        map.reject_key(format_args!("holds {bytes} bytes, and an object may hold at most {MAX_BYTES}"));
    }
}
