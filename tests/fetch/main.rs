//! `seaworthy fetch` as a user runs it, against servers on loopback.

mod bad_input;
mod charts;
mod keep;
mod like_helm;
mod lock;
mod logins;
mod on_demand;
mod order;
mod project;
mod real;
mod schemas;
mod server;
mod sources;
mod tls;
mod undeployed;
