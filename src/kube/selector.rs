//! Label selectors in their text form: `app=web,tier in (a,b),!legacy`.

use std::fmt;

use super::format::Format;
use super::is_placeholder;
use crate::base::yaml::Node;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Selector(Vec<Requirement>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Requirement {
    key: String,
    test: Test,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Test {
    In(Vec<String>),
    NotIn(Vec<String>),
    Exists,
    Missing,
    Greater(i64),
    Less(i64),
}

impl Selector {
    pub fn parse(text: &str) -> Result<Selector, String> {
        if text.trim().is_empty() {
            return Ok(Selector::default());
        }
        let mut depth = 0;
        let parts = text.split(|c| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            c == ',' && depth == 0
        });
        let requirements = parts
            .map(str::trim)
            .map(|part| Requirement::parse(part).ok_or_else(|| format!("`{part}` is not a valid selector")));
        requirements.collect::<Result<_, _>>().map(Selector)
    }

    /// Reads a selector with `matchLabels` and `matchExpressions`.
    pub fn from_node(selector: &Node) -> Selector {
        let labels = selector["matchLabels"].entries().iter().map(|label| Requirement {
            key: label.key.to_string(),
            test: Test::In(vec![label.value.text().to_owned()]),
        });
        let expressions = selector["matchExpressions"].items().iter().map(|expression| {
            let values = expression["values"].items().iter().map(|value| value.text().to_owned()).collect();
            let test = match expression["operator"].text() {
                "NotIn" => Test::NotIn(values),
                "Exists" => Test::Exists,
                "DoesNotExist" => Test::Missing,
                _ => Test::In(values),
            };
            Requirement { key: expression["key"].text().to_owned(), test }
        });
        Selector(labels.chain(expressions).collect())
    }

    /// Whether it matches everything.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The labels that whatever it matches must have, each as a key and a value.
    pub fn required_labels(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().filter_map(|requirement| match &requirement.test {
            Test::In(values) if values.len() == 1 => Some((requirement.key.as_str(), values[0].as_str())),
            _ => None,
        })
    }

    /// The values that its labels may have.
    pub fn mentioned_values(&self) -> impl Iterator<Item = &str> {
        let lists = self.0.iter().filter_map(|it| if let Test::In(values) = &it.test { Some(values) } else { None });
        lists.flatten().map(String::as_str)
    }

    /// The requirements for whose keys `rename` gives a new one.
    pub fn with_keys(&self, rename: impl Fn(&str) -> Option<&str>) -> Selector {
        let renamed =
            |old: &Requirement| Some(Requirement { key: rename(&old.key)?.to_owned(), test: old.test.clone() });
        Selector(self.0.iter().filter_map(renamed).collect())
    }

    /// `labels` is a map, or anything else for no labels.
    pub fn matches(&self, labels: &Node) -> bool {
        self.0.iter().all(|requirement| requirement.holds(labels))
    }

    /// Like [`Selector::matches`]. None if that depends on a placeholder, or on a label that is not known.
    pub fn decide(&self, labels: &Node, is_known: impl Fn(&str) -> bool) -> Option<bool> {
        let mut verdict = Some(true);
        for requirement in &self.0 {
            if !is_known(&requirement.key) || requirement.depends_on_placeholder(labels) {
                verdict = None;
            } else if !requirement.holds(labels) {
                return Some(false);
            }
        }
        verdict
    }
}

/// The text form, which [`Selector::parse`] reads.
impl fmt::Display for Selector {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let parts = self.0.iter().map(|Requirement { key, test }| match test {
            Test::In(values) if values.len() == 1 => format!("{key}={}", values[0]),
            Test::In(values) => format!("{key} in ({})", values.join(",")),
            Test::NotIn(values) => format!("{key} notin ({})", values.join(",")),
            Test::Exists => key.clone(),
            Test::Missing => format!("!{key}"),
            Test::Greater(bound) => format!("{key}>{bound}"),
            Test::Less(bound) => format!("{key}<{bound}"),
        });
        out.write_str(&parts.collect::<Vec<_>>().join(","))
    }
}

impl Requirement {
    fn depends_on_placeholder(&self, labels: &Node) -> bool {
        match (&self.test, labels.get(&self.key)) {
            _ if is_placeholder(labels.text()) => true,
            (Test::In(values) | Test::NotIn(values), Some(label)) => {
                is_placeholder(label.text()) || values.iter().any(|value| is_placeholder(value))
            }
            _ => false,
        }
    }

    fn holds(&self, labels: &Node) -> bool {
        let value = labels.get(&self.key).map(Node::text);
        match &self.test {
            Test::In(values) => values.iter().any(|wanted| Some(wanted.as_str()) == value),
            Test::NotIn(values) => values.iter().all(|unwanted| Some(unwanted.as_str()) != value),
            Test::Exists => value.is_some(),
            Test::Missing => value.is_none(),
            Test::Greater(bound) => value.and_then(parse_number).is_some_and(|number| number > *bound),
            Test::Less(bound) => value.and_then(parse_number).is_some_and(|number| number < *bound),
        }
    }

    fn parse(text: &str) -> Option<Requirement> {
        if let Some(key) = text.strip_prefix('!') {
            return Format::QualifiedName
                .takes(key.trim())
                .then(|| Requirement { key: key.trim().to_owned(), test: Test::Missing });
        }
        let (key, rest) = text.split_at(text.find([' ', '=', '!', '<', '>', '(']).unwrap_or(text.len()));
        let rest = rest.trim();
        let operator =
            ["==", "!=", "=", ">", "<", "in", "notin", ""].into_iter().find(|operator| rest.starts_with(operator))?;
        let test = match (operator, &rest[operator.len()..]) {
            ("==" | "=", value) => Test::In(parse_values(value)?),
            ("!=", value) => Test::NotIn(parse_values(value)?),
            (">", bound) => Test::Greater(bound.trim().parse().ok()?),
            ("<", bound) => Test::Less(bound.trim().parse().ok()?),
            ("in", list) => Test::In(parse_set(list)?),
            ("notin", list) => Test::NotIn(parse_set(list)?),
            (_, "") => Test::Exists,
            _ => return None,
        };
        Format::QualifiedName.takes(key).then(|| Requirement { key: key.to_owned(), test })
    }
}

fn parse_number(text: &str) -> Option<i64> {
    text.parse().ok()
}

/// Reads `a,b`. None if one of the values is not a valid value of a label.
fn parse_values(list: &str) -> Option<Vec<String>> {
    list.split(',').map(str::trim).map(|value| Format::LabelValue.takes(value).then(|| value.to_owned())).collect()
}

/// Reads `(a,b)`.
fn parse_set(text: &str) -> Option<Vec<String>> {
    parse_values(text.trim().strip_prefix('(')?.strip_suffix(')')?)
}

#[cfg(test)]
mod tests {
    use super::Selector;
    use crate::testing::node;

    #[test]
    fn every_operator() {
        let labels = node("{app: web, a.io/rank: '3'}");
        let matches = |text| Selector::parse(text).unwrap().matches(&labels);
        for text in ["", "app", "app = web", "app in (db, web),!old", "old notin (x)", "old!=x", "a.io/rank>2"] {
            assert!(matches(text), "{text}");
            let selector = Selector::parse(text).unwrap();
            assert_eq!(Selector::parse(&selector.to_string()), Ok(selector));
        }
        for text in ["old", "!app", "app==db", "app notin (web)", "app=web,a.io/rank<3"] {
            assert!(!matches(text), "{text}");
        }
        for text in ["app: web", "app in web", "app=a b", "a,,b"] {
            assert!(Selector::parse(text).is_err(), "{text}");
        }
    }
}
