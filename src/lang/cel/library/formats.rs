//! Named formats: `format.dns1123Label().validate(name)`.

use super::{Function, Opaque, function, method, network, opaque, timestamp};
use crate::kube::format::Format as Name;
use crate::lang::cel::Type::{Format, Optional, String};
use crate::lang::cel::Value;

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
    "dns1123Label" => |text| Name::Label.takes(text),
    "dns1123Subdomain" => |text| Name::Subdomain.takes(text),
    "dns1035Label" => |text| Name::LetterLabel.takes(text),
    "dns1123LabelPrefix" => |text| is_prefix(text, Name::Label),
    "dns1123SubdomainPrefix" => |text| is_prefix(text, Name::Subdomain),
    "dns1035LabelPrefix" => |text| is_prefix(text, Name::LetterLabel),
    "qualifiedName" => |text| Name::QualifiedName.takes(text),
    "labelValue" => |text| Name::LabelValue.takes(text),
    "uri" => |text| network::url(text).is_some(),
    "uuid" => |text| crate::lang::go::regex::compile("^(?i)[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}$").is_some_and(|it| it.is_match(text)),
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

fn is_prefix(text: &str, name: Name) -> bool {
    let start = text.strip_suffix('-').filter(|start| !start.is_empty());
    start.map_or(name.takes(text), |start| name.takes(&format!("{start}a")))
}
