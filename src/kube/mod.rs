//! What Kubernetes itself knows: kinds, scopes, merge keys, selectors, quantities, and where pods are.

pub mod format;
pub mod kinds;
pub mod merge_keys;
pub mod pods;
pub mod quantity;
pub mod schema;
pub mod selector;
pub mod unrendered;

use crate::base::diagnostic::Subject;
use crate::base::yaml::Node;

/// "apps" and "v1" for "apps/v1". The core group is "".
pub fn split_api_version(api_version: &str) -> (&str, &str) {
    api_version.split_once('/').unwrap_or(("", api_version))
}

pub fn group(object: &Node) -> &str {
    split_api_version(object["apiVersion"].text()).0
}

/// The kind, namespace and name that an object states.
pub fn subject(object: &Node) -> Subject {
    let metadata = &object["metadata"];
    Subject::new(object["kind"].text(), metadata["namespace"].text(), metadata["name"].text())
}

/// "Deployment shop/web", or "Deployment web" without a namespace.
pub fn title(object: &Node) -> String {
    subject(object).to_string()
}

/// Whether some tool has yet to turn this text into a value: a variable from outside, an encrypted
/// value, a template. Nothing is concluded from such text.
pub fn is_placeholder(text: &str) -> bool {
    text.contains(['$', '{', '<', '[', '%', '_'])
        && ["${", "$(", "{{", "{%", "<path:", "ENC[", "__"].iter().any(|mark| text.contains(mark))
}

/// Whether it is one `${NAME}`, and nothing else.
pub fn is_variable(text: &str) -> bool {
    text.starts_with("${") && text.find('}') == Some(text.len() - 1)
}

/// Whether this is a name that a person means literally. Placeholders such as `<name>` and
/// `CHANGE_ME` are not, and could not be an object's name anyway.
pub fn is_literal_name(name: &str) -> bool {
    !name.is_empty()
        && !is_placeholder(name)
        && !name.contains(['<', '$', ' '])
        && name.chars().any(|c| !c.is_ascii_uppercase() && c != '_' && c != '-')
}

/// The rows of an embedded table, whose columns are separated by tabs. `-` is an empty column.
fn rows<const N: usize>(table: &'static str) -> impl Iterator<Item = [&'static str; N]> {
    table.lines().filter(|line| !line.starts_with('#')).map(|line| {
        let mut columns = line.split('\t').map(|column| if column == "-" { "" } else { column });
        std::array::from_fn(|_| columns.next().unwrap_or(""))
    })
}
