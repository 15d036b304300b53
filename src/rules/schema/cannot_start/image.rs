//! An image that is no valid reference.

use crate::base::diagnostic::{Finding, Severity};
use crate::base::yaml::Node;
use crate::kube::image::{self, Flaw};
use crate::kube::placeholder;
use crate::project::Target;
use crate::render::kustomize::EditKind;
use crate::rules::Output;

/// What build tools take for the name of a program, and replace with its image.
const BUILD_PREFIXES: [&str; 3] = ["ko://", "//", "@"];
const INVALID_IMAGE: &str = "the kubelet answers InvalidImageName";

/// An `images` entry for a base that is not available is judged by itself.
pub fn check_entries(target: &Target, output: &mut Output) {
    let edits = target.units.iter().flat_map(|unit| &unit.builds).flat_map(|facts| &facts.edits);
    for edit in edits.filter(|edit| edit.kind == EditKind::Image && edit.is_partial && edit.outcomes.is_empty()) {
        let name = &edit.selector["newName"];
        if let Some(flaw) = name.non_empty().and_then(flaw_of_literal) {
            let message = format!("the new name `{}` {}", name.text(), complaint(flaw));
            output.add(Finding::warning(name.span, message).key("new-name", &[name.text()]).note(INVALID_IMAGE));
        }
    }
}

pub fn invalid(container: &Node, is_final: bool, title: impl Fn() -> String) -> Option<Finding> {
    let node = &container["image"];
    let text = node.as_str()?;
    let flaw = flaw_of_literal(text)?;
    let is_left_blank = flaw == Flaw::EmptyPart && !text.contains("//");
    if is_left_blank && !is_final {
        return None;
    }
    let severity = if is_final { Severity::Error } else { Severity::Warning };
    let message = format!("the image `{text}` of {} {}", title(), complaint(flaw));
    Some(
        Finding::new(severity, node.span, message)
            .key("image", &[container["name"].text()])
            .cause(text)
            .note(INVALID_IMAGE),
    )
}

/// None for a text that a tool or a person has yet to replace. OpenShift's image triggers replace a blank.
fn flaw_of_literal(text: &str) -> Option<Flaw> {
    let flaw = image::flaw(text)?;
    let is_shouted = |part: &str| part.len() > 1 && part == part.to_uppercase() && part != part.to_lowercase();
    let is_stand_in = placeholder::is_unknown_name(text)
        || text.contains([' ', '%', '{', '(', '*', '#'])
        || !text.contains(|character: char| character.is_ascii_alphanumeric())
        || text.split(['/', ':', '@']).any(is_shouted)
        || BUILD_PREFIXES.iter().any(|prefix| text.starts_with(prefix));
    (!is_stand_in).then_some(flaw)
}

fn complaint(flaw: Flaw) -> &'static str {
    match flaw {
        Flaw::EmptyPart => "has an empty part",
        Flaw::TwoTags => "has two tags",
        Flaw::UpperCase => "has a capital letter in its path",
        Flaw::Name => "is no name of an image",
        Flaw::Tag => "has a tag that is not up to 128 letters, digits, `_`, `.` and `-`",
        Flaw::Digest => "has an invalid digest",
    }
}
