//! The `refs/` rules, and what the model takes to exist.

mod common;

use std::process::Command;

use common::marked::assert_marked;

const RULES: &[&str] = &["refs/", "settings/missing-key"];

#[test]
fn each_kind_of_reference() {
    assert_marked("refs/references.txt", RULES);
}

#[test]
fn selectors_ports_and_hosts() {
    assert_marked("refs/selectors.txt", RULES);
}

#[test]
fn what_is_made_at_run_time() {
    assert_marked("refs/made.txt", RULES);
}

#[test]
fn pinned_addresses_and_accounts() {
    assert_marked("refs/server.txt", &["refs/", "schema/rejected"]);
}

#[test]
#[ignore = "needs kube-apiserver"]
fn the_server_refuses_what_is_marked_and_nothing_else() {
    let fixture = common::read("refs/server.txt");
    let (_, objects) = fixture.split_once("#- apps/all.yaml\n").unwrap();
    let objects: Vec<&str> = objects.split("---\n").collect();
    let script =
        r#"for object; do printf %s "$object" | kubectl create -f - >&2 && echo accepted || echo refused; done"#;
    let output = Command::new("tools/with-apiserver").args(["sh", "-c", script, "sh"]).args(&objects).output().unwrap();
    let expected: String =
        objects.iter().map(|object| if object.contains("# <- ") { "refused\n" } else { "accepted\n" }).collect();
    assert_eq!(String::from_utf8_lossy(&output.stdout), expected, "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn claims_that_do_not_fit_their_volumes() {
    assert_marked("refs/claims.txt", &["refs/unbound-claim"]);
}

#[test]
#[ignore = "needs kube-apiserver and kube-controller-manager"]
fn the_controller_binds_the_claims_that_are_not_marked() {
    let fixture = common::read("refs/claims.txt");
    let (_, objects) = fixture.split_once("#- apps/all.yaml\n").unwrap();
    let claims = objects.lines().filter(|line| line.contains("kind: PersistentVolumeClaim"));
    let name_of = |claim: &str| claim.split_once("name: ").unwrap().1.split(',').next().unwrap().to_owned();
    let mut bound: Vec<String> = claims.filter(|claim| !claim.contains("# <- ")).map(name_of).collect();
    bound.sort();
    // The first volume and its claim are bound before the rest is made, since a second claim could win that volume.
    // The two are made once more at the end, so that the controller has had time for all others.
    let script = r#"
        kube-controller-manager --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port=0 \
          --controllers=persistentvolume-binder-controller --pvclaimbinder-sync-period=1s >/dev/null 2>&1 &
        trap "kill $!" EXIT
        objects=$1
        shift
        first=$(printf %s "$objects" | grep 'metadata: {name: fits' | sed '1a ---')
        printf %s "$first" | kubectl create -f - >&2
        kubectl wait --timeout=60s --for=jsonpath={.status.phase}=Bound pvc fits >&2
        printf %s "$objects" | grep -v 'metadata: {name: fits' | kubectl create -f - >&2
        kubectl wait --timeout=60s --for=jsonpath={.status.phase}=Bound pvc "$@" >&2
        printf %s "$first" | sed s/fits/last/g | kubectl create -f - >&2
        kubectl wait --timeout=60s --for=jsonpath={.status.phase}=Bound pvc last >&2
        kubectl get pvc --no-headers | awk '$2 == "Bound" && $1 != "last" { print $1 }'"#;
    let mut server = Command::new("tools/with-apiserver");
    let output = server.args(["sh", "-ec", script, "sh", objects]).args(&bound).output().unwrap();
    let said = String::from_utf8_lossy(&output.stdout);
    assert_eq!(said.lines().collect::<Vec<_>>(), bound, "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn what_the_server_takes_may_still_never_start() {
    common::marked::assert_marked("schemas/kubelet.txt", &["schema/cannot-start", "build/stalled"]);
}
