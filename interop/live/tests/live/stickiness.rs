//! What the sticky strategies promise a member that stays, when all subscribe alike.

use harness::{Action, Event, Owners};

use crate::stage::{Step, held_by};

/// Its share only grew or only shrank. Trading one partition for another is a needless move.
pub fn keeps_its_history(step: &Step, name: &str) -> Result<(), String> {
    let (before, after) = (held_by(&step.before, name), held_by(&step.after, name));
    if before.is_subset(&after) || after.is_subset(&before) {
        return Ok(());
    }
    Err(format!("{name} went from {before:?} to {after:?}"))
}

/// It did not stop reading, even for a moment, anything that is still its own.
pub fn reads_on(step: &Step, name: &str) -> Result<(), String> {
    let (given_up, after) = (step.given_up_by(name), held_by(&step.after, name));
    match given_up.intersection(&after).next() {
        Some(partition) => Err(format!("{name} gave up {partition:?} and got it back")),
        None => Ok(()),
    }
}

/// Member `a` holds `before`, revokes `revoked` and ends with `after`.
fn step_of_one_member(before: &[i32], revoked: &[i32], after: &[i32]) -> Step {
    let partition = |number: &i32| ("t".to_owned(), *number);
    let owners = |numbers: &[i32]| -> Owners {
        let partitions = numbers.iter().map(partition);
        partitions.map(|held| (held, "a".to_owned())).collect()
    };
    let event = Event {
        at: harness::now(),
        member: "a".to_owned(),
        action: Action::Revoked,
        generation: None,
        partitions: revoked.iter().map(partition).collect(),
    };
    Step {
        before: owners(before),
        after: owners(after),
        members: vec!["a".to_owned()],
        events: vec![event],
        leaders: Vec::new(),
    }
}

#[test]
fn a_traded_partition_is_caught() {
    assert!(keeps_its_history(&step_of_one_member(&[0, 1], &[1], &[0]), "a").is_ok());
    assert!(keeps_its_history(&step_of_one_member(&[0, 1], &[1], &[0, 2]), "a").is_err());
}

#[test]
fn a_needless_pause_is_caught() {
    assert!(reads_on(&step_of_one_member(&[0, 1], &[1], &[0]), "a").is_ok());
    assert!(reads_on(&step_of_one_member(&[0, 1], &[0, 1], &[0]), "a").is_err());
}

#[test]
#[should_panic(expected = "share unevenly")]
fn a_member_left_out_is_caught() {
    let mut step = step_of_one_member(&[0, 1], &[], &[0, 1]);
    step.members.push("b".to_owned());
    step.assert_even();
}
