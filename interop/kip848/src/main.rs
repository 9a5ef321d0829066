//! Times this crate's KIP-848 coordinator beside Kafka's `GroupCoordinatorShard`.
//!
//! In a *pass* every member sends one heartbeat, and acknowledges any assignment at once. A steady
//! pass changes nothing. A *join* is a newcomer's first heartbeat, which runs the assignor, and then
//! passes until one changes nothing. `interop/java/src/kip848/Race.java` does the same to Kafka.

use std::sync::Arc;
use std::time::{Duration, Instant};

use assignor::reconcile::{
    Config, Coordinator, GroupStatus, Heartbeat, PartitionIds, TopicId, Topics,
};
use assignor::{Sticky, Topic};
use harness::{java_with, output_of};

/// The members, the topics, and the partitions of each topic.
const SHAPES: [[usize; 3]; 3] = [[10, 10, 10], [1000, 10, 1000], [1000, 100, 1000]];
const WARM_UP: Duration = Duration::from_millis(200);
const JVM_WARM_UP: Duration = Duration::from_secs(5);
const WINDOW: Duration = Duration::from_secs(2);

struct Race {
    coordinator: Coordinator<Sticky>,
    rng: fastrand::Rng,
    topics: Arc<[String]>,
    /// Each member's next heartbeat.
    members: Vec<Heartbeat>,
    heartbeats: u64,
    heartbeats_in_join: u64,
}

impl Race {
    fn new([members, topics, partitions]: [usize; 3]) -> Race {
        let mut rng = fastrand::Rng::with_seed(1);
        let names: Arc<[String]> = (0..topics).map(|at| format!("topic-{at}")).collect();
        let topics = names.iter().map(|name| {
            let id = TopicId::from_u128(rng.u128(..));
            (id, Topic::new(name, partitions as i32))
        });
        let config = Config::new("uniform", Sticky::new()).with_assignment_interval(Duration::ZERO);
        let mut race = Race {
            coordinator: Coordinator::new(config, Topics::new(topics).expect("valid topics")),
            rng,
            topics: names,
            members: Vec::new(),
            heartbeats: 0,
            heartbeats_in_join: 0,
        };
        (0..members).for_each(|_| race.add());
        while race.pass() {}
        race
    }

    fn time_pass(&mut self) -> Duration {
        let start = Instant::now();
        assert!(!self.pass(), "the group is not steady");
        start.elapsed()
    }

    fn time_join(&mut self) -> Duration {
        self.heartbeats = 0;
        let start = Instant::now();
        self.add();
        while self.pass() {}
        let time = start.elapsed();
        self.heartbeats_in_join = self.heartbeats;
        assert_eq!(self.coordinator.status(), GroupStatus::Stable);
        let last = self.members.len() - 1;
        self.members[last].member_epoch = Heartbeat::LEAVE;
        self.beat(last);
        self.members.pop();
        while self.pass() {}
        time
    }

    fn time_storing(&mut self) -> Duration {
        let start = Instant::now();
        std::hint::black_box(serde_json::to_vec(&self.coordinator.state()).expect("JSON"));
        start.elapsed()
    }

    fn add(&mut self) {
        let id: String = (0..22).map(|_| self.rng.alphanumeric()).collect();
        let mut member = Heartbeat::new(id, Heartbeat::JOIN);
        member.rebalance_timeout = Some(Duration::from_secs(300));
        member.topics = Some(self.topics.iter().cloned().collect());
        member.owned = Some(PartitionIds::new());
        self.members.push(member);
        self.beat(self.members.len() - 1);
    }

    /// Has every member send a heartbeat, and says whether that changed the group.
    fn pass(&mut self) -> bool {
        let before = self.coordinator.revision();
        (0..self.members.len()).for_each(|member| self.beat(member));
        self.coordinator.revision() != before
    }

    /// Sends a member's heartbeat, and acknowledges any assignment at once.
    fn beat(&mut self, member: usize) {
        let member = &mut self.members[member];
        loop {
            self.heartbeats += 1;
            let response = self.coordinator.heartbeat(Duration::ZERO, member);
            let response = response.expect("a valid heartbeat");
            (member.member_epoch, member.owned) = (response.member_epoch, response.assignment);
            (member.rebalance_timeout, member.topics) = (None, None);
            if member.owned.is_none() {
                return;
            }
        }
    }

    /// The median of a timing, in nanoseconds.
    fn median(&mut self, time: fn(&mut Race) -> Duration) -> f64 {
        let mut samples = Vec::new();
        for window in [WARM_UP, WINDOW] {
            samples.clear();
            let start = Instant::now();
            while start.elapsed() < window || samples.len() < 3 {
                samples.push(time(self));
            }
        }
        samples.sort_unstable();
        samples[samples.len() / 2].as_nanos() as f64
    }
}

/// Kafka's nanoseconds for a steady pass and for a join, and its heartbeats in a join.
fn time_kafka(shape: [usize; 3]) -> [f64; 3] {
    let mut command = java_with(&["-Xms2g", "-Xmx2g", "-XX:+UseParallelGC"], "kip848.Race");
    command.args(shape.map(|count| count.to_string()));
    command.args([JVM_WARM_UP, WINDOW].map(|time| time.as_millis().to_string()));
    let output = output_of(&mut command, b"");
    let mut figures = output.split_whitespace().map(str::parse);
    [(); 3].map(|()| figures.next().and_then(Result::ok).expect("three figures"))
}

fn main() {
    println!(
        "| Members | Partitions | Heartbeat, ns: ours | Kafka | Ratio | Join, ms: ours | Kafka | \
         Ratio | Heartbeats in a join: ours | Kafka | Our state as JSON, ms |"
    );
    println!("{}|", "|--:".repeat(11));
    for shape @ [members, topics, partitions] in SHAPES {
        let mut race = Race::new(shape);
        let pass = race.median(Race::time_pass);
        let join = race.median(Race::time_join);
        let storing = race.median(Race::time_storing);
        let [kafka_pass, kafka_join, kafka_heartbeats] = time_kafka(shape);
        println!(
            "| {members} | {} | {:.0} | {:.0} | {:.1} | {:.3} | {:.3} | {:.1} | {} | {} | {:.2} |",
            topics * partitions,
            pass / members as f64,
            kafka_pass / members as f64,
            kafka_pass / pass,
            join / 1e6,
            kafka_join / 1e6,
            kafka_join / join,
            race.heartbeats_in_join,
            kafka_heartbeats,
            storing / 1e6,
        );
    }
}
