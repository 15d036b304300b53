//! `seaworthy.rights`: each target's rights in effect, as they were when someone last reviewed them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write as _;

use serde::Deserialize;
use smol_str::SmolStr;

use crate::analysis::Analysis;
use crate::analysis::secrets::Redactor;
use crate::base::config::FormatVersion;
use crate::base::diagnostic::Finding;
use crate::base::lock::{Digest, quoted};
use crate::base::source::{Files, ReadError, Span};
use crate::base::yaml::{self, Scalar, Spanned};
use crate::model::Object;
use crate::model::rbac::surface::{ANY, Scope, Source, Surface};
use crate::project::{Project, Target, TargetKind};

/// The name does not end in `.yaml`, or Flux would try to apply it.
pub const FILE_NAME: &str = "seaworthy.rights";

#[derive(Default)]
pub struct Snapshot {
    pub targets: BTreeMap<String, Recorded>,
    /// The start of the file, if the snapshot was read from one.
    pub start: Span,
}

/// The rights in one target.
pub struct Recorded {
    pub surface: Surface,
    /// The units that could not be rendered in full.
    pub incomplete: BTreeSet<String>,
    pub digest: Spanned<Digest>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    #[serde(rename = "version")]
    _version: FormatVersion,
    #[serde(default)]
    targets: BTreeMap<String, WrittenTarget>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenTarget {
    digest: Spanned<Digest>,
    #[serde(default)]
    incomplete: BTreeSet<String>,
    #[serde(default)]
    subjects: BTreeMap<String, Vec<Spanned<WrittenRight>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct WrittenRight {
    namespace: SmolStr,
    role: SmolStr,
    group: SmolStr,
    resource: SmolStr,
    name: SmolStr,
    verbs: Vec<SmolStr>,
}

impl WrittenTarget {
    fn into_recorded(self) -> Recorded {
        let mut surface = Surface::default();
        for (subject, rights) in self.subjects {
            let grants = surface.subjects.entry(subject).or_default();
            for Spanned { value: WrittenRight { namespace, role, group, resource, name, verbs }, span } in rights {
                let verbs = if role.is_empty() { verbs } else { vec![ANY.into()] };
                let verbs = verbs.into_iter().map(|verb| (verb, Source { rule: span, binding: span }));
                grants.entry(Scope { namespace, role, group, resource, name }).or_default().extend(verbs);
            }
        }
        Recorded { surface, incomplete: self.incomplete, digest: self.digest }
    }
}

/// The targets whose rights are recorded.
pub fn targets(project: &Project) -> impl Iterator<Item = &Target> {
    project.targets.iter().filter(|target| target.is_in_use() && target.kind != TargetKind::Input)
}

impl Recorded {
    /// Takes only the bindings and roles that `count`.
    pub fn of(target: &Target, secrets: &Redactor, counts: impl Fn(&Object) -> bool) -> Recorded {
        let mut surface = Surface::default();
        for (subject, grants) in Surface::of(&target.index, counts).subjects {
            let masked = surface.subjects.entry(secrets.hide(&subject)).or_default();
            for (scope, verbs) in grants {
                masked.entry(scope.renamed(|part| secrets.hide(part))).or_default().extend(verbs);
            }
        }
        let incomplete = target.units.iter().filter(|unit| !unit.is_complete());
        let incomplete = incomplete.map(|unit| secrets.hide(&unit.title())).collect();
        Recorded { digest: Spanned { value: digest(&surface), span: Span::NONE }, surface, incomplete }
    }
}

/// The snapshot that the project keeps, which is None if it keeps none.
pub type Stored = Result<Option<Snapshot>, Box<Finding>>;

impl Analysis<'_> {
    pub fn stored_snapshot(&self) -> &Stored {
        self.stored_snapshot.get_or_init(|| Snapshot::load(&self.project.workspace.files))
    }
}

impl Snapshot {
    pub fn of(analysis: &Analysis) -> Snapshot {
        let secrets = Redactor::new(analysis);
        let all =
            targets(analysis.project).map(|target| (target.name.clone(), Recorded::of(target, &secrets, |_| true)));
        Snapshot {
            targets: all.filter(|(_, it)| !it.surface.subjects.is_empty() || !it.incomplete.is_empty()).collect(),
            start: Span::NONE,
        }
    }

    /// None if the project has none.
    pub fn load(files: &Files) -> Stored {
        let file = match files.read(&files.root().join(FILE_NAME)) {
            Ok(file) => file,
            Err(ReadError::NotFound) => return Ok(None),
            Err(error) => {
                return Err(Box::new(
                    Finding::error(Span::NONE, format!("{FILE_NAME} {error}")).key("unreadable", &[]),
                ));
            }
        };
        let written =
            yaml::own_file(&file).and_then(|root| yaml::deserialize::<Written>(&root)).map_err(|finding| {
                let message = format!("{FILE_NAME} cannot be used: {}", finding.message);
                Box::new(Finding { message, span: finding.span.or(file.span(0..0)), ..*finding }.key("unusable", &[]))
            })?;
        Ok(Some(Snapshot {
            targets: written.targets.into_iter().map(|(name, target)| (name, target.into_recorded())).collect(),
            start: file.span(0..0),
        }))
    }

    pub fn text(&self) -> String {
        let mut text = "# Written by `seaworthy snapshot`: who may do what in each target.\nversion: 1\n".to_owned();
        text.push_str(if self.targets.is_empty() { "targets: {}\n" } else { "targets:\n" });
        for (name, Recorded { surface, incomplete, digest }) in &self.targets {
            let _ = writeln!(text, "  {}:\n    digest: {}", word(name), digest.value);
            if !incomplete.is_empty() {
                text.push_str("    incomplete:\n");
                text.extend(incomplete.iter().map(|title| format!("      - {}\n", word(title))));
            }
            if !surface.subjects.is_empty() {
                let _ = write!(text, "    subjects:\n{}", subjects(surface));
            }
        }
        text
    }
}

pub fn digest(surface: &Surface) -> Digest {
    Digest::of(subjects(surface).as_bytes())
}

/// The digests in users' files are of this text, so its layout must not change.
fn subjects(surface: &Surface) -> String {
    let mut text = String::new();
    for (subject, grants) in &surface.subjects {
        let _ = writeln!(text, "      {}:", word(subject));
        for (Scope { namespace, role, group, resource, name }, verbs) in grants {
            let parts =
                [("namespace", namespace), ("role", role), ("group", group), ("resource", resource), ("name", name)];
            let parts = parts.into_iter().filter(|(_, part)| !part.is_empty());
            let verbs = verbs.keys().map(|verb| word(verb)).collect::<Vec<_>>().join(", ");
            let verbs = role.is_empty().then(|| format!("verbs: [{verbs}]"));
            let fields: Vec<String> = parts.map(|(key, part)| format!("{key}: {}", word(part))).chain(verbs).collect();
            let _ = writeln!(text, "        - {{{}}}", fields.join(", "));
        }
    }
    text
}

/// In quotes, unless YAML reads it as this very text anywhere.
fn word(text: &str) -> String {
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.ends_with(|c: char| c.is_ascii_alphanumeric())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:@ ".contains(c))
        && !text.contains(": ")
        && Scalar::plain(text).is_text();
    if is_plain { text.to_owned() } else { quoted(text) }
}
