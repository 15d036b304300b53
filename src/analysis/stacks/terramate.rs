//! Terramate's stacks, with their `after` and `before`.
//!
//! This follows `BuildDAG` in run/order.go of terramate-io/terramate: a path stands for all the stacks in it, and one that
//! leads nowhere is ignored.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::{Path, PathBuf};

use super::{Fault, Stack, Stacks};
use crate::base::source::{Span, path};
use crate::base::yaml::Node;
use crate::lang::hcl::Module;
use crate::project::Project;

/// The body of each `stack` block, by its directory.
type Blocks<'a> = BTreeMap<&'a Path, Node>;

pub fn read(project: &Project, found: &mut Stacks) {
    let files = &project.workspace.files;
    let mut blocks = Blocks::new();
    let mut roots = Vec::new();
    for file in
        project.scan.files.iter().filter(|file| [".tm.hcl", ".tm"].iter().any(|end| path::name(file).ends_with(end)))
    {
        let module = Module::read(files, &[file]);
        found
            .blind_spots
            .extend(module.unreadable.iter().map(|(span, reason)| (*span, format!("this is not HCL: {reason}"))));
        blocks.extend(module.blocks("stack", &[]).map(|block| (path::parent(file), block.body.clone())));
        roots.extend(module.blocks("terramate", &[]).map(|_| path::parent(file)));
    }
    let mut after: BTreeMap<&Path, Vec<(PathBuf, Span)>> =
        blocks.keys().map(|directory| (*directory, Vec::new())).collect();
    for (&directory, body) in &blocks {
        let root = roots.iter().copied().filter(|root| directory.starts_with(root)).min().unwrap_or(files.root());
        for field in ["after", "before"] {
            for entry in body[field].items().iter().filter(|entry| !entry.text().contains("${")) {
                let named = named_by(entry.text(), root, directory, &blocks);
                found
                    .faults
                    .extend(named.as_ref().err().map(|fault| (directory.to_owned(), entry.span, fault.clone())));
                for other in named.unwrap_or_default().into_iter().filter(|other| *other != directory) {
                    let (later, earlier) = if field == "after" { (directory, other) } else { (other, directory) };
                    after.entry(later).or_default().push((earlier.to_owned(), entry.span));
                }
            }
        }
    }
    for (directory, after) in after {
        let span = Span { end: blocks[directory].span.start, ..blocks[directory].span };
        found.stacks.push(Stack { directory: directory.to_owned(), span, after, is_terragrunt: false });
    }
}

fn named_by<'a>(entry: &str, root: &Path, directory: &Path, blocks: &Blocks<'a>) -> Result<Vec<&'a Path>, Fault> {
    let (named, fault): (Vec<&Path>, Fault) = match entry.strip_prefix("tag:") {
        Some(filter) => {
            let tagged = blocks.iter().filter(|(_, body)| has_tags(&body["tags"], filter));
            (tagged.map(|(directory, _)| *directory).collect(), Fault::NoTag(filter.to_owned()))
        }
        None => {
            let place =
                entry.strip_prefix('/').map_or_else(|| path::join(directory, entry), |rest| path::join(root, rest));
            let inside = blocks
                .range::<Path, _>((Bound::Included(place.as_path()), Bound::Unbounded))
                .map(|(other, _)| *other)
                .take_while(|other| other.starts_with(&place));
            (inside.collect(), Fault::NoStack { written: entry.to_owned(), place: place.clone(), is_ignored: true })
        }
    };
    if named.is_empty() { Err(fault) } else { Ok(named) }
}

/// In a filter, `,` is or, `:` is and, and `~` is not.
fn has_tags(tags: &Node, filter: &str) -> bool {
    let has = |wanted: &str| tags.items().iter().any(|tag| tag.text() == wanted);
    filter
        .split(',')
        .any(|all| all.split(':').all(|tag| tag.strip_prefix('~').map_or_else(|| has(tag), |tag| !has(tag))))
}
