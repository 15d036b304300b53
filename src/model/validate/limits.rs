//! `enum`, `pattern` and the bounds of numbers and sizes.

use super::walk::Walk;
use super::{SchemaErrorKind, holds_unknown};
use crate::base::diagnostic::{Finding, Fix, Safety};
use crate::base::typo;
use crate::base::wording;
use crate::base::yaml::{Entry, Node, Scalar};
use crate::kube::schema::{Dialect, Schema};
use crate::lang::go;

impl Walk<'_> {
    pub(super) fn check_limit(&mut self, node: &Node, schema: &Schema, limit: &Entry) {
        let Some(demand) = unmet(node, schema, limit) else { return };
        let keyword = limit.key.as_str();
        let is_collection = node.as_scalar().is_none();
        let is_excused = match keyword {
            "minItems" | "minProperties" => self.subject.is_fragment,
            "maxItems" | "maxProperties" => false,
            _ => holds_unknown(node),
        };
        if is_excused {
            return;
        }
        self.report(SchemaErrorKind::InvalidValue, |walk| {
            walk.blocks_rules |= matches!(keyword, "enum" | "maxLength" | "maxItems" | "maxProperties");
            let finding = walk.refusal(node, &demand).label(limit.span(), "the schema");
            let text = walk.public(node).filter(|_| keyword == "enum" && !is_collection).unwrap_or("");
            let allowed = limit.value.items().iter().filter_map(Node::as_str);
            let recased: Vec<&str> =
                allowed.clone().filter(|it| it.eq_ignore_ascii_case(text) && *it != text).collect();
            let fix = (recased.len() == 1).then(|| Fix::rename(Safety::Safe, node.span, text, recased[0]));
            finding.maybe_help(typo::did_you_mean(text, allowed)).fix(fix)
        });
    }

    /// `demand` reads on from "must".
    pub(super) fn refusal(&self, node: &Node, demand: &str) -> Finding {
        let complaint = match self.public(node) {
            Some("") => format!("is empty, and must {demand}"),
            Some(text) => format!("is `{text}`, and must {demand}"),
            None => format!("must {demand}"),
        };
        self.error(self.place(), &complaint)
    }
}

/// What the limit demands, if the node does not meet it. A limit for another type is always met.
fn unmet(node: &Node, schema: &Schema, Entry { key, value: limit, .. }: &Entry) -> Option<String> {
    let number = |node: &Node| node.as_scalar().and_then(Scalar::as_float);
    let text = || node.as_scalar().filter(|scalar| scalar.is_text()).map(Scalar::canonical);
    let spell = |node: &Node| match node.as_scalar() {
        Some(_) => node.non_empty().map_or_else(|| node.to_go_json(), str::to_owned),
        None => node.to_go_json(),
    };
    let (is_met, demand) = match key.as_str() {
        // To Go, an empty string is one that is not set.
        "enum" if schema.dialect == Dialect::Go && node.text().is_empty() => return None,
        "enum" if limit.items().is_empty() || limit.items().contains(node) => return None,
        "enum" => return Some(format!("be one of {}", wording::list(limit.items().iter().map(spell)))),
        "const" => (limit == node, "be"),
        "pattern" => (text().is_none() || go::regex::compile(limit.text())?.is_match(&text()?), "match"),
        "multipleOf" => {
            let times = number(node)? / number(limit).filter(|factor| *factor > 0.0)?;
            ((times - times.round()).abs() <= 1e-14 * times.abs().max(1e5), "be a multiple of")
        }
        "minimum" if !schema.written["exclusiveMinimum"].is_true() => (number(node)? >= number(limit)?, "be at least"),
        "maximum" if !schema.written["exclusiveMaximum"].is_true() => (number(node)? <= number(limit)?, "be at most"),
        "minimum" | "exclusiveMinimum" => (number(node)? > number(limit)?, "be more than"),
        "maximum" | "exclusiveMaximum" => (number(node)? < number(limit)?, "be less than"),
        bound => {
            let (size, unit) = match &bound[3..] {
                "Length" => (text()?.chars().count(), "character"),
                "Items" => (node.as_list()?.len(), "item"),
                _ => (node.as_map()?.0.len(), "field"),
            };
            let limit = number(limit)? as usize;
            let (is_met, side) =
                if bound.starts_with("min") { (size >= limit, "least") } else { (size <= limit, "most") };
            return (!is_met).then(|| format!("have at {side} {}", wording::count(limit, unit)));
        }
    };
    (!is_met).then(|| format!("{demand} {}", spell(limit)))
}
