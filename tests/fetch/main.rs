//! `seaworthy fetch` as a user runs it, against servers on loopback.

mod bad_input;
mod charts;
mod lock;
mod logins;
mod project;
mod real;
mod schemas;
mod server;
mod sources;
