//! Assignors from outside the crate, good and bad.

use std::error::Error as _;
use std::sync::Mutex;

use assignor::churn::Error;
use assignor::{Assignment, Assignor, Group, LastAssignment, Range};

use super::*;

struct Custom<F>(F);

impl<F> Assignor for Custom<F>
where
    F: Fn(&Group, &Assignment) -> Result<Assignment, assignor::Error> + Send + Sync,
{
    fn name(&self) -> &str {
        "custom"
    }

    fn protocol(&self) -> assignor::RebalanceProtocol {
        assignor::RebalanceProtocol::Eager
    }

    fn wants_history(&self) -> bool {
        false
    }

    fn assign(&self, group: &Group, previous: &Assignment) -> Result<Assignment, assignor::Error> {
        self.0(group, previous)
    }

    /// How many partitions the member had, then what the leader told it.
    fn user_data(&self, last: Option<&LastAssignment>) -> Option<Vec<u8>> {
        let last = last?;
        Some([&[last.partitions().len() as u8], last.user_data()?].concat())
    }
}

/// Gives all of `orders` to one member, and tells it so.
fn all_to(group: &Group, member: &str) -> Result<Assignment, assignor::Error> {
    let mut result = Assignment::builder(group);
    for partition in 0..group.topic("orders").unwrap().partition_count() {
        result.assign(member, "orders", partition)?;
    }
    result.user_data(member, *b"!")?;
    Ok(result.build())
}

fn run(assignor: &dyn Assignor, text: &str) -> Result<Outcome, Error> {
    let once = options(|options| options.runs = Some(1));
    Simulation::new(&orders(7, 3), events(text), once)?.run(assignor)
}

#[test]
fn a_users_assignor_is_measured_and_gets_its_user_data_back() {
    let heard = Mutex::new(Vec::new());
    let failover = Custom(|group: &Group, _: &Assignment| {
        let first = group.members().next().unwrap();
        heard
            .lock()
            .unwrap()
            .push(first.user_data().map(<[u8]>::to_vec));
        all_to(group, first.id())
    });
    let outcome = run(&failover, "leave:C2 leave:C0").unwrap();
    assert_eq!(
        (outcome.strategy(), counts(outcome.total())),
        ("custom", (2, 7, 7))
    );
    assert_eq!(outcome.switch().idle_members(), 2);
    assert_eq!(*heard.lock().unwrap(), [None, Some(vec![7, b'!']), None]);
}

#[test]
fn a_failure_or_an_invalid_result_is_an_error_with_its_cause() {
    let cause = |assignor: &dyn Assignor| {
        let error = run(assignor, "leave:C0").unwrap_err();
        assert!(error.source().is_none());
        let message = error.to_string();
        let cause = message.strip_prefix(r#"the strategy "custom" failed: "#);
        cause.unwrap().to_owned()
    };
    let fails = Custom(|_: &Group, _: &Assignment| Err(assignor::Error::custom("no weights")));
    assert_eq!(cause(&fails), "no weights");
    let forgets = Custom(|group: &Group, _: &Assignment| Ok(Assignment::builder(group).build()));
    assert_eq!(
        cause(&forgets),
        r#"partition 0 of "orders" is given to nobody"#
    );
    let first = Range::new()
        .assign(&orders(7, 3).group().unwrap(), &Assignment::default())
        .unwrap();
    let stale = Custom(|_: &Group, _: &Assignment| Ok(first.clone()));
    assert_eq!(cause(&stale), r#"the group has no member "C0""#);
}

#[test]
fn a_cooperative_assignor_that_never_settles_is_stopped() {
    // Whoever holds a partition loses it, and there is always one that somebody holds.
    let restless = Custom(|group: &Group, previous: &Assignment| {
        let mut result = Assignment::builder(group);
        for partition in 0..7 {
            let held_by_c0 = previous.owner("orders", partition) == Some("C0");
            result.assign(if held_by_c0 { "C1" } else { "C0" }, "orders", partition)?;
        }
        Ok(result.build())
    });
    let mut group = orders(7, 3);
    group.rebalance(&Range::new()).unwrap();
    group.set_claim("C2", Default::default()).unwrap();
    let simulation = Simulation::new(&group, events("join"), Options::default()).unwrap();
    let error = simulation.run(&restless.cooperative()).unwrap_err();
    assert!(
        matches!(error, Error::NeverSettles { rounds: 1000, .. }),
        "{error}"
    );
}
