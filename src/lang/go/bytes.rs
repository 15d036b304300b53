//! Keeps a Go string, which may hold any bytes, in a Rust string.
//!
//! A byte that is not UTF-8 is kept as a character at the end of Unicode's last private use
//! plane. It is turned back into the byte for hashing, encoding and measuring.

use std::borrow::Cow;

/// The raw byte `b` is kept as the character `RAW_BYTE_BASE + b`.
const RAW_BYTE_BASE: u32 = 0x10FF00;
/// The UTF-8 of every such character starts with this byte.
const RAW_BYTE_LEAD: u8 = 0xF4;

/// The byte that a character stands for, if it is a raw byte.
pub fn raw_byte(character: char) -> Option<u8> {
    let byte = (character as u32).checked_sub(RAW_BYTE_BASE)? as u8;
    (!byte.is_ascii()).then_some(byte)
}

/// A quick test that is false for nearly every string without raw bytes.
pub fn may_hold_raw_bytes(text: &str) -> bool {
    text.as_bytes().contains(&RAW_BYTE_LEAD)
}

pub fn from_bytes(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = std::str::from_utf8(bytes) {
        return Cow::Borrowed(text);
    }
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        for byte in chunk.invalid() {
            text.extend(char::from_u32(RAW_BYTE_BASE + u32::from(*byte)));
        }
    }
    Cow::Owned(text)
}

pub fn to_bytes(text: &str) -> Cow<'_, [u8]> {
    if !may_hold_raw_bytes(text) {
        return Cow::Borrowed(text.as_bytes());
    }
    let mut bytes = Vec::new();
    for character in text.chars() {
        match raw_byte(character) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    Cow::Owned(bytes)
}
