//! How version 1 of the baseline worded each fault. `rules/tables/baseline-v1/README.md` has the format.

use std::cmp::Reverse;

use std::sync::LazyLock;

use super::pattern::Pattern;

const TABLES: [&str; 6] = [
    include_str!("../../../../rules/tables/baseline-v1/base.tsv"),
    include_str!("../../../../rules/tables/baseline-v1/deploy.tsv"),
    include_str!("../../../../rules/tables/baseline-v1/lint.tsv"),
    include_str!("../../../../rules/tables/baseline-v1/model.tsv"),
    include_str!("../../../../rules/tables/baseline-v1/render.tsv"),
    include_str!("../../../../rules/tables/baseline-v1/rules.tsv"),
];

/// The most specific row comes first. The tables are parsed only if a project has a version 1 baseline.
static ROWS: LazyLock<Vec<Row>> = LazyLock::new(|| {
    let lines = TABLES.iter().flat_map(|table| table.lines());
    let mut rows: Vec<Row> = lines
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .map(|line| Row::parse(line).unwrap_or_else(|| panic!("a malformed row in rules/tables/baseline-v1: {line}")))
        .collect();
    rows.sort_by_key(|row| Reverse(row.pattern.specificity()));
    rows
});

pub struct Row {
    /// None for a message that several rules report.
    rule: Option<&'static str>,
    pub code: &'static str,
    pub pattern: Pattern,
}

impl Row {
    fn parse(line: &'static str) -> Option<Row> {
        let mut columns = line.splitn(3, '\t');
        let rule = Some(columns.next()?).filter(|rule| *rule != "*");
        let code = columns.next()?;
        let pattern = Pattern::parse(columns.next()?)?;
        Some(Row { rule, code, pattern })
    }
}

pub fn rows_of(rule: &str) -> impl Iterator<Item = &'static Row> {
    let family = rule.split('/').next();
    ROWS.iter().filter(move |row| row.rule.is_none_or(|own| own == rule || Some(own.trim_end_matches("/*")) == family))
}

/// The row with the most fixed text among those that fit `message`.
pub fn most_specific(rule: &str, message: &str) -> Option<&'static Row> {
    rows_of(rule).find(|row| row.pattern.fits(message))
}
