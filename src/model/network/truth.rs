//! How sure it is that a selector or a rule matches.

/// Ordered, so that `min` is "and" and `max` is "or".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Truth {
    No,
    /// No, by the specification and the manifests. Yet some network plugins differ, and a target that is not a whole
    /// cluster may get labels from elsewhere.
    Unlikely,
    Maybe,
    Yes,
}

impl Truth {
    pub fn of(holds: bool) -> Truth {
        if holds { Truth::Yes } else { Truth::No }
    }

    /// None is [`Truth::Maybe`].
    pub fn of_decision(decision: Option<bool>) -> Truth {
        decision.map_or(Truth::Maybe, Truth::of)
    }

    pub fn any(truths: impl IntoIterator<Item = Truth>) -> Truth {
        truths.into_iter().max().unwrap_or(Truth::No)
    }
}
