//! The simulator beside `Membership` and `Round`, which exchange the protocol's real bytes.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use assignor::protocol::{JoinedMember, MemberAssignment, Membership, Round, Strategies, Version};
use assignor::{
    Assignment, Assignor, Claim, Error, Group, LastAssignment, Partitions, RebalanceProtocol,
    Sticky,
};
use fastrand::Rng;

use super::*;

const TOPICS: [&str; 3] = ["a", "b", "c"];
const RACKS: [&str; 3] = ["x", "y", "z"];

/// An eager assignor from outside the crate, which may or may not ask for its history.
struct OwnSticky(bool);

impl Assignor for OwnSticky {
    fn name(&self) -> &str {
        "own"
    }

    fn wants_history(&self) -> bool {
        self.0
    }

    fn protocol(&self) -> RebalanceProtocol {
        RebalanceProtocol::Eager
    }

    fn user_data(&self, _last: Option<&LastAssignment>) -> Option<Vec<u8>> {
        None
    }

    fn assign(&self, group: &Group, previous: &Assignment) -> Result<Assignment, Error> {
        Sticky::new().assign(group, previous)
    }
}

/// Keeps the group and the result of each round.
struct Spy(Box<dyn Assignor>, Mutex<Vec<(Group, Assignment)>>);

impl Assignor for Spy {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn protocol(&self) -> RebalanceProtocol {
        self.0.protocol()
    }

    fn wants_history(&self) -> bool {
        self.0.wants_history()
    }

    fn user_data(&self, last: Option<&LastAssignment>) -> Option<Vec<u8>> {
        self.0.user_data(last)
    }

    fn assign(&self, group: &Group, previous: &Assignment) -> Result<Assignment, Error> {
        let result = self.0.assign(group, previous)?;
        self.1.lock().unwrap().push((group.clone(), result.clone()));
        Ok(result)
    }
}

/// C0 takes every topic. Anybody may own a partition, also of a topic that it does not take.
fn random_group(random: &mut Rng) -> GroupState {
    let topics = TOPICS.map(|name| {
        let partitions = random.i32(1..9);
        Topic::new(name, partitions).with_racks((0..partitions).map(|_| random.choice(RACKS)))
    });
    let members = (0..5).map(|number| {
        let topics = TOPICS.into_iter().filter(|_| number == 0 || random.bool());
        Member::new(format!("C{number}"), topics).with_rack(RACKS[number % 3])
    });
    let mut state = GroupState::new(topics.clone(), members).unwrap();
    let mut owned = vec![Vec::new(); 6];
    for topic in &topics {
        for partition in 0..topic.partition_count() {
            owned[random.u32(..6) as usize].push((topic.name(), partition));
        }
    }
    for (number, owned) in owned.into_iter().take(5).enumerate() {
        let claim = Claim::new(Partitions::from_iter(owned), 0);
        state.set_claim(&format!("C{number}"), claim).unwrap();
    }
    state
}

struct RealGroup {
    assignor: Arc<Spy>,
    topics: Vec<Topic>,
    members: BTreeMap<String, Membership>,
    generation: i32,
    last_readers: BTreeMap<(String, i32), String>,
}

impl RealGroup {
    /// The member gets `owned` while it takes every topic, and then changes its subscription.
    fn add(&mut self, member: &Member, owned: &Partitions) {
        let strategies = Strategies::new(vec![Box::new(self.assignor.clone())]).unwrap();
        let mut real = Membership::new(strategies, TOPICS).with_rack(member.rack().unwrap());
        if !owned.is_empty() {
            let bytes = MemberAssignment::new(owned.clone()).encode(Version::V3);
            real.joined(0);
            let change = real.sync(self.assignor.name(), 0, &bytes.unwrap()).unwrap();
            self.count_moves(member.id(), change.add());
        }
        let _ = real.subscribe(member.topics());
        self.members.insert(member.id().to_owned(), real);
    }

    fn count_moves(&mut self, id: &str, added: &Partitions) -> u64 {
        let before = added.iter().filter_map(|(topic, partition)| {
            (self.last_readers).insert((topic.to_owned(), partition), id.to_owned())
        });
        before.filter(|reader| reader != id).count() as u64
    }

    /// Runs rounds until nobody rejoins, and returns the rebalances, moved and revoked.
    fn rebalance(&mut self) -> (u64, u64, u64) {
        let (assignor, mut counts) = (self.assignor.clone(), (0, 0, 0));
        let mut rejoin = true;
        while std::mem::take(&mut rejoin) {
            self.generation += 1;
            let join = |(id, real): (&String, &mut Membership)| (id.clone(), real.join().unwrap());
            let joins = Vec::from_iter(self.members.iter_mut().map(join));
            let joined = joins.iter().map(|(id, join)| {
                counts.2 += join.revoke().len() as u64;
                JoinedMember::new(id, None, join.protocols().next().unwrap().1)
            });
            let round = Round::new(&assignor, self.generation, joined).unwrap();
            for (id, bytes) in round.assign(&self.topics).unwrap().encoded_assignments() {
                let real = self.members.get_mut(id).unwrap();
                real.joined(self.generation);
                let change = real.sync(assignor.name(), self.generation, bytes).unwrap();
                rejoin |= change.rejoin();
                counts.1 += self.count_moves(id, change.add());
                counts.2 += change.revoke().len() as u64;
            }
            counts.0 += 1;
        }
        counts
    }
}

fn check(state: &GroupState, assignor: Box<dyn Assignor>) {
    let spy = Arc::new(Spy(assignor, Mutex::default()));
    let once = options(|options| options.runs = Some(1));
    let simulation = Simulation::new(state, events("leave:C2 partitions:b=11 join"), once);
    let outcome = simulation.unwrap().run(&spy).unwrap();
    let simulated = std::mem::take(&mut *spy.1.lock().unwrap());
    // The simulator chooses the new partitions' racks and the newcomer.
    let (last_group, _) = simulated.last().unwrap();
    let newcomer = last_group
        .members()
        .find(|it| state.member(it.id()).is_none());

    let mut real = RealGroup {
        assignor: spy.clone(),
        topics: state.topics().cloned().collect(),
        members: BTreeMap::new(),
        generation: 0,
        last_readers: BTreeMap::new(),
    };
    for member in state.members() {
        real.add(member, state.claim(member.id()).unwrap().partitions());
    }
    let mut expected = vec![real.rebalance()];
    real.members.remove("C2");
    expected.push(real.rebalance());
    real.topics = last_group.topics().map(Topic::from).collect();
    expected.push(real.rebalance());
    real.add(&newcomer.unwrap().into(), &Partitions::new());
    expected.push(real.rebalance());

    let figures = outcome.events().map(|(_, figures)| figures);
    let actual = Vec::from_iter([outcome.switch()].into_iter().chain(figures).map(counts));
    assert_eq!(actual, expected, "{} on {state:?}", spy.name());
    let results =
        |rounds: &[(Group, Assignment)]| Vec::from_iter(rounds.iter().map(|it| it.1.clone()));
    assert_eq!(results(&simulated), results(&spy.1.lock().unwrap()));
}

#[test]
fn every_round_and_count_is_that_of_real_members() {
    for seed in 0..40 {
        let state = random_group(&mut Rng::with_seed(seed));
        for name in STRATEGIES {
            check(&state, strategy(name).unwrap());
        }
        check(&state, Box::new(OwnSticky(false)));
        check(&state, Box::new(OwnSticky(true)));
    }
}
