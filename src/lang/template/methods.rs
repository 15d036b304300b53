//! The methods of what Helm and Sprig hand to templates: `.Files`, `.Values`, `.Capabilities`,
//! versions and times. The receiver is the first argument.

use super::convert::to_yaml;
use super::failure::{Outcome, broken};
use super::functions::{Function, TIME_METHODS, function};
use super::value::Object;
use super::{Data, ListKind, Machine, MapKind, Source, Text, Value};
use crate::base::base64;
use crate::base::yaml::Layout;
use crate::lang::go::bytes::to_bytes;
use crate::lang::go::glob::{Glob, Syntax};
use crate::lang::go::semver::Version;

pub fn find(receiver: &Value, name: &str) -> Option<&'static Function> {
    let methods = match &receiver.data {
        Data::Map(_, MapKind::Values) if name.starts_with(['A', 'P', 'T', 'Y']) => VALUES,
        Data::Map(_, MapKind::Files) => FILES,
        Data::List(_, ListKind::Versions) => API_VERSIONS,
        Data::Object(object) => match **object {
            Object::Record("common.KubeVersion", _) => KUBE_VERSION,
            Object::Record("*common.Capabilities", _) => CAPABILITIES,
            Object::Record(..) | Object::Complex(..) => return None,
            Object::Version(..) => VERSION,
            Object::Time(_) => TIME_METHODS,
        },
        _ => return None,
    };
    methods.iter().find(|method| method.names == name)
}

const VALUES: &[Function] = &[
    function("AsMap", "", |_, a| Ok(a[0].retyped(MapKind::Any))),
    function("YAML", "", |m, a| {
        m.usage.read_all(&a[0]);
        m.weigh(&a[0])?;
        Ok(format!(
            "{}\n",
            to_yaml(&a[0], Layout::Standard, &mut m.mixtures).ok_or("the values cannot be written as YAML")?.str()
        )
        .into())
    }),
    function("Table", "s", |m, a| match follow(m, a) {
        Some(table) if table.as_dict().is_some() => Ok(table.retyped(MapKind::Values)),
        _ => broken("`Table` finds no map at this path"),
    }),
    function("PathValue", "s", |m, a| {
        Ok(follow(m, a).filter(|value| value.as_dict().is_none()).ok_or("`PathValue` finds no value at this path")?)
    }),
];

fn follow(m: &mut Machine, a: &[Value]) -> Option<Value> {
    a[1].str().split('.').try_fold(a[0].clone(), |table, key| m.usage.look_up(&table, key))
}

const FILES: &[Function] = &[
    function("Get", "s", |m, a| Ok(Data::Str(content(m, a)).into())),
    function("GetBytes", "s", |m, a| Ok(Data::Bytes(content(m, a)).into())),
    function("Lines", "s", |m, a| match (a[0].get(a[1].str()), content(m, a).text) {
        (None, _) => Ok(Value::list(ListKind::Strings, [])),
        (_, text) if text.is_empty() => broken("`Lines` fails on an empty file"),
        (_, text) => {
            Ok(Value::list(ListKind::Strings, text.strip_suffix('\n').unwrap_or(&text).split('\n').map(Value::from)))
        }
    }),
    function("Glob", "s", |m, a| {
        // A pattern that cannot be read matches everything.
        let glob = Glob::parse(a[1].str(), Syntax::Extended);
        let mut files = a[0].entries();
        m.spend(files.len() * (1 + a[1].str().len()))?;
        files.retain(|(name, _)| glob.as_ref().is_none_or(|glob| glob.matches(name)));
        Ok(Value::map(MapKind::Files, files))
    }),
    function("AsConfig", "", |m, a| by_base_name(m, &a[0], |text| text)),
    function("AsSecrets", "", |m, a| by_base_name(m, &a[0], |text| base64::encode(to_bytes(text.str())).into())),
];

fn content(m: &mut Machine, a: &[Value]) -> Text {
    let Some(file) = a[0].get(a[1].str()) else { return Text::default() };
    record_read(m, &file);
    match file.data {
        Data::Bytes(text) => text,
        _ => Text::default(),
    }
}

fn record_read(m: &mut Machine, file: &Value) {
    if let Data::Bytes(text) = &file.data {
        m.read_files.extend(text.copied_file());
    }
}

fn by_base_name(m: &mut Machine, files: &Value, encode: fn(Value) -> Value) -> Outcome<Value> {
    m.weigh(files)?;
    let mut entries = Vec::new();
    for (path, file) in files.entries() {
        let base_name = path.rsplit('/').next().unwrap_or_default().to_owned();
        record_read(m, &file);
        entries.push((base_name, encode(file.stringified())));
    }
    Ok(to_yaml(&Value::map(MapKind::Any, entries), Layout::Standard, &mut m.mixtures).unwrap_or("".into()))
}

const API_VERSIONS: &[Function] = &[function("Has", "s", |m, a| {
    let is_known = a[0].as_list().unwrap_or_default().iter().any(|known| known.str() == a[1].str());
    m.cluster_misses += usize::from(!is_known);
    m.missing_apis.extend((!is_known).then(|| a[1].str().into()));
    Ok(Value::from(is_known).with_source(if is_known { Source::NONE } else { Source::CLUSTER }))
})];

const CAPABILITIES: &[Function] = &[function("Copy", "", |_, a| Ok(a[0].clone()))];

const KUBE_VERSION: &[Function] = &[
    function("String", "", |_, a| Ok((*a[0].printed()).into())),
    function("GitVersion", "", |_, a| match a[0].as_object() {
        Some(Object::Record(_, fields)) => Ok(fields[0].1.clone()),
        _ => Ok(Value::NIL),
    }),
];

const VERSION: &[Function] = &[
    function("Major", "", |_, a| Ok(Data::Int64(version(&a[0])?.0.major as i64).into())),
    function("Minor", "", |_, a| Ok(Data::Int64(version(&a[0])?.0.minor as i64).into())),
    function("Patch", "", |_, a| Ok(Data::Int64(version(&a[0])?.0.patch as i64).into())),
    function("Prerelease", "", |_, a| Ok(version(&a[0])?.0.prerelease.as_str().into())),
    function("Metadata", "", |_, a| Ok(version(&a[0])?.0.metadata.as_str().into())),
    function("Original", "", |_, a| Ok(version(&a[0])?.1.into())),
    function("String", "", |_, a| Ok(a[0].stringified())),
    function("Compare", "v", |_, a| Ok(Data::Int(compare(a)? as i64).into())),
    function("Equal", "v", |_, a| Ok(compare(a)?.is_eq().into())),
    function("LessThan", "v", |_, a| Ok(compare(a)?.is_lt().into())),
    function("LessThanEqual", "v", |_, a| Ok(compare(a)?.is_le().into())),
    function("GreaterThan", "v", |_, a| Ok(compare(a)?.is_gt().into())),
    function("GreaterThanEqual", "v", |_, a| Ok(compare(a)?.is_ge().into())),
    function("IncMajor", "", |_, a| changed(a, |v| Version { major: v.major.saturating_add(1), ..Version::default() })),
    function("IncMinor", "", |_, a| {
        changed(a, |v| Version { major: v.major, minor: v.minor.saturating_add(1), ..Version::default() })
    }),
    function("IncPatch", "", |_, a| {
        changed(a, |v| {
            let patch = v.patch.saturating_add(u64::from(v.prerelease.is_empty()));
            Version { major: v.major, minor: v.minor, patch, ..Version::default() }
        })
    }),
    function("SetPrerelease", "s", |_, a| changed(a, |v| Version { prerelease: a[1].str().to_owned(), ..v.clone() })),
    function("SetMetadata", "s", |_, a| changed(a, |v| Version { metadata: a[1].str().to_owned(), ..v.clone() })),
];

fn version(value: &Value) -> Outcome<(&Version, &str)> {
    match value.as_object() {
        Some(Object::Version(version, original)) => Ok((version, original)),
        _ => broken(format!("a version cannot be compared with {}; read it with `semver`", value.describe())),
    }
}

fn compare(a: &[Value]) -> Outcome<std::cmp::Ordering> {
    Ok(version(&a[0])?.0.cmp(version(&a[1])?.0))
}

fn changed(a: &[Value], change: impl Fn(&Version) -> Version) -> Outcome<Value> {
    let (old, original) = version(&a[0])?;
    let text = format!("{}{}", if original.starts_with('v') { "v" } else { "" }, change(old));
    Ok(Object::Version(Version::parse(&text).ok_or("the result is not a version")?, text.into()).into())
}
