//! What is absent: a broker, a group, a partition's leader.

use std::net::TcpListener;
use std::time::Duration;

use harness::{Cluster, wait_for};
use serde_json::json;

use crate::command::run;

#[test]
fn an_address_with_no_broker_is_an_error_within_the_timeout() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = silent.local_addr().unwrap().to_string();
    let outcome = run(&address, "check --timeout 2s");
    outcome.is_refused_with("no answer within 2s");
    assert!(outcome.took >= Duration::from_secs(2));
    drop(silent);
    run(&address, "check").is_refused_with("no broker can be reached");
}

pub fn a_missing_group_is_named(cluster: &Cluster) {
    for options in ["", " --apart 1h"] {
        let arguments = format!("check --group clasic{options}");
        run(cluster.address(), &arguments).is_refused_with("no group \"clasic\"");
    }
    run(cluster.address(), "show --group shared").is_refused_with("is a share group");
}

pub fn a_leaderless_partition_costs_only_itself(cluster: &Cluster) {
    cluster.create_topic_on("fragile", &[&[1], &[3]]);
    (0..2).for_each(|partition| _ = cluster.produce("fragile", partition, 9));
    cluster.commit(&["fragile".into()], "fragile", 2, 4);
    cluster.kill(3);
    let outcome = wait_for("every broker to know", || {
        let outcome = run(
            cluster.address(),
            "show --group fragile --format json --timeout 10s",
        );
        let knows = outcome.stderr.contains("no leader");
        if knows {
            Ok(outcome)
        } else {
            Err(outcome.stderr)
        }
    });
    outcome.says("warning: the lag of fragile[1] is unknown");
    let topic = &outcome.json()["topics"]["fragile"];
    assert_eq!(
        (&topic["partitions"], &topic["lag"]),
        (&json!(2), &json!({"0": 5}))
    );
}
