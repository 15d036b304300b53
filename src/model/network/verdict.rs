//! What the policies say of a connection.

use super::policy::Direction;
use crate::base::diagnostic::Subject;
use crate::base::source::Span;
use crate::model::Cause;

/// From the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Allowed,
    Unknown,
    Denied,
}

/// A connection must pass the egress policies of its source, and the ingress policies of its destination.
#[derive(Clone, Debug)]
pub struct Verdict {
    pub egress: Decision,
    pub ingress: Decision,
}

/// What the policies at one end say.
#[derive(Clone, Debug)]
pub enum Decision {
    /// No policy limits this end. The cause is something unseen that may have one.
    Unrestricted(Option<Cause>),
    Allowed {
        policy: Subject,
        span: Span,
    },
    Denied(Denial),
    /// A policy limits this end, and may or may not let the connection pass.
    Unknown(Cause),
}

#[derive(Clone, Debug)]
pub struct Denial {
    pub direction: Direction,
    /// The policy that comes closest to allowing the connection, or that denies it.
    pub policy: Subject,
    pub span: Span,
    pub reason: DenialReason,
    /// Why the cluster may yet let the connection pass, although the manifests and the specification do not.
    pub doubt: Option<Cause>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DenialReason {
    /// One of Cilium's deny rules matches.
    DenyRule,
    /// A rule allows the peer, on these ports only.
    OtherPorts(Vec<String>),
    /// A rule allows the port, for this peer only.
    OtherPeer(Option<String>),
    /// The policies at this end have rules, and none comes close.
    OtherRules,
    /// The policies at this end allow nothing in this direction.
    NoRules,
}

impl Decision {
    pub fn outcome(&self) -> Outcome {
        match self {
            Decision::Unrestricted(None) | Decision::Allowed { .. } => Outcome::Allowed,
            Decision::Unrestricted(Some(_)) | Decision::Unknown(_) => Outcome::Unknown,
            Decision::Denied(_) => Outcome::Denied,
        }
    }
}

impl Verdict {
    pub fn outcome(&self) -> Outcome {
        self.egress.outcome().max(self.ingress.outcome())
    }

    /// Egress first.
    pub fn denials(&self) -> impl Iterator<Item = &Denial> {
        [&self.egress, &self.ingress].into_iter().filter_map(|decision| match decision {
            Decision::Denied(denial) => Some(denial),
            _ => None,
        })
    }

    /// Why a policy that limits one of the ends may drop the connection, or may not.
    pub fn open_question(&self) -> Option<&Cause> {
        [&self.egress, &self.ingress].into_iter().find_map(|decision| match decision {
            Decision::Unknown(cause) => Some(cause),
            Decision::Denied(denial) => denial.doubt.as_ref(),
            Decision::Unrestricted(_) | Decision::Allowed { .. } => None,
        })
    }

    /// Orders verdicts from the best to the worst. A denial that is in doubt is better than one that is not.
    pub fn rank(&self) -> (Outcome, bool, bool) {
        (self.outcome(), self.denials().any(|denial| denial.doubt.is_none()), self.open_question().is_some())
    }
}

impl Outcome {
    pub fn word(self) -> &'static str {
        match self {
            Outcome::Allowed => "allowed",
            Outcome::Unknown => "unknown",
            Outcome::Denied => "denied",
        }
    }
}
