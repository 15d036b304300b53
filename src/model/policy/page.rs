//! A policy's page, in the form that other rules have theirs in.

use super::Policy;
use crate::base::yaml::{self, Layout};

impl Policy {
    /// The first sentence of its description, or else its message.
    pub fn summary(&self) -> String {
        let text = self.node["description"].non_empty().unwrap_or(self.node["message"].text()).trim();
        let first = text.split("\n\n").next().unwrap_or(text).replace('\n', " ");
        first.find(". ").map_or(first.clone(), |end| first[..=end].to_owned())
    }

    pub fn page(&self) -> String {
        let summary = self.summary();
        let mut page = format!("# {}\n\n{summary}\n\nSeverity: {}\n", self.name, self.severity.name());
        let mut add = |text: String| page.extend(["\n", text.trim(), "\n"]);
        if let Some(pack) = self.pack {
            add(format!(
                "Pack: {pack}. It is off until the config names the pack under `policies`, or this rule under `rules`."
            ));
        }
        let rest = self.node["description"].text().trim().get(summary.len()..).filter(|rest| !rest.is_empty());
        rest.into_iter().for_each(|rest| add(rest.to_owned()));
        self.node["help"].non_empty().into_iter().for_each(|help| add(format!("To fix it: {help}")));
        for (key, heading) in [("when", "Only if"), ("each", "For each item of"), ("expression", "It must hold that")] {
            let text = self.node[key].non_empty();
            text.into_iter().for_each(|text| add(format!("{heading}:\n\n```cel\n{}\n```", text.trim_end())));
        }
        for (key, heading) in [("invalid", "Example"), ("valid", "Fix")] {
            if let Some(example) = self.node["examples"][key].items().first() {
                let objects = example.as_list().unwrap_or(std::slice::from_ref(example)).iter();
                let documents: Vec<String> = objects.map(|object| yaml::emit(object, Layout::Pretty)).collect();
                add(format!("## {heading}\n\n```yaml\n{}```", documents.join("---\n")));
            }
        }
        page
    }
}
