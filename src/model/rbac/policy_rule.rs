//! A typed view of one item of a role's `rules`.

use crate::base::yaml::Node;

#[derive(Clone, Copy)]
pub struct PolicyRule<'a>(pub &'a Node);

impl<'a> PolicyRule<'a> {
    pub fn verbs(self) -> impl Iterator<Item = &'a str> + Clone {
        self.texts("verbs")
    }

    pub fn api_groups(self) -> impl Iterator<Item = &'a str> + Clone {
        self.texts("apiGroups")
    }

    pub fn resources(self) -> impl Iterator<Item = &'a str> + Clone {
        self.texts("resources")
    }

    /// A rule that lists none is for all names.
    pub fn resource_names(self) -> impl Iterator<Item = &'a str> + Clone {
        self.texts("resourceNames")
    }

    pub fn non_resource_urls(self) -> impl Iterator<Item = &'a str> + Clone {
        self.texts("nonResourceURLs")
    }

    fn texts(self, field: &'static str) -> impl Iterator<Item = &'a str> + Clone {
        self.0[field].items().iter().map(Node::text)
    }
}
