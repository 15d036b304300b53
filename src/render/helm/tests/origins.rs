//! Each node leads to its template line, and to the user's line if it was printed from there.

use insta::assert_snapshot;

use super::render_with;
use crate::render::helm::Release;
use crate::testing::place;

const PROJECT: &str = r#"
#- shop/values.yaml
fallback: chart
#- shop/files/extra.txt
fromFile: written
#- shop/templates/_helpers.tpl
{{- define "labels" -}}
fixed: text
tier: {{ .Values.tier | default "none" | quote }}
{{- end }}
#- shop/templates/a.yaml
literal: here
byDefault: {{ .Values.fallback }}
printed: {{ printf "%s:%v" "image" .Values.tag | trunc 63 | upper }}
included:
  {{- include "labels" . | trim | nindent 2 }}
passed: {{- toYaml .Values.block | nindent 2 }}
roundTrip: {{- merge (dict) (toYaml .Values.block | fromYaml) | toYaml | nindent 2 }}
templated: {{ tpl .Values.text . }}
{{ tpl (.Files.Get "files/extra.txt") . }}
#- release.yaml
chart: shop
#- user.yaml
tag: 7
tier: gold
block:
  first: 1
  second: [x]
text: "{{ .Release.Name }}-x"
"#;

fn origins(adjust: fn(&mut Release)) -> String {
    let (workspace, rendered) = render_with(PROJECT, adjust);
    let pointers = "/literal /byDefault /printed /included/fixed /included/tier /passed/second/0 /roundTrip/first /templated /fromFile";
    let line = |pointer: &str| {
        let span = rendered.manifests[0].node.pointer(pointer).unwrap().span;
        let template =
            workspace.files.origin(span).template.map(|template| format!(" by {}", place(&workspace.files, template)));
        format!("{pointer}: {}{}\n", place(&workspace.files, span), template.unwrap_or_default())
    };
    pointers.split(' ').map(line).collect()
}

#[test]
fn in_ones_own_chart() {
    assert_snapshot!(origins(|_| {}), @r#"
    /literal: shop/templates/a.yaml:1:10 here
    /byDefault: shop/templates/a.yaml:2:15 .Values.fallback
    /printed: user.yaml:1:6 7 by shop/templates/a.yaml:3:13 printf "%s:%v" "image" .Values.tag | trunc 63 | upper
    /included/fixed: shop/templates/_helpers.tpl:2:8 text
    /included/tier: user.yaml:2:7 gold by shop/templates/_helpers.tpl:3:10 .Values.tier | default "none" | quote
    /passed/second/0: user.yaml:5:12 x by shop/templates/a.yaml:6:13 toYaml .Values.block | nindent 2
    /roundTrip/first: user.yaml:4:10 1 by shop/templates/a.yaml:7:16 merge (dict) (toYaml .Values.block | fromYaml) | toYaml | nindent 2
    /templated: user.yaml:6:7 "{{ .Release.Name }}-x" by shop/templates/a.yaml:8:15 tpl .Values.text .
    /fromFile: shop/files/extra.txt:1:11 written
    "#);
}

#[test]
fn in_someone_elses_chart() {
    assert_snapshot!(origins(|release| release.foreign = true), @r#"
    /literal: release.yaml:1:1 chart: shop by shop/templates/a.yaml:1:10 here
    /byDefault: release.yaml:1:1 chart: shop by shop/templates/a.yaml:2:15 .Values.fallback
    /printed: user.yaml:1:6 7 by shop/templates/a.yaml:3:13 printf "%s:%v" "image" .Values.tag | trunc 63 | upper
    /included/fixed: release.yaml:1:1 chart: shop by shop/templates/_helpers.tpl:2:8 text
    /included/tier: user.yaml:2:7 gold by shop/templates/_helpers.tpl:3:10 .Values.tier | default "none" | quote
    /passed/second/0: user.yaml:5:12 x by shop/templates/a.yaml:6:13 toYaml .Values.block | nindent 2
    /roundTrip/first: user.yaml:4:10 1 by shop/templates/a.yaml:7:16 merge (dict) (toYaml .Values.block | fromYaml) | toYaml | nindent 2
    /templated: user.yaml:6:7 "{{ .Release.Name }}-x" by shop/templates/a.yaml:8:15 tpl .Values.text .
    /fromFile: release.yaml:1:1 chart: shop by shop/files/extra.txt:1:11 written
    "#);
}

#[test]
fn a_key_that_is_passed_through_leads_to_the_users_key() {
    let (workspace, rendered) = render_with(PROJECT, |_| {});
    let key = rendered.manifests[0].node["passed"].entry("second").unwrap().key_span;
    assert_eq!(place(&workspace.files, key), "user.yaml:5:3 second");
}

#[test]
fn stand_ins_repeat_and_differ_between_releases() {
    let project = "#- shop/templates/a.yaml\nname: {{ randAlphaNum 20 }}{{ now | unixEpoch }}{{ (genCA \"a\" 1).Cert | sha1sum }}\n";
    let [first, again] = [(); 2].map(|()| render_with(project, |_| {}).1);
    let other = render_with(project, |release| release.name = "other".to_owned()).1;
    assert!(first.used_stand_ins && !render_with(PROJECT, |_| {}).1.used_stand_ins);
    assert_eq!(first.manifests[0].node, again.manifests[0].node);
    assert_ne!(first.manifests[0].node, other.manifests[0].node);
}
