//! Keeps track of what is piped and written, since `kubectl apply -f -` acts on it.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::{Arc, LazyLock};

use regex::{Captures, Regex};

use super::run::{Outcome, Shell};
use super::written::NameHash;
use super::{Stream, UNKNOWN, Word, base_name};
use crate::base::source::path;

/// More parts than this, counting those inside others, make a stream unknown.
const MAX_PARTS: usize = 200;
/// `envsubst` puts in unknown text for a longer value.
const MAX_SUBSTITUTED_BYTES: usize = 1000;
const MANIFEST_SUFFIXES: [&str; 5] = [".yaml", ".yml", ".json", ".tpl", ".tmpl"];

impl Stream {
    /// What `echo "$word"` prints.
    pub(super) fn of(word: Word) -> Stream {
        match word.content {
            Some(content) => (*content).clone(),
            None => Stream::Text(word),
        }
    }

    /// The streams one after the other.
    pub(super) fn join(mut streams: Vec<Stream>) -> Stream {
        if streams.is_empty() {
            return Stream::Joined(streams);
        }
        if let [Stream::Unknown | Stream::Text(_) | Stream::File(_) | Stream::Output(_)] = streams[..] {
            return streams.remove(0);
        }
        let mut parts: Vec<Stream> = Vec::new();
        for part in streams.into_iter().flat_map(Stream::into_parts) {
            match (parts.last_mut(), part) {
                (Some(Stream::Text(text)), Stream::Text(more)) if text.text.len() < super::run::MAX_VALUE_BYTES => {
                    text.text.truncate(text.text.trim_end_matches('\n').len());
                    text.text.extend(["\n", &more.text]);
                }
                (_, part) => parts.push(part),
            }
        }
        let joined = if parts.len() == 1 { parts.remove(0) } else { Stream::Joined(parts) };
        if joined.size() > MAX_PARTS { Stream::Unknown } else { joined }
    }

    /// What one of two branches prints.
    pub(super) fn either(a: Stream, b: Stream) -> Stream {
        match (a, b) {
            (Stream::Joined(a), Stream::Joined(b)) if a.is_empty() && b.is_empty() => Stream::Joined(a),
            _ => Stream::Unknown,
        }
    }

    pub(super) fn into_parts(self) -> Vec<Stream> {
        match self {
            Stream::Joined(parts) => parts,
            single => vec![single],
        }
    }

    fn size(&self) -> usize {
        match self {
            Stream::Joined(parts) => parts.iter().map(Stream::size).sum(),
            Stream::Edited(inner) => inner.size() + 1,
            _ => 1,
        }
    }

    fn edited(self) -> Stream {
        match self {
            Stream::Unknown | Stream::Edited(_) => self,
            _ => Stream::Edited(Arc::new(self)),
        }
    }
}

impl Shell<'_> {
    /// The content of the file that `name` names.
    pub(super) fn content_of(&self, name: &Word) -> Stream {
        if name.text.ends_with("/serviceaccount/namespace") {
            return Stream::Text(Word::new(self.variable(super::OWN_NAMESPACE).unwrap_or(UNKNOWN), name.span));
        }
        if name.text.ends_with("/serviceaccount/token") {
            return Stream::Text(Word::new(super::OWN_TOKEN, name.span));
        }
        match (&name.content, self.resolve(&name.text)) {
            (Some(content), _) => (**content).clone(),
            (None, Some(file)) => {
                self.written.get(file.as_os_str()).map_or(Stream::File(file), |content| (**content).clone())
            }
            (None, None) => Stream::Unknown,
        }
    }

    /// What the script has written to the file that `name` names.
    pub(super) fn written_as(&self, name: &str) -> Option<&Stream> {
        // Every argument of every command is asked about, and working out its path costs more than this test.
        if !self.written.may_have_name(NameHash::of(base_name(name))) {
            return None;
        }
        self.written.get(self.resolve(name)?.as_os_str()).map(Rc::as_ref)
    }

    /// The path that `name` names, if a later command could read there what is written to it.
    pub(super) fn writable(&self, name: &str) -> Option<PathBuf> {
        if name.starts_with("/dev/") { None } else { self.resolve(name) }
    }

    pub(super) fn write(&mut self, name: &Word, content: Stream, appends: bool) {
        if let Some(file) = self.writable(&name.text) {
            self.write_path(file, content, appends);
        }
    }

    pub(super) fn write_path(&mut self, file: PathBuf, content: Stream, appends: bool) {
        if appends && self.is_untouched_manifest(&file) {
            self.written.replace(file.clone().into(), Rc::new(Stream::File(file.clone())));
        }
        match appends {
            true => self.written.append(file.into(), content),
            false => self.written.replace(file.into(), Rc::new(Stream::join(vec![content]))),
        }
    }

    /// Whether the file is YAML or the like, and still holds what it held when the script started.
    fn is_untouched_manifest(&self, file: &Path) -> bool {
        MANIFEST_SUFFIXES.iter().any(|suffix| path::name(file).ends_with(suffix))
            && self.disk.read(&self.workspace.files, file).is_some()
            && self.written.get(file.as_os_str()).is_none()
    }

    /// `sed`, `jq`, `yq` and `grep` mostly pass the same kinds of object on, under any names.
    pub(super) fn filter(&mut self, program: &str, arguments: &[Word], input: &Stream) -> Outcome {
        let file = arguments.last().filter(|word| MANIFEST_SUFFIXES.iter().any(|suffix| word.text.ends_with(suffix)));
        let source = file.map_or_else(|| input.clone(), |file| self.content_of(file));
        let may_change_kinds = matches!(source, Stream::Unknown)
            || any_contains(arguments, &["kind", "select", "apiVersion"])
            || (program == "grep" && !any_starts_with(arguments, &["-v", "-Ev"]))
            || (program == "sed" && any_starts_with(arguments, &["-n"]));
        let output = if may_change_kinds { Stream::Unknown } else { source.edited() };
        match file {
            Some(file) if program != "grep" && any_starts_with(arguments, &["-i", "--in"]) => {
                self.write(file, output, false);
                Outcome::status(None)
            }
            _ => Outcome::printing(output),
        }
    }

    /// What `envsubst` makes of a stream. With a `format`, it fills in only the variables that stand in that.
    pub(super) fn substituted(&self, stream: Stream, format: Option<&Word>) -> Stream {
        static VARIABLE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?-u)\$\{(\w+)\}|\$(\w+)").expect("the pattern is valid"));
        let text = match &stream {
            Stream::Text(text) => Some(text.clone()),
            Stream::File(file) => {
                self.disk.read(&self.workspace.files, file).map(|file| Word::new(&*file.text, file.whole()))
            }
            _ => None,
        };
        let Some(text) = text else { return stream };
        let listed: Option<Vec<&str>> = format
            .filter(|format| format.is_known())
            .map(|format| VARIABLE.captures_iter(&format.text).map(|found| variable_name(&found)).collect());
        let filled = VARIABLE.replace_all(&text.text, |found: &Captures| {
            let name = variable_name(found);
            if listed.as_ref().is_some_and(|listed| !listed.contains(&name)) {
                return found[0].to_owned();
            }
            self.variable(name).filter(|value| value.len() < MAX_SUBSTITUTED_BYTES).unwrap_or(UNKNOWN).to_owned()
        });
        Stream::Text(Word::new(filled, text.span))
    }
}

/// The name in `${NAME}` or `$NAME`.
fn variable_name<'a>(found: &Captures<'a>) -> &'a str {
    found.get(1).or(found.get(2)).map_or("", |name| name.as_str())
}

fn any_contains(words: &[Word], parts: &[&str]) -> bool {
    words.iter().any(|word| parts.iter().any(|part| word.text.contains(part)))
}

fn any_starts_with(words: &[Word], prefixes: &[&str]) -> bool {
    words.iter().any(|word| prefixes.iter().any(|prefix| word.text.starts_with(prefix)))
}
