//! The whole matrix.

use std::fs;
use std::time::Duration;

use harness::Client::{self, FranzGo, Java, Librdkafka};
use harness::Cluster;
use steer::Protocol::{Classic, Kip848};
use steer::{Balancer, Load, Protocol, Setup, Stage};

use crate::checks::{self, Mishap, keeps_up_through, move_to};
use crate::{ASSIGNORS, COOPERATIVE, Case, RANGE, ROUND_ROBIN, case, run, setup, start_broker};

/// Every strategy with dynamic or static members. franz-go cannot be steered under KIP-848.
fn setups(client: Client, is_static: bool, load: Load) -> impl Iterator<Item = Setup> {
    let protocols = [COOPERATIVE, RANGE, ROUND_ROBIN, Kip848].into_iter();
    let protocols = protocols.filter(move |&protocol| (client, protocol) != (FranzGo, Kip848));
    protocols.map(move |protocol| Setup {
        client,
        protocol,
        is_static,
        load,
    })
}

fn loads(client: Client, is_static: bool) -> impl Iterator<Item = Case<'static>> {
    let all = [Load::Skew, Load::Cost, Load::SlowPod].into_iter();
    let all = all.flat_map(move |load| setups(client, is_static, load));
    all.map(|setup| case("keeps-up", setup, checks::comes_to_keep_up))
}

#[test]
fn groups_come_to_keep_up() {
    let of = |is_static| [Librdkafka, FranzGo, Java].map(|client| loads(client, is_static));
    run([false, true].into_iter().flat_map(of).flatten());
}

#[test]
fn healthy_groups_are_left_alone() {
    let all = [Librdkafka, FranzGo, Java].into_iter().flat_map(|client| {
        [false, true]
            .into_iter()
            .flat_map(move |is_static| setups(client, is_static, Load::Healthy))
    });
    run(all.map(|setup| case("healthy", setup, checks::is_left_alone)));
}

/// Each event is logged at one step: as it joins, as it holds a take-over's round, as it has sent
/// an assignment, and as it starts a round of its own.
fn mishaps(
    client: Client,
    protocol: Protocol,
    events: &'static [&str],
) -> impl Iterator<Item = Case<'static>> {
    let all = [
        Mishap::Kill,
        Mishap::Freeze,
        Mishap::Crash,
        Mishap::Restart,
        Mishap::SecondCopy,
    ];
    all.into_iter().flat_map(move |mishap| {
        events.iter().map(move |event| {
            let check = move |stage: &mut Stage<'_>| checks::survives(stage, mishap, event);
            case(
                &format!("{mishap:?}-at-{event}"),
                setup(client, protocol, Load::Skew),
                check,
            )
        })
    })
}

const CLASSIC_STEPS: &[&str] = &["can_steer", "taking_over", "assigned"];

#[test]
fn groups_survive_mishaps() {
    run([
        mishaps(Librdkafka, COOPERATIVE, CLASSIC_STEPS),
        mishaps(Librdkafka, Kip848, &["can_steer", "moving"]),
        mishaps(FranzGo, RANGE, CLASSIC_STEPS),
        mishaps(Librdkafka, RANGE, &["moving"]),
        mishaps(Librdkafka, COOPERATIVE, &["moving"]),
    ]
    .into_iter()
    .flatten());
}

#[test]
fn groups_go_through_their_own_changes() {
    let mut cases = Vec::new();
    for (client, protocol) in [
        (Librdkafka, COOPERATIVE),
        (FranzGo, RANGE),
        (Librdkafka, Kip848),
    ] {
        let slow = setup(client, protocol, Load::SlowPod);
        let skewed = setup(client, protocol, Load::Skew);
        cases.extend([
            case("in-line", slow, checks::is_fixed_after_a_deploy),
            case("deploy", skewed, |stage| {
                keeps_up_through(stage, |stage| stage.roll())
            }),
            case(
                "deploy",
                Setup {
                    is_static: true,
                    ..skewed
                },
                |stage| keeps_up_through(stage, |stage| stage.roll()),
            ),
            case("growth", skewed, |stage| {
                keeps_up_through(stage, |stage| stage.grow())
            }),
            case(
                "copies",
                setup(client, protocol, Load::Healthy),
                checks::is_handed_from_copy_to_copy,
            ),
        ]);
    }
    let java_default = Classic("range,cooperative-sticky");
    for (name, client, from, to) in [
        ("to-cooperative", Java, java_default, COOPERATIVE),
        ("to-kip848", Java, COOPERATIVE, Kip848),
        ("to-kip848", Librdkafka, RANGE, Kip848),
        ("to-classic", Librdkafka, Kip848, COOPERATIVE),
    ] {
        let check =
            move |stage: &mut Stage<'_>| keeps_up_through(stage, |stage| move_to(stage, to));
        cases.push(case(name, setup(client, from, Load::Skew), check));
    }
    run(cases);
}

#[test]
fn a_restarted_broker_is_ridden_out() {
    let broker = &start_broker();
    let mut stages = [
        ("cooperative", COOPERATIVE),
        ("range", RANGE),
        ("kip848", Kip848),
    ]
    .map(|(name, protocol)| Stage::start(broker, name, setup(Librdkafka, protocol, Load::Skew)));
    let mut balancer = stages[0].balancer(&["--take-over", "--group=range", "--group=kip848"]);
    for _ in &stages {
        balancer.wait_for("steering");
    }
    let started = harness::now();
    broker.restart_with("group.consumer.assignors", ASSIGNORS);
    recover(&mut stages, &mut balancer, started);
}

/// Every group must come to keep up, with every record read and no partition held twice.
fn recover(stages: &mut [Stage<'_>], balancer: &mut Balancer, since: Duration) {
    for stage in &mut *stages {
        stage.catch_up();
        let pause = stage.longest_pause(since);
        println!("ok {:?}: longest pause {pause:.1?}", stage.setup.protocol);
    }
    let lost = balancer.count("dropped") + balancer.count("left");
    println!("lost its place {lost} times");
    stages.iter_mut().for_each(Stage::finish);
}

#[test]
fn a_new_password_and_a_lost_coordinator_are_ridden_out() {
    jar::install();
    let cluster = &Cluster::builder()
        .secured()
        .setting("group.consumer.assignors", ASSIGNORS)
        .setting("offsets.topic.num.partitions", "3")
        .setting("connections.max.reauth.ms", "5000")
        .start();
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("client.properties");
    let set_password = |password: &str| {
        cluster.add_user("steer", password);
        let settings = format!(
            "security.protocol=SASL_SSL\nssl.truststore.type=PEM\nssl.truststore.location={}\n\
             sasl.mechanism=SCRAM-SHA-256\nsasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule \
             required username=\"steer\" password=\"{password}\";\n",
            cluster.certificate().display()
        );
        fs::write(&file, settings).unwrap();
    };
    set_password("first");
    // Broker 1 is the members' only bootstrap server, so another is the one to lose.
    let names = Vec::from_iter((0..9).map(|number| format!("group-{number}")));
    // A group must exist before a broker says who coordinates it.
    cluster.create_topic("earlier", 1);
    cluster.commit(&names, "earlier", 1, 0);
    let mut names = names
        .iter()
        .filter(|name| cluster.coordinator_of(name) == 2);
    // The coordinator may die in a rebalance. librdkafka 2.16 then may never ask again for its new
    // partitions' commits, whoever leads, and so it is tested with the restarted broker instead.
    let mut stages =
        [(FranzGo, COOPERATIVE), (Java, RANGE), (Java, Kip848)].map(|(client, protocol)| {
            Stage::start(
                cluster,
                names.next().unwrap(),
                setup(client, protocol, Load::Skew),
            )
        });
    let config = format!("--command-config={}", file.display());
    let others = [1, 2].map(|index| format!("--group={}", stages[index].name));
    let options = ["--take-over", &config, &others[0], &others[1]];
    let mut balancer = Balancer::start(cluster.secure_address(), &stages[0].name, &options);
    balancer.wait_for("can_steer");
    set_password("second");
    for _ in &stages {
        balancer.wait_for("steering");
    }

    let started = harness::now();
    cluster.kill(2);
    recover(&mut stages, &mut balancer, started);

    cluster.deny("steer", "topic", &format!("{}-orders", stages[0].name));
    while !balancer.wait_for("left").contains("may not DESCRIBE") {}
}
