//! Reads the imports in `src/`, and holds them to the order in docs/architecture.md.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::Regex;

/// A module may import only from those before it.
const ORDER: [&str; 11] =
    ["base", "kube", "lang", "render", "model", "deploy", "project", "analysis", "rules", "lint", "app"];

type ModulePath = Vec<String>;

/// One file's mention of an item outside itself.
struct Import {
    from: ModulePath,
    to: ModulePath,
}

/// The code of each file by its module path, without tests and comments.
fn sources() -> BTreeMap<ModulePath, String> {
    let mut sources = BTreeMap::new();
    for entry in walkdir::WalkDir::new("src").into_iter().map(Result::unwrap) {
        if entry.path().extension().is_none_or(|extension| extension != "rs") {
            continue;
        }
        let relative = entry.path().strip_prefix("src").unwrap().with_extension("");
        let parts = relative.iter().map(|part| part.to_str().unwrap().to_owned());
        let module: ModulePath = parts.filter(|part| part != "mod").collect();
        if ORDER.contains(&module[0].as_str()) && !module.iter().any(|part| part == "tests") {
            sources.insert(module, code_of(entry.path()));
        }
    }
    sources
}

fn code_of(file: &Path) -> String {
    let text = fs::read_to_string(file).unwrap().replace('\r', "");
    let before_tests = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    before_tests.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n")
}

/// The paths in the tree at the start of `text`, such as `a::{b, c::d}`. Moves `text` past the tree.
fn read_tree(text: &mut &str) -> Vec<ModulePath> {
    *text = text.trim_start();
    if let Some(inner) = text.strip_prefix('{') {
        *text = inner;
        let mut paths = Vec::new();
        while !text.trim_start().starts_with('}') {
            paths.extend(read_tree(text));
            *text = text.trim_start_matches(|c| c != ',' && c != '}').trim_start_matches(',');
        }
        *text = &text.trim_start()[1..];
        return paths;
    }
    let (name, rest) = text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len()));
    *text = rest;
    let mut tails = vec![Vec::new()];
    if let Some(rest) = text.strip_prefix("::") {
        *text = rest;
        tails = read_tree(text);
    }
    tails.into_iter().map(|tail| std::iter::once(name.to_owned()).chain(tail).collect()).collect()
}

fn paths_after(pattern: &str, code: &str) -> Vec<ModulePath> {
    let starts = Regex::new(pattern).unwrap();
    starts.captures_iter(code).flat_map(|found| read_tree(&mut &code[found.get(1).unwrap().start()..])).collect()
}

fn imports(sources: &BTreeMap<ModulePath, String>) -> Vec<Import> {
    // An item that a top-level module takes from a child belongs to that child.
    let mut homes: BTreeMap<ModulePath, ModulePath> = BTreeMap::new();
    for (module, code) in sources.iter().filter(|(module, _)| module.len() == 1) {
        for path in paths_after(r"(?m)^(?:pub )?use (\w)", code) {
            let child = vec![module[0].clone(), path[0].clone()];
            if sources.contains_key(&child) {
                homes.insert(vec![module[0].clone(), path.last().unwrap().clone()], child);
            }
        }
    }
    let mut imports = Vec::new();
    for (module, code) in sources {
        for path in paths_after(r"(?:^|[^:\w])((?:crate|super)::)", code) {
            let ups = path.iter().take_while(|part| *part == "super").count();
            let to = if ups == 0 { path[1..].to_vec() } else { [&module[..module.len() - ups], &path[ups..]].concat() };
            // A function may have the name of a module, and nothing follows it in a path.
            let item = to.get(..2).filter(|item| to.len() == 2 || !sources.contains_key(*item));
            let to = item.and_then(|item| homes.get(item)).cloned().unwrap_or(to);
            imports.push(Import { from: module.clone(), to });
        }
    }
    imports
}

fn upward_edges(sources: &BTreeMap<ModulePath, String>) -> BTreeSet<String> {
    let rank = |module: &ModulePath| ORDER.iter().position(|name| *name == module[0]).unwrap_or(ORDER.len());
    let upward = imports(sources).into_iter().filter(|import| rank(&import.to) > rank(&import.from));
    upward.map(|import| format!("{} -> {}", import.from.join("::"), import.to.join("::"))).collect()
}

/// The imports between the children of one top-level module that lie on a cycle.
fn cyclic_edges(sources: &BTreeMap<ModulePath, String>) -> BTreeSet<String> {
    let mut edges: BTreeSet<(String, String)> = BTreeSet::new();
    for Import { from, to } in imports(sources) {
        if let (Some(from), Some(to)) = (from.get(..2), to.get(..2))
            && from[0] == to[0]
            && from != to
            && sources.contains_key(to)
        {
            edges.insert((from.join("::"), to.join("::")));
        }
    }
    let cyclic = edges.iter().filter(|(from, to)| reachable(&edges, to).contains(from.as_str()));
    cyclic.map(|(from, to)| format!("{from} -> {to}")).collect()
}

fn reachable<'a>(edges: &'a BTreeSet<(String, String)>, start: &'a str) -> BTreeSet<&'a str> {
    let mut reached = BTreeSet::new();
    let mut waiting = vec![start];
    while let Some(next) = waiting.pop() {
        if reached.insert(next) {
            waiting.extend(edges.iter().filter(|(from, _)| from == next).map(|(_, to)| to.as_str()));
        }
    }
    reached
}

#[test]
fn src_holds_the_eleven_modules_and_what_tests_share() {
    let names = fs::read_dir("src").unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let expected = ORDER.into_iter().chain(["lib.rs", "main.rs", "testing"]).map(str::to_owned);
    assert_eq!(names.collect::<BTreeSet<_>>(), expected.collect());
}

#[test]
fn no_module_imports_from_a_later_one() {
    assert_eq!(upward_edges(&sources()), BTreeSet::new());
}

#[test]
fn siblings_form_no_cycle() {
    assert_eq!(cyclic_edges(&sources()), BTreeSet::new());
}

#[test]
fn only_app_prints_writes_connects_or_starts_a_program() {
    let effects =
        Regex::new(r"\bCommand::new|fs::write|File::create|ureq::|\be?println!|io::stdout|Box::leak").unwrap();
    let sources = sources();
    let offenders = sources.iter().filter(|(module, code)| module[0] != "app" && effects.is_match(code));
    assert_eq!(offenders.map(|(module, _)| module.join("::")).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn an_upward_import_and_a_cycle_are_found_however_they_are_spelt() {
    let files = [
        ("kube", "pub use pods::Pod;"),
        ("kube/pods", "use crate::{base::yaml, kube::{selector::Selector as Other}};"),
        ("kube/selector", "fn f(pod: super::Pod) { crate::model::title(); }"),
        ("kube/kinds", "use super::pods;"),
    ];
    let sources = files.map(|(path, code)| (path.split('/').map(str::to_owned).collect(), code.to_owned())).into();
    assert_eq!(upward_edges(&sources), ["kube::selector -> model::title".to_owned()].into());
    let cycle = ["kube::pods -> kube::selector", "kube::selector -> kube::pods"];
    assert_eq!(cyclic_edges(&sources), cycle.map(str::to_owned).into());
}
