//! Finds the keys that a user set and that did nothing.
//!
//! The render tells which keys were read. If that leaves any that the chart does not declare, the
//! chart is run again with every branch and every subchart switched on, to see which *can* be read.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::advice::{Advice, advise};
use super::coalesce::{Nulls, coalesce};
use super::plan::{Plan, Switches};
use super::schema::Schema;
use super::settings::{Settings, Step, any_child, children, spell, walk};
use super::{Helm, Release, Rendered, context};
use crate::base::source::Span;
use crate::base::typo::{is_garbled, is_typo};
use crate::kube::placeholder::is_filled_by_deployer;
use crate::lang::template::{Machine, Source, Usage, Value};

/// Past this many, the values are not meant for the chart, and advice for each would only take time.
const MAX_ADVISED: usize = 200;

#[derive(Clone, Debug)]
pub struct Unread {
    /// The key's path, such as `serviceAccount.nmae`.
    pub path: String,
    /// Where the key is written.
    pub span: Span,
    pub reach: Reach,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reach {
    /// Nothing in the chart can read the key.
    Never(Option<Advice>),
    /// The chart declares the key, or reads it in a branch that is switched off.
    Dormant,
}

pub fn find(helm: &Helm, plan: &Plan, release: &Release, used: &Usage, rendered: &Rendered) -> Vec<Unread> {
    let settings = &plan.settings;
    if (1..settings.user_count()).all(|index| used.was_read(Source(index as u32))) {
        return Vec::new();
    }
    let Ok(full) = Plan::new(helm, &plan.root.chart, release, Switches::Ignore) else { return Vec::new() };
    let Ok(defaults) = coalesce(&full.root, &Value::empty_map(), Nulls::Keep) else { return Vec::new() };
    let schemas =
        full.root.all().into_iter().filter_map(|(names, instance)| Some((steps(&names), Schema::of(helm, instance)?)));
    let mut search =
        Search { helm, settings, used, possible: used.clone(), defaults, schemas: schemas.collect(), full: &full };
    let mut unknown = search.unknown(true);
    if !unknown.is_empty() {
        match explore(helm, &full, release) {
            Some(possible) => {
                search.possible = possible;
                unknown = search.unknown(false);
            }
            None => unknown.clear(),
        }
    }

    let known = if unknown.is_empty() { BTreeSet::new() } else { search.known_paths() };
    let mut found = Vec::new();
    for (index, (path, value)) in unknown.iter().enumerate() {
        let advice = (index < MAX_ADVISED).then(|| advise(path, value, &known)).flatten();
        let is_typo = matches!(&advice, Some(Advice::Rename { path: other, .. }) if is_typo(other, &spell(path)));
        if is_typo || !search.holds_anchor(value) {
            found.push(Unread {
                path: spell(path),
                span: settings.place(value.source).key,
                reach: Reach::Never(advice),
            });
        }
    }
    if rendered.complete {
        let at_or_above_unknown: BTreeSet<&[Step]> =
            unknown.iter().flat_map(|(path, _)| (1..=path.len()).map(|length| &path[..length])).collect();
        let mut opaque: FxHashMap<Source, bool> = FxHashMap::default();
        search.visit(&settings.user, &mut Vec::new(), &mut |path, holder, value| {
            let is_dormant = !touched(used, value)
                && !value.is_nil()
                && !*opaque.entry(holder.source).or_insert_with(|| is_opaque(used, holder, path));
            if is_dormant && !at_or_above_unknown.contains(path) {
                found.push(Unread { path: spell(path), span: settings.place(value.source).key, reach: Reach::Dormant });
            }
            touched(used, value)
        });
    }
    // A key that a schema refuses has its finding already.
    found.retain(|unread| {
        !unread.span.is_none() && !rendered.problems.iter().any(|problem| problem.finding.span.contains(unread.span))
    });
    found
}

fn steps(names: &[&str]) -> Vec<Step> {
    names.iter().map(|name| Step::Key((*name).into())).collect()
}

/// What templates can read with any values. None if that takes too long to find out.
fn explore(helm: &Helm, plan: &Plan, release: &Release) -> Option<Usage> {
    let mut machine = Machine::exploring(&helm.trees, Usage::new(plan.settings.count()));
    let values = plan.values().ok()?;
    for (names, instance) in plan.root.all() {
        // A dependency that is not available may read all that is meant for it, and any global.
        for dependency in instance.missing() {
            machine.is_partial = true;
            let scopes = names.iter().scan(values.clone(), |at, name| at.get(name).inspect(|next| *at = next.clone()));
            for scope in std::iter::once(values.clone()).chain(scopes) {
                for value in [dependency.key(), "global"].iter().filter_map(|key| scope.get(key)) {
                    machine.usage.read_all(&value);
                }
            }
        }
    }
    let scopes = context::scopes(&plan.root, &values, release, &mut machine.usage);
    // Any string among the values may reach `tpl` by a way that is not taken here.
    let mut inline = Vec::new();
    for scope in &scopes {
        walk(&scope.dot.get("Values")?, &mut Vec::new(), &mut |_, value| {
            // Without its source, since this trial does not read the string's own key.
            inline.extend(value.str().contains("{{").then(|| (Value::from(value.str()), &scope.dot)));
        });
    }
    let templates = context::templates(&scopes);
    for template in &templates {
        machine.add(&template.name, template.file).ok()?;
    }
    for template in templates.iter().filter(|template| !template.is_partial()) {
        machine.render(&template.name, template.dot(), release.name()).ok()?;
    }
    for (text, dot) in inline {
        // Such a string may as well be meant for another program, and not parse.
        if let Ok(output) = machine.inline(&text, dot) {
            machine.usage.read_all(&output);
        }
    }
    for template in templates.iter().filter(|template| !template.scope.instance.chart.is_library()) {
        machine.explore_uncalled(template.file, template.dot()).ok()?;
    }
    (!machine.is_exhausted()).then_some(machine.usage)
}

/// Whether the value or anything in it may have been read.
fn touched(usage: &Usage, value: &Value) -> bool {
    usage.may_be_read(value.source) || any_child(value, |item| touched(usage, item))
}

/// Whether the value or anything in it was seen to be read.
fn seen(usage: &Usage, value: &Value) -> bool {
    usage.was_read(value.source) || any_child(value, |item| seen(usage, item))
}

/// Whether templates use the map that holds `path` without ever looking inside, as `if` and `len` do.
fn is_opaque(usage: &Usage, holder: &Value, path: &[Step]) -> bool {
    path.len() > 1 && usage.asked(holder.source).next().is_none() && !any_child(holder, |item| touched(usage, item))
}

struct Search<'a> {
    helm: &'a Helm,
    settings: &'a Settings,
    used: &'a Usage,
    possible: Usage,
    /// With every subchart switched on.
    full: &'a Plan,
    defaults: Value,
    /// Each with the path of its chart's values.
    schemas: Vec<(Vec<Step>, Arc<Schema>)>,
}

impl Search<'_> {
    /// Calls `enter` with the path, the map and the value of each key that the user set, and goes on
    /// into those for which it answers true.
    fn visit(&self, holder: &Value, path: &mut Vec<Step>, enter: &mut impl FnMut(&[Step], &Value, &Value) -> bool) {
        for (step, value) in children(holder) {
            // Under a subchart's name, `global` is mostly overridden by the parent's.
            let is_shadowed =
                !path.is_empty() && step == Step::Key("global".into()) && self.settings.user.get("global").is_some();
            let is_item = matches!(step, Step::Index(_));
            path.push(step);
            if !is_shadowed && (is_item || enter(path, holder, &value)) {
                self.visit(&value, path, enter);
            }
            path.pop();
        }
    }

    /// The outermost keys that the chart knows nothing of. Before the chart has been explored, what
    /// looks opaque may only be switched off.
    fn unknown(&self, is_unexplored: bool) -> Vec<(Vec<Step>, Value)> {
        let mut unknown = Vec::new();
        let mut known = FxHashSet::default();
        let mut opaque: FxHashMap<Source, bool> = FxHashMap::default();
        self.visit(&self.settings.user, &mut Vec::new(), &mut |path, holder, value| {
            let Some(Step::Key(key)) = path.last() else { return true };
            let is_known = [self.used, &self.possible]
                .iter()
                .any(|usage| seen(usage, value) || usage.was_asked(holder.source, key))
                || (!is_unexplored && self.may_be_read(holder, key, value))
                || declares(&self.defaults, path)
                || self
                    .schemas
                    .iter()
                    .any(|(scope, schema)| path.strip_prefix(&scope[..]).is_some_and(|rest| schema.declares(rest)))
                || (!is_unexplored
                    && *opaque.entry(holder.source).or_insert_with(|| is_opaque(&self.possible, holder, path)));
            if is_known {
                known.insert((self.settings.place(value.source).key, key.clone()));
            } else if !(is_filled_by_deployer(key) || (key == "sops" && value.get("mac").is_some())) {
                unknown.push((path.to_vec(), value.clone()));
            }
            is_known
        });
        // What an alias repeats may be read in one of its places.
        unknown.retain(|(path, value)| {
            !matches!(path.last(), Some(Step::Key(key)) if known.contains(&(self.settings.place(value.source).key, key.clone())))
        });
        unknown
    }

    /// A key that could not be followed has the benefit of the doubt, unless it is a garbled form of
    /// one that templates sought in the same map and that the user did not set.
    fn may_be_read(&self, holder: &Value, key: &str, value: &Value) -> bool {
        let usages = [self.used, &self.possible];
        let mut sought = usages.iter().flat_map(|usage| usage.asked(holder.source));
        usages.iter().any(|usage| touched(usage, value))
            && !sought.any(|name| is_garbled(key, name) && holder.get(name).is_none())
    }

    /// Whether the value has a YAML anchor in it. Its key is then there to be referred to.
    fn holds_anchor(&self, value: &Value) -> bool {
        let place = self.settings.place(value.source);
        // The value of an alias lies where its anchor is, before the key.
        let is_own = place.key.is_none() || place.key.start <= place.value.start;
        let is_anchor = is_own
            && self.helm.workspace.files.of(place.value).is_some_and(|file| file.slice(place.value).starts_with('&'));
        is_anchor || (is_own && any_child(value, |item| self.holds_anchor(item)))
    }

    /// Every path that the chart declares or asks for.
    fn known_paths(&self) -> BTreeSet<Vec<Step>> {
        let mut paths = BTreeSet::new();
        walk(&self.defaults, &mut Vec::new(), &mut |path, _| paths.extend([path.to_vec()]));
        walk(&self.full.values().unwrap_or(Value::NIL), &mut Vec::new(), &mut |path, value| {
            paths.extend(self.possible.asked(value.source).map(|key| [path, &[Step::Key(key.clone())]].concat()));
        });
        paths
    }
}

/// Any item of a default list vouches for the keys of every item.
fn declares(defaults: &Value, path: &[Step]) -> bool {
    match path.split_first() {
        None => true,
        Some((Step::Key(key), rest)) => defaults.get(key).is_some_and(|next| declares(&next, rest)),
        Some((Step::Index(_), rest)) => defaults.as_list().unwrap_or_default().iter().any(|item| declares(item, rest)),
    }
}
