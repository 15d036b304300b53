//! One place that states a version of Flux or Kubernetes, and what several such places come to.

use super::table::{FieldRow, Product, TABLE};
use crate::base::config::Version;
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::model::Index;

#[derive(Clone, Copy, Debug)]
pub struct Pin {
    pub product: Product,
    pub version: Version,
    /// [`Span::NONE`] for a key of the config.
    pub span: Span,
    /// The cluster may well run another version.
    pub is_guess: bool,
}

impl Pin {
    pub fn configured(product: Product, version: Version) -> Pin {
        Pin { product, version, span: Span::NONE, is_guess: false }
    }

    /// What a target's own objects say.
    pub fn of_objects(product: Product, index: &Index) -> Option<Pin> {
        let mut rows = TABLE.fields.iter().filter(|row| row.product == product);
        rows.find_map(|row| {
            let objects = index.of_any_group(row.when.get("kind")?);
            Pin::settle(product, objects.flat_map(|object| in_document(row, &object.node)))
        })
    }

    /// Pins that disagree give a guess: the oldest Flux, since what that has removed is gone in all of them, and the
    /// newest Kubernetes, since the older pin is mostly the one that a cluster was first made with.
    pub fn settle(product: Product, pins: impl IntoIterator<Item = Pin>) -> Option<Pin> {
        let mut pins: Vec<Pin> = pins.into_iter().filter(|pin| pin.product == product).collect();
        if pins.iter().any(|pin| !pin.is_guess) {
            pins.retain(|pin| !pin.is_guess);
        }
        let oldest = *pins.iter().min_by_key(|pin| pin.version)?;
        let newest = *pins.iter().max_by_key(|pin| pin.version)?;
        let chosen = if product == Product::Flux { oldest } else { newest };
        Some(Pin { is_guess: chosen.is_guess || oldest.version != newest.version, ..chosen })
    }
}

pub fn in_document(row: &FieldRow, document: &Node) -> Vec<Pin> {
    if !row.when.iter().all(|(path, part)| has_text(document, path, part))
        || row.unless.iter().any(|(path, part)| has_text(document, path, part))
    {
        return Vec::new();
    }
    let nodes = row.at.iter().flat_map(|path| document.all(path));
    let pins =
        nodes.filter(|node| row.with.as_ref().is_none_or(|part| node.text().contains(part))).filter_map(|node| {
            let own = version_in(node.text())?;
            let version = match &row.scale {
                Some(scale) => TABLE.scales[scale].iter().find(|pair| own <= pair[0])?[1],
                None => own,
            };
            Some(Pin { product: row.product, version, span: node.span, is_guess: row.guess })
        });
    pins.collect()
}

fn has_text(document: &Node, path: &str, part: &str) -> bool {
    document.all(path).iter().any(|node| node.non_empty().is_some_and(|text| text.contains(part)))
}

/// Reads a version, or the tag of an image. A range such as `>=2.0.0` or `2.x` pins nothing.
fn version_in(text: &str) -> Option<Version> {
    let without_digest = text.split('@').next()?;
    Version::parse(without_digest.rsplit(':').next()?.trim_start_matches('~'))
}
