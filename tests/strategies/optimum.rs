//! The sticky optimum by another method: one weighted matching of partitions to seats, solved by
//! the Hungarian algorithm of the `pathfinding` crate. It reads plain topics and members, and
//! shares no code with the library. It is cubic, so it suits small groups only.

use assignor::{Member, Topic};
use pathfinding::kuhn_munkres::kuhn_munkres_min;
use pathfinding::matrix::Matrix;

/// The three figures that Sticky optimizes, in their order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Figures {
    pub sum_of_squared_loads: u64,
    pub local: usize,
    pub kept: usize,
}

/// The member that has a partition, as its position in the list of members.
pub type Owner<'a> = &'a dyn Fn(&str, i32) -> Option<usize>;

/// The best figures that any assignment can have.
pub fn optimum(topics: &[Topic], members: &[Member], previous: Owner<'_>) -> Figures {
    let partitions = subscribed_partitions(topics, members);
    // A member's k-th partition adds 2k - 1 to the sum of squares, so each such seat costs that.
    let mut seats = Vec::new();
    for (index, member) in members.iter().enumerate() {
        let most = partitions
            .iter()
            .filter(|(topic, _)| subscribes(member, topic))
            .count();
        seats.extend((1..=most as i64).map(|k| (index, 2 * k - 1)));
    }
    if partitions.is_empty() {
        return Figures::default();
    }
    let weight = partitions.len() as i64 + 1;
    let costs = Matrix::from_fn(partitions.len(), seats.len(), |(row, column)| {
        let ((topic, partition), (index, squares)) = (partitions[row], seats[column]);
        if !subscribes(&members[index], topic) {
            return 1 << 50;
        }
        let far = !is_local(&members[index], topic, partition);
        let moved = previous(topic.name(), partition) != Some(index);
        (squares * weight + i64::from(far)) * weight + i64::from(moved)
    });
    let (_, columns) = kuhn_munkres_min(&costs);
    figures(topics, members, previous, &|name, partition| {
        let row = partitions
            .iter()
            .position(|(topic, number)| (topic.name(), *number) == (name, partition));
        Some(seats[columns[row?]].0)
    })
}

/// The figures of one assignment.
pub fn figures(
    topics: &[Topic],
    members: &[Member],
    previous: Owner<'_>,
    result: Owner<'_>,
) -> Figures {
    let mut figures = Figures::default();
    let mut loads = vec![0_u64; members.len()];
    for (topic, partition) in subscribed_partitions(topics, members) {
        let owner = result(topic.name(), partition).expect("every partition has an owner");
        loads[owner] += 1;
        figures.local += usize::from(is_local(&members[owner], topic, partition));
        figures.kept += usize::from(previous(topic.name(), partition) == Some(owner));
    }
    figures.sum_of_squared_loads = loads.iter().map(|load| load * load).sum();
    figures
}

fn subscribed_partitions<'a>(topics: &'a [Topic], members: &[Member]) -> Vec<(&'a Topic, i32)> {
    let wanted = topics
        .iter()
        .filter(|topic| members.iter().any(|member| subscribes(member, topic)));
    wanted
        .flat_map(|topic| (0..topic.partition_count()).map(move |partition| (topic, partition)))
        .collect()
}

pub fn subscribes(member: &Member, topic: &Topic) -> bool {
    member.topics().any(|name| name == topic.name())
}

pub fn is_local(member: &Member, topic: &Topic, partition: i32) -> bool {
    topic
        .racks(partition)
        .any(|rack| member.rack() == Some(rack))
}
