//! Rego, through `regorus`. It is built without the network, the clock and the environment, and a run is bounded.

mod departures;

use std::num::NonZeroU32;
use std::time::Duration;

use regorus::utils::limits::ExecutionTimerConfig;
use regorus::{Engine, LimitError, PolicyLengthConfig};
use serde_json::Value;

/// Real policies take milliseconds. regorus can count only time, and not steps.
const MAX_TIME: Duration = Duration::from_secs(2);
/// The clock is not read inside a built-in function, so the one that makes much of little has a limit of its own.
const MAX_RANGE: u64 = 100_000;
/// regorus parses and evaluates by recursion.
const MAX_DEPTH: usize = 30;
const STEPS_BETWEEN_CHECKS: NonZeroU32 = NonZeroU32::new(100).unwrap();
/// Built-in functions whose answer is not in the repository.
const IMPURE: [&str; 6] =
    ["http.send", "external_data", "time.now_ns", "rand.intn", "uuid.rfc4122", "net.lookup_ip_addr"];

#[derive(Clone)]
pub struct Program {
    engine: Engine,
    /// Why it is not run.
    refusal: Option<&'static str>,
}

#[derive(Clone, Debug)]
pub struct SyntaxError {
    /// From 1.
    pub line: usize,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    TooCostly,
    /// OPA may well get through what regorus fails on, so a failure decides nothing.
    Unsupported(String),
}

impl Default for Program {
    fn default() -> Program {
        let mut engine = Engine::new();
        engine.set_strict_builtin_errors(false);
        engine.set_gather_prints(true);
        engine
            .set_execution_timer_config(ExecutionTimerConfig { limit: MAX_TIME, check_interval: STEPS_BETWEEN_CHECKS });
        engine
            .set_policy_length_config(PolicyLengthConfig { max_col: NonZeroU32::MAX, ..PolicyLengthConfig::default() });
        for (name, arity) in [("numbers.range", 2), ("numbers.range_step", 3)] {
            let function = |arguments: Vec<regorus::Value>| Ok(range(&arguments)?);
            engine.add_extension(name.to_owned(), arity, Box::new(function)).expect("the names differ");
        }
        Program { engine, refusal: None }
    }
}

/// From the first argument to the second, in steps of the third.
fn range(arguments: &[regorus::Value]) -> Result<regorus::Value, LimitError> {
    let numbers: Option<Vec<i64>> = arguments.iter().map(|argument| argument.as_i64().ok()).collect();
    let (from, to, step) = match numbers.as_deref() {
        Some(&[from, to]) => (from, to, 1),
        Some(&[from, to, step]) if step > 0 => (from, to, step),
        _ => return Ok(regorus::Value::Undefined),
    };
    let steps = from.abs_diff(to) / step.unsigned_abs();
    if steps >= MAX_RANGE {
        return Err(LimitError::MemoryLimitExceeded { usage: steps, limit: MAX_RANGE });
    }
    let step = if from <= to { step } else { -step };
    let items = std::iter::successors(Some(from), |last| last.checked_add(step)).take(steps as usize + 1);
    Ok(items.map(regorus::Value::from).collect::<Vec<_>>().into())
}

impl Program {
    /// Adds a module in either version of the language, and gives its package, such as `data.main`.
    pub fn add(&mut self, text: &str) -> Result<String, SyntaxError> {
        if departures::depth(text) > MAX_DEPTH {
            return Err(SyntaxError {
                line: 1,
                message: format!("its brackets are nested more than {MAX_DEPTH} deep"),
            });
        }
        if IMPURE.iter().any(|name| text.contains(&format!("{name}("))) {
            self.refusal = Some("it needs the network, the clock or chance");
        }
        let text = departures::mend_formats(&departures::mend_syntax(text));
        // This rewrite may move lines, so the place of an error comes from the text before it.
        self.parse(&departures::mend_negations(&text)).or_else(|_| {
            let package = self.parse(&text)?;
            self.refusal = Some("it has a negation that is not followed");
            Ok(package)
        })
    }

    fn parse(&mut self, text: &str) -> Result<String, SyntaxError> {
        let name = format!("module{}", self.engine.get_modules().len());
        let mut errors = Vec::new();
        // regorus prints a warning for each `if` that it does not take for a keyword.
        let may_be_version_0 = text.contains("future.keywords") || !departures::has_word(text, "if");
        for is_version_0 in [false].into_iter().chain(may_be_version_0.then_some(true)) {
            self.engine.set_rego_v0(is_version_0);
            match self.engine.add_policy(name.clone(), text.to_owned()) {
                Ok(package) => return Ok(package),
                Err(error) => errors.push(describe(&error.to_string())),
            }
        }
        // The version that gets further is the one that was meant.
        Err(errors.into_iter().max_by_key(|error| error.line).expect("a version was tried"))
    }

    pub fn set_data(&mut self, data: &Value) -> Result<(), Error> {
        self.engine.clear_data();
        self.engine
            .add_data(data.clone().into())
            .map_err(|error| Error::Unsupported(describe(&error.to_string()).message))
    }

    /// The value of a rule, such as `data.main.deny`. It is null if the rule is undefined, and a set is a list.
    pub fn evaluate(&mut self, rule: &str, input: Value) -> Result<Value, Error> {
        if let Some(reason) = self.refusal {
            return Err(Error::Unsupported(reason.to_owned()));
        }
        self.engine.set_input(input.into());
        let result = self.engine.eval_rule(rule.to_owned());
        drop(self.engine.take_prints());
        match result {
            Ok(regorus::Value::Undefined) => Ok(Value::Null),
            Ok(value) => serde_json::to_value(value).map_err(|error| Error::Unsupported(error.to_string())),
            Err(error) if error.is::<LimitError>() => Err(Error::TooCostly),
            Err(error) => Err(Error::Unsupported(describe(&error.to_string()).message)),
        }
    }
}

/// The names of the rules that a module defines, each once, with the offset of its first line.
pub fn rule_names(text: &str) -> Vec<(&str, usize)> {
    let mut names: Vec<(&str, usize)> = Vec::new();
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        let name = line.split(|it: char| !it.is_ascii_alphanumeric() && it != '_').next().unwrap_or_default();
        let is_function = line[name.len()..].starts_with('(');
        if !name.is_empty() && !is_function && names.iter().all(|(known, _)| *known != name) {
            names.push((name, offset));
        }
        offset += line.len();
    }
    names
}

/// regorus prints `--> NAME:LINE:COLUMN`, an excerpt, and `error: MESSAGE`.
fn describe(printed: &str) -> SyntaxError {
    let place = printed.lines().find_map(|line| line.trim().strip_prefix("--> "));
    let line = place.and_then(|place| place.split(':').nth(1)?.parse().ok()).unwrap_or(1);
    let message = printed.lines().rev().find_map(|line| line.strip_prefix("error: ")).or(printed.lines().next_back());
    SyntaxError { line, message: message.unwrap_or_default().trim().to_owned() }
}

impl std::fmt::Display for Error {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Error::TooCostly => {
                write!(out, "its Rego runs for more than {} seconds, or makes too much data", MAX_TIME.as_secs())
            }
            Error::Unsupported(reason) => write!(out, "its Rego cannot be run here: {reason}"),
        }
    }
}
