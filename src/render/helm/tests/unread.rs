//! Which keys count as read.

use insta::assert_snapshot;

use super::render_with;

fn unread(project: &str) -> String {
    let (_, rendered) = render_with(project, |_| {});
    assert_eq!(rendered.problems, []);
    rendered.facts.unread.iter().map(|unread| format!("{}: {:?}\n", unread.path, unread.reach)).collect()
}

#[test]
fn typos_and_wrong_levels_get_advice() {
    assert_snapshot!(unread(r#"
#- shop/values.yaml
server: {replicas: 1, resources: {}, port: 80}
hosts: []
image: {tag: a, name: b}
#- shop/templates/a.yaml
# {{ .Values.server.replicas }} {{ toJson .Values.server.resources }} {{ .Values.server.priority }} {{ .Values.image }}
# {{ range .Values.hosts }}{{ .host }}{{ end }}
#- user.yaml
server: {replica: 2, priorty: 1, extra: {port: 1}}
resources: {limits: {cpu: 1}}
hosts: [{host: a}, {hots: b}]
image.tag: c
shop: {server: {}, image: {}}
unheardOf: 1
"#), @r#"
    hosts[1].hots: Never(Some(Rename { path: "hosts[1].host", is_clear: true }))
    "image.tag": Never(Some(Nest))
    resources: Never(Some(Move("server.resources")))
    server.extra: Never(Some(Unwrap))
    server.priorty: Never(Some(Rename { path: "server.priority", is_clear: true }))
    server.replica: Never(Some(Rename { path: "server.replicas", is_clear: true }))
    shop: Never(Some(Unwrap))
    unheardOf: Never(None)
    "#);
}

#[test]
fn what_is_passed_through_or_computed_is_read() {
    assert_eq!(
        unread(
            r#"
#- shop/templates/a.yaml
# {{ toJson .Values.whole }} {{ range $key, $value := .Values.ranged }}{{ $key }}{{ $value }}{{ end }}
# {{ omit .Values.partly "enabled" | toJson }} {{ dig "b" "c" 0 .Values.dug }} {{ index .Values (printf "%sName" "full") }}
# {{ tpl .Values.text . }} {{ if .Values.switch }}on{{ end }} {{ keys .Values.named }}
# {{ (mergeOverwrite (deepCopy .Values.base) .Values.over).size }}
#- user.yaml
whole: {a: {b: 1}}
ranged: {a: {b: 1}}
partly: {enabled: true, a: 1}
dug: {b: {c: 1}}
fullName: a
text: "{{ .Values.viaText }}"
viaText: 1
switch: {any: 1}
named: {a: 1}
base: {size: 1}
over: {size: 2}
"#
        ),
        ""
    );
}

#[test]
fn what_other_values_would_switch_on_is_dormant() {
    assert_snapshot!(unread(r#"
#- shop/Chart.yaml
{apiVersion: v2, name: shop, version: 1.0.0, dependencies: [{name: sub, version: 1.0.0, condition: sub.enabled, tags: [extra]}]}
#- shop/values.yaml
{declared: 1, preset: small}
#- shop/values.schema.json
{"properties": {"inSchema": {}}}
#- shop/templates/_helpers.tpl
{{ define "walk" }}{{ if .next }}{{ include "walk" .next }}{{ end }}{{ end }}
#- shop/templates/a.yaml
{{- $chosen := dict }}
{{- if .Values.never }}
{{ .Values.no.such.key }}{{ fail "no" }}{{ .Values.ingress.host }}{{ toYaml .Values.ingress.annotations }}{{ include "walk" .Values.chain }}
{{- $chosen = .Values.assigned }}
{{- end }}
{{- range .Values.none }}{{ $.Values.inLoop }}{{ end }}
{{- range .Values.items }}{{ if not .enabled }}{{ continue }}{{ end }}{{ .size }}{{ end }}
# {{ toJson $chosen }} {{ default .Values.loser .Values.winner | toJson }} {{ or true .Values.late }} {{ index .Values.presets .Values.preset }}
#- shop/charts/sub/Chart.yaml
{apiVersion: v2, name: sub, version: 1.0.0}
#- shop/charts/sub/templates/a.yaml
# {{ .Values.size }} {{ .Values.global.region }}
#- user.yaml
declared: 2
inSchema: 1
ingress: {host: a, annotations: {any: 1}, hots: b}
chain: {next: {next: {}}}
assigned: {any: 1}
inLoop: 1
items: [{enabled: false, size: 1}]
loser: {any: 1}
winner: {any: 1}
late: 1
presets: {small: 1, mine: 2}
tags: {extra: true}
sub: {enabled: false, size: 1, sise: 1}
global: {region: a, regoin: a}
"#), @r#"
    global.regoin: Never(Some(Rename { path: "global.region", is_clear: true }))
    ingress.hots: Never(Some(Rename { path: "ingress.host", is_clear: true }))
    sub.sise: Never(Some(Rename { path: "sub.size", is_clear: true }))
    assigned: Dormant
    chain: Dormant
    declared: Dormant
    inLoop: Dormant
    inSchema: Dormant
    items[0].size: Dormant
    late: Dormant
    presets.mine: Dormant
    sub.size: Dormant
    "#);
}

#[test]
fn a_chart_that_copies_all_its_values_reads_what_it_takes_from_the_copy() {
    assert_snapshot!(unread(r#"
#- shop/templates/a.yaml
{{- $merged := mergeOverwrite (dict "a" 1) (deepCopy .Values | toYaml | fromYaml) }}
{{- $_ := set . "Values" $merged }}
# {{ .Values.a }} {{ toJson .Values.whole }}
#- user.yaml
{a: 2, whole: {at: all}, stray: 1}
"#), @"stray: Never(None)");
}

#[test]
fn keys_are_followed_through_yaml_text() {
    assert_snapshot!(unread(r#"
#- shop/templates/_helpers.tpl
{{ define "copy" }}{{ toYaml . | nindent 2 }}{{ end }}
#- shop/templates/a.yaml
{{- $server := include "copy" .Values.server | trimPrefix "" | fromYaml }}
{{- $image := include "copy" .Values.image | fromYaml }}
# {{ $server.port }} {{ $image.name }} {{ $image.tag }}
# {{ range tpl (toYaml .Values.targets) . | fromYamlArray }}{{ .name }}{{ .url }}{{ end }}
#- user.yaml
server: {port: 1, usedUp: 1}
image: {anme: a, tag: b}
targets: [{name: "{{ .Release.Name }}", url: a}, {anme: b, url: b}]
"#), @r#"
    image.anme: Never(Some(Rename { path: "image.name", is_clear: true }))
    targets[1].anme: Never(Some(Rename { path: "targets[1].name", is_clear: true }))
    "#);
}

#[test]
fn yaml_text_that_is_printed_or_used_up_is_read() {
    let uses = [
        "a: {{ toYaml .Values.map | nindent 2 }}",
        "a: {{ tpl (toYaml .Values.map) . | nindent 2 }}",
        "a: {{ toYaml .Values.map | sha256sum }}",
        "a: {{ toYaml .Values.map | b64enc }}",
        "a: {{ toYaml .Values.map | quote }}",
        "a: {{ toYaml .Values.map | len }}",
        "a: {{ toYaml .Values.map | fromYaml | toJson }}",
        "a: {{ toYaml .Values.map | fromYamlArray | len }}",
        "a: {{ dict `b` (toYaml .Values.map) | toYaml | nindent 2 }}",
        "a: {{ (printf `b: |%s` (toYaml .Values.map | nindent 2) | fromYaml).b | quote }}",
    ];
    for text in uses {
        let project = format!(
            "#- shop/templates/a.yaml\n# {{{{ .Values.map.known }}}}\n{text}\n\
             #- user.yaml\nmap: {{known: 1, other: {{list: [{{a: null}}], empty: {{}}}}}}\n"
        );
        assert_eq!(unread(&project), "", "{text}");
    }
}

#[test]
fn yaml_text_that_other_values_would_print_is_dormant() {
    assert_snapshot!(unread(r#"
#- shop/templates/_helpers.tpl
{{ define "maybe" }}{{ if .shown }}{{ toYaml . }}{{ end }}{{ end }}
#- shop/templates/a.yaml
{{- $text := "" }}{{ if .Values.a.shown }}{{ $text = toYaml .Values.a }}{{ end }}
# {{ $text }} {{ include "maybe" .Values.b }} {{ ternary (toYaml .Values.c) "" .Values.c.shown }}
#- user.yaml
{a: {shown: false, any: 1}, b: {shown: false, any: 1}, c: {shown: false, any: 1}}
"#), @r"
    a.any: Dormant
    b.any: Dormant
    c.any: Dormant
    ");
}

#[test]
fn of_keys_that_cannot_be_followed_only_garbled_ones_are_unknown() {
    assert_snapshot!(unread(r#"
#- shop/templates/a.yaml
{{- with .Values.map }}
# {{ .enabled }} {{ .host }} {{ .tls }} {{ .uid }} {{ .size }} {{ if $.Values.never }}{{ get . $.Values.which }}{{ end }}
{{- end }}
#- user.yaml
map: {enalbed: true, gid: 1, hosts: 1, mtls: 1, size: 1, szie: 1}
"#), @r#"
    map.enalbed: Never(Some(Rename { path: "map.enabled", is_clear: true }))
    map.gid: Dormant
    map.hosts: Dormant
    map.mtls: Dormant
    map.szie: Dormant
    "#);
}

#[test]
fn anchors_nulls_and_missing_dependencies_give_nothing() {
    assert_snapshot!(unread(r#"
#- shop/Chart.yaml
{apiVersion: v2, name: shop, version: 1.0.0, dependencies: [{name: absent, version: 1.0.0, alias: store}]}
#- shop/values.yaml
probe: {path: /}
#- shop/templates/a.yaml
# {{ .Values.first.size }} {{ .Values.second.color }}
#- user.yaml
shared:
  look: &look {size: 1, color: red}
first: *look
second: *look
probe: null
store: {anything: 1}
global: {anything: 1}
stray: 1
"#), @r"
    stray: Never(None)
    ");
}

#[test]
fn a_value_that_looks_like_a_template_does_not_read_itself() {
    assert_snapshot!(unread(r#"
#- shop/templates/a.yaml
# {{ if .Values.never }}{{ tpl .Values.text . }}{{ end }}
#- user.yaml
stray: "a {{ if .Values.never }}b{{ end }}"
"#), @"stray: Never(None)");
}
