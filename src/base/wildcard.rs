//! Patterns in which only `*` is special. It stands for any text, also one with slashes.

pub fn matches(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = super::text::split_at_byte(pattern, b'*') else { return pattern == text };
    if rest.is_empty() {
        return start.is_empty() || text.starts_with(start);
    }
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = text.strip_prefix(start).and_then(|text| text.strip_suffix(end));
    let mut pieces = middle.split('*').filter(|piece| !piece.is_empty());
    inner.and_then(|inner| pieces.try_fold(inner, |rest, piece| Some(rest.split_once(piece)?.1))).is_some()
}
