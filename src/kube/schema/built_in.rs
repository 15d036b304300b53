//! Kubernetes' own kinds and types, for each minor version.

use std::ops::RangeInclusive;
use std::sync::{Arc, LazyLock};

use super::{Dialect, Field, Link, Others, Schema, Source, Type, sorted};
use crate::base::memo::Memo;
use crate::base::source::Span;
use crate::base::yaml::{Entry, Node};

pub const MINORS: RangeInclusive<u32> = 30..=37;

pub(super) static TABLE: &str = include_str!("../../../rules/tables/kubernetes-schemas.tsv");
static DEMANDS: &str = include_str!("../../../rules/tables/demanded-fields.tsv");

/// A kind in one API version, or a field of a type.
#[derive(Clone, Copy, Debug)]
pub struct Cell {
    name: &'static str,
    spelt: &'static str,
    /// The minor versions that have the cell, such as "30-31,34-37". Empty for all that have its row.
    minors: &'static str,
}

impl Cell {
    fn read(text: &'static str) -> Cell {
        let (name, rest) = text.split_once('=').unwrap_or_default();
        let (spelt, minors) = rest.split_once('@').unwrap_or((rest, ""));
        Cell { name, spelt, minors }
    }

    fn runs(self) -> impl Iterator<Item = RangeInclusive<u32>> {
        self.minors.split(',').filter_map(|run| {
            let (first, last) = run.split_once('-')?;
            Some(first.parse().ok()?..=last.parse().ok()?)
        })
    }

    pub fn is_in(self, minor: u32) -> bool {
        self.minors.is_empty() || self.runs().any(|run| run.contains(&minor))
    }

    /// The versions from the first minor version that has it to the last.
    pub fn lifetime(self) -> RangeInclusive<u32> {
        self.runs().reduce(|first, last| *first.start()..=*last.end()).unwrap_or(MINORS)
    }

    pub fn schema(self, minor: u32) -> Arc<Schema> {
        of_type(self.spelt, minor, "")
    }
}

/// A row of the table.
#[derive(Clone, Copy, Debug)]
pub struct Kind {
    pub api_version: &'static str,
    pub kind: &'static str,
    pub cell: Cell,
}

/// The kinds whose API version, a space and the kind start with `prefix`.
pub fn kinds(prefix: &str) -> Vec<Kind> {
    sorted::rows(TABLE, &format!("kind {prefix}")).filter_map(read_kind).collect()
}

fn read_kind(row: &'static str) -> Option<Kind> {
    let (key, cell) = row.strip_prefix("kind ")?.split_once('\t')?;
    let (api_version, kind) = key.split_once(' ')?;
    Some(Kind { api_version, kind, cell: Cell::read(cell) })
}

fn cells(type_name: &str) -> impl Iterator<Item = Cell> {
    let row = sorted::rows(TABLE, &format!("type {type_name}\t")).next().unwrap_or("");
    row.split('\t').skip(1).map(Cell::read).filter(|cell| !cell.name.is_empty())
}

/// A field of a type, in whichever minor version has it.
pub fn field(type_name: &str, name: &str) -> Option<Cell> {
    cells(type_name).find(|cell| cell.name == name)
}

pub fn metadata(minor: u32) -> Arc<Schema> {
    of_type("meta.v1.ObjectMeta", minor, "")
}

/// `allowed` are the values that a string may have, separated by commas, if not all.
pub(super) fn of_type(spelt: &'static str, minor: u32, allowed: &'static str) -> Arc<Schema> {
    type Key = (&'static str, u32, &'static str);
    static READ: LazyLock<Memo<Key, Arc<Schema>>> = LazyLock::new(Memo::default);
    READ.get_or_wait(&(spelt, minor, allowed), || Arc::new(read(spelt, minor, allowed)))
}

fn read(spelt: &'static str, minor: u32, allowed: &'static str) -> Schema {
    match spelt {
        "any" => plain(&[]),
        "string" if allowed.is_empty() => plain(&[Type::String]),
        "string" => {
            let value = Node::list(allowed.split(',').map(|text| Node::string(text, Span::NONE)), Span::NONE);
            Schema { limits: vec![Entry { key: "enum".into(), key_span: Span::NONE, value }], ..plain(&[Type::String]) }
        }
        "boolean" => plain(&[Type::Boolean]),
        "int32" | "int64" => with_format(&[Type::Integer], spelt),
        "double" => plain(&[Type::Number]),
        "byte" | "time" | "micro-time" => with_format(&[Type::String], spelt),
        "quantity" => with_format(&[Type::String, Type::Number], spelt),
        "int-or-string" => with_format(&[Type::Integer, Type::String], "int32"),
        _ if spelt.starts_with(['[', '{']) => {
            let inner = Link::to(Source::Table { spelt: &spelt[1..spelt.len() - 1], minor, allowed });
            if spelt.starts_with('[') {
                Schema { items: Some(inner), ..plain(&[Type::List]) }
            } else {
                Schema { others: Others::Like(inner), ..plain(&[Type::Map]) }
            }
        }
        name => read_struct(name, minor),
    }
}

/// The schema of a Go struct, such as `meta.v1.ObjectMeta`.
fn read_struct(name: &'static str, minor: u32) -> Schema {
    let prefix = format!("{name}\t");
    let demands: Vec<[&str; 4]> = sorted::rows(DEMANDS, &prefix).flat_map(crate::base::table::rows).collect();
    let fields = cells(name).filter(|cell| cell.is_in(minor)).map(|cell| {
        let allowed = demands.iter().find(|[_, field, ..]| *field == cell.name).map_or("", |[.., allowed]| *allowed);
        let schema = Link::to(Source::Table { spelt: cell.spelt, minor, allowed });
        Field { name: cell.name.into(), has_default: false, schema }
    });
    let required = demands.iter().filter(|[_, _, demand, _]| *demand == "required");
    Schema {
        name,
        fields: fields.collect(),
        required: required.map(|[_, field, ..]| Node::string(*field, Span::NONE)).collect(),
        others: Others::Refused,
        ..plain(&[Type::Map])
    }
}

fn plain(types: &[Type]) -> Schema {
    Schema { dialect: Dialect::Go, nullable: true, types: types.to_vec(), ..Schema::default() }
}

fn with_format(types: &[Type], format: &str) -> Schema {
    Schema { format: format.into(), ..plain(types) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_covers_the_minor_versions_and_the_demands() {
        assert_eq!(kinds("apps/v1 Deployment\t")[0].cell.lifetime(), MINORS);
        for [name, field_name] in crate::base::table::rows(DEMANDS) {
            assert!(field(name, field_name).is_some(), "{name} {field_name}");
        }
        assert!(DEMANDS.lines().filter(|line| !line.starts_with('#')).is_sorted());
    }
}
