//! Follows the loops with which a script reads its own options, one round for each, where its caller spells them out.

use std::sync::Arc;

use super::run::Shell;
use super::state::Jump;
use super::syntax::{Kind, Loop, LoopHeader, RawWord, Statement};
use super::{Stream, Word};
use crate::base::source::File;

impl Shell<'_> {
    /// Whether the loop has ended. If not, what is left of it depends on something unknown.
    pub(super) fn read_options(
        &mut self,
        file: &Arc<File>,
        repeated: &Loop,
        test: &[Statement],
        input: &Stream,
    ) -> bool {
        match getopts_operands(test) {
            Some((letters, variable)) => self.getopts_loop(file, repeated, letters, variable, input),
            None => repeated.shifts && self.shifting_loop(file, repeated, test, input),
        }
    }

    /// Follows a loop such as `while [ $# -gt 0 ]; do case $1 in … esac; shift; done`.
    fn shifting_loop(&mut self, file: &Arc<File>, repeated: &Loop, test: &[Statement], input: &Stream) -> bool {
        let mut remaining = usize::MAX;
        loop {
            // A round that takes no argument would be followed for ever.
            let Some(arguments) = self.state.arguments.as_ref().filter(|all| all.len() < remaining) else {
                return false;
            };
            if arguments.first().is_some_and(|first| first.is_loose) {
                return false;
            }
            remaining = arguments.len();
            let Some(holds) = self.sequence(file, test, input).status else { return false };
            if holds == matches!(repeated.header, LoopHeader::Until(_)) {
                return true;
            }
            match self.iteration(file, repeated, input).1 {
                Some(Jump::Continue) => {}
                Some(Jump::Break) => return true,
                None => return false,
            }
        }
    }

    fn getopts_loop(
        &mut self,
        file: &Arc<File>,
        repeated: &Loop,
        letters: &RawWord,
        variable: &str,
        input: &Stream,
    ) -> bool {
        let letters = self.value(file, letters);
        let Some(options) = self.state.arguments.as_deref().and_then(|all| options_in(all, &letters.text)) else {
            return false;
        };
        self.set("OPTIND", Word::unknown(letters.span));
        for (letter, value) in options {
            self.set(variable, letter);
            self.set("OPTARG", value);
            match self.iteration(file, repeated, input).1 {
                Some(Jump::Continue) => {}
                Some(Jump::Break) => break,
                None => return false,
            }
        }
        true
    }
}

/// The letters and the variable, if the test is `getopts LETTERS VARIABLE`.
fn getopts_operands(test: &[Statement]) -> Option<(&RawWord, &str)> {
    let [Statement { kind: Kind::Simple { words, .. }, .. }] = test else { return None };
    match &words[..] {
        [name, letters, variable] if name.as_bare() == Some("getopts") => Some((letters, variable.as_bare()?)),
        _ => None,
    }
}

/// Each option that `getopts` finds, with its value. None if one is not known, is not among `letters`, or lacks a value.
fn options_in(arguments: &[Word], letters: &str) -> Option<Vec<(Word, Word)>> {
    let mut options = Vec::new();
    let mut words = arguments.iter();
    while let Some(word) = words.next() {
        if !word.is_known() {
            return None;
        }
        let Some(cluster) = word.text.strip_prefix('-').filter(|rest| !matches!(*rest, "" | "-")) else { break };
        for (position, letter) in cluster.char_indices() {
            let (_, after) = letters.split_once(letter).filter(|_| letter != ':')?;
            let takes_value = after.starts_with(':');
            let value = match &cluster[position + letter.len_utf8()..] {
                _ if !takes_value => Word::new("", word.span),
                "" => words.next().filter(|next| !next.is_loose)?.clone(),
                attached => Word::new(attached, word.span),
            };
            options.push((Word::new(letter, word.span), value));
            if takes_value {
                break;
            }
        }
    }
    Some(options)
}
