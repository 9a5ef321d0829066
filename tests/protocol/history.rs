//! An assignor sees the same history and user data in a real group as in a stored one.

use assignor::protocol::{Membership, Strategies, Subscription};
use assignor::{
    Assignment, Assignor, Error, Group, GroupState, LastAssignment, Member, Sticky, Topic,
};

use crate::support::{Coordinator, hex, orders};

/// Sticky under another name, with user data of its own that it insists on getting back.
#[derive(Clone, Copy)]
struct Renamed {
    wants_history: bool,
}

impl Assignor for Renamed {
    fn name(&self) -> &str {
        "renamed"
    }

    fn wants_history(&self) -> bool {
        self.wants_history
    }

    fn user_data(&self, _last: Option<&LastAssignment>) -> Option<Vec<u8>> {
        Some(vec![42])
    }

    fn protocol(&self) -> assignor::RebalanceProtocol {
        assignor::RebalanceProtocol::Eager
    }

    fn assign(&self, group: &Group, previous: &Assignment) -> Result<Assignment, Error> {
        assert!(group.members().all(|it| it.user_data() == Some(&[42])));
        Sticky::new().assign(group, previous)
    }
}

fn membership(assignor: impl Assignor + 'static) -> Membership {
    Membership::new(
        Strategies::new(vec![Box::new(assignor)]).unwrap(),
        ["orders"],
    )
}

/// C1 and C2 share six partitions, and then C0 joins.
#[track_caller]
fn assert_after_a_join(assignor: impl Assignor + Clone + 'static, expected: &str) {
    let topics = [Topic::new("orders", 6)];
    let mut real = Coordinator::new(topics.clone());
    let mut stored = GroupState::new(topics, []).unwrap();
    for joiners in [&["C1", "C2"][..], &["C0"]] {
        for &id in joiners {
            real.add(id, membership(assignor.clone()));
            stored.add_member(Member::new(id, ["orders"])).unwrap();
        }
        let (rounds, result) = (real.settle(), stored.rebalance(&assignor).unwrap());
        assert_eq!(result.rounds(), rounds.len());
        assert_eq!(result.first_round(), rounds[0].plan.assignment());
        assert_eq!(
            result.assignment(),
            rounds[rounds.len() - 1].plan.assignment()
        );
    }
    assert_eq!(stored.previous().unwrap().to_string(), expected);
}

#[test]
fn an_eager_assignor_starts_afresh_unless_it_wants_its_history() {
    let afresh = "C0: orders[0,3]\nC1: orders[1,4]\nC2: orders[2,5]";
    let kept = "C0: orders[4,5]\nC1: orders[0,2]\nC2: orders[1,3]";
    let [forgets, remembers] = [false, true].map(|wants_history| Renamed { wants_history });
    assert_after_a_join(forgets, afresh);
    assert_after_a_join(remembers, kept);
    assert_after_a_join(forgets.cooperative(), kept);
}

/// Members store these bytes with the broker, so the layout never changes.
#[test]
fn carried_history_goes_in_front_of_the_assignors_own_user_data() {
    let assignor = Renamed {
        wants_history: true,
    };
    let mut group = Coordinator::new([Topic::new("orders", 1)]);
    group.add("C0", membership(assignor));
    group.settle();
    let join = group.members.get_mut("C0").unwrap().join().unwrap();
    let subscription = Subscription::decode(join.protocols().next().unwrap().1).unwrap();
    let expected = hex("00000001 S 00000001 00000000 00000001 00000001 2a");
    assert_eq!(subscription.user_data(), Some(&expected[..]));
    assert_eq!(subscription.claim(&assignor).partitions(), &orders([0]));
}
