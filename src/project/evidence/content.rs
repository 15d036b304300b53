//! What a manifest's own content says against applying it as it is.

use std::path::Path;

use crate::base::diagnostic::{BuildError, BuildErrorKind};
use crate::base::placeholder;
use crate::base::source::{File, Files, Span, path};
use crate::base::workspace::Workspace;
use crate::base::yaml::Node;
use crate::model::Object;
use crate::project::standing::{Evidence, Reason};
use crate::render::kustomize::KUSTOMIZATION_FILES;
use crate::render::manifest;

/// For a file that no kustomization uses.
pub fn of_file(workspace: &Workspace, file: &Path) -> Option<Evidence> {
    let file = workspace.files.read(file).ok()?;
    if let Some(annotation) = ytt_annotation(&file) {
        return Some(Evidence { reason: Reason::Template("ytt"), span: annotation });
    }
    let parsed = workspace.parse(&file);
    let mut objects = parsed.documents.iter().flat_map(|document| manifest::objects_in(&document.root));
    let may_be_patch = file.text.contains("$patch");
    objects.find_map(|object| {
        let directive = if may_be_patch { patch_directive(&object) } else { None };
        directive.or_else(|| placeholder_in_name(&object)).or_else(|| made_by_a_controller(&object))
    })
}

/// Whether the text defines a config management plugin of Argo CD.
pub fn defines_plugin(text: &str) -> bool {
    text.contains("generate:") && text.to_lowercase().contains("plugin")
}

/// Whether a command in the text redirects its output to a file called `name`.
pub fn redirects_to(text: &str, name: &str) -> bool {
    text.split('>').skip(1).any(|after| {
        let word = after.trim_start().split(|it: char| it.is_whitespace() || ";&\"']".contains(it)).next();
        word.is_some_and(|word| word.trim_start_matches("./") == name)
    })
}

/// ytt keeps its code in comments, so its templates are valid YAML, with nulls and partial documents.
fn ytt_annotation(file: &File) -> Option<Span> {
    let is_code = |rest: &str| ["load(", "overlay/", "data.values"].iter().any(|it| rest.trim_start().starts_with(it));
    let (start, mark) =
        file.text.match_indices("#@").find(|(start, mark)| is_code(&file.text[start + mark.len()..]))?;
    Some(file.span(start..start + mark.len()))
}

/// For a file that starts as the output of `helm template` does. Away from the chart, it may be what is deployed.
pub fn of_saved_output(files: &Files, file: &Path) -> Option<Evidence> {
    const COMMENT: &str = "# Source: ";
    let file = files.read(file).ok()?;
    let rest = file.text.trim_start().strip_prefix("---")?.trim_start();
    let start = file.text.len() - rest.len();
    let is_output = rest.starts_with(COMMENT) && files.is_file(&path::parent(&file.path).join("Chart.yaml"));
    is_output.then(|| Evidence { reason: Reason::OutputOfChart, span: file.span(start..start + COMMENT.len()) })
}

/// People apply what they have exported from a cluster, but not the objects that its controllers have made.
fn made_by_a_controller(object: &Node) -> Option<Evidence> {
    let metadata = &object["metadata"];
    let is_controlled = metadata["ownerReferences"].items().iter().any(|owner| owner["controller"].is_true());
    let is_live = metadata.get("uid").is_some() && object.get("status").is_some();
    (is_controlled && is_live).then(|| Evidence { reason: Reason::Dump, span: metadata.span_of("ownerReferences") })
}

/// For what a kustomization builds.
pub fn of_objects(objects: &[Object]) -> Option<Evidence> {
    let describes_a_bundle = |object: &&Object| {
        object.is("operators.coreos.com", "ClusterServiceVersion") || object.group == "scorecard.operatorframework.io"
    };
    let description = objects.iter().find(describes_a_bundle)?;
    Some(Evidence { reason: Reason::BundleInput, span: description.span() })
}

/// For what a chart prints. Helm also serves as a template engine for other YAML.
pub fn of_output(objects: &[Object]) -> Option<Evidence> {
    let is_other_yaml =
        |object: &Object| ["apiVersion", "kind", "metadata"].iter().all(|field| object.node.get(field).is_none());
    let first = objects.first().filter(|_| objects.iter().all(is_other_yaml))?;
    Some(Evidence { reason: Reason::PrintsNoObjects, span: first.span() })
}

/// For a kustomization or a chart that is not YAML until someone fills a blank in.
pub fn of_problems(files: &Files, problems: &[BuildError]) -> Option<Evidence> {
    let mut broken = problems.iter().filter(|problem| problem.fault == BuildErrorKind::Syntax);
    broken.find_map(|problem| {
        let span = problem.finding.span;
        let file = files.of(span).filter(|file| file.derivation.is_none())?;
        let line = &file.text[file.line_at(span.start as usize)];
        // In a manifest, `{{` without quotes is as often a mistake in an alert's text.
        let name = path::name(&file.path);
        let reason = if (KUSTOMIZATION_FILES.contains(&name) || name == "Chart.yaml") && has_action(line) {
            Reason::Template("another tool")
        } else {
            Reason::Placeholder(file.text.lines().map(str::trim).find(|line| is_blank_for_lines(line))?.to_owned())
        };
        Some(Evidence { reason, span })
    })
}

/// For a kustomization that is empty because its resources are commented out.
pub fn of_emptied(files: &Files, problems: &[BuildError]) -> Option<Evidence> {
    let mut findings = problems.iter().map(|problem| &problem.finding);
    let empty = findings.find(|finding| finding.key.as_ref().is_some_and(|key| key.code == "empty-kustomization"))?;
    let file = files.of(empty.span)?;
    let mut comments = file.text.lines().filter_map(|line| line.trim_start().strip_prefix('#'));
    let has_commented_item = comments.any(|comment| comment.trim_start().starts_with("- "));
    has_commented_item.then_some(Evidence { reason: Reason::AllCommentedOut, span: empty.span })
}

/// Whether a line holds something like `{{ .name }}`.
fn has_action(line: &str) -> bool {
    let mut actions = line.split("{{").skip(1).filter_map(|rest| Some(rest.split_once("}}")?.0));
    actions.any(|action| action.trim_start_matches([' ', '-', '.', '$']).starts_with(char::is_alphabetic))
}

/// Whether a whole line is like `<EXTRA_ANNOTATIONS>`.
fn is_blank_for_lines(line: &str) -> bool {
    line.strip_prefix('<').and_then(|line| line.strip_suffix('>')).is_some_and(placeholder::is_upper_snake_case)
}

/// A patch in the spec of a custom resource is that resource's data, so only the object's own first levels count.
fn patch_directive(object: &Node) -> Option<Evidence> {
    let mut maps = [object, &object["metadata"], &object["spec"]].into_iter();
    let directive = maps.find_map(|map| map.entry("$patch"))?;
    Some(Evidence { reason: Reason::Patch, span: directive.key_span })
}

fn placeholder_in_name(object: &Node) -> Option<Evidence> {
    // The names of roles and bindings may hold nearly anything.
    if object["apiVersion"].text().starts_with("rbac.authorization.k8s.io/") {
        return None;
    }
    ["name", "namespace"].into_iter().find_map(|field| {
        let name = &object["metadata"][field];
        let text = placeholder::to_replace_by_hand(name.as_str()?)?;
        Some(Evidence { reason: Reason::Placeholder(text.to_owned()), span: name.span })
    })
}
