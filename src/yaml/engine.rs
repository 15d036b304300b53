//! A safe stream of events over libyaml, which Go's YAML parser is a port of. All `unsafe` is here.

use std::ffi::{CStr, c_char};
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

use libyaml_rs as sys;
use smol_str::SmolStr;

use super::Style;

pub enum Event {
    DocumentStart,
    DocumentEnd,
    StreamEnd,
    Alias(SmolStr),
    Scalar {
        text: SmolStr,
        style: Style,
        tag: Option<SmolStr>,
        anchor: Option<SmolStr>,
    },
    SequenceStart {
        flow: bool,
        anchor: Option<SmolStr>,
    },
    MappingStart {
        flow: bool,
        anchor: Option<SmolStr>,
    },
    /// Of a sequence or a mapping.
    End,
}

pub struct SyntaxError {
    pub problem: String,
    pub offset: usize,
    /// What was being read, and where that began.
    pub context: Option<(String, usize)>,
}

pub struct Events<'a> {
    /// Boxed because libyaml keeps a pointer to the parser inside it.
    parser: *mut sys::yaml_parser_t,
    input: PhantomData<&'a str>,
}

impl<'a> Events<'a> {
    pub fn new(input: &'a str) -> Events<'a> {
        let parser = Box::into_raw(Box::new(MaybeUninit::<sys::yaml_parser_t>::uninit())).cast();
        // SAFETY: the parser is initialised before any other use and never moves. `input` outlives it.
        unsafe {
            assert!(sys::yaml_parser_initialize(parser).ok, "out of memory");
            sys::yaml_parser_set_encoding(parser, sys::YAML_UTF8_ENCODING);
            sys::yaml_parser_set_input_string(parser, input.as_ptr(), input.len() as u64);
        }
        Events { parser, input: PhantomData }
    }

    /// The next event and its byte range. After an error, only `StreamEnd` follows.
    pub fn next(&mut self) -> Result<(Event, Range<usize>), SyntaxError> {
        let mut raw = MaybeUninit::<sys::yaml_event_t>::uninit();
        // SAFETY: a successful parse initialises the event. Its type says which member of the union is
        // set, and its strings live until the event is deleted, by when they have been copied.
        unsafe {
            if sys::yaml_parser_parse(self.parser, raw.as_mut_ptr()).fail {
                return Err(self.error());
            }
            let raw = raw.assume_init_mut();
            let range = raw.start_mark.index as usize..raw.end_mark.index as usize;
            let event = match raw.type_ {
                sys::YAML_STREAM_START_EVENT => return self.next(),
                sys::YAML_DOCUMENT_START_EVENT => Event::DocumentStart,
                sys::YAML_DOCUMENT_END_EVENT => Event::DocumentEnd,
                sys::YAML_ALIAS_EVENT => Event::Alias(name(raw.data.alias.anchor.cast()).unwrap_or_default()),
                sys::YAML_SCALAR_EVENT => {
                    let scalar = raw.data.scalar;
                    let bytes = std::slice::from_raw_parts(scalar.value, scalar.length as usize);
                    let text =
                        std::str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes).into(), SmolStr::new);
                    let style = match scalar.style {
                        sys::YAML_SINGLE_QUOTED_SCALAR_STYLE => Style::Single,
                        sys::YAML_DOUBLE_QUOTED_SCALAR_STYLE => Style::Double,
                        sys::YAML_LITERAL_SCALAR_STYLE => Style::Block,
                        sys::YAML_FOLDED_SCALAR_STYLE => Style::Folded,
                        _ => Style::Plain,
                    };
                    Event::Scalar { text, style, tag: name(scalar.tag.cast()), anchor: name(scalar.anchor.cast()) }
                }
                sys::YAML_SEQUENCE_START_EVENT => Event::SequenceStart {
                    flow: raw.data.sequence_start.style == sys::YAML_FLOW_SEQUENCE_STYLE,
                    anchor: name(raw.data.sequence_start.anchor.cast()),
                },
                sys::YAML_MAPPING_START_EVENT => Event::MappingStart {
                    flow: raw.data.mapping_start.style == sys::YAML_FLOW_MAPPING_STYLE,
                    anchor: name(raw.data.mapping_start.anchor.cast()),
                },
                sys::YAML_SEQUENCE_END_EVENT | sys::YAML_MAPPING_END_EVENT => Event::End,
                _ => Event::StreamEnd,
            };
            sys::yaml_event_delete(raw);
            Ok((event, range))
        }
    }

    fn error(&self) -> SyntaxError {
        // SAFETY: the parser is initialised, and its messages are null or static C strings.
        let (parser, problem, context) = unsafe {
            let parser = &*self.parser;
            (parser, name(parser.problem.cast()), name(parser.context.cast()))
        };
        let offset =
            if parser.error == sys::YAML_READER_ERROR { parser.problem_offset } else { parser.problem_mark.index };
        SyntaxError {
            problem: problem.unwrap_or_default().into(),
            offset: offset as usize,
            context: context.map(|context| (context.into(), parser.context_mark.index as usize)),
        }
    }
}

impl Drop for Events<'_> {
    fn drop(&mut self) {
        // SAFETY: the pointer came from `Box::into_raw` in `new`, and is not used again.
        unsafe {
            sys::yaml_parser_delete(self.parser);
            drop(Box::from_raw(self.parser.cast::<MaybeUninit<sys::yaml_parser_t>>()));
        }
    }
}

/// # Safety
/// `text` must be null or point to a string that ends in NUL.
unsafe fn name(text: *const c_char) -> Option<SmolStr> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into())
}
