//! Checks the settings of one contract in one target.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::places::{Contents, Holder, Item};
use super::values;
use crate::analysis::contract::{ObjectName, Place, Setting};
use crate::base::diagnostic::{Finding, Subject, Unchecked};
use crate::base::source::{Files, Span};
use crate::base::typo;
use crate::base::wording;
use crate::base::yaml::{Node, Spanned};
use crate::model::Lookup;
use crate::project::Target;
use crate::rules::Output;

/// `is_partial`: the contract has more settings, which could not be read.
pub fn check(files: &Files, target: &Target, settings: &[&Setting], is_partial: bool, output: &mut Output) {
    let (findings, unchecked, missing, contents) = Default::default();
    let mut run = Run { files, target, settings, findings, unchecked, missing, contents };
    for setting in settings.iter() {
        run.setting(setting);
    }
    if !is_partial {
        run.unlisted();
    }
    run.findings.into_iter().for_each(|finding| output.add_in(target, finding));
    output.unchecked.extend(run.unchecked);
}

pub fn may_exist(target: &Target, object: &ObjectName) -> bool {
    let namespace = object.namespace.as_deref().unwrap_or("");
    !matches!(target.index.find("", &object.kind, namespace, &object.name), Lookup::Absent)
}

pub fn not_available(setting: &Setting, object: &Spanned<ObjectName>) -> Unchecked {
    unchecked(setting, format!("{} is not rendered here", object.value), object.span)
}

fn unchecked(setting: &Setting, reason: String, span: Span) -> Unchecked {
    let remedy = "pipe objects that have the values into `seaworthy lint -`";
    Unchecked { what: format!("the setting \"{}\"", setting.name), reason, remedy, span }
}

struct Run<'a> {
    files: &'a Files,
    target: &'a Target,
    settings: &'a [&'a Setting],
    findings: Vec<Finding>,
    unchecked: Vec<Unchecked>,
    /// The objects that have been reported as missing.
    missing: FxHashSet<&'a ObjectName>,
    /// By holder, place and container, since many settings share one.
    contents: FxHashMap<(String, Place, Option<&'a str>), Rc<Contents>>,
}

/// What one of a setting's objects has for it.
struct Reading {
    holder: Subject,
    span: Span,
    /// None if it is not set.
    value: Option<Node>,
    is_secret: bool,
}

impl<'a> Run<'a> {
    fn setting(&mut self, setting: &'a Setting) {
        let mut readings: BTreeMap<String, Vec<Reading>> = BTreeMap::new();
        for object in &setting.objects {
            let holders = Holder::all(&self.target.index, &object.value);
            if holders.is_empty() {
                self.missing_object(setting, object);
            }
            for holder in holders {
                match self.contents(holder, setting) {
                    Ok(contents) => self.read(setting, holder, &contents, &mut readings),
                    Err(_) if setting.is_optional => {}
                    Err(help) => {
                        let (what, span) =
                            setting.container.as_ref().map_or(("containers".to_owned(), object.span), |it| {
                                (format!("container {}", it.value), it.span)
                            });
                        let finding =
                            Finding::error(span, format!("{} has no {what}, for \"{}\"", holder.title(), setting.name))
                                .about(holder.subject());
                        let finding = match &setting.container {
                            Some(name) => finding.key("missing-container", &[&setting.name, &name.value]),
                            None => finding.key("no-containers", &[&setting.name]),
                        };
                        self.findings.push(finding.label(holder.definition.span(), "defined here").help(help));
                    }
                }
            }
        }
        if setting.objects.len() > 1 {
            self.findings.extend(readings.iter().filter_map(|(name, readings)| disagreement(setting, name, readings)));
        }
    }

    fn contents(&mut self, holder: Holder, setting: &'a Setting) -> Result<Rc<Contents>, String> {
        let place = setting.place;
        let container = setting.container.as_ref().map(|it| it.value.as_str());
        let key = (holder.title(), place, container);
        if let Some(known) = self.contents.get(&key).filter(|_| place != Place::Field) {
            return Ok(known.clone());
        }
        let contents = Rc::new(holder.contents(place, container, &setting.key.value)?);
        self.contents.insert(key, contents.clone());
        Ok(contents)
    }

    fn missing_object(&mut self, setting: &Setting, object: &'a Spanned<ObjectName>) {
        if may_exist(self.target, &object.value) {
            self.unchecked.push(not_available(setting, object));
        } else if !setting.is_optional && self.missing.insert(&object.value) {
            let namesakes = self.target.index.objects().iter().filter(|it| it.kind == object.value.kind);
            let nearest = typo::did_you_mean(&object.value.name, namesakes.map(|it| it.written_name()));
            let message = format!("{} is not rendered, but \"{}\" lives there", object.value, setting.name);
            let finding = Finding::error(object.span, message)
                .about(object.value.subject())
                .key("missing-object", &[&setting.name])
                .caption("no such object");
            self.findings
                .push(finding.help("correct the name, or limit the setting with `targets`").maybe_help(nearest));
        }
    }

    fn read(
        &mut self,
        setting: &Setting,
        holder: Holder,
        contents: &Contents,
        readings: &mut BTreeMap<String, Vec<Reading>>,
    ) {
        // A setting that names a key takes it from one with a pattern.
        let is_taken = |item: &Item| {
            let others = self.settings.iter().filter(|other| !other.is_pattern() && other.place == setting.place);
            setting.is_pattern()
                && others.filter(|other| other.objects == setting.objects).any(|other| other.covers(&item.name))
        };
        let items: Vec<&Item> = contents.items.iter().filter(|item| setting.covers(&item.name)).collect();
        let title = holder.subject();
        let place = setting.place;
        let key = &setting.key.value;
        let has_demands = setting.default.is_some() || setting.format.is_some() || setting.schema.is_some();
        for item in items.iter().filter(|item| !is_taken(item)) {
            if values::known(&item.text).is_none() && has_demands {
                let reason = format!("the value of `{}` in {title} is only known at run time", item.name);
                self.unchecked.push(unchecked(setting, reason, setting.key.span));
            }
            if let Some(value) = values::check(self.files, setting, &title, item, &mut self.findings) {
                let span = if item.text.is_secret { item.text.span } else { value.span.or(item.text.span) };
                let reading =
                    Reading { holder: title.clone(), span, value: Some(value), is_secret: item.text.is_secret };
                readings.entry(place.bare(&item.name).to_owned()).or_default().push(reading);
            }
        }
        if !items.is_empty() {
            return;
        }
        if contents.is_open {
            let reason = format!("the {place}s of {title} are only known at run time");
            self.unchecked.extend((!setting.is_optional).then(|| unchecked(setting, reason, setting.key.span)));
        } else if setting.is_optional {
            let reading =
                Reading { holder: title, span: contents.span, value: setting.default.clone(), is_secret: false };
            readings.entry(place.bare(key).to_owned()).or_default().push(reading);
        } else {
            let names = || contents.items.iter().map(|item| item.name.as_str());
            let container =
                setting.container.as_ref().map_or(String::new(), |it| format!("container {} of ", it.value));
            let message = format!("{container}{title} has no {place} `{key}`, for \"{}\"", setting.name);
            let label = if contents.items.is_empty() {
                "defined here".to_owned()
            } else {
                format!("has: {}", wording::list(names()))
            };
            let help = match typo::nearest(key, names()) {
                Some(name) => format!("was it renamed to `{name}`? Operators rely on the name in the contract"),
                None => "add it, or mark the setting `optional: true`".to_owned(),
            };
            let finding = Finding::error(setting.key.span, message).about(title).caption(format!("no such {place}"));
            let finding = match &setting.container {
                Some(name) => finding.key("missing-in-container", &[place.noun(), key, &setting.name, &name.value]),
                None => finding.key("missing-setting", &[place.noun(), key, &setting.name]),
            };
            self.findings.push(finding.label(contents.span, label).help(help));
        }
    }

    /// Reports the keys, variables and flags that stand beside those of a closed setting, and that none lists.
    fn unlisted(&mut self) {
        let is_closable = |setting: &&&Setting| matches!(setting.place, Place::Key | Place::Env | Place::Flag);
        let mut groups: BTreeMap<(String, Place), (Holder, Vec<&Setting>)> = BTreeMap::new();
        for &setting in self.settings.iter().filter(is_closable) {
            for holder in setting.objects.iter().flat_map(|object| Holder::all(&self.target.index, &object.value)) {
                groups.entry((holder.title(), setting.place)).or_insert((holder, Vec::new())).1.push(setting);
            }
        }
        for ((title, place), (holder, settings)) in groups {
            for item in holder.contents(place, None, "").unwrap_or_default().items {
                let is_here = |it: &&&Setting| it.container.as_ref().is_none_or(|name| name.value == item.container);
                let mut here = settings.iter().filter(is_here);
                let Some(closed) = here.clone().find(|setting| setting.is_closed) else { continue };
                // A variable from `envFrom` is judged as a key of its source.
                let is_a_key = || place == Place::Env && holder.is_inherited(&item);
                if !here.any(|setting| setting.covers(&item.name)) && !is_a_key() {
                    let message = format!("{title} has the {place} `{}`, which the contract does not list", item.name);
                    let finding = Finding::error(item.text.span.or(holder.definition.span()), message)
                        .about(holder.subject())
                        .key("unlisted", &[place.noun(), &item.name])
                        .caption("not in the contract");
                    let finding = finding.label(closed.objects[0].span, "the contract is closed").cause(&item.name);
                    self.findings.push(finding.help("add a setting for it, or remove it"));
                }
            }
        }
    }
}

fn disagreement(setting: &Setting, name: &str, readings: &[Reading]) -> Option<Finding> {
    let first = readings.first()?;
    let differs = |other: &&Reading| match (&first.value, &other.value) {
        (Some(a), Some(b)) => !values::is_same(a, b),
        (a, b) => a.is_some() != b.is_some(),
    };
    // Where there is a default, whatever differs from it has been reported.
    let other =
        readings.iter().filter(|it| it.holder != first.holder).find(differs).filter(|_| setting.default.is_none())?;
    let describe = |reading: &Reading| match &reading.value {
        Some(value) => values::shown(value, first.is_secret || other.is_secret)
            .map_or("set here".to_owned(), |it| format!("is {it}")),
        None => "does not set it".to_owned(),
    };
    let message = format!("{} and {} disagree on the {} `{name}`", first.holder, other.holder, setting.place);
    let finding = Finding::error(other.span, message)
        .about(first.holder.clone())
        .key("disagreement", &[&other.holder.to_string(), setting.place.noun(), name])
        .caption(describe(other))
        .label(first.span, describe(first));
    Some(finding.label(setting.key.span, format!("\"{}\" must be the same in each", setting.name)))
}
