//! Expands `$name` and `${…}`, with defaults, slices and patterns.

use std::sync::Arc;

use super::run::Shell;
use super::syntax::{Expansion, Index, Operand, Operation, Parameter, RawWord};
use super::{Word, condition, program};
use crate::base::source::{File, Span};

/// A pattern is not applied to a longer value, since that takes quadratic time.
const MAX_EDITED_BYTES: usize = 1000;

/// What is known about a parameter's value.
enum Lookup {
    Unknown,
    Unset,
    Set(Vec<Word>),
}

impl Lookup {
    fn of_word(word: Option<Word>) -> Lookup {
        word.map_or(Lookup::Unknown, |word| Lookup::Set(vec![word]))
    }

    /// Whether the parameter counts as missing for this operand. None if that is not known.
    fn is_missing(&self, operand: &Operand) -> Option<bool> {
        match self {
            Lookup::Unknown => None,
            Lookup::Unset => Some(true),
            Lookup::Set(values) if values.len() == 1 && operand.has_colon => condition::is_empty(&values[0].text),
            Lookup::Set(values) => Some(values.is_empty()),
        }
    }

    fn into_values(self, expansion: &Expansion, span: Span) -> Vec<Word> {
        match self {
            Lookup::Set(values) => values,
            Lookup::Unset => vec![Word::new("", span)],
            Lookup::Unknown => vec![unknown_value(expansion, span)],
        }
    }
}

impl Shell<'_> {
    /// The value of a plain `$name` that is set, which most expansions are.
    pub(super) fn first_value(&self, expansion: &Expansion) -> Option<&Word> {
        match expansion {
            Expansion {
                parameter: Parameter::Variable(name), index: Index::At(0), operation: Operation::None, ..
            } => self.variables.get(name)?.first(),
            _ => None,
        }
    }

    /// The word of `${name:-word}` or `${name:+word}`, if the expansion is known to give that.
    pub(super) fn chosen_operand<'e>(&self, expansion: &'e Expansion, span: Span) -> Option<&'e RawWord> {
        let (operand, if_missing) = match &expansion.operation {
            Operation::Default { operand, assigns: false } => (operand, true),
            Operation::Alternative(operand) => (operand, false),
            _ => return None,
        };
        (self.look_up(expansion, span).is_missing(operand) == Some(if_missing)).then_some(&operand.word)
    }

    /// The values of `$name` or `${…}`: several for `$@` and arrays.
    pub(super) fn parameter(&mut self, file: &Arc<File>, expansion: &Expansion, span: Span) -> Vec<Word> {
        let lookup = self.look_up(expansion, span);
        match &expansion.operation {
            Operation::None => lookup.into_values(expansion, span),
            Operation::Edit(operation) => transform(expansion, operation, &lookup.into_values(expansion, span), span),
            Operation::Default { operand, assigns } => {
                let is_missing = lookup.is_missing(operand);
                let mut values = lookup.into_values(expansion, span);
                if is_missing == Some(false) {
                    return values;
                }
                let default = Word::new(self.value(file, &operand.word).text, span);
                if is_missing.is_some() || default.text.split(' ').next().and_then(program).is_some() {
                    values = vec![default];
                }
                if let (true, Parameter::Variable(name)) = (assigns, &expansion.parameter) {
                    self.set_all(name, values.clone());
                }
                values
            }
            Operation::Alternative(operand) => match lookup.is_missing(operand) {
                Some(true) => Vec::new(),
                _ if expansion.is_list() => lookup.into_values(expansion, span),
                Some(false) => vec![Word::new(self.value(file, &operand.word).text, span)],
                None => vec![Word::unknown(span)],
            },
        }
    }

    fn look_up(&self, expansion: &Expansion, span: Span) -> Lookup {
        let state = &self.state;
        match &expansion.parameter {
            Parameter::Arguments => state.arguments.as_ref().map_or(Lookup::Unknown, |all| Lookup::Set(all.to_vec())),
            Parameter::Count => Lookup::of_word(state.arguments.as_ref().map(|all| count(all, span))),
            Parameter::Script => Lookup::of_word(state.script.as_ref().map(|path| Word::of_path(path, span))),
            Parameter::Directory => Lookup::of_word(state.directory.as_ref().map(|path| Word::of_path(path, span))),
            Parameter::Position(position) => self.look_up_argument(*position),
            Parameter::Variable(name) => self.look_up_variable(name, expansion),
            Parameter::Other => Lookup::Unknown,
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

    fn look_up_variable(&self, name: &str, expansion: &Expansion) -> Lookup {
        let has_default = matches!(expansion.operation, Operation::Default { .. });
        match (self.variables.get(name), expansion.index) {
            (Some(all), Index::All) => Lookup::Set(all.to_vec()),
            (Some(all), Index::At(index)) => all.get(index).map_or(Lookup::Unset, |it| Lookup::Set(vec![it.clone()])),
            (None, _) if self.state.is_closed && has_default => Lookup::Unset,
            _ => Lookup::Unknown,
        }
    }
}

/// `$#`, which is not known if a word may be several arguments.
fn count(arguments: &[Word], span: Span) -> Word {
    let is_known = arguments.iter().all(|word| !word.is_loose);
    if is_known { Word::new(arguments.len().to_string(), span) } else { Word::unknown(span) }
}

/// Stands in for a value that is not known. `$KUBECTL` that is set elsewhere is still kubectl.
fn unknown_value(expansion: &Expansion, span: Span) -> Word {
    if let Parameter::Variable(name) = &expansion.parameter
        && let Some(program) = program(name.to_ascii_lowercase().trim_end_matches("_bin").trim_end_matches("_cmd"))
    {
        return Word::new(program, span);
    }
    Word { is_loose: expansion.is_list(), ..Word::unknown(span) }
}

/// Applies an operation that is a slice, such as `${@:2}`, or a pattern.
fn transform(expansion: &Expansion, operation: &str, values: &[Word], span: Span) -> Vec<Word> {
    let start = operation.strip_prefix(':').and_then(|start| start.parse::<usize>().ok());
    match (values, start) {
        (_, Some(start)) if expansion.parameter == Parameter::Arguments && values.iter().all(|it| !it.is_loose) => {
            values.iter().skip(start.saturating_sub(1)).cloned().collect()
        }
        _ if expansion.is_list() => vec![Word::loose(span)],
        ([value], None) if value.is_known() => {
            vec![edit(&value.text, operation).map_or_else(|| Word::unknown(span), |text| Word::new(text, span))]
        }
        _ => vec![Word::unknown(span)],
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
