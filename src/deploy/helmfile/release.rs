//! Works out the fields of a release: what it inherits, its own templates, and whether it is installed
//! (`pkg/state/state_exec_tmpl.go` and `pkg/state/release.go` of helmfile 1.5.2).

use super::context::Context;
use super::data::{self, Lists};
use super::state::State;
use super::template::Renderer;
use super::trace::{self, Trace};
use crate::base::diagnostic::Finding;
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::base::{placeholder, typo};

/// How many templates one release may inherit, counting each time.
const MAX_INHERITED: usize = 200;
/// How often helmfile runs a release's templates, which may use each other's results.
const MAX_ROUNDS: usize = 6;

/// The keys that decide what is rendered. helmfile refuses a key that it does not know, but later versions know more,
/// so only a misspelling of one of these is reported.
const KEYS: &str = "chart version installed condition needs name namespace labels values secrets setString \
    valuesTemplate setTemplate installedTemplate jsonPatches strategicMergePatches transformers inherit \
    createNamespace missingFileHandler kubeContext";

pub struct Release<'a> {
    pub state: &'a State,
    pub fields: Node,
    pub is_installed: bool,
    pub trace: Trace,
}

impl<'a> Release<'a> {
    pub fn read(context: &Context, state: &'a State, written: &Node) -> Release<'a> {
        let mut trace = Trace::default();
        let mut written = written.clone();
        add_default_templates(&state.fields, &mut written);
        let mut fields = Inheritance { state, path: Vec::new(), count: 0 }.resolve(&written, &mut trace);
        check_keys(&fields, &mut trace);
        add_defaults(&state.fields, &mut fields);
        let mut release = Release { state, fields, is_installed: true, trace };
        release.run_templates(context);
        for field in ["namespace", "kubeContext", "chart"] {
            if data::string(&state.fields[field]).is_some() {
                release.fields.make_map(&[], written.span).set(field, state.fields[field].clone());
            }
        }
        release.is_installed = release.is_selected() && release.condition_holds() && release.is_wanted();
        release
    }

    pub fn name(&self) -> &str {
        self.fields["name"].text()
    }

    pub fn namespace(&self) -> Option<&str> {
        data::string(&self.fields["namespace"])
    }

    pub fn kube_context(&self) -> Option<&str> {
        data::string(&self.fields["kubeContext"])
    }

    /// Where it is named.
    pub fn site(&self) -> Span {
        self.fields["name"].span.or(self.fields.span)
    }

    /// A field that falls back to the one in `helmDefaults`.
    pub fn option(&self, field: &str) -> &Node {
        self.fields.get(field).unwrap_or(&self.state.fields["helmDefaults"][field])
    }

    /// The hooks that run before its files are read.
    pub fn hooks(&self) -> Vec<Node> {
        let all = self.fields["hooks"].items().iter().chain(self.state.fields["hooks"].items());
        all.filter(|hook| hook["events"].items().iter().any(|event| event.text() == "prepare")).cloned().collect()
    }

    pub fn renderer<'r>(&'r self, context: &'r Context<'r>) -> Renderer<'r> {
        let State { environment, fields, .. } = self.state;
        Renderer { context, environment, state: Some(fields), release: Some(&self.fields) }
    }

    fn run_templates(&mut self, context: &Context) {
        let written = self.fields.clone();
        for _ in 0..MAX_ROUNDS {
            let filled = self.fill(context, &written, &["name", "chart", "namespace", "version", "labels"]);
            if filled == self.fields {
                break;
            }
            self.fields = filled;
        }
        let rest = ["installedTemplate", "valuesTemplate", "setTemplate", "secrets", "needs"];
        self.fields = self.fill(context, &self.fields.clone(), &rest);

        let mut trace = std::mem::take(&mut self.trace);
        let mut values = self.fields["valuesTemplate"].items().to_vec();
        for item in self.fields["values"].items() {
            // A map in `values` is left for the chart.
            values.push(match item.as_scalar() {
                Some(_) => self.renderer(context).tree(item, &self.state.directory, &mut trace),
                None => item.clone(),
            });
        }
        self.trace = trace;
        let settings = [self.fields["setTemplate"].items(), self.fields["set"].items()].concat();
        let map = self.fields.make_map(&[], written.span);
        map.set("values", Node::list(values, written["values"].span));
        map.set("set", Node::list(settings, written["set"].span));
    }

    /// `written` with the templates in some of its fields run.
    fn fill(&mut self, context: &Context, written: &Node, fields: &[&str]) -> Node {
        let mut trace = std::mem::take(&mut self.trace);
        let mut filled = written.clone();
        for field in fields {
            if let Some(node) = filled.get_mut(field) {
                *node = self.renderer(context).tree(node, &self.state.directory, &mut trace);
            }
        }
        self.trace = trace;
        filled
    }

    fn is_selected(&self) -> bool {
        let selectors = &self.state.selectors;
        selectors.is_empty() || selectors.iter().any(|selector| selector.text().split(',').all(|term| self.has(term)))
    }

    /// Whether it meets `key=value` or `key!=value`.
    fn has(&self, term: &str) -> bool {
        let Some((key, value)) = term.split_once('=') else { return true };
        let label = match key.trim_end_matches('!') {
            field @ ("name" | "namespace") => self.fields[field].text(),
            "chart" => self.fields["chart"].text().rsplit('/').next().unwrap_or_default(),
            label => self.fields["labels"][label].text(),
        };
        (label == value) != key.ends_with('!')
    }

    fn is_wanted(&mut self) -> bool {
        let installed = self.fields.get("installedTemplate").unwrap_or(&self.fields["installed"]).clone();
        if placeholder::is_placeholder(installed.text()) {
            self.assume_installed(installed.span);
        } else if data::string(&installed).is_some() && data::boolean(&installed).is_none() {
            let finding = Finding::error(installed.span, "`installed` must be true or false");
            self.trace.refuse(finding.key("helmfile-installed", &[self.fields["name"].text()]));
        }
        data::boolean(&installed) != Some(false)
    }

    fn assume_installed(&mut self, span: Span) {
        let what = format!("whether release {} is installed", self.name());
        self.trace.add_gap(trace::unchecked(what, "that depends on a value that is not known offline", span));
    }

    /// `ConditionEnabled` in `pkg/state/state.go`.
    fn condition_holds(&mut self) -> bool {
        let condition = self.fields["condition"].clone();
        let Some(path) = data::string(&condition) else { return true };
        let values = self.state.environment.merged_values();
        let mut keys = path.split('.');
        let last = keys.next_back();
        let holder = keys.fold(&values, |holder, key| &holder[key]);
        let enabled = &holder["enabled"];
        let may_be_elsewhere = enabled.is_null() && self.state.environment.incomplete.is_some();
        if may_be_elsewhere || [&condition, enabled].iter().any(|node| placeholder::is_placeholder(node.text())) {
            self.assume_installed(condition.span);
            return true;
        }
        let message = if last != Some("enabled") {
            "a `condition` must end in `.enabled`".to_owned()
        } else if holder.as_map().is_none() && path.contains('.') {
            format!("the state values have no map at `{}`", path.trim_end_matches(".enabled"))
        } else {
            return enabled.as_bool() == Some(true);
        };
        self.trace.refuse(Finding::error(condition.span, message).key("helmfile-condition", &[path]));
        false
    }
}

fn check_keys(fields: &Node, trace: &mut Trace) {
    for entry in fields.entries().iter().filter(|entry| KEYS.split(' ').all(|key| key != entry.key)) {
        if let Some(meant) = typo::only_typo(&entry.key, KEYS.split(' ')) {
            let finding = Finding::error(entry.key_span, format!("a release has no field `{}`", entry.key))
                .key("helmfile-unknown-field", &[&entry.key])
                .help(format!("did you mean `{meant}`?"));
            trace.refuse(finding);
        }
    }
}

fn add_default_templates(state: &Node, release: &mut Node) {
    let defaults = &state["defaultInherit"];
    let own = release["inherit"].items();
    let names = defaults.as_list().unwrap_or(std::slice::from_ref(defaults)).iter();
    let names = names.filter(|name| !name.is_null() && own.iter().all(|entry| entry["template"] != **name));
    let mut entries: Vec<Node> = names.map(|name| Node::fields([("template", name.clone())], name.span)).collect();
    entries.extend_from_slice(own);
    let span = release.span;
    release.make_map(&[], span).set("inherit", Node::list(entries, span));
}

fn add_defaults(state: &Node, release: &mut Node) {
    let fallbacks = [
        ("kubeContext", &state["helmDefaults"]["kubeContext"]),
        ("apiVersions", &state["apiVersions"]),
        ("kubeVersion", &state["kubeVersion"]),
        ("missingFileHandler", &state["missingFileHandler"]),
        ("chart", &release["directory"].clone()),
    ];
    let defaults = Node::fields(fallbacks.map(|(field, value)| (field, value.clone())), release.span);
    let labels = Node::fields([("labels", state["commonLabels"].clone())], release.span);
    *release = data::merge_structs(&data::merge_structs(&defaults, release, Lists::Replace), &labels, Lists::Replace);
}

/// mergo 1.0.2 takes `false` for a field that is not set, so it does not replace an inherited `true`.
fn inherit(inherited: &Node, own: &Node) -> Node {
    let mut merged = data::merge_structs(inherited, own, Lists::Append);
    for entry in inherited.entries().iter().filter(|entry| entry.value.is_true()) {
        merged.make_map(&[], own.span).insert(entry.clone());
    }
    merged
}

struct Inheritance<'a> {
    state: &'a State,
    /// The templates that are being resolved.
    path: Vec<String>,
    count: usize,
}

impl Inheritance<'_> {
    /// A release or a template, laid over those that it inherits.
    fn resolve(&mut self, own: &Node, trace: &mut Trace) -> Node {
        let mut merged = Node::map(Vec::new(), own.span);
        for entry in own["inherit"].items() {
            let Some(mut template) = self.template(&entry["template"], trace) else { continue };
            for field in entry["except"].items() {
                template.make_map(&[], entry.span).remove(field.text());
            }
            merged = inherit(&merged, &template);
        }
        inherit(&merged, own)
    }

    fn template(&mut self, written: &Node, trace: &mut Trace) -> Option<Node> {
        let name = data::string(written)?;
        let templates = &self.state.fields["templates"];
        self.count += 1;
        let finding = match templates.get(name) {
            None if self.state.environment.incomplete.is_some() => {
                trace.add_gap(trace::unchecked(
                    format!("template {name}"),
                    "it may be in an unread base",
                    written.span,
                ));
                return None;
            }
            None => Finding::error(written.span, format!("the helmfile has no template `{name}`"))
                .maybe_help(typo::did_you_mean(name, templates.keys())),
            Some(_) if self.path.iter().any(|open| open == name) => {
                Finding::error(written.span, format!("the template `{name}` inherits itself"))
            }
            Some(_) if self.count > MAX_INHERITED => {
                let reason = format!("seaworthy follows at most {MAX_INHERITED} templates for a release");
                trace.add_gap(trace::unchecked(format!("template {name}"), reason, written.span));
                return None;
            }
            Some(template) => {
                self.path.push(name.to_owned());
                let resolved = self.resolve(template, trace);
                self.path.pop();
                return Some(resolved);
            }
        };
        trace.refuse(finding.key("helmfile-inherit", &[name]));
        None
    }
}
