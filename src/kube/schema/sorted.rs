//! Finds rows in a sorted table by bisecting its text, so that a large one costs nothing to open.

/// The lines that start with `prefix`.
pub fn rows<'t>(table: &'t str, prefix: &str) -> impl Iterator<Item = &'t str> {
    let mut low = 0;
    let mut high = table.len();
    while low < high {
        let start = line_start(table, low.midpoint(high));
        if table[start..] < *prefix {
            low = memchr::memchr(b'\n', &table.as_bytes()[start..]).map_or(table.len(), |end| start + end + 1);
        } else {
            high = start;
        }
    }
    crate::base::text::lines(&table[low..])
        .map(|line| line.trim_end_matches(['\r', '\n']))
        .take_while(move |line| line.starts_with(prefix))
}

fn line_start(table: &str, at: usize) -> usize {
    memchr::memrchr(b'\n', &table.as_bytes()[..at]).map_or(0, |at| at + 1)
}

#[cfg(test)]
mod tests {
    #[test]
    fn finds_every_row_of_the_tables() {
        for table in [crate::kube::schema::built_in::TABLE, crate::kube::schema::flux::TABLE] {
            for line in table.lines().filter(|line| !line.starts_with('#')) {
                let key = &line[..=line.find('\t').unwrap()];
                assert!(super::rows(table, key).any(|row| row == line), "{key}");
            }
            assert_eq!(super::rows(table, "zz").chain(super::rows(table, "a")).count(), 0);
        }
    }
}
