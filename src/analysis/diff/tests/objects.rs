use insta::assert_snapshot;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::{AGAINST, CLUSTER, diff, edited, printed, shown};
use crate::app::report::diff::{json, markdown};

const SHOP: &str = "\
#- base/kustomization.yaml
resources: [web.yaml, account.yaml]
configMapGenerator: [{name: settings, literals: [MODE=fast], files: [app.ini]}]
#- base/app.ini
a=1
b=2
c=3
#- base/account.yaml
{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}
#- base/web.yaml
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {example.com/tier: front}}
spec:
  template:
    spec:
      containers:
        - name: web
          image: web:1
          args: [--a, --b]
          env: [{name: A, value: '1'}, {name: B, value: '2'}]
          envFrom: [{configMapRef: {name: settings}}]
#- extra/kustomization.yaml
resources: [jobs.yaml]
#- extra/jobs.yaml
{apiVersion: v1, kind: Namespace, metadata: {name: jobs}}
#- prod/kustomization.yaml
resources: [../base, ../extra]
namePrefix: prod-
";

#[test]
fn formatting_and_moved_files_change_nothing() {
    let edits = [("image: web:1", "image: 'web:1' # pinned"), ("web.yaml", "app.yaml"), ("#- prod/", "#- live/")];
    assert_eq!(shown(SHOP, &edits), "No changes in 1 target with 4 objects since main (0123456789).\n");
}

#[test]
fn fields_are_named_and_a_new_hash_is_a_change() {
    let edits = [
        ("web:1", "web:2"),
        ("front", "back"),
        ("[--a, --b]", "[--first, --a, --b]"),
        ("{name: A, value: '1'}, {name: B, value: '2'}", "{name: B, value: 2}, {name: C}, {name: A, value: '1'}"),
        ("b=2", "b=4"),
    ];
    assert_snapshot!(shown(SHOP, &edits), @r#"
    target prod: kustomization, 4 -> 4 objects
      ~ ConfigMap prod-settings (v1)
          ~ data.[app.ini]:
              - b=2
              + b=4
          ~ metadata.name: prod-settings-2c6mf7g7bg -> prod-settings-85kfhmhc94
      ~ Deployment prod-web (apps/v1)
          ~ metadata.labels.[example.com/tier]: front -> back
          + spec.template.spec.containers[name=web].args[0]: --first
          ~ spec.template.spec.containers[name=web].env (order): [A, B] -> [B, A]
          ~ spec.template.spec.containers[name=web].env[name=B].value: "2" -> 2
          + spec.template.spec.containers[name=web].env[name=C]: {name: C}
          ~ spec.template.spec.containers[name=web].envFrom[0].configMapRef.name: prod-settings-2c6mf7g7bg -> prod-settings-85kfhmhc94
          ~ spec.template.spec.containers[name=web].image: web:1 -> web:2

    Since main (0123456789): 0 added, 0 removed, 2 changed in 1 of 1 target; 0 rights gained, 0 lost; 0 hazards
    "#);
}

#[test]
fn what_is_dropped_is_removed_and_turns_up_nowhere_else() {
    assert_snapshot!(shown(SHOP, &[(", account.yaml]", "]"), (", ../extra]", "]")]), @r"
    target prod: kustomization, 4 -> 2 objects
      - Namespace jobs (v1)
      - ServiceAccount prod-web (v1)

    hazard[removed-namespace]: Namespace jobs is removed. Deleting it deletes everything in it
      = at extra/jobs.yaml:1, in prod

    Since main (0123456789): 0 added, 2 removed, 0 changed in 1 of 1 target; 0 rights gained, 0 lost; 1 hazard
    ");
}

#[test]
fn a_base_does_not_stand_in_for_its_deleted_overlay() {
    let before = edited(SHOP, &[("namePrefix: prod-\n", "")]);
    let diff = diff(&before, before.split("#- prod/").next().unwrap());
    assert_eq!((diff.targets.len(), diff.summary.removed, diff.summary.added), (1, 4, 0));
}

#[test]
fn what_cannot_be_rendered_is_not_called_removed() {
    let broken = diff(SHOP, &edited(SHOP, &[("[../base,", "[../bass,")]));
    assert!(broken.is_broken());
    assert_snapshot!(printed(&broken), @r"
    target prod: kustomization, 4 -> 1 objects
      ? not compared: the entry point: it does not build: ../bass does not exist (prod/kustomization.yaml:1); only one side shows ConfigMap prod-settings, ServiceAccount prod-web, Deployment prod-web

    Since main (0123456789): 0 added, 0 removed, 0 changed in 1 of 1 target; 0 rights gained, 0 lost; 0 hazards; 1 unchecked
    ");
}

#[test]
fn a_chart_that_only_one_side_has_is_not_compared() {
    let project = CLUSTER.replace("SPEC", "prune: true")
        + "\
#- .seaworthy.yaml
charts: [vendor]
#- vendor/db/Chart.yaml
{apiVersion: v2, name: db, version: 1.0.0}
#- vendor/db/templates/all.yaml
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}}
#- apps/db.yaml
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: db, namespace: shop}
spec: {chart: {spec: {chart: db, version: '1.0.0', sourceRef: {kind: HelmRepository, name: charts}}}}
";
    assert_snapshot!(shown(&project, &[("'1.0.0'", "'2.0.0'")]), @r"
    target prod: cluster, 4 -> 3 objects
      ? not compared: HelmRelease shop/db: in the work tree, chart db 2.0.0 is not available offline; only one side shows PersistentVolumeClaim shop/data
      ~ HelmRelease shop/db (helm.toolkit.fluxcd.io/v2)
          ~ spec.chart.spec.version: 1.0.0 -> 2.0.0

    Since main (0123456789): 0 added, 0 removed, 1 changed in 1 of 1 target; 0 rights gained, 0 lost; 0 hazards; 1 unchecked
    ");
}

#[test]
fn json_has_every_part() {
    let mut out = Vec::new();
    let after = edited(SHOP, &[("web:1", "web:2"), (", ../extra]", "]")]);
    json(&mut out, &AGAINST, &diff(SHOP, &after)).unwrap();
    assert_snapshot!(serde_json::from_slice::<serde_json::Value>(&out).unwrap(), @r#"{"commit":"0123456789abcdef","hazards":[{"column":46,"file":"extra/jobs.yaml","kind":"removed-namespace","line":1,"message":"Namespace jobs is removed. Deleting it deletes everything in it","targets":["prod"]}],"revision":"main","summary":{"added":0,"changed":1,"closed":0,"gained":0,"hazards":1,"lost":0,"opened":0,"removed":1,"unchecked":0},"targets":[{"after":3,"before":4,"change":"changed","flows":[],"kind":"kustomization","name":"prod","objects":[{"apiVersion":"v1","change":"removed","column":46,"fields":[],"file":"extra/jobs.yaml","kind":"Namespace","line":1,"name":"jobs","namespace":""},{"apiVersion":"apps/v1","change":"changed","column":12,"fields":[{"after":"web:2","before":"web:1","path":"spec.template.spec.containers[name=web].image"}],"file":"base/web.yaml","kind":"Deployment","line":3,"name":"prod-web","namespace":"","patch":[{"op":"replace","path":"/spec/template/spec/containers/0/image","value":"web:2"}]}],"rights":[],"unchecked":[]}],"upgrades":[],"version":1}"#);
}

#[test]
fn only_an_object_without_secret_values_has_a_patch() {
    let project = "#- a.yaml\n{apiVersion: v1, kind: KIND, metadata: {name: a}, data: {key: b2xk}}\n";
    for (kind, has_patch) in [("ConfigMap", true), ("Secret", false)] {
        let before = project.replace("KIND", kind);
        let diff = diff(&before, &edited(&before, &[("b2xk", "bmV3")]));
        assert_eq!(diff.targets[0].objects[0].patch.is_some(), has_patch, "{kind}");
    }
}

#[test]
fn text_of_a_manifest_stays_text() {
    let marked = r#""<img src=x> @team [a](b) | ``` \e[2J \u202e ##[error]\n::error::x\n```\n</details>\n# h""#;
    let after = format!(
        "#- .seaworthy.yaml\ndeployed: ['*']\n#- a`|<b>@team/x.yaml\n{{apiVersion: v1, kind: Namespace, metadata: {{name: {marked}}}}}\n{}",
        edited(SHOP, &[("web:1", marked), ("example.com/tier", marked)])
    );
    for diff in [diff(SHOP, &after), diff(&after, SHOP)] {
        let text = printed(&diff);
        assert!(
            text.contains("<img src=x>") && !text.contains(['\x1b', '\u{202e}']) && !text.contains("##["),
            "{text}"
        );
        assert!(text.lines().all(|line| !line.trim_start().starts_with("::")), "{text}");

        let markdown = markdown::text(&AGAINST, &diff, false);
        let mut is_code = false;
        let mut cells = 0;
        for event in Parser::new_ext(&markdown, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::CodeBlock(_)) | Event::End(TagEnd::CodeBlock) => is_code = !is_code,
                Event::Code(text) if &*text == "a`|<b>@team" => cells += 1,
                Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) if !is_code => {
                    assert!(["img", "@team", "<b>", "error"].iter().all(|mark| !text.contains(mark)), "{markdown}");
                }
                _ => {}
            }
        }
        assert_eq!(cells, 1, "{markdown}");
    }
}

#[test]
fn markdown_fits_a_comment_and_keeps_the_hazards() {
    let project = |targets: usize, objects: usize, value: &str| -> String {
        let object =
            |it| format!("---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: m{it}}}, data: {{a: {value}}}}}\n");
        (0..targets)
            .map(|target| {
                format!(
                    "#- t{target}/all.yaml\n{}",
                    (0..objects).map(|it| object(target * objects + it)).collect::<String>()
                )
            })
            .collect()
    };
    for (targets, objects) in [(1, 3000), (400, 3)] {
        let before =
            project(targets, objects, "a") + "---\n{apiVersion: v1, kind: Namespace, metadata: {name: shop}}\n";
        let diff = diff(&before, &project(targets, objects, &"b".repeat(70)));
        let text = markdown::text(&AGAINST, &diff, false);
        assert!(text.len() <= 60_000 && markdown::text(&AGAINST, &diff, true).len() > 65_536);
        assert!(text.contains("Namespace shop is removed") && text.contains("shortened"), "{text}");
        assert_eq!(text.matches("<details").count(), text.matches("</details>").count());
    }
}
