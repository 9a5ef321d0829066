use std::time::Duration;

use assignor::reconcile::{
    Config, Coordinator, GroupStatus, Heartbeat, PartitionIds, TopicId, Topics,
};
use assignor::{Assignor, Range, Topic};

pub const ORDERS: TopicId = TopicId::from_u128(1);

pub fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

/// Partitions of the topic `orders`.
pub fn orders(numbers: impl IntoIterator<Item = i32>) -> PartitionIds {
    numbers.into_iter().map(|number| (ORDERS, number)).collect()
}

pub fn topics(partitions: i32) -> Topics {
    Topics::new([(ORDERS, Topic::new("orders", partitions))]).unwrap()
}

/// Settings under which a new target does not wait.
pub fn config<A: Assignor>(assignor: A) -> Config<A> {
    Config::new("default", assignor).with_assignment_interval(Duration::ZERO)
}

pub fn join(id: &str) -> Heartbeat {
    let mut request = owning(id, 0, []);
    request.topics = Some(["orders".into()].into());
    request.rebalance_timeout = Some(seconds(10));
    request
}

pub fn owning(id: &str, epoch: i32, numbers: impl IntoIterator<Item = i32>) -> Heartbeat {
    let mut request = Heartbeat::new(id, epoch);
    request.owned = Some(orders(numbers));
    request
}

pub fn as_instance(instance_id: &str, mut request: Heartbeat) -> Heartbeat {
    request.instance_id = Some(instance_id.into());
    request
}

/// Has every member report what it is assigned, until the group is stable.
pub fn settle<A: Assignor>(coordinator: &mut Coordinator<A>, now: Duration) {
    for _ in 0..4 {
        let requests = coordinator.members().map(|member| {
            let mut request = Heartbeat::new(member.id(), member.epoch());
            request.owned = Some(member.assigned());
            request
        });
        for request in requests.collect::<Vec<_>>() {
            coordinator.heartbeat(now, &request).unwrap();
        }
    }
    assert_eq!(coordinator.status(), GroupStatus::Stable);
}

/// A group on 4 partitions at time 0 and epoch 3. The static A has 0 and 1, and B has 2 and 3.
pub fn pair() -> Coordinator<Range> {
    let mut coordinator = Coordinator::new(config(Range::new()), topics(4));
    for request in [as_instance("a", join("A")), as_instance("b", join("B"))] {
        coordinator.heartbeat(seconds(0), &request).unwrap();
    }
    settle(&mut coordinator, seconds(0));
    coordinator
}
