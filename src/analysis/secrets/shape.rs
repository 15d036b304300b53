//! Recognises Secrets, their private fields and the keys of credentials, also where they have typos.

use crate::base::yaml::{Entry, Node};

/// The fields of a Secret that may be shown. All others are hidden, so a misspelt `data` is too.
const PUBLIC_FIELDS: [&str; 5] = ["apiVersion", "kind", "metadata", "type", "immutable"];
/// Anything else in a Secret's metadata may be a value that is indented too far.
const PUBLIC_METADATA: [&str; 7] =
    ["name", "generateName", "namespace", "labels", "annotations", "finalizers", "ownerReferences"];
/// This annotation repeats the whole object.
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
/// How the keys of credentials end, in lower case and without separators.
const CREDENTIALS: [&str; 11] = [
    "password",
    "passwd",
    "passphrase",
    "token",
    "apikey",
    "accesskey",
    "privatekey",
    "encryptionkey",
    "licensekey",
    "clientsecret",
    "sharedsecret",
];

/// Whether `word` is `wanted`, apart from case and one typo, or two in a long word.
pub fn resembles(word: &str, wanted: &str) -> bool {
    let typos = if wanted.len() > 9 { 2 } else { 1 };
    let mut foreign = word.bytes().filter(|byte| !wanted.bytes().any(|known| known.eq_ignore_ascii_case(byte)));
    // The first two tests only spare most words the third.
    word.len().abs_diff(wanted.len()) <= typos
        && foreign.nth(typos).is_none()
        && strsim::osa_distance(&word.to_lowercase(), &wanted.to_lowercase()) <= typos
}

pub fn is_data_field(key: &str) -> bool {
    resembles(key, "data") || resembles(key, "stringData")
}

/// Whether a key such as `adminPassword` or `API_TOKEN` names a credential.
pub fn is_credential(key: &str) -> bool {
    let letters: String = key.chars().filter(char::is_ascii_alphabetic).map(|c| c.to_ascii_lowercase()).collect();
    let is_misspelt_password = letters.starts_with('p') && resembles(&letters, "password");
    CREDENTIALS.iter().any(|ending| letters.ends_with(ending)) || is_misspelt_password
}

/// Whether a scalar can be a credential. A switch such as `usePassword: true` cannot.
pub fn has_content(scalar: &Node) -> bool {
    scalar.non_empty().is_some() && scalar.as_bool().is_none()
}

/// Also if its kind is misspelt or missing. A reference to a Secret is none.
pub fn is_secret(node: &Node) -> bool {
    let kind = node["kind"].text();
    if resembles(kind, "Secret") {
        return node.keys().any(|key| is_data_field(key) || resembles(key, "metadata"));
    }
    // A schema describes `stringData` with a map that has a `type`.
    if node.get("stringData").is_some_and(|data| data["type"].text() != "object") {
        return true;
    }
    let is_core_object =
        node["apiVersion"].text() == "v1" || (kind.is_empty() && node["metadata"].get("name").is_some());
    is_core_object && node.get("data").is_some() && !resembles(kind, "ConfigMap")
}

/// Whether this field of `parent` holds a Secret's values. The Secret may lie inside another object.
pub fn is_private(parent: &Node, field: &str) -> bool {
    field == LAST_APPLIED || (!PUBLIC_FIELDS.contains(&field) && is_secret(parent))
}

/// The entries of a Secret that hold its values.
pub fn private_entries(secret: &Node) -> impl Iterator<Item = &Entry> {
    let metadata = &secret["metadata"];
    let own = secret.entries().iter().filter(|entry| !PUBLIC_FIELDS.contains(&entry.key.as_str()));
    let misplaced = metadata.entries().iter().filter(|entry| !PUBLIC_METADATA.contains(&entry.key.as_str()));
    let stamps = ["labels", "annotations"].into_iter().flat_map(|field| metadata[field].entries());
    let among_stamps = stamps.filter(|entry| entry.key == LAST_APPLIED || entry.value.as_scalar().is_none());
    own.chain(misplaced).chain(among_stamps)
}

/// Where in a private key a value starts that a missing space or `=` has put there, as in `{password:abc}`.
pub fn secret_part_of_key(key: &str) -> Option<usize> {
    if key.contains("${") || key == LAST_APPLIED || key == "<<" || key == "$patch" {
        return None;
    }
    let separator = key.find(|c: char| !c.is_ascii_alphanumeric() && !"-_./".contains(c))?;
    Some(if key[separator..].starts_with([':', '=', ' ']) { separator + 1 } else { 0 })
}

/// Visits each scalar of a chart's values that stands under the key of a credential.
pub fn credentials<'a>(values: &'a Node, visit: &mut impl FnMut(&'a Node)) {
    values.walk(&mut |node| {
        for entry in node.entries() {
            // Parameters and environment variables are written as `{name: …, value: …}`.
            let key = if entry.key == "value" { node["name"].text() } else { &entry.key };
            if has_content(&entry.value) && is_credential(key) {
                visit(&entry.value);
            }
        }
    });
}
