//! What extends the server: CustomResourceDefinitions and admission webhooks.

use super::field::{Field, shown, unique_text};
use super::metadata;
use crate::kube::format::Format;

pub fn definition(definition: Field) {
    let spec = definition.get("spec");
    let group = spec.get("group").required().format(Format::Subdomain);
    let names = spec.get("names");
    if group.text().is_some_and(|text| !text.contains('.')) {
        group.reject("must be a domain with at least one dot");
    }
    let plural = names.get("plural").required().format(Format::LetterLabel);
    names.get("singular").format(Format::LetterLabel);
    names.get("shortNames").each(Format::LetterLabel);
    names.get("categories").each(Format::LetterLabel);
    for kind in [names.get("kind").required(), names.get("listKind")] {
        if let Some(text) = kind.text().filter(|text| !text.is_empty())
            && Format::LetterLabel.fault(&text.to_lowercase()).is_some()
        {
            kind.reject(format_args!("is {}, and must be at most 63 letters, digits and `-`", shown(text)));
        }
    }
    let name = definition.at("metadata.name");
    if let (Some(written), Some(plural), Some(group)) = (name.text(), plural.text(), group.text())
        && !plural.is_empty()
        && !group.is_empty()
        && written.split_once('.') != Some((plural, group))
    {
        name.reject(format_args!("must be `{plural}.{group}`: the plural, a dot and the group"));
    }
    spec.get("scope").required().one_of(&["Namespaced", "Cluster"]);
    let versions = spec.get("versions").required();
    unique_text(
        "a version",
        versions.items().map(|version| version.get("name").required().format(Format::LetterLabel)),
    );
    let stored = versions.items().map(|version| version.get("storage"));
    if stored.clone().all(|it| it.is_absent() || it.bool().is_some()) && stored.filter(|it| it.is_true()).count() != 1 {
        versions.lacks("must have exactly one version with `storage: true`");
    }
    for version in versions.items() {
        let schema = version.at("schema.openAPIV3Schema").expected();
        schema.get("type").one_of(&["object"]);
        structural(schema);
        for column in version.get("additionalPrinterColumns").items() {
            column.require_all(&["name", "jsonPath"]);
            column.get("type").required().one_of(&["string", "integer", "number", "boolean", "date"]);
        }
    }
    if spec.get("preserveUnknownFields").is_true() {
        spec.get("preserveUnknownFields")
            .reject("cannot be true: set x-kubernetes-preserve-unknown-fields in the schema");
    }
}

/// Every field of a schema must have a type, unless it says that it has none.
fn structural(schema: Field) {
    let kind = schema.get("type").one_of(&["object", "array", "string", "integer", "number", "boolean"]);
    if kind.is_empty()
        && !schema.get("x-kubernetes-int-or-string").is_present()
        && !schema.get("x-kubernetes-preserve-unknown-fields").is_present()
    {
        kind.required();
    }
    if kind.is("array") {
        schema.get("items").expected();
    }
    let named = schema.get("properties");
    let others = schema.get("additionalProperties");
    if named.is_filled() && others.is_present() && !others.is_true() {
        others.conflicts("cannot be set together with `properties`", named, "set here");
    }
    let children = named.entries().map(|(_, child)| child).chain([schema.get("items"), others]);
    for child in children.filter(|child| child.is_present()) {
        structural(child);
    }
}

pub fn webhooks(configuration: Field) {
    let webhooks = configuration.get("webhooks").items();
    unique_text("a webhook's name", webhooks.clone().map(|webhook| webhook.get("name")));
    for webhook in webhooks {
        let name = webhook.get("name").required().format(Format::Subdomain);
        if name.text().is_some_and(|text| text.split('.').count() < 3) {
            name.reject("must be a domain of at least three parts, such as check.example.com");
        }
        webhook.get("sideEffects").required().one_of(&["None", "NoneOnDryRun"]);
        webhook.get("failurePolicy").strictly_one_of(&["Fail", "Ignore"]);
        webhook.get("matchPolicy").strictly_one_of(&["Equivalent", "Exact"]);
        webhook.get("reinvocationPolicy").strictly_one_of(&["Never", "IfNeeded"]);
        webhook.get("timeoutSeconds").range(1, 30);
        metadata::selector(webhook.get("namespaceSelector"));
        metadata::selector(webhook.get("objectSelector"));
        let versions = webhook.get("admissionReviewVersions").required();
        unique_text("a version", versions.items());
        versions.each(Format::LetterLabel);
        if versions.is_filled()
            && versions.items().all(|it| it.text().is_some_and(|text| !matches!(text, "v1" | "v1beta1")))
        {
            versions.reject("must hold v1 or v1beta1");
        }
        client(webhook.get("clientConfig"));
        for item in webhook.get("rules").items() {
            rule(item);
        }
    }
}

fn client(client: Field) {
    client.exactly_one(&["url", "service"]);
    if client.get("url").present().and_then(Field::text).is_some_and(|url| !url.starts_with("https://")) {
        client.get("url").reject("must start with https://");
    }
    if let Some(service) = client.get("service").present() {
        service.require_all(&["name", "namespace"]);
        service.get("port").range(1, 65535);
        if service.get("path").text().is_some_and(|path| !path.is_empty() && !path.starts_with('/')) {
            service.get("path").reject("must start with `/`");
        }
    }
}

fn rule(rule: Field) {
    for key in ["operations", "apiGroups", "apiVersions"] {
        let list = rule.get(key).required();
        if list.items().count() > 1 && list.items().any(|item| item.is("*")) {
            list.reject("must hold nothing else beside `*`");
        }
    }
    for operation in rule.get("operations").items() {
        operation.required().one_of(&["*", "CREATE", "UPDATE", "DELETE", "CONNECT"]);
    }
    for it in rule.get("apiVersions").items().chain(rule.get("resources").required().items()) {
        it.required();
    }
    rule.get("scope").strictly_one_of(&["*", "Cluster", "Namespaced"]);
}
