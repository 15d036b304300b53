//! The flags, variables and mounted text that a container's program starts with.

use std::collections::BTreeMap;

use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::lang::shell::{UNKNOWN, Word};

pub struct Container<'a> {
    /// Without its tag and digest.
    pub image: &'a str,
    pub tag: &'a str,
    pub namespace: &'a str,
    /// Its command and arguments, with `$(NAME)` filled in.
    pub words: Vec<Word>,
    pub variables: &'a BTreeMap<String, Word>,
    /// Whether it may have more variables than those.
    pub has_open_environment: bool,
    pub mounted: Vec<&'a Node>,
}

/// One value of a flag or a variable.
pub struct Setting {
    pub name: String,
    pub text: String,
    pub span: Span,
}

/// The name of a container's image, and its tag.
pub fn image_of(container: &Node) -> (&str, &str) {
    let image = container["image"].text().split('@').next().unwrap_or("");
    image.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).unwrap_or((image, ""))
}

impl Container<'_> {
    pub fn has_kubeconfig(&self) -> bool {
        self.variables.contains_key("KUBECONFIG")
            || self.words.iter().any(|word| word.text.starts_with('-') && word.text.contains("kubeconfig"))
    }

    /// All that a `--flag` or a `$NAME` is given, split at commas. A switch has the value "true".
    pub fn values(&self, name: &str) -> Vec<Setting> {
        let given: Vec<(&str, Span)> = match name.strip_prefix('$') {
            Some(variable) => match self.variables.get(variable) {
                Some(word) => vec![(&word.text, word.span)],
                None => Vec::from_iter(self.has_open_environment.then_some((UNKNOWN, Span::NONE))),
            },
            None => (0..self.words.len()).filter_map(|position| self.flag_at(position, name)).collect(),
        };
        let items = given.into_iter().flat_map(|(text, span)| text.split(',').map(move |item| (item.trim(), span)));
        let settings = items.filter(|(item, _)| !item.is_empty());
        settings.map(|(item, span)| Setting { name: name.to_owned(), text: item.to_owned(), span }).collect()
    }

    /// The value of the word at `position`, if that is the flag. Go's flags take one dash or two.
    fn flag_at(&self, position: usize, flag: &str) -> Option<(&str, Span)> {
        let word = &self.words[position];
        let written = word.text.strip_prefix('-')?.trim_start_matches('-');
        let (name, attached) = written.split_once('=').map_or((written, None), |(name, value)| (name, Some(value)));
        if !name.eq_ignore_ascii_case(flag.trim_start_matches('-')) {
            return None;
        }
        let next = self.words.get(position + 1).map(|next| next.text.as_str()).filter(|next| !next.starts_with('-'));
        Some((attached.or(next).unwrap_or("true").trim_matches(['"', '\'']), word.span))
    }

    /// Whether a condition of `rules/tables/images.yaml` is known to hold.
    pub fn meets(&self, condition: &str) -> bool {
        condition.split('|').any(|test| match test.strip_prefix('!') {
            Some(opposite) => self.passes(opposite) == Some(false),
            None => self.passes(test) == Some(true),
        })
    }

    /// None if that is only known at run time.
    fn passes(&self, test: &str) -> Option<bool> {
        if !test.starts_with(['-', '$']) {
            let texts = self.words.iter().map(|word| word.text.as_str()).chain(self.mounted.iter().map(|it| it.text()));
            return Some(texts.flat_map(str::lines).any(|line| line.trim_start().starts_with(test)));
        }
        let (name, wanted) = test.split_once('=').map_or((test, None), |(name, value)| (name, Some(value)));
        let values = self.values(name);
        if values.iter().any(|value| value.text.contains(UNKNOWN) || value.text.contains('$')) {
            return None;
        }
        Some(values.iter().any(|value| match wanted {
            Some(wanted) => value.text.eq_ignore_ascii_case(wanted),
            None => value.text != "false",
        }))
    }
}
