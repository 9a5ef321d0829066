//! `assignor::conformance` passes every built-in strategy, and catches a broken one for each rule.

use std::sync::atomic::{AtomicUsize, Ordering};

use assignor::conformance::{Failure, Rule, check, check_seeds};
use assignor::{
    Assignment, Assignor, Error, Group, GroupState, Range, RebalanceProtocol, Sticky, strategies,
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

    fn user_data(&self, _last: Option<&assignor::LastAssignment>) -> Option<Vec<u8>> {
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
    let read: GroupState = serde_json::from_str(failure.json()).unwrap();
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
