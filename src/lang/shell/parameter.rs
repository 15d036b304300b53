//! Expands `$name` and `${…}`, with defaults, slices and patterns.

use std::sync::Arc;

use super::run::Shell;
use super::syntax::{Script, parts};
use super::tree::Node;
use super::{Word, builtins, condition};
use crate::base::source::Span;

/// A pattern is not applied to a longer value, since that takes quadratic time.
const MAX_EDITED_BYTES: usize = 1000;

/// The pieces of `${name[index]operation}`.
struct Expansion<'a> {
    name: &'a str,
    /// `0` unless an index is written, since an array's name alone means its first item.
    index: &'a str,
    /// All that follows the name and the index, such as `:-default`.
    operation: &'a str,
}

/// What is known about a parameter's value.
enum Lookup {
    Unknown,
    Unset,
    Set(Vec<Word>),
}

impl<'a> Expansion<'a> {
    fn parse(text: &'a str) -> Expansion<'a> {
        let braced = text.strip_prefix("${").and_then(|text| text.strip_suffix('}'));
        let inner = braced.or(text.get(1..)).unwrap_or_default();
        let length = inner.find(|next: char| !next.is_ascii_alphanumeric() && next != '_').unwrap_or(inner.len());
        // The name of a special parameter, such as `@`, is one character.
        let (name, rest) = inner.split_at(if length == 0 { inner.ceil_char_boundary(1) } else { length });
        let (index, operation) = rest.strip_prefix('[').and_then(|rest| rest.split_once(']')).unwrap_or(("0", rest));
        Expansion { name, index, operation }
    }

    fn is_list(&self) -> bool {
        matches!(self.name, "@" | "*") || matches!(self.index, "@" | "*")
    }

    fn has_default(&self) -> bool {
        self.operation.trim_start_matches(':').starts_with(['-', '='])
    }

    /// Whether the parameter counts as missing. After a colon, as in `${name:-x}`, an empty one does.
    fn is_missing(&self, lookup: &Lookup) -> Option<bool> {
        match lookup {
            Lookup::Unknown => None,
            Lookup::Unset => Some(true),
            Lookup::Set(values) if values.len() == 1 && self.operation.starts_with(':') => {
                condition::holds(values).map(|has_text| !has_text)
            }
            Lookup::Set(values) => Some(values.is_empty()),
        }
    }

    /// Stands in for a value that is not known. `$KUBECTL` that is set elsewhere is still kubectl.
    fn unknown_value(&self, span: Span) -> Word {
        match builtins::program(self.name.to_lowercase().trim_end_matches("_bin").trim_end_matches("_cmd")) {
            Some(program) => Word::new(program, span),
            None => Word { is_loose: self.is_list(), ..Word::unknown(span) },
        }
    }

    /// Applies an operation that is a slice, such as `${@:2}`, or a pattern.
    fn transform(&self, values: &[Word], span: Span) -> Vec<Word> {
        let start = self.operation.strip_prefix(':').and_then(|start| start.parse::<usize>().ok());
        match (values, start) {
            (_, Some(start)) if self.name == "@" && values.iter().all(|word| !word.is_loose) => {
                values.iter().skip(start.saturating_sub(1)).cloned().collect()
            }
            _ if self.is_list() => vec![Word::loose(span)],
            ([value], None) if value.is_known() => {
                let edited = edit(&value.text, self.operation);
                vec![edited.map_or_else(|| Word::unknown(span), |text| Word::new(text, span))]
            }
            _ => vec![Word::unknown(span)],
        }
    }
}

impl Lookup {
    fn of_word(word: Option<Word>) -> Lookup {
        word.map_or(Lookup::Unknown, |word| Lookup::Set(vec![word]))
    }
}

impl Shell<'_> {
    /// The values of `$name` or `${…}`: several for `$@` and arrays.
    pub(super) fn parameter(&mut self, script: &Arc<Script>, node: Node) -> Vec<Word> {
        let span = script.span(node);
        let expansion = Expansion::parse(script.text(node).trim_start());
        let lookup = self.look_up(&expansion, span);
        let is_missing = expansion.is_missing(&lookup);
        let values = match lookup {
            Lookup::Set(values) => values,
            Lookup::Unset => vec![Word::new("", span)],
            Lookup::Unknown => vec![expansion.unknown_value(span)],
        };
        let operation = expansion.operation.strip_prefix(':').unwrap_or(expansion.operation);
        let operand_start = node.end_byte() - operation.len();
        match operation.chars().next() {
            None | Some('?') => values,
            Some('-' | '=') if is_missing == Some(false) => values,
            Some(operator @ ('-' | '=')) => {
                let default = self.operand(script, node, operand_start);
                let is_program = default.text.split(' ').next().and_then(builtins::program).is_some();
                let values = if is_missing.is_some() || is_program { vec![default] } else { values };
                if operator == '=' {
                    self.set_all(expansion.name, values.clone());
                }
                values
            }
            Some('+') if is_missing == Some(true) => Vec::new(),
            Some('+') if expansion.is_list() => values,
            Some('+') if is_missing == Some(false) => vec![self.operand(script, node, operand_start)],
            _ => expansion.transform(&values, span),
        }
    }

    fn look_up(&self, expansion: &Expansion, span: Span) -> Lookup {
        let state = &self.state;
        match expansion.name {
            "@" | "*" => state.arguments.as_ref().map_or(Lookup::Unknown, |all| Lookup::Set(all.to_vec())),
            "#" if expansion.operation.is_empty() => {
                Lookup::of_word(state.arguments.as_ref().map(|all| Word::new(all.len().to_string(), span)))
            }
            "0" | "BASH_SOURCE" => Lookup::of_word(state.script.as_ref().map(|path| Word::of_path(path, span))),
            "PWD" => Lookup::of_word(state.directory.as_ref().map(|path| Word::of_path(path, span))),
            name => match name.parse() {
                Ok(position) => self.look_up_argument(position),
                Err(_) => self.look_up_variable(expansion),
            },
        }
    }

    /// The value of `$1` and onwards. It is not known after a word that may be several arguments.
    fn look_up_argument(&self, position: usize) -> Lookup {
        let Some(arguments) = &self.state.arguments else { return Lookup::Unknown };
        if arguments.iter().take(position.saturating_sub(1)).any(|word| word.is_loose) {
            return Lookup::Unknown;
        }
        match position.checked_sub(1).and_then(|index| arguments.get(index)) {
            Some(word) => Lookup::Set(vec![Word { is_loose: false, ..word.clone() }]),
            None => Lookup::Unset,
        }
    }

    fn look_up_variable(&self, expansion: &Expansion) -> Lookup {
        match (self.state.variables.get(expansion.name), expansion.index.parse::<usize>()) {
            (Some(all), _) if expansion.is_list() => Lookup::Set(all.to_vec()),
            (Some(all), Ok(index)) => all.get(index).map_or(Lookup::Unset, |word| Lookup::Set(vec![word.clone()])),
            (None, _) if self.state.is_closed && expansion.has_default() => Lookup::Unset,
            _ => Lookup::Unknown,
        }
    }

    /// Expands the word after an operator, as in `${name:-word}`. It begins at the offset `start`.
    fn operand(&mut self, script: &Arc<Script>, node: Node, start: usize) -> Word {
        let mut text = String::new();
        let mut end = start;
        for part in parts(node).into_iter().filter(|part| part.start_byte() >= start) {
            text.push_str(script.file.text.get(end..part.start_byte()).unwrap_or_default());
            text.push_str(&self.value(script, part).text);
            end = part.end_byte();
        }
        Word::new(text, script.span(node))
    }
}

/// What `${name#pattern}` and its kin make of a value. None if that is not worked out.
fn edit(value: &str, operation: &str) -> Option<String> {
    if operation.contains(['$', '"', '\'', '\\', '?', '[']) || value.len() > MAX_EDITED_BYTES {
        return None;
    }
    // A longer operator stands before the shorter one that it starts with.
    let operators = ["##", "#", "%%", "%", "//", "/", "^^", ",,"];
    let operator = operators.into_iter().find(|operator| operation.starts_with(operator))?;
    let pattern = &operation[operator.len()..];
    let offsets = value.char_indices().map(|(offset, _)| offset).chain([value.len()]);
    let mut cuts = offsets.map(|offset| value.split_at(offset));
    Some(match operator {
        "#" => cuts.find(|(start, _)| fits(pattern, start)).map_or(value, |(_, end)| end).to_owned(),
        "##" => cuts.rfind(|(start, _)| fits(pattern, start)).map_or(value, |(_, end)| end).to_owned(),
        "%" => cuts.rfind(|(_, end)| fits(pattern, end)).map_or(value, |(start, _)| start).to_owned(),
        "%%" => cuts.find(|(_, end)| fits(pattern, end)).map_or(value, |(start, _)| start).to_owned(),
        "/" | "//" if !pattern.contains(['*', '#', '%']) => {
            let (from, to) = pattern.split_once('/').unwrap_or((pattern, ""));
            value.replacen(from, to, if operator == "/" { 1 } else { usize::MAX })
        }
        "^^" => value.to_uppercase(),
        ",," => value.to_lowercase(),
        _ => return None,
    })
}

fn fits(pattern: &str, text: &str) -> bool {
    condition::matches(pattern, text) == Some(true)
}
