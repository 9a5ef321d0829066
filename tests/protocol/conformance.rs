//! `assignor::conformance` passes every built-in strategy, and catches a broken one for each rule.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, RandomState};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex};

use assignor::conformance::{Failure, Rule, check, check_pinned, check_seeds};
use assignor::{
    Assignment, Assignor, CooperativeSticky, Error, Group, GroupState, LastAssignment, Range,
    RebalanceProtocol, Sticky, strategies,
};

#[test]
fn every_built_in_strategy_conforms() -> Result<(), Failure> {
    strategies().into_iter().try_for_each(check)
}

struct Broken<F>(RebalanceProtocol, F);

impl<F: Fn(&Group, &Assignment) -> Result<Assignment, Error> + Send + Sync> Assignor for Broken<F> {
    fn name(&self) -> &str {
        "broken"
    }

    fn protocol(&self) -> RebalanceProtocol {
        self.0
    }

    fn wants_history(&self) -> bool {
        true
    }

    fn user_data(&self, _last: Option<&LastAssignment>) -> Option<Vec<u8>> {
        None
    }

    fn assign(&self, group: &Group, previous: &Assignment) -> Result<Assignment, Error> {
        self.1(group, previous)
    }
}

fn eager(
    assign: impl Fn(&Group, &Assignment) -> Result<Assignment, Error> + Send + Sync,
) -> impl Assignor {
    Broken(RebalanceProtocol::Eager, assign)
}

/// Gives each partition to the subscriber at the index that `pick` returns, going round.
fn deal(group: &Group, pick: impl Fn(&str, i32, &[&str]) -> usize) -> Result<Assignment, Error> {
    let mut result = Assignment::builder(group);
    for topic in group.topics() {
        let ids = Vec::from_iter(topic.subscribers().map(|member| member.id()));
        for partition in (0..topic.partition_count()).filter(|_| !ids.is_empty()) {
            let id = ids[pick(topic.name(), partition, &ids) % ids.len()];
            result.assign(id, topic.name(), partition)?;
        }
    }
    Ok(result.build())
}

/// Checks the rule, that the JSON is the group, and that the group has shrunk to this size.
#[track_caller]
fn caught(assignor: impl Assignor + 'static, rule: Rule, members: usize) -> Failure {
    let failure = check(assignor).unwrap_err();
    assert_eq!(failure.rule(), rule, "{failure}");
    let message = failure.to_string();
    let (_, json) = message.split_once("The group was ").unwrap();
    let read: GroupState = serde_json::from_str(json).unwrap();
    assert_eq!(&read, failure.group());
    assert_eq!(
        (read.members().len(), read.topics().len()),
        (members, 1),
        "{failure}"
    );
    failure
}

#[test]
fn an_invalid_result_is_caught_and_the_group_shows_it() {
    let never_withholds = || {
        let assign = |group: &Group, previous: &Assignment| Range::new().assign(group, previous);
        Broken(RebalanceProtocol::Cooperative, assign)
    };
    let failure = caught(never_withholds(), Rule::Valid, 2);
    let again = failure
        .group()
        .clone()
        .rebalance(&never_withholds())
        .unwrap_err();
    assert!(matches!(again, Error::StillHeld { .. }));
    assert!(
        failure.to_string().contains(&again.to_string()),
        "{failure}"
    );
}

#[test]
fn a_panic_is_caught_with_the_racks_and_weights_that_cause_it() {
    let assignor = eager(|group, previous| {
        let has_racks = group.topics().any(|topic| topic.racks(0).next().is_some());
        let has_static = group.members().any(|member| member.instance_id().is_some());
        if has_racks && has_static && group.is_weighted() {
            // This skips the panic hook, which would print a trace for each step of shrinking.
            std::panic::resume_unwind(Box::new(()));
        }
        Sticky::new().assign(group, previous)
    });
    let failure = caught(assignor, Rule::Valid, 1);
    assert!(failure.group().topics().all(|it| it.partition_count() == 1));
}

#[test]
fn a_result_that_varies_is_caught() {
    let calls = AtomicUsize::new(0);
    let assignor = eager(move |group, _| {
        let call = calls.fetch_add(1, Ordering::Relaxed);
        deal(group, |_, _, _| call)
    });
    caught(assignor, Rule::OrderDoesNotMatter, 2);
}

#[test]
fn a_settled_group_that_moves_is_caught() {
    let assignor = eager(|group, previous| {
        deal(group, |topic, partition, ids| {
            let owner = ids
                .iter()
                .position(|&id| previous.owner(topic, partition) == Some(id));
            owner.map_or(0, |index| index + 1)
        })
    });
    caught(assignor, Rule::SettledGroupStays, 2);
}

#[test]
fn rounds_that_never_end_are_caught() {
    // Whatever is owned is taken away, so two partitions that are out of step keep the rounds going.
    let restless = || {
        let inner = eager(|group, previous| {
            deal(group, |topic, at, ids| {
                usize::from(previous.owner(topic, at) == Some(ids[0]))
            })
        });
        inner.cooperative()
    };
    // Where all partitions are in step the group settles, and it is another rule that breaks.
    let mut failures = (0..300).filter_map(|seed| check_seeds(restless(), seed..seed + 1).err());
    let failure = failures.find(|it| it.rule() == Rule::RoundsEnd).unwrap();
    let mut group = failure.group().clone();
    assert_eq!(group.members().len(), 2);
    let error = group.rebalance(&restless()).unwrap_err();
    assert!(matches!(error, Error::Unsettled { .. }), "{error}");
}

/// Runs a built-in strategy, but says of itself that it is eager and needs no history.
struct Careless<A>(&'static str, A);

impl<A: Assignor> Assignor for Careless<A> {
    fn name(&self) -> &str {
        self.0
    }

    fn protocol(&self) -> RebalanceProtocol {
        RebalanceProtocol::Eager
    }

    fn wants_history(&self) -> bool {
        false
    }

    fn user_data(&self, _last: Option<&LastAssignment>) -> Option<Vec<u8>> {
        None
    }

    fn assign(&self, group: &Group, previous: &Assignment) -> Result<Assignment, Error> {
        self.1.assign(group, previous)
    }
}

#[test]
fn a_wrapper_that_turns_eager_under_a_cooperative_name_is_caught() {
    let failure = check(Careless("cooperative-sticky", CooperativeSticky::new())).unwrap_err();
    assert_eq!(failure.rule(), Rule::Valid);
    assert!(
        failure.to_string().contains("to be cooperative"),
        "{failure}"
    );
    let failure = check(Careless("sticky", Sticky::new())).unwrap_err();
    assert!(
        failure.to_string().contains("to carry its history"),
        "{failure}"
    );
}

#[test]
fn a_sticky_assignor_that_does_not_ask_for_its_history_is_caught() {
    caught(Careless("mine", Sticky::new()), Rule::HistoryIsDeclared, 2);
    caught(
        Careless("mine", CooperativeSticky::new()),
        Rule::HistoryIsDeclared,
        2,
    );
}

#[test]
fn history_that_is_kept_in_a_mutex_is_caught() {
    let last = Mutex::new(Assignment::default());
    let assignor = eager(move |group, _| {
        let mut last = last.lock().unwrap();
        *last = Sticky::new().assign(group, &last)?;
        Ok(last.clone())
    });
    caught(assignor, Rule::NoHiddenState, 2);
}

#[test]
fn dividing_by_zero_on_a_topic_without_subscribers_is_caught() {
    let assignor = eager(|group, previous| {
        for topic in group.topics() {
            let each = (topic.partition_count() as usize).checked_div(topic.subscribers().len());
            each.unwrap_or_else(|| std::panic::resume_unwind(Box::new(())));
        }
        Range::new().assign(group, previous)
    });
    let failure = caught(assignor, Rule::Valid, 1);
    assert!(
        failure
            .group()
            .members()
            .all(|member| member.topics().len() == 0)
    );
}

/// Gives each partition to the subscriber whose hash with it is highest.
fn rendezvous(hasher: impl BuildHasher + Send + Sync) -> impl Assignor {
    eager(move |group, _| {
        deal(group, |topic, partition, ids| {
            let score = |&index: &usize| hasher.hash_one((topic, partition, ids[index]));
            (0..ids.len()).max_by_key(score).unwrap()
        })
    })
}

/// The digest that a failure says to pin.
fn digest_in(failure: &Failure) -> u32 {
    assert_eq!(failure.rule(), Rule::SameInEveryProcess, "{failure}");
    let message = failure.to_string();
    let (_, rest) = message.split_once("check_pinned with 0x").unwrap();
    u32::from_str_radix(&rest[..8], 16).unwrap()
}

#[test]
fn a_hash_with_a_seed_for_each_process_is_caught_even_if_pinned() {
    static THIS_PROCESS: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    let digest = digest_in(&check(rendezvous(THIS_PROCESS.clone())).unwrap_err());
    let next_process = RandomState::new();
    let failure = check_pinned(rendezvous(next_process), digest).unwrap_err();
    assert_eq!(failure.rule(), Rule::SameInEveryProcess);
}

#[test]
fn a_hash_with_a_fixed_seed_passes_once_pinned() -> Result<(), Failure> {
    let fixed = || rendezvous(BuildHasherDefault::<DefaultHasher>::new());
    check_pinned(fixed(), digest_in(&check(fixed()).unwrap_err()))
}
