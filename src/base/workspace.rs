//! The files of a run together with their YAML, which is parsed once.

use std::any::{Any, TypeId};
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

use crate::base::lock::Fetched;
use crate::base::memo::Memo;
use crate::base::source::{File, FileId, Files, ReadError};
use crate::base::timings::Timings;
use crate::base::yaml::{self, IgnoredText, Parsed, Tool};

/// The tree of a language that this module does not know.
type SyntaxTree = Arc<dyn Any + Send + Sync>;
/// A text, with the type of its tree.
type TypedText = (TypeId, Arc<str>);

#[derive(Debug)]
pub struct Workspace {
    pub files: Files,
    pub fetched: Fetched,
    pub timings: Timings,
    parsed: Memo<FileId, Arc<Parsed>>,
    parsed_by_tool: Memo<(FileId, Tool), Arc<Parsed>>,
    syntax_trees: Memo<TypedText, SyntaxTree>,
    inherited_trees: OnceLock<FxHashMap<TypedText, SyntaxTree>>,
    ignored: Mutex<Vec<IgnoredText>>,
}

impl Workspace {
    pub fn new(files: Files) -> Workspace {
        Workspace {
            files,
            fetched: Fetched::default(),
            timings: Timings::default(),
            parsed: Memo::default(),
            parsed_by_tool: Memo::default(),
            syntax_trees: Memo::default(),
            inherited_trees: OnceLock::new(),
            ignored: Mutex::default(),
        }
    }

    /// What the file means to say. Code that renders it calls [`Workspace::parse_as`].
    pub fn parse(&self, file: &File) -> Arc<Parsed> {
        self.parsed.get_or_wait(&file.id, || Arc::new(yaml::parse(file)))
    }

    /// The file as `tool` reads it.
    pub fn parse_as(&self, file: &File, tool: Tool) -> Arc<Parsed> {
        let lenient = self.parse(file);
        self.parsed_by_tool.get_or_wait(&(file.id, tool), || match tool.reparse(file, &lenient) {
            Some(parsed) => {
                self.note_ignored(&parsed.ignored);
                Arc::new(parsed)
            }
            None => lenient,
        })
    }

    /// What `parse` makes of a text in another language than YAML. It must depend on nothing but the text.
    pub fn syntax_tree<T: Any + Send + Sync>(&self, text: &Arc<str>, parse: impl FnOnce() -> T) -> Arc<T> {
        let key = (TypeId::of::<T>(), text.clone());
        let tree =
            self.syntax_trees.get_or_wait(&key, || match self.inherited_trees.get().and_then(|it| it.get(&key)) {
                Some(inherited) => inherited.clone(),
                None => Arc::new(parse()),
            });
        tree.downcast().expect("a tree is stored under its own type")
    }

    /// Spares parsing again what an earlier state of the files has parsed. Only the trees that are asked for are
    /// handed on in turn, so a long run of edits piles up none.
    pub fn inherit_trees(&self, earlier: &Workspace) {
        self.inherited_trees.get_or_init(|| earlier.syntax_trees.computed());
    }

    pub fn yaml(&self, path: &Path) -> Result<Arc<Parsed>, ReadError> {
        Ok(self.parse(&*self.files.read(path)?))
    }

    pub fn note_ignored(&self, ignored: &[IgnoredText]) {
        self.ignored.lock().unwrap_or_else(PoisonError::into_inner).extend(ignored);
    }

    /// What the tools have passed over in the files that they have read so far, in no fixed order.
    pub fn ignored_text(&self) -> Vec<IgnoredText> {
        self.ignored.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use crate::testing::workspace;

    #[test]
    fn only_the_trees_that_were_asked_for_are_handed_on() {
        let [first, second, third] = [workspace(""), workspace(""), workspace("")];
        let [kept, edited]: [Arc<str>; 2] = ["kept".into(), "edited".into()];
        first.syntax_tree(&kept, || 1);
        first.syntax_tree(&edited, || 1);
        second.inherit_trees(&first);
        assert_eq!(*second.syntax_tree(&kept, || 2), 1);
        third.inherit_trees(&second);
        assert_eq!(*third.syntax_tree(&kept, || 3), 1);
        assert_eq!(*third.syntax_tree(&edited, || 3), 3);
    }
}
