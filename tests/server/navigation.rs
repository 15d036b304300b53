//! Go to definition, hover and completion.

use std::fs;

use crate::client::Editor;
use crate::{SHOP, WEB};

const SYNC: &str = "clusters/prod/sync.yaml";
const RELEASE: &str = "data/db.yaml";

#[test]
fn each_sort_of_name_leads_to_its_definition() {
    let mut editor = Editor::start(SHOP);
    let overlay = "apps/prod/kustomization.yaml";
    for (file, around, expected) in [
        (WEB, "name: sett‸ings", &["apps/base/settings.yaml: name: settings}"][..]),
        (WEB, "key: mo‸de", &["apps/base/settings.yaml: mode: fast, region: '${REGION}'}"]),
        (WEB, "name: lo‸gin", &["apps/base/kustomization.yaml: name: login, literals: [password=hunter2hunter2]}]"]),
        (overlay, "../ba‸se", &["apps/base/kustomization.yaml: namespace: default"]),
        (overlay, "name: w‸eb", &["apps/base/web.yaml: name: web}"]),
        (SYNC, "./apps/pr‸od", &["apps/prod/kustomization.yaml: resources: [../base]"]),
        (SYNC, "dependsOn: [{name: da‸ta", &["clusters/prod/sync.yaml: name: data, namespace: flux-system}"]),
        (
            "apps/base/settings.yaml",
            "${REG‸ION}",
            &["clusters/dev/sync.yaml: REGION: test}}", "clusters/prod/sync.yaml: REGION: north}}"],
        ),
        (RELEASE, "si‸ze: 20", &["chart/values.yaml: size: 10"]),
        ("chart/templates/map.yaml", ".Values.stor‸age.size", &["chart/values.yaml: storage:"]),
        (WEB, "repli‸cas", &[]),
    ] {
        assert_eq!(editor.definitions(file, around), expected, "{around}");
    }
}

#[test]
fn a_value_of_a_packaged_chart_opens_a_copy() {
    let mut editor = Editor::start(SHOP);
    let archive =
        flate2::write::GzEncoder::new(fs::File::create(editor.root.join("db.tgz")).unwrap(), Default::default());
    let mut builder = tar::Builder::new(archive);
    builder.append_dir_all("db", editor.root.join("chart")).unwrap();
    builder.into_inner().unwrap().finish().unwrap();
    editor.edit(RELEASE, "./chart", "./db.tgz");
    let found = editor.definitions(RELEASE, "si‸ze: 20");
    assert!(found[0].contains("seaworthy-") && found[0].ends_with("/values.yaml: size: 10"), "{found:?}");
}

#[test]
fn hover_shows_the_schema_and_the_value_in_each_target() {
    let mut editor = Editor::start(SHOP);
    let mut hover = |file, around| editor.ask("hover", file, around)["contents"]["value"].as_str().unwrap().to_owned();
    assert_eq!(hover(WEB, "repli‸cas"), "replicas: integer\n\nformat: int32\n\nin dev: 1\nin prod: 3");
    assert_eq!(hover("apps/base/settings.yaml", "reg‸ion"), "region: string\n\nin dev: \"test\"\nin prod: \"north\"");
    assert_eq!(hover(RELEASE, "si‸ze: 20"), "a value of the chart db 1.0.0, by default 10\n\nin prod: 20");
    assert!(hover("apps/prod/kustomization.yaml", "value: ‸3").ends_with("in prod: 3"));
    assert!(hover(SYNC, "inter‸val").starts_with("interval: string, required"));
    let secret = hover("data/db.yaml", "pass‸word:");
    assert!(secret.ends_with("in prod: ***"), "{secret}");
}

#[test]
fn completion_offers_fields_names_keys_values_and_variables() {
    let mut editor = Editor::start(SHOP);
    for (file, old, new, offered, not_offered) in [
        (WEB, "  replicas: 1\n", "  replicas: 1\n  str‸\n", "strategy: ", "replicas: "),
        (WEB, "          image: web\n", "          image: web\n          stdin: ‸\n", "true", "image: "),
        (WEB, "name: settings,", "name: ‸,", "settings", "login"),
        (WEB, "key: mode", "key: re‸", "region", "password"),
        (WEB, "key: password", "key: ‸", "password", "mode"),
        (WEB, "image: web", "image: ${‸", "REGION", "web"),
        (SYNC, "[{name: data}]", "[{name: ‸}]", "data", "apps"),
        (RELEASE, "      size: 20\n", "      size: 20\n      cl‸\n", "class: ", "size: "),
    ] {
        let text = editor.text(file);
        editor.set(file, &text);
        assert_eq!(editor.diagnostics(), [""; 0]);
        editor.edit(file, old, &new.replace('‸', ""));
        // The half-typed line has been linted by now, and has hidden its object.
        editor.diagnostics();
        let items = editor.ask("completion", file, new);
        let texts: Vec<&str> =
            items.as_array().unwrap().iter().map(|it| it["textEdit"]["newText"].as_str().unwrap()).collect();
        assert!(texts.contains(&offered) && !texts.contains(&not_offered), "{new}: {texts:?}");
        editor.set(file, &text);
    }
}
