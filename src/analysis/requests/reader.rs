//! Turns one command into the requests that it makes.

use std::cell::RefCell;

use smol_str::SmolStr;

use super::needs::{Need, Situation};
use super::operands::Operand;
use super::resources::Resources;
use crate::base::config::Version;
use crate::deploy::scripts::CommandLine;
use crate::deploy::scripts::table;
use crate::lang::shell::{Disk, Invocation, OWN_TOKEN, UNKNOWN};
use crate::model::Index;
use crate::model::rbac::Subject;
use crate::project::Project;

/// How many commands may feed one another before the objects count as unknown.
const MAX_PRODUCERS: usize = 8;

/// The commands that `oc` does not take from kubectl (pkg/cli/cli.go of openshift/oc).
const OC_OF_ITS_OWN: [&str; 2] = ["kubectl debug", "kubectl expose"];

/// Where commands run.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub project: &'a Project,
    pub index: &'a Index,
    pub resources: &'a Resources<'a>,
    pub disk: &'a Disk,
    pub has_helm_3: bool,
}

pub struct Reader<'a> {
    setting: Setting<'a>,
    pub invocation: &'a Invocation,
    pub line: CommandLine,
    /// Where objects go that name no namespace. None for `--all-namespaces`.
    pub namespace: Option<SmolStr>,
    /// Why some of its requests are not known.
    pub unknowns: RefCell<Vec<String>>,
    depth: usize,
}

impl<'a> std::ops::Deref for Reader<'a> {
    type Target = Setting<'a>;

    fn deref(&self) -> &Setting<'a> {
        &self.setting
    }
}

impl<'a> Reader<'a> {
    pub fn new(setting: Setting<'a>, invocation: &'a Invocation) -> Reader<'a> {
        let line = CommandLine::parse(invocation);
        let namespace = line.namespace(invocation).map(SmolStr::new);
        Reader { setting, invocation, line, namespace, unknowns: RefCell::default(), depth: 0 }
    }

    /// A reader for the command whose output this one is given.
    pub fn producer<'b>(&'b self, invocation: &'b Invocation) -> Option<Reader<'b>> {
        (self.depth < MAX_PRODUCERS).then(|| Reader { depth: self.depth + 1, ..Reader::new(self.setting, invocation) })
    }

    /// Records that some objects are not known, and gives none.
    pub fn unknown(&self, reason: &str) -> Vec<Operand> {
        self.unknowns.borrow_mut().push(reason.to_owned());
        Vec::new()
    }

    /// The user that `--as` names, and the groups.
    pub fn impersonated(&self) -> Option<(&str, Vec<&str>)> {
        let (user, group) =
            if self.invocation.program == "helm" { ("kube-as-user", "kube-as-group") } else { ("as", "as-group") };
        Some((self.line.value(user)?, self.line.all(group).map(|word| word.text.as_str()).collect()))
    }

    /// What it takes to use `--as`.
    pub fn impersonation_needs(&self) -> Vec<Need> {
        let Some((user, groups)) = self.impersonated().filter(|_| self.reaches_the_server()) else { return Vec::new() };
        let need = |resource: &str, namespace: Option<&str>, name: &str| crate::model::rbac::Request {
            verb: "impersonate".into(),
            group: "".into(),
            resource: resource.into(),
            namespace: namespace.map(Into::into),
            name: Some(name.into()),
        };
        let any_of = match Subject::user(user, &[]).as_account() {
            Some((namespace, name)) => vec![need("serviceaccounts", Some(namespace), name)],
            None if user.contains(UNKNOWN) => {
                vec![need("users", None, user), need("serviceaccounts", Some(UNKNOWN), UNKNOWN)]
            }
            None => vec![need("users", None, user)],
        };
        let groups = groups.into_iter().map(|group| Need::of(need("groups", None, group)));
        std::iter::once(Need { any_of, ..Need::default() }).chain(groups).collect()
    }

    fn reaches_the_server(&self) -> bool {
        self.line.command.starts_with("kubectl auth")
            || table::rows(&self.line.command).any(|row| !row.needs.is_empty())
    }

    /// Whether it is told to use other credentials than a pod's own.
    pub fn has_other_credentials(&self) -> bool {
        let flags = ["kubeconfig", "context", "user", "token", "client-key", "kube-context", "kube-token"];
        self.invocation.has_switched_context
            || self.invocation.variable("KUBECONFIG").is_some()
            || flags.iter().any(|flag| self.line.value(flag).is_some_and(|value| value != OWN_TOKEN))
    }

    pub fn needs(&self) -> Vec<Need> {
        if self.line.has("help") {
            return Vec::new();
        }
        if self.invocation.is_oc && OC_OF_ITS_OWN.contains(&self.line.command.as_str()) {
            self.unknown("`oc` does this in its own way, which is not known");
            return Vec::new();
        }
        if table::rows(&self.line.command).next().is_none() {
            match self.line.positional.first() {
                Some(word) if word.is_known() && !self.line.has_unknown_flags => {
                    self.unknown(&format!("what `{}` asks of the server is not known", word.text))
                }
                None if !self.line.has_unknown_flags => Vec::new(),
                _ => self.unknown("its subcommand is only known at run time"),
            };
        }
        let situation = Situation {
            index: self.index,
            resources: self.resources,
            line: &self.line,
            facts: self.facts(),
            storage: match self.invocation.variable("HELM_DRIVER") {
                None | Some("secret" | "secrets") => Some("secrets"),
                Some("configmap" | "configmaps") => Some("configmaps"),
                Some(_) => None,
            },
        };
        let rows = table::rows(&self.line.command).filter(|row| situation.holds(&row.when, &Operand::default()));
        rows.flat_map(|row| situation.needs(&row.needs, &self.operands(row.objects, &row.kind))).collect()
    }

    /// What the table's conditions may ask about, besides flags and objects.
    fn facts(&self) -> Vec<&'static str> {
        let version = self.project.config.kubernetes;
        let waits = ["wait", "atomic", "rollback-on-failure"].iter().any(|flag| self.line.has(flag));
        let facts = [
            ("any-version", version.is_none()),
            ("since-1.35", version >= Some(Version(1, 35))),
            ("helm-3", self.has_helm_3),
            ("client-side", self.has_helm_3 || self.line.is("server-side", "false")),
            ("watches", waits && !self.has_helm_3 && !matches!(self.line.value("wait"), Some("legacy" | "hookOnly"))),
            ("upgrade", self.line.command == "helm upgrade"),
        ];
        facts.into_iter().filter(|(_, holds)| *holds).map(|(fact, _)| fact).collect()
    }
}
