//! Wording that messages share: the nearest name, lists and counts.

use std::fmt::Display;

/// The candidate that `wrong` is most likely a slip for, if any is close.
pub fn nearest<'a>(wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let lower = wrong.to_lowercase();
    let scored = candidates.into_iter().filter(|candidate| *candidate != wrong);
    scored
        .filter_map(|candidate| Some((distance(&lower, &candidate.to_lowercase())?, candidate)))
        .min()
        .map(|(_, name)| name)
}

/// The one candidate that differs from `wrong` only in case and a typing slip, or two in a long word.
pub fn only_slip<'a>(wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let (lower, most) = (wrong.to_lowercase(), if wrong.len() > 9 { 2 } else { 1 });
    let is_near = |candidate: &&str| distance(&lower, &candidate.to_lowercase()).is_some_and(|edits| edits <= most);
    let near: std::collections::BTreeSet<&str> = candidates.into_iter().filter(is_near).collect();
    near.first().copied().filter(|only| near.len() == 1 && *only != wrong)
}

/// Whether two words differ in at most one typing slip, apart from case.
pub fn is_slip(a: &str, b: &str) -> bool {
    strsim::osa_distance(&a.to_lowercase(), &b.to_lowercase()) <= 1
}

/// A slip that is unlikely to be a word of its own, as `hosts` is beside `host`, `mtls` beside `tls`
/// and `gid` beside `uid`.
pub fn is_garbled(key: &str, name: &str) -> bool {
    let (key, name) = (key.to_lowercase(), name.to_lowercase());
    let (short, long) = if key.len() < name.len() { (&key, &name) } else { (&name, &key) };
    is_slip(&key, &name)
        && match short.len() == long.len() {
            true => strsim::hamming(short, long) != Ok(1),
            false => !long.starts_with(short) && !long.ends_with(short),
        }
}

/// Lower is nearer: first typing slips, then the same words in another order, then a longer or
/// shorter form of the name.
fn distance(a: &str, b: &str) -> Option<usize> {
    let (short, long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    if long.len() > 300 {
        return None;
    }
    let edits = strsim::osa_distance(a, b);
    if edits <= (short.len() / 3).clamp(1, 4) && edits < short.len() {
        return Some(edits);
    }
    fn words(text: &str) -> Vec<&str> {
        let mut words: Vec<&str> = text.split(|c: char| !c.is_alphanumeric()).collect();
        words.sort_unstable();
        words
    }
    let (few, many) = (words(short), words(long));
    if few == many {
        return Some(5);
    }
    let shared_start = short.bytes().zip(long.bytes()).take_while(|(a, b)| a == b).count();
    let related =
        long.contains(short) || shared_start * 4 >= short.len() * 3 || few.iter().all(|word| many.contains(word));
    (related && short.len() >= 3 && short.len() * 3 >= long.len()).then_some(6 + edits)
}

/// "did you mean `x`?", if a candidate is close.
pub fn did_you_mean<'a>(wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<String> {
    nearest(wrong, candidates).map(|name| format!("did you mean `{name}`?"))
}

/// "a, b, c", cut short after eight items.
pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    const SHOWN: usize = 8;
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    if items.len() <= SHOWN + 1 {
        return items.join(", ");
    }
    format!("{} and {} more", items[..SHOWN].join(", "), items.len() - SHOWN)
}

/// "1 object", "2 objects".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A URL without the user and password that it may hold.
pub fn without_credentials(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else { return url.to_owned() };
    let host = rest[..rest.find('/').unwrap_or(rest.len())].rfind('@').map_or(0, |at| at + 1);
    format!("{scheme}://{}", &rest[host..])
}

#[cfg(test)]
mod tests {
    use super::nearest;

    #[test]
    fn suggests_slips_reorderings_and_longer_forms() {
        assert_eq!(nearest("nmae", ["name", "namespace"]), Some("name"));
        assert_eq!(nearest("caInjector", ["cainjector", "webhook"]), Some("cainjector"));
        assert_eq!(nearest("client_dex_secret", ["dex_client_secret", "client_id"]), Some("dex_client_secret"));
        assert_eq!(nearest("DOMAIN", ["PUBLIC_DOMAIN", "WEB_REPLICAS"]), Some("PUBLIC_DOMAIN"));
        assert_eq!(nearest("arguments", ["args", "image"]), Some("args"));
        assert_eq!(nearest("volumes", ["containers", "name"]), None);
    }
}
