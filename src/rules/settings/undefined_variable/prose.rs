//! The places in objects that are written for people, where a variable that becomes empty changes no behaviour.

use crate::base::source::{Files, Span};
use crate::base::yaml::Node;
use crate::model::Object;

const DESCRIBING_ANNOTATIONS: [&str; 2] = ["description", "kubernetes.io/description"];

/// The spans of the descriptions in a unit's objects.
pub struct Prose(Vec<Span>);

impl Prose {
    pub fn of<'a>(objects: impl IntoIterator<Item = &'a Object>) -> Prose {
        let mut prose = Prose(Vec::new());
        for object in objects {
            for key in DESCRIBING_ANNOTATIONS {
                prose.add(&object.node["metadata"]["annotations"][key]);
            }
            for version in object.spec()["versions"].items() {
                prose.add_schema(&version["schema"]["openAPIV3Schema"]);
                for description in version.all("additionalPrinterColumns.*.description") {
                    prose.add(description);
                }
            }
        }
        prose
    }

    fn add(&mut self, node: &Node) {
        if node.as_scalar().is_some() && !node.span.is_none() {
            self.0.push(node.span);
        }
    }

    /// A `default`, an `enum` or a `pattern` does change behaviour.
    fn add_schema(&mut self, schema: &Node) {
        for entry in schema.entries() {
            match entry.key.as_str() {
                "description" | "title" | "example" => self.add(&entry.value),
                "items" | "additionalProperties" => self.add_schema(&entry.value),
                "properties" => {
                    for property in entry.value.children() {
                        self.add_schema(property);
                    }
                }
                _ => {}
            }
        }
    }

    /// Whether `span` lies in a description, or on a comment line of a script or file that a string holds.
    pub fn covers(&self, files: &Files, span: Span) -> bool {
        self.0.iter().any(|description| description.contains(span)) || is_on_comment_line(files, span)
    }
}

fn is_on_comment_line(files: &Files, span: Span) -> bool {
    files.of(span).is_some_and(|file| file.text[file.line_at(span.start as usize)].trim_start().starts_with("# "))
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    /// The lines about variables, for a cluster that applies `object` with this version of Flux.
    fn found(flux: &str, object: &str) -> Vec<String> {
        found_with(&format!("#- .seaworthy.yaml\nflux: '{flux}'"), object)
    }

    fn found_with(config: &str, object: &str) -> Vec<String> {
        let all = check(&format!(
            "{config}
#- clusters/prod/apps.yaml
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {{name: apps, namespace: flux-system}}
spec: {{path: ./apps, sourceRef: {{kind: GitRepository, name: flux-system}}, postBuild: {{substitute: {{A: b}}}}}}
#- apps/all.yaml\n{object}"
        ));
        all.lines().filter(|line| line.contains("undefined-variable")).map(str::to_owned).collect()
    }

    fn crd(property: &str) -> String {
        format!(
            "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: buoys.example.com}}
spec:
  versions:
    - name: v1
      schema:
        openAPIV3Schema:
          description: Holds ${{name}}.
          properties:
            description: {{{property}}}
"
        )
    }

    fn settings(name: &str, line: &str) -> String {
        format!(
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\ndata:\n  run.sh: |\n    set -e\n    {line}\n"
        )
    }

    #[test]
    fn a_variable_in_prose_is_harmless_unless_it_fails_the_build() {
        for object in [crd("description: 'Or ${name}.'"), settings("a", "# Reads ${name}.")] {
            assert!(matches!(&found("2.8", &object)[..], [only] if only.contains("Note[")), "{object}");
            assert!(matches!(&found("2.9", &object)[..], [only] if only.contains("Error[")), "{object}");
        }
    }

    #[test]
    fn a_variable_in_prose_is_a_warning_where_the_version_is_not_known() {
        let found = found_with("", &crd("type: string"));
        assert!(matches!(&found[..], [only] if only.contains("Warning[")), "{found:?}");
    }

    #[test]
    fn a_use_that_counts_is_reported_on_its_own_line() {
        let found = found("2.8", &crd("default: '${name}'"));
        assert!(matches!(&found[..], [only] if only.starts_with("apps/all.yaml:11 Error[")), "{found:?}");
    }

    #[test]
    fn one_variable_in_two_files_is_one_finding() {
        let found = found("2.8", &format!("{}#- apps/b.yaml\n{}", settings("a", "${B}"), settings("b", "${B}")));
        assert!(matches!(&found[..], [only] if only.ends_with("(and 1 more with the same cause)")), "{found:?}");
    }
}
