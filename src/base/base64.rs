//! Standard, padded base64.

use data_encoding::{BASE64, BASE64_MIME_PERMISSIVE};

pub fn encode(bytes: impl AsRef<[u8]>) -> String {
    BASE64.encode(bytes.as_ref())
}

/// None unless `text` is exactly what [`encode`] gives for some bytes.
pub fn decode(text: &str) -> Option<Vec<u8>> {
    BASE64.decode(text.as_bytes()).ok().filter(|_| !has_inner_padding(text))
}

/// Whether `text` is one line of base64. As in Go, the unused bits of the last character may be set.
pub fn is_valid(text: &str) -> bool {
    !text.contains(['\r', '\n']) && !has_inner_padding(text) && BASE64_MIME_PERMISSIVE.decode(text.as_bytes()).is_ok()
}

/// `data_encoding` takes several padded texts in a row, which Go refuses.
fn has_inner_padding(text: &str) -> bool {
    text.trim_end_matches('=').contains('=')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn padding_is_needed_and_only_at_the_end() {
        assert_eq!(decode(&encode("a")), Some(b"a".to_vec()));
        for text in ["YQ", "YQ=", "YQ==YQ==", "YQ======", "YWJj====", "YQ==\n"] {
            assert!(decode(text).is_none() && !is_valid(text), "{text}");
        }
    }

    #[test]
    fn unused_bits_are_valid_but_not_canonical() {
        assert!(is_valid("YR==") && decode("YR==").is_none());
    }
}
