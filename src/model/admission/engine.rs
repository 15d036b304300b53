//! What every policy engine and built-in plugin has in common.

use smol_str::SmolStr;

use super::request::Request;
use crate::base::diagnostic::Finding;
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::lang::{cel, jmespath};
use crate::model::Object;

/// One policy, ready to be applied. Each method gives nothing for a request that the policy is not about.
pub trait Engine {
    fn name(&self) -> Name;

    /// The one namespace that it is about, if there is one.
    fn namespace(&self) -> Option<&str> {
        None
    }

    /// False if it is about neither the object nor what controllers make of it. This spares working out the requests.
    fn concerns(&self, _object: &Object, _is_workload: bool) -> bool {
        true
    }

    /// Whether it has expressions that show their faults only when they change an object.
    fn has_untyped_mutations(&self) -> bool {
        false
    }

    fn mutate(&self, _request: &mut Request) -> Vec<Judgement> {
        Vec::new()
    }

    fn validate(&self, _request: &Request) -> Vec<Judgement> {
        Vec::new()
    }

    fn generate(&self, _request: &Request) -> Vec<Judgement> {
        Vec::new()
    }
}

/// The policies of one kind that compile, and what is wrong with the others.
#[derive(Default)]
pub struct Compiled<'a> {
    pub engines: Vec<Box<dyn Engine + 'a>>,
    pub problems: Vec<Finding>,
}

#[derive(Clone, Debug)]
pub struct Name {
    /// Such as "ClusterPolicy require-labels".
    pub title: String,
    pub name: SmolStr,
    pub span: Span,
}

/// What one rule of a policy says of one request.
#[derive(Clone, Debug)]
pub struct Judgement {
    /// Empty for a policy whose rules have no names.
    pub rule: SmolStr,
    /// Where the rule is written.
    pub span: Span,
    pub is_enforced: bool,
    pub ruling: Ruling,
}

#[derive(Clone, Debug)]
pub enum Ruling {
    /// For a mutation: it has changed the object.
    Pass,
    /// A condition or an exception leaves the request out.
    Skip,
    /// There is at least one.
    Fail(Vec<Objection>),
    /// The rule itself fails, with this message.
    Error(String),
    /// The repository does not decide it, for this reason.
    Unknown(String),
    Generated(Vec<Node>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Objection {
    pub message: String,
    /// The field at fault, or [`Span::NONE`].
    pub span: Span,
    /// Why the cluster may yet let the request pass.
    pub doubt: Option<&'static str>,
}

impl Name {
    pub fn of(policy: &Object) -> Name {
        Name { title: policy.title(), name: policy.name.clone(), span: policy.span() }
    }
}

impl Objection {
    pub fn new(message: impl Into<String>, span: Span) -> Objection {
        Objection { message: message.into(), span, doubt: None }
    }
}

impl Ruling {
    pub fn fail(message: impl Into<String>, span: Span) -> Ruling {
        Ruling::Fail(vec![Objection::new(message, span)])
    }

    /// It passes if there are none.
    pub fn of(objections: Vec<Objection>) -> Ruling {
        if objections.is_empty() { Ruling::Pass } else { Ruling::Fail(objections) }
    }

    /// A message that Rego computes from a Secret may show its values.
    pub fn without_values_of(self, request: &Request) -> Ruling {
        match self {
            Ruling::Fail(_) if request.is_secret() => {
                Ruling::fail("the message is left out, since it may show a value", Span::NONE)
            }
            other => other,
        }
    }

    pub fn doubted(mut self, doubt: Option<&'static str>) -> Ruling {
        if let Ruling::Fail(objections) = &mut self {
            objections.iter_mut().for_each(|objection| objection.doubt = objection.doubt.or(doubt));
        }
        self
    }
}

impl From<jmespath::Error> for Ruling {
    fn from(error: jmespath::Error) -> Ruling {
        match error {
            jmespath::Error::Unknown(reason) => Ruling::Unknown(reason.to_owned()),
            error => Ruling::Error(error.to_string()),
        }
    }
}

impl From<cel::Error> for Ruling {
    fn from(error: cel::Error) -> Ruling {
        match error {
            cel::Error::Failed(reason) => Ruling::Error(reason),
            error => Ruling::Unknown(error.to_string()),
        }
    }
}
