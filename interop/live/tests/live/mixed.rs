//! Every strategy through a join, a clean leave and a kill, under every client's leadership.

use std::collections::BTreeMap;
use std::thread;

use assignor::{Assignment, Topic};
use harness::Client::{self, Barnabas, FranzGo, Java, Librdkafka, Ours};
use harness::{Member, Owners, whole_matrix};

use crate::stage::{SHORT_SESSION, Stage, Step};
use crate::stickiness::{keeps_its_history, reads_on};

#[test]
fn range() {
    play_under("range", &[Ours, Librdkafka]);
}

#[test]
fn roundrobin() {
    play_under("roundrobin", &[Ours, FranzGo]);
}

#[test]
fn roundrobin_java() {
    play_under("roundrobin-java", &[Ours]);
}

#[test]
fn sticky() {
    play_under("sticky", &[Ours, Java]);
}

#[test]
fn cooperative_sticky() {
    play_under("cooperative-sticky", &[Ours, Java, Barnabas]);
}

/// Plays one group for each leader, all at once, since they mostly wait.
fn play_under(strategy: &'static str, selected_leaders: &[Client]) {
    let mut leaders = selected_leaders.to_vec();
    if whole_matrix() {
        leaders = [clients_with(strategy), vec![Barnabas]].concat();
    }
    thread::scope(|scope| {
        for leader in leaders {
            let thread = thread::Builder::new().name(format!("{strategy} led by {leader:?}"));
            let play = move || Scenario { strategy, leader }.play();
            thread.spawn_scoped(scope, play).expect("a thread");
        }
    });
}

fn clients_with(strategy: &str) -> Vec<Client> {
    match strategy {
        "sticky" => vec![Ours, Java, FranzGo],
        _ => vec![Ours, Java, Librdkafka, FranzGo],
    }
}

struct Scenario {
    strategy: &'static str,
    leader: Client,
}

impl Scenario {
    fn play(&self) {
        let mut stage = Stage::new(&format!("{}-{:?}", self.strategy, self.leader));
        let member = |name: &str, client| Member::new(name, client, self.strategy);

        // The first member leads for as long as it stays.
        stage.step(|group| group.start(&member(&name(self.leader), self.leader)));
        let mut followers = clients_with(self.strategy);
        followers.retain(|&client| client != self.leader);
        let formed = stage.step(|group| {
            for &client in &followers {
                group.start(&member(&name(client), client));
            }
        });
        self.check_shares(&formed);

        // These names sort first and in the middle, which shifts others' shares under range.
        let (leaver, victim) = self.visitors();
        let leaver = member("Early", leaver);
        let victim = member("Killed", victim).with_session_timeout(SHORT_SESSION);
        self.check(&stage.step(|group| group.start(&leaver)));
        self.check(&stage.step(|group| group.start(&victim)));
        self.check(&stage.step(|group| group.leave("Early")));
        self.check(&stage.step(|group| group.kill("Killed")));
    }

    /// The clients of the member that leaves and of the one that is killed: ours under a peer's
    /// leadership, and under ours each peer in turn.
    fn visitors(&self) -> (Client, Client) {
        match (self.leader, self.strategy) {
            (Ours, "range") => (Java, Librdkafka),
            (Ours, "roundrobin") => (Librdkafka, FranzGo),
            (Ours, "roundrobin-java") => (FranzGo, Barnabas),
            (Ours, _) => (FranzGo, Java),
            _ => (Ours, Ours),
        }
    }

    fn check(&self, step: &Step) {
        self.check_shares(step);
        let keepers = match (self.strategy, self.leader) {
            ("cooperative-sticky", Ours | Barnabas) => vec![Ours, Java, Librdkafka, FranzGo],
            ("cooperative-sticky", _) => vec![Ours],
            // barnabas passes no user data to the strategy, so its leader sees no eager history.
            ("sticky", Ours | Java | FranzGo) => vec![Ours, Java],
            _ => Vec::new(),
        };
        for client in keepers {
            keeps_its_history(step, &name(client)).unwrap();
            if self.strategy == "cooperative-sticky" {
                reads_on(step, &name(client)).unwrap();
            }
        }
    }

    fn check_shares(&self, step: &Step) {
        step.assert_led_by(&name(self.leader));
        // Name order gives one right answer, whoever computes it: ids sort as their names do.
        match (self.strategy, self.leader) {
            ("range", _) => assert_eq!(step.after, computed("range", step)),
            ("roundrobin-java", _) | ("roundrobin", Java | Librdkafka | FranzGo) => {
                assert_eq!(step.after, computed("roundrobin-java", step));
            }
            _ => step.assert_even(),
        }
    }
}

fn name(client: Client) -> String {
    format!("{client:?}")
}

/// What the library gives for the same members and partitions, with no broker involved.
fn computed(strategy: &str, step: &Step) -> Owners {
    let owners = &step.after;
    let counts: BTreeMap<&String, i32> = owners.keys().map(|(topic, p)| (topic, p + 1)).collect();
    let topics = counts.iter().map(|(&name, &n)| Topic::new(name, n));
    let members = step.members.iter();
    let members = members.map(|name| assignor::Member::new(name, counts.keys().copied()));
    let group = assignor::Group::new(topics, members).unwrap();
    let strategy = assignor::strategy(strategy).unwrap();
    let result = strategy.assign(&group, &Assignment::default()).unwrap();
    let owner = |(topic, p): &(String, i32)| result.owner(topic, *p).unwrap().to_owned();
    owners.keys().map(|key| (key.clone(), owner(key))).collect()
}
