//! `seaworthy server`, over the real protocol.

mod client;
#[path = "../common/mod.rs"]
mod common;
mod navigation;

use std::fs;

use client::Editor;
use serde_json::{Value, json};

const SHOP: &str = include_str!("../../fixtures/editor/shop.txt");
const WEB: &str = "apps/base/web.yaml";
const SETTINGS: &str = "apps/base/settings.yaml";

#[test]
fn diagnostics_follow_unsaved_buffers_across_files() {
    let mut editor = Editor::start(SHOP);
    editor.edit(SETTINGS, "mode:", "mode:");
    assert_eq!(editor.diagnostics(), [""; 0]);
    editor.edit(SETTINGS, "mode:", "pace:");
    assert!(editor.diagnostics()[0].starts_with(&format!("{WEB}:14:")));
    // The ship before the key takes two UTF-16 units.
    editor.edit(
        WEB,
        "- {valueFrom: {configMapKeyRef: {name: settings, key: mode}}, name: MODE}",
        "- {name: 🚢, valueFrom: {configMapKeyRef: {name: settings, key: mode}}}",
    );
    let column = editor.text(WEB).lines().nth(14).unwrap().split("mode}").next().unwrap().chars().count() + 1;
    assert!(editor.diagnostics().contains(&format!("{WEB}:14:{column} settings/missing-key")));
    editor.close(WEB);
    editor.close(SETTINGS);
    assert_eq!(editor.diagnostics(), [""; 0]);

    editor.edit("apps/base/kustomization.yaml", "web.yaml", "web.yaml, new.yaml");
    assert!(editor.diagnostics()[0].ends_with("build/missing-file"));
    editor.set("apps/base/new.yaml", "{apiVersion: v1, kind: ServiceAccount, metadata: {name: new}, secrts: []}");
    assert_eq!(editor.diagnostics(), ["apps/base/new.yaml:0:62 schema/unknown-field"]);
    assert_eq!(editor.request("shutdown", Value::Null)["result"], Value::Null);
    assert_eq!(editor.exit(), Some(0));
}

#[test]
fn a_change_on_disk_counts_once_the_editor_reports_it() {
    let mut editor = Editor::start(SHOP);
    editor.edit(WEB, "web", "web");
    assert_eq!(editor.diagnostics(), [""; 0]);
    assert_eq!(editor.others[0]["method"], "client/registerCapability");
    fs::write(editor.root.join(SETTINGS), editor.text(SETTINGS).replace("mode:", "pace:")).unwrap();
    editor.notify("workspace/didChangeWatchedFiles", json!({"changes": [{"uri": editor.uri(SETTINGS), "type": 2}]}));
    assert_eq!(editor.diagnostics().len(), 1);
}

#[test]
fn a_burst_of_changes_ends_with_the_last_and_waiting_requests_can_be_cancelled() {
    let mut editor = Editor::start(SHOP);
    let text = editor.text(SETTINGS);
    for number in 0..50 {
        editor.set(SETTINGS, &text.replace("mode:", &format!("mode{number}:")));
    }
    editor.set(SETTINGS, &text);
    let position = json!({"textDocument": {"uri": editor.uri(SETTINGS)}, "position": {"line": 0, "character": 0}});
    let messages = [
        json!({"id": "a", "method": "textDocument/hover", "params": position}),
        json!({"method": "$/cancelRequest", "params": {"id": "a"}}),
    ];
    editor.send_bytes(
        messages.map(|it| format!("Content-Length: {}\r\n\r\n{it}", it.to_string().len())).concat().as_bytes(),
    );
    assert_eq!(editor.diagnostics(), [""; 0]);
    let published = editor.others.iter().filter(|it| it["params"]["uri"] == editor.uri(SETTINGS));
    assert!(published.count() < 25);
    assert_eq!(editor.others.iter().find(|it| it["id"] == "a").unwrap()["error"]["code"], -32800);
}

#[test]
fn fixes_and_suppressions_are_code_actions() {
    for line_end in ["\n", "\r\n"] {
        let mut editor = Editor::start(SHOP);
        let faulty = editor.text(WEB).replace("env:", "workingDri: /\n          env:").replace('\n', line_end);
        editor.set(WEB, &faulty);
        let actions = editor.ask("codeAction", WEB, "work‸ingDri");
        let titles: Vec<&Value> = actions.as_array().unwrap().iter().map(|action| &action["title"]).collect();
        assert_eq!(titles, ["change `workingDri` to `workingDir`", "ignore schema/unknown-field here"]);
        let comment = format!("# seaworthy: ignore[schema/unknown-field]{line_end}          workingDri:");
        for (action, expected) in [(&actions[0], "workingDir:"), (&actions[1], &comment)] {
            editor.set(WEB, &faulty);
            editor.apply(action);
            assert_eq!((editor.text(WEB), editor.diagnostics()), (faulty.replace("workingDri:", expected), vec![]));
        }
    }
}

#[test]
fn a_suppression_stays_out_of_a_block_of_text() {
    let overlay = "apps/prod/kustomization.yaml";
    let mut editor = Editor::start(SHOP);
    editor.edit(overlay, "/spec/replicas", "/spec/nowhere/deep");
    let actions = editor.ask("codeAction", overlay, "now‸here");
    editor.apply(actions.as_array().unwrap().last().unwrap());
    assert!(editor.text(overlay).contains("]\n    patch: |\n"), "{}", editor.text(overlay));
    assert_eq!(editor.diagnostics(), [""; 0]);
}

#[test]
fn nothing_broken_ends_the_server() {
    let mut editor = Editor::start(SHOP);
    for bytes in [
        &b"Content-Length: 5\r\n\r\n{oops"[..],
        b"Content-Length: 2\r\n\r\n\xff\xfe",
        b"Content-Length: 99999999999999\r\n\r\n{}",
        b"Content-Length: many\r\n\r\n",
        b"no header at all\r\n\r\n{}",
    ] {
        editor.send_bytes(bytes);
        assert_eq!(editor.request("no/such", Value::Null)["error"]["code"], -32601);
    }
    assert_eq!(editor.others.iter().filter(|it| it["error"]["code"] == -32700).count(), 4);
    assert_eq!(editor.request("textDocument/hover", json!([1]))["error"]["code"], -32602);
    editor.notify("textDocument/didOpen", json!({"textDocument": 1}));
    editor.notify(
        "textDocument/didOpen",
        json!({"textDocument": {"uri": "untitled:a", "version": 1, "languageId": "", "text": ""}}),
    );

    let text = editor.text(WEB);
    for broken in ["a: [", "\0", "\u{feff}\t- : :", &"[".repeat(100_000), &text[..text.len() / 2]] {
        editor.set(WEB, broken);
        for (method, line) in [("hover", 0), ("definition", 9), ("completion", 0), ("completion", 900)] {
            let position =
                json!({"textDocument": {"uri": editor.uri(WEB)}, "position": {"line": line, "character": 3}});
            assert!(editor.request(&format!("textDocument/{method}"), position).get("error").is_none());
        }
        assert_ne!(editor.diagnostics(), [""; 0]);
    }
    editor.set(WEB, &text);
    editor.set(".seaworthy.yaml", "exclud: []");
    assert_eq!(editor.diagnostics(), [".seaworthy.yaml:0:0 -"]);
    editor.set(".seaworthy.yaml", "");
    assert_eq!(editor.diagnostics(), [""; 0]);
    assert_eq!(editor.exit(), Some(1));
}

#[test]
fn what_is_unchecked_is_a_hint_in_the_open_file() {
    let mut editor = Editor::start(SHOP);
    editor.set(
        "apps/base/settings.yaml",
        &(editor.text(SETTINGS) + "---\n{apiVersion: example.com/v1, kind: Queue, metadata: {name: a}}"),
    );
    assert_eq!(editor.diagnostics(), [format!("{SETTINGS}:5:29 unchecked")]);
}
