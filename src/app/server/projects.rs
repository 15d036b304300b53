//! The projects that the editor has files of: when each is linted, and what was last published for it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use lsp_server::Notification;
use lsp_types::{MessageType, PublishDiagnosticsParams, ShowMessageParams};

use super::diagnostics::{self, ByFile, Converter};
use super::documents::Documents;
use super::run::{Outcome, Snapshot};
use super::schedule::Schedule;
use crate::app::report::one_line;
use crate::base::walk;

#[derive(Default)]
pub struct Projects(BTreeMap<PathBuf, OpenProject>);

#[derive(Default)]
pub struct OpenProject {
    pub schedule: Schedule,
    /// Cancels the lint that is under way.
    running: Option<Arc<AtomicBool>>,
    /// None before the first lint, and while the config is broken.
    pub latest: Option<Arc<Snapshot>>,
    /// The newest in which the open files were YAML. A half-typed line hides its whole object from `latest`.
    last_sound: Option<Arc<Snapshot>>,
    published: ByFile,
    last_message: Option<String>,
}

impl Projects {
    pub fn get(&mut self, root: &Path) -> &mut OpenProject {
        self.0.entry(root.into()).or_default()
    }

    /// The file has changed in the editor.
    pub fn note_edit(&mut self, file: &Path) {
        for (_, project) in self.0.iter_mut().filter(|(root, _)| file.starts_with(root)) {
            project.note_change();
        }
    }

    /// The file has changed on disk, where builds and git itself write all the time.
    pub fn note_write(&mut self, file: &Path) {
        for (root, project) in self.0.iter_mut().filter(|(root, _)| file.starts_with(root)) {
            let is_unread = |snapshot: &Arc<Snapshot>| {
                let project = &snapshot.project;
                walk::is_ignored(&project.workspace.files, file) && !project.targets.iter().any(|it| it.touches(file))
            };
            if !file.starts_with(root.join(".git")) && !project.latest.as_ref().is_some_and(is_unread) {
                project.note_change();
            }
        }
    }

    /// The project whose lint is due first. One lint runs at a time, on all threads.
    pub fn next_due(&self) -> Option<(Instant, &Path)> {
        if self.0.values().any(|project| project.running.is_some()) {
            return None;
        }
        self.0.iter().filter_map(|(root, project)| Some((project.schedule.due()?, root.as_path()))).min()
    }
}

impl OpenProject {
    fn note_change(&mut self) {
        self.schedule.note_change(Instant::now());
        if let Some(cancelled) = &self.running {
            cancelled.store(true, Ordering::Relaxed);
        }
    }

    /// Gives the flag that cancels the lint.
    pub fn start(&mut self) -> Arc<AtomicBool> {
        self.schedule.note_start();
        self.running.insert(Arc::default()).clone()
    }

    /// Whether the last lint saw the files as they are now.
    pub fn is_current(&self) -> bool {
        self.running.is_none() && self.schedule.due().is_none()
    }

    /// The newest first.
    pub fn snapshots(&self) -> Vec<&Snapshot> {
        self.latest.iter().chain(self.latest.as_ref().and(self.last_sound.as_ref())).map(Arc::as_ref).collect()
    }

    /// Takes the result of a lint, and gives what to tell the editor.
    pub fn finish(&mut self, root: &Path, outcome: Outcome, documents: &Documents) -> Vec<Notification> {
        self.running = None;
        // The positions of a lint that a change has overtaken would be those of older text.
        if !self.is_current() {
            return Vec::new();
        }
        self.schedule.note_result();
        let (by_file, message, latest) = match outcome {
            Outcome::Cancelled => return Vec::new(),
            Outcome::Failed(message) => (ByFile::new(), Some(message), None),
            Outcome::BadConfig(error) => {
                let by_file = Converter::new(&error.workspace.files, documents).by_file([(None, &*error.finding)]);
                (
                    by_file,
                    Some(format!("nothing is checked until the config is mended: {}", error.finding.message)),
                    None,
                )
            }
            Outcome::Done(snapshot) => {
                let findings = snapshot.report.findings.iter().map(|reported| &reported.finding);
                let nowhere = findings.chain(&snapshot.own_errors).find(|finding| finding.span.is_none());
                (diagnostics::of_snapshot(&snapshot, documents), nowhere.map(|it| it.message.clone()), Some(snapshot))
            }
        };
        let sound = latest.clone().filter(|snapshot| !has_broken_document(snapshot, documents));
        let outdated = [std::mem::replace(&mut self.latest, latest), sound.and_then(|it| self.last_sound.replace(it))];
        let mut notifications = self.publish(root, by_file, documents);
        // A config is broken in many ways while it is typed, and one message is enough.
        if let Some(message) = message.as_ref().filter(|_| self.last_message.is_none()) {
            let parameters =
                ShowMessageParams { typ: MessageType::ERROR, message: one_line(&format!("seaworthy: {message}")) };
            notifications.push(Notification::new("window/showMessage".to_owned(), parameters));
        }
        self.last_message = message;
        crate::app::threads::drop_in_background(outdated);
        notifications
    }

    /// Each open file is told its diagnostics, and each other file only if they have changed.
    fn publish(&mut self, root: &Path, by_file: ByFile, documents: &Documents) -> Vec<Notification> {
        let open = documents.open.iter().filter(|(_, document)| document.root == root).map(|(path, _)| path);
        let paths: BTreeSet<&PathBuf> = by_file.keys().chain(self.published.keys()).chain(open).collect();
        let mut notifications = Vec::new();
        for path in paths {
            let document = documents.open.get(path);
            let is_news = match document {
                // A project inside this one has its own config, and speaks for its files.
                Some(document) => document.root == root,
                None => by_file.get(path) != self.published.get(path),
            };
            let Some(uri) = documents.uri_of(path).filter(|_| is_news) else { continue };
            let diagnostics = by_file.get(path).cloned().unwrap_or_default();
            let parameters = PublishDiagnosticsParams::new(uri, diagnostics, document.map(|it| it.version));
            notifications.push(Notification::new("textDocument/publishDiagnostics".to_owned(), parameters));
        }
        self.published = by_file;
        notifications
    }
}

fn has_broken_document(snapshot: &Snapshot, documents: &Documents) -> bool {
    let files = &snapshot.project.workspace.files;
    let broken = snapshot.report.findings.iter().filter(|reported| reported.rule == "build/invalid-yaml");
    broken.filter_map(|reported| files.of(reported.finding.span)).any(|file| documents.open.contains_key(&file.path))
}
