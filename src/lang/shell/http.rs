//! Recognises a `curl` or `wget` that calls the API server with its pod's own token.

use super::{OWN_TOKEN, UNKNOWN, Word};

/// The flags that give a request a body, and so make it a POST.
const BODY_FLAGS: [&str; 5] = ["-d", "--data", "--json", "--post-data", "--post-file"];

/// The call as the arguments `--request=METHOD --raw=PATH`, and `--watch` if it is one. None for any other call.
pub(super) fn api_request(arguments: &[Word]) -> Option<Vec<Word>> {
    let (url, path) = arguments.iter().find_map(|word| Some((word, api_path(&word.text)?)))?;
    if !arguments.iter().any(|word| word.text.contains(OWN_TOKEN)) {
        return None;
    }
    let texts: Vec<&str> = arguments.iter().map(|word| word.text.as_str()).collect();
    let has_body = texts.iter().any(|text| BODY_FLAGS.iter().any(|flag| text.starts_with(flag)));
    let is_query = texts.iter().any(|text| matches!(*text, "-G" | "--get"));
    let method = match named_method(&texts) {
        Some(method) => method,
        None if arguments.iter().any(|word| word.is_loose) => UNKNOWN,
        None if has_body && !is_query => "POST",
        None => "GET",
    };
    let mut flags = vec![format!("--request={method}"), format!("--raw={path}")];
    if path.contains("watch=true") || path.contains("watch=1") {
        flags.push("--watch".to_owned());
    }
    Some(flags.into_iter().map(|flag| Word::new(flag, url.span)).collect())
}

/// The value of `-X`, `--request` or `--method`.
fn named_method<'a>(texts: &[&'a str]) -> Option<&'a str> {
    texts.iter().enumerate().find_map(|(position, text)| {
        let attached = match text.strip_prefix("--") {
            Some(long) => long.strip_prefix("request").or(long.strip_prefix("method"))?.trim_start_matches('='),
            None => text.strip_prefix('-').filter(|letters| !letters.contains(' '))?.split_once('X')?.1,
        };
        if attached.is_empty() { texts.get(position + 1).copied() } else { Some(attached) }
    })
}

/// The path of a URL of the API server. Prometheus has `/api/v1` too, so an unknown host takes a more telling path.
fn api_path(url: &str) -> Option<&str> {
    let rest = url.strip_prefix("https://").or(url.starts_with(UNKNOWN).then_some(url))?;
    let (host, path) = rest.split_at(rest.find('/')?);
    let is_the_server = match host.split(':').next()? {
        UNKNOWN => path.starts_with("/apis/") || path.starts_with("/api/v1/namespaces/"),
        host => host == "kubernetes" || host.starts_with("kubernetes.default"),
    };
    is_the_server.then_some(path)
}
