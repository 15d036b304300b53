//! The functions that helmfile adds to Sprig's (`pkg/tmpl/context_funcs.go` of helmfile 1.5.2). None of them runs a
//! program or reads the environment: those give unknown values.

use std::path::PathBuf;

use super::data;
use super::host::Host;
use super::trace::{self, Unknown};
use crate::base::source::{Entry, EntryKind, ReadError, path};
use crate::base::walk;
use crate::lang::template::{
    Cause, Data, Dialect, Function, ListKind, Machine, MissingKey, Outcome, Text, Value, function,
};

pub static DIALECT: Dialect = Dialect {
    tool: "helmfile",
    functions: FUNCTIONS,
    lacks: &["lookup", "mustToYaml", "toYamlPretty", "fromYamlArray", "fromJsonArray", "toToml", "fromToml"],
    missing_key: MissingKey::Error,
    ..Dialect::HELM
};

const FUNCTIONS: &[Function] = &[
    function("env", "s", |m, a| variable(m, a[0].str(), true)),
    function("requiredEnv", "s", |m, a| variable(m, a[0].str(), false)),
    function("expandenv", "s", expand_variables),
    function("exec", "sLs*", |m, a| program_output(m, a[0].str())),
    function("envExec", "msLs*", |m, a| program_output(m, a[1].str())),
    function("fetchSecretValue", "s", |m, _| remote_value(m, "fetchSecretValue")),
    function("getHostByName", "s", |m, _| remote_value(m, "getHostByName")),
    // The references stay, and become unknown with all others when the values are read.
    function("expandSecretRefs", "m", |_, a| Ok(a[0].clone())),
    function("isFile", "s", |m, a| has_kind(m, &a[0], EntryKind::File)),
    function("isDir", "s", |m, a| has_kind(m, &a[0], EntryKind::Directory)),
    function("readFile", "s", read_file),
    function("readDir", "s", read_directory),
    function("readDirEntries", "s", read_directory_entries),
    function("toYaml", "v", |m, a| {
        let text = m.run_helm_function("toYamlPretty", a)?;
        m.run_helm_function("print", &[text, "\n".into()])
    }),
    function("fromYaml", "s", from_yaml),
    function("setValueAtPath", "svm", set_value_at_path),
    function("sprigGet", "ms", |m, a| m.run_helm_function("get", a)),
    function("get", "svv*", get),
    function("getOrNil", "sv", |m, a| Ok(follow(m, a[0].str(), &a[1]).unwrap_or(Value::NIL))),
];

fn unknown(machine: &mut Machine, placeholder: &str, what: String, reason: &str, word: &str) -> Outcome<Value> {
    let host = Host::of(machine);
    let entry = trace::unchecked(what, reason, host.mention_of(word));
    host.add_unknown(machine, Unknown { placeholder: placeholder.into(), may_be_unset: false, entry })
}

fn variable(machine: &mut Machine, name: &str, may_be_unset: bool) -> Outcome<Value> {
    let host = Host::of(machine);
    let span = host.mention_of(&format!("\"{name}\""));
    let entry = trace::unchecked(format!("environment variable {name}"), "it is set where helmfile runs", span);
    host.add_unknown(machine, Unknown { placeholder: format!("${{{name}}}").into(), may_be_unset, entry })
}

/// The text is left as it is, since its variables are placeholders already.
fn expand_variables(machine: &mut Machine, arguments: &[Value]) -> Outcome<Value> {
    if !arguments[0].str().contains('$') {
        return Ok(arguments[0].clone());
    }
    let what = "the variables in `expandenv`".to_owned();
    let unknown = unknown(machine, "${expandenv}", what, "they are set where helmfile runs", "expandenv")?;
    let names = regex::Regex::new(r"\$(\w+)").expect("the pattern is valid");
    Ok(Value::from(&*names.replace_all(arguments[0].str(), "$${$1}")).with_source(unknown.source))
}

/// A program may print whole blocks of YAML, so the output around it is a guess.
fn program_output(machine: &mut Machine, program: &str) -> Outcome<Value> {
    let what = format!("the output of {program}");
    let output = unknown(machine, "${exec}", what, "it is a program, and seaworthy runs none", program)?;
    machine.unknowns.decide_by(&output);
    Ok(output)
}

fn remote_value(machine: &mut Machine, function: &str) -> Outcome<Value> {
    unknown(machine, "${ref}", format!("the result of `{function}`"), "it comes from outside the repository", function)
}

/// An unknown value if `written` may be there when helmfile runs, and otherwise a failure.
fn unreadable(machine: &mut Machine, written: &Value, error: &ReadError) -> Outcome<Value> {
    let host = Host::of(machine);
    if *error != ReadError::Outside && !walk::is_ignored(&host.workspace.files, &resolve(&host, written)) {
        return Err(format!("{} {error}", written.str()).into());
    }
    let what = format!("file {}", written.str());
    let content = unknown(machine, "${file}", what, "it is not in the repository", written.str())?;
    machine.unknowns.decide_by(&content);
    Ok(content)
}

fn resolve(host: &Host, written: &Value) -> PathBuf {
    path::join(&host.directory, written.str())
}

fn has_kind(machine: &mut Machine, written: &Value, wanted: EntryKind) -> Outcome<Value> {
    let host = Host::of(machine);
    Ok(host.workspace.files.locate(&resolve(&host, written)).is_ok_and(|(_, kind)| kind == wanted).into())
}

fn read_file(machine: &mut Machine, arguments: &[Value]) -> Outcome<Value> {
    let host = Host::of(machine);
    match host.workspace.files.read(&resolve(&host, &arguments[0])) {
        Ok(file) => {
            host.files.borrow_mut().push(file.path.clone());
            Ok(Data::Str(Text::of_file(&file)).into())
        }
        Err(error) => unreadable(machine, &arguments[0], &error),
    }
}

fn list(machine: &Machine, written: &Value) -> Result<Vec<Entry>, ReadError> {
    let host = Host::of(machine);
    let mut entries = host.workspace.files.list(&resolve(&host, written))?;
    entries.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(entries)
}

fn read_directory(machine: &mut Machine, arguments: &[Value]) -> Outcome<Value> {
    let entries = match list(machine, &arguments[0]) {
        Ok(entries) => entries,
        Err(error) => return unreadable(machine, &arguments[0], &error),
    };
    let directory = arguments[0].str().trim_start_matches("./").trim_end_matches('/');
    let prefix = if matches!(directory, "" | ".") { String::new() } else { format!("{directory}/") };
    let files = entries.iter().filter(|entry| entry.kind == EntryKind::File);
    Ok(Value::list(ListKind::Strings, files.map(|entry| format!("{prefix}{}", path::name(&entry.path)).into())))
}

fn read_directory_entries(machine: &mut Machine, arguments: &[Value]) -> Outcome<Value> {
    match list(machine, &arguments[0]) {
        Ok(entries) => Ok(Value::list(ListKind::Any, entries.iter().map(directory_entry))),
        Err(error) => unreadable(machine, &arguments[0], &error),
    }
}

fn directory_entry(entry: &Entry) -> Value {
    let is_directory = entry.kind == EntryKind::Directory;
    Value::record("fs.DirEntry", vec![("Name", path::name(&entry.path).into()), ("IsDir", is_directory.into())])
}

fn from_yaml(machine: &mut Machine, arguments: &[Value]) -> Outcome<Value> {
    let host = Host::of(machine);
    let file = host.derive(machine, &arguments[0].as_text().cloned().unwrap_or_default());
    let documents = data::documents(&host.workspace, &file).map_err(|problem| {
        let mut failure = Cause::Broken.because(problem.finding.message.as_str());
        failure.span = problem.finding.span;
        failure
    })?;
    let value = host.value_of_output(machine, &documents.into_iter().next().unwrap_or_default())?;
    machine.weigh(&value)?;
    Ok(value)
}

fn set_value_at_path(_: &mut Machine, arguments: &[Value]) -> Outcome<Value> {
    let path = arguments[0].str();
    let mut keys = path.split('.');
    let last = keys.next_back().unwrap_or(path);
    let holder = keys.try_fold(arguments[2].clone(), |holder, key| holder.get(key));
    let map = holder.as_ref().and_then(Value::as_dict);
    map.ok_or_else(|| format!("`setValueAtPath` finds no map to set `{path}` in"))?.set(last, arguments[1].clone());
    Ok(arguments[2].clone())
}

/// Why a dotted path leads nowhere.
enum Miss {
    NoKey,
    NoMap,
}

fn follow(machine: &Machine, path: &str, start: &Value) -> Result<Value, Miss> {
    let mut value = start.clone();
    for key in path.split('.').filter(|_| !path.is_empty()) {
        value = match &value.data {
            Data::Map(..) => value.get(key).ok_or(Miss::NoKey)?,
            Data::Object(_) => value.field(key).ok_or(Miss::NoKey)?,
            _ if machine.unknowns.source_of(&value).is_some() => break,
            _ => return Err(Miss::NoMap),
        };
    }
    Ok(value)
}

/// `get PATH [DEFAULT] MAP`. The default stands in for a missing key, but not for a null on the way.
fn get(machine: &mut Machine, arguments: &[Value]) -> Outcome<Value> {
    let (path, default, map) = match arguments {
        [path, map] => (path.str(), None, map),
        [path, default, map] => (path.str(), Some(default), map),
        _ => return Err("`get` takes a path, an optional default and a map".into()),
    };
    match (follow(machine, path, map), default) {
        (Ok(value), _) => Ok(value),
        (Err(Miss::NoKey), Some(default)) => Ok(default.clone()),
        (Err(Miss::NoKey), None) => Err(Cause::MissingKey.because(format!("the map has nothing at `{path}`"))),
        (Err(Miss::NoMap), _) => Err(format!("`get` meets something that is no map on the way to `{path}`").into()),
    }
}
