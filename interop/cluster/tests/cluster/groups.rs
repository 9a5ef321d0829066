//! Groups of every kind, and what the command reads of them.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::{Duration, Instant};

use harness::Client::{FranzGo, Java, Librdkafka};
use harness::{Action, Cluster, Group, Member, Owners, wait_for};
use serde_json::{Value, json};

use crate::command::{Outcome, command, run, show, timeless};

/// These are the consumer groups, in name order. There is also a share group, `shared`.
pub const NAMES: [&str; 5] = ["classic", "empty", "kip848", "skewed", "static"];

/// The records that wait in each partition of the skewed group once it is frozen.
const BACKLOG: [u32; 4] = [900, 7, 8, 9];

pub struct Groups<'a> {
    cluster: &'a Cluster,
    classic: Group<'a>,
    kip848: Group<'a>,
    fixed: Group<'a>,
    skewed: Group<'a>,
    /// This says who held what in each of those four groups when they had settled.
    owners: [Owners; 4],
    rounds: usize,
}

impl<'a> Groups<'a> {
    pub fn start(cluster: &'a Cluster) -> Self {
        cluster.create_topic("idle", 2);
        cluster.create_topic("queue", 1);
        cluster.start_share_group("shared", "queue");
        // A frozen member stays in its group this long.
        let patient = |name, client, strategy| {
            Member::new(name, client, strategy).with_session_timeout(Duration::from_secs(300))
        };

        let mut classic = Group::new(cluster, "classic", &[("orders", 6), ("refunds", 2)]);
        classic.start(&patient("java", Java, "range").with("client.rack", "a"));
        classic.start(
            &patient("c", Librdkafka, "range")
                .with("client.rack", "b")
                .with("topics", "orders"),
        );
        let mut kip848 = Group::new(cluster, "kip848", &[("parcels", 5)]);
        kip848.start(
            &Member::kip848("c", Librdkafka)
                .with("client.rack", "c")
                .with_instance_id("pod-c"),
        );
        kip848.start(&Member::kip848("go", FranzGo));
        let mut fixed = Group::new(cluster, "static", &[("labels", 4)]);
        let mut skewed = Group::new(cluster, "skewed", &[("clicks", 4)]);
        for name in ["one", "two"] {
            fixed.start(
                &patient(name, FranzGo, "cooperative-sticky")
                    .with_instance_id(&format!("pod-{name}")),
            );
            skewed.start(&patient(name, FranzGo, "range"));
        }
        let owners =
            [&mut classic, &mut kip848, &mut fixed, &mut skewed].map(|group| group.settle());

        (0..2).for_each(|partition| _ = cluster.produce("idle", partition, 4));
        cluster.commit(&["empty".into()], "idle", 2, 4);
        let produced: i64 = (0..4)
            .map(|partition| cluster.produce("clicks", partition, 20))
            .sum();
        wait_for("the skewed group to catch up", || {
            let committed = cluster.committed("skewed");
            (committed == produced)
                .then_some(())
                .ok_or(format!("{committed} of {produced}"))
        });
        let rounds = classic.rounds().len();
        Self {
            cluster,
            classic,
            kip848,
            fixed,
            skewed,
            owners,
            rounds,
        }
    }

    pub fn are_read_as_their_members_logged(&mut self) {
        let read = ["classic", "kip848", "static", "skewed"]
            .map(|name| show(self.cluster.address(), name));
        assert_eq!(read.each_ref().map(owners_in), self.owners);
        let [classic, kip848, fixed, _] = &read;
        let about = |group: &Value| json!([group["protocol"], group["strategy"], group["state"]]);
        assert_eq!(about(classic), json!(["classic", "range", "stable"]));
        assert_eq!(about(kip848), json!(["consumer", "uniform", "stable"]));
        assert_eq!(
            about(fixed),
            json!(["classic", "cooperative-sticky", "stable"])
        );

        let subscriptions = json!({"c": ["orders"], "java": ["orders", "refunds"]});
        assert_eq!(by_client(classic, "topics"), subscriptions);
        assert_eq!(by_client(classic, "rack"), json!({"c": "b", "java": "a"}));
        assert_eq!(
            by_client(classic, "instance_id"),
            json!({"c": null, "java": null})
        );
        assert_eq!(by_client(kip848, "rack"), json!({"c": "c", "go": null}));
        assert_eq!(
            by_client(kip848, "instance_id"),
            json!({"c": "pod-c", "go": null})
        );
        assert_eq!(
            by_client(kip848, "host"),
            json!({"c": "/127.0.0.1", "go": "/127.0.0.1"})
        );
        assert_eq!(by_client(kip848, "target"), by_client(kip848, "owned"));
        assert_eq!(
            by_client(fixed, "instance_id"),
            json!({"one": "pod-one", "two": "pod-two"})
        );
    }

    /// Freezes the skewed group, and produces a backlog after the command's first look.
    pub fn rates_are_those_produced(&mut self) {
        ["one", "two"]
            .iter()
            .for_each(|name| self.skewed.signal(name, "STOP"));
        let mut command = command(
            self.cluster.address(),
            "show --group skewed --apart 8s --format json",
        );
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut notes = BufReader::new(child.stderr.take().unwrap()).lines();
        assert_eq!(
            notes.next().unwrap().unwrap(),
            "note: measuring rates over 8s"
        );
        let ends = Vec::from_iter(
            (0..)
                .zip(BACKLOG)
                .map(|(at, records)| self.cluster.produce("clicks", at, records)),
        );
        let group = Outcome::of(child.wait_with_output().unwrap(), Instant::now()).json();

        let (clicks, seconds) = (
            &group["topics"]["clicks"],
            group["apart_seconds"].as_f64().unwrap(),
        );
        let in_all = |rate: &Value| (rate.as_f64().unwrap() * seconds).round() as u32;
        for (partition, backlog) in BACKLOG.into_iter().enumerate() {
            let is_here =
                |event: &&harness::Event| event.partitions == [("clicks".into(), partition as i32)];
            let events = self.skewed.events().iter().filter(is_here);
            let consumed = events
                .filter(|event| matches!(event.action, Action::Consumed(_)))
                .count();
            let key = partition.to_string();
            assert_eq!(clicks["lag"][&key], ends[partition] - consumed as i64);
            assert_eq!(in_all(&clicks["rates"][partition]), backlog);
            assert_eq!(in_all(&clicks["lag_growth"][&key]), backlog);
        }
        ["one", "two"]
            .iter()
            .for_each(|name| self.skewed.signal(name, "CONT"));
    }

    /// After all that reading, there is no new group, offset or rebalance.
    pub fn were_not_disturbed(&mut self) {
        let all = run(self.cluster.address(), "show --all-groups --format json");
        assert_eq!(
            all.says("not consumer groups: shared (share)")
                .group_names(),
            NAMES
        );
        assert_eq!(self.cluster.committed("empty"), 8);
        assert_eq!(self.classic.rounds().len(), self.rounds);
        let groups = [
            &mut self.classic,
            &mut self.kip848,
            &mut self.fixed,
            &mut self.skewed,
        ];
        assert_eq!(groups.map(|group| group.settle()), self.owners);
    }
}

pub fn racks_are_those_of_the_brokers(cluster: &Cluster) {
    cluster.create_topic_on("placed", &[&[1, 2], &[2, 3], &[3, 1]]);
    (0..3).for_each(|partition| _ = cluster.produce("placed", partition, 10 + partition as u32));
    cluster.commit(&["empty".into()], "placed", 2, 4);
    let placed = json!({
        "partitions": 3,
        "racks": [["a", "b"], ["b", "c"], ["a", "c"]],
        "leader_racks": {"0": "a", "1": "b", "2": "c"},
        "end_offsets": {"0": 10, "1": 11, "2": 12},
        // The group has no offset for the last partition.
        "lag": {"0": 6, "1": 7}
    });
    let expected = json!({
        "group": "empty", "state": "empty", "protocol": "classic", "broker_racks": ["a", "b", "c"],
        "topics": {"placed": placed}, "members": {}
    });
    assert_eq!(timeless(show(cluster.address(), "empty")), expected);
}

/// Each gives the same from the cluster as from the file that `show` saved.
pub fn every_subcommand_reads_the_cluster(cluster: &Cluster) {
    let saved = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(
        &saved,
        run(cluster.address(), "show --all-groups --format json").stdout,
    )
    .unwrap();
    for subcommand in ["show", "check", "assign", "compare"] {
        let arguments = format!("{subcommand} --group classic --format json");
        let mut from_file = harness::live_assignor_command();
        from_file.args(arguments.split(' ')).arg(saved.path());
        let from_file = Outcome::of(from_file.output().unwrap(), Instant::now());
        let both = [run(cluster.address(), &arguments), from_file];
        let [live, saved] = both.map(|outcome| timeless(outcome.printed()));
        assert_eq!(live, saved, "{subcommand}");
    }
    run(cluster.address(), "show").is_refused_with("5 groups; pick one with --group");
}

fn members(group: &Value) -> impl Iterator<Item = (String, &Value)> {
    let members = group["members"].as_object().unwrap().values();
    members.map(|member| (member["client_id"].as_str().unwrap().to_owned(), member))
}

fn by_client(group: &Value, key: &str) -> Value {
    (members(group).map(|(name, member)| (name, member[key].clone()))).collect()
}

fn owners_in(group: &Value) -> Owners {
    let mut owners = Owners::new();
    for (name, member) in members(group) {
        for (topic, partitions) in member["owned"].as_object().unwrap() {
            for partition in partitions.as_array().unwrap() {
                let partition = (topic.clone(), partition.as_i64().unwrap() as i32);
                assert_eq!(owners.insert(partition, name.clone()), None);
            }
        }
    }
    owners
}
