//! An editor that speaks the protocol with the real program.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;
use url::Url;

use crate::common;

pub struct Editor {
    pub root: PathBuf,
    _directory: TempDir,
    server: Child,
    input: ChildStdin,
    messages: Receiver<Value>,
    last_id: u64,
    texts: BTreeMap<String, String>,
    /// The last that were published, by file.
    published: BTreeMap<String, Vec<Value>>,
    /// All but responses that were waited for.
    pub others: Vec<Value>,
}

impl Editor {
    pub fn start(files: &str) -> Editor {
        let directory = common::project(files);
        let root = directory.path().canonicalize().unwrap();
        let mut command = common::seaworthy(&root);
        let mut server = command.arg("server").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(server.stdout.take().unwrap());
        let (sender, messages) = mpsc::channel();
        std::thread::spawn(move || {
            while let Some(message) = read(&mut output) {
                let _ = sender.send(message);
            }
        });
        let input = server.stdin.take().unwrap();
        let (texts, published, others) = Default::default();
        let mut editor =
            Editor { root, _directory: directory, server, input, messages, last_id: 0, texts, published, others };
        let watches = json!({"workspace": {"didChangeWatchedFiles": {"dynamicRegistration": true}}});
        let answer = editor.request("initialize", json!({"rootUri": editor.uri(""), "capabilities": watches}));
        assert_eq!(answer["result"]["capabilities"]["positionEncoding"], "utf-16");
        editor.notify("initialized", json!({}));
        editor
    }

    pub fn uri(&self, name: &str) -> String {
        Url::from_file_path(self.root.join(name)).unwrap().into()
    }

    /// The path from the root, or the whole path of a file elsewhere.
    fn name(&self, uri: &Value) -> String {
        let path = Url::parse(uri.as_str().unwrap()).unwrap().to_file_path().unwrap();
        let path = path.canonicalize().unwrap_or(path);
        path.strip_prefix(&self.root).unwrap_or(&path).to_str().unwrap().replace('\\', "/")
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.input.write_all(bytes).unwrap();
    }

    pub fn send(&mut self, message: Value) {
        let body = message.to_string();
        self.send_bytes(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
    }

    pub fn notify(&mut self, method: &str, parameters: Value) {
        self.send(json!({"jsonrpc": "2.0", "method": method, "params": parameters}));
    }

    pub fn request(&mut self, method: &str, parameters: Value) -> Value {
        self.last_id += 1;
        self.send(json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": parameters}));
        loop {
            let message = self.messages.recv_timeout(Duration::from_secs(120)).expect("the server answers");
            if message["id"] == self.last_id && message.get("method").is_none() {
                return message;
            }
            if message["method"] == "textDocument/publishDiagnostics" {
                let diagnostics = message["params"]["diagnostics"].as_array().unwrap().clone();
                self.published.insert(self.name(&message["params"]["uri"]), diagnostics);
            }
            self.others.push(message);
        }
    }

    pub fn text(&self, name: &str) -> String {
        self.texts.get(name).cloned().unwrap_or_else(|| fs::read_to_string(self.root.join(name)).unwrap())
    }

    /// Opens or changes a buffer. The disk stays as it is.
    pub fn set(&mut self, name: &str, text: &str) {
        self.last_id += 1;
        let document = json!({"uri": self.uri(name), "version": self.last_id, "languageId": "yaml", "text": text});
        match self.texts.insert(name.to_owned(), text.to_owned()) {
            None => self.notify("textDocument/didOpen", json!({"textDocument": document})),
            Some(_) => self.notify(
                "textDocument/didChange",
                json!({"textDocument": document, "contentChanges": [{"text": text}]}),
            ),
        }
    }

    pub fn edit(&mut self, name: &str, old: &str, new: &str) {
        let text = self.text(name);
        assert!(text.contains(old), "{old}");
        self.set(name, &text.replacen(old, new, 1));
    }

    pub fn close(&mut self, name: &str) {
        self.texts.remove(name);
        self.notify("textDocument/didClose", json!({"textDocument": {"uri": self.uri(name)}}));
    }

    /// Asks about the place of the `‸` in `around`, which is a part of the file.
    pub fn ask(&mut self, method: &str, name: &str, around: &str) -> Value {
        let text = self.text(name);
        if !self.texts.contains_key(name) {
            self.set(name, &text);
        }
        let before = &text[..text.find(&around.replace('‸', "")).expect(around) + around.find('‸').unwrap()];
        let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
        let position = json!({"line": before.matches('\n').count(), "character": column});
        let parameters = json!({
            "textDocument": {"uri": self.uri(name)},
            "position": position,
            "range": {"start": position, "end": position},
            "context": {"diagnostics": []},
        });
        let mut response = self.request(&format!("textDocument/{method}"), parameters);
        assert!(response.get("error").is_none(), "{response}");
        response["result"].take()
    }

    /// "file:line:column code" of each diagnostic, once the server has caught up. A hover waits for that.
    pub fn diagnostics(&mut self) -> Vec<String> {
        let position = json!({"line": 0, "character": 0});
        self.request(
            "textDocument/hover",
            json!({"textDocument": {"uri": self.uri("any.yaml")}, "position": position}),
        );
        let all = self.published.iter().flat_map(|(name, all)| all.iter().map(move |it| (name, it)));
        all.map(|(name, it)| {
            let start = &it["range"]["start"];
            format!("{name}:{}:{} {}", start["line"], start["character"], it["code"].as_str().unwrap_or("-"))
        })
        .collect()
    }

    /// "file: the rest of the line" for each definition.
    pub fn definitions(&mut self, name: &str, around: &str) -> Vec<String> {
        let locations = self.ask("definition", name, around);
        let describe = |location: &Value| {
            let name = self.name(&location["uri"]);
            let text = self.text(&name);
            let start = offset(&text, &location["range"]["start"]);
            format!("{name}: {}", text[start..].lines().next().unwrap())
        };
        locations.as_array().unwrap().iter().map(describe).collect()
    }

    pub fn apply(&mut self, action: &Value) {
        for (uri, edits) in action["edit"]["changes"].as_object().unwrap() {
            let name = self.name(&json!(uri));
            let mut text = self.text(&name);
            for edit in edits.as_array().unwrap().iter().rev() {
                let range = offset(&text, &edit["range"]["start"])..offset(&text, &edit["range"]["end"]);
                text.replace_range(range, edit["newText"].as_str().unwrap());
            }
            self.set(&name, &text);
        }
    }

    pub fn exit(mut self) -> Option<i32> {
        self.notify("exit", Value::Null);
        self.server.wait().unwrap().code()
    }
}

fn offset(text: &str, position: &Value) -> usize {
    let line: usize = text.split_inclusive('\n').take(position["line"].as_u64().unwrap() as usize).map(str::len).sum();
    let units: Vec<u16> = text[line..].encode_utf16().take(position["character"].as_u64().unwrap() as usize).collect();
    line + String::from_utf16(&units).unwrap().len()
}

fn read(output: &mut impl std::io::BufRead) -> Option<Value> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        output.read_line(&mut head).ok().filter(|count| *count > 0)?;
    }
    let mut body = vec![0; head.trim().strip_prefix("Content-Length: ").unwrap().parse().unwrap()];
    output.read_exact(&mut body).ok()?;
    Some(serde_json::from_slice(&body).unwrap())
}
