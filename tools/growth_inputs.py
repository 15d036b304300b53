"""The projects that tools/benchmark-growth measures. Each function grows one thing, and gives the text of each file."""
import json
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

Files = dict[str, str]
Object = dict[str, Any]


class Dimension(NamedTuple):
    files: Callable[[int], Files]
    size: int
    arguments: list[str]


DIMENSIONS: dict[str, Dimension] = {}
RBAC = "rbac.authorization.k8s.io/v1"
GATEWAY = "gateway.networking.k8s.io/v1"
ARGO = "argoproj.io/v1alpha1"
OWN_SOURCE = {"kind": "GitRepository", "name": "flux-system", "namespace": "flux-system"}
TEMPLATE = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}\ndata:\n  a: {{ .Values.a | quote }}\n"
CHART = {"chart/Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0}", "chart/values.yaml": "a: b\n", "chart/templates/a.yaml": TEMPLATE}


def dimension(size: int, command: str = "lint", suffix: str = "") -> Callable[[Callable[[int], Files]], Callable[[int], Files]]:
    def register(files: Callable[[int], Files]) -> Callable[[int], Files]:
        DIMENSIONS[files.__name__ + suffix] = Dimension(files, size, command.split())
        return files
    return register


def yaml(value: Any, indent: str = "") -> str:
    if isinstance(value, dict) and value:
        return "".join(f"\n{indent}{key}:{yaml(item, indent + '  ')}" for key, item in value.items())
    if isinstance(value, list) and value:
        return "".join(f"\n{indent}- {yaml(item, indent + '  ').lstrip()}" for item in value)
    return f" {json.dumps(value)}"


def documents(objects: Iterable[Object]) -> str:
    return "".join(f"---{yaml(each)}\n" for each in objects)


def resource(api: str, kind: str, name: str, namespace: str | None = "default", **fields: Any) -> Object:
    return {"apiVersion": api, "kind": kind, "metadata": {"name": name, **({"namespace": namespace} if namespace else {})}, **fields}


def config_map(name: str, **data: str) -> Object:
    return resource("v1", "ConfigMap", name, data=data or {"a": "b"})


def deployment(name: str, account: str = "default", **container: Any) -> Object:
    containers = [{"name": "app", "image": f"registry.example.com/{name}:1", **container}]
    template = {"metadata": {"labels": {"app": name}}, "spec": {"serviceAccountName": account, "containers": containers}}
    return resource("apps/v1", "Deployment", name, spec={"selector": {"matchLabels": {"app": name}}, "template": template})


def service(name: str) -> Object:
    return resource("v1", "Service", name, spec={"selector": {"app": name}, "ports": [{"name": "http", "port": 80}]})


def access(name: str) -> list[Object]:
    role = resource(RBAC, "Role", name, rules=[{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get"]}])
    subjects = [{"kind": "ServiceAccount", "name": name, "namespace": "default"}]
    binding = resource(RBAC, "RoleBinding", name, roleRef={"kind": "Role", "name": name}, subjects=subjects)
    return [resource("v1", "ServiceAccount", name), role, binding]


def flux(name: str, path: str, **spec: Any) -> Object:
    spec = {"interval": "1h", "prune": True, "path": f"./{path}", "sourceRef": OWN_SOURCE, **spec}
    return resource("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, "flux-system", spec=spec)


def release(name: str, chart: str = "./chart", source: Object = OWN_SOURCE, **spec: Any) -> Object:
    spec = {"interval": "1h", "chart": {"spec": {"chart": chart, "sourceRef": source}}, **spec}
    return resource("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, spec=spec)


def application(name: str, path: str) -> Object:
    source = {"repoURL": "https://git.example.com/fleet", "path": path}
    return resource(ARGO, "Application", name, "argocd", spec={"project": "default", "source": source, "destination": {"name": "in-cluster", "namespace": "default"}})


def cluster(objects: Iterable[Object], more: Files = {}) -> Files:
    return {"clusters/prod/apps.yaml": documents([flux("apps", "apps")]), "apps/all.yaml": documents(objects), **more}


def overlay(objects: Iterable[Object], **fields: Any) -> Files:
    return {"prod/kustomization.yaml": yaml({"resources": ["all.yaml"], **fields}), "prod/all.yaml": documents(objects)}


def names(count: int) -> list[str]:
    return [f"app{number}" for number in range(count)]


def directories(count: int, value: str = "b") -> Files:
    return {f"teams/{name}/map.yaml": documents([config_map(name, a=value.replace("NAME", name))]) for name in names(count)}


@dimension(500)
def images(count: int) -> Files:
    return overlay(map(deployment, names(count)), images=[{"name": f"registry.example.com/{name}", "newTag": "v2"} for name in names(count)])


@dimension(500)
def unmatched_images(count: int) -> Files:
    return overlay(map(deployment, names(count)), images=[{"name": f"registry.example.com/other-{name}", "newTag": "v2"} for name in names(count)])


@dimension(500)
def replacements(count: int) -> Files:
    def entry(name: str) -> Object:
        target = {"select": {"kind": "Deployment", "name": name}, "fieldPaths": ["spec.template.spec.containers.0.name"]}
        return {"source": {"kind": "ConfigMap", "name": name, "fieldPath": "data.a"}, "targets": [target]}
    return overlay([*map(deployment, names(count)), *map(config_map, names(count))], replacements=list(map(entry, names(count))))


@dimension(500)
def patches(count: int) -> Files:
    patch = "[{op: add, path: /spec/replicas, value: 2}]"
    return overlay(map(deployment, names(count)), patches=[{"target": {"kind": "Deployment", "name": name}, "patch": patch} for name in names(count)])


@dimension(500)
def generators(count: int) -> Files:
    readers = (deployment(name, envFrom=[{"configMapRef": {"name": name}}]) for name in names(count))
    return overlay(readers, namePrefix="prod-", configMapGenerator=[{"name": name, "namespace": "default", "literals": ["a=b"]} for name in names(count)])


@dimension(200)
def overlays(count: int) -> Files:
    base = {"base/kustomization.yaml": "resources: [all.yaml]", "base/all.yaml": documents([deployment("web"), service("web")])}
    return base | {f"overlays/{name}/kustomization.yaml": f"{{namePrefix: {name}-, resources: [../../base]}}" for name in names(count)}


@dimension(300)
def shared_variables(count: int) -> Files:
    variables = resource("v1", "ConfigMap", "variables", "flux-system", data={name: "x" for name in names(count)})
    post_build = {"substituteFrom": [{"kind": "ConfigMap", "name": "variables"}]}
    return cluster([variables, *(flux(name, f"teams/{name}", postBuild=post_build) for name in names(count))], directories(count, "${NAME}"))


@dimension(300)
def dependencies(count: int) -> Files:
    chain = (flux(name, f"teams/{name}", dependsOn=[{"name": before}]) for before, name in zip(["apps", *names(count)], names(count)))
    return cluster(chain, directories(count))


@dimension(300)
def remote_releases(count: int) -> Files:
    source = resource("source.toolkit.fluxcd.io/v1", "HelmRepository", "charts", spec={"url": "https://charts.example.com"})
    readers = (deployment(f"user{name}", envFrom=[{"secretRef": {"name": f"{name}-login"}}]) for name in names(count))
    return cluster([source, *readers, *(release(name, name, {"kind": "HelmRepository", "name": "charts"}) for name in names(count))])


@dimension(300)
def local_releases(count: int) -> Files:
    return cluster((release(name, values={"a": name}) for name in names(count)), CHART)


@dimension(1000)
def chart_values(count: int) -> Files:
    template = TEMPLATE + "".join(f"  {name}: {{{{ .Values.{name} | quote }}}}\n" for name in names(count))
    values = {name: "x" for name in names(count)}
    return cluster([release("web", values=values)], CHART | {"chart/templates/a.yaml": template, "chart/values.yaml": yaml(values | {"a": "b"})})


@dimension(500)
def chart_blanks(count: int) -> Files:
    template = TEMPLATE + "".join(f"{{{{- with .Values.{name} }}}}\n  {name}: {{{{ . | quote }}}}\n{{{{- end }}}}\n" for name in names(count))
    return CHART | {"chart/templates/a.yaml": template, "chart/values.yaml": yaml(dict.fromkeys(names(count), "") | {"a": "b"})}


@dimension(500)
def chart_branches(count: int) -> Files:
    branches = "".join(f'{{{{- if eq .Values.a "{name}" }}}}\nimmutable: true\n{name}: x\n{{{{- end }}}}\n' for name in names(count))
    return CHART | {"chart/templates/a.yaml": TEMPLATE + branches}


@dimension(300)
def names_in_values(count: int) -> Files:
    source = resource("source.toolkit.fluxcd.io/v1", "HelmRepository", "charts", spec={"url": "https://charts.example.com"})
    secrets = (resource("v1", "Secret", f"{name}-password") for name in names(count))
    releases = (release(name, name, {"kind": "HelmRepository", "name": "charts"}, values={"existingSecret": f"{name}-token"}) for name in names(count))
    return cluster([source, *secrets, *releases])


@dimension(50)
def entry_points(count: int) -> Files:
    files = {"teams/accounts/all.yaml": documents(resource("v1", "ServiceAccount", name) for name in names(count))}
    for name in [*names(count), "accounts"]:
        files[f"argocd/{name}/app.yaml"] = documents([application(name, f"teams/{name}")])
    for name in names(count):
        spec = {"serviceAccountName": name, "containers": [{"name": "app", "image": "app:1"}]}
        files[f"teams/{name}/pod.yaml"] = documents([resource("v1", "Pod", name, spec=spec)])
    return files


@dimension(300)
def applications(count: int) -> Files:
    return {"argocd/all.yaml": documents(application(name, f"teams/{name}") for name in names(count)), **directories(count)}


@dimension(1000)
def inline_values(count: int) -> Files:
    app = application("web", "chart")
    app["spec"]["source"]["helm"] = {"values": "".join(f"{name}: x\n" for name in names(count))}
    return CHART | {"argocd/all.yaml": documents([app])}


@dimension(300)
def application_set(count: int) -> Files:
    generator = {"git": {"repoURL": "https://git.example.com/fleet", "directories": [{"path": "teams/*"}]}}
    template = {key: value for key, value in application("{{path.basename}}", "{{path}}").items() if key in ("metadata", "spec")}
    spec = {"generators": [generator], "template": template}
    return {"argocd/set.yaml": documents([resource(ARGO, "ApplicationSet", "teams", "argocd", spec=spec)]), **directories(count)}


@dimension(200)
def helmfile_releases(count: int) -> Files:
    releases = [{"name": name, "namespace": "default", "chart": "./chart", "values": [{"a": name}]} for name in names(count)]
    return CHART | {"helmfile.yaml": yaml({"releases": releases})}


@dimension(200)
def terraform_releases(count: int) -> Files:
    block = 'resource "helm_release" "NAME" {\n  name = "NAME"\n  chart = "../chart"\n}\n'
    return CHART | {"infra/main.tf": "".join(block.replace("NAME", name) for name in names(count))}


@dimension(200)
def script_releases(count: int) -> Files:
    return CHART | {"deploy.sh": "".join(f"helm upgrade --install {name} ./chart --set a={name}\n" for name in names(count))}


@dimension(500)
def accounts_that_run_kubectl(count: int) -> Files:
    return cluster(each for name in names(count) for each in [*access(name), deployment(name, name, command=["kubectl", "get", "cm", "a"])])


@dimension(1000)
def long_script(count: int) -> Files:
    steps = "".join(f'{name}=c\nif [ -n "$X" ]; then echo {name}; fi\nkubectl -n default get cm ${name}\n' for name in names(count))
    config = "identities: [{subject: 'system:serviceaccount:default:ci', runs: [deploy.sh]}]"
    return {".seaworthy.yaml": config, "access/all.yaml": documents(access("ci")), "deploy.sh": steps}


@dimension(500)
def script_functions(count: int) -> Files:
    helpers = 'log() { echo "$1" >> run.log; }\nget() { local name=$1; kubectl -n default get cm "$name"; log "$name"; }\n'
    steps = "".join(f"{name}() {{ cd /; get {name}; }}\n{name}\n{name}\n" for name in names(count))
    config = "identities: [{subject: 'system:serviceaccount:default:ci', runs: [deploy.sh]}]"
    return {".seaworthy.yaml": config, "access/all.yaml": documents(access("ci")), "deploy.sh": helpers + steps}


@dimension(300)
def patch_commands(count: int) -> Files:
    script = "".join(f"kubectl -n default scale deployment {name} --replicas 2\n" for name in names(count))
    return cluster(map(deployment, names(count)), {"scale.sh": script})


@dimension(300)
def stale_readme_rows(count: int) -> Files:
    variables = "".join(f'variable "{name}_new" {{}}\n' for name in names(count))
    rows = "".join(f"| `{name}_old` | yes |\n" for name in names(count))
    return {"infra/main.tf": variables, "infra/README.md": f"## Inputs\n\n| Name | Required |\n|---|---|\n| `app0_new` | yes |\n{rows}"}


@dimension(300)
def missing_modules(count: int) -> Files:
    calls = {f"infra/{name}/main.tf": 'module "a" {\n  source = "./gone"\n}\n' for name in names(count)}
    return calls | {f"scripts/{name}.sh": f"echo {name}\n" for name in names(count)}


@dimension(300)
def disruption_budgets(count: int) -> Files:
    def budget(name: str) -> Object:
        return resource("policy/v1", "PodDisruptionBudget", name, spec={"minAvailable": 1, "selector": {"matchLabels": {"app": name}}})
    return cluster([*map(deployment, names(count)), *map(budget, names(count))], {".seaworthy.yaml": "policies: [reliability]"})


@dimension(300)
def kyverno_objects(count: int) -> Files:
    rule = {"name": "team", "match": {"any": [{"resources": {"kinds": ["Pod"]}}]}, "validate": {"pattern": {"metadata": {"labels": {"team": "?*"}}}}}
    return cluster([resource("kyverno.io/v1", "ClusterPolicy", "labels", None, spec={"validationFailureAction": "Enforce", "rules": [rule]}), *map(deployment, names(count))])


@dimension(300)
def quota_objects(count: int) -> Files:
    quota = resource("v1", "ResourceQuota", "all", spec={"hard": {"requests.cpu": "1000"}})
    return cluster([quota, *(deployment(name, resources={"requests": {"cpu": "10m"}}) for name in names(count))])


@dimension(300)
def flows(count: int) -> Files:
    def app(name: str, callee: str) -> list[Object]:
        policy = {"podSelector": {"matchLabels": {"app": callee}}, "ingress": [{"from": [{"podSelector": {"matchLabels": {"app": name}}}]}]}
        caller = deployment(name, env=[{"name": "URL", "value": f"http://{callee}.default.svc:80"}])
        return [caller, service(name), resource("networking.k8s.io/v1", "NetworkPolicy", callee, spec=policy)]
    return cluster(each for name, callee in zip(names(count), [*names(count)[1:], "app0"]) for each in app(name, callee))


@dimension(300)
def unmatched_labels(count: int) -> Files:
    def policy(name: str) -> Object:
        return resource("networking.k8s.io/v1", "NetworkPolicy", name, spec={"podSelector": {"matchLabels": {"app": f"gone{name}"}}})
    return cluster([*map(deployment, names(count)), *map(policy, names(count))])


@dimension(300)
def wrong_ports(count: int) -> Files:
    def app(name: str) -> list[Object]:
        pods = deployment(name, ports=[{"containerPort": 8080}], envFrom=[{"configMapRef": {"name": "shared"}}])
        policy = {"podSelector": {"matchLabels": {"app": name}}, "ingress": [{"ports": [{"port": 81}]}]}
        return [pods, service(name), resource("networking.k8s.io/v1", "NetworkPolicy", name, spec=policy)]
    return cluster([config_map("shared"), *(each for name in names(count) for each in app(name))])


@dimension(300)
def claims_and_addresses(count: int) -> Files:
    def app(number: int, name: str) -> list[Object]:
        address = f"10.{number // 250}.{number % 250}.1"
        front = service(name)
        front["spec"] |= {"type": "LoadBalancer", "loadBalancerIP": address, "ports": [{"port": 80, "nodePort": 30000 + number // 2}]}
        volume = {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "hostPath": {"path": "/a"}}
        claim = {"accessModes": ["ReadWriteMany"], "resources": {"requests": {"storage": "1Gi"}}, "volumeName": name}
        path = {"path": f"/{number // 2}", "pathType": "Prefix", "backend": {"service": {"name": name, "port": {"number": 80}}}}
        return [front, deployment(name, ports=[{"containerPort": 80}]),
                resource("metallb.io/v1beta1", "IPAddressPool", name, spec={"addresses": [f"{address}/32"]}),
                resource("v1", "PersistentVolume", name, None, spec=volume), resource("v1", "PersistentVolumeClaim", name, spec=claim),
                resource("networking.k8s.io/v1", "Ingress", name, spec={"ingressClassName": "nginx", "rules": [{"http": {"paths": [path]}}]})]
    return cluster([each for number, name in enumerate(names(count)) for each in app(number, name)])


@dimension(1000)
def ports_of_one_service(count: int) -> Files:
    front = service("web")
    front["spec"]["ports"] = [{"name": f"p{number}", "port": 30000 + number} for number in range(count)]
    return cluster([front, deployment("web", ports=[{"containerPort": 10000 + number} for number in range(count)])])


@dimension(300)
def misspelt_names(count: int) -> Files:
    def app(name: str) -> list[Object]:
        ingress = resource("networking.k8s.io/v1", "Ingress", name, spec={"rules": [{"host": "example.com"}]})
        ingress["metadata"]["annotations"] = {"traefik.ingress.kubernetes.io/router.middlewares": f"default-lgin-{name}@kubernetescrd"}
        reader = deployment(name, envFrom=[{"configMapRef": {"name": f"setings-{name}", "optional": True}}])
        return [ingress, resource("traefik.io/v1alpha1", "Middleware", f"login-{name}"), reader, config_map(f"settings-{name}")]
    return cluster(each for name in names(count) for each in app(name))


@dimension(300)
def namespaces_and_classes(count: int) -> Files:
    def ingress(name: str) -> Object:
        return resource("networking.k8s.io/v1", "Ingress", name, name, spec={"ingressClassName": name, "rules": [{"host": "example.com"}]})
    claims = (resource("v1", "PersistentVolumeClaim", name, name, spec={"storageClassName": name}) for name in names(count))
    return overlay([*map(ingress, names(count)), *claims])


@dimension(300)
def routes(count: int) -> Files:
    def route(name: str) -> Object:
        rules = [{"backendRefs": [{"name": name, "port": 80}]}]
        return resource(GATEWAY, "HTTPRoute", name, spec={"parentRefs": [{"name": "edge"}], "hostnames": [f"{name}.example.com"], "rules": rules})
    gateway = resource(GATEWAY, "Gateway", "edge", spec={"gatewayClassName": "cilium", "listeners": [{"name": "http", "port": 80, "protocol": "HTTP"}]})
    return cluster([gateway, *(make(name) for name in names(count) for make in (deployment, service, route))])


@dimension(300)
def missing_objects(count: int) -> Files:
    readers = (deployment(name, envFrom=[{"configMapRef": {"name": f"gone-{name}"}}]) for name in names(count))
    return cluster([*readers, *(config_map(f"here-{name}") for name in names(count))])


@dimension(400, "lint --fix --dry-run")
def fixes(count: int) -> Files:
    return {"manifests/all.yaml": documents(deployment(name, imagePullPolcy="Always") for name in names(count))}


@dimension(500, "lint --no-group", "_text")
@dimension(500, "lint --no-group --format=json", "_json")
@dimension(500, "lint --no-group --format=sarif", "_sarif")
@dimension(500, "lint --no-group --format=github", "_github")
@dimension(500, "lint --no-group --format=junit", "_junit")
def findings_on_one_line(count: int) -> Files:
    items = [deployment(name, imagePullPolcy="Always") for name in names(count)]
    return {"manifests/all.json": json.dumps({"apiVersion": "v1", "kind": "List", "items": items})}


@dimension(1000)
def suppressions(count: int) -> Files:
    text = documents(deployment(name, unknown="x") for name in names(count))
    return {"manifests/all.yaml": text.replace('unknown: "x"', 'unknown: "x"  # seaworthy: ignore[schema/unknown-field, no/such-rule]')}


@dimension(10)
def large_crds(count: int) -> Files:
    def definition(name: str) -> Object:
        fields = {field: {"type": "string", "description": "words " * 30} for field in names(1200)}
        version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": {"type": "object", "properties": fields}}}
        spec = {"group": "example.com", "scope": "Cluster", "names": {"kind": name.title(), "plural": f"{name}s"}, "versions": [version]}
        return resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{name}s.example.com", None, spec=spec)
    return cluster(map(definition, names(count)))
