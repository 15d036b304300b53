//! A policy's page, in the same form as the pages of the other rules.

use super::Policy;
use crate::base::yaml::{self, Layout, Node};

impl Policy {
    /// The first sentence of its description, or else its message.
    pub fn summary(&self) -> String {
        let text = self.node["description"].non_empty().unwrap_or(self.node["message"].text()).trim();
        let first = text.split("\n\n").next().unwrap_or(text).replace('\n', " ");
        first.find(". ").map_or(first.clone(), |end| first[..=end].to_owned())
    }

    /// Markdown.
    pub fn page(&self) -> &str {
        self.page.get_or_init(|| {
            let mut page = format!("# {}\n\n{}\n\nSeverity: {}\n", self.name, self.summary(), self.severity.name());
            for section in self.sections() {
                page.extend(["\n", section.trim(), "\n"]);
            }
            page
        })
    }

    /// What follows the severity.
    fn sections(&self) -> Vec<String> {
        let mut sections = Vec::new();
        if let Some(pack) = self.pack {
            sections.push(format!(
                "Pack: {pack}. It is off until the config names the pack under `policies`, or this rule under `rules`."
            ));
        }
        let after_summary = self.node["description"].text().trim().get(self.summary().len()..);
        if let Some(details) = after_summary.filter(|details| !details.is_empty()) {
            sections.push(details.to_owned());
        }
        if let Some(help) = self.node["help"].non_empty() {
            sections.push(format!("To fix it: {help}"));
        }
        for (key, heading) in [("when", "Only if"), ("each", "For each item of"), ("expression", "It must hold that")] {
            if let Some(expression) = self.node[key].non_empty() {
                sections.push(format!("{heading}:\n\n```cel\n{}\n```", expression.trim_end()));
            }
        }
        for (key, heading) in [("invalid", "Example"), ("valid", "Fix")] {
            if let Some(example) = self.node["examples"][key].items().first() {
                sections.push(format!("## {heading}\n\n```yaml\n{}```", as_documents(example)));
            }
        }
        sections
    }
}

/// An example is one object, or a list of objects.
fn as_documents(example: &Node) -> String {
    let objects = example.as_list().unwrap_or(std::slice::from_ref(example));
    objects.iter().map(|object| yaml::emit(object, Layout::Pretty)).collect::<Vec<_>>().join("---\n")
}
