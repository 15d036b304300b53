//! Cuts the client's stream into messages. A broken one is skipped, and reading goes on at the next header.
//!
//! `lsp_server`'s own reader ends at the first broken message, and allocates whatever length a header states.

use std::io::{BufRead, Read};

use lsp_server::Message;

const MAX_BODY_BYTES: u64 = 64 << 20;
const MAX_LINE_BYTES: u64 = 1 << 20;
const LENGTH_HEADER: &str = "content-length:";

pub enum Frame {
    Message(Message),
    /// With the reason, which does not quote the message.
    Broken(&'static str),
}

/// None at the end of the stream.
pub fn read(input: &mut impl BufRead) -> Option<Frame> {
    let mut length: Option<u64> = None;
    let length = loop {
        let mut line = Vec::new();
        input.take(MAX_LINE_BYTES).read_until(b'\n', &mut line).ok().filter(|count| *count > 0)?;
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        // A body ends without a line break, so the rest of a broken one stands before the header.
        match (line.rsplit_once(LENGTH_HEADER), length) {
            (Some((_, number)), _) => match number.trim().parse() {
                Ok(number) if number <= MAX_BODY_BYTES => length = Some(number),
                _ => return Some(Frame::Broken("the message's length is no number, or is more than 64 MiB")),
            },
            (None, Some(length)) if line.trim().is_empty() => break length,
            (None, _) => {}
        }
    };
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body).ok()?;
    Some(serde_json::from_slice(&body).map_or(Frame::Broken("the message is not JSON-RPC"), Frame::Message))
}
