//! Checks the names of the fields that a chart's templates spell out, also in branches that no values reach.

use std::sync::{Arc, LazyLock};

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use crate::analysis::Analysis;
use crate::base::source::Span;
use crate::base::typo;
use crate::kube::schema::{Dialect, Others, Schema, built_in};
use crate::lang::template::skeleton::{Level, ObjectType, Skeleton, Step};
use crate::project::Target;

/// A CRD leaves this out, since it is the same for all kinds.
static METADATA: LazyLock<Arc<Schema>> = LazyLock::new(|| built_in::metadata(*built_in::MINORS.end()));

/// A field that no object has in any place where a template may print it.
pub struct UnknownField {
    pub name: SmolStr,
    pub span: Span,
    pub kind: SmolStr,
    /// The map that it is in, such as `spec.containers[]`.
    pub path: String,
    pub meant: Option<SmolStr>,
}

/// What the schemas say of a chart's fields.
pub struct Spelling {
    pub unknown: Vec<UnknownField>,
    /// The keys of the fields that only a render can check: no schema has them, or their values are literal.
    pub unconfirmed: FxHashSet<Span>,
    pub is_cut_short: bool,
}

/// The schemas that an object of a template may have, each with its kind.
type Candidates = Vec<(SmolStr, Arc<Schema>)>;

/// What a schema says of a field in one place. Of several verdicts on one field, the last in this order holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    /// The place itself is not in the schema, so the branches that lead there are not taken together.
    NoSuchPlace,
    Absent,
    /// The object may have another schema than ours, which has the field.
    PerhapsAbsent,
    Misspelt,
    MayExist,
    Exists,
}

/// `target` is one that renders the chart, and gives the version of Kubernetes and the CRDs.
pub fn check(analysis: &Analysis, target: &Target, skeleton: &Skeleton) -> Spelling {
    let fields = &skeleton.fields;
    let mut schemas: FxHashMap<&ObjectType, Candidates> = FxHashMap::default();
    for object_type in fields.iter().flat_map(|field| field.types.iter()) {
        schemas.entry(object_type).or_insert_with(|| candidates(analysis, target, object_type));
    }
    let mut verdicts: FxHashMap<Span, (Verdict, Option<UnknownField>)> = FxHashMap::default();
    for field in fields {
        // A type without a schema, such as that of a removed API, may have other fields.
        let has_all_schemas = field.types.iter().all(|it| it.is_spelt_out() && !schemas[it].is_empty());
        let best = verdicts.entry(field.span).or_insert((Verdict::NoSuchPlace, None));
        for (kind, schema) in field.types.iter().flat_map(|object_type| &schemas[object_type]) {
            // A CRD may be newer than ours.
            let is_complete = has_all_schemas && schema.dialect == Dialect::Go && !field.depends_on_version;
            for parent in &field.parents {
                let (verdict, meant) = judge(&field.name, parent, schema, is_complete);
                if verdict > best.0 {
                    let unknown = matches!(verdict, Verdict::Absent | Verdict::Misspelt).then(|| UnknownField {
                        name: field.name.clone(),
                        span: field.span,
                        kind: kind.clone(),
                        path: parent.path(),
                        meant,
                    });
                    *best = (verdict, unknown);
                }
            }
        }
    }
    let unknown = fields.iter().filter_map(|field| verdicts.get_mut(&field.span)?.1.take()).collect();
    let unconfirmed = fields.iter().filter(|it| it.has_literal_value || verdicts[&it.span].0 != Verdict::Exists);
    Spelling {
        unknown,
        unconfirmed: unconfirmed.map(|field| field.span).collect(),
        is_cut_short: skeleton.is_cut_short,
    }
}

/// Where a template computes the API version or the kind, all of Kubernetes' own that fit the other are candidates.
fn candidates(analysis: &Analysis, target: &Target, object_type: &ObjectType) -> Candidates {
    let names = |row: built_in::Kind| (row.api_version, row.kind);
    let types: Vec<(&str, &str)> = match (&object_type.api_version, &object_type.kind) {
        (Some(api_version), Some(kind)) => vec![(api_version, kind)],
        (Some(api_version), None) => built_in::kinds(&format!("{api_version} ")).into_iter().map(names).collect(),
        (None, Some(kind)) => built_in::kinds("").into_iter().filter(|row| row.kind == kind).map(names).collect(),
        (None, None) => Vec::new(),
    };
    let with_schema =
        |(api_version, kind): (&str, &str)| Some((kind.into(), analysis.schemas_of(target, api_version, kind).0?));
    types.into_iter().filter_map(with_schema).collect()
}

/// The verdict on the field `name` in `level`, and the field that may be meant.
fn judge(name: &str, level: &Level, top: &Schema, is_complete: bool) -> (Verdict, Option<SmolStr>) {
    let holder = match schema_at(level, top) {
        Ok(holder) => holder,
        Err(verdict) => return (verdict, None),
    };
    // A field may be for a newer or an older Kubernetes, and `sops` is gone once a file is decrypted.
    if !refuses(holder, name) || built_in::field(holder.name, name).is_some() || name == "sops" {
        return (Verdict::Exists, None);
    }
    let meant = typo::only_typo(name, holder.field_names());
    let verdict = match meant {
        Some(meant) if typo::is_garbled(name, meant) => Verdict::Misspelt,
        _ if is_complete => Verdict::Absent,
        _ => Verdict::PerhapsAbsent,
    };
    (verdict, meant.map(SmolStr::new))
}

/// The schema of a level, or else what that means for a field in it.
fn schema_at<'s>(level: &Level, top: &'s Schema) -> Result<&'s Schema, Verdict> {
    let Some(parent) = &level.parent else { return Ok(top) };
    let holder = schema_at(parent, top)?;
    match &level.step {
        Step::Key(key) if refuses(holder, key) => Err(Verdict::NoSuchPlace),
        Step::Key(key) if key == "metadata" && holder.is_resource && holder.dialect != Dialect::Go => Ok(&METADATA),
        Step::Key(key) => holder.child(key).ok_or(Verdict::MayExist),
        Step::Item if holder.items.is_none() && !holder.types.is_empty() => Err(Verdict::NoSuchPlace),
        Step::Item => holder.item().ok_or(Verdict::MayExist),
        Step::Top | Step::Computed | Step::Text => Err(Verdict::MayExist),
    }
}

fn refuses(holder: &Schema, key: &str) -> bool {
    let is_implied = holder.is_resource && matches!(key, "apiVersion" | "kind" | "metadata");
    matches!(holder.others, Others::Refused) && holder.field(key).is_none() && !is_implied
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    /// No value that is tried makes this condition true.
    const NEVER: &str = "{{- if has \"x\" .Values.list }}";

    fn lint(template: &str, helpers: &str) -> String {
        check(&format!(
            "#- .seaworthy.yaml\nkubernetes: '1.34'\n#- web/Chart.yaml\n{{apiVersion: v2, name: web, version: 1.0.0}}\n\
             #- web/values.yaml\nlist: [a]\n#- web/templates/_helpers.tpl\n{helpers}\n#- web/templates/a.yaml\n{template}\n"
        ))
    }

    /// A Pod whose container ends in lines that are never printed.
    fn pod(lines: &str) -> String {
        format!(
            "apiVersion: v1\nkind: Pod\nmetadata: {{name: web}}\nspec:\n  containers:\n  - name: web\n    image: web\n\
             {NEVER}\n{lines}\n{{{{- end }}}}"
        )
    }

    fn unknown_in(template: &str, helpers: &str) -> Vec<String> {
        let found = lint(template, helpers);
        let fields = found.lines().filter_map(|line| line.split_once("may print the unknown field "));
        fields.map(|(_, rest)| rest.split(" of ").next().unwrap().to_owned()).collect()
    }

    #[test]
    fn indentation_gives_a_field_its_place() {
        for (lines, expected) in [
            ("    workingDr: {{ . }}", "`workingDr` in spec.containers[]"),
            ("    nodeSelector: {{ . }}", "`nodeSelector` in spec.containers[]"),
            ("    envFrom:\n    - secretRef:\n      name: {{ . }}", "`name` in spec.containers[].envFrom[]"),
            ("  volumes:\n    - name: a\n      secret:\n        name: a", "`name` in spec.volumes[].secret"),
            ("    env: {{- toYaml . | nindent 4 }}\n    - nme: a", "`nme` in spec.containers[].env[]"),
            ("    args:\n    - |\n      a: b\n    tyy: true", "`tyy` in spec.containers[]"),
            ("  hostnme:\n    below: it", "`hostnme` in spec"),
        ] {
            assert_eq!(unknown_in(&pod(lines), ""), [expected], "{lines}");
            assert_eq!(unknown_in(&pod(lines).replace('\n', "\r\n"), ""), [expected], "{lines}");
        }
    }

    #[test]
    fn a_field_that_may_be_right_is_not_reported() {
        for lines in [
            "  nodeSelector:\n    any: {{ . }}",
            "    args:\n    - |\n      text: {{ . }}",
            "    # note: this\n    tty: {{ . }}",
            "    {{ .Values.key }}:\n      below: {{ . }}",
            "{{ .Values.key }}:\n  below: {{ . }}",
            "    {{- toYaml . | nindent 4 }}\n      below: {{ . }}",
            "{{- if .a }}\n  volumes:\n{{- else }}\n  tolerations:\n{{- end }}\n  - emptyDir: {{ . }}\n  - key: {{ . }}",
            "{{- if semverCompare \"<1.20\" .v }}\n  oldName: {{ . }}\n{{- end }}",
            "---\napiVersion: v1\nkind: ConfigMap\ndata:\n  a: {{ . }}",
            "---\napiVersion: example.com/v1\nkind: Pod\nspec:\n  hostnme: {{ . }}",
        ] {
            assert_eq!(unknown_in(&pod(lines), ""), [""; 0], "{lines}");
        }
    }

    #[test]
    fn a_helper_is_read_where_it_is_printed() {
        let helper = |field: &str| format!("{{{{- define \"more\" -}}}}\n{field}: {{{{ . }}}}\n{{{{- end }}}}");
        let call = |column: usize| format!("{{{{- include \"more\" . | nindent {column} }}}}");
        assert_eq!(unknown_in(&pod(&call(4)), &helper("hostname")), ["`hostname` in spec.containers[]"]);
        assert_eq!(unknown_in(&pod(&call(2)), &helper("hostname")), [""; 0]);
        // Its conditions may tell the two calls apart.
        assert_eq!(unknown_in(&pod(&format!("{}\n{}", call(4), call(2))), &helper("hostname")), [""; 0]);
    }

    #[test]
    fn only_a_typo_counts_where_the_type_is_computed() {
        for head in ["apiVersion: {{ .a }}\nkind: Deployment", "apiVersion: apps/v1\nkind: {{ .a }}"] {
            let with = |field: &str| unknown_in(&format!("{NEVER}\n{head}\nspec:\n  {field}: 1\n{{{{- end }}}}"), "");
            assert_eq!(with("replcas"), ["`replcas` in spec"]);
            assert_eq!(with("rollbackTo"), [""; 0]);
        }
    }

    #[test]
    fn a_field_that_a_render_shows_is_reported_once() {
        let found = lint(&pod("    workingDr: a").replace(NEVER, "{{- if true }}"), "");
        assert!(found.contains("[schema/unknown-field]") && !found.contains("broken-branch"), "{found}");
    }

    #[test]
    fn a_template_that_prints_no_yaml_has_only_that_finding() {
        let found = lint(&pod("    workingDr: a").replace("  containers:", "  a: b: c\n  containers:"), "");
        assert!(found.contains("is not a manifest") && !found.contains("broken-branch"), "{found}");
    }

    #[test]
    fn a_literal_value_that_is_never_printed_is_unchecked() {
        let entry = "no values here print 1 field of a.yaml";
        assert!(lint(&pod("    tty: maybe"), "").contains(entry));
        assert_eq!(lint(&pod("    tty: {{ . }}"), ""), "");
        assert_eq!(lint(&pod("    tty: true").replace(NEVER, "{{- if .Values.list }}"), ""), "");
    }

    #[test]
    fn helpers_that_multiply_are_cut_short() {
        let calls = "{{ include \"more\" . }}\n".repeat(40);
        let found = lint(&pod("{{ include \"more\" . }}"), &format!("{{{{ define \"more\" }}}}\n{calls}{{{{ end }}}}"));
        assert!(found.contains("the helpers of chart web"), "{found}");
    }
}
