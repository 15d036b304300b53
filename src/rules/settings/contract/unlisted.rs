//! An object has a key, variable or flag that a closed contract does not list.

use std::collections::BTreeMap;

use crate::analysis::contract::places::{Holder, Item};
use crate::analysis::contract::{Place, Setting};
use crate::base::diagnostic::Finding;
use crate::project::Target;
use crate::rules::Output;

pub fn check(target: &Target, settings: &[&Setting], output: &mut Output) {
    let mut by_holder_and_place: BTreeMap<(String, Place), (Holder, Vec<&Setting>)> = BTreeMap::new();
    for &setting in settings.iter().filter(|setting| matches!(setting.place, Place::Key | Place::Env | Place::Flag)) {
        for holder in setting.objects.iter().flat_map(|object| Holder::all(&target.index, &object.value)) {
            let key = (holder.subject().to_string(), setting.place);
            let (_, group) = by_holder_and_place.entry(key).or_insert((holder, Vec::new()));
            group.push(setting);
        }
    }
    for ((_, place), (holder, settings)) in by_holder_and_place {
        for item in holder.items(place) {
            let mut in_container = settings.iter().filter(|setting| reaches(setting, &item));
            let Some(closed) = in_container.clone().find(|setting| setting.is_closed) else { continue };
            // A variable from `envFrom` is judged as a key of its source.
            if in_container.any(|setting| setting.covers(&item.name))
                || (place == Place::Env && holder.is_inherited(&item))
            {
                continue;
            }
            output.add_in(target, finding(holder, &item, closed));
        }
    }
}

/// Whether the setting is about the item's container.
fn reaches(setting: &Setting, item: &Item) -> bool {
    setting.container.is_none() || setting.container_name() == item.container.as_deref()
}

fn finding(holder: Holder, item: &Item, closed: &Setting) -> Finding {
    let subject = holder.subject();
    let place = closed.place.noun();
    let message = format!("{subject} has the {place} `{}`, which the contract does not list", item.name);
    Finding::error(item.text.span.or(holder.definition.span()), message)
        .about(subject)
        .key("unlisted", &[place, &item.name])
        .cause(&item.name)
        .caption("not in the contract")
        .label(closed.objects[0].span, "the contract is closed")
        .help("add a setting for it, or remove it")
}
