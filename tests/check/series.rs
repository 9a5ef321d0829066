//! Series of looks at simulated groups, whose members work through one fetch at a time.

use std::sync::Arc;
use std::time::Duration;

use assignor::diagnosis::{Health, Remedy};
use assignor::history::{Commit, History, Look, Offsets, Status};
use assignor::{Claim, Member, Topic};

use super::*;

/// The most records of one partition that a member handles before it turns to the next.
const FETCH: f64 = 1000.0;

/// A group in which each topic's partitions are dealt to the members in runs, as range does.
#[derive(Clone, Debug)]
struct Play {
    /// Each topic's name, and the records a second of each partition.
    topics: Vec<(String, Vec<f64>)>,
    /// Each member's id, and the records a second that it handles.
    members: Vec<(String, f64)>,
    backlog: f64,
    commit_every: u64,
    look_every: u64,
}

impl Play {
    fn new(rates: &[f64], speeds: &[f64]) -> Self {
        let members = speeds.iter().enumerate();
        Self {
            topics: vec![("t".into(), rates.into())],
            members: members
                .map(|(number, &speed)| (format!("C{number}"), speed))
                .collect(),
            backlog: 0.0,
            commit_every: 5,
            look_every: 10,
        }
    }

    /// Plays four minutes, and looks during the last three. `alter` may change what a look sees of
    /// a partition, given the second and the partition's number.
    fn history(&self, alter: impl Fn(u64, i32, &mut Offsets)) -> History {
        let names = || self.topics.iter().map(|(name, _)| name);
        let topics = self
            .topics
            .iter()
            .map(|(name, rates)| Topic::new(name, rates.len() as i32));
        let members = self.members.iter().map(|(id, _)| Member::new(id, names()));
        let mut state = GroupState::new(topics, members).unwrap();
        // Each partition's topic, number and rate, and the records produced, handled and committed.
        let mut shares = vec![Vec::new(); self.members.len()];
        for (name, rates) in &self.topics {
            for (number, &rate) in rates.iter().enumerate() {
                let share = &mut shares[number * self.members.len() / rates.len()];
                share.push((name.as_str(), number as i32, rate, [self.backlog, 0.0, 0.0]));
            }
        }
        for ((id, _), share) in self.members.iter().zip(&shares) {
            let owned = share.iter().map(|&(topic, number, ..)| (topic, number));
            state.set_claim(id, Claim::new(owned.collect(), 1)).unwrap();
        }
        let (state, mut looks) = (Arc::new(state), Vec::new());
        let mut turns = vec![(0, 0.0); shares.len()];
        for second in 1..=240 {
            let is_seen = second >= 60 && (second - 60u64).is_multiple_of(self.look_every);
            let mut look =
                is_seen.then(|| Look::new(state.clone()).at(Duration::from_secs(second)));
            for (place, (share, (turn, fetched))) in shares.iter_mut().zip(&mut turns).enumerate() {
                share
                    .iter_mut()
                    .for_each(|(.., rate, [end, ..])| *end += *rate);
                let mut time = self.members[place].1;
                for _ in 0..=share.len() {
                    let done = time.min(*fetched);
                    share[*turn].3[1] += done;
                    (time, *fetched) = (time - done, *fetched - done);
                    if time > 0.0 {
                        *turn = (*turn + 1) % share.len();
                        let [end, handled, _] = share[*turn].3;
                        *fetched = FETCH.min(end - handled);
                    }
                }
                for (topic, number, _, [end, handled, commit]) in share {
                    if (second + place as u64).is_multiple_of(self.commit_every) {
                        *commit = *handled;
                    }
                    let Some(look) = &mut look else { continue };
                    let mut offsets = Offsets {
                        end: Some(*end as u64),
                        commit: Commit::At(*commit as u64),
                        ..Offsets::default()
                    };
                    alter(second, *number, &mut offsets);
                    look.set_offsets(topic, *number, offsets).unwrap();
                }
            }
            looks.extend(look);
        }
        History::from_looks(looks).unwrap().unwrap()
    }

    fn diagnosis(&self) -> Diagnosis {
        examine(&self.history(|_, _, _| ()))
    }
}

fn examine(history: &History) -> Diagnosis {
    Diagnosis::of(history, &Options::new()).unwrap()
}

fn healthy() -> Play {
    Play::new(&[20.0; 6], &[100.0; 3])
}

/// A group of one of five kinds, with the cause that follows from how it is made.
fn random(seed: u64) -> (Play, Option<FindingKind>) {
    let mut random = fastrand::Rng::with_seed(seed);
    let (members, each) = (random.usize(3..=6), random.usize(3..=5));
    let speed = random.u32(20..400) as f64;
    let even = |load: f64| vec![speed * load / each as f64; members * each];
    let (mut rates, mut speeds) = (even(0.2 + 0.6 * random.f64()), vec![speed; members]);
    let causes = [
        FindingKind::TooFewMembers,
        FindingKind::SlowMember,
        FindingKind::HotPartition,
        FindingKind::UnevenLoad,
    ];
    let cause = causes.get(random.usize(..5)).copied();
    match cause {
        Some(FindingKind::TooFewMembers) => rates = even(1.3 + random.f64()),
        Some(FindingKind::SlowMember) => speeds[0] = rates[0] * each as f64 * 0.5,
        Some(FindingKind::HotPartition) => rates[each] = speed * (1.4 + random.f64()),
        Some(_) => {
            rates = even(0.1);
            rates[..3].fill(speed * (0.45 + 0.2 * random.f64()));
        }
        None => (),
    }
    let mut play = Play::new(&rates, &speeds);
    play.look_every = random.choice([3, 10, 20, 30]).unwrap();
    if cause.is_none() {
        play.commit_every = random.choice([1, 5, 30, 60]).unwrap();
        play.backlog = random.choice([0.0, speed * 300.0]).unwrap();
    }
    (play, cause)
}

#[test]
fn random_groups_get_the_cause_that_they_were_made_with() {
    for seed in 0..300 {
        let (play, cause) = random(seed);
        let diagnosis = play.diagnosis();
        let status = if cause.is_some() {
            Health::Failing
        } else {
            Health::Ok
        };
        assert_eq!(
            (diagnosis.status(), diagnosis.cause()),
            (status, cause),
            "{seed}: {play:?}"
        );
    }
}

#[test]
fn the_members_that_are_advised_keep_up() {
    let short = (0..300)
        .map(random)
        .filter(|(_, cause)| *cause == Some(FindingKind::TooFewMembers));
    for (mut play, _) in short {
        let Remedy::AddMembers { members, .. } = play.diagnosis().remedies()[0] else {
            panic!("no members are advised for {play:?}");
        };
        let speed = play.members[0].1;
        play.members = Vec::from_iter((0..members).map(|number| (format!("C{number}"), speed)));
        assert_eq!(play.diagnosis().status(), Health::Ok, "{play:?}");
    }
}

#[test]
fn names_their_order_and_saving_change_no_verdict() {
    let verdict = |diagnosis: Diagnosis| {
        (
            diagnosis.cause(),
            kinds(&diagnosis),
            diagnosis.members_needed(),
        )
    };
    for seed in 0..30 {
        let (mut play, _) = random(seed);
        let quiet = vec![0.1; play.topics[0].1.len()];
        play.topics
            .extend([("a".into(), quiet.clone()), ("z".into(), quiet)]);
        let expected = verdict(play.diagnosis());
        let saved = serde_json::to_string(&play.history(|_, _, _| ())).unwrap();
        assert_eq!(
            verdict(examine(&serde_json::from_str(&saved).unwrap())),
            expected,
            "{seed}"
        );
        let mut random = fastrand::Rng::with_seed(seed);
        let topics = play.topics.iter_mut().map(|(name, _)| name);
        for name in topics.chain(play.members.iter_mut().map(|(id, _)| id)) {
            *name = format!("{:x}", random.u64(..));
        }
        assert_eq!(verdict(play.diagnosis()), expected, "{seed}");
    }
}

#[test]
fn missing_offsets_at_worst_make_a_group_unknown() {
    for seed in 0..100 {
        let (play, _) = random(seed);
        let history = play.history(|second, partition, offsets| {
            if fastrand::Rng::with_seed(seed << 20 | second << 8 | partition as u64).f64() < 0.03 {
                *offsets = Offsets::default();
            }
        });
        let status = examine(&history).status();
        assert!(
            [Health::Unknown, play.diagnosis().status()].contains(&status),
            "{seed}: {play:?}\n{:#?}",
            examine(&history).findings()
        );
    }
}

#[test]
fn an_open_transaction_is_not_the_consumers_fault() {
    let held = |shows_stable: bool| {
        examine(&healthy().history(|_, partition, offsets| {
            if partition == 0 {
                (offsets.commit, offsets.stable) = (Commit::At(100), shows_stable.then_some(100));
            }
        }))
    };
    assert_eq!(held(true).cause(), Some(FindingKind::OpenTransaction));
    assert!(!held(true).has(FindingKind::Stalled));
    assert_eq!(held(false).cause(), Some(FindingKind::Stalled));
    assert!(!held(false).can_tell(FindingKind::OpenTransaction));
}

#[test]
fn records_that_are_deleted_once_read_are_no_loss() {
    // The log start is read a moment after the commit, and follows it.
    let purged = healthy().history(|_, _, offsets| offsets.start = offsets.end);
    assert_eq!(examine(&purged).status(), Health::Ok);
    let overtaken = Play::new(&[20.0; 6], &[20.0; 3])
        .history(|second, _, offsets| offsets.start = Some((second - 1).saturating_sub(20) * 20));
    assert_eq!(examine(&overtaken).cause(), Some(FindingKind::DataLoss));
}

#[test]
fn a_deploy_is_not_instability_and_a_crash_loop_is() {
    let restarted = |generation: fn(u64, usize) -> u64| {
        let history = healthy().history(|_, _, _| ());
        let looks = history.looks().iter().map(|look| {
            let mut state = GroupState::clone(look.state());
            for number in 0..3 {
                let (old, second) = (format!("C{number}"), look.time().unwrap().as_secs());
                let (new, claim) = (
                    format!("{old}-{}", generation(second, number)),
                    state.claim(&old).unwrap().clone(),
                );
                let member = state.remove_member(&old).unwrap().with_id(&new);
                state.add_member(member).unwrap();
                state.set_claim(&new, claim).unwrap();
            }
            look.clone().with_state(state)
        });
        examine(&History::from_looks(looks).unwrap().unwrap())
    };
    assert_eq!(
        restarted(|second, member| u64::from(second > 80 + 40 * member as u64)).status(),
        Health::Ok
    );
    let looping = restarted(|second, member| if member == 1 { second / 40 } else { 0 });
    assert_eq!(
        (looping.cause(), looping.findings()[0].members()),
        (Some(FindingKind::Unstable), &["C1-6".to_owned()][..])
    );
}

#[test]
fn a_rebalance_is_a_fault_only_if_it_lasts() {
    let since = |start: u64| {
        let history = healthy().history(|_, _, _| ());
        let looks =
            history
                .looks()
                .iter()
                .map(|look| match look.time().unwrap().as_secs() >= start {
                    true => look.clone().with_status(Status::Rebalancing),
                    false => look.clone(),
                });
        examine(&History::from_looks(looks).unwrap().unwrap())
    };
    assert_eq!(
        (since(230).status(), kinds(&since(230))),
        (Health::Ok, vec!["rebalancing"])
    );
    assert_eq!(since(150).cause(), Some(FindingKind::Rebalancing));
}

#[test]
fn a_topic_without_readers_is_left_over_only_after_a_day() {
    let unread_for = |hours: f64| {
        let old = json!({"partitions": 1, "rates": [10], "lag": {"0": (hours * 36_000.0) as u64}, "lag_growth": {"0": 10}});
        let read = json!({"partitions": 1, "rates": [10], "lag": {"0": 0}, "lag_growth": {"0": 0}});
        let members = json!({"C0": {"topics": ["t"], "owned": {"t": [0]}}});
        diagnose(
            json!({"apart_seconds": 60, "topics": {"t": read, "old": old}, "members": members}),
            &Options::new(),
        )
    };
    assert_eq!(unread_for(2.0).cause(), Some(FindingKind::Unread));
    assert_eq!(
        unread_for(2.0).behind_seconds().map(f64::round),
        Some(7200.0)
    );
    assert_eq!(
        (unread_for(48.0).status(), kinds(&unread_for(48.0))),
        (Health::Ok, vec!["leftover_offsets"])
    );
}

#[test]
fn a_busy_topic_does_not_hide_one_that_falls_behind() {
    let mut play = Play::new(&[600.0; 2], &[2000.0; 2]);
    play.topics.push(("slow".into(), vec![0.0, 0.0, 10.0]));
    let history = play.history(|second, partition, offsets| {
        if partition == 2 {
            offsets.commit = Commit::At(second * 5);
        }
    });
    let found = examine(&history);
    let partitions = finding(&found, FindingKind::FallingBehind)
        .partitions()
        .to_string();
    assert_eq!(
        (found.status(), partitions.as_str()),
        (Health::Failing, "slow[2]")
    );
}

#[test]
fn a_group_that_stops_committing_is_not_taken_to_commit_rarely() {
    let history = healthy()
        .history(|second, _, offsets| offsets.commit = Commit::At(second.min(190) * 20 - 50));
    assert_eq!(examine(&history).cause(), Some(FindingKind::Stalled));
}

#[test]
fn a_stuck_partition_shows_while_its_member_drains_the_others() {
    let mut play = Play::new(&[20.0; 3], &[300.0]);
    play.backlog = 100_000.0;
    assert_eq!(play.diagnosis().status(), Health::Ok);
    let history = play.history(|_, partition, offsets| {
        if partition == 0 {
            offsets.commit = Commit::At(7);
        }
    });
    assert_eq!(examine(&history).cause(), Some(FindingKind::Stalled));
}
