//! Seeded histories. Their members mostly follow the protocol, going by what this crate's
//! coordinator tells them, and now and then do anything at all.

use assignor::reconcile::{ErrorCode, PartitionIds};
use fastrand::Rng;

use crate::player::{Player, join, show};

const TOPICS: [&str; 3] = ["x", "y", "z"];
const REGEXES: [&str; 3] = ["x|y", ".*", "z"];

#[derive(Default)]
struct Client {
    id: String,
    instance_id: Option<String>,
    /// The fields of a full heartbeat that seldom change.
    profile: String,
    epoch: i32,
    owned: PartitionIds,
    granted: PartitionIds,
    missed_a_response: bool,
}

struct Author {
    rng: Rng,
    player: Player,
    clients: Vec<Client>,
    /// Each line with this crate's answer.
    lines: Vec<(String, String)>,
    /// The last number used in a member id or topic id.
    serial: u32,
    uses_regexes: bool,
    uses_assignors: bool,
}

/// The lines of one history, each with this crate's answer.
pub fn history(seed: u64) -> Vec<(String, String)> {
    let mut rng = Rng::with_seed(seed);
    let interval = rng.choice([0, 1000, 1000, 5000]).unwrap();
    let start = format!("start {interval} {}", rng.choice([3, 9, 9, 9]).unwrap());
    let mut author = Author {
        player: Player::new(&start),
        clients: Vec::new(),
        lines: Vec::new(),
        serial: 0,
        uses_regexes: rng.u8(..3) == 0,
        uses_assignors: rng.u8(..3) == 0,
        rng,
    };
    author.play(start);
    for _ in 0..3 {
        author.change_topic();
    }
    for at in 0..author.rng.usize(2..=5) {
        let instance_id = author.one_in(3).then(|| format!("i{at}"));
        let client = author.new_client(instance_id);
        author.clients.push(client);
    }
    for _ in 0..author.rng.usize(40..160) {
        author.step();
    }
    author.lines
}

impl Author {
    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn play(&mut self, line: String) {
        let answer = self.player.answer(&line);
        self.lines.push((line, answer));
    }

    fn step(&mut self) {
        let at = self.rng.usize(..self.clients.len());
        match self.rng.u8(..100) {
            0..52 => self.beat(at),
            52..66 => {
                let time = self.pick(&[1, 499, 500, 999, 1000, 1000, 2000, 5000, 20_000, 44_000]);
                self.play(format!("wait {time}"));
            }
            66..70 => self.change_topic(),
            70..75 => {
                self.clients[at].profile = self.new_profile();
                self.clients[at].missed_a_response = true;
                self.beat(at);
            }
            75..80 => self.stop(at),
            80..83 => self.repeat(),
            83..88 => self.misbehave(at),
            88..94 => self.commit_or_fetch(at),
            94..96 => self.play("failover".into()),
            _ if self.uses_regexes => self.resolve_regex(),
            _ => self.beat(at),
        }
    }

    fn resolve_regex(&mut self) {
        let regexes = self.player.coordinator.regexes();
        let regexes: Vec<String> = regexes.map(|(regex, _)| regex.into()).collect();
        if let Some(regex) = self.rng.choice(regexes) {
            let topics = self.some_topics();
            self.play(format!("resolve {regex} {topics}"));
        }
    }

    fn change_topic(&mut self) {
        let name = self.pick(&TOPICS);
        self.serial += 1;
        let (mut id, mut count) = (u128::from(self.serial), self.rng.i32(1..=4));
        let old = self.player.topics.get(name);
        if let Some((old_id, old_count)) = old.map(|it| (it.0.as_u128(), it.1.partition_count())) {
            let (grown, recreated) = ((old_id, old_count + 1), (id, count));
            (id, count) = self.pick(&[(old_id, old_count), (old_id, 0), grown, grown, recreated]);
        }
        let rack = self.pick(&[0, 0, 1]);
        self.play(format!("topic {name} {id} {count} {rack}"));
    }

    /// Some topics, in any order and perhaps with a repeat.
    fn some_topics(&mut self) -> String {
        let count = self.pick(&[0, 1, 2, 3, 4, 6, 6]);
        join((0..count).map(|_| self.pick(&TOPICS).to_owned()))
    }

    fn new_profile(&mut self) -> String {
        let timeout = self.pick(&[1000, 6000, 300_000, 300_000]);
        let mut profile = format!(" timeout={timeout}");
        let has_regex = self.uses_regexes && !self.one_in(3);
        if has_regex {
            let regex = self.pick(&REGEXES);
            profile += &format!(" regex={}", self.pick(&[regex, regex, "-"]));
        }
        if !has_regex || self.one_in(2) {
            profile += &format!(" topics={}", self.some_topics());
        }
        if self.uses_assignors && self.one_in(2) {
            profile += self.pick(&[" assignor=p", " assignor=o"]);
        }
        profile + self.pick(&["", "", " rack=r", " rack=rr"])
    }

    fn new_client(&mut self, instance_id: Option<String>) -> Client {
        self.serial += 1;
        Client {
            id: format!("m{}", self.serial),
            instance_id,
            profile: self.new_profile(),
            ..Client::default()
        }
    }

    fn opening(&self, at: usize, epoch: i32) -> String {
        let client = &self.clients[at];
        let instance = client.instance_id.iter();
        let instance: String = instance.map(|id| format!(" instance={id}")).collect();
        format!("beat {} {epoch}{instance}", client.id)
    }

    /// A heartbeat by the rules, whose response may be lost.
    fn beat(&mut self, at: usize) {
        let (applies, reports, is_lost) = (!self.one_in(4), self.one_in(4), self.one_in(8));
        let mut line = self.opening(at, self.clients[at].epoch);
        let client = &mut self.clients[at];
        let acknowledges = applies && client.owned != client.granted;
        if applies {
            client.owned = client.granted.clone();
        }
        let is_full = client.epoch == 0 || client.missed_a_response;
        if is_full {
            line += &client.profile;
        }
        if is_full || acknowledges || reports {
            line += &format!(" owned={}", show(&client.owned));
        }
        self.play(line);
        let client = &mut self.clients[at];
        client.missed_a_response = is_lost;
        match self.player.response.clone().unwrap() {
            _ if is_lost => {}
            Ok(response) => {
                client.epoch = response.member_epoch;
                client.granted = response.assignment.unwrap_or(client.granted.clone());
            }
            Err(refusal) => {
                (client.epoch, client.owned, client.granted) = Default::default();
                if refusal.code() == ErrorCode::UNRELEASED_INSTANCE_ID && self.one_in(2) {
                    self.play(self.opening(at, -2));
                }
            }
        }
    }

    /// A member leaves or crashes, and comes back under the same id or a new one.
    fn stop(&mut self, at: usize) {
        let instance_id = self.clients[at].instance_id.clone();
        let usual = if instance_id.is_some() { -2 } else { -1 };
        if let Some(epoch) = self.pick(&[None, Some(-1), Some(usual), Some(usual), Some(usual)]) {
            self.play(self.opening(at, epoch));
        }
        let mut client = self.new_client(instance_id);
        if self.one_in(4) {
            client.id = self.clients[at].id.clone();
        }
        if !self.one_in(4) {
            client.profile = self.clients[at].profile.clone();
        }
        self.clients[at] = client;
    }

    /// An earlier heartbeat arrives again.
    fn repeat(&mut self) {
        let back = self.pick(&[0, 0, 1, 3, 10]);
        let lines = self.lines.iter().rev().map(|(line, _)| line);
        if let Some(line) = lines.filter(|line| line.starts_with("beat")).nth(back) {
            self.play(line.clone());
        }
    }

    fn misbehave(&mut self, at: usize) {
        let own = self.clients[at].epoch;
        let epoch = self.pick(&[-3, -2, -1, 0, 0, own - 2, own - 1, own - 1, own, own + 1]);
        let mut line = match self.rng.u8(..10) {
            0 => format!("beat - {epoch}"),
            // A member id never joins as both static and dynamic: see docs/kip848.md.
            1 if epoch != 0 => format!("beat {} {epoch}", self.clients[at].id),
            2 if epoch != 0 => format!("beat {} {epoch} instance=i0", self.clients[at].id),
            _ => self.opening(at, epoch),
        };
        let profile = self.clients[at].profile.clone();
        for field in profile.split_whitespace() {
            if !self.one_in(4) {
                line += &format!(" {field}");
            }
        }
        let other = self.rng.usize(..self.clients.len());
        let owned = format!(" owned={}", show(&self.clients[other].owned));
        line += self.pick(&["", " owned=-", &owned]);
        if self.one_in(6) {
            line += self.pick(&[" rack=-", " instance=-", " assignor=c"]);
        }
        self.play(line);
    }

    fn commit_or_fetch(&mut self, at: usize) {
        let other = self.rng.usize(..self.clients.len());
        let owner = self.pick(&[at, at, other]);
        let epoch = self.clients[at].epoch + self.pick(&[0, 1, -1, -1, -2, -3]);
        let id = self.clients[at].id.clone();
        let exists = self.player.coordinator.group_epoch() > 1;
        match self.rng.choice(self.clients[owner].owned.iter()) {
            // A group that does not exist has no offsets, so Kafka lets anybody fetch them.
            _ if exists && self.one_in(4) => self.play(format!("fetch {id} {epoch}")),
            Some((topic, number)) => {
                self.play(format!("commit {id} {epoch} {}:{number}", topic.as_u128()));
            }
            None if exists => self.play(format!("commit {id} {epoch} 1:0")),
            None => {}
        }
    }
}
