//! Offers a finding's fix and its suppression as code actions.

use std::collections::HashMap;
use std::path::Path;

use lsp_types::{CodeAction, CodeActionKind, Range, TextEdit, Uri, WorkspaceEdit};

use super::diagnostics::Converter;
use super::documents::Documents;
use super::run::Snapshot;
use crate::app::report::one_line;
use crate::base::diagnostic::{Edit, Safety};
use crate::lint;

/// For the findings on the lines of `range`. The fixes come first.
pub fn at(snapshot: &Snapshot, documents: &Documents, path: &Path, range: Range) -> Vec<CodeAction> {
    let workspace = &snapshot.project.workspace;
    let mut converter = Converter::new(&workspace.files, documents);
    let mut fixes = Vec::new();
    let mut suppressions: Vec<CodeAction> = Vec::new();
    for reported in &snapshot.report.findings {
        let Some((file, diagnostic)) = converter.finding(Some(&reported.rule), &reported.finding) else { continue };
        if file.path != path || !(range.start.line..=range.end.line).contains(&diagnostic.range.start.line) {
            continue;
        }
        let mut action = |title: String, edits: &[Edit]| {
            Some(CodeAction {
                title: one_line(&title),
                kind: Some(CodeActionKind::QUICKFIX),
                diagnostics: Some(vec![diagnostic.clone()]),
                edit: Some(workspace_edit(&mut converter, documents, edits)?),
                ..CodeAction::default()
            })
        };
        if let Some(fix) = &reported.finding.fix {
            let is_safe = fix.safety == Safety::Safe;
            let title = if is_safe { fix.title.clone() } else { format!("{} (unsafe)", fix.title) };
            fixes.extend(action(title, &fix.edits).map(|action| CodeAction { is_preferred: Some(is_safe), ..action }));
        }
        let comment = lint::suppression(workspace, &reported.rule, reported.finding.span);
        let suppression = comment.and_then(|edit| action(format!("ignore {} here", reported.rule), &[edit]));
        suppressions.extend(suppression.filter(|new| suppressions.iter().all(|known| known.edit != new.edit)));
    }
    [fixes, suppressions].concat()
}

#[expect(clippy::mutable_key_type, reason = "the protocol's type is keyed by URIs")]
fn workspace_edit(converter: &mut Converter, documents: &Documents, edits: &[Edit]) -> Option<WorkspaceEdit> {
    let mut changes: HashMap<Uri, Vec<TextEdit>> = HashMap::new();
    for edit in edits {
        let (file, range) = converter.range(edit.span)?;
        let line_end = if file.text.contains("\r\n") { "\r\n" } else { "\n" };
        changes
            .entry(documents.uri_of(&file.path)?)
            .or_default()
            .push(TextEdit::new(range, edit.text.replace('\n', line_end)));
    }
    Some(WorkspaceEdit::new(changes))
}
