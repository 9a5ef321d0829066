//! Three stock brokers in three racks assign KIP-848 groups with the jar's plug-ins.

use std::fs;

use harness::{Broker, Client, Cluster, Group, Member, Owners, java, output_of, wait_for};

use crate::classic::load;
use crate::failures::{FAULTS, class_of};
use crate::programs::build;

/// Partition n has its one replica on broker n % 3 + 1, so each rack holds four.
const PARTITIONS: i32 = 12;

fn cluster(assignors: &[String]) -> Cluster {
    build();
    Cluster::builder()
        .setting("group.consumer.assignors", &assignors.join(","))
        .setting("group.consumer.heartbeat.interval.ms", "500")
        .setting("group.consumer.min.heartbeat.interval.ms", "500")
        .setting("group.consumer.min.session.timeout.ms", "10000")
        // The machine that runs these tests is busy, and the brokers' JVMs are slow ones.
        .setting("assignor.deadline.ms", "60000")
        .start()
}

fn plugin(name: &str) -> String {
    format!("assignor.kafka.broker.{name}")
}

/// A group on topics of its own, which are named after it and end in these suffixes.
fn group<'a>(cluster: &'a Cluster, name: &str, suffixes: &[&str]) -> Group<'a> {
    let replicas = Vec::from_iter((0..PARTITIONS).map(|partition| [partition % 3 + 1]));
    let topics = Vec::from_iter(suffixes.iter().map(|suffix| format!("{name}{suffix}")));
    for topic in &topics {
        cluster.create_topic_on(
            topic,
            &Vec::from_iter(replicas.iter().map(|brokers| &brokers[..])),
        );
    }
    let topics = Vec::from_iter(topics.iter().map(|topic| (&**topic, PARTITIONS)));
    Group::on_existing(cluster, name, &topics)
}

/// A member's name starts with its rack. franz-go asks for `uniform` whatever it is told to.
fn member(name: &str, client: Client, assignor: &str) -> Member {
    let member = Member::kip848(name, client).with("client.rack", &name[..1]);
    match client {
        Client::FranzGo => member,
        _ => member.with("group.remote.assignor", assignor),
    }
}

fn local(owners: &Owners) -> usize {
    let is_local =
        |partition: i32, owner: &str| owner.starts_with(Cluster::rack(partition % 3 + 1));
    owners
        .iter()
        .filter(|((_, partition), owner)| is_local(*partition, owner))
        .count()
}

fn moved(before: &Owners, after: &Owners) -> usize {
    after
        .iter()
        .filter(|(partition, owner)| before[partition] != **owner)
        .count()
}

/// Waits for the group to settle, and checks that its loads differ by one at most.
fn settle_evenly(group: &mut Group<'_>) -> Owners {
    let owners = group.settle();
    let loads = Vec::from_iter(group.running().map(|name| load(&owners, name)));
    assert!(
        loads.iter().max().unwrap() - loads.iter().min().unwrap() <= 1,
        "{owners:?}"
    );
    owners
}

/// Adds a record to each of these partitions of the group's topic, and waits for their commits.
fn consumes(cluster: &Cluster, name: &str, partitions: impl Iterator<Item = i32>) {
    let mut expected = cluster.committed(name);
    for partition in partitions {
        cluster.produce(name, partition, 1);
        expected += 1;
    }
    wait_for(&format!("{name} to consume"), || {
        match cluster.committed(name) {
            committed if committed == expected => Ok(()),
            committed => Err(format!("{committed} of {expected} are committed")),
        }
    });
}

/// Plays a start, two joins, a leave and a kill. Returns for each how many partitions are in their
/// member's rack and how many moved. `Group::settle` fails if a partition is ever held twice.
fn churn<'a>(cluster: &'a Cluster, name: &str, assignor: &str) -> (Group<'a>, Vec<(usize, usize)>) {
    let mut group = group(cluster, name, &[""]);
    let join = |group: &mut Group<'_>, name, client| group.start(&member(name, client, assignor));
    join(&mut group, "a1", Client::Java);
    join(&mut group, "b1", Client::Librdkafka);
    join(&mut group, "c1", Client::FranzGo);
    let mut states = vec![settle_evenly(&mut group)];
    join(&mut group, "a2", Client::Librdkafka);
    states.push(settle_evenly(&mut group));
    join(&mut group, "b2", Client::Java);
    states.push(settle_evenly(&mut group));
    consumes(cluster, name, 0..PARTITIONS);
    group.leave("a1");
    states.push(settle_evenly(&mut group));
    cluster.configure_group(name, "consumer.session.timeout.ms", "10000");
    consumes(cluster, name, 0..PARTITIONS);
    group.kill("b2");
    states.push(settle_evenly(&mut group));
    cluster.configure_group(name, "consumer.session.timeout.ms", "45000");

    let mut figures = vec![(local(&states[0]), 0)];
    figures.extend(
        states
            .windows(2)
            .map(|pair| (local(&pair[1]), moved(&pair[0], &pair[1]))),
    );
    println!("{assignor}: (local, moved) is {figures:?}");
    (group, figures)
}

/// Worked by hand. With a2, racks b and c have room for three of their four partitions, and a2
/// takes three. With b2 only c1 is too small, and b2 takes b's two spare ones. Without a1, a2 trades
/// its partition in c for one in a, and rack a is one short too. Without b2, its three partitions
/// and the foreign one of b1 go home.
const BEST: [(usize, usize); 5] = [(12, 0), (10, 3), (11, 2), (10, 4), (12, 4)];

/// Returns how many pairs of partitions move in a join and in a leave. They must stay together.
fn pairs_moved(cluster: &Cluster, assignor: &str) -> [usize; 2] {
    let mut group = group(cluster, assignor, &["-left", "-right"]);
    let member =
        |name, client| Member::kip848(name, client).with("group.remote.assignor", assignor);
    for name in ["p", "q", "r"] {
        group.start(&member(name, Client::Librdkafka));
    }
    let mut states = vec![settle_evenly(&mut group)];
    group.start(&member("s", Client::Java));
    states.push(settle_evenly(&mut group));
    group.leave("q");
    states.push(settle_evenly(&mut group));
    for owners in &states {
        let in_order = Vec::from_iter(owners.values());
        assert_eq!(in_order[..12], in_order[12..], "{assignor}");
    }
    let pairs = [0, 1].map(|step| moved(&states[step], &states[step + 1]) / 2);
    println!("{assignor}: a join and a leave move {pairs:?} pairs");
    pairs
}

fn keeps_consuming(cluster: &Cluster, fault: &str, reason: &str) {
    let name = fault.to_lowercase();
    let mut group = group(cluster, &name, &[""]);
    group.start(&member("a1", Client::Java, &name));
    group.start(&member("b1", Client::Librdkafka, &name));
    settle_evenly(&mut group);
    consumes(cluster, &name, 0..PARTITIONS);
    let log = fs::read_to_string(cluster.log_file()).unwrap();
    let opening = format!("The {name} assignor gave a simple assignment");
    assert!(
        log.lines()
            .any(|line| line.contains(&opening) && line.contains(reason)),
        "{fault}"
    );
}

/// The assignor of a KIP-848 group, as the command in docs/jar.md shows it.
fn strategy_of(broker: &Broker, group: &str) -> String {
    let mut tool = java("org.apache.kafka.tools.consumer.group.ConsumerGroupCommand");
    tool.args(["--bootstrap-server", broker.address(), "--group", group]);
    let table = output_of(tool.args(["--describe", "--state"]), b"");
    // The last columns are ASSIGNMENT-STRATEGY, STATE and #MEMBERS.
    let strategy = table.split_whitespace().nth_back(2);
    strategy.expect("a row for the group").to_owned()
}

/// The steps of docs/jar.md, in and out.
#[test]
fn a_group_of_static_members_rolls_back_by_naming_uniform() {
    build();
    let broker = Broker::start();
    let assignors = format!("uniform,range,{}", plugin("Sticky"));
    broker.restart_with("group.consumer.assignors", &assignors);
    let mut group = Group::new(&broker, "back", &[("back", PARTITIONS)]);
    broker.configure_group("back", "consumer.heartbeat.interval.ms", "500");
    let fixed = |name| Member::kip848(name, Client::Java).with_instance_id(name);
    let restart = |group: &mut Group<'_>, member: Member| {
        group.leave("a");
        group.start(&member);
        settle_evenly(group);
        strategy_of(&broker, "back")
    };
    group.start(&fixed("a").with("group.remote.assignor", "sticky"));
    group.start(&fixed("b"));
    settle_evenly(&mut group);
    assert_eq!(strategy_of(&broker, "back"), "sticky", "one vote decides");

    assert_eq!(restart(&mut group, fixed("a")), "sticky", "the vote stays");
    let named = fixed("a").with("group.remote.assignor", "uniform");
    assert_eq!(restart(&mut group, named), "uniform");

    broker.restart_with("group.consumer.assignors", "uniform,range");
    group.start(&fixed("c"));
    assert_eq!(load(&settle_evenly(&mut group), "c"), 4);
    for partition in 0..PARTITIONS {
        broker.produce("back", partition, 1);
    }
    wait_for("the group to consume", || match broker.committed("back") {
        12 => Ok(()),
        committed => Err(format!("{committed} are committed")),
    });
}

/// This is one test, since a cluster is costly and the last step kills a broker.
#[test]
fn stock_brokers_assign_with_the_plugins() {
    let mut assignors = vec!["uniform".into(), "range".into()];
    assignors.extend(["Sticky", "CoPartitioned"].map(plugin));
    assignors.extend(FAULTS.map(|(fault, _)| class_of(fault)));
    let cluster = cluster(&assignors);

    let (ours, kafkas) = (
        pairs_moved(&cluster, "copartitioned"),
        pairs_moved(&cluster, "range"),
    );
    assert_eq!(ours, [3, 3]);
    assert!(kafkas.iter().all(|&pairs| pairs > 3), "{kafkas:?}");
    let faults = if harness::whole_matrix() {
        FAULTS.len()
    } else {
        1
    };
    for (fault, reason) in &FAULTS[..faults] {
        keeps_consuming(&cluster, fault, reason);
    }
    if harness::whole_matrix() {
        churn(&cluster, "blind", "uniform");
    }
    let (mut group, figures) = churn(&cluster, "racked", "sticky");
    assert_eq!(figures, BEST);

    group.start(&member("c2", Client::Java, "sticky"));
    let (before, coordinator) = (settle_evenly(&mut group), cluster.coordinator_of("racked"));
    cluster.kill(coordinator);
    assert_eq!(group.settle(), before);
    group.leave("c2");
    let after = settle_evenly(&mut group);
    assert_eq!((local(&after), moved(&before, &after)), (12, 3));
    let alive = (0..PARTITIONS).filter(|partition| partition % 3 + 1 != coordinator);
    consumes(&cluster, "racked", alive);
}

mod long {
    use super::*;

    #[test]
    fn under_kafkas_names_the_plugins_serve_a_group_of_franz_go_alone() {
        let cluster = cluster(&["StickyAsUniform", "CoPartitionedAsRange"].map(plugin));
        for assignor in ["uniform", "range"] {
            let mut group = group(&cluster, assignor, &["-left", "-right"]);
            for name in ["a1", "b1", "c1"] {
                group.start(
                    &member(name, Client::FranzGo, "").with("group.remote.assignor", assignor),
                );
            }
            assert_eq!(local(&settle_evenly(&mut group)), 24);
        }
    }
}
