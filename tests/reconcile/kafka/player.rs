//! Plays a history on this crate's coordinator. `interop/java/src/kip848/Player.java` plays the same
//! lines on Kafka's, and the two must answer alike.
//!
//! | Line | Meaning |
//! |---|---|
//! | `start INTERVAL MAX` | A new group, with this assignment interval and size limit |
//! | `topic NAME ID PARTITIONS RACK` | Creates or changes a topic. With no partitions, deletes it. |
//! | `wait MS` | Time passes, and timers fire |
//! | `beat MEMBER EPOCH KEY=VALUE...` | A heartbeat with these fields |
//! | `resolve REGEX TOPICS` | The topics that match a regex |
//! | `commit MEMBER EPOCH PARTITION` | An offset commit |
//! | `fetch MEMBER EPOCH` | An offset fetch |
//! | `failover` | A new coordinator continues from the stored state |
//!
//! A partition is `TOPIC_ID:NUMBER`, lists have commas, and `-` is an empty list or name. An answer
//! is `ok`, an error's name, or a response's epoch, interval and any assignment. After a bar come
//! the group's state, epoch, target epoch and size.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use assignor::reconcile::{
    Config, Coordinator, Heartbeat, PartitionIds, Refusal, Response, TopicId, Topics,
};
use assignor::{Assignment, Assignor, Error, Group, Topic};

/// Moves about a third of the partitions in each run. Its choice depends on everything that a
/// coordinator tells an assignor, so both sides get the same targets only if they tell it the same.
#[derive(Clone)]
pub struct Shuffle {
    name: &'static str,
    runs: Arc<AtomicUsize>,
}

impl Assignor for Shuffle {
    fn name(&self) -> &str {
        self.name
    }

    fn protocol(&self) -> assignor::RebalanceProtocol {
        assignor::RebalanceProtocol::Eager
    }

    fn wants_history(&self) -> bool {
        false
    }

    fn user_data(&self, _last: Option<&assignor::LastAssignment>) -> Option<Vec<u8>> {
        None
    }

    fn assign(&self, group: &Group, previous: &Assignment) -> Result<Assignment, Error> {
        let run = self.runs.fetch_add(1, Ordering::Relaxed) + 1;
        let details = group.members().flat_map(|it| [it.rack(), it.instance_id()]);
        let details: usize = details.flatten().map(str::len).sum();
        let salt = run + usize::from(self.name.as_bytes()[0]) + details;
        let mut result = Assignment::builder(group);
        for topic in group.topics() {
            let mut readers: Vec<_> = topic.subscribers().map(|it| it.id()).collect();
            readers.sort_unstable();
            for (partition, at) in (0..topic.partition_count()).zip(0..) {
                let kept = previous.owner(topic.name(), partition);
                let kept = kept.filter(|id| readers.contains(id) && !(salt + at).is_multiple_of(3));
                let owner = kept.unwrap_or(readers[(salt / 2 + at) % readers.len()]);
                result.assign(owner, topic.name(), partition)?;
            }
        }
        Ok(result.build())
    }
}

pub struct Player {
    pub coordinator: Coordinator<Shuffle>,
    /// What came of the last heartbeat.
    pub response: Option<Result<Response, Refusal>>,
    pub topics: BTreeMap<String, (TopicId, Topic)>,
    config: Config<Shuffle>,
    now: Duration,
}

impl Player {
    /// Starts the group of a `start` line.
    pub fn new(line: &str) -> Self {
        let words: Vec<_> = line.split(' ').collect();
        let runs = Arc::<AtomicUsize>::default();
        let [a, b] = ["p", "o"].map(|name| Shuffle {
            name,
            runs: runs.clone(),
        });
        let config = Config::new("p", a)
            .with_assignor("o", b)
            .with_assignment_interval(milliseconds(words[1]))
            .with_max_members(number(words[2]) as usize);
        Self {
            coordinator: Coordinator::new(config.clone(), Topics::default()),
            response: None,
            topics: BTreeMap::new(),
            config,
            now: Duration::ZERO,
        }
    }

    pub fn answer(&mut self, line: &str) -> String {
        let outcome = self.play(line);
        let outcome = outcome.unwrap_or_else(|refusal| refusal.code().to_string());
        let group = &self.coordinator;
        let (epoch, target) = (group.group_epoch(), group.target_epoch());
        let (status, size) = (group.status(), group.members().len());
        format!("{outcome} | {status:?} {epoch} {target} {size}")
    }

    fn play(&mut self, line: &str) -> Result<String, Refusal> {
        let coordinator = &mut self.coordinator;
        match *line.split(' ').collect::<Vec<_>>() {
            ["start", ..] => *self = Self::new(line),
            ["topic", name, id, count, rack] => {
                let racks = (0..number(count)).map(|_| [rack]);
                let topic = Topic::new(name, number(count)).with_racks(racks);
                self.topics.insert(name.into(), (topic_id(id), topic));
                self.topics.retain(|_, it| it.1.partition_count() > 0);
                coordinator.set_topics(Topics::new(self.topics.values().cloned()).unwrap());
            }
            ["wait", time] => {
                self.now += milliseconds(time);
                if coordinator.poll_timeout().is_some_and(|at| at <= self.now) {
                    coordinator.handle_timeout(self.now);
                }
            }
            ["beat", member, epoch, ref fields @ ..] => {
                let response = coordinator.heartbeat(self.now, &heartbeat(member, epoch, fields));
                let response = self.response.insert(response).clone()?;
                let interval = response.heartbeat_interval.as_millis();
                let assignment = response.assignment.map(|it| format!(" {}", show(&it)));
                let (epoch, assignment) = (response.member_epoch, assignment.unwrap_or_default());
                return Ok(format!("{epoch} {interval}{assignment}"));
            }
            ["resolve", regex, topics] => coordinator.resolve_regex(regex, list(topics)),
            ["commit", member, epoch, at] => {
                let (topic, number_in_topic) = partition(at);
                coordinator.check_commit(member, number(epoch), topic, number_in_topic)?;
            }
            ["fetch", member, epoch] => coordinator.check_fetch(member, number(epoch))?,
            ["failover"] => {
                let stored = serde_json::to_string(&coordinator.state()).unwrap();
                let state = serde_json::from_str(&stored).unwrap();
                let topics = Topics::new(self.topics.values().cloned()).unwrap();
                *coordinator = Coordinator::restore(self.config.clone(), topics, state, self.now);
            }
            _ => panic!("unknown line {line:?}"),
        }
        Ok("ok".into())
    }
}

fn heartbeat(member: &str, epoch: &str, fields: &[&str]) -> Heartbeat {
    let text = |word: &str| if word == "-" { "" } else { word }.to_owned();
    let mut request = Heartbeat::new(text(member), number(epoch));
    for field in fields {
        match field.split_once('=').unwrap() {
            ("instance", value) => request.instance_id = Some(text(value)),
            ("rack", value) => request.rack = Some(text(value)),
            ("timeout", value) => request.rebalance_timeout = Some(milliseconds(value)),
            ("topics", value) => request.topics = Some(list(value).map(String::from).collect()),
            ("regex", value) => request.regex = Some(text(value)),
            ("assignor", value) => request.assignor = Some(text(value)),
            ("owned", value) => request.owned = Some(list(value).map(partition).collect()),
            _ => panic!("unknown field {field:?}"),
        }
    }
    request
}

pub fn show(partitions: &PartitionIds) -> String {
    let each = partitions.iter();
    join(each.map(|(topic, number)| format!("{}:{number}", topic.as_u128())))
}

pub fn join(items: impl Iterator<Item = String>) -> String {
    let items: Vec<_> = items.collect();
    if items.is_empty() {
        return "-".into();
    }
    items.join(",")
}

fn list(word: &str) -> impl Iterator<Item = &str> {
    word.split(',').filter(|&item| item != "-")
}

fn partition(word: &str) -> (TopicId, i32) {
    let (topic, partition) = word.split_once(':').unwrap();
    (topic_id(topic), number(partition))
}

fn topic_id(word: &str) -> TopicId {
    TopicId::from_u128(word.parse().unwrap())
}

fn number(word: &str) -> i32 {
    word.parse().unwrap()
}

fn milliseconds(word: &str) -> Duration {
    Duration::from_millis(word.parse().unwrap())
}
