//! Members' reports, as the protocol carries them.

use assignor::protocol::{MemberAssignment, Membership, Strategies};
use assignor::{Assignment, Assignor, CoPartitioned, Group, Member, Topic, Weighted};
use fastrand::Rng;

use crate::support::{Coordinator, hex};
use crate::{counts, fresh};

#[test]
fn reported_capacities_apply_in_two_rounds_that_leave_no_user_data() {
    let wraps: [fn(Weighted) -> Box<dyn Assignor>; 3] = [
        |weighted| Box::new(weighted),
        |weighted| Box::new(weighted.cooperative()),
        |weighted| Box::new(CoPartitioned::new(weighted.cooperative())),
    ];
    for wrap in wraps {
        let mut coordinator = Coordinator::new(["a", "b"].map(|name| Topic::new(name, 12)));
        let mut join = |id, capacity| {
            let strategy = wrap(Weighted::new().with_capacity(capacity).unwrap());
            let strategies = Strategies::new(vec![strategy]).unwrap();
            coordinator.add(id, Membership::new(strategies, ["a", "b"]));
            coordinator.settle().pop().unwrap().plan
        };
        join("C0", 1);
        join("C1", 2);
        let plan = join("C2", 3);
        assert_eq!(counts(plan.assignment()), [4, 8, 12]);
        for (_, bytes) in plan.encoded_assignments() {
            let assignment = MemberAssignment::decode(bytes).unwrap();
            assert_eq!(assignment.user_data().unwrap_or_default(), [0_u8; 0]);
        }
    }
}

/// As version 0.1 wrote it: capacity 3, no promise, and 2.5 records a second on partition 1 at
/// second 120.
const REPORT: &str =
    "6c6f6164 0001 00000003 00000000 00000001 S 00000001 00000001 40200000 00000078";

#[test]
fn the_format_of_a_report_is_fixed() {
    let weighted = Weighted::new().with_capacity(3).unwrap();
    let expected = hex("6c6f6164 0001 00000003 00000000 00000000");
    assert_eq!(weighted.user_data(None), Some(expected));
    let error = Weighted::new().with_capacity(0).unwrap_err();
    assert!(error.to_string().contains("1 or more"));
}

/// The counts when C0 sends these bytes, C1 reports capacity 3, and C2 sends nothing.
fn counts_with(user_data: Vec<u8>, topic: Topic) -> Vec<usize> {
    let member = |id| Member::new(id, ["orders"]);
    let first = member("C0").with_user_data(user_data);
    let members = [
        first,
        member("C1").with_user_data(hex(REPORT)),
        member("C2"),
    ];
    counts(&fresh(&Group::new([topic], members).unwrap()))
}

#[test]
fn unreadable_data_costs_only_that_members_report() {
    let counts = |user_data| counts_with(user_data, Topic::new("orders", 35));
    let whole = hex(REPORT);
    let later_version = hex(&format!("{} cafe", REPORT.replace(" 0001 ", " 0002 ")));
    assert_eq!(
        [counts(whole.clone()), counts(later_version)],
        [[15, 15, 5]; 2]
    );
    let cut_short = (0..whole.len()).map(|length| whole[..length].to_vec());
    let impossible = ["7fc00000", "c0200000", "7f800000"].map(|it| REPORT.replace("40200000", it));
    for bytes in cut_short.chain(impossible.map(|text| hex(&text))) {
        assert_eq!(counts(bytes), [7, 21, 7]);
    }
    let mut rng = Rng::with_seed(0);
    for _ in 0..300 {
        let mut damaged = whole.clone();
        damaged[rng.usize(..whole.len())] = rng.u8(..);
        assert_eq!(counts(damaged).iter().sum::<usize>(), 35);
    }
}

/// A report of 90, 10, 10 and 10 records a second on the partitions of "orders".
const RATES: &str = "6c6f6164 0001 00000000 00000000 \
    00000001 S 00000004 00000000 00000001 00000002 00000003 \
    42b40000 00000078 41200000 00000078 41200000 00000078 41200000 00000078";

/// How many partitions of "orders" the owner of its first one gets, beside these other topics.
fn beside_the_first(orders: Topic, others: &[Topic]) -> usize {
    let member = |id| Member::new(id, ["orders"]);
    let members = [member("C0").with_user_data(hex(RATES)), member("C1")];
    let result = fresh(&Group::new(others.iter().chain([&orders]), members).unwrap());
    let owner = result.owner("orders", 0).unwrap();
    result.member(owner).unwrap().len()
}

#[test]
fn reported_rates_count_for_each_topic_that_has_no_weights() {
    let orders = Topic::new("orders", 4);
    assert_eq!(beside_the_first(orders.clone(), &[]), 1);
    let weighed = Topic::new("refunds", 1).with_weight(5);
    assert_eq!(beside_the_first(orders.clone(), &[weighed]), 1);
    assert_eq!(
        beside_the_first(orders.with_weights([10, 10, 10, 90]), &[]),
        3
    );
}

#[test]
fn a_strategys_capacity_does_not_override_the_groups() {
    let member = |id, capacity| Member::new(id, ["orders"]).with_capacity(capacity);
    let group = Group::new(
        [Topic::new("orders", 8)],
        [member("C0", 1), member("C1", 3)],
    )
    .unwrap();
    let strategy = Weighted::new().with_capacity(2).unwrap();
    let result = strategy.rebalance(&group, &Assignment::default()).unwrap();
    assert_eq!(counts(result.assignment()), [2, 6]);
}
