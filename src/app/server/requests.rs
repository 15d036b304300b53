//! Answers the requests about a place in a file.

use std::path::{Path, PathBuf};

use lsp_server::Request;
use lsp_types::{
    CodeActionParams, CompletionItem, CompletionItemKind, CompletionTextEdit, Hover, HoverContents, Location,
    MarkupContent, MarkupKind, Position, Range, TextDocumentPositionParams, TextEdit, Uri,
};
use serde_json::{Value, json};

use super::actions;
use super::diagnostics::Converter;
use super::documents::{self, Documents};
use super::positions::Lines;
use super::run::Snapshot;
use crate::analysis::Analysis;
use crate::analysis::navigation::{self, Cursor, Suggestion, SuggestionKind};
use crate::app::report::{one_line, printable};

pub struct Question {
    /// None if the URI is not that of a file.
    pub path: Option<PathBuf>,
    pub topic: Topic,
}

#[derive(Clone, Copy)]
pub enum Topic {
    Definition(Position),
    Hover(Position),
    Completion(Position),
    Actions(Range),
}

impl Question {
    /// None for a method that the server does not have.
    pub fn of(request: &Request) -> Option<serde_json::Result<Question>> {
        let question = |uri: &Uri, topic: Topic| Question { path: documents::real_path(uri), topic };
        let at_position = |topic: fn(Position) -> Topic| {
            let parameters: TextDocumentPositionParams = serde_json::from_value(request.params.clone())?;
            Ok(question(&parameters.text_document.uri, topic(parameters.position)))
        };
        Some(match request.method.as_str() {
            "textDocument/definition" => at_position(Topic::Definition),
            "textDocument/hover" => at_position(Topic::Hover),
            "textDocument/completion" => at_position(Topic::Completion),
            "textDocument/codeAction" => serde_json::from_value(request.params.clone())
                .map(|it: CodeActionParams| question(&it.text_document.uri, Topic::Actions(it.range))),
            _ => return None,
        })
    }
}

/// `snapshots` start with the newest. Only completion looks at the others.
pub fn answer(snapshots: &[&Snapshot], documents: &mut Documents, path: &Path, topic: Topic) -> Option<Value> {
    let snapshot = snapshots.first()?;
    let analysis = Analysis::new(&snapshot.project);
    let files = &snapshot.project.workspace.files;
    let cursor = |position: Position| {
        let file = files.read(path).ok()?;
        Some(Cursor { analysis: &analysis, offset: Lines::of(file.text.clone()).offset(position), file })
    };
    Some(match topic {
        Topic::Definition(position) => {
            let mut converter = Converter::new(files, documents);
            let spans = navigation::definitions(&cursor(position)?);
            let places: Vec<_> = spans.into_iter().filter_map(|span| converter.range(span)).collect();
            let locations =
                places.iter().filter_map(|(file, range)| Some(Location::new(documents.uri_to_open(file)?, *range)));
            json!(locations.collect::<Vec<_>>())
        }
        Topic::Hover(position) => {
            let paragraphs = Some(navigation::hover(&cursor(position)?)).filter(|paragraphs| !paragraphs.is_empty())?;
            // As Markdown, a description or a value from the repository could become a link or an image.
            let text = MarkupContent { kind: MarkupKind::PlainText, value: printable(&paragraphs.join("\n\n")) };
            json!(Hover { contents: HoverContents::Markup(text), range: None })
        }
        Topic::Completion(position) => json!(complete(snapshots, path, &documents.open.get(path)?.text, position)),
        Topic::Actions(range) => json!(actions::at(snapshot, documents, path, range)),
    })
}

fn complete(snapshots: &[&Snapshot], path: &Path, text: &str, position: Position) -> Vec<CompletionItem> {
    let lines = Lines::of(text);
    let offset = lines.offset(position);
    let mut attempts =
        snapshots.iter().map(|it| navigation::suggestions(&Analysis::new(&it.project), path, text, offset));
    let Some((word, suggestions)) = attempts.find(|(_, suggestions)| !suggestions.is_empty()) else {
        return Vec::new();
    };
    let has_colon = text[word.end..].trim_start_matches(['"', '\'']).starts_with(':');
    let range = lines.range(word);
    let item = |Suggestion { text, kind, detail }: Suggestion| {
        let colon = if kind == SuggestionKind::Field && !has_colon { ": " } else { "" };
        CompletionItem {
            kind: Some(match kind {
                SuggestionKind::Field => CompletionItemKind::FIELD,
                SuggestionKind::Value => CompletionItemKind::ENUM_MEMBER,
                SuggestionKind::Name => CompletionItemKind::REFERENCE,
                SuggestionKind::Variable => CompletionItemKind::VARIABLE,
            }),
            text_edit: Some(CompletionTextEdit::Edit(TextEdit::new(range, format!("{}{colon}", one_line(&text))))),
            ..CompletionItem::new_simple(one_line(&text), one_line(&detail))
        }
    };
    suggestions.into_iter().map(item).collect()
}
