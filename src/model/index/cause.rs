//! Why a lookup has no answer.

use std::ops::Deref;
use std::sync::Arc;

use smol_str::SmolStr;

use crate::base::diagnostic::Unchecked;
use crate::base::source::Span;
use crate::kube::unrendered::UnrenderedSource;
use crate::model::Object;

const LIST_OBJECTS: &str = "list what is really made under `madeAtRunTime` or `external` in .seaworthy.yaml";
const TRY_IN_CLUSTER: &str = "check what depends on it in a cluster";
const LIST_AS_EXTERNAL: &str = "check that the cluster has them, and list them under `external` in .seaworthy.yaml";
const LIST_KEYS: &str = "list the object with its `keys` under `external` in .seaworthy.yaml";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The config's `external` says that it is made elsewhere.
    Declared,
    /// The cluster, a script or a controller is known to bring it, but not what is in it.
    Provided,
    /// The server refuses the reference itself, which another rule reports.
    Refused,
    /// A chart, base or repository that was not rendered may make it. Holds the entry that says so.
    Unrendered(Arc<Unchecked>),
    /// No unit applies this source, but it lies where `flux bootstrap` would apply it.
    Bootstrap(Site),
    /// Another entry point applies this, and may be a part of the same cluster.
    OtherEntryPoint(Site),
    /// This Application shows that Argo CD runs, though nothing installs it.
    UnseenArgoCd(Site),
    /// The operator behind this custom resource may make it.
    Operator(Site),
    /// This PersistentVolume is reserved for a claim that has no manifest, and may be made later.
    ReservedVolume(Site),
    /// This binding names several accounts that exist, and so may name one of a part that is not installed.
    OptionalPart(Site),
    /// This workload has the name in its arguments, and an account with which it may make it.
    Arguments(Site),
    /// This makes an object whose name is known only in part, and fits.
    OpenName(Site),
    /// An object of the name is here, and the namespace of it or of the reference is not known.
    UnknownNamespace(Site),
    /// This gives the object keys that cannot be read.
    OpenKeys(Site),
    /// This object has no keys at all, so a controller may fill it.
    NoKeys(Site),
    /// This is a network policy of a kind that is not read, or a policy whose effect on other objects is not followed.
    UnreadPolicy(Site),
    /// What this rule of a network policy matches depends on the cluster.
    Undecided(Site),
    /// This is served or run by pods that have no manifest.
    UnseenPods(Site),
    /// The labels of this namespace or workload are not all known.
    UnknownLabels(Site),
    /// This script or module makes objects of the kind, and only their names are read.
    Procedure(Site),
    /// The target is no whole cluster, and the object is of those that a cluster has for many targets.
    NoCluster,
    /// It is a class or a volume, which a cloud or a provisioner makes as often as a manifest does.
    Infrastructure,
    /// It is in a namespace such as kube-system, where a cloud or a distribution makes objects of its own.
    SystemNamespace,
    /// The target has neither the namespace of a host nor a Service of its name.
    ForeignHost,
    /// A container may listen on a port that it does not declare.
    UndeclaredPort,
    /// A Service has no selector, and no manifest gives it endpoints.
    NoEndpoints,
    /// Two objects exclude each other, and lie where only one may be applied.
    Alternatives,
    /// Several workloads get a setting, and not all need use it.
    SharedSetting,
    /// The name that is looked up has yet to be filled in.
    Placeholder(SmolStr),
}

/// An object, a script or a module, and where it is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    pub title: String,
    pub span: Span,
}

impl Site {
    pub fn of(object: &Object) -> Site {
        Site { title: object.title(), span: object.span() }
    }

    fn unchecked(&self, reason: &str, remedy: &'static str) -> Unchecked {
        Unchecked { what: self.title.clone(), reason: reason.to_owned(), remedy, span: self.span }
    }
}

impl Cause {
    /// The entry that accounts for a lookup at `span`. None if the cause settles the lookup.
    pub fn unchecked(&self, span: Span) -> Option<Unchecked> {
        let entry = match self {
            Cause::Declared | Cause::Provided | Cause::Refused => return None,
            Cause::Unrendered(entry) => Unchecked::clone(entry),
            Cause::Bootstrap(site) => site.unchecked(
                "the cluster's kustomization leaves it out, so it exists only if `flux bootstrap` has applied it",
                "add `flux-system` to that kustomization's `resources`, or list it under `external` in .seaworthy.yaml",
            ),
            Cause::OtherEntryPoint(site) => site.unchecked(
                "another entry point applies it, and may or may not go to the cluster that needs it",
                "deploy both entry points from one, or list the object under `external` in .seaworthy.yaml",
            ),
            Cause::UnseenArgoCd(site) => site.unchecked(
                "the Argo CD that runs it has no manifest",
                "list Argo CD's Service under `external` in .seaworthy.yaml",
            ),
            Cause::Operator(site) => site.unchecked("what its controller makes is not known", LIST_OBJECTS),
            Cause::ReservedVolume(site) => site.unchecked(
                "it is reserved for a claim that has no manifest, and stays unbound until something makes that",
                "list the claim under `external` in .seaworthy.yaml",
            ),
            Cause::OptionalPart(site) => site.unchecked(
                "it binds an account that nothing makes, perhaps for a part that is left out on purpose",
                "remove that subject, or list the account under `external` in .seaworthy.yaml",
            ),
            Cause::Arguments(site) => site.unchecked("it may make the objects that its arguments name", LIST_OBJECTS),
            Cause::OpenName(site) => site.unchecked("the names of what it makes are known only in part", LIST_OBJECTS),
            Cause::UnknownNamespace(site) => site.unchecked(
                "it may or may not be in the namespace of what needs it",
                "state the namespace of both, or list the object under `external` in .seaworthy.yaml",
            ),
            Cause::OpenKeys(site) => site.unchecked("the keys that it gives are not all known", LIST_KEYS),
            Cause::NoKeys(site) => site.unchecked("it has no keys, so a controller may fill it", LIST_KEYS),
            Cause::UnreadPolicy(site) => {
                site.unchecked("what it allows, generates or changes is not worked out", TRY_IN_CLUSTER)
            }
            Cause::Undecided(site) => site.unchecked(
                "what a rule of it matches depends on the network plugin, or on labels that are set later",
                TRY_IN_CLUSTER,
            ),
            Cause::UnseenPods(site) => site.unchecked("the pods behind it have no manifest", TRY_IN_CLUSTER),
            Cause::UnknownLabels(site) => site.unchecked(
                "its labels are not known",
                "give it a manifest in this repository, with its labels spelt out",
            ),
            Cause::Procedure(site) => site.unchecked("only the names of what it makes are read", TRY_IN_CLUSTER),
            Cause::NoCluster => Unchecked {
                what: "shared objects, and those of other namespaces".to_owned(),
                reason: "what needs them is applied to a cluster that the repository does not describe".to_owned(),
                remedy: LIST_AS_EXTERNAL,
                span,
            },
            Cause::Infrastructure => Unchecked {
                what: "classes and volumes without a manifest".to_owned(),
                reason: "a cloud, a distribution or a provisioner may make them".to_owned(),
                remedy: LIST_AS_EXTERNAL,
                span,
            },
            Cause::SystemNamespace => Unchecked {
                what: "objects of a system namespace without a manifest".to_owned(),
                reason: "a cloud or a distribution may make them".to_owned(),
                remedy: LIST_AS_EXTERNAL,
                span,
            },
            Cause::ForeignHost => Unchecked {
                what: "hosts that may be examples, or in another cluster".to_owned(),
                reason: "the cluster has neither their namespace nor a Service of their name".to_owned(),
                remedy: "check that they resolve, and list their Services under `external` in .seaworthy.yaml",
                span,
            },
            Cause::UndeclaredPort => Unchecked {
                what: "ports that no container declares".to_owned(),
                reason: "a Service, a probe or a policy names them, and only the image knows where it listens"
                    .to_owned(),
                remedy: "check that it listens there, and add the port to the container's `ports`",
                span,
            },
            Cause::NoEndpoints => Unchecked {
                what: "Services without a selector".to_owned(),
                reason: "no manifest gives them endpoints, so they reach nothing unless a controller does".to_owned(),
                remedy: "add the `selector`, unless a controller writes the Service's EndpointSlices",
                span,
            },
            Cause::Alternatives => Unchecked {
                what: "objects that exclude each other".to_owned(),
                reason: "nothing here applies them together, so they may be alternatives".to_owned(),
                remedy: "list what is applied together in a kustomization, or under `releases` in .seaworthy.yaml",
                span,
            },
            Cause::SharedSetting => Unchecked {
                what: "settings that several workloads get".to_owned(),
                reason: "one of those cannot resolve a Service that the settings name, and may not need to".to_owned(),
                remedy: TRY_IN_CLUSTER,
                span,
            },
            Cause::Placeholder(text) => Unchecked {
                what: format!("the name `{text}`"),
                reason: "it is filled in later".to_owned(),
                remedy: "pipe the manifests into `seaworthy lint -` once their placeholders are filled in",
                span,
            },
        };
        Some(Unchecked { span: entry.span.or(span), ..entry })
    }
}

/// A part of a target that was not rendered, with the entry that reports it.
#[derive(Clone, Debug)]
pub struct Unrendered {
    pub source: UnrenderedSource,
    pub entry: Arc<Unchecked>,
}

impl Unrendered {
    pub fn cause(&self) -> Cause {
        Cause::Unrendered(self.entry.clone())
    }
}

impl Deref for Unrendered {
    type Target = UnrenderedSource;

    fn deref(&self) -> &UnrenderedSource {
        &self.source
    }
}
