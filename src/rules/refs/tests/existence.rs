//! What counts as there. `rules/tables/made-at-run-time.yaml` cites the sources for what operators make.

use super::{CLUSTER, object};
use crate::testing::{check, rules_broken};

fn reader(secret: &str, key: &str) -> String {
    let env = format!("[{{name: A, valueFrom: {{secretKeyRef: {{name: {secret}, key: {key}}}}}}}]");
    object("v1", "Pod", "web", &format!("containers: [{{name: a, image: a, env: {env}}}]"))
}

#[track_caller]
fn assert_broken(objects: &[String], expected: &[&str]) {
    assert_eq!(rules_broken(&format!("{CLUSTER}{}", objects.concat())), expected, "{objects:?}");
}

const MISSING: &[&str] = &["refs/missing-secret"];
const NO_KEY: &[&str] = &["settings/missing-key"];

#[test]
fn cloudnative_pg_makes_its_secrets_unless_they_are_off_or_given() {
    let database = |spec: &str| object("postgresql.cnpg.io/v1", "Cluster", "db", spec);
    let own = "---\n{apiVersion: v1, kind: Secret, metadata: {name: own, namespace: default}}\n".to_owned();
    assert_broken(&[database(""), reader("db-superuser", "password")], MISSING);
    assert_broken(&[database("enableSuperuserAccess: true"), reader("db-superuser", "password")], &[]);
    assert_broken(&[database(""), reader("db-app", "uri")], &[]);
    assert_broken(&[database("bootstrap: {initdb: {secret: {name: own}}}"), own, reader("db-app", "uri")], MISSING);
}

#[test]
fn cloudnative_pg_makes_the_services_that_are_on() {
    let route = |service: &str| {
        let backend = format!("defaultBackend: {{service: {{name: {service}, port: {{number: 5432}}}}}}");
        object("networking.k8s.io/v1", "Ingress", "a", &backend)
    };
    let database =
        object("postgresql.cnpg.io/v1", "Cluster", "db", "managed: {services: {disabledDefaultServices: [ro]}}");
    for (service, expected) in
        [("db-rw", &[][..]), ("db-r", &[]), ("db-ro", &["refs/missing-service"]), ("db-any", &["refs/missing-service"])]
    {
        assert_broken(&[database.clone(), route(service)], expected);
    }
}

#[test]
fn an_external_secret_that_merges_needs_a_secret_to_add_to() {
    let external = |policy: &str| {
        let spec = format!("target: {{creationPolicy: {policy}}}, data: [{{secretKey: a, remoteRef: {{key: a}}}}]");
        object("external-secrets.io/v1", "ExternalSecret", "token", &spec)
    };
    let base = "---\n{apiVersion: v1, kind: Secret, metadata: {name: token, namespace: default}, stringData: {b: b}}\n"
        .to_owned();
    assert_broken(&[external("Orphan"), reader("token", "a")], &[]);
    assert_broken(&[external("None"), reader("token", "a")], MISSING);
    assert_broken(&[external("Merge"), reader("token", "a")], MISSING);
    assert_broken(&[external("Merge"), base.clone(), reader("token", "a")], &[]);
    assert_broken(&[external("Merge"), base, reader("token", "c")], NO_KEY);
}

#[test]
fn a_certificate_has_the_keys_of_its_issuer_and_its_formats() {
    let certificate = |more: &str| {
        object(
            "cert-manager.io/v1",
            "Certificate",
            "a",
            &format!("commonName: a, secretName: tls, issuerRef: {{name: own}}, {more}"),
        )
    };
    let issuer = |spec: &str| object("cert-manager.io/v1", "Issuer", "own", spec);
    assert_broken(&[certificate(""), issuer("selfSigned: {}"), reader("tls", "ca.crt")], &[]);
    assert_broken(&[certificate(""), issuer("acme: {server: a}"), reader("tls", "ca.crt")], NO_KEY);
    for (more, key, expected) in [
        ("keystores: {jks: {create: true}}", "keystore.jks", &[][..]),
        ("keystores: {jks: {create: true}}", "keystore.p12", NO_KEY),
        ("keystores: {pkcs12: {create: false}}", "keystore.p12", NO_KEY),
        ("additionalOutputFormats: [{type: DER}]", "key.der", &[]),
        ("additionalOutputFormats: [{type: DER}]", "tls-combined.pem", NO_KEY),
    ] {
        assert_broken(&[certificate(more), issuer("selfSigned: {}"), reader("tls", key)], expected);
    }
}

#[test]
fn a_cluster_issuer_finds_its_secrets_beside_the_controller() {
    let issuer = "---\n{apiVersion: cert-manager.io/v1, kind: ClusterIssuer, metadata: {name: a}, spec: {ca: {secretName: root}}}\n".to_owned();
    let secret = "---\n{apiVersion: v1, kind: Secret, metadata: {name: root, namespace: kube-system}}\n".to_owned();
    let controller = |namespace: &str| {
        let env = "env: [{name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}]";
        let args = format!("args: ['--cluster-resource-namespace={namespace}']");
        let container = format!("{{name: a, image: cert-manager-controller, {env}, {args}}}");
        object(
            "apps/v1",
            "Deployment",
            "issuing",
            &format!(
                "selector: {{matchLabels: {{a: b}}}}, template: {{metadata: {{labels: {{a: b}}}}, spec: {{containers: [{container}]}}}}"
            ),
        )
    };
    assert_broken(&[issuer.clone(), secret.clone()], &[]);
    assert_broken(&[issuer.clone(), secret.clone(), controller("kube-system")], &[]);
    assert_broken(&[issuer, secret, controller("$(POD_NAMESPACE)")], MISSING);
}

#[test]
fn a_store_names_secrets_under_any_field() {
    let store = object(
        "external-secrets.io/v1",
        "SecretStore",
        "a",
        "provider: {doppler: {auth: {secretRef: {dopplerToken: {name: t, key: k}}}}}",
    );
    assert_broken(&[store], MISSING);
}

#[test]
fn only_owners_of_one_sort_collide() {
    let external = |name: &str, policy: &str| {
        object("external-secrets.io/v1", "ExternalSecret", name, &format!("target: {{name: tls, {policy}}}"))
    };
    let certificate = |name: &str| object("cert-manager.io/v1", "Certificate", name, "commonName: a, secretName: tls");
    assert_broken(&[external("a", ""), external("b", "creationPolicy: Owner")], &["refs/two-producers"]);
    assert_broken(&[certificate("a"), certificate("b")], &["refs/two-producers"]);
    assert_broken(&[external("a", ""), external("b", "creationPolicy: Merge"), certificate("c")], &[]);
}

#[test]
fn outside_a_cluster_a_shared_object_is_missed_only_under_a_garbled_name() {
    let broken = |issuer: &str| {
        let certificate = format!("commonName: a, secretName: a, issuerRef: {{kind: ClusterIssuer, name: {issuer}}}");
        rules_broken(&format!(
            "#- deploy/all.yaml\n{{apiVersion: cert-manager.io/v1, kind: ClusterIssuer, metadata: {{name: internal}}, spec: {{}}}}\n{}",
            object("cert-manager.io/v1", "Certificate", "web", &certificate)
        ))
    };
    assert_eq!(broken("intenral"), ["refs/missing-object"]);
    assert!(broken("internal").is_empty() && broken("public").is_empty());
}

#[test]
fn a_missing_secret_that_a_custom_resource_names_is_unchecked() {
    let database = "#- app/db.yaml\napiVersion: example.com/v1\nkind: Database\nmetadata: {name: db, namespace: shop}\n\
        spec: {passwordSecretKeyRef: {name: login, key: password}}\n";
    let secret =
        "---\n{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: shop}, stringData: {password: a}}\n";
    let entry = "Unchecked Database shop/db: what its controller makes is not known";
    assert!(crate::testing::check(database).contains(entry));
    assert!(!crate::testing::check(&format!("{database}{secret}")).contains(entry));
}

#[test]
fn a_host_in_the_values_for_another_cluster_is_not_looked_up_here() {
    let to = |cluster: &str| {
        let source = "{repoURL: 'https://charts.example.com', chart: web, targetRevision: 1.0.0, \
            helm: {valuesObject: {url: order.default.svc}}}";
        let spec = format!("project: default, source: {source}, destination: {{name: {cluster}, namespace: web}}");
        let service = object("v1", "Service", "orders", "ports: [{port: 80}]");
        check(&format!("{CLUSTER}{service}{}", object("argoproj.io/v1alpha1", "Application", "web", &spec)))
    };
    assert!(to("in-cluster").contains("[refs/unknown-host]"));
    assert!(!to("edge").contains("[refs/unknown-host]"));
}

#[test]
fn an_operator_may_install_a_whole_system_into_a_namespace() {
    let pod = object("v1", "Pod", "web", "serviceAccountName: broker, containers: [{name: a, image: a}]");
    let with = |name: &str, spec: &str| [object("example.com/v1", "Platform", name, spec), pod.clone()];
    assert_broken(&with("default", ""), &[]);
    assert_broken(&with("main", "targetNamespace: default"), &[]);
    assert_broken(&with("main", "targetNamespace: other"), &["refs/missing-service-account"]);
}

#[test]
fn a_manifest_in_the_bootstrap_may_have_the_key_that_a_script_leaves_out() {
    let with = |key: &str| {
        let setup = format!(
            "#- login.sh\nkubectl -n default create secret generic login --from-literal=user=a\n\
             #- bootstrap/kustomization.yaml\nresources: [login.yaml]\n#- bootstrap/login.yaml\n\
             {{apiVersion: v1, kind: Secret, metadata: {{name: login, namespace: default}}, stringData: {{{key}: a}}}}\n"
        );
        [reader("login", "token"), setup]
    };
    assert_broken(&with("token"), &[]);
    assert_broken(&with("other"), NO_KEY);
}

#[test]
fn a_policy_needs_the_route_that_it_attaches_to() {
    let route = object("gateway.networking.k8s.io/v1", "HTTPRoute", "dashboard", "");
    let policy = |group: &str, name: &str| {
        let spec = format!("targetRefs: [{{group: {group}, kind: HTTPRoute, name: {name}}}]");
        [route.clone(), object("example.com/v1", "SecurityPolicy", "login", &spec)]
    };
    assert_broken(&policy("gateway.networking.k8s.io", "dashboard"), &[]);
    assert_broken(&policy("gateway.networking.k8s.io", "web"), &["refs/missing-object"]);
    assert_broken(&policy("example.com", "web"), &[]);
}

#[test]
fn a_cluster_whose_units_all_lack_one_source_is_set_up_elsewhere() {
    let with = |sources: [&str; 2]| {
        let units = ["a", "b"].into_iter().zip(sources).map(|(name, source)| {
            let spec =
                format!("path: apps, interval: 1m, prune: true, sourceRef: {{kind: GitRepository, name: {source}}}");
            object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, &spec).replace("default", "flux-system")
        });
        let source = object(
            "source.toolkit.fluxcd.io/v1",
            "GitRepository",
            "fleet",
            "interval: 1m, url: 'https://example.com/a'",
        );
        check(&format!(
            "#- clusters/prod/sync.yaml\n{}#- apps/kustomization.yaml\nresources: []\n#- setup/source.yaml\n{source}",
            units.collect::<String>()
        ))
    };
    assert!(with(["fleet", "fleet"]).contains("Warning[refs/missing-source]"));
    assert!(with(["flux-system", "fleet"]).contains("Error[refs/missing-source]"));
    assert!(with(["other", "other"]).contains("Error[refs/missing-source]"));
}

#[test]
fn a_monitor_that_looks_in_an_empty_namespace_is_told_so() {
    let spec = "namespaceSelector: {matchNames: [network]}, selector: {matchLabels: {app: envoy}}";
    let found = check(&format!("{CLUSTER}{}", object("monitoring.coreos.com/v1", "PodMonitor", "proxy", spec)));
    assert!(found.contains("it looks in namespace network, to which nothing is deployed"), "{found}");
}

#[test]
fn an_optional_object_is_missed_only_under_a_garbled_name() {
    let map = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: default}}\n";
    for (name, expected) in
        [("setings", &["refs/missing-config-map"][..]), ("settings", &[]), ("settings2", &[]), ("extra", &[])]
    {
        let container = format!(
            "containers: [{{name: a, image: a, envFrom: [{{configMapRef: {{name: {name}, optional: true}}}}]}}]"
        );
        assert_broken(&[map.to_owned(), object("v1", "Pod", "web", &container)], expected);
    }
}

#[test]
fn the_kubelets_have_a_service_without_a_manifest() {
    for (name, expected) in [("kubelet", &[][..]), ("kublet", &["refs/unmatched-selector"])] {
        let spec = format!(
            "endpoints: [], namespaceSelector: {{matchNames: [kube-system]}}, selector: {{matchLabels: {{app.kubernetes.io/name: {name}}}}}"
        );
        assert_broken(&[object("monitoring.coreos.com/v1", "ServiceMonitor", "nodes", &spec)], expected);
    }
}

#[test]
fn a_chart_that_is_named_like_a_forge_may_make_what_has_that_name() {
    let source = object("source.toolkit.fluxcd.io/v1", "HelmRepository", "charts", "url: 'https://charts.example.com'");
    let chart = "interval: 1h, chart: {spec: {chart: gitlab, sourceRef: {kind: HelmRepository, name: charts}}}";
    let release = object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "gitlab", chart);
    let release = release + &object("v1", "Service", "other", "ports: [{port: 80}]");
    assert_broken(&[source.clone(), release.clone(), route("gitlab-shell")], &[]);
    assert_broken(&[source, release, route("wiki")], &["refs/missing-service"]);
}

#[test]
fn keda_makes_its_certificates_if_it_rotates_them() {
    let operator = |arguments: &str| {
        let container = format!("{{name: a, image: a, command: [/keda], args: [{arguments}]}}");
        let template = format!("{{metadata: {{labels: {{a: b}}}}, spec: {{containers: [{container}]}}}}");
        let spec = format!("selector: {{matchLabels: {{a: b}}}}, template: {template}");
        object("apps/v1", "Deployment", "keda-operator", &spec)
    };
    let user = reader("kedaorg-certs", "tls.crt");
    assert_broken(&[operator("--enable-cert-rotation=true"), user.clone()], &[]);
    assert_broken(&[operator("--enable-cert-rotation=false"), user.clone()], MISSING);
    assert_broken(&[operator("--enable-cert-rotation=true, --cert-secret-name=own"), user], MISSING);
}

#[test]
fn any_custom_resource_may_name_its_output_but_no_typo_of_a_secret() {
    let secret =
        "---\n{apiVersion: v1, kind: Secret, metadata: {name: registry-login, namespace: default}}\n".to_owned();
    let user = |name: &str| object("example.com/v1", "Mirror", "a", &format!("secretRef: {{name: {name}}}"));
    assert_broken(&[secret.clone(), user("registry-login")], &[]);
    assert_broken(&[secret.clone(), user("output")], &[]);
    assert_broken(&[secret.clone(), user("registry-logn")], MISSING);
    let typed = |kind: &str| {
        object("example.com/v1", "Mirror", "a", &format!("identityRef: {{kind: {kind}, name: registry-logn}}"))
    };
    assert_broken(&[secret.clone(), typed("Identity")], &[]);
    assert_broken(&[secret, typed("Secret")], MISSING);
}

#[test]
fn any_custom_resource_needs_the_key_that_it_names() {
    let settings = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}, data: {web: a}}\n";
    let user = |key: &str| object("example.com/v1", "Board", "a", &format!("configMapRef: {{name: a, key: {key}}}"));
    assert_broken(&[settings.to_owned(), user("web")], &[]);
    assert_broken(&[settings.to_owned(), user("mail")], &["settings/missing-key"]);
}

#[test]
fn an_inference_pool_needs_its_endpoint_picker() {
    let pool = object("inference.networking.k8s.io/v1", "InferencePool", "a", "endpointPickerRef: {name: picker}");
    assert_broken(&[pool], &["refs/missing-service"]);
}

#[test]
fn what_an_overlay_leaves_to_its_cluster_is_unchecked() {
    let pod = object("v1", "Pod", "web", "imagePullSecrets: [{name: registry}], containers: [{name: a, image: a}]");
    let overlay = format!("#- kustomization.yaml\nresources: [a.yaml]\n#- a.yaml\n{pod}");
    let found = check(&overlay);
    assert!(found.lines().count() == 1 && found.contains("Unchecked shared objects"), "{found}");
    assert_eq!(check(&format!("{overlay}#- .seaworthy.yaml\nexternal: [Secret/default/registry]\n")), "");
}

#[test]
fn a_typo_shows_between_no_namespace_and_the_default_one() {
    let found = check(
        "#- kustomization.yaml\nresources: [a.yaml]\n#- a.yaml
{apiVersion: v1, kind: ServiceAccount, metadata: {name: operator, namespace: default}}\n---
{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {serviceAccountName: opertor, containers: [{name: a, image: a}]}}",
    );
    assert!(found.contains("Warning[refs/missing-service-account]"), "{found}");
}

#[test]
fn a_selector_may_match_the_pods_of_a_template() {
    let lint = |label: &str| {
        let service = object("v1", "Service", "web", &format!("selector: {{app: {label}, tier: front}}"));
        let other = object("v1", "Pod", "cache", "containers: [{name: a, image: a}]");
        check(&format!(
            "#- k8s/a.yaml\n{service}{other}#- k8s/web.tpl\napiVersion: v1\nkind: Pod\nmetadata:\n  name: web\n  \
             labels: {{app: storefront, tier: front}}\nspec:\n  containers: [{{name: a, image: $IMAGE}}]\n"
        ))
    };
    assert!(!lint("storefront").contains("refs/unmatched-selector"));
    assert!(lint("storefrnt").contains("refs/unmatched-selector"));
}

#[test]
fn a_cluster_scoped_custom_object_is_found_whatever_namespace_it_was_given() {
    let issuer = object("cert-manager.io/v1", "ClusterIssuer", "acme", "selfSigned: {}");
    let spec = "commonName: a, secretName: web, issuerRef: {kind: ClusterIssuer, name: acme}";
    assert_eq!(check(&format!("{CLUSTER}{issuer}{}", object("cert-manager.io/v1", "Certificate", "web", spec))), "");
}

#[test]
fn an_operator_may_label_its_pods_with_a_word_of_its_own() {
    let service = object("v1", "Service", "metrics", "selector: {application: spilo}, ports: [{port: 80}]");
    assert_broken(&[service.clone(), object("acid.zalan.do/v1", "postgresql", "db", "")], &[]);
    assert_broken(&[service, object("example.com/v1", "postgresql", "db", "")], &["refs/unmatched-selector"]);
    let managed = "selector: {app.kubernetes.io/managed-by: cloudnative-pg}, ports: [{port: 80}]";
    assert_broken(
        &[object("v1", "Service", "metrics", managed), object("postgresql.cnpg.io/v1", "Cluster", "db", "")],
        &[],
    );
}

#[test]
fn a_flag_beside_an_address_may_give_its_port() {
    let service = object("v1", "Service", "auth", "ports: [{port: 4445}]");
    let caller = |more: &str| {
        object(
            "v1",
            "Pod",
            "web",
            &format!("containers: [{{name: a, image: a, args: ['--auth-url=http://auth', {more}]}}]"),
        )
    };
    assert_broken(&[service.clone(), caller("--auth-port=4445")], &[]);
    assert_broken(
        &[service.clone(), caller("--auth-port=4446, --auth-host=auth.default.svc")],
        &["traffic/wrong-port"],
    );
    assert_broken(&[service, caller("--other-port=4445")], &["traffic/wrong-port"]);
}

/// An Ingress that sends all to port 80 of a Service.
fn route(service: &str) -> String {
    let backend = format!("defaultBackend: {{service: {{name: {service}, port: {{number: 80}}}}}}");
    object("networking.k8s.io/v1", "Ingress", "a", &backend)
}

/// A release whose chart is not available, with its source.
fn remote_release(name: &str) -> String {
    let chart =
        format!("interval: 1h, chart: {{spec: {{chart: {name}, sourceRef: {{kind: HelmRepository, name: a}}}}}}");
    object("source.toolkit.fluxcd.io/v1", "HelmRepository", "a", "interval: 1h, url: 'https://example.com'")
        + &object("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, &chart)
}

#[test]
fn the_only_chart_of_a_namespace_may_call_its_service_anything() {
    let other = object("v1", "Service", "other", "ports: [{port: 80}]");
    assert_broken(&[remote_release("portal"), route("web")], &[]);
    assert_broken(&[remote_release("portal"), route("portl-web")], &["refs/missing-service"]);
    assert_broken(&[remote_release("portal"), route("web"), other], &["refs/missing-service"]);
}

#[test]
fn a_chart_may_give_any_value_to_a_label_that_is_named_after_it() {
    let service =
        |key: &str| object("v1", "Service", "a", &format!("selector: {{{key}: pilot}}, ports: [{{port: 80}}]"));
    assert_broken(&[remote_release("meshd"), service("mesh.io/part")], &[]);
    assert_broken(&[remote_release("meshd"), service("part")], &["refs/unmatched-selector"]);
}

#[test]
fn a_part_of_a_host_may_be_a_placeholder() {
    let route = |host: &str| object("networking.k8s.io/v1", "Ingress", "a", &format!("rules: [{{host: {host}}}]"));
    assert_broken(&[route("shop.DOMAIN_NAME")], &[]);
    assert!(
        check(&format!("{CLUSTER}{}", route("shop.DOMAIN_NAME"))).contains("the placeholder for `spec.rules[0].host`")
    );
    assert_broken(&[route("shop.my_domain")], &["schema/rejected"]);
}

#[test]
fn a_typo_of_a_name_shows_also_where_kustomize_adds_a_prefix() {
    let lint = |account: &str, subject: &str| {
        check(&format!(
            "#- other/kustomization.yaml\nresources: [a.yaml]\n#- other/a.yaml\n{{apiVersion: v1, kind: Namespace, metadata: {{name: a}}}}
#- app/kustomization.yaml\n{{namePrefix: shop-, namespace: shop, resources: [a.yaml]}}\n#- app/a.yaml
{{apiVersion: v1, kind: ServiceAccount, metadata: {{name: manager, namespace: system}}}}\n---
{{apiVersion: v1, kind: Pod, metadata: {{name: a}}, spec: {{serviceAccountName: {account}, containers: [{{name: a, image: a}}]}}}}\n---
{{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {{name: a}}, roleRef: {{kind: ClusterRole, name: view}},
 subjects: [{{kind: ServiceAccount, name: {subject}, namespace: system}}]}}\n"
        ))
    };
    assert_eq!(lint("manager", "manager"), "");
    for (found, rule) in [
        (lint("manger", "manager"), "refs/missing-service-account"),
        (lint("manager", "manger"), "rbac/missing-subject"),
    ] {
        assert!(found.contains(&format!("Warning[{rule}]")) && found.contains("did you mean `manager`?"), "{found}");
    }
}

#[test]
fn a_secret_from_outside_that_one_field_spells_otherwise_is_a_typo() {
    let readers = [("a", "storage"), ("b", "storage"), ("c", "storge")]
        .map(|(pod, secret)| reader(secret, "key").replace("name: web", &format!("name: {pod}")));
    let other = "#- other/a.yaml\n{apiVersion: v1, kind: Namespace, metadata: {name: a}}\n";
    let found = check(&format!("{other}#- app/a.yaml\n{}", readers.concat()));
    assert_eq!(found.matches("Warning[").count(), 1, "{found}");
    assert!(found.contains("did you mean `storage`?"), "{found}");
}

#[test]
fn a_volume_needs_the_secret_with_which_it_is_mounted() {
    let spec = "capacity: {storage: 1Gi}, accessModes: [ReadWriteMany], \
        csi: {driver: smb.csi.k8s.io, volumeHandle: a, nodeStageSecretRef: {name: login, namespace: default}}";
    let volume = object("v1", "PersistentVolume", "share", spec);
    let secret = "---\n{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: default}}\n".to_owned();
    assert_broken(std::slice::from_ref(&volume), MISSING);
    assert_broken(&[volume, secret], &[]);
}

#[test]
fn a_volume_may_wait_for_its_claim_but_not_for_a_typo_of_one() {
    let volume = |claim: &str| {
        let spec = "capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /a}";
        object("v1", "PersistentVolume", "a", &format!("{spec}, claimRef: {{name: {claim}, namespace: default}}"))
    };
    let spec = "accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}";
    let claim = object("v1", "PersistentVolumeClaim", "uploads", spec);
    assert_broken(&[volume("data-db-0"), claim.clone()], &[]);
    let waiting = check(&format!("{CLUSTER}{}", volume("data-db-0")));
    assert!(waiting.contains("it is reserved for a claim that has no manifest"), "{waiting}");
    assert_broken(&[volume("uplods"), claim], &["refs/missing-claim"]);
}

#[test]
fn an_operator_that_is_installed_may_set_the_labels_of_its_domain() {
    let lint = |domain: &str| {
        let definition =
            object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "gates.vpn.example", "group: vpn.example");
        let service = object("v1", "Service", "a", &format!("selector: {{{domain}/parent: web}}"));
        check(&format!("{CLUSTER}{definition}{service}")).contains("refs/unmatched-selector")
    };
    assert!(!lint("vpn.example") && lint("other.example"));
}

#[test]
fn an_account_or_a_pod_that_only_the_cluster_may_have_is_unchecked() {
    let binding = "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: a},\n \
                   roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view},\n \
                   subjects: [{kind: ServiceAccount, name: reader, namespace: team}]}";
    let service =
        "{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {selector: {app: web}, ports: [{port: 80}]}}";
    for (object, hidden) in [(binding, "ServiceAccount team/reader"), (service, "the selector of Service a")] {
        let found = crate::testing::check_text(&format!(
            "#- app/kustomization.yaml\nresources: [a.yaml]\n#- app/a.yaml\n{object}\n"
        ));
        assert!(
            found.contains("does not describe") && found.contains(hidden) && !found.contains("warning["),
            "{found}"
        );
    }
}

#[test]
fn a_role_of_another_target_hides_no_typo() {
    let role = |name: &str| {
        format!("{{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {{name: {name}}}}}")
    };
    let lint = |own: &str| {
        check(&format!(
            "#- one/kustomization.yaml\nresources: [a.yaml]\n#- one/a.yaml\n{}\n\
             #- two/kustomization.yaml\nresources: [a.yaml]\n#- two/a.yaml\n{}\n---\n\
             {{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {{name: a}},\n \
             roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: manager}}}}\n",
            role("manager"),
            role(own)
        ))
    };
    assert!(lint("manger").contains("Warning[rbac/missing-role]"), "{}", lint("manger"));
    assert!(!lint("reader").contains("[rbac/missing-role]"), "{}", lint("reader"));
}

#[test]
fn a_backend_of_istio_may_be_the_host_of_a_service_entry() {
    let entry = object("networking.istio.io/v1", "ServiceEntry", "a", "hosts: [a.example.com, '*.example.org']");
    let to = |host: &str| {
        let backend = format!("{{group: networking.istio.io, kind: Hostname, name: {host}, port: 443}}");
        let spec = format!("rules: [{{backendRefs: [{backend}]}}]");
        [entry.clone(), object("gateway.networking.k8s.io/v1", "HTTPRoute", "a", &spec)]
    };
    assert_broken(&to("a.example.com"), &[]);
    assert_broken(&to("kubernetes.default.svc.cluster.local"), &[]);
    assert_broken(&to("b.example.com"), &["refs/missing-object"]);
}

#[test]
fn the_source_of_the_bootstrap_has_one_kind() {
    let with = |kind: &str| {
        let origin = "interval: 1m, url: 'https://a.example'";
        let source = object("source.toolkit.fluxcd.io/v1", "GitRepository", "flux-system", origin);
        let spec = format!("sourceRef: {{kind: {kind}, name: flux-system}}");
        let user = object("infra.contrib.fluxcd.io/v1alpha2", "Terraform", "a", &spec);
        [source, user].map(|it| it.replace("namespace: default", "namespace: flux-system"))
    };
    assert_broken(&with("GitRepository"), &[]);
    assert_broken(&with("OCIRepository"), &["refs/missing-source"]);
}

#[test]
fn a_generator_needs_its_plugin_and_its_token() {
    let with = |generator: &str| {
        let spec = format!("generators: [{{matrix: {{generators: [{generator}, {{clusters: {{}}}}]}}}}]");
        crate::testing::check(&format!("{CLUSTER}{}", object("argoproj.io/v1alpha1", "ApplicationSet", "a", &spec)))
    };
    assert!(with("{plugin: {configMapRef: {name: teams}}}").contains("needs ConfigMap default/teams"));
    let pull_requests = "{pullRequest: {github: {tokenRef: {secretName: github, key: token}}}}";
    assert!(with(pull_requests).contains("needs Secret default/github"));
}

#[test]
fn an_ingress_needs_the_secret_of_its_passwords() {
    let with = |name: &str| {
        let metadata = format!("a, annotations: {{nginx.ingress.kubernetes.io/auth-secret: {name}}}");
        let ingress = object("networking.k8s.io/v1", "Ingress", &metadata, "");
        crate::testing::check(&format!("{CLUSTER}{ingress}{}", object("v1", "Secret", "login", "")))
    };
    assert_eq!(with("login"), "");
    assert_eq!(with("default/login"), "");
    assert!(with("users").contains("needs Secret default/users"));
}

#[test]
fn a_policy_needs_the_listener_that_it_attaches_to() {
    let with = |section: &str| {
        let gateway = object("gateway.networking.k8s.io/v1", "Gateway", "public", "listeners: [{name: https}]");
        let target =
            format!("{{group: gateway.networking.k8s.io, kind: Gateway, name: public, sectionName: {section}}}");
        let policy = object("example.com/v1", "TrafficPolicy", "a", &format!("targetRefs: [{target}]"));
        crate::testing::check(&format!("{CLUSTER}{gateway}{policy}"))
    };
    assert!(!with("https").contains("refs/missing-port"));
    assert!(with("secure").contains("names the port `secure`"));
}

#[test]
fn a_reference_to_a_config_map_needs_no_group() {
    let listener = "{name: a, tls: {certificateRefs: [{kind: ConfigMap, name: web}]}}";
    let gateway = object("gateway.networking.k8s.io/v1", "Gateway", "a", &format!("listeners: [{listener}]"));
    assert!(crate::testing::check(&format!("{CLUSTER}{gateway}")).contains("needs ConfigMap default/web"));
}

#[test]
fn reflector_copies_to_the_namespaces_that_it_lists() {
    for (annotation, value, expected) in [
        ("auto-namespaces", "shop, default", &[][..]),
        ("auto-namespaces", "shop,def.*", &[]),
        ("auto-namespaces", "", &[]),
        ("auto-namespaces-selector", "team", &[]),
        ("auto-namespaces", "shop,defaults", MISSING),
        ("allowed-namespaces", "shop", MISSING),
    ] {
        let prefix = "reflector.v1.k8s.emberstack.com/reflection";
        let annotations = format!("{{{prefix}-auto-enabled: 'true', {prefix}-{annotation}: '{value}'}}");
        let metadata = format!("{{name: tls, namespace: kube-system, annotations: {annotations}}}");
        let secret = format!("---\n{{apiVersion: v1, kind: Secret, metadata: {metadata}, stringData: {{a: b}}}}\n");
        assert_broken(&[secret, reader("tls", "a")], expected);
    }
}
