//! Reads the lists of values in a helmfile, whose items are maps, files and templates.

use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::data;
use super::paths::Finder;
use super::template::{self, Renderer};
use super::trace::{self, Trace, Unknown};
use crate::base::diagnostic::Finding;
use crate::base::source::{File, path};
use crate::base::yaml::Node;
use crate::render::helm::{self, SetMode};

/// A reference that vals 0.44 resolves, which ends at a `+` or with its line.
static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(secret)?ref\+[^+:\s]*:[^+\n]+\+?").expect("the pattern is valid"));

#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub renderer: Renderer<'a>,
    pub finder: Finder<'a>,
}

impl Reader<'_> {
    /// The files that an item names, after their templates have run.
    pub fn files(&self, item: &Node, trace: &mut Trace) -> Vec<Arc<File>> {
        if item.as_scalar().is_none() || item.is_null() {
            let message = format!("helmfile needs a file name or a map here, not {}", item.type_name());
            trace.refuse(Finding::error(item.span, message).key("helmfile-values-item", &[]));
            return Vec::new();
        }
        let mut files = Vec::new();
        for path in self.finder.find(item, trace) {
            let what = format!("file {}", self.finder.files.display(&path));
            match self.finder.files.read(&path) {
                Err(error) => trace.fail(self.finder.problem(item, &error)),
                Ok(file) if file.bytes().starts_with(b"\0GITCRYPT") => {
                    trace.add_gap(trace::unchecked(what, "git-crypt has encrypted it", item.span));
                }
                Ok(_) if path::name(&path).ends_with(".hcl") => {
                    trace.add_gap(trace::unchecked(what, "values in HCL are not evaluated", item.span));
                }
                Ok(file) => {
                    trace.values_files.push(file.path.clone());
                    files.extend(self.renderer.file(&path, file, trace));
                }
            }
        }
        files
    }

    /// The maps that an item gives, as helmfile itself reads them: only the first document of each file.
    pub fn maps(&self, item: &Node, trace: &mut Trace) -> Vec<Node> {
        if item.as_map().is_some() {
            return vec![item.clone()];
        }
        let mut maps = Vec::new();
        for file in self.files(item, trace) {
            match data::documents(&self.renderer.context.engines.workspace, &file).map(|all| all.into_iter().next()) {
                Ok(Some(node)) if node.as_map().is_some() => maps.push(node),
                Ok(Some(node)) if !node.is_null() => {
                    let message = format!("helmfile needs a map in this file, not {}", node.type_name());
                    trace.refuse(Finding::error(node.span, message).key("file-not-a-map", &[]));
                }
                Ok(_) => {}
                Err(problem) => template::record_broken_yaml(&file, problem, trace),
            }
        }
        maps
    }

    /// State values, of which the later win.
    pub fn state_values(&self, list: &Node, trace: &mut Trace) -> Node {
        let mut values = Node::default();
        for item in list.items() {
            for map in self.maps(item, trace) {
                values = helm::merge_values(&values, &map);
            }
        }
        values
    }

    /// State values, of which the earlier win, and whose templates see the earlier ones.
    pub fn fallback_values(&self, list: &Node, trace: &mut Trace) -> Node {
        let mut values = Node::default();
        for item in list.items() {
            let mut environment = self.renderer.environment.clone();
            environment.defaults = data::merge_layers(&values, &environment.defaults);
            let reader = Reader { renderer: Renderer { environment: &environment, ..self.renderer }, ..*self };
            for map in reader.maps(item, trace) {
                values = data::merge_layers(&map, &values);
            }
        }
        values
    }

    /// The keys of encrypted files, with placeholders for their values.
    pub fn secrets(&self, list: &Node, trace: &mut Trace) -> Node {
        let mut values = Node::default();
        for item in list.items() {
            for mut map in self.maps(item, trace) {
                let is_sops = map.make_map(&[], item.span).remove("sops").is_some();
                let entry =
                    trace::unchecked(format!("secrets {}", item.text()), "seaworthy decrypts nothing", item.span);
                let unknown = Unknown { placeholder: "${SECRET}".into(), may_be_unset: false, entry };
                let hidden = map.rewrite(&mut |node, scalar| {
                    let is_secret = !is_sops || scalar.text.starts_with("ENC[");
                    is_secret.then(|| Node::string(unknown.placeholder.clone(), node.span))
                });
                values = helm::merge_values(&values, &hidden.unwrap_or(map));
                trace.add_unknown(unknown);
            }
        }
        values
    }

    /// What Helm gets for a release. `takes_strings` says whether that includes `setString`.
    pub fn release_values(&self, release: &Node, takes_strings: bool, trace: &mut Trace) -> Node {
        let mut values = Node::default();
        for item in release["values"].items() {
            if item.as_map().is_some() {
                values = helm::merge_values(&values, item);
                continue;
            }
            let prefixed = Node::string([release["valuesPathPrefix"].text(), item.text()].concat(), item.span);
            for file in self.files(if item.as_str().is_some() { &prefixed } else { item }, trace) {
                match helm::read_values(&self.renderer.context.engines.workspace, &file) {
                    Ok(more) => values = helm::merge_values(&values, &more),
                    Err(problem) => template::record_broken_yaml(&file, problem, trace),
                }
            }
        }
        values = helm::merge_values(&values, &self.secrets(&release["secrets"], trace));
        for setting in release["set"].items() {
            self.set(&mut values, setting, SetMode::Typed, trace);
        }
        for setting in release["setString"].items().iter().filter(|_| takes_strings) {
            self.set(&mut values, setting, SetMode::String, trace);
        }
        hide_references(&values, trace)
    }

    /// `setFlags` in `pkg/state/state.go` of helmfile 1.5.2, which passes over an empty value.
    fn set(&self, values: &mut Node, setting: &Node, mode: SetMode, trace: &mut Trace) {
        let name = escape(setting["name"].text());
        let result = if let Some(value) = data::string(&setting["value"]) {
            helm::set_value(values, &format!("{name}={}", escape(value)), mode, setting["value"].span)
        } else if data::string(&setting["file"]).is_some() {
            let finder = Finder { may_be_missing: false, ..self.finder };
            let found = finder.find(&setting["file"], trace);
            let Some(file) = found.first().and_then(|path| finder.files.read(path).ok()) else { return };
            trace.add_file(file.path.clone());
            let text = escape(&file.text.replace('\\', "\\\\"));
            helm::set_value(values, &format!("{name}={text}"), SetMode::String, setting["file"].span)
        } else if !setting["values"].items().is_empty() {
            let items: Vec<String> = setting["values"].items().iter().map(|item| escape(item.text())).collect();
            helm::set_value(values, &format!("{name}={{{}}}", items.join(",")), mode, setting["values"].span)
        } else {
            Ok(())
        };
        if let Err(reason) = result {
            let finding =
                Finding::error(setting["name"].span.or(setting.span), format!("Helm cannot set this: {reason}"));
            trace.refuse(finding.key("helmfile-set", &[setting["name"].text()]));
        }
    }
}

fn escape(text: &str) -> String {
    text.replace('{', "\\{").replace('}', "\\}").replace(',', "\\,")
}

/// Replaces each reference to a secret store by a placeholder.
fn hide_references(values: &Node, trace: &mut Trace) -> Node {
    let hidden = values.rewrite(&mut |node, scalar| {
        if !scalar.text.contains("ref+") || !REFERENCE.is_match(&scalar.text) {
            return None;
        }
        let entry = trace::unchecked("a `ref+` value", "it comes from outside the repository", node.span);
        trace.add_unknown(Unknown { placeholder: "${ref}".into(), may_be_unset: false, entry });
        Some(Node::string(&*REFERENCE.replace_all(&scalar.text, "$${ref}"), node.span))
    });
    hidden.unwrap_or_else(|| values.clone())
}
