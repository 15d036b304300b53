//! What one run of a template knows: the files around it, and where each of its values came from.

use std::cell::RefCell;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use super::trace::{self, Unknown};
use crate::base::source::{Derivation, File, OtherValue, Piece, Rendering, Span};
use crate::base::workspace::Workspace;
use crate::base::yaml::{self, Node};
use crate::lang::template::{Data, ListKind, Machine, MapKind, Outcome, Source, Text, Unknowns, Value};

pub struct Host {
    pub workspace: Arc<Workspace>,
    /// What the template's paths start from.
    pub directory: PathBuf,
    /// The template.
    file: Arc<File>,
    /// Where each known value was written, by its source less [`Unknowns::LIMIT`].
    places: RefCell<Vec<Place>>,
    /// By their sources.
    unknowns: RefCell<Vec<Unknown>>,
    /// The real paths of the files that functions have read.
    pub files: RefCell<Vec<PathBuf>>,
}

#[derive(Clone, Copy, Default)]
struct Place {
    key: Span,
    value: Span,
}

impl Host {
    pub fn new(workspace: &Arc<Workspace>, directory: PathBuf, file: &Arc<File>) -> Host {
        Host {
            workspace: workspace.clone(),
            directory,
            file: file.clone(),
            places: RefCell::default(),
            unknowns: RefCell::default(),
            files: RefCell::default(),
        }
    }

    pub fn of(machine: &Machine) -> Rc<Host> {
        let host = machine.host.clone().and_then(|host| host.downcast().ok());
        host.expect("helmfile's functions run only on a machine with a host")
    }

    /// Where the template first has this word, or else its start.
    pub fn mention_of(&self, word: &str) -> Span {
        let start = self.file.text.find(word);
        self.file.span(start.map_or(0..0, |start| start..start + word.len()))
    }

    /// The value that stands for `unknown` in the template.
    pub fn add_unknown(&self, machine: &mut Machine, unknown: Unknown) -> Outcome<Value> {
        let text = if unknown.may_be_unset { "" } else { unknown.placeholder.as_str() };
        let value = Value::from(text);
        let mut unknowns = self.unknowns.borrow_mut();
        if let Some(position) = unknowns.iter().position(|known| *known == unknown) {
            return Ok(value.with_source(Source(position as u32)));
        }
        let source = machine.unknowns.add(&unknown.placeholder).ok_or("it has too many values that are not known")?;
        unknowns.push(unknown);
        Ok(value.with_source(source))
    }

    pub fn unknown(&self, source: Source) -> Option<Unknown> {
        self.unknowns.borrow().get(source.0 as usize).cloned()
    }

    /// Makes a template's value of YAML. A string with the placeholder of one of `unknowns` is unknown itself.
    pub fn value(&self, machine: &mut Machine, node: &Node, unknowns: &[Unknown]) -> Outcome<Value> {
        self.entry(machine, node, Span::NONE, unknowns)
    }

    fn entry(&self, machine: &mut Machine, node: &Node, key: Span, unknowns: &[Unknown]) -> Outcome<Value> {
        if let Some(unknown) = unknown_in(node, unknowns) {
            let is_whole = node.text() == unknown.placeholder;
            let value = self.add_unknown(machine, unknown)?;
            return Ok(if is_whole { value } else { Value::from(node.text()).with_source(value.source) });
        }
        let source = Source(Unknowns::LIMIT + self.places.borrow().len() as u32);
        self.places.borrow_mut().push(Place { key, value: node.span });
        let value = match &node.value {
            // Unlike Helm, helmfile keeps integers apart from floats.
            yaml::Value::Scalar(scalar) => match scalar.as_int().and_then(|int| i64::try_from(int).ok()) {
                Some(int) => Data::Int(int).into(),
                None => Value::of_scalar(scalar),
            },
            yaml::Value::List(items) => {
                let items = items.iter().map(|item| self.entry(machine, item, Span::NONE, unknowns));
                Value::list(ListKind::Any, items.collect::<Outcome<Vec<_>>>()?)
            }
            yaml::Value::Map(map) => {
                let mut entries = Vec::new();
                for entry in &map.0 {
                    entries.push((entry.key.clone(), self.entry(machine, &entry.value, entry.key_span, unknowns)?));
                }
                Value::map(MapKind::Any, entries)
            }
        };
        Ok(value.with_source(source))
    }

    /// Reads a value from the YAML that a template has made.
    pub fn value_of_output(&self, machine: &mut Machine, node: &Node) -> Outcome<Value> {
        let unknowns = self.unknowns.borrow().clone();
        self.value(machine, node, &unknowns)
    }

    /// A template's output as a file, whose spans lead back to the template and its values.
    pub fn derive(&self, machine: &Machine, output: &Text) -> Arc<File> {
        let places = self.places.borrow();
        let place = |source: Source| places.get(source.0.checked_sub(Unknowns::LIMIT)? as usize).copied();
        let mut pieces = Vec::new();
        let mut other_values = Vec::new();
        for mark in output.marks() {
            let mixed = machine.mixtures.of(mark).iter().filter_map(|source| place(*source));
            other_values.extend(mixed.map(|place| OtherValue {
                start: mark.start,
                value: place.value,
                is_default: false,
            }));
            let Place { key, value } = place(mark.source).unwrap_or_default();
            let value = if mark.is_key { key.or(value) } else { value };
            pieces.push(Piece { start: mark.start, template: mark.template, verbatim: mark.verbatim, value });
        }
        let rendering = Rendering { pieces, other_values, release: self.file.span(0..0), foreign: false };
        self.workspace.files.derive(output.text.as_str(), Derivation::Rendered(rendering))
    }
}

fn unknown_in(node: &Node, unknowns: &[Unknown]) -> Option<Unknown> {
    let text = node.as_str()?;
    if text.starts_with("ENC[") {
        let entry = trace::unchecked("an encrypted value", "seaworthy decrypts nothing", node.span);
        return Some(Unknown { placeholder: "${SECRET}".into(), may_be_unset: false, entry });
    }
    unknowns.iter().find(|unknown| text.contains(unknown.placeholder.as_str())).cloned()
}
