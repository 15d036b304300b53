//! What the server and the editor tell each other at the start.

use std::path::PathBuf;

use lsp_server::Request;
use lsp_types::Uri;
use serde_json::{Value, json};

use super::documents;

/// Whole texts are asked for, so that one lost message does not garble all later ones.
pub fn capabilities() -> Value {
    json!({
        "serverInfo": {"name": "seaworthy", "version": env!("CARGO_PKG_VERSION")},
        "capabilities": {
            "positionEncoding": "utf-16",
            "textDocumentSync": {"openClose": true, "change": lsp_types::TextDocumentSyncKind::FULL, "save": true},
            "codeActionProvider": {"codeActionKinds": ["quickfix"]},
            "definitionProvider": true,
            "hoverProvider": true,
            "completionProvider": {"triggerCharacters": ["{"]},
        },
    })
}

/// The directories that the editor has open.
pub fn folders(parameters: &Value) -> Vec<PathBuf> {
    let listed = parameters["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
    let uris = listed.chain([&parameters["rootUri"]]).filter_map(|uri| uri.as_str()?.parse::<Uri>().ok());
    uris.filter_map(|uri| documents::real_path(&uri)).collect()
}

/// Asks the editor to report changes on disk, if it can.
pub fn watch_request(parameters: &Value) -> Option<Request> {
    let can_watch = parameters["capabilities"]["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"] == true;
    let registration = json!({
        "id": "files",
        "method": "workspace/didChangeWatchedFiles",
        "registerOptions": {"watchers": [{"globPattern": "**/*"}]},
    });
    can_watch.then(|| {
        Request::new(0.into(), "client/registerCapability".to_owned(), json!({"registrations": [registration]}))
    })
}
