//! Evaluates pipelines: fields, variables, and calls with Go's checks of their arguments.

use super::failure::{Outcome, broken};
use super::functions::{Function, Passage};
use super::machine::Frame;
use super::number::Number;
use super::syntax::{Base, Command, Pipeline, Term};
use super::value::Object;
use super::{Cause, Data, ListKind, Machine, MapKind, MissingKey, Source, Text, Value, methods};

/// What a command passes to the function that it starts with.
struct Arguments<'t> {
    written: &'t [Term],
    piped: Option<Value>,
}

impl Arguments<'_> {
    const NONE: Arguments<'static> = Arguments { written: &[], piped: None };

    fn len(&self) -> usize {
        self.written.len() + usize::from(self.piped.is_some())
    }
}

impl Machine<'_> {
    pub(super) fn pipeline(&mut self, pipeline: &Pipeline, dot: &Value, frame: &Frame) -> Outcome<Value> {
        let mut piped = None;
        for command in &pipeline.commands {
            piped = Some(self.command(command, piped, dot, frame)?.yielded());
        }
        let value = piped.unwrap_or(Value::MISSING);
        let exploring = self.exploring;
        for name in &pipeline.variables {
            match pipeline.assigns.then(|| self.variable(name, frame)) {
                Some(Ok(variable)) => *variable = value.clone(),
                Some(Err(failure)) if !exploring => return Err(frame.place(pipeline.at, failure)),
                _ => self.variables.push((name.clone(), value.clone())),
            }
        }
        Ok(value)
    }

    fn command(&mut self, command: &Command, piped: Option<Value>, dot: &Value, frame: &Frame) -> Outcome<Value> {
        let outcome = match command.head.base {
            Base::Nil => broken("`nil` cannot stand on its own"),
            _ => self.term(&command.head, Arguments { written: &command.arguments, piped }, dot, frame),
        };
        self.forgive(outcome).map_err(|failure| frame.place(command.at(), failure))
    }

    fn forgive(&self, outcome: Outcome<Value>) -> Outcome<Value> {
        match outcome {
            Err(failure) if self.exploring && failure.cause != Cause::Limit => Ok(Value::MISSING),
            outcome => outcome,
        }
    }

    fn argument(&mut self, term: &Term, dot: &Value, frame: &Frame) -> Outcome<Value> {
        let outcome = self.term(term, Arguments::NONE, dot, frame);
        self.forgive(outcome).map_err(|failure| frame.place(term.at, failure))
    }

    fn term(&mut self, term: &Term, arguments: Arguments, dot: &Value, frame: &Frame) -> Outcome<Value> {
        self.spend(1 + (self.variables.len() - frame.base) / 64)?;
        let name = &frame.text[term.at.range()];
        let mut value = match &term.base {
            Base::Function(function) if !term.has_fields() => {
                return self.function(function, name, None, arguments, dot, frame);
            }
            Base::Function(function) => self.function(function, name, None, Arguments::NONE, dot, frame)?,
            Base::Dot => dot.clone(),
            Base::Variable(name) => self.variable(name, frame)?.clone(),
            Base::Group(pipeline) => self.nested(|machine| machine.pipeline(pipeline, dot, frame))?,
            Base::Nil => Value::MISSING,
            Base::Bool(value) => (*value).into(),
            Base::Number(Number::Int(int)) => Data::Int(*int).into(),
            Base::Number(Number::Unsigned(_)) => return broken(format!("{name} overflows int")),
            Base::Number(Number::Float(float)) => (*float).into(),
            Base::Number(Number::Complex(real, imaginary)) => Object::Complex(*real, *imaginary).into(),
            Base::Text(text) => text.clone().into(),
        };
        let mut arguments = Some(arguments);
        let mut nearest = value.source;
        let mut rest = &frame.text[term.fields as usize..term.at.1 as usize];
        while let Some(fields) = rest.strip_prefix('.') {
            let field;
            (field, rest) = fields.split_at(fields.bytes().position(|byte| byte == b'.').unwrap_or(fields.len()));
            if let Some(method) = methods::find(&value, field) {
                let arguments = arguments.take_if(|_| rest.is_empty()).unwrap_or(Arguments::NONE);
                value = self.function(method, field, Some(value), arguments, dot, frame)?;
                continue;
            }
            value = match &value.data {
                Data::Missing => return Ok(Value::MISSING),
                Data::Map(..) if self.missing_key() == MissingKey::Error => self.strict_entry(&value, field)?,
                Data::Map(..) if self.missing_key() == MissingKey::Invalid => {
                    value.get(field).unwrap_or(Value::MISSING)
                }
                Data::Str(_) if self.unknowns.source_of(&value).is_some() => value.clone(),
                Data::Map(_, kind) => self.usage.look_up(&value, field).unwrap_or_else(|| absent(*kind)),
                _ => value.field(field).ok_or_else(|| {
                    let holder =
                        Some(&name[..name.len() - fields.len() - 1]).filter(|holder| !holder.is_empty()).unwrap_or(".");
                    let is = if value.is_nil() { "not set".to_owned() } else { value.describe() };
                    let mut failure =
                        Cause::Broken.because(format!("`{holder}` is {is}, so it has no field `{field}`"));
                    failure.suspects.push(nearest);
                    failure.lacks_value = !value.is_true();
                    failure
                })?,
            };
            nearest = if value.source == Source::NONE { nearest } else { value.source };
        }
        if term.has_fields() {
            self.recent = self.recent.min(nearest);
        }
        match arguments.filter(|arguments| arguments.len() > 0) {
            Some(arguments) if self.exploring => self.abandon(&arguments, dot, frame).map(|()| value),
            Some(_) => broken(format!("`{name}` is not a function, so it takes no arguments")),
            None => Ok(value),
        }
    }

    /// The entry of a map under `missingkey=error`.
    fn strict_entry(&mut self, map: &Value, key: &str) -> Outcome<Value> {
        if let Some(found) = map.get(key) {
            return Ok(found);
        }
        if let Some(unknown) = self.unknowns.missing_key.clone() {
            self.unknowns.decide_by(&unknown);
            return Ok(unknown);
        }
        let entries = map.entries();
        let mut failure = Cause::MissingKey.because(format!("the map has no key `{key}`"));
        failure.help = crate::base::typo::did_you_mean(key, entries.iter().map(|(known, _)| known.as_str()));
        Err(failure)
    }

    /// Explores the arguments of a call that cannot be made.
    fn abandon(&mut self, arguments: &Arguments, dot: &Value, frame: &Frame) -> Outcome<()> {
        for term in arguments.written {
            let value = self.argument(term, dot, frame)?;
            self.usage.let_go(&value);
        }
        for value in arguments.piped.iter() {
            self.usage.let_go(value);
        }
        Ok(())
    }

    fn function(
        &mut self,
        function: &Function,
        name: &str,
        receiver: Option<Value>,
        arguments: Arguments,
        dot: &Value,
        frame: &Frame,
    ) -> Outcome<Value> {
        let (least, repeats) = function.arity();
        if arguments.len() < least || (arguments.len() > least && !repeats) {
            if self.exploring {
                self.abandon(&arguments, dot, frame)?;
            }
            let wanted = crate::base::wording::count(least, "argument");
            return broken(format!(
                "`{name}` takes {}{wanted}, and gets {}",
                if repeats { "at least " } else { "" },
                arguments.len()
            ));
        }
        let stops_at = function.stops_at().filter(|_| !self.exploring);
        let mut values = Vec::with_capacity(arguments.len() + 1);
        values.extend(receiver);
        let first = values.len();
        for (index, term) in arguments.written.iter().enumerate() {
            let value = match (function.parameter(index), &term.base) {
                // A literal takes the type that is asked for.
                (b'f', Base::Number(Number::Int(int))) => (*int as f64).into(),
                (b'f', Base::Number(Number::Unsigned(int))) => (*int as f64).into(),
                (b'i', Base::Number(Number::Float(float))) if float.fract() == 0.0 => Data::Int(*float as i64).into(),
                _ => self.argument(term, dot, frame)?,
            };
            if stops_at == Some(value.is_true()) {
                return Ok(value);
            }
            values.push(value);
        }
        values.extend(arguments.piped);
        let outcome = self.apply(function, name, &mut values, first);
        outcome.map_err(|mut failure| {
            if failure.span.is_none() {
                failure.suspects.extend(values.iter().rev().map(Value::origin).chain([self.recent]));
                failure.lacks_value =
                    values.iter().any(|value| !value.is_true() && !matches!(value.data, Data::Bool(_)));
            }
            if self.exploring {
                for value in values.iter() {
                    self.usage.let_go(value);
                }
            }
            failure
        })
    }

    fn apply(&mut self, function: &Function, name: &str, values: &mut [Value], first: usize) -> Outcome<Value> {
        let unknown = self.unknowns.before_call(name, values);
        for (index, value) in values[first..].iter_mut().enumerate() {
            let parameter = function.parameter(index);
            if let Some(wanted) = coerce(value, parameter) {
                let mut failure = Cause::Broken.because(format!(
                    "`{name}` needs {wanted} as argument {}, and gets {}",
                    index + 1,
                    value.describe()
                ));
                failure.help = match (parameter, &value.data) {
                    (b'i', Data::Float(_) | Data::Int64(_)) => Some("convert it with `int`".to_owned()),
                    (b's', Data::Float(_) | Data::Int64(_) | Data::Int(_) | Data::Bool(_)) => {
                        Some("quote the value, or convert it with `toString`".to_owned())
                    }
                    _ => None,
                };
                failure.suspects.push(value.source);
                return Err(failure);
            }
            if parameter == b'a' {
                self.usage.read_all(value);
            }
            if matches!(parameter, b'a' | b's') {
                self.weigh(value)?;
            }
        }
        if let Some(result) = unknown.and_then(|unknown| self.unknowns.skip_call(name, unknown)) {
            return Ok(result);
        }
        let mut result = (function.run)(self, values)?;
        if let Some(unknown) = unknown {
            result = self.unknowns.after_call(function, name, unknown, result);
        }
        if self.usage.is_following() {
            for marks in values.iter().map(Value::marks).filter(|marks| !marks.is_empty()) {
                match function.passage() {
                    Passage::Whole => {}
                    Passage::Partial => self.usage.read_dropped(marks, &result),
                    Passage::Closed => self.usage.read_text(marks),
                }
                if function.passage() != Passage::Whole {
                    self.spend(marks.len() / 16)?;
                }
            }
        }
        match &result.data {
            Data::Str(text) => self.spend_bytes(text.text.len() + size_of_val(text.marks()))?,
            Data::List(list, _) if values.iter().all(|value| value.address() != result.address()) => {
                self.spend(list.items.len() * 3)?
            }
            _ => {}
        }
        let is_traced = result.source != Source::NONE || result.as_text().is_some_and(|text| !text.marks().is_empty());
        if !is_traced && !result.is_collection() && !function.selects() {
            result.source = values.iter().map(Value::origin).min().unwrap_or(Source::NONE);
        }
        if (!is_traced && !function.selects()) || matches!(name, "quote" | "squote") {
            let count = self.mixtures.mark_result(name, &mut result, values);
            self.spend(count / 16)?;
        }
        Ok(result)
    }

    /// Looks up a key that a template computed. If other values could give another key, any entry
    /// can be read.
    pub(super) fn look_up(&mut self, map: &Value, key: &Value) -> Option<Value> {
        if self.exploring && key.origin() != Source::NONE {
            self.usage.let_go(map);
        }
        let found = self.usage.look_up(map, key.str());
        self.recent = self.recent.min(found.as_ref().map_or(map.source, |found| found.source));
        found
    }

    /// `chosen` is one of `candidates`. With other values it might have been another.
    pub(super) fn choose(&mut self, chosen: Option<&Value>, candidates: &[Value]) -> Value {
        let chosen = chosen.cloned().unwrap_or(Value::MISSING);
        if self.exploring {
            let others = candidates.iter().filter(|other| other.identity() != chosen.identity());
            for other in others {
                self.usage.let_go(other);
            }
        }
        chosen
    }
}

/// What a map gives for a key that it does not have.
pub(super) fn absent(kind: MapKind) -> Value {
    match kind {
        MapKind::Any | MapKind::Values => Value::NIL,
        MapKind::Strings => "".into(),
        MapKind::Files => Data::Bytes(Text::default()).into(),
    }
}

impl Value {
    /// A public field of a struct.
    pub fn field(&self, name: &str) -> Option<Value> {
        let Object::Record(_, fields) = self.as_object()? else { return None };
        let public = fields.iter().find(|(field, _)| *field == name && name.starts_with(char::is_uppercase));
        public.map(|(_, value)| value.clone())
    }
}

/// Makes a value fit a parameter, or says what the parameter needs.
fn coerce(value: &mut Value, parameter: u8) -> Option<&'static str> {
    match (parameter, &value.data) {
        (b'a' | b'v', _)
        | (b's', Data::Str(_))
        | (b'i', Data::Int(_))
        | (b'b', Data::Bool(_))
        | (b'f', Data::Float(_))
        | (b'm', Data::Map(_, MapKind::Any | MapKind::Values))
        | (b'l', Data::List(..))
        | (b'L', Data::List(_, ListKind::Any)) => {}
        (b't', Data::Object(object)) if matches!(**object, Object::Time(_)) => {}
        (b'm', Data::Missing) => *value = Value::nil_map(MapKind::Any),
        (b'L', Data::Missing) => *value = Value::nil_list(ListKind::Any),
        (b's', _) => return Some("a string"),
        (b'i', _) => return Some("an int"),
        (b'b', _) => return Some("a bool"),
        (b'f', _) => return Some("a float64"),
        (b'm', _) => return Some("a map"),
        (b't', _) => return Some("a time"),
        _ => return Some("a list"),
    }
    None
}
