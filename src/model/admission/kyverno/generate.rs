//! A rule's `generate`.

use super::Case;
use super::context::Context;
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::lang::jmespath::{Error, Outcome};
use crate::model::admission::engine::Ruling;

pub fn apply(case: &Case, context: &Context) -> Outcome<Ruling> {
    let written = &case.rule.node["generate"];
    if written.get("data").is_none() {
        return Err(Error::Unknown("it copies objects of the cluster, or generates in a loop"));
    }
    let generate = context.substitute(written)?;
    let mut object = generate["data"].clone();
    let copy = |object: &mut Node, path: &[&str], key: &str| {
        if let Some(entry) = generate.entry(key) {
            object.make_map(path, Span::NONE).insert(entry.clone());
        }
    };
    copy(&mut object, &[], "apiVersion");
    copy(&mut object, &[], "kind");
    copy(&mut object, &["metadata"], "name");
    copy(&mut object, &["metadata"], "namespace");
    Ok(Ruling::Generated(vec![object]))
}
