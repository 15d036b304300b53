//! Words for connections and their verdicts, which `lint`, `can-reach`, `graph` and `diff` share.

use super::Passage;
use crate::base::wording;
use crate::model::network::{Denial, DenialReason, Direction};

/// "Deployment a/b to Deployment c/d on port 80".
pub fn connection(passage: &Passage) -> String {
    format!("{} to {} on {}", passage.from.title, passage.to.title, passage.port)
}

/// What the denial's policy does, such as "allows only port 80".
pub fn denial(denial: &Denial) -> String {
    let (preposition, noun) = match denial.direction {
        Direction::Ingress => ("from", "source"),
        Direction::Egress => ("to", "destination"),
    };
    match &denial.reason {
        DenialReason::DenyRule => "has a rule that denies it".to_owned(),
        DenialReason::OtherPorts(ports) => {
            let noun = if ports.len() == 1 { "port" } else { "ports" };
            format!("allows it only on {noun} {}", wording::list(ports))
        }
        DenialReason::OtherPeer(Some(peer)) => format!("allows it only {preposition} {peer}"),
        DenialReason::OtherPeer(None) => format!("allows it only {preposition} another {noun}"),
        DenialReason::OtherRules => format!("has no {} rule that allows it", denial.direction.name()),
        DenialReason::NoRules => format!("allows no {}", denial.direction.name()),
    }
}
