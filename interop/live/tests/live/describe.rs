//! `assignor show` on what `kafka-consumer-groups` prints about a live group.
//!
//! Each view is left in `interop/target/tmp/describe`, from where samples can be refreshed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use harness::Client::{FranzGo, Java, Librdkafka, Ours};
use harness::{Broker, Group, Member, Owners, PATIENCE, Partition};
use harness::{assignor_command, interop_dir, java, output_of, replay, wait_for};
use serde_json::Value;

use crate::stage::held_by;

type Lags = BTreeMap<Partition, i64>;

/// How long members may stay frozen while they are described: the most that librdkafka allows by
/// default.
const FROZEN: Duration = Duration::from_secs(300);

#[test]
fn every_view_of_a_mixed_group() {
    let broker = Broker::shared();
    let mut group = Group::new(broker, "billing", &[("orders", 12), ("refunds", 4)]);
    let member = |name, client| Member::new(name, client, "range").with_session_timeout(FROZEN);
    // Ours leads, since librdkafka would put the static member elsewhere in the order.
    group.start(&member("billing-rust", Ours));
    group.settle();
    group.start(&member("billing-go", FranzGo));
    group.start(&member("billing-java", Java).with_instance_id("billing-java"));
    group.start(&member("billing-rdkafka", Librdkafka));
    let owners = group.settle();
    let lags = fall_behind(&mut group, "billing");

    let offsets = capture("billing", "offsets", &[]);
    let offsets_verbose = capture("billing", "offsets-verbose", &["--offsets", "--verbose"]);
    let counts = capture("billing", "members", &["--members"]);
    let members = capture("billing", "members-verbose", &["--members", "--verbose"]);
    let state = capture("billing", "state", &["--state"]);
    let state_verbose = capture("billing", "state-verbose", &["--state", "--verbose"]);

    // The sample is an earlier capture of this same group.
    let sample = interop_dir().join("../samples/billing.txt");
    for view in [&offsets, &offsets_verbose, &sample] {
        let shown = show(&[view]).unwrap();
        assert_eq!(owners_in(&shown), owners);
        assert_eq!(lags_in(&shown), lags);
    }
    let shown = show(&[&members]).unwrap();
    assert_eq!(owners_in(&shown), owners);
    assert_eq!(instance_ids_in(&shown), ["billing-java"]);

    // These name no partitions. Alone each gets advice, and beside the others it adds what it has.
    assert!(show(&[&counts]).unwrap_err().contains("--verbose"));
    for view in [&state, &state_verbose] {
        assert!(show(&[view]).unwrap_err().contains("add the output"));
    }
    let all = [
        &offsets,
        &offsets_verbose,
        &counts,
        &members,
        &state,
        &state_verbose,
    ];
    let shown = show(&all).unwrap();
    assert_eq!((owners_in(&shown), lags_in(&shown)), (owners, lags));
    assert_eq!(instance_ids_in(&shown), ["billing-java"]);
    assert_eq!(shown["strategy"], "range");
    assert_eq!(shown["protocol"], "classic");
    assert_eq!(shown["state"], "stable");
    assert_eq!(entries(&shown["members"]).count(), 4);
}

#[test]
fn a_group_whose_broker_assigns() {
    let mut group = Group::new(
        Broker::shared(),
        "shipping",
        &[("parcels", 5), ("labels", 3)],
    );
    for name in ["shipping-a", "shipping-b"] {
        let member = Member::new(name, Java, "")
            .with("group.protocol", "consumer")
            .without("partition.assignment.strategy")
            .without("session.timeout.ms")
            .without("heartbeat.interval.ms");
        group.start(&member);
    }
    // KIP-848 has no rounds to wait for.
    let owners = wait_for("an even split", || {
        let owners = replay(group.events())?;
        let first = owners.values().filter(|owner| *owner == "shipping-a");
        let even = (first.count(), owners.len()) == (4, 8);
        even.then_some(owners).ok_or("not yet".into())
    });

    let members = capture("shipping", "members-verbose", &["--members", "--verbose"]);
    let state = capture("shipping", "state-verbose", &["--state", "--verbose"]);
    let shown = show(&[&members, &state]).unwrap();
    assert_eq!(shown["protocol"], "consumer");
    // Under KIP-848 a member's id does not hold its name, so only the shares can be compared.
    assert_eq!(shares(&owners_in(&shown)), shares(&owners));
}

/// Lets the group read and commit some records, freezes it, and produces more.
fn fall_behind(group: &mut Group, name: &str) -> Lags {
    let broker = Broker::shared();
    let partitions = group.partitions();
    let numbered = || (1..).zip(&partitions);
    let read: i64 = numbered()
        .map(|(n, (topic, p))| broker.produce(topic, *p, 150 + n * 37 % 101))
        .sum();
    wait_for("all records to be committed", || {
        let committed = broker.committed(name);
        (committed == read)
            .then_some(())
            .ok_or(format!("{committed} of {read}"))
    });
    let members: Vec<String> = group.running().map(str::to_owned).collect();
    for member in &members {
        group.signal(member, "STOP");
    }
    let mut lags = Lags::new();
    for (n, partition) in numbered() {
        let lag = if n % 5 == 0 { 0 } else { n * 53 % 97 };
        if lag > 0 {
            broker.produce(&partition.0, partition.1, lag);
        }
        lags.insert(partition.clone(), lag.into());
    }
    lags
}

fn capture(group: &str, view: &str, options: &[&str]) -> PathBuf {
    // This is the class that kafka-consumer-groups.sh starts.
    let mut tool = java("org.apache.kafka.tools.consumer.group.ConsumerGroupCommand");
    tool.args(["--bootstrap-server", Broker::shared().address()]);
    tool.args(["--timeout", &PATIENCE.as_millis().to_string()]);
    tool.args(["--describe", "--group", group]).args(options);
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("describe");
    fs::create_dir_all(&folder).unwrap();
    let path = folder.join(format!("{group}-{view}.txt"));
    fs::write(&path, output_of(&mut tool, b"")).unwrap();
    path
}

/// What `assignor show` makes of these views saved in one file: JSON, or its message.
fn show(views: &[&PathBuf]) -> Result<Value, String> {
    let texts = views.iter().map(|path| fs::read_to_string(path).unwrap());
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, texts.collect::<String>()).unwrap();
    let mut command = assignor_command();
    command.args(["show", "--format", "json"]).arg(file.path());
    let output = command.output().unwrap();
    if !output.status.success() {
        return Err(String::from_utf8(output.stderr).unwrap());
    }
    Ok(serde_json::from_slice(&output.stdout).unwrap())
}

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

/// Owners by name: a classic member's id less its hyphen and UUID.
fn owners_in(shown: &Value) -> Owners {
    let mut owners = Owners::new();
    for (id, member) in entries(&shown["members"]) {
        let name = id.len().checked_sub(37).map_or(&**id, |end| &id[..end]);
        for (topic, partitions) in entries(&member["owned"]) {
            for partition in serde_json::from_value::<Vec<i32>>(partitions.clone()).unwrap() {
                let earlier = owners.insert((topic.clone(), partition), name.to_owned());
                assert_eq!(earlier, None, "{topic}-{partition} has two owners");
            }
        }
    }
    owners
}

fn lags_in(shown: &Value) -> Lags {
    let mut lags = Lags::new();
    for (name, topic) in entries(&shown["topics"]) {
        for (partition, lag) in entries(&topic["lag"]) {
            let partition = partition.parse().unwrap();
            lags.insert((name.clone(), partition), lag.as_i64().unwrap());
        }
    }
    lags
}

fn instance_ids_in(shown: &Value) -> Vec<&str> {
    let members = entries(&shown["members"]);
    let ids = members.filter_map(|(_, member)| member["instance_id"].as_str());
    ids.collect()
}

fn shares(owners: &Owners) -> BTreeSet<BTreeSet<&Partition>> {
    owners.values().map(|name| held_by(owners, name)).collect()
}
