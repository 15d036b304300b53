//! Named formats: `format.dns1123Label().validate(name)`.

use super::{Function, Opaque, function, method, network, opaque, timestamp};
use crate::cel::Type::{Format, Optional, String};
use crate::cel::Value;

macro_rules! formats {
    ($($name:literal => $test:expr,)*) => {
        const TESTS: &[(&str, fn(&str) -> bool)] = &[$(($name, $test),)*];

        pub const FUNCTIONS: &[Function] = &[
            $(function(concat!("format.", $name), &[], Format, |_, _| Ok(Opaque::Format($name).into())),)*
            function("format.named", &[String], Optional, |_, a| Ok(named(a[0].str()))),
            method("validate", &[Format, String], Optional, |_, a| Ok(validate(opaque!(Format, a[0]), a[1].str()))),
        ];
    };
}

formats! {
    "dns1123Label" => is_label,
    "dns1123Subdomain" => is_subdomain,
    "dns1035Label" => is_service_name,
    "dns1123LabelPrefix" => |text| is_prefix(text, is_label),
    "dns1123SubdomainPrefix" => |text| is_prefix(text, is_subdomain),
    "dns1035LabelPrefix" => |text| is_prefix(text, is_service_name),
    "qualifiedName" => |text| match text.split_once('/') {
        Some((prefix, name)) => is_subdomain(prefix) && is_name(name),
        None => is_name(text),
    },
    "labelValue" => |text| text.is_empty() || is_name(text),
    "uri" => |text| network::url(text).is_some(),
    "uuid" => |text| crate::template::go_regex("^(?i)[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}$").is_some_and(|it| it.is_match(text)),
    "byte" => |text| !text.is_empty() && data_encoding::BASE64.decode(text.as_bytes()).is_ok(),
    "date" => |text| timestamp(&format!("{text}T00:00:00Z")).is_some(),
    "datetime" => |text| timestamp(&text.to_uppercase()).is_some(),
}

fn named<'a>(name: &str) -> Value<'a> {
    Value::optional(TESTS.iter().find(|row| row.0 == name).map(|row| Opaque::Format(row.0).into()))
}

fn validate<'a>(name: &str, text: &str) -> Value<'a> {
    let is_valid = TESTS.iter().any(|(known, test)| *known == name && test(text));
    Value::optional((!is_valid).then(|| Value::list(vec![format!("does not have the format {name}").into()])))
}

/// Letters and digits, with `marks` between them.
fn is_word(text: &str, marks: &[char]) -> bool {
    !text.is_empty()
        && text.trim_matches(marks) == text
        && text.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(&c))
}

fn is_name(text: &str) -> bool {
    text.len() <= 63 && is_word(text, &['-', '_', '.'])
}

fn is_subdomain(text: &str) -> bool {
    text.len() <= 253 && !text.contains(char::is_uppercase) && text.split('.').all(|part| is_word(part, &['-']))
}

fn is_label(text: &str) -> bool {
    is_name(text) && is_subdomain(text) && !text.contains('.')
}

fn is_service_name(text: &str) -> bool {
    is_label(text) && text.starts_with(char::is_alphabetic)
}

fn is_prefix(text: &str, test: fn(&str) -> bool) -> bool {
    text.strip_suffix('-').filter(|start| !start.is_empty()).map_or(test(text), |start| test(&format!("{start}a")))
}
