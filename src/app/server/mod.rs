//! The language server.
//!
//! One thread reads messages, a pool lints, and the loop here owns all state and writes all messages.

mod actions;
mod diagnostics;
mod documents;
mod handshake;
mod positions;
mod projects;
mod requests;
mod run;
mod schedule;
pub mod transport;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Instant;

use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use lsp_types::{
    DidChangeTextDocumentParams, DidChangeWatchedFilesParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams,
};
use serde_json::{Value, from_value, json};

use crate::app::console::Status;
use crate::app::open::{self, paths};
use crate::base::crash;
use crate::base::source::path;
use documents::{Document, Documents, real_path};
use projects::Projects;
use requests::{Question, Topic};
use run::Outcome;
use transport::Frame;

enum Event {
    Read(Frame),
    EndOfInput,
    Linted(PathBuf, Outcome),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Starting,
    Serving,
    ShutDown,
}

struct Server<'a> {
    out: &'a mut dyn Write,
    flags: &'a open::Flags,
    pool: &'a rayon::ThreadPool,
    events: Sender<Event>,
    phase: Phase,
    /// Sent once the editor says that it is ready.
    watch_request: Option<Request>,
    folders: Vec<PathBuf>,
    documents: Documents,
    projects: Projects,
    /// The requests that wait for a lint of the current text.
    waiting: Vec<(RequestId, Question)>,
}

/// Serves the editor on standard input until it says `exit`, or leaves.
pub fn serve(out: &mut dyn Write, flags: &open::Flags, pool: &rayon::ThreadPool) -> io::Result<Status> {
    let (events, inbox) = mpsc::channel();
    let reader = events.clone();
    std::thread::Builder::new().spawn(move || {
        let mut input = io::stdin().lock();
        while let Some(frame) = transport::read(&mut input) {
            let _ = reader.send(Event::Read(frame));
        }
        let _ = reader.send(Event::EndOfInput);
    })?;
    let mut server = Server {
        out,
        flags,
        pool,
        events,
        phase: Phase::Starting,
        watch_request: None,
        folders: Vec::new(),
        documents: Documents::default(),
        projects: Projects::default(),
        waiting: Vec::new(),
    };
    server.run(&inbox)?;
    // The protocol asks for status 1 if `exit` comes without `shutdown`.
    Ok(Status::errors_if(server.phase != Phase::ShutDown))
}

impl Server<'_> {
    fn run(&mut self, inbox: &Receiver<Event>) -> io::Result<()> {
        loop {
            let event = match self.projects.next_due() {
                Some((due, _)) => inbox.recv_timeout(due.saturating_duration_since(Instant::now())).ok(),
                None => Some(inbox.recv().unwrap_or(Event::EndOfInput)),
            };
            match event {
                None => self.start_lint(),
                Some(Event::EndOfInput) => return Ok(()),
                Some(Event::Read(Frame::Message(Message::Notification(it)))) if it.method == "exit" => return Ok(()),
                Some(event) => crash::catch(|| self.handle(event)).unwrap_or(Ok(()))?,
            }
            self.answer_waiting()?;
        }
    }

    fn handle(&mut self, event: Event) -> io::Result<()> {
        match event {
            Event::Read(Frame::Message(Message::Request(request))) => self.handle_request(request),
            Event::Read(Frame::Message(Message::Notification(notification))) => self.handle_notification(notification),
            Event::Read(Frame::Broken(reason)) => {
                // `Response` cannot have the null id that this one needs.
                let error = json!({"code": ErrorCode::ParseError as i32, "message": reason});
                let body = json!({"jsonrpc": "2.0", "id": null, "error": error}).to_string();
                write!(self.out, "Content-Length: {}\r\n\r\n{body}", body.len()).and_then(|()| self.out.flush())
            }
            Event::Linted(root, outcome) => {
                let notifications =
                    self.pool.install(|| self.projects.get(&root).finish(&root, outcome, &self.documents));
                notifications.into_iter().try_for_each(|notification| self.send(notification))
            }
            Event::Read(Frame::Message(Message::Response(_))) | Event::EndOfInput => Ok(()),
        }
    }

    fn send(&mut self, message: impl Into<Message>) -> io::Result<()> {
        message.into().write(&mut self.out)
    }

    fn refuse(&mut self, id: RequestId, code: ErrorCode, reason: &str) -> io::Result<()> {
        self.send(Response::new_err(id, code as i32, reason.to_owned()))
    }

    fn handle_request(&mut self, request: Request) -> io::Result<()> {
        let id = request.id.clone();
        match (self.phase, request.method.as_str()) {
            (Phase::Starting, "initialize") => {
                self.phase = Phase::Serving;
                self.folders = handshake::folders(&request.params);
                self.watch_request = handshake::watch_request(&request.params);
                self.send(Response::new_ok(id, handshake::capabilities()))
            }
            (Phase::Starting, _) => self.refuse(id, ErrorCode::ServerNotInitialized, "send `initialize` first"),
            (Phase::ShutDown, _) => self.refuse(id, ErrorCode::InvalidRequest, "the server is shut down"),
            (Phase::Serving, "shutdown") => {
                self.phase = Phase::ShutDown;
                self.drop_waiting(|_, _| true, ErrorCode::RequestCanceled)?;
                self.send(Response::new_ok(id, Value::Null))
            }
            (Phase::Serving, _) => match Question::of(&request) {
                None => self.refuse(id, ErrorCode::MethodNotFound, "the server does not have this method"),
                Some(Err(_)) => self.refuse(id, ErrorCode::InvalidParams, "the parameters do not fit the method"),
                Some(Ok(question)) => {
                    self.waiting.push((id, question));
                    Ok(())
                }
            },
        }
    }

    /// A notification has no answer, so one whose parameters do not fit is dropped.
    fn handle_notification(&mut self, Notification { method, params }: Notification) -> io::Result<()> {
        if self.phase != Phase::Serving {
            return Ok(());
        }
        match method.as_str() {
            "initialized" => return self.watch_request.take().map_or(Ok(()), |request| self.send(request)),
            "$/cancelRequest" => {
                return self.drop_waiting(|id, _| json!(id) == params["id"], ErrorCode::RequestCanceled);
            }
            "textDocument/didOpen" if let Ok(opened) = from_value(params.clone()) => self.open(opened),
            "textDocument/didChange" if let Ok(changed) = from_value(params.clone()) => return self.change(changed),
            "textDocument/didClose" | "textDocument/didSave" => {
                let Ok(DidCloseTextDocumentParams { text_document }) = from_value(params) else { return Ok(()) };
                let Some(path) = real_path(&text_document.uri) else { return Ok(()) };
                if method == "textDocument/didClose" {
                    self.documents.open.remove(&path);
                }
                self.projects.note_edit(&path);
            }
            "workspace/didChangeWatchedFiles"
                if let Ok(DidChangeWatchedFilesParams { changes }) = from_value(params) =>
            {
                let paths = changes.iter().filter_map(|change| real_path(&change.uri));
                for path in paths.filter(|path| !self.documents.open.contains_key(path)) {
                    self.projects.note_write(&path);
                }
            }
            _ => tracing::debug!("the notification {method} is ignored"),
        }
        Ok(())
    }

    /// A stray file has no project. Its directory may be a home, which nobody wants linted.
    fn root_of(&self, file: &Path) -> Option<PathBuf> {
        let folders = self.folders.iter().map(PathBuf::as_path).filter(|folder| file.starts_with(folder));
        paths::marked_root(path::parent(file)).or_else(|| folders.max()).map(PathBuf::from)
    }

    fn open(&mut self, DidOpenTextDocumentParams { text_document: opened }: DidOpenTextDocumentParams) {
        let Some(path) = real_path(&opened.uri) else { return };
        let Some(root) = self.root_of(&path) else { return };
        self.projects.get(&root);
        self.projects.note_edit(&path);
        self.documents
            .open
            .insert(path, Document { uri: opened.uri, version: opened.version, text: opened.text, root });
    }

    fn change(&mut self, changed: DidChangeTextDocumentParams) -> io::Result<()> {
        let Some(path) = real_path(&changed.text_document.uri) else { return Ok(()) };
        let Some(document) = self.documents.open.get_mut(&path) else { return Ok(()) };
        document.version = changed.text_document.version;
        for change in changed.content_changes {
            document.apply(change);
        }
        self.projects.note_edit(&path);
        self.drop_waiting(|_, question| question.path.as_ref() == Some(&path), ErrorCode::ContentModified)
    }

    fn drop_waiting(&mut self, is_dropped: impl Fn(&RequestId, &Question) -> bool, code: ErrorCode) -> io::Result<()> {
        let dropped: Vec<_> = self.waiting.extract_if(.., |(id, question)| is_dropped(id, question)).collect();
        dropped.into_iter().try_for_each(|(id, _)| self.refuse(id, code, "the request is no longer wanted"))
    }

    fn start_lint(&mut self) {
        let Some(root) = self.projects.next_due().map(|(_, root)| root.to_path_buf()) else { return };
        let cancelled = self.projects.get(&root).start();
        let earlier = self.projects.get(&root).latest.clone();
        let buffers = self.documents.buffers_in(&root);
        let flags = self.flags.clone();
        let events = self.events.clone();
        self.pool.spawn(move || {
            let outcome = run::run(&root, buffers, earlier.as_deref(), &flags, &cancelled);
            let _ = events.send(Event::Linted(root, outcome));
        });
    }

    fn answer_waiting(&mut self) -> io::Result<()> {
        for (id, question) in std::mem::take(&mut self.waiting) {
            let Some((path, root)) = question.path.as_ref().and_then(|path| Some((path, self.root_of(path)?))) else {
                self.send(Response::new_ok(id, Value::Null))?;
                continue;
            };
            let project = self.projects.get(&root);
            // Completion reads the text itself, and must keep up with typing.
            let takes_older_lint = matches!(question.topic, Topic::Completion(_)) && !project.snapshots().is_empty();
            if !project.is_current() && !takes_older_lint {
                project.schedule.hurry(Instant::now());
                self.waiting.push((id, question));
                continue;
            }
            match crash::catch(|| requests::answer(&project.snapshots(), &mut self.documents, path, question.topic)) {
                Some(answer) => self.send(Response::new_ok(id, answer))?,
                None => self.refuse(id, ErrorCode::InternalError, crash::ASK)?,
            }
        }
        Ok(())
    }
}
