//! Runs statements: text, actions, branches and loops.

use smol_str::SmolStr;

use super::failure::{Outcome, broken};
use super::machine::{BYTES_PER_STEP, Frame};
use super::syntax::{Branch, Statement};
use super::{Cause, Data, Machine, Mark, Source, Value};
use crate::base::source::Span;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Flow {
    Next,
    Break,
    Continue,
}

impl Machine<'_> {
    pub(super) fn block(&mut self, statements: &[Statement], dot: &Value, frame: &Frame) -> Outcome<Flow> {
        self.nested(|machine| {
            for (index, statement) in statements.iter().enumerate() {
                let flow = machine.statement(statement, dot, frame)?;
                if flow != Flow::Next {
                    machine.set_overlay(frame, |machine| machine.block(&statements[index + 1..], dot, frame))?;
                    return Ok(flow);
                }
            }
            Ok(Flow::Next)
        })
    }

    /// When exploring, runs what would not run, and then undoes its output and its assignments.
    fn set_overlay(&mut self, frame: &Frame, run: impl FnOnce(&mut Self) -> Outcome<Flow>) -> Outcome<()> {
        if !self.exploring {
            return Ok(());
        }
        let length = self.out.text.len();
        let variables = self.variables[frame.base..].to_vec();
        self.spend(variables.len() / 4)?;
        let was_pretending = std::mem::replace(&mut self.in_disabled_branch, true);
        let outcome = run(self);
        self.in_disabled_branch = was_pretending;
        // Inside a call, there is no telling what the caller would have done with the text.
        match self.is_in_call() {
            true => self.usage.let_text_go(self.out.marks_from(length)),
            false => self.usage.read_text(self.out.marks_from(length)),
        }
        self.out.truncate(length);
        for ((_, new), (_, old)) in self.variables[frame.base..].iter().zip(&variables) {
            if new.identity() != old.identity() {
                self.usage.let_go(new);
            }
        }
        self.variables.truncate(frame.base);
        self.variables.extend(variables);
        outcome.map(drop)
    }

    fn statement(&mut self, statement: &Statement, dot: &Value, frame: &Frame) -> Outcome<Flow> {
        self.recent = Source::NONE;
        let size = self.out.size();
        let at = match statement {
            Statement::Text(at) => {
                self.out.push_part(frame.origin, at.range(), Span::NONE);
                *at
            }
            Statement::Action(pipeline) => {
                let value = self.pipeline(pipeline, dot, frame)?;
                if pipeline.variables.is_empty() {
                    self.print(&value, frame.mark(pipeline.at)).map_err(|failure| frame.place(pipeline.at, failure))?;
                }
                pipeline.at
            }
            Statement::Template(call, at) => {
                let argument =
                    call.1.as_ref().map_or(Ok(Value::MISSING), |pipeline| self.pipeline(pipeline, dot, frame))?;
                self.call(&call.0, &argument).map_err(|failure| frame.place(*at, failure))?;
                *at
            }
            Statement::If(branch) | Statement::With(branch) | Statement::Range(branch) => {
                let variables = self.variables.len();
                let guards = self.guards.len();
                let flow = self.branch(statement, branch, dot, frame);
                self.variables.truncate(variables);
                self.guards.truncate(guards);
                return flow.map_err(|failure| frame.place(branch.pipeline.at, failure));
            }
            Statement::Break => return Ok(Flow::Break),
            Statement::Continue => return Ok(Flow::Continue),
        };
        let spent = Machine::allow(self.out.text.len())
            .and_then(|()| self.spend(1 + (self.out.size() - size) / BYTES_PER_STEP));
        spent.map(|()| Flow::Next).map_err(|failure| frame.place(at, failure))
    }

    fn print(&mut self, value: &Value, action: Mark) -> Outcome<()> {
        let placeholder = self.unknowns.reveal(value);
        let value = placeholder.as_ref().unwrap_or(value);
        let mark = Mark { template: action.template, ..Mark::of(value.source.min(action.source)) };
        match &value.data {
            Data::Str(text) if !text.marks().is_empty() => {
                self.out.push_part(value, 0..text.text.len(), action.template)
            }
            Data::Str(text) => self.out.push_marked(&text.text, mark),
            Data::Nil | Data::Missing => self.out.push_marked("<no value>", mark),
            _ => {
                self.usage.read_all(value);
                self.weigh(value)?;
                self.out.push_marked(&value.printed(), mark);
            }
        }
        Ok(())
    }

    fn branch(&mut self, statement: &Statement, branch: &Branch, dot: &Value, frame: &Frame) -> Outcome<Flow> {
        let misses = self.cluster_misses;
        let value = self.pipeline(&branch.pipeline, dot, frame)?;
        self.unknowns.decide_by(&value);
        self.guards.push(value.origin().min(self.recent));
        if self.cluster_misses > misses || [value.source, self.recent].contains(&Source::CLUSTER) {
            self.guards.push(Source::CLUSTER);
            self.has_searched_cluster |= matches!(statement, Statement::Range(_));
        }
        if let Statement::Range(_) = statement {
            return self.range(branch, &value, dot, frame);
        }
        let inner = if let Statement::With(_) = statement { &value } else { dot };
        let mut sides = [(&branch.body, inner), (&branch.otherwise, dot)];
        if !value.is_true() {
            sides.reverse();
        }
        let [(taken, taken_dot), (other, other_dot)] = sides;
        if !other.is_empty() {
            self.set_overlay(frame, |machine| machine.block(other, other_dot, frame))?;
        }
        self.block(taken, taken_dot, frame)
    }

    fn range(&mut self, branch: &Branch, value: &Value, dot: &Value, frame: &Frame) -> Outcome<Flow> {
        let entries = value.entries();
        let count = match &value.data {
            Data::List(list, _) => list.items.len(),
            Data::Int(count) | Data::Int64(count) if branch.pipeline.variables.len() < 2 => (*count).max(0) as usize,
            Data::Map(..) | Data::Nil | Data::Missing => entries.len(),
            _ if self.exploring => 0,
            _ => {
                let mut failure =
                    Cause::Broken.because(format!("`range` needs a list or a map, and gets {}", value.describe()));
                failure.suspects.push(value.source);
                return Err(failure);
            }
        };
        self.spend(entries.len())?;
        let mut broke = false;
        for index in 0..count {
            let (key, item) = match (&value.data, entries.get(index)) {
                (_, Some((key, item))) => (key.clone().into(), item.clone()),
                (Data::List(list, _), _) => (Data::Int(index as i64).into(), list.items[index].clone()),
                (Data::Int(_), _) => (Value::MISSING, Data::Int(index as i64).into()),
                _ => (Value::MISSING, Data::Int64(index as i64).into()),
            };
            if !broke {
                broke = self.iterate(branch, key, &item, frame)? == Flow::Break;
            } else if self.exploring {
                self.set_overlay(frame, |machine| machine.iterate(branch, key, &item, frame))?;
            } else {
                break;
            }
        }
        if count > 0 {
            return self
                .set_overlay(frame, |machine| machine.block(&branch.otherwise, dot, frame))
                .map(|()| Flow::Next);
        }
        self.set_overlay(frame, |machine| machine.iterate(branch, Value::MISSING, &Value::MISSING, frame))?;
        self.block(&branch.otherwise, dot, frame)
    }

    fn iterate(&mut self, branch: &Branch, key: Value, item: &Value, frame: &Frame) -> Outcome<Flow> {
        self.spend(1)?;
        self.usage.read(item);
        for (name, value) in branch.pipeline.variables.iter().rev().zip([item.clone(), key]) {
            *self.variable(name, frame)? = value;
        }
        let known = self.variables.len();
        let flow = self.block(&branch.body, item, frame);
        self.variables.truncate(known);
        flow
    }

    pub(super) fn variable(&mut self, name: &SmolStr, frame: &Frame) -> Outcome<&mut Value> {
        match self.variables[frame.base..].iter_mut().rev().find(|(known, _)| known == name) {
            Some((_, value)) => Ok(value),
            None => broken(format!("the variable `{name}` is not defined here; declare it with `:=`")),
        }
    }
}
