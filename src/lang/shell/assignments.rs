//! Follows what sets variables: assignments, declarations, `read` and arithmetic.

use std::sync::Arc;

use smol_str::SmolStr;

use super::expand::Fields;
use super::run::Shell;
use super::syntax::{Arithmetic, Assigned, Assignment, Declared, Keyword, RawWord};
use super::{Stream, Word};
use crate::base::source::{File, Span};

impl Shell<'_> {
    pub(super) fn assign(&mut self, file: &Arc<File>, assignment: &Assignment) {
        let Assignment { name, appends, value } = assignment;
        let former = self.variables.get(name).filter(|_| *appends).cloned();
        match value {
            Assigned::Word(word) => {
                let mut value = self.value(file, word);
                if let Some(last) = former.as_deref().and_then(<[Word]>::last) {
                    value = super::expand::concatenated(last.clone(), value);
                }
                self.set(name, value);
            }
            Assigned::Array(items) => {
                let mut values = former.map_or(Vec::new(), |all| all.to_vec());
                values.extend(self.words(file, items));
                self.set_all(name, values);
            }
            Assigned::Element(word) => {
                self.run_substitutions(file, word);
                self.set(name, Word::loose(Span::NONE));
            }
        }
    }

    /// Follows `export`, `local`, `unset` and the like.
    pub(super) fn declare(&mut self, file: &Arc<File>, keyword: Keyword, items: &[Declared]) {
        let mut is_local = matches!(keyword, Keyword::Local | Keyword::Declare);
        let mut attributes = String::new();
        for item in items {
            match item {
                Declared::Assignment(assignment) => {
                    if is_local {
                        self.locals.push(self.variables.save(&assignment.name));
                    }
                    self.assign(file, assignment);
                    self.apply_attributes(&assignment.name, &attributes);
                }
                Declared::Word(word) if keyword == Keyword::Unset && file.text[word.bytes.clone()].contains('[') => {
                    let element = self.value(file, word);
                    self.set(first_name(&element.text), Word::loose(element.span));
                }
                Declared::Word(word) => match word.as_bare() {
                    Some(flags) if flags.starts_with('-') => {
                        is_local &= !flags.contains('g');
                        attributes.push_str(flags);
                    }
                    Some(name) if !name.contains(super::UNKNOWN) => self.declare_name(keyword, name, is_local),
                    _ => self.declare_computed(file, word),
                },
            }
        }
    }

    /// `-i`, `-l` and `-u` change the value, and through `-n` the variable that the value names may change.
    fn apply_attributes(&mut self, name: &str, attributes: &str) {
        if attributes.contains('n')
            && let Some(referent) = self.variable(name).map(str::to_owned)
        {
            self.set(&referent, Word::loose(Span::NONE));
        }
        if attributes.contains(['i', 'l', 'u', 'n']) {
            self.set(name, Word::unknown(Span::NONE));
        }
    }

    fn declare_name(&mut self, keyword: Keyword, name: &str, is_local: bool) {
        if is_local {
            self.locals.push(self.variables.save(name));
        }
        match keyword {
            Keyword::Unset => self.set_all(name, Vec::new()),
            Keyword::Local => self.variables.set(name, self.unknown_value.clone()),
            Keyword::Declare | Keyword::Export => {}
        }
    }

    /// As in `export "$name=$value"`.
    fn declare_computed(&mut self, file: &Arc<File>, word: &RawWord) {
        let word = self.value(file, word);
        match word.text.split_once('=') {
            Some((name, value)) => self.set(name, Word::new(value, word.span)),
            None if !word.is_known() => self.forget_environment(),
            None => {}
        }
    }

    /// Follows `read`. The values that it sets are known only for `read -a NAME <<< TEXT`.
    pub(super) fn read(&mut self, arguments: &[Word], input: &Stream) {
        let (flags, names): (Vec<&Word>, Vec<&Word>) = arguments.iter().partition(|word| word.text.starts_with('-'));
        match (input, names.as_slice()) {
            (Stream::Text(line), [name])
                if flags.iter().any(|flag| flag.text.ends_with('a')) && !line.text.contains('\n') =>
            {
                let mut fields = Fields::default();
                fields.push_split(line, self.separators());
                self.set_all(&name.text, fields.finish());
            }
            _ => {
                for name in names {
                    self.set(&name.text, Word::unknown(name.span));
                }
            }
        }
    }

    /// Arithmetic is not worked out, but the commands inside it run.
    pub(super) fn arithmetic(&mut self, file: &Arc<File>, arithmetic: &Arithmetic) {
        self.run_substitutions(file, &arithmetic.text);
        self.forget(&arithmetic.assigned);
    }

    /// Follows `let`, each of whose arguments starts with the variable that it sets.
    pub(super) fn forget_first_names(&mut self, arguments: &[Word]) {
        for word in arguments {
            self.set(first_name(&word.text), Word::unknown(word.span));
        }
    }

    pub(super) fn forget(&mut self, names: &[SmolStr]) {
        for name in names {
            self.variables.set(name, self.unknown_value.clone());
        }
    }

    /// After `source` of a file that is not available, any variable may have been set.
    pub(super) fn forget_environment(&mut self) {
        self.state.is_closed = false;
    }
}

/// `list` for `list[0]`, and `n` for `++n`.
fn first_name(text: &str) -> &str {
    text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_').find(|name| !name.is_empty()).unwrap_or_default()
}
