//! The keys of a pattern that are written in parentheses.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Anchor {
    /// `(key)`: what stands beside it applies only if this fits.
    Condition,
    /// `=(key)`: if the key is there, it must fit.
    Equality,
    /// `X(key)`: the key must not be there.
    Negation,
    /// `^(key)`: some item of the list must fit.
    Existence,
    /// `<(key)`: the whole rule applies only if this fits.
    Global,
    /// `+(key)`: a mutation sets it unless it is there.
    AddIfAbsent,
}

/// The anchor of a key, and the key without it.
pub fn split(written: &str) -> (Option<Anchor>, &str) {
    let parts = written.trim().strip_suffix(')').and_then(|rest| rest.split_once('('));
    let anchor = match parts {
        Some(("", _)) => Anchor::Condition,
        Some(("=", _)) => Anchor::Equality,
        Some(("X", _)) => Anchor::Negation,
        Some(("^", _)) => Anchor::Existence,
        Some(("<", _)) => Anchor::Global,
        Some(("+", _)) => Anchor::AddIfAbsent,
        _ => return (None, written),
    };
    (Some(anchor), parts.map_or(written, |(_, key)| key))
}

/// Whether a key at any depth has an anchor that passes the test.
pub fn occurs_in(pattern: &crate::base::yaml::Node, is_wanted: impl Fn(Anchor) -> bool) -> bool {
    let mut found = false;
    pattern.walk(&mut |node| found |= node.keys().filter_map(|key| split(key).0).any(&is_wanted));
    found
}
