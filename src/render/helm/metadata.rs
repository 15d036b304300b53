//! `Chart.yaml`, read and checked as Helm does.
//!
//! See `pkg/chart/v2/metadata.go` of Helm 4.2.0.

use crate::base::diagnostic::{BuildError, BuildErrorKind, Finding};
use crate::base::source::Span;
use crate::base::yaml::{Kind, Node, format_float};
use crate::lang::go::semver::Version;

/// The fields that are plain strings, by the names that templates know them by.
const TEXT_FIELDS: [&str; 11] = [
    "APIVersion",
    "AppVersion",
    "Condition",
    "Description",
    "Home",
    "Icon",
    "KubeVersion",
    "Name",
    "Tags",
    "Type",
    "Version",
];

#[derive(Clone, Debug)]
pub struct Metadata {
    pub root: Node,
    pub texts: Vec<(&'static str, String)>,
    pub sources: Vec<String>,
    pub keywords: Vec<String>,
    /// Name, email and URL.
    pub maintainers: Vec<[String; 3]>,
    pub annotations: Option<Vec<(String, String)>>,
    pub dependencies: Vec<Dependency>,
}

/// An entry under `dependencies`.
#[derive(Clone, Debug)]
pub struct Dependency {
    pub name: String,
    /// A range of versions.
    pub version: String,
    pub repository: String,
    pub alias: Option<String>,
    pub span: Span,
    pub(super) condition: String,
    pub(super) condition_span: Span,
    pub(super) tags: Vec<String>,
    /// Paths in the dependency's values, each with the path in the parent's that it is copied to.
    pub(super) imports: Vec<(String, String)>,
}

impl Dependency {
    /// The key under which the parent chart holds this dependency's values.
    pub fn key(&self) -> &str {
        self.alias.as_deref().unwrap_or(&self.name)
    }

    fn read(node: &Node) -> Result<Dependency, BuildError> {
        let dependency = Dependency {
            name: text(field(map(node)?, "name"))?,
            version: text(field(node, "version"))?,
            repository: text(field(node, "repository"))?,
            alias: Some(text(field(node, "alias"))?).filter(|alias| !alias.is_empty()),
            span: node.span_of("name"),
            condition: text(field(node, "condition"))?,
            condition_span: field(node, "condition").span,
            tags: list(field(node, "tags"), text)?,
            imports: list(field(node, "import-values"), |item| Ok(import(item)))?,
        };
        if dependency.alias.as_deref().is_some_and(|alias| !is_valid_alias(alias)) {
            return Err(BuildErrorKind::Invalid
                .at(node.span_of("alias"), "an alias takes only letters, digits, `-` and `_`")
                .key("dependency-alias", &[]));
        }
        Ok(dependency)
    }
}

fn is_valid_alias(alias: &str) -> bool {
    alias.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

/// An item of `import-values`, as the path in the dependency and the path in the parent.
fn import(item: &Node) -> (String, String) {
    match item.as_str() {
        Some(name) => (format!("exports.{name}"), ".".to_owned()),
        None => (item["child"].text().to_owned(), item["parent"].text().to_owned()),
    }
}

fn maintainer(node: &Node) -> Result<[String; 3], BuildError> {
    Ok([text(field(map(node)?, "name"))?, text(field(node, "email"))?, text(field(node, "url"))?])
}

fn text_field(root: &Node, name: &'static str) -> Result<(&'static str, String), BuildError> {
    let text = text(field(root, name))?;
    Ok((name, if text.is_empty() && name == "APIVersion" { "v1".to_owned() } else { text }))
}

impl Metadata {
    /// `requirements` is the file in which charts of API version v1 list their dependencies.
    pub fn read(root: Node, requirements: &Node) -> Result<Metadata, BuildError> {
        let annotations = Some(field(map(&root)?, "annotations")).filter(|node| !node.is_null());
        let annotations = annotations.map(|node| {
            map(node)?.entries().iter().map(|entry| Ok((entry.key.to_string(), string(&entry.value)?))).collect()
        });
        let dependencies = requirements.get("dependencies").unwrap_or(field(&root, "dependencies"));

        let metadata = Metadata {
            texts: TEXT_FIELDS.into_iter().map(|name| text_field(&root, name)).collect::<Result<_, BuildError>>()?,
            sources: list(field(&root, "sources"), text)?,
            keywords: list(field(&root, "keywords"), text)?,
            maintainers: list(field(&root, "maintainers"), maintainer)?,
            annotations: annotations.transpose()?,
            dependencies: list(dependencies, Dependency::read)?,
            root,
        };
        metadata.check().map(|()| metadata)
    }

    /// One of [`TEXT_FIELDS`].
    pub fn text(&self, name: &str) -> &str {
        self.texts.iter().find(|(field, _)| *field == name).map_or("", |(_, text)| text)
    }

    pub fn span_of(&self, name: &str) -> Span {
        field(&self.root, name).span.or(Span { end: self.root.span.start, ..self.root.span })
    }

    fn refuse(&self, field: &str, code: &'static str, message: &str) -> Result<(), BuildError> {
        Err(BuildErrorKind::Invalid.at(self.span_of(field), message).key(code, &[]))
    }

    fn check(&self) -> Result<(), BuildError> {
        let name = self.text("Name");
        if matches!(name, "" | "." | "..") || name.contains('/') {
            return self.refuse("name", "chart-name", "a chart needs a `name`, which is not a path");
        }
        if Version::parse(self.text("Version")).is_none() {
            return self.refuse("version", "chart-version", "a chart needs a `version` such as 1.2.3");
        }
        if !matches!(self.text("Type"), "" | "application" | "library") {
            return self.refuse("type", "chart-type", "a chart's `type` is `application` or `library`");
        }
        if !matches!(self.text("APIVersion"), "v1" | "v2") {
            return self.refuse("apiVersion", "chart-api-version", "a chart's `apiVersion` is `v2` or `v1`");
        }
        let deprecated = field(&self.root, "deprecated");
        if !deprecated.is_null() && deprecated.as_bool().is_none() {
            return Err(mismatch(deprecated, "a boolean"));
        }
        let mut seen = rustc_hash::FxHashMap::default();
        for dependency in &self.dependencies {
            if let Some(first) = seen.insert(dependency.key(), dependency.span) {
                let finding =
                    Finding::error(dependency.span, format!("two dependencies are called `{}`", dependency.key()))
                        .key("duplicate-dependency", &[dependency.key()]);
                return Err(BuildErrorKind::Invalid
                    .with(finding.label(first, "first here").help("give one of them an `alias`")));
            }
        }
        Ok(())
    }
}

/// Go matches the names of fields in any case.
pub fn field<'a>(node: &'a Node, name: &str) -> &'a Node {
    let entry = node.entry(name).or_else(|| node.entries().iter().find(|entry| entry.key.eq_ignore_ascii_case(name)));
    entry.map_or(&node[name], |entry| &entry.value)
}

pub fn mismatch(node: &Node, wanted: &str) -> BuildError {
    BuildErrorKind::Invalid
        .at(node.span, format!("Helm needs {wanted} here, not {}", node.type_name()))
        .key("chart-field-type", &[])
}

pub fn map(node: &Node) -> Result<&Node, BuildError> {
    node.as_map().map(|_| node).ok_or_else(|| mismatch(node, "a map"))
}

fn list<T>(node: &Node, item: impl Fn(&Node) -> Result<T, BuildError>) -> Result<Vec<T>, BuildError> {
    if node.as_list().is_none() && !node.is_null() {
        return Err(mismatch(node, "a list"));
    }
    node.items().iter().map(item).collect()
}

/// A scalar as Go reads it into a string, by way of its type: `1.10` becomes "1.1".
pub fn string(node: &Node) -> Result<String, BuildError> {
    let scalar = node.as_scalar().ok_or_else(|| mismatch(node, "a string"))?;
    Ok(match (scalar.kind, scalar.as_float()) {
        (Kind::Null, _) => String::new(),
        (Kind::Float, Some(float)) => format_float((float as f32).to_string().parse().unwrap_or(float)),
        _ => scalar.canonical().into_owned(),
    })
}

fn text(node: &Node) -> Result<String, BuildError> {
    let spaced = string(node)?.replace(char::is_whitespace, " ");
    Ok(spaced.replace(char::is_control, ""))
}
