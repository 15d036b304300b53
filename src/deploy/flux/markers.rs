//! The comments that tell image-automation-controller which value to update.
//!
//! Their form is in internal/update/setters.go of image-automation-controller, at d36e2ea.

use std::sync::LazyLock;

use regex::Regex;

use crate::base::source::{File, Span};

const KEY: &str = "\"$imagepolicy\"";

/// `# {"$imagepolicy": "NAMESPACE:NAME:PART"}` after a value.
pub struct Marker<'a> {
    pub text: &'a str,
    pub span: Span,
}

impl<'a> Marker<'a> {
    /// The namespace and name of its ImagePolicy. None if the controller knows no marker of this form.
    pub fn policy(&self) -> Option<(&'a str, &'a str)> {
        match self.text.split(':').collect::<Vec<_>>()[..] {
            [namespace, name] | [namespace, name, "tag" | "name" | "digest"] => Some((namespace, name)),
            _ => None,
        }
    }
}

/// The markers of a file, without those in lines that are commented out.
pub fn image_markers(file: &File) -> Vec<Marker<'_>> {
    static MARKER: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = format!(r#"(?m)^ *[^# \r\n][^#\n]* # *\{{ *{} *: *"([^"\n]*)" *\}}"#, regex::escape(KEY));
        Regex::new(&pattern).expect("the pattern is valid")
    });
    if !file.text.contains(KEY) {
        return Vec::new();
    }
    let names = MARKER.captures_iter(&file.text).filter_map(|captures| captures.get(1));
    names.map(|name| Marker { text: name.as_str(), span: file.span(name.range()) }).collect()
}
