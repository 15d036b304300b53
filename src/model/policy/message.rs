//! A policy's message: text with expressions between `{{` and `}}`.

use crate::lang::cel::{self, CompileError, Program, Scope};

/// Each expression with the text before it, and the text after the last.
pub struct Template(Vec<(String, Program)>, String);

impl Template {
    pub fn compile(text: &str, declared: &[&str]) -> Result<Template, CompileError> {
        let mut parts = Vec::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once("{{") {
            let start = text.len() - after.len();
            let message = "`{{` has no `}}`".to_owned();
            let (expression, after) =
                after.split_once("}}").ok_or(CompileError { offset: start - 2, message, is_unsupported: false })?;
            let program = Program::compile(expression, declared);
            parts.push((
                before.into(),
                program.map_err(|error| CompileError { offset: start + error.offset, ..error })?,
            ));
            rest = after;
        }
        Ok(Template(parts, rest.to_owned()))
    }

    /// On one line. What cannot be evaluated is left as `…`.
    pub fn fill(&self, scope: &mut Scope) -> String {
        const LONGEST: usize = 300;
        let mut text = String::new();
        for (before, program) in &self.0 {
            let value = scope.evaluate(program).and_then(|value| cel::show(&value)).unwrap_or_else(|_| "…".to_owned());
            text.extend([before, &value[..value.floor_char_boundary(LONGEST)]]);
        }
        (text + &self.1).split_whitespace().collect::<Vec<_>>().join(" ")
    }
}
