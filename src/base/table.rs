//! Reads the tab-separated tables under `rules/tables`, which are embedded in the program.

/// The first `N` columns of each row. A column that is `-` or left out is empty, and `#` starts a comment line.
pub fn rows<const N: usize>(table: &'static str) -> impl Iterator<Item = [&'static str; N]> {
    table.lines().filter(|line| !line.starts_with('#')).map(|line| {
        let mut columns = line.split('\t').map(|column| if column == "-" { "" } else { column });
        std::array::from_fn(|_| columns.next().unwrap_or(""))
    })
}
