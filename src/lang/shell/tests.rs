//! Each test is a project whose first file is followed. The snapshot lists what it would run.

use insta::assert_snapshot;
use proptest::prelude::*;

use super::{Shell, Stream};
use crate::testing::{ROOT, place, workspace};

fn describe(stream: &Stream) -> String {
    match stream {
        Stream::Unknown => "unknown".to_owned(),
        Stream::Text(text) => format!("{:?}", text.text),
        Stream::File(file) => file.display().to_string(),
        Stream::Output(invocation) => format!("output of {}", invocation.program),
        Stream::Edited(inner) => format!("edited {}", describe(inner)),
        Stream::Joined(parts) => parts.iter().map(describe).collect::<Vec<_>>().join(" + "),
    }
}

fn follow(project: &str) -> String {
    let workspace = workspace(project);
    let root = std::path::Path::new(ROOT);
    let first = project.lines().find_map(|line| line.strip_prefix("#- ")).unwrap();
    let mut shell = Shell::at_root(&workspace);
    shell.run_file(&workspace.files.read(&root.join(first)).unwrap());
    let trace = shell.finish();
    let line = |span| place(&workspace.files, span).split(':').take(2).collect::<Vec<_>>().join(":");
    let invocations = trace.invocations.iter().map(|found| {
        let arguments: Vec<&str> = found.arguments.iter().map(|word| word.text.as_str()).collect();
        let input = if arguments.contains(&"-") { format!(" < {}", describe(&found.input)) } else { String::new() };
        let marks = [(found.is_tolerated, " (tolerated)"), (found.is_guarded, " (guarded)")];
        let marks: String = marks.into_iter().filter(|(is_set, _)| *is_set).map(|(_, mark)| mark).collect();
        format!("{} {} {}{input}{marks}\n", line(found.span), found.program, arguments.join("|"))
    });
    invocations
        .chain(trace.blind_spots.iter().map(|(span, reason)| format!("{} unchecked: {reason}\n", line(*span))))
        .collect()
}

#[test]
fn variables_quotes_and_loops() {
    assert_snapshot!(follow(r#"
#- a.sh
NS=shop; APPS="api web"; flags=(-n "$NS" --timeout 1m)
for app in $APPS; do kubectl get "deploy/${app}" "${flags[@]}"; done
kubectl get 'a b' "$NS x" pre-$OTHER ${NS:-x} ${OTHER:-x} "" svc/{a,b}
image=registry/web:1; kubectl get ${image##*/} "${image%:*}" ${NS^^} $(echo "$NS")
if [ -n "$CI" ]; then NS=other; fi
${KUBECTL:-kubectl} get \
  pods -n $NS 2>/dev/null --all
IFS=, read -ra list <<< "a,b"; for ns in "${list[@]}"; do kubectl get pods -n $ns; done
while read -r name; do kubectl delete pod "$name"; done < list
"#), @"
    a.sh:2 kubectl get|deploy/api|-n|shop|--timeout|1m
    a.sh:2 kubectl get|deploy/web|-n|shop|--timeout|1m
    a.sh:3 kubectl get|a b|shop x|pre-…|shop|…||svc/a|svc/b
    a.sh:4 kubectl get|web:1|registry/web|SHOP|shop
    a.sh:6 kubectl get|pods|-n|…|--all
    a.sh:8 kubectl get|pods|-n|a
    a.sh:8 kubectl get|pods|-n|b
    a.sh:9 kubectl delete|pod|…
    ");
}

#[test]
fn options_that_are_not_known_leave_unknown_what_their_loop_sets() {
    let namespace = |arguments: &str, body: &str| {
        let script = format!("#- a.sh\nset -- {arguments}; ns=default\n{body}\nkubectl get pods -n \"$ns\"\n");
        follow(&script).trim_end().rsplit('|').next().unwrap().to_owned()
    };
    let shifting = "while [ $# -gt 0 ]; do case $1 in -n) ns=$2; shift;; esac; shift; done";
    for body in [shifting, "while getopts n:k: o; do case $o in n) ns=$OPTARG;; esac; done"] {
        assert_eq!(namespace("-n shop", body), "shop");
        assert_eq!(namespace("", body), "default");
        for arguments in ["-n shop $MORE", "\"$FLAG\" shop", "-n $NAME"] {
            assert_eq!(namespace(arguments, body), "…", "{arguments}: {body}");
        }
    }
    assert_eq!(namespace("a", "while [ $# -gt 0 ]; do if ready; then ns=$1; break; fi; shift; done"), "…");
    assert_eq!(namespace("a", "while [ $# -gt 0 ]; do ns=$1; false && shift; done"), "…");
}

#[test]
fn what_is_not_worked_out_is_unknown() {
    for script in [
        "v=1; let v=v+1",
        "declare -l v=A",
        "v=1; set_it() { declare -n r=$1; r=2; }; set_it v",
        "v=(a b); unset 'v[0]'",
        "v=none; for x in a b; do if ready $x; then v=$x; break; fi; done",
        "check() { ready; return $?; }; if check; then v=a; else v=b; fi",
        "check() { ready; return; }; if check; then v=a; else v=b; fi",
        "v=$(printf '%d' 0x1)",
    ] {
        assert_eq!(follow(&format!("#- a.sh\n{script}\nkubectl get \"$v\"\n")), "a.sh:2 kubectl get|…\n", "{script}");
    }
}

#[test]
fn a_failure_that_a_function_tolerates_does_not_reach_its_caller() {
    assert_snapshot!(follow(r#"
#- a.sh
both() { kubectl get a || true; kubectl get b; }
both || exit 1
if ! both; then exit 1; fi
"#), @"
    a.sh:1 kubectl get|a (tolerated)
    a.sh:1 kubectl get|b
    a.sh:1 kubectl get|a (tolerated)
    a.sh:1 kubectl get|b
    ");
}

#[test]
fn a_file_keeps_what_is_not_replaced() {
    assert_snapshot!(follow(r#"
#- a.sh
export A=1 B=2
envsubst '$A' < in.yaml | kubectl apply -f -
echo "c: 3" >> in.yaml
kubectl apply -f - < in.yaml
#- in.yaml
{a: $A, b: $B}
"#), @r#"
    a.sh:2 kubectl apply|-f|- < "{a: 1, b: $B}\n"
    a.sh:4 kubectl apply|-f|- < /project/in.yaml + "c: 3"
    "#);
}

#[test]
fn functions_wrappers_and_other_scripts() {
    assert_snapshot!(follow(r#"
#- deploy.sh
. "$(dirname "$0")/lib/common.sh"
k rollout status deploy/api
retry 3 k get pods
sudo env A=1 timeout 5m helm list
sh -ec 'kubectl get "$1"' sh nodes
(cd lib && ./one.sh jobs)
echo kubectl get nothing; command -v kubectl
kubectl get pods -o name | xargs -r -I{} kubectl label {} a=b
./absent.sh
trap cleanup EXIT
#- lib/common.sh
k() { kubectl -n shop "$@"; }
retry() { local n=$1; shift; until "$@"; do sleep "$n"; done; }
cleanup() { k delete job once; }
unused() { kubectl delete ns shop; }
#- lib/one.sh
#!/usr/bin/env bash
case "$1" in pods) kubectl get pods;; jobs|cronjobs) kubectl get "$1";; *) kubectl get all;; esac
"#), @"
    lib/common.sh:1 kubectl -n|shop|rollout|status|deploy/api
    lib/common.sh:1 kubectl -n|shop|get|pods
    deploy.sh:4 helm list
    deploy.sh:5 kubectl get|nodes
    lib/one.sh:2 kubectl get|jobs
    deploy.sh:8 kubectl get|pods|-o|name
    deploy.sh:8 kubectl label|…|a=b
    lib/common.sh:1 kubectl -n|shop|delete|job|once
    deploy.sh:9 unchecked: the script ./absent.sh is not in the repository
    ");
}

#[test]
fn failures_that_are_tolerated_and_branches_that_are_dead() {
    assert_snapshot!(follow(r#"
#- a.sh
kubectl get a || true
kubectl get b || { echo failed; exit 1; }
if ! kubectl get c; then kubectl create c; fi
if ! kubectl get d; then exit 1; fi
kubectl get e && kubectl get f
if [ "false" = "true" ]; then kubectl get dead; elif [[ a == b || -z x ]]; then kubectl get dead; else kubectl get g; fi
set +e; kubectl get h; set -e
kubectl get i >/dev/null 2>&1 || kubectl create i
[ "a" != "a" ] || exit 0
kubectl get dead
"#), @"
    a.sh:1 kubectl get|a (tolerated)
    a.sh:2 kubectl get|b
    a.sh:3 kubectl get|c (tolerated)
    a.sh:3 kubectl create|c (guarded)
    a.sh:4 kubectl get|d
    a.sh:5 kubectl get|e
    a.sh:5 kubectl get|f
    a.sh:6 kubectl get|g
    a.sh:7 kubectl get|h (tolerated)
    a.sh:8 kubectl get|i (tolerated)
    a.sh:8 kubectl create|i (guarded)
    ");
}

#[test]
fn what_is_piped_in() {
    assert_snapshot!(follow(r#"
#- a.sh
NS=shop
kubectl apply -f - <<EOF
  a: $NS
  b: ${NS}-\$x
EOF
cat <<'EOF' | kubectl apply -f - || true
a: $NS
EOF
kubectl create ns x --dry-run=client -o yaml | kubectl apply -f -
envsubst < app.yaml | kubectl apply -f -
sed s/a/b/ app.yaml | kubectl apply -f -
saved=$(kubectl get secret x -o json); echo "$saved" | jq . | kubectl apply -f -
curl example.com | kubectl apply -f -
kubectl apply -f - -n x <<-EOF
	a: ${NS}
	EOF
kubectl apply -f - <<< "a: b"
kubectl apply -f - < app.yaml
#- app.yaml
namespace: ${NS}
"#), @r#"
    a.sh:2 kubectl apply|-f|- < "  a: shop\n  b: shop-$x\n"
    a.sh:6 kubectl apply|-f|- < "a: $NS\n" (tolerated)
    a.sh:9 kubectl create|ns|x|--dry-run=client|-o|yaml
    a.sh:9 kubectl apply|-f|- < output of kubectl
    a.sh:10 kubectl apply|-f|- < "namespace: shop\n"
    a.sh:11 kubectl apply|-f|- < edited /project/app.yaml
    a.sh:12 kubectl get|secret|x|-o|json
    a.sh:12 kubectl apply|-f|- < edited output of kubectl
    a.sh:13 kubectl apply|-f|- < unknown
    a.sh:14 kubectl apply|-f|-|-n|x < "a: shop\n"
    a.sh:17 kubectl apply|-f|- < "a: b"
    a.sh:18 kubectl apply|-f|- < /project/app.yaml
    "#);
}

#[test]
fn workflows_with_matrices_and_composite_actions() {
    assert_snapshot!(follow(r#"
#- .github/workflows/deploy.yml
on: push
env: {APP: api}
jobs:
  deploy:
    strategy:
      matrix:
        ns: [a, b, c]
        exclude: [{ns: c}]
        include: [{ns: b, kind: sts}]
    steps:
      - run: echo "TAG=v1" >> "$GITHUB_ENV"
      - run: kubectl get ${{ matrix.ns }} $APP ${{ env.TAG }} ${{ secrets.X }} ${UNSET:-x}
      - if: matrix.ns == 'b'
        continue-on-error: true
        uses: ./.github/actions/wait
        with: {kind: "${{ matrix.kind }}"}
  other:
    steps:
      - {shell: python, run: "run('kubectl')"}
#- .github/actions/wait/action.yml
inputs: {kind: {}, name: {default: web}}
runs:
  using: composite
  steps:
    - {shell: bash, run: "kubectl wait ${{ inputs.kind }}/${{ inputs.name }}"}
"#), @"
    .github/workflows/deploy.yml:12 kubectl get|a|api|v1|…|x
    .github/workflows/deploy.yml:12 kubectl get|b|api|v1|…|x
    .github/actions/wait/action.yml:5 kubectl wait|sts/web (tolerated)
    .github/workflows/deploy.yml:19 unchecked: it is not a shell script
    ");
}

#[test]
fn gitlab_pipelines() {
    assert_snapshot!(follow(r#"
#- .gitlab-ci.yml
include: [{local: /ci/base.yml}]
variables: {NS: "shop-$STAGE"}
deploy:
  extends: .deploy
  allow_failure: true
  parallel: {matrix: [{STAGE: [test, live]}]}
  script:
    - export APP=api
    - !reference [.wait, script]
#- ci/base.yml
.deploy:
  before_script: [helm list -n $NS]
.wait:
  script: ["kubectl rollout status deploy/$APP -n $NS"]
"#), @"
    ci/base.yml:2 helm list|-n|shop-test (tolerated)
    ci/base.yml:4 kubectl rollout|status|deploy/api|-n|shop-test (tolerated)
    ci/base.yml:2 helm list|-n|shop-live (tolerated)
    ci/base.yml:4 kubectl rollout|status|deploy/api|-n|shop-live (tolerated)
    ");
}

#[test]
fn makefiles() {
    let makefile = "#- Makefile\nKUBECTL ?= kubectl\nNS ?= shop\nAPPS := api web\nK = $(KUBECTL) -n $(NS)\n\
        deploy: check\n\t@for app in $(APPS); do \\\n\t  $(K) rollout restart deploy/$$app; \\\n\tdone\n\
        check:\n\t-$(K) get pods\nlogs-%:\n\t$(K) logs $*\nlive: NS = live\nlive: check\n";
    assert_snapshot!(follow(makefile), @"
    Makefile:10 kubectl -n|…|get|pods (tolerated)
    Makefile:7 kubectl -n|…|rollout|restart|deploy/api
    Makefile:7 kubectl -n|…|rollout|restart|deploy/web
    Makefile:12 kubectl -n|…|logs|…
    Makefile:10 kubectl -n|live|get|pods (tolerated)
    ");
    assert_snapshot!(follow(&format!("#- a.sh\nmake logs-api NS=test\n{makefile}")), @"Makefile:12 kubectl -n|test|logs|api");
}

#[test]
fn scripts_that_never_end_are_cut_short() {
    let deep = format!("#- a.sh\n{}kubectl get pods{}\nkubectl get nodes", "( ".repeat(5000), " )".repeat(5000));
    assert_snapshot!(follow(&deep), @"
    a.sh:2 kubectl get|nodes
    a.sh:1 unchecked: it nests too deeply or runs too long to be followed
    ");
    let wide = "for a in $N; do ".repeat(9) + "x=$x$x.; " + &"done; ".repeat(9);
    assert_snapshot!(follow(&format!("#- a.sh\nx=.; N='1 2 3 4 5 6 7 8 9'\n{wide}")), @"a.sh:2 unchecked: it nests too deeply or runs too long to be followed");
    assert_snapshot!(follow("#- a.sh\nf() { f; f; kubectl get pods; }\nf\n. ./a.sh\n"), @"
    a.sh:1 kubectl get|pods
    a.sh:1 kubectl get|pods
    ");
    assert_snapshot!(follow("#- Makefile\nA = $(A)$(A)\nall: all\n\t$(MAKE) all\n\tkubectl get $(A)\n"), @"Makefile:4 unchecked: it nests too deeply or runs too long to be followed");
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::with_cases(500) })]

    #[test]
    fn any_text_is_followed_to_its_end(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..30)) {
        for name in ["a.sh", "Makefile"] {
            let found = follow(&format!("#- {name}\nall:\n\tkubectl get nodes\nall:\n\t{}", pieces.concat().replace("#- ", "")));
            prop_assert!(found.contains("kubectl") || found.contains("unchecked"), "{found}");
        }
    }
}

const PIECES: &[&str] = &[
    "kubectl ",
    "a",
    "é",
    " ",
    "\n",
    "\t",
    "$",
    "${",
    "}",
    "$(",
    ")",
    "(",
    "{ ",
    "\"",
    "'",
    "`",
    "\\",
    "<<E\n",
    "\nE\n",
    "|",
    "||",
    "&&",
    ";",
    "=",
    ":-",
    "#",
    "%",
    "/",
    "[",
    "]",
    "@",
    "*",
    "if ",
    "then ",
    "fi",
    "for a in ",
    "do ",
    "done",
    "case ",
    "in ",
    "a() ",
    "sh -c ",
    "eval ",
    "xargs ",
    "shift",
    ">",
    "<",
    "-",
    "cp ",
    ",",
];
