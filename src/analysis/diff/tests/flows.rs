use insta::assert_snapshot;

use super::{diff, edited, printed};

const SHOP: &str = "\
#- shop/all.yaml
{apiVersion: v1, kind: Pod, metadata: {name: web, labels: {app: web}}, spec: {containers: [{name: a}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: client}, spec: {containers: [{name: a, args: ['http://web']}]}}
---
{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: in}, spec: {ingress: [{ports: [{port: 80}]}]}}
";

#[test]
fn a_policy_closes_a_flow_and_opens_it_again() {
    let closed = edited(SHOP, &[("{ports: [{port: 80}]}]", "{ports: [{port: 81}]}]")]);
    assert_snapshot!(printed(&diff(SHOP, &closed)), @r"
    target shop: manifests, 4 -> 4 objects
      ~ NetworkPolicy in (networking.k8s.io/v1)
          - spec.ingress[0].ports[port=80]: {port: 80}
          + spec.ingress[0].ports[port=81]: {port: 81}

    flows in shop
      - Pod client to Pod web on port 80 is now dropped: NetworkPolicy in allows it only on port 81

    Since main (0123456789): 0 added, 0 removed, 1 changed in 1 of 1 target; 0 rights gained, 0 lost; 0 flows opened, 1 closed; 0 hazards
    ");
    assert!(printed(&diff(&closed, SHOP)).contains("+ Pod client to Pod web on port 80 is now allowed"));
}

#[test]
fn a_setting_brings_a_flow_or_takes_it_away() {
    let without = edited(SHOP, &[("'http://web'", "")]);
    assert!(printed(&diff(&without, SHOP)).contains("+ Pod client to Pod web on port 80 is new"));
    assert!(printed(&diff(SHOP, &without)).contains("- Pod client to Pod web on port 80 is no longer asked for"));
}
