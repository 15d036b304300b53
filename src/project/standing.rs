//! Whether a unit is deployed, and the evidence for that.

use std::fmt;

use crate::base::source::Span;

/// From the most severe findings to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    /// A deployer in the repository, or the config, applies the unit.
    Deployed,
    /// Nothing here applies the unit, and nothing speaks against it.
    Standalone,
    NotDeployed,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Evidence {
    pub reason: Reason,
    /// The line that shows it, or [`Span::NONE`].
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    ListedAsDeployed,
    StandardInput,
    /// A unit of the cluster applies the cluster's own entry point.
    SyncsItself,
    InClustersDirectory,
    /// The entry point's units apply other directories of this repository.
    AppliesThisRepository,
    /// Such as "script deploy.sh".
    AppliedBy(String),

    NothingAppliesIt,
    NamedOnCommandLine,
    /// This procedure renders it, and is not seen to apply the output.
    RenderedBy(String),
    /// A unit that could not be followed names a directory around it.
    MayBeAppliedBy(String),
    /// Its directory has this name, which is for what people apply by hand.
    AppliedByHand(String),
    /// Only kustomizations that are not deployed include it, so it may lack what they add.
    OnlySamplesIncludeIt,
    /// An entry point whose units all come from other repositories.
    PartOfAnotherFleet,
    /// An entry point with a variable in the name or the namespace of a unit, which only an unseen parent can fill in.
    FilledInByParent,
    /// An ApplicationSet gives it to a cluster that the repository does not describe.
    UnknownCluster,
    /// This procedure publishes it as an OCI artifact, for clusters that are described elsewhere.
    PushedBy(String),

    ListedAsNotDeployed,
    /// This tool compares it with live objects.
    Assertion(&'static str),
    /// This tool applies it in a test.
    TestData(&'static str),
    /// This tool fills it in.
    Template(&'static str),
    /// It holds this text, which a person has to replace.
    Placeholder(String),
    BundleInput,
    /// It is a chart that is only rendered, as to make the values of another.
    PrintsNoObjects,
    /// It holds objects that a cluster's controllers have made.
    Dump,
    /// It is what `helm template` has printed, saved beside the chart.
    OutputOfChart,
    Patch,
    StrayFile,
    UnusedComponent,
    /// It lies in the directory of this chart, which depends on it.
    SubchartOf(String),
    /// This kustomization lists it only in a comment.
    CommentedOutIn(String),
    /// It is a kustomization that lists resources only in comments.
    AllCommentedOut,
    /// Its neighbours are in this cluster.
    LeftOutOf(String),
    /// It or a directory above it has this name.
    SampleName(String),
    RetiredName(String),
}

impl Standing {
    pub fn name(self) -> &'static str {
        match self {
            Standing::Deployed => "deployed",
            Standing::Standalone => "standalone",
            Standing::NotDeployed => "not deployed",
        }
    }
}

impl Evidence {
    pub fn standing(&self) -> Standing {
        match self.reason {
            Reason::ListedAsDeployed
            | Reason::StandardInput
            | Reason::SyncsItself
            | Reason::InClustersDirectory
            | Reason::AppliesThisRepository
            | Reason::AppliedBy(_) => Standing::Deployed,
            Reason::NothingAppliesIt
            | Reason::NamedOnCommandLine
            | Reason::RenderedBy(_)
            | Reason::MayBeAppliedBy(_)
            | Reason::AppliedByHand(_)
            | Reason::OnlySamplesIncludeIt
            | Reason::UnknownCluster
            | Reason::PushedBy(_)
            | Reason::FilledInByParent
            | Reason::PartOfAnotherFleet => Standing::Standalone,
            Reason::ListedAsNotDeployed
            | Reason::Assertion(_)
            | Reason::TestData(_)
            | Reason::Template(_)
            | Reason::Placeholder(_)
            | Reason::BundleInput
            | Reason::PrintsNoObjects
            | Reason::Dump
            | Reason::OutputOfChart
            | Reason::Patch
            | Reason::StrayFile
            | Reason::UnusedComponent
            | Reason::SubchartOf(_)
            | Reason::CommentedOutIn(_)
            | Reason::AllCommentedOut
            | Reason::LeftOutOf(_)
            | Reason::SampleName(_)
            | Reason::RetiredName(_) => Standing::NotDeployed,
        }
    }

    /// Whether the config or the command line says so, and not the repository.
    pub fn is_from_the_user(&self) -> bool {
        matches!(self.reason, Reason::ListedAsDeployed | Reason::ListedAsNotDeployed | Reason::NamedOnCommandLine)
    }

    /// Whether the file holds only parts of objects, which no tool would apply as they are.
    pub fn is_of_a_fragment(&self) -> bool {
        matches!(self.reason, Reason::Assertion(_) | Reason::Patch | Reason::StrayFile)
    }
}

impl From<Reason> for Evidence {
    fn from(reason: Reason) -> Evidence {
        Evidence { reason, span: Span::NONE }
    }
}

/// Reads on from "because".
impl fmt::Display for Reason {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Reason::ListedAsDeployed => write!(out, "the config lists it under `deployed`"),
            Reason::StandardInput => write!(out, "it was given on standard input"),
            Reason::SyncsItself => write!(out, "it is the entry point of a cluster that syncs it"),
            Reason::InClustersDirectory => write!(out, "it is an entry point in a `clusters` directory"),
            Reason::AppliesThisRepository => write!(out, "it is an entry point that deploys this repository"),
            Reason::AppliedBy(deployer) => write!(out, "{deployer} applies it"),
            Reason::NothingAppliesIt => write!(out, "nothing here applies it, and nothing speaks against it"),
            Reason::NamedOnCommandLine => write!(out, "the command line names it"),
            Reason::RenderedBy(procedure) => write!(out, "{procedure} renders it, and nothing here applies the output"),
            Reason::MayBeAppliedBy(unit) => write!(out, "{unit}, which could not be followed, may apply it"),
            Reason::AppliedByHand(name) => write!(out, "a directory called `{name}` is usually applied by hand"),
            Reason::OnlySamplesIncludeIt => write!(out, "only examples, tests or bundles include it"),
            Reason::FilledInByParent => write!(out, "a parent that is not here has to fill in the name of its unit"),
            Reason::PartOfAnotherFleet => write!(out, "it declares units, and none of them applies this repository"),
            Reason::UnknownCluster => write!(out, "an ApplicationSet gives it to a cluster that is not described here"),
            Reason::PushedBy(procedure) => write!(out, "{procedure} pushes it as an OCI artifact"),
            Reason::ListedAsNotDeployed => write!(out, "the config lists it under `notDeployed`"),
            Reason::Assertion(tool) => write!(out, "{tool} only compares it with objects"),
            Reason::TestData(tool) => write!(out, "it belongs to a test of {tool}"),
            Reason::Template(tool) => write!(out, "it is a template that {tool} fills in"),
            Reason::Placeholder(text) => write!(out, "someone has to replace `{text}` first"),
            Reason::BundleInput => write!(out, "it is the input of an operator's OLM bundle"),
            Reason::PrintsNoObjects => write!(out, "nothing that it prints has a `kind` or an `apiVersion`"),
            Reason::Dump => write!(out, "it is a dump of a running cluster"),
            Reason::OutputOfChart => write!(out, "it is the saved output of the chart beside it"),
            Reason::Patch => write!(out, "it is a patch that no kustomization here applies"),
            Reason::StrayFile => write!(out, "it lies beside a kustomization that does not use it"),
            Reason::CommentedOutIn(directory) => write!(out, "the kustomization {directory} has it commented out"),
            Reason::AllCommentedOut => write!(out, "all that it lists is commented out"),
            Reason::UnusedComponent => write!(out, "it is a component that no kustomization uses"),
            Reason::SubchartOf(chart) => write!(out, "it is installed only as a part of the chart {chart}"),
            Reason::LeftOutOf(cluster) => write!(out, "cluster {cluster} deploys its neighbours and leaves it out"),
            Reason::SampleName(name) => write!(out, "the name `{name}` is for tests, examples or tooling"),
            Reason::RetiredName(name) => write!(out, "the name `{name}` is for what is no longer deployed"),
        }
    }
}
