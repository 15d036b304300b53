//! JSON 6902 and strategic merge, as kustomize applies them. Both keep origins, carry on past a
//! fault, and tell what they met as [`Event`]s.

pub mod json;
mod keyed;
pub mod strategic;
#[cfg(test)]
mod tests;

use smol_str::SmolStr;

use crate::base::source::Span;
use crate::base::yaml::Node;

/// Something that happened while a patch was applied to one object. Rules decide what it means.
#[derive(Clone, Debug)]
pub enum Event {
    /// A JSON patch's path leads nowhere. kustomize stops here.
    Unresolvable(Box<json::Unresolvable>),
    /// A JSON patch's `test` does not hold. kustomize stops here.
    FailedTest {
        path: Node,
        expected: Node,
        found: Node,
    },
    /// The patch has a list where the object has a map, or the like. kustomize stops here.
    Mismatch {
        field: SmolStr,
        patch: Node,
        found: Node,
    },
    /// `$patch` has a value that means nothing. kustomize stops here.
    UnknownDirective(Node),
    /// A `copy` was not made, because of its size.
    TooLarge(Span),
    /// A map or list was set whole over another.
    Replaced(Box<Replaced>),
    /// A keyed list gained an item. `siblings` are the names that it had.
    NewItem {
        list: SmolStr,
        item: Node,
        siblings: Vec<Node>,
    },
    /// An item without its merge key took other items with it.
    MissingMergeKey {
        list: SmolStr,
        key: SmolStr,
        item: Span,
        lost: Vec<SmolStr>,
    },
    Quirk(Quirk, Span),
}

impl Event {
    pub fn is_fatal(&self) -> bool {
        matches!(
            self,
            Event::Unresolvable(_)
                | Event::FailedTest { .. }
                | Event::Mismatch { .. }
                | Event::UnknownDirective(_)
                | Event::TooLarge(_)
        )
    }
}

#[derive(Clone, Debug)]
pub struct Replaced {
    pub by: Replacer,
    /// The path in a JSON patch, or the field's name in a strategic merge.
    pub field: SmolStr,
    pub span: Span,
    pub old: Node,
    /// The key that `old` stands under.
    pub old_span: Span,
    pub new: Node,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Replacer {
    Add,
    Replace,
    /// A strategic merge, on a list that has no merge key in this kind.
    Merge,
}

/// What kustomize does in silence, and is unlikely to be what was meant.
#[derive(Clone, Debug)]
pub enum Quirk {
    /// The text before the first slash is dropped, which leaves this path.
    NoLeadingSlash(String),
    /// `-` is a plain key on a map.
    DashAsKey,
    /// `replace` made a key that is not there, beside one that it resembles.
    ReplaceAdded { key: SmolStr, near: SmolStr },
    /// Without `value`, null is set.
    NoValue,
    /// Only the first YAML document of a JSON patch counts.
    ExtraDocument,
    /// Of two equal keys in a strategic merge, the first counts.
    RepeatedKey,
    /// Only one of the two sides gives this second merge key, so the patch's item is dropped.
    HalfKeyedItem { key: SmolStr },
    /// `$patch: replace` does nothing on a keyed item or on the root.
    IgnoredReplace,
    /// `[]` leaves a keyed list as it is.
    EmptyList,
    /// A directive that ends up in the output.
    DirectiveAsData(SmolStr),
    /// A null in a HelmRelease's values is removed by kustomize, and never reaches Helm.
    NullInValues(SmolStr),
    /// The object's bare `key:` in a HelmRelease's values is removed by any strategic merge.
    DroppedNull(SmolStr),
    /// A number or boolean turned into a string, because the value that it replaces is quoted.
    QuotesKept { text: SmolStr, quoted: Span },
    /// Items with this key stand twice in the object's list, and only the last is kept.
    Collapsed { list: SmolStr, name: SmolStr },
    /// A label that kustomize added in several places changes in all of them.
    SharedLabel,
    /// `[name=b]` is a pattern, and also matched this.
    LooseMatch { wanted: SmolStr, matched: SmolStr },
    /// `tagSuffix` is added twice, which gives this image.
    SuffixTwice(SmolStr),
}
