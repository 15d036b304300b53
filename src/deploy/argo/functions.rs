//! The Go templates of an ApplicationSet: Sprig's functions and five more (applicationset/utils/utils.go, 3.6).

use super::clusters::normalize;
use crate::base::placeholder::is_placeholder;
use crate::lang::template::{Dialect, MissingKey, Outcome, Value, function};

const ARGO_CD: Dialect = Dialect {
    tool: "Argo CD",
    functions: &[
        function("normalize", "s", |_, arguments| Ok(normalize_known(arguments[0].str()).into())),
        function("slugify", "aa*", |_, arguments| slugify(arguments)),
    ],
    lacks: &[
        "fromJsonArray",
        "fromToml",
        "getHostByName",
        "include",
        "lookup",
        "mustToToml",
        "mustToYaml",
        "required",
        "toToml",
        "toYamlPretty",
        "tpl",
    ],
    missing_key: MissingKey::Invalid,
    ..Dialect::HELM
};

pub static DEFAULT: Dialect = ARGO_CD;
pub static ZERO: Dialect = Dialect { missing_key: MissingKey::Zero, ..ARGO_CD };
pub static STRICT: Dialect = Dialect { missing_key: MissingKey::Error, ..ARGO_CD };

fn normalize_known(name: &str) -> String {
    if is_placeholder(name) { name.to_owned() } else { normalize(name) }
}

/// `slugify [LENGTH [KEEP_WORDS_WHOLE]] NAME`, after `SlugifyName` and `MakeLang` of gosimple/slug.
fn slugify(arguments: &[Value]) -> Outcome<Value> {
    let (name, options) = arguments.split_last().ok_or("`slugify` needs a name")?;
    if is_placeholder(name.as_text().map(|_| name.str()).ok_or("`slugify` needs a string")?) {
        return Ok(name.clone());
    }
    let length = options.first().map_or(Some(50), Value::as_int).and_then(|length| usize::try_from(length).ok());
    let length = length.ok_or("`slugify` needs a whole number as its length")?;
    let keeps_words_whole = options.get(1).is_none_or(Value::is_true);
    let mut name = normalize(name.str());
    if !keeps_words_whole {
        name.truncate(length);
    }
    let mut slug = Vec::from_iter(name.split(['-', '.']).filter(|word| !word.is_empty())).join("-");
    if length > 0 && slug.len() > length {
        slug.truncate(slug[..=length].rfind('-').unwrap_or(length));
    }
    Ok(slug.into())
}
