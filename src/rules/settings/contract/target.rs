//! Checks that one target has each setting of a contract, with the same value in each of its objects.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::value::ValueCheck;
use crate::analysis::contract::places::{ContainerError, Contents, Holder, Item};
use crate::analysis::contract::{ObjectName, Place, Setting, values};
use crate::base::diagnostic::{Finding, Subject, Unchecked};
use crate::base::source::{Files, Span};
use crate::base::typo;
use crate::base::wording;
use crate::base::yaml::{Node, Spanned};
use crate::model::Lookup;
use crate::project::Target;
use crate::rules::Output;

pub fn check(files: &Files, target: &Target, settings: &[&Setting], output: &mut Output) {
    let mut checker = Checker {
        files,
        target,
        settings,
        findings: Vec::new(),
        unchecked: Vec::new(),
        missing: FxHashSet::default(),
        contents: FxHashMap::default(),
    };
    for setting in settings {
        checker.check_setting(setting);
    }
    for finding in checker.findings {
        output.add_in(target, finding);
    }
    output.unchecked.extend(checker.unchecked);
}

pub fn may_exist(target: &Target, object: &ObjectName) -> bool {
    let namespace = object.namespace.as_deref().unwrap_or_default();
    !matches!(target.index.find("", &object.kind, namespace, &object.name), Lookup::Absent)
}

pub fn not_rendered(setting: &Setting, object: &Spanned<ObjectName>) -> Unchecked {
    unchecked(setting, format!("{} is not rendered here", object.value), object.span)
}

fn unchecked(setting: &Setting, reason: String, span: Span) -> Unchecked {
    let remedy = "pipe objects that have the values into `seaworthy lint -`";
    Unchecked { what: format!("the setting \"{}\"", setting.name), reason, remedy, span }
}

struct Checker<'a> {
    files: &'a Files,
    target: &'a Target,
    settings: &'a [&'a Setting],
    findings: Vec<Finding>,
    unchecked: Vec<Unchecked>,
    /// The objects that have been reported as missing.
    missing: FxHashSet<&'a ObjectName>,
    /// By holder, place and container, since many settings share those.
    contents: FxHashMap<(Subject, Place, Option<&'a str>), Rc<Contents>>,
}

/// The value that one of a setting's objects has for it.
struct Reading {
    holder: Subject,
    span: Span,
    /// None if it is not set.
    value: Option<Node>,
    is_secret: bool,
}

/// The readings of one setting, by name, since a pattern covers several names.
type Readings = BTreeMap<String, Vec<Reading>>;

impl<'a> Checker<'a> {
    fn check_setting(&mut self, setting: &'a Setting) {
        let mut readings = Readings::new();
        for object in &setting.objects {
            let holders = Holder::all(&self.target.index, &object.value);
            if holders.is_empty() {
                self.report_missing_object(setting, object);
            }
            for holder in holders {
                match self.contents(holder, setting) {
                    Ok(contents) => self.read(setting, holder.subject(), &contents, &mut readings),
                    Err(_) if setting.is_optional => {}
                    Err(error) => self.findings.push(missing_container(setting, object, holder, &error)),
                }
            }
        }
        if setting.objects.len() > 1 {
            self.findings.extend(readings.iter().filter_map(|(name, readings)| disagreement(setting, name, readings)));
        }
    }

    fn contents(&mut self, holder: Holder, setting: &'a Setting) -> Result<Rc<Contents>, ContainerError> {
        let key = (holder.subject(), setting.place, setting.container_name());
        // The contents for a field depend on its path, so no other setting can use them.
        if setting.place != Place::Field
            && let Some(known) = self.contents.get(&key)
        {
            return Ok(known.clone());
        }
        let contents = Rc::new(holder.contents_for(setting)?);
        self.contents.insert(key, contents.clone());
        Ok(contents)
    }

    fn report_missing_object(&mut self, setting: &Setting, object: &'a Spanned<ObjectName>) {
        let wanted = &object.value;
        if may_exist(self.target, wanted) {
            self.unchecked.push(not_rendered(setting, object));
        } else if !setting.is_optional && self.missing.insert(wanted) {
            let of_same_kind = self.target.index.objects().iter().filter(|other| other.kind == wanted.kind);
            let message = format!("{wanted} is not rendered, but \"{}\" lives there", setting.name);
            let finding = Finding::error(object.span, message)
                .about(wanted.subject())
                .key("missing-object", &[&setting.name])
                .caption("no such object")
                .help("correct the name, or limit the setting with `targets`")
                .maybe_help(typo::did_you_mean(&wanted.name, of_same_kind.map(|other| other.written_name())));
            self.findings.push(finding);
        }
    }

    fn read(&mut self, setting: &Setting, holder: Subject, contents: &Contents, readings: &mut Readings) {
        let place = setting.place;
        let items: Vec<&Item> = contents.items.iter().filter(|item| setting.covers(&item.name)).collect();
        if !items.is_empty() {
            for item in items {
                if let Some(reading) = self.read_item(setting, &holder, item) {
                    readings.entry(place.bare(&item.name).to_owned()).or_default().push(reading);
                }
            }
        } else if contents.is_open {
            if !setting.is_optional {
                let reason = format!("the {place}s of {holder} are only known at run time");
                self.unchecked.push(unchecked(setting, reason, setting.key.span));
            }
        } else if setting.is_optional {
            let reading = Reading { holder, span: contents.span, value: setting.default.clone(), is_secret: false };
            readings.entry(place.bare(&setting.key.value).to_owned()).or_default().push(reading);
        } else {
            self.findings.push(missing_setting(setting, holder, contents));
        }
    }

    fn read_item(&mut self, setting: &Setting, holder: &Subject, item: &Item) -> Option<Reading> {
        if setting.is_pattern() && self.is_named_exactly(setting, item) {
            return None;
        }
        let has_demands = setting.default.is_some() || setting.format.is_some() || setting.schema.is_some();
        if has_demands && values::known(&item.text).is_none() {
            let reason = format!("the value of `{}` in {holder} is only known at run time", item.name);
            self.unchecked.push(unchecked(setting, reason, setting.key.span));
        }
        let value = ValueCheck { files: self.files, setting, holder, item, findings: &mut self.findings }.run()?;
        let is_secret = item.text.is_secret;
        let span = if is_secret { item.text.span } else { value.span.or(item.text.span) };
        Some(Reading { holder: holder.clone(), span, value: Some(value), is_secret })
    }

    /// Whether another setting names the item, and so takes it from the setting with a pattern.
    fn is_named_exactly(&self, pattern: &Setting, item: &Item) -> bool {
        self.settings.iter().any(|other| {
            !other.is_pattern()
                && other.place == pattern.place
                && other.objects == pattern.objects
                && other.covers(&item.name)
        })
    }
}

fn missing_container(
    setting: &Setting,
    object: &Spanned<ObjectName>,
    holder: Holder,
    error: &ContainerError,
) -> Finding {
    let subject = holder.subject();
    let name = &setting.name;
    let finding = match &setting.container {
        Some(container) => {
            Finding::error(container.span, format!("{subject} has no container {}, for \"{name}\"", container.value))
                .key("missing-container", &[name, &container.value])
        }
        None => Finding::error(object.span, format!("{subject} has no containers, for \"{name}\""))
            .key("no-containers", &[name]),
    };
    let help = match error {
        ContainerError::NoContainers => {
            "list a custom kind under `workloads` in .seaworthy.yaml, or use `field`".into()
        }
        ContainerError::UnknownName(names) => setting
            .container_name()
            .and_then(|wanted| typo::did_you_mean(wanted, names.iter().map(String::as_str)))
            .unwrap_or_else(|| format!("it has: {}", wording::list(names))),
    };
    finding.about(subject).label(holder.definition.span(), "defined here").help(help)
}

fn missing_setting(setting: &Setting, holder: Subject, contents: &Contents) -> Finding {
    let place = setting.place.noun();
    let key = &setting.key.value;
    let message = format!("{holder} has no {place} `{key}`, for \"{}\"", setting.name);
    let finding = match setting.container_name() {
        Some(container) => Finding::error(setting.key.span, format!("container {container} of {message}"))
            .key("missing-in-container", &[place, key, &setting.name, container]),
        None => Finding::error(setting.key.span, message).key("missing-setting", &[place, key, &setting.name]),
    };
    let names: Vec<&str> = contents.items.iter().map(|item| item.name.as_str()).collect();
    let label = if names.is_empty() { "defined here".to_owned() } else { format!("has: {}", wording::list(&names)) };
    let help = match typo::nearest(key, names) {
        Some(name) => format!("was it renamed to `{name}`? Operators rely on the name in the contract"),
        None => "add it, or mark the setting as optional".to_owned(),
    };
    finding.about(holder).caption(format!("no such {place}")).label(contents.span, label).help(help)
}

fn disagreement(setting: &Setting, name: &str, readings: &[Reading]) -> Option<Finding> {
    // Where there is a default, whatever differs from it has been reported.
    if setting.default.is_some() {
        return None;
    }
    let first = readings.first()?;
    let other = readings.iter().find(|other| other.holder != first.holder && !other.agrees_with(first))?;
    let is_secret = first.is_secret || other.is_secret;
    let message = format!("{} and {} disagree on the {} `{name}`", first.holder, other.holder, setting.place);
    let finding = Finding::error(other.span, message)
        .about(first.holder.clone())
        .key("disagreement", &[&other.holder.to_string(), setting.place.noun(), name])
        .caption(other.describe(is_secret))
        .label(first.span, first.describe(is_secret))
        .label(setting.key.span, format!("\"{}\" must be the same in each", setting.name));
    Some(finding)
}

impl Reading {
    fn agrees_with(&self, other: &Reading) -> bool {
        match (&self.value, &other.value) {
            (Some(own), Some(other)) => values::is_same(own, other),
            (own, other) => own.is_none() && other.is_none(),
        }
    }

    fn describe(&self, is_secret: bool) -> String {
        let Some(value) = &self.value else { return "does not set it".to_owned() };
        values::quoted(value, is_secret).map_or("set here".to_owned(), |quoted| format!("is {quoted}"))
    }
}
