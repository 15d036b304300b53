//! Runs a ResourceSet's templates, which are Go's between `<<` and `>>`.

use std::rc::Rc;
use std::sync::Arc;

use super::inputs::Input;
use super::{REMEDY, unrendered};
use crate::base::diagnostic::{BuildErrorKind, Finding};
use crate::base::placeholder::{self, UNKNOWN};
use crate::base::source::{Derivation, File, Files, Piece, Rendering, Span};
use crate::base::yaml::{self, Layout, Node};
use crate::deploy::applied::Applied;
use crate::deploy::scope::Scope;
use crate::lang::template::{
    Cause, Data, Dialect, Failure, ListKind, Machine, MapKind, MissingKey, Source, Text, Trees, Unknowns, Usage, Value,
    function,
};
use crate::model::Object;

static DIALECT: Dialect = Dialect {
    tool: "the Flux Operator",
    functions: &[
        function("inputs", "", |machine, _| Ok(inputs_of(machine))),
        function("slugify", "s", |_, arguments| Ok(slug(arguments[0].str()).into())),
    ],
    lacks: &["include", "tpl", "required", "lookup", "fromYaml", "toToml"],
    missing_key: MissingKey::Error,
    delimiters: ["<<", ">>"],
    ..Dialect::HELM
};

pub struct Template(Arc<File>);

impl Template {
    /// The templates of a ResourceSet's spec, or of one of its steps.
    pub fn all_of(files: &Files, step: &Node) -> Vec<Template> {
        let trees = step["resources"].items().iter().map(|resource| Template(as_text(files, resource)));
        let text = step.get("resourcesTemplate").map(|text| Template(yaml::embedded_file(files, text)));
        trees.chain(text).collect()
    }

    /// The objects for one set of inputs. A failure is recorded in `applied`.
    pub fn render(&self, scope: &Scope, set: &Object, input: &Input, applied: &mut Applied) -> Vec<Node> {
        let trees = scope.shared(|| Parsed(Trees::of(&DIALECT)));
        let mut places = Vec::new();
        let mut machine = Machine::new(&trees.0, Usage::default());
        machine.host = Some(Rc::new(value_of(&input.values, &mut places)));
        if input.is_open {
            machine.unknowns.missing_key =
                machine.unknowns.add(UNKNOWN).map(|source| Value::from(UNKNOWN).with_source(source));
        }
        if let Err(failure) = machine.add("", &self.0) {
            self.record(set, input, &failure, true, applied);
            return Vec::new();
        }
        let output = match machine.inline(&Data::Str(Text::marked_file(&self.0)).into(), &Value::NIL) {
            Ok(output) => self.derive(scope, set, &output.as_text().cloned().unwrap_or_default(), &places),
            Err(failure) => {
                let is_certain = failure.cause == Cause::MissingKey || !has_unknowns(input);
                self.record(set, input, &failure, is_certain, applied);
                return Vec::new();
            }
        };
        let mut read = Applied::default();
        read.add_text(&scope.engines.workspace, &output, None);
        // A placeholder can break YAML that its value would not.
        if !read.unit.problems.is_empty() && has_unknowns(input) {
            let reason = "its output is not YAML while some inputs are unknown".to_owned();
            applied.skip(set.span(), reason, REMEDY, unrendered(set, &self.0.text));
        } else {
            applied.unit.problems.append(&mut read.unit.problems);
            applied.unrendered.append(&mut read.unrendered);
        }
        read.objects.into_iter().map(|object| object.node).collect()
    }

    fn derive(&self, scope: &Scope, set: &Object, output: &Text, places: &[Span]) -> Arc<File> {
        let pieces = output.marks().iter().map(|mark| {
            let place = mark.source.0.checked_sub(Unknowns::LIMIT).and_then(|position| places.get(position as usize));
            Piece {
                start: mark.start,
                template: mark.template,
                verbatim: mark.verbatim,
                value: place.copied().unwrap_or_default(),
            }
        });
        let rendering =
            Rendering { pieces: pieces.collect(), other_values: Vec::new(), release: set.span(), foreign: false };
        scope.engines.workspace.files.derive(output.text.as_str(), Derivation::Rendered(rendering))
    }

    fn record(&self, set: &Object, input: &Input, failure: &Failure, is_certain: bool, applied: &mut Applied) {
        let span = failure.span.or(set.span());
        let unrendered = unrendered(set, &self.0.text);
        if !is_certain {
            return applied.skip(span, "a template fails while some inputs are unknown".to_owned(), REMEDY, unrendered);
        }
        let finding = Finding::error(span, format!("this template of {} fails: {}", set.title(), failure.message))
            .about(set.subject())
            .key("resource-set-template", &[])
            .label(input.values.span, "with these inputs")
            .maybe_help(failure.help.clone());
        applied.fail(BuildErrorKind::Template.with(finding), unrendered);
    }
}

/// The templates that the ResourceSets of one round have parsed.
struct Parsed(Trees);

fn has_unknowns(input: &Input) -> bool {
    let mut found = input.is_open;
    input.values.walk(&mut |node| found |= placeholder::is_filled_by_deployer(node.text()));
    found
}

/// The operator prints a resource as YAML, and takes that for the template. So an action may give any type.
fn as_text(files: &Files, resource: &Node) -> Arc<File> {
    let mut pieces = Vec::new();
    let text = yaml::emit_traced(resource, Layout::Standard, &mut |start, template| {
        pieces.push(Piece { start: start as u32, template, verbatim: false, value: Span::NONE });
    });
    let rendering = Rendering { pieces, other_values: Vec::new(), release: resource.span, foreign: false };
    files.derive(text, Derivation::Rendered(rendering))
}

/// `places` gets the span of each value, at the position that its source tells.
fn value_of(node: &Node, places: &mut Vec<Span>) -> Value {
    let source = Source(Unknowns::LIMIT + places.len() as u32);
    places.push(node.span);
    let value = match &node.value {
        yaml::Value::Scalar(scalar) => Value::of_scalar(scalar),
        yaml::Value::List(items) => Value::list(ListKind::Any, items.iter().map(|item| value_of(item, places))),
        yaml::Value::Map(map) => {
            Value::map(MapKind::Any, map.0.iter().map(|entry| (entry.key.clone(), value_of(&entry.value, places))))
        }
    };
    value.with_source(source)
}

fn inputs_of(machine: &Machine) -> Value {
    machine.host.as_ref().and_then(|host| host.downcast_ref::<Value>()).cloned().unwrap_or(Value::NIL)
}

/// As gosimple/slug does for ASCII. It transliterates other letters by a table, so their slug is unknown here.
fn slug(text: &str) -> String {
    if !text.is_ascii() || text.contains("${") {
        return UNKNOWN.to_owned();
    }
    let spelt = text.to_lowercase().replace('&', "and").replace('@', "at").replace(['"', '\''], "");
    let words = spelt.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").trim_matches(['-', '_']).to_owned()
}
