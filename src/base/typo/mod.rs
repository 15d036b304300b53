//! Finds the name that a misspelt one was meant to be.

mod candidates;

pub use candidates::Candidates;

/// Kubernetes allows 253 characters in a name. A longer text is not searched for typos, which would take long.
const LONGEST_NAME: usize = 300;

/// The candidate that `wrong` is most likely a typo for, if any is close.
pub fn nearest<'a>(wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let lower = wrong.to_lowercase();
    let scored = candidates.into_iter().filter(|candidate| *candidate != wrong);
    scored
        .filter_map(|candidate| Some((distance(&lower, &candidate.to_lowercase())?, candidate)))
        .min()
        .map(|(_, name)| name)
}

/// The one candidate that differs from `wrong` only in case and a typo, or two in a long word.
pub fn only_typo<'a>(wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let lower = wrong.to_lowercase();
    let most = if wrong.len() > 9 { 2 } else { 1 };
    // The test of length only spares most candidates the lower-casing.
    let length = wrong.chars().count();
    let is_near = |candidate: &&str| {
        candidate.chars().count().abs_diff(length) <= most
            && distance(&lower, &candidate.to_lowercase()).is_some_and(|edits| edits <= most)
    };
    let near: std::collections::BTreeSet<&str> = candidates.into_iter().filter(is_near).collect();
    near.first().copied().filter(|only| near.len() == 1 && *only != wrong)
}

/// The candidate that a fix may write for `wrong`: `wrong` is a typo of it, and no other could be meant as well.
///
/// A rival is hardly further away, or is a longer form of `wrong`, as `values-production` is of `values-prod`.
pub fn clear_match<'a>(wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let candidates: std::collections::BTreeSet<&str> = candidates.into_iter().collect();
    let lower = wrong.to_lowercase();
    let edits = |candidate: &str| strsim::osa_distance(&lower, &candidate.to_lowercase());
    let best =
        candidates.iter().copied().filter(|candidate| is_misspelling(wrong, candidate)).min_by_key(|it| edits(it))?;
    let rival_edits = edits(best) + 1;
    let is_rival = |other: &str| {
        let is_close = other.len().abs_diff(wrong.len()) <= rival_edits && edits(other) <= rival_edits;
        is_close || (other.to_lowercase().starts_with(&lower) && !other.starts_with(best))
    };
    candidates.iter().all(|other| *other == best || !is_rival(other)).then_some(best)
}

/// Whether two names differ only in case and separators, or in one typo in one word. Names that differ in a
/// number or a very short word, as `db-1` and `db-2` or `web-eu` and `web-es` do, are names of two things.
fn is_misspelling(wrong: &str, right: &str) -> bool {
    const SHORTEST_WORD: usize = 3;
    if wrong == right || wrong.len() > LONGEST_NAME || wrong.len().abs_diff(right.len()) > SHORTEST_WORD {
        return false;
    }
    let wrong_words = lower_case_words(wrong);
    let right_words = lower_case_words(right);
    if wrong_words.concat() == right_words.concat() {
        return true;
    }
    let differing: Vec<_> = wrong_words.iter().zip(&right_words).filter(|(a, b)| a != b).collect();
    let [(a, b)] = differing[..] else { return false };
    wrong_words.len() == right_words.len()
        && a.len().min(b.len()) >= SHORTEST_WORD
        && a.matches(char::is_numeric).eq(b.matches(char::is_numeric))
        && strsim::osa_distance(a, b) <= if a.len() > 9 { 2 } else { 1 }
}

fn lower_case_words(name: &str) -> Vec<String> {
    name.split(|c: char| !c.is_alphanumeric()).map(str::to_lowercase).collect()
}

/// Whether two words differ in at most one typo, apart from case.
pub fn is_typo(a: &str, b: &str) -> bool {
    if a.is_ascii() && b.is_ascii() {
        return is_one_edit_apart(a.as_bytes(), b.as_bytes(), u8::eq_ignore_ascii_case);
    }
    let [a, b] = [a, b].map(|word| word.chars().flat_map(char::to_lowercase).collect::<Vec<char>>());
    is_one_edit_apart(&a, &b, char::eq)
}

/// Whether at most one letter is changed, added, dropped or swapped with its neighbour.
fn is_one_edit_apart<T>(a: &[T], b: &[T], is_same: impl Fn(&T, &T) -> bool) -> bool {
    if a.len().abs_diff(b.len()) > 1 {
        return false;
    }
    let start = a.iter().zip(b).take_while(|(a, b)| is_same(a, b)).count();
    let [a, b] = [&a[start..], &b[start..]];
    let end = a.iter().rev().zip(b.iter().rev()).take_while(|(a, b)| is_same(a, b)).count();
    match (&a[..a.len() - end], &b[..b.len() - end]) {
        ([] | [_], [] | [_]) => true,
        ([first, second], [other_first, other_second]) => is_same(first, other_second) && is_same(second, other_first),
        _ => false,
    }
}

/// A typo that is unlikely to be a word of its own, as `hosts` is beside `host`, `mtls` beside `tls`
/// and `gid` beside `uid`.
pub fn is_garbled(key: &str, name: &str) -> bool {
    if !is_typo(key, name) {
        return false;
    }
    let key = key.to_lowercase();
    let name = name.to_lowercase();
    let (short, long) = if key.len() < name.len() { (&key, &name) } else { (&name, &key) };
    match short.len() == long.len() {
        true => strsim::hamming(short, long) != Ok(1),
        false => !long.starts_with(short) && !long.ends_with(short),
    }
}

/// How far apart two names are, if they are related. Lower is nearer: first typos, then the
/// same words in another order, then a longer or shorter form of the name.
fn distance(a: &str, b: &str) -> Option<usize> {
    let (short, long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    if long.len() > LONGEST_NAME {
        return None;
    }
    let most = (short.len() / 3).clamp(1, 4);
    // Counting edits is slow, and most pairs are plainly too far apart.
    if a.chars().count().abs_diff(b.chars().count()) <= most && unshared_characters(a, b) <= 2 * most {
        let edits = strsim::osa_distance(a, b);
        if edits <= most && edits < short.len() {
            return Some(edits);
        }
    }
    let shares_words = words(short).all(|word| words(long).any(|other| other == word));
    if shares_words && sorted_words(short) == sorted_words(long) {
        return Some(5);
    }
    let shared_start = short.bytes().zip(long.bytes()).take_while(|(a, b)| a == b).count();
    let related = shares_words || shared_start * 4 >= short.len() * 3 || long.contains(short);
    (related && short.len() >= 3 && short.len() * 3 >= long.len()).then(|| 6 + strsim::osa_distance(a, b))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric())
}

fn sorted_words(text: &str) -> Vec<&str> {
    let mut sorted: Vec<&str> = words(text).collect();
    sorted.sort_unstable();
    sorted
}

/// At least this many characters are in one text and not in the other. One edit accounts for two at most.
fn unshared_characters(a: &str, b: &str) -> usize {
    let mut surplus = [0_i32; 64];
    for (text, sign) in [(a, 1), (b, -1)] {
        for character in text.chars() {
            surplus[character as usize % 64] += sign;
        }
    }
    surplus.iter().map(|count| count.unsigned_abs() as usize).sum()
}

/// "did you mean `x`?", if a candidate is close.
pub fn did_you_mean<'a>(wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<String> {
    nearest(wrong, candidates).map(|name| format!("did you mean `{name}`?"))
}

#[cfg(test)]
mod tests {
    use super::{clear_match, is_typo, nearest};

    proptest::proptest! {
        #[test]
        fn a_typo_is_one_edit(a in "[abBé]{0,5}", b in "[abBé]{0,5}") {
            let edits = strsim::osa_distance(&a.to_lowercase(), &b.to_lowercase());
            proptest::prop_assert_eq!(is_typo(&a, &b), edits <= 1);
        }
    }

    #[test]
    fn a_clear_match_is_a_typo_without_a_rival() {
        assert_eq!(clear_match("setings", ["settings", "settings-extra", "web"]), Some("settings"));
        assert_eq!(clear_match("db_url", ["DB-URL", "DB_USER"]), Some("DB-URL"));
        assert_eq!(clear_match("ACTIVE_CRON_CLUSTER", ["CLUSTER"]), None);
        assert_eq!(clear_match("values-prod", ["values", "values-production"]), None);
        assert_eq!(clear_match("values-prod", ["values-prd", "values-production"]), None);
        assert_eq!(clear_match("cart", ["card", "care"]), None);
        assert_eq!(clear_match("worker1", ["worker2"]), None);
        assert_eq!(clear_match("backend-eu", ["backend-es"]), None);
        assert_eq!(clear_match("backend-sit", ["backend-uat"]), None);
    }

    #[test]
    fn suggests_typos_reorderings_and_longer_forms() {
        assert_eq!(nearest("nmae", ["name", "namespace"]), Some("name"));
        assert_eq!(nearest("caInjector", ["cainjector", "webhook"]), Some("cainjector"));
        assert_eq!(nearest("client_dex_secret", ["dex_client_secret", "client_id"]), Some("dex_client_secret"));
        assert_eq!(nearest("DOMAIN", ["PUBLIC_DOMAIN", "WEB_REPLICAS"]), Some("PUBLIC_DOMAIN"));
        assert_eq!(nearest("arguments", ["args", "image"]), Some("args"));
        assert_eq!(nearest("volumes", ["containers", "name"]), None);
    }
}
