//! Reads a command's arguments as its program would: the subcommand, flags anywhere, and the rest.

use super::table;
use crate::base::source::Span;
use crate::lang::shell::{self, Invocation, UNKNOWN, Word};

#[derive(Debug, Default)]
pub struct CommandLine {
    /// Such as "kubectl rollout status", as far as the table knows it.
    pub command: String,
    /// Where the first word of the subcommand was written.
    pub command_span: Span,
    pub positional: Vec<Word>,
    /// By their long names. A switch has the value "true".
    flags: Vec<(String, Word)>,
    /// An unknown word may hold any flags.
    pub has_unknown_flags: bool,
}

impl CommandLine {
    pub fn parse(invocation: &Invocation) -> CommandLine {
        let mut line = CommandLine { command: invocation.program.to_owned(), ..CommandLine::default() };
        let mut words = invocation.arguments.iter().take_while(|word| word.text != "--").peekable();
        while let Some(word) = words.next() {
            let Some(flag) = word.text.strip_prefix('-').filter(|flag| !flag.is_empty()) else {
                line.add_positional(word);
                continue;
            };
            line.has_unknown_flags |=
                flag.split('=').next().is_some_and(|name| name.ends_with(UNKNOWN) && name.len() < 5);
            for (name, attached) in line.split(flag) {
                let value = match attached {
                    Some(text) => Word { text, is_loose: false, ..word.clone() },
                    None if line.is_switch(&name) => Word::new("true", word.span),
                    None => words.next_if(|next| !next.text.starts_with("--")).cloned().unwrap_or_default(),
                };
                line.flags.push((name, value));
            }
        }
        line
    }

    /// Where objects go that name no namespace, which may be [`UNKNOWN`]. None for `--all-namespaces`.
    pub fn namespace<'a>(&'a self, invocation: &'a Invocation) -> Option<&'a str> {
        if self.has("all-namespaces") {
            return None;
        }
        let of_context = invocation.context_namespace.as_deref().or(invocation.variable(shell::OWN_NAMESPACE));
        let default = match invocation.program {
            _ if self.has_unknown_flags => None,
            "flux" => invocation.variable("FLUX_SYSTEM_NAMESPACE").or(Some("flux-system")),
            "helm" => invocation.variable("HELM_NAMESPACE").or(of_context),
            _ => of_context,
        };
        let namespace = self.value("namespace").or(default).unwrap_or(UNKNOWN);
        // What cannot be a namespace was misread, or is for some tool to replace.
        let is_valid =
            namespace.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-' || UNKNOWN.contains(c));
        Some(if is_valid { namespace } else { UNKNOWN })
    }

    /// The name and the chart of a `helm` command, without the unknown words that are more likely flags.
    pub fn operands(&self) -> Vec<&Word> {
        let mut words: Vec<&Word> = self.positional.iter().collect();
        while words.len() > 2
            && let Some(loose) = words.iter().rposition(|word| word.is_loose)
        {
            words.remove(loose);
        }
        words
    }

    fn add_positional(&mut self, word: &Word) {
        let longer = self.positional.is_empty().then(|| [self.command.as_str(), " ", &word.text].concat());
        if let Some(longer) = longer.filter(|longer| table::starts_a_command(longer)) {
            self.command = longer;
            self.command_span = self.command_span.or(word.span);
            return;
        }
        // A command's output is taken for names, and anything else that is unknown may be flags.
        self.has_unknown_flags |= word.is_loose && word.content.is_none();
        if !word.is_loose || self.command.contains(' ') {
            self.positional.push(word.clone());
        }
    }

    /// The flags in one word without its first dash, each with the value that is attached to it.
    fn split(&self, flag: &str) -> Vec<(String, Option<String>)> {
        if let Some(long) = flag.strip_prefix('-') {
            let (name, value) = long.split_once('=').map_or((long, None), |(name, value)| (name, Some(value)));
            return vec![(name.to_owned(), value.map(str::to_owned))];
        }
        let mut flags = Vec::new();
        for (at, letter) in flag.char_indices() {
            let (letter, rest) = flag[at..].split_at(letter.len_utf8());
            let Some(name) = table::syntax(&self.command).find_map(|syntax| syntax.short.get(letter)) else { break };
            let has_value = rest.starts_with('=') || (!rest.is_empty() && !self.is_switch(name));
            flags.push((name.clone(), has_value.then(|| rest.strip_prefix('=').unwrap_or(rest).to_owned())));
            if has_value {
                break;
            }
        }
        flags
    }

    fn is_switch(&self, name: &str) -> bool {
        table::syntax(&self.command).any(|syntax| syntax.switches.contains(name))
    }

    pub fn flags(&self) -> impl DoubleEndedIterator<Item = (&str, &Word)> {
        self.flags.iter().map(|(name, value)| (name.as_str(), value))
    }

    pub fn all<'a>(&'a self, name: &'a str) -> impl DoubleEndedIterator<Item = &'a Word> {
        self.flags().filter(move |(flag, _)| *flag == name).map(|(_, value)| value)
    }

    /// The last value, as the last one wins.
    pub fn value(&self, name: &str) -> Option<&str> {
        self.flags()
            .rfind(|(flag, _)| *flag == name)
            .map(|(_, value)| value.text.as_str())
            .filter(|text| !text.is_empty())
    }

    pub fn has(&self, name: &str) -> bool {
        self.value(name).is_some_and(|value| !matches!(value, "false" | "none"))
    }

    /// Whether `name=wanted` holds, however the value is spelt.
    pub fn is(&self, name: &str, wanted: &str) -> bool {
        match (name, self.value(name)) {
            ("dry-run", Some("true")) => wanted == "client",
            ("for", Some(_)) => self.all(name).all(|value| value.text == wanted),
            ("timeout", Some(value)) => value.trim_end_matches(['s', 'm', 'h']) == wanted,
            (_, value) => value == Some(wanted),
        }
    }
}
