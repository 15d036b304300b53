//! kustomize does something else than what a patch, an `images` entry or a replacement seems to say.

use super::events;
use crate::analysis::Analysis;
use crate::base::diagnostic::Finding;
use crate::project::Target;
use crate::render::patch::{Event, Quirk};
use crate::rules::{Check, Output, Rule};

pub const RULE: Rule =
    Rule { name: "patch/misread", page: include_str!("../../../rules/patch/misread.md"), check: Check::Local(check) };

fn check(_: &Analysis, target: &Target, output: &mut Output) {
    for event in events(target) {
        let Event::Quirk(quirk, span) = event.event else { continue };
        let object = &event.outcome.object;
        let warning = |message: String| Finding::warning(*span, message);
        let finding = match quirk {
            Quirk::NoLeadingSlash(path) => {
                warning(format!("kustomize drops the text before the first slash, and reads this path as {path}"))
                    .help("start the path with a slash")
            }
            Quirk::DashAsKey => warning(format!("this is a map in {object}, not a list, so `-` becomes a key"))
                .help("end the path in the name of the key"),
            Quirk::ReplaceAdded { key, near } => {
                warning(format!("{object} has no `{key}` here, and kustomize adds it instead of failing"))
                    .help(format!("did you mean `{near}`?"))
            }
            Quirk::NoValue => warning(format!("this operation has no `value`, so it sets null in {object}"))
                .help("give it a `value`, at the same indentation as `path`"),
            Quirk::DroppedNull(key) => warning(format!(
                "a strategic merge on {object} removes this bare `{key}:`, so the null never reaches Helm"
            ))
            .help(format!("write `{key}: null`")),
            Quirk::QuotesStuck { text, quoted } if !event.outcome.is_secret => {
                warning(format!("{text} becomes the string \"{text}\" in {object}"))
                    .label(*quoted, "its quotes stay")
                    .help("set it with a JSON patch, or quote it if a string is meant")
            }
            Quirk::Collapsed { list, name } => warning(format!(
                "`{name}` stands twice in the `{list}` of {object}, and a strategic merge keeps only the last"
            ))
            .help("remove one of them"),
            Quirk::Spread => warning(format!("kustomize added this key to {object} in several places, and changes it in all of them, selectors included")).help("set it with a JSON patch"),
            Quirk::LooseMatch { wanted, matched } => {
                warning(format!("`{wanted}` is a pattern here, and also matches `{matched}` in {object}"))
                    .help(format!("write `^{wanted}$`"))
            }
            Quirk::SuffixTwice(image) => {
                warning(format!("kustomize adds `tagSuffix` twice in {object}, which gives {image}"))
                    .help("use `newTag`")
            }
            _ => continue,
        };
        output.add(finding.cause("misread"));
    }
}
