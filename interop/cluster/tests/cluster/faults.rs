//! What is absent: a broker, a group, a partition's leader, a transaction's end, records.

use std::net::TcpListener;
use std::thread;
use std::time::{Duration, Instant};

use harness::{Client, Cluster, ClusterBuilder, Group, Member, wait_for};
use serde_json::{Value, json};

use crate::command::{run, show};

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
        run(cluster.address(), &arguments).is_refused_with("\"clasic\": there is no such group");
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

pub fn with_quick_retention(builder: ClusterBuilder) -> ClusterBuilder {
    (builder.setting("log.retention.check.interval.ms", "500"))
        .setting("log.initial.task.delay.ms", "0")
}

/// Checks one group, whose members commit after every poll.
fn check(cluster: &Cluster, group: &str) -> Value {
    let arguments = format!("check --group {group} --apart 12s --commit-interval 1s --format json");
    run(cluster.address(), &arguments).printed()["groups"][0].clone()
}

pub fn an_open_transaction_is_found(cluster: &Cluster) {
    let mut group = Group::new(cluster, "careful", &[("payments", 2)]);
    group.start(
        &Member::new("java", Client::Java, "range").with("isolation.level", "read_committed"),
    );
    cluster.produce("payments", 0, 5);
    let opened = Instant::now();
    cluster.open_transaction("payments");
    let written = Instant::now();
    cluster.produce("payments", 0, 500);
    wait_for("the member to reach the transaction", || {
        let committed = cluster.committed("careful");
        (committed == 5).then_some(()).ok_or(committed.to_string())
    });
    let least = written.elapsed().as_secs_f64() + 12.0;
    // The member shows on its other partition that it is at work.
    let checked = thread::scope(|scope| {
        let checking = scope.spawn(|| check(cluster, "careful"));
        while !checking.is_finished() {
            cluster.produce("payments", 1, 5);
            thread::sleep(Duration::from_millis(200));
        }
        checking.join().unwrap()
    });
    assert_eq!(
        json!([checked["status"], checked["cause"]]),
        json!(["failing", "open_transaction"])
    );
    let behind = checked["behind_seconds"].as_f64().unwrap();
    assert!(
        (least - 2.0..opened.elapsed().as_secs_f64() + 2.0).contains(&behind),
        "{checked}"
    );
}

pub fn records_lost_to_retention_are_found(cluster: &Cluster) {
    let mut group = Group::new(cluster, "late", &[("fleeting", 1)]);
    group.start(
        &Member::new("go", Client::FranzGo, "range").with_session_timeout(Duration::from_secs(300)),
    );
    cluster.produce("fleeting", 0, 4);
    wait_for("the member to commit", || {
        let committed = cluster.committed("late");
        (committed == 4).then_some(()).ok_or(committed.to_string())
    });
    group.signal("go", "STOP");
    cluster.produce("fleeting", 0, 96);
    cluster.retain("fleeting", Duration::from_millis(1));
    wait_for("retention to delete the records", || {
        let offsets = show(cluster.address(), "late")["looks"][0]["offsets"]["fleeting"].clone();
        (offsets["start"][0] == 100)
            .then_some(())
            .ok_or(offsets.to_string())
    });
    cluster.retain("fleeting", Duration::from_secs(3600));
    cluster.produce("fleeting", 0, 50);
    let checked = check(cluster, "late");
    assert_eq!(
        json!([checked["status"], checked["cause"]]),
        json!(["failing", "data_loss"])
    );
    group.signal("go", "CONT");
}
