//! A group whose weights come from its members, through the protocol's bytes.

use std::num::NonZeroU32;
use std::ops::RangeInclusive;

use assignor::protocol::{MemberAssignment, Membership, Plan, Strategies};
use assignor::{Assignor, CoPartitioned, Group, Member, Meter, Partitions, Topic, Weighted};
use fastrand::Rng;

use crate::support::{Coordinator, hex, orders};
use crate::{counts, fresh};

type Wrap = fn(Weighted) -> Box<dyn Assignor>;

const COOPERATIVE: Wrap = |weighted| Box::new(weighted.cooperative());
const EAGER: Wrap = |weighted| Box::new(weighted);
const JOINED: Wrap = |weighted| Box::new(CoPartitioned::new(weighted.cooperative()));

/// Feeds a meter a partition's steady rate over these minutes.
fn feed(meter: &Meter, (topic, partition): (&str, i32), rate: f64, minutes: RangeInclusive<i64>) {
    for second in minutes.map(|minute| minute * 60) {
        meter.record(
            topic,
            partition,
            (rate * second as f64) as i64,
            second * 1000,
        );
    }
}

struct Live {
    coordinator: Coordinator,
    meters: Vec<Meter>,
}

impl Live {
    fn new(wrap: Wrap, topics: &[&str], partitions: i32, members: usize) -> Self {
        let metadata = topics.iter().map(|&name| Topic::new(name, partitions));
        let mut coordinator = Coordinator::new(metadata);
        let meters = Vec::from_iter((0..members).map(|_| Meter::new()));
        for (at, meter) in meters.iter().enumerate() {
            let strategies = Strategies::new(vec![wrap(Weighted::new().with_meter(meter.clone()))]);
            coordinator.add(
                &format!("C{at}"),
                Membership::new(strategies.unwrap(), topics),
            );
        }
        Self {
            coordinator,
            meters,
        }
    }

    /// Lets each member measure what it owns.
    fn consume(&self, rate: impl Fn(&str, i32) -> f64) {
        for (member, meter) in self.coordinator.members.values().zip(&self.meters) {
            for (topic, partition) in member.owned().iter() {
                feed(meter, (topic, partition), rate(topic, partition), 0..=2);
            }
        }
    }

    /// Runs at most two rounds, and checks that the last leaves no user data with the broker.
    fn settle(&mut self) -> Plan {
        let plan = self.coordinator.settle().pop().unwrap().plan;
        for (_, bytes) in plan.encoded_assignments() {
            let assignment = MemberAssignment::decode(bytes).unwrap();
            assert_eq!(assignment.user_data().unwrap_or_default(), [0_u8; 0]);
        }
        plan
    }

    fn leader_would_rejoin(&self, plan: &Plan) -> bool {
        let leader = self.coordinator.members["C0"].strategies();
        plan.needs_rebalance(leader.iter().next().unwrap(), &self.meters[0])
    }
}

#[test]
fn reported_rates_give_the_result_of_known_weights_in_two_rounds() {
    for seed in 0..10 {
        let mut rng = Rng::with_seed(seed);
        let rates = Vec::from_iter((0..48).map(|_| f64::from(rng.u32(1..30).pow(2))));
        let rate = |topic: &str, at: i32| rates[at as usize + 24 * usize::from(topic == "b")];
        for wrap in [COOPERATIVE, EAGER, JOINED] {
            let mut live = Live::new(wrap, &["a", "b"], 24, 5);
            let before = live.settle().assignment().clone();
            live.consume(rate);
            let after = live.settle().assignment().clone();

            let topic = |name| Topic::new(name, 24).with_rates((0..24).map(|at| rate(name, at)));
            let members = before.members().map(|it| Member::new(it.id(), ["a", "b"]));
            let (group, told) = (
                Group::new(["a", "b"].map(topic), members).unwrap(),
                wrap(Weighted::new()),
            );
            let first = told.assign(&group, &before).unwrap();
            assert_ne!(after, before);
            assert_eq!(after, told.assign(&group, &first).unwrap());
            assert_eq!(*live.settle().assignment(), after);
        }
    }
}

#[test]
fn the_leader_rejoins_for_a_skew_once_and_then_rests() {
    for wrap in [COOPERATIVE, EAGER, JOINED] {
        let mut live = Live::new(wrap, &["orders"], 6, 3);
        let plan = live.settle();
        assert_eq!(
            plan.assignment().member("C1").unwrap().to_string(),
            "orders[1,4]"
        );
        assert!(!live.leader_would_rejoin(&plan));
        // The members last saw even traffic. The leader's end offsets are newer.
        live.consume(|_, _| 20.0);
        assert!(!live.leader_would_rejoin(&plan));
        for (partition, rate) in (0..).zip([20.0, 100.0, 20.0, 20.0, 100.0, 20.0]) {
            feed(&live.meters[0], ("orders", partition), rate, 3..=20);
        }
        assert!(live.leader_would_rejoin(&plan));
        // No round would mend it under a strategy that has no meter, or that the group did not choose.
        let meter = &live.meters[0];
        let other = Weighted::new()
            .with_meter(meter.clone())
            .cooperative()
            .with_name("other");
        assert!(!plan.needs_rebalance(&other, meter));
        assert!(!plan.needs_rebalance(&wrap(Weighted::new()), meter));
        let plan = live.settle();
        let mut sizes = counts(plan.assignment());
        sizes.sort_unstable();
        assert_eq!(sizes, [1, 1, 4]);
        assert!(!live.leader_would_rejoin(&plan));
    }
}

#[test]
fn a_skew_of_a_few_records_is_noise() {
    let mut live = Live::new(COOPERATIVE, &["orders"], 6, 3);
    let plan = live.settle();
    for (partition, per_minute) in (0..).zip([1.0, 5.0, 1.0, 1.0, 5.0, 1.0]) {
        feed(
            &live.meters[0],
            ("orders", partition),
            per_minute / 60.0,
            0..=9,
        );
    }
    assert!(!live.leader_would_rejoin(&plan));
    assert_ne!(live.settle().assignment(), plan.assignment());
}

#[test]
fn a_member_knows_when_its_report_is_stale() {
    let (meter, owned) = (Meter::new(), orders([0]));
    let weighted = Weighted::new().with_meter(meter.clone());
    let empty = weighted.user_data(None).unwrap();
    assert!(!weighted.report_is_stale(&empty, &owned));
    feed(&meter, ("orders", 0), 1000.0, 0..=2);
    assert!(weighted.report_is_stale(&empty, &owned));
    let sent = weighted.user_data(None).unwrap();
    feed(&meter, ("orders", 1), 9000.0, 0..=30);
    feed(&meter, ("orders", 0), 1040.0, 3..=30);
    assert!(!weighted.report_is_stale(&sent, &owned));
    feed(&meter, ("orders", 0), 1100.0, 31..=60);
    assert!(weighted.report_is_stale(&sent, &owned));
}

/// Capacity 3, no promise, and 2.5 records a second on partition 1 at second 120.
const REPORT: &str =
    "6c6f6164 0001 00000003 00000000 00000001 S 00000001 00000001 40200000 00000078";

#[test]
fn the_format_of_a_report_is_fixed() {
    let meter = Meter::new();
    feed(&meter, ("orders", 1), 2.5, 0..=2);
    let weighted = Weighted::new().with_capacity(NonZeroU32::new(3).unwrap());
    assert_eq!(
        weighted.with_meter(meter).user_data(None),
        Some(hex(REPORT))
    );
}

#[test]
fn a_partition_that_was_given_up_long_ago_is_not_reported() {
    let meter = Meter::new();
    feed(&meter, ("orders", 0), 5.0, 0..=2);
    feed(&meter, ("orders", 1), 5.0, 0..=20);
    let weighted = Weighted::new().with_meter(meter);
    let size = |owned: Partitions| {
        let last = assignor::LastAssignment::new(owned, 1);
        weighted.user_data(Some(&last)).unwrap().len()
    };
    assert_eq!(size(orders([1])), hex(REPORT).len());
    assert_eq!(size(orders([0, 1])), hex(REPORT).len() + 12);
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

#[test]
fn the_leaders_own_weights_outrank_reported_rates() {
    let topic = Topic::new("orders", 4).with_weights([10, 10, 10, 90]);
    assert_eq!(counts_with(Vec::new(), topic)[1], 1);
}
