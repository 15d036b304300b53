//! Holds the parser to what bash accepts.
