//! Generates the files in `json-schemas/` from the types that read the config, a contract and policies. Their
//! doc comments become the descriptions that editors show.

use std::borrow::Cow;

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Value, json};

use crate::analysis::contract::{ObjectName, Written};
use crate::base::config::{Config, FormatVersion, KindName, Many, ObjectPattern, Pattern, Subnet, Template, Version};
use crate::base::yaml::{self, Node, Spanned};
use crate::testing;

/// For the types that read themselves.
macro_rules! read_as {
    ($type:ty $(where $item:ident)?, |$generator:pat_param| $schema:expr) => {
        impl$(<$item: JsonSchema>)? JsonSchema for $type {
            fn schema_name() -> Cow<'static, str> {
                std::any::type_name::<Self>().into()
            }

            fn inline_schema() -> bool {
                true
            }

            fn json_schema($generator: &mut SchemaGenerator) -> Schema {
                $schema
            }
        }
    };
}

read_as!(Spanned<T> where T, |generator| generator.subschema_for::<T>());
read_as!(Many<T> where T, |generator| generator.subschema_for::<Vec<T>>());
read_as!(Node, |_| json_schema!({}));
read_as!(FormatVersion, |_| json_schema!({"enum": [1, "1", "1.0", "v1"]}));
read_as!(Version, |_| json_schema!({"type": ["string", "number"], "pattern": r"^[vV]?[0-9]+\.[0-9]+(\.|$)"}));
read_as!(Pattern, |_| json_schema!({"type": "string"}));
read_as!(Template, |_| json_schema!({"type": ["string", "number"]}));
read_as!(Subnet, |_| json_schema!({"type": "string", "pattern": "/[0-9]+"}));
read_as!(KindName, |_| json_schema!({"type": "string", "pattern": "^[A-Za-z*][^/ ]*$"}));
read_as!(ObjectPattern, |_| json_schema!({"type": "string", "pattern": "^[^/]+(/[^/]*)?/[^/]+$"}));
read_as!(ObjectName, |_| json_schema!({"type": "string", "pattern": "^[^/]+(/[^/]+)?/[^/]+$"}));

fn generate<T: JsonSchema>(title: &str) -> Value {
    // An editor wraps a description itself, and a default of nothing says nothing.
    let tidy = RecursiveTransform(|schema: &mut Schema| {
        if let Some(Value::String(text)) = schema.get_mut("description") {
            *text = text.replace('\n', " ");
        }
        schema.remove("default");
    });
    let settings = SchemaSettings::draft07().with_transform(tidy);
    let mut schema = settings.into_generator().into_root_schema_for::<T>().to_value();
    schema["title"] = title.into();
    add_short_forms(&mut schema);
    schema
}

/// Lets the value of each key be spelt as `yaml::deserialize` takes it: left empty, a list as its one item, and
/// a boolean as a word.
fn add_short_forms(schema: &mut Value) {
    for inner in ["definitions", "properties"] {
        for child in schema.get_mut(inner).and_then(Value::as_object_mut).into_iter().flat_map(|all| all.values_mut()) {
            add_short_forms(child);
        }
    }
    if let Some(child) = schema.get_mut("additionalProperties") {
        add_short_forms(child);
    }
    let Some(fields) = schema.as_object_mut() else { return };
    let kind = fields.get("type").cloned().unwrap_or_default();
    if kind == "array" {
        let item = fields.remove("items").unwrap_or(json!(true));
        fields.remove("type");
        fields.insert("anyOf".to_owned(), json!([{"type": ["array", "null"], "items": item}, item]));
    } else if kind == "boolean" || kind == json!(["boolean", "null"]) {
        fields.remove("type");
        fields.insert("enum".to_owned(), json!([true, false, null, "true", "false", "yes", "no", "on", "off"]));
    } else if kind == "object" && !fields.contains_key("required") {
        fields.insert("type".to_owned(), json!(["object", "null"]));
    }
}

/// schemars does not see serde's aliases.
fn add_spellings(choice: &mut Value, spellings: &[Value]) {
    choice.as_object_mut().unwrap().remove("type");
    match choice.get_mut("oneOf").and_then(Value::as_array_mut) {
        Some(options) => options.push(json!({"enum": spellings})),
        None => choice["enum"].as_array_mut().unwrap().extend(spellings.iter().cloned()),
    }
}

fn config() -> Value {
    let mut schema = generate::<Config>("seaworthy's config, .seaworthy.yaml");
    let restrictors = [json!("LoadRestrictionsRootOnly"), json!("LoadRestrictionsNone"), Value::Null];
    add_spellings(&mut schema["definitions"]["LoadRestrictor"], &restrictors);
    add_spellings(&mut schema["definitions"]["Level"], &[json!("warn"), json!(false), json!("no")]);
    schema
}

fn contract() -> Value {
    let mut schema = generate::<Written>("A settings contract of seaworthy");
    add_spellings(&mut schema["definitions"]["Format"], &[json!("text-protobuf"), json!("postgresql")]);
    let keys = &mut schema["definitions"]["Entry"]["properties"];
    for (alias, key) in [("objects", "object"), ("initContainer", "container")] {
        keys[alias] = keys[key].clone();
    }
    schema
}

#[test]
fn the_committed_schemas_are_fresh_and_describe_every_key() {
    for (name, schema) in [
        ("config", config()),
        ("contract", contract()),
        ("policies", generate::<crate::model::policy::Written>("A file of policies for seaworthy")),
    ] {
        let path = format!("{}/json-schemas/{name}.json", env!("CARGO_MANIFEST_DIR"));
        for (key, property) in schema["properties"].as_object().unwrap() {
            assert!(property["description"].is_string(), "the key `{key}` of the {name} needs a doc comment");
        }
        if std::env::var_os("SEAWORTHY_RECORD").is_some_and(|value| value == "1") {
            std::fs::write(&path, format!("{schema:#}\n")).unwrap();
        }
        let committed: Value = serde_json::from_str(&std::fs::read_to_string(&path).unwrap()).unwrap();
        assert!(committed == schema, "{path} is stale: run this test with SEAWORTHY_RECORD=1");
    }
}

#[test]
fn the_schemas_accept_and_refuse_what_the_program_does() {
    let page = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/configuration.md")).unwrap();
    let configs = [
        (page.split("```yaml\n").nth(1).unwrap().split("```").next().unwrap(), true),
        ("{kubernetes: 1.30, kustomize: {loadRestrictor: LoadRestrictionsNone}, serviceSubnet: 10.0.0.0/8}", true),
        ("{ignore: [{rule: refs, object: [Pod/a/*]}], schemas: [crds, {path: a, url: b}], sources: {a: null}}", true),
        ("{madeAtRunTime: [{by: A.example.com, makes: [Secret], name: '{spec.name}'}]}", true),
        ("{policies: [mine, {use: ours, severity: note, match: {kinds: Pod}}]}", true),
        ("{version: '1', kubernetes: v1.34.2, exclude: a, rules: {refs: false, rbac: warn}, names: {a: b}}", true),
        ("{exclude: , rules: , serviceSubnet: , kustomize: {loadRestrictor: }, identities: {subject: a}}", true),
        ("{madeAtRunTime: {by: A, makes: B, open: yes}}", true),
        ("{madeAtRunTime: {by: A, makes: B, open: maybe}}", false),
        ("{policies: [{severity: note}]}", false),
        ("{exlude: [a]}", false),
        ("{version: 2}", false),
        ("{kubernetes: new}", false),
        ("{rules: {refs: loud}}", false),
        ("{external: [sops-age]}", false),
        ("{identities: [{runs: [a]}]}", false),
        ("{ignore: [{rules: refs}]}", false),
    ];
    let validator = jsonschema::validator_for(&config()).unwrap();
    for (text, is_valid) in configs {
        let node = yaml::own_file(&crate::base::source::File::detached(text)).unwrap();
        assert_eq!(
            (validator.is_valid(&node.to_json()), yaml::deserialize::<Config>(&node).is_ok()),
            (is_valid, is_valid),
            "{text}"
        );
    }
    let contracts = [
        (include_str!("../../fixtures/cases/settings-contract/repo/install-settings.yaml"), true),
        ("settings: [{objects: [Pod/a], initContainer: a, env: A, format: postgresql, default: 1}]", true),
        ("settings: [{object: Pod/a, env: A, fromat: url}]", false),
        ("{version: '1', closed: no, targets: , settings: {object: Pod/a, env: A}}", true),
        ("settings: [{object: a, env: A}]", false),
        ("version: 1", false),
    ];
    let validator = jsonschema::validator_for(&contract()).unwrap();
    for (text, is_valid) in contracts {
        let workspace = testing::workspace(&format!("#- contract.yaml\n{text}"));
        let named = Spanned { value: "contract.yaml".to_owned(), span: Default::default() };
        let is_read = crate::analysis::contract::Contract::load(&workspace.files, &named).errors.is_empty();
        assert_eq!((validator.is_valid(&testing::node(text).to_json()), is_read), (is_valid, is_valid), "{text}");
    }
}
