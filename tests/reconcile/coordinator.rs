//! What the comparison with Kafka cannot show: assignors, weights, timers' reports and cost.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use assignor::reconcile::{Config, Coordinator, GroupStatus, Heartbeat, Timeout, Topics};
use assignor::{
    Assignment, Assignor, CooperativeSticky, Error, Group, Member, Range, Sticky, Topic, Weighted,
};

use crate::support::*;

#[test]
fn a_trace_observed_on_kafka() {
    let mut coordinator = Coordinator::new(Config::new("range", Range::new()), topics(4));
    for (time, request, epoch, assignment) in [
        (0, join("A"), 2, Some(orders(0..4))),
        (100, join("B"), 2, Some(orders([]))),
        (1000, Heartbeat::new("B", 2), 3, None),
        (1000, owning("A", 2, 0..4), 2, Some(orders(0..2))),
        (1000, Heartbeat::new("A", 2), 2, None),
        (1000, owning("A", 2, 0..2), 3, None),
        (1000, Heartbeat::new("B", 3), 3, Some(orders(2..4))),
    ] {
        let response = coordinator.heartbeat(Duration::from_millis(time), &request);
        let response = response.unwrap();
        let answer = (response.member_epoch, response.assignment);
        assert_eq!(answer, (epoch, assignment), "{request:?}");
    }
}

#[test]
fn each_timeout_is_reported_at_its_time() {
    let mut coordinator = pair();
    coordinator.heartbeat(seconds(1), &join("C")).unwrap();
    // B is asked to give up partition 3, and has 10 s for it.
    let request = Heartbeat::new("B", 3);
    coordinator.heartbeat(seconds(2), &request).unwrap();
    let mut removals = Vec::new();
    while let Some(now) = coordinator.poll_timeout() {
        let expired = coordinator.handle_timeout(now).into_iter();
        removals.extend(expired.map(|it| (now.as_secs(), it.member_id, it.timeout)));
    }
    let expected = [
        (12, "B".into(), Timeout::Rebalance),
        (45, "A".into(), Timeout::Session),
        (46, "C".into(), Timeout::Session),
    ];
    assert_eq!(removals, expected);
    assert_eq!(coordinator.status(), GroupStatus::Empty);
}

/// Does as `Range` does, but for its second and third runs.
struct Flaky {
    runs: AtomicUsize,
    fault: fn(&Group) -> Result<Assignment, Error>,
}

impl Assignor for Flaky {
    fn name(&self) -> &str {
        "flaky"
    }

    fn protocol(&self) -> assignor::RebalanceProtocol {
        assignor::RebalanceProtocol::Eager
    }

    fn wants_history(&self) -> bool {
        false
    }

    fn user_data(&self, _last: Option<&assignor::LastAssignment>) -> Option<Vec<u8>> {
        None
    }

    fn assign(&self, group: &Group, previous: &Assignment) -> Result<Assignment, Error> {
        match self.runs.fetch_add(1, Ordering::Relaxed) {
            1 | 2 => (self.fault)(group),
            _ => Range::new().assign(group, previous),
        }
    }
}

fn survives(fault: fn(&Group) -> Result<Assignment, Error>, message: &str) {
    let runs = AtomicUsize::new(0);
    let assignor = Flaky { runs, fault };
    let mut coordinator = Coordinator::new(config(&assignor), topics(4));
    coordinator.heartbeat(seconds(0), &join("A")).unwrap();
    let newcomer = coordinator.heartbeat(seconds(0), &join("B")).unwrap();
    assert_eq!(newcomer.assignment, Some(orders([])));
    for second in 0..10 {
        let response = coordinator.heartbeat(seconds(second), &Heartbeat::new("A", 2));
        assert_eq!(response.unwrap().assignment, None);
        assert_eq!(coordinator.assignor_error().unwrap().to_string(), message);
        assert_eq!(*coordinator.member("A").unwrap().target(), orders(0..4));
    }
    // It failed at 0 s and at 5 s, and ran at no other heartbeat.
    assert_eq!(assignor.runs.load(Ordering::Relaxed), 3);
    settle(&mut coordinator, seconds(10));
    assert!(coordinator.assignor_error().is_none());
    assert_eq!(coordinator.member("B").unwrap().assigned(), orders(2..4));
}

#[test]
fn a_failing_assignor_leaves_the_old_target() {
    survives(|_| Err(Error::custom("no luck")), "no luck");
    survives(|_| panic!("on purpose"), "the assignor panicked");
    survives(
        |group| Ok(Assignment::builder(group).build()),
        r#"partition 0 of "orders" is given to nobody"#,
    );
}

#[test]
fn a_cooperative_assignor_withholds_nothing_from_the_target() {
    let mut coordinator = Coordinator::new(config(CooperativeSticky::new()), topics(4));
    for id in ["A", "B"] {
        coordinator.heartbeat(seconds(0), &join(id)).unwrap();
    }
    assert!(coordinator.members().all(|it| it.target().len() == 2));
}

#[test]
fn weights_and_capacities_reach_the_assignor() {
    let weighing = |weights: [u64; 4]| {
        Topics::new([(ORDERS, Topic::new("orders", 4).with_weights(weights))]).unwrap()
    };
    let mut coordinator = Coordinator::new(config(Weighted::new()), weighing([1, 1, 1, 1]));
    let mut big = join("big");
    big.capacity = Some(3);
    for request in [big, join("small")] {
        coordinator.heartbeat(seconds(0), &request).unwrap();
    }
    settle(&mut coordinator, seconds(0));
    let small = coordinator.member("small").unwrap().assigned();
    assert_eq!(small.len(), 1);

    // The small member's one partition comes to carry three quarters of the load.
    let hot = small.iter().next().unwrap().1;
    coordinator.set_topics(weighing(
        [0, 1, 2, 3].map(|at| if at == hot { 9 } else { 1 }),
    ));
    settle(&mut coordinator, seconds(1));
    assert_eq!(coordinator.member("small").unwrap().assigned(), small);
    coordinator.request_rebalance();
    settle(&mut coordinator, seconds(2));
    assert_eq!(coordinator.member("big").unwrap().assigned(), small);
}

#[test]
fn racks_reach_the_assignor() {
    let topic = Topic::new("orders", 4).with_racks([["x"], ["y"], ["y"], ["x"]]);
    let topics = Topics::new([(ORDERS, topic)]).unwrap();
    let mut coordinator = Coordinator::new(config(Sticky::new()), topics);
    for rack in ["x", "y"] {
        let mut request = join(rack);
        request.rack = Some(rack.into());
        coordinator.heartbeat(seconds(0), &request).unwrap();
    }
    assert_eq!(*coordinator.member("y").unwrap().target(), orders([1, 2]));
}

fn adopt(owned: [(&str, &str); 2]) -> Result<Coordinator<Range>, Error> {
    let members = [
        Member::new("A", ["orders"]),
        Member::new("B", ["orders"]).with_instance_id("b"),
    ];
    let owned = owned.map(|(id, text)| (id, text.parse::<assignor::Partitions>().unwrap()));
    let (config, owned) = (config(Range::new()), Assignment::new(owned)?);
    Coordinator::adopt(config, topics(4), &members, &owned, seconds(0))
}

#[test]
fn an_adopted_group_keeps_what_it_owns() {
    let mut coordinator = adopt([("A", "orders[1]"), ("B", "orders[0,2,3]")]).unwrap();
    for (request, owned) in [
        (join("A"), orders([1])),
        (as_instance("b", join("B2")), orders([0, 2, 3])),
    ] {
        let response = coordinator.heartbeat(seconds(1), &request).unwrap();
        assert_eq!(response.assignment, Some(owned));
    }
    assert_eq!(coordinator.status(), GroupStatus::Stable);
    assert_eq!(coordinator.group_epoch(), 1);
}

#[test]
fn an_adopted_assignment_with_a_gap_is_mended_and_one_with_an_overlap_refused() {
    let gap = adopt([("A", "orders[1,9]"), ("B", "orders[0]")]).unwrap();
    assert_eq!(gap.status(), GroupStatus::Assigning);
    assert_eq!(gap.member("A").unwrap().assigned(), orders([1]));
    let overlap = adopt([("A", "orders[0,1]"), ("B", "orders[1-3]")]).unwrap_err();
    let message = r#"partition 1 of "orders" is given to both "A" and "B""#;
    assert_eq!(overlap.to_string(), message);
}

#[test]
fn a_heartbeat_that_changes_nothing_allocates_and_stores_nothing() {
    let mut coordinator = pair();
    let (request, revision) = (Heartbeat::new("A", 3), coordinator.revision());
    let counts = allocation_counter::measure(|| {
        for second in 0..1000 {
            coordinator.heartbeat(seconds(second), &request).unwrap();
        }
    });
    assert_eq!((counts.count_total, coordinator.revision()), (0, revision));
}

#[test]
fn topics_must_be_distinct() {
    let other = assignor::reconcile::TopicId::from_u128(2);
    for (id, name, shown) in [(other, "orders", "orders"), (ORDERS, "refunds", "0001")] {
        let topics = [(ORDERS, Topic::new("orders", 1)), (id, Topic::new(name, 1))];
        let message = Topics::new(topics).unwrap_err().to_string();
        assert!(message.ends_with(&format!("{shown}\" is given twice")));
    }
}
