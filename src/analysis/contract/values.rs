//! Reads, compares and quotes the values of settings.

use crate::base::yaml::Node;
use crate::kube::placeholder::is_filled_by_deployer;
use crate::model::Text;

const MAX_QUOTED_LENGTH: usize = 80;

/// The value, unless it is only known at run time.
pub fn known(text: &Text) -> Option<&Node> {
    // A document may have placeholders as data, but a single line is waiting for some tool.
    text.value.as_ref().filter(|value| !is_filled_by_deployer(value.text()) || value.text().trim_end().contains('\n'))
}

/// `5` and `"5"` are the same, since most places hold only text.
pub fn is_same(a: &Node, b: &Node) -> bool {
    a == b || a.as_str().zip(b.as_str()).is_some_and(|(a, b)| a.trim_end_matches('\n') == b.trim_end_matches('\n'))
}

/// The value in backticks, if it is short and cannot hold a password.
pub fn quoted(value: &Node, is_secret: bool) -> Option<String> {
    let text = value.as_str()?;
    let may_be_password = is_secret || text.contains('@') || text.contains("password");
    (!may_be_password && text.len() <= MAX_QUOTED_LENGTH && !text.contains('\n')).then(|| format!("`{text}`"))
}
