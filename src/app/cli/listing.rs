//! Prints a list of records, as a table or as JSON.

use std::io::{self, Write};

use serde_json::{Value, json};

use crate::app::report::printable;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

/// `name` is the key of the list in JSON, and `columns` are the fields that the table shows.
pub fn write(out: &mut dyn Write, format: Format, name: &str, columns: &[&str], records: &[Value]) -> io::Result<()> {
    if format == Format::Json {
        return writeln!(out, "{:#}", json!({"version": 1, name: records}));
    }
    let mut rows = vec![columns.iter().map(|column| column.to_uppercase()).collect()];
    for record in records {
        rows.push(columns.iter().map(|column| cell(&record[column])).collect());
    }
    for line in align(&rows, "  ") {
        writeln!(out, "{line}")?;
    }
    Ok(())
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => "-".to_owned(),
        Value::String(text) => printable(text),
        _ => value.to_string(),
    }
}

/// One line for each row, with its cells padded to the width of their columns.
pub fn align(rows: &[Vec<String>], separator: &str) -> Vec<String> {
    let column_count = rows.first().map_or(0, Vec::len);
    let width_of = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..column_count).map(width_of).collect();
    let mut lines = Vec::new();
    for row in rows {
        let cells: Vec<String> = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        lines.push(cells.join(separator).trim_end().to_owned());
    }
    lines
}
