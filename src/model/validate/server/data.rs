//! ConfigMaps and Secrets. No value of theirs is ever put into a message.

use super::field::Field;
use super::metadata;
use crate::base::base64;
use crate::kube;
use crate::kube::format::Format;
use crate::kube::placeholder::is_unknown_name;

const MOST_BYTES: usize = 1 << 20;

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
    let kind = secret.get("type");
    let value = |key: &str| plain.entry(key).or_else(|| encoded.entry(key));
    let expect = |key: &'static str| {
        if value(key).is_none() {
            let place = if plain.is_present() { plain } else { encoded };
            place.get(key).lacks_for("is required in a Secret of this type", kind, "the type");
        }
    };
    match kind.text().and_then(|kind| kind.strip_prefix("kubernetes.io/")) {
        Some("tls") => ["tls.crt", "tls.key"].into_iter().for_each(expect),
        Some("ssh-auth") => value("ssh-privatekey").map_or_else(|| expect("ssh-privatekey"), |key| _ = key.required()),
        Some("basic-auth") if value("password").is_none() => expect("username"),
        Some("service-account-token") => {
            secret.at("metadata.annotations").get("kubernetes.io/service-account.name").required();
        }
        Some(kind @ ("dockerconfigjson" | "dockercfg")) => {
            let key = if kind == "dockercfg" { ".dockercfg" } else { ".dockerconfigjson" };
            expect(key);
            let text = match plain.entry(key) {
                Some(value) => value.raw().map(str::to_owned),
                None => encoded.entry(key).and_then(|value| decode(value.raw()?)),
            };
            if let Some((value, text)) = value(key).zip(text)
                && !is_unknown_name(&text)
                && serde_json::from_str::<Option<serde_json::Map<_, _>>>(&text).is_err()
            {
                value.reject_key("must be a JSON object");
            }
        }
        _ => {}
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
    if bytes > MOST_BYTES {
        let map = if plain.is_filled() { plain } else { encoded };
        map.reject_key(format_args!("holds {bytes} bytes, and an object may hold at most {MOST_BYTES}"));
    }
}
