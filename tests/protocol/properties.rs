//! What holds for any message and any history of a group.

use assignor::protocol::{
    JoinedMember, MemberAssignment, Membership, Round, Subscription, Version,
};
use assignor::{Assignment, Group, Member, Partitions, Topic, strategies};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use proptest::{option, proptest};

use crate::support::Coordinator;

const VERSIONS: &[Version] = &[Version::V0, Version::V1, Version::V2, Version::V3];
const NAMES: &[&str] = &["a", "ab", "b", "orders", "", "größe"];

fn config() -> ProptestConfig {
    ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn names() -> impl Strategy<Value = Vec<&'static str>> {
    vec(select(NAMES), 0..5)
}

fn partitions() -> impl Strategy<Value = Partitions> {
    let number = prop_oneof![9 => 0..6, 1 => any::<i32>()];
    vec((select(NAMES), number), 0..8).prop_map(Partitions::from_iter)
}

fn user_data() -> impl Strategy<Value = Option<Vec<u8>>> {
    option::of(vec(any::<u8>(), 0..6))
}

fn topics() -> impl Strategy<Value = Vec<Topic>> {
    let named = |counts: Vec<i32>| {
        NAMES
            .iter()
            .zip(counts)
            .map(|(&name, count)| Topic::new(name, count))
            .collect()
    };
    vec(0..7, 3..=NAMES.len()).prop_map(named)
}

prop_compose! {
    /// A subscription with only the fields that its version has.
    fn subscription()(
        version in select(VERSIONS),
        topics in names(),
        user_data in user_data(),
        owned in partitions(),
        generation in prop_oneof![-1..3, any::<i32>()],
        rack in select(NAMES),
    ) -> (Subscription, Version) {
        let mut subscription = Subscription::new(topics);
        if let Some(user_data) = user_data {
            subscription = subscription.with_user_data(user_data);
        }
        if version >= Version::V1 {
            subscription = subscription.with_owned(owned);
        }
        if version >= Version::V2 {
            subscription = subscription.with_generation(generation);
        }
        if version >= Version::V3 {
            subscription = subscription.with_rack(rack);
        }
        (subscription, version)
    }
}

/// A step in the life of a group: something that happens to one of a few members.
#[derive(Clone, Debug)]
enum Event {
    Start(Vec<&'static str>, Version, &'static str),
    Subscribe(Vec<&'static str>),
    Lose,
    Leave,
}

fn event() -> impl Strategy<Value = (u8, Event)> {
    let lists = select(&["cooperative-sticky", "cooperative-sticky, sticky"][..]);
    let start = (names(), select(VERSIONS), lists);
    let event = prop_oneof![
        4 => start.prop_map(|(topics, version, list)| Event::Start(topics, version, list)),
        2 => names().prop_map(Event::Subscribe),
        1 => Just(Event::Lose),
        1 => Just(Event::Leave),
    ];
    (0..5_u8, event)
}

fn apply(group: &mut Coordinator, id: &str, event: Event) {
    match (event, group.members.get_mut(id)) {
        (Event::Start(topics, version, list), _) => {
            group.add(
                id,
                Membership::new(list.parse().unwrap(), topics).with_version(version),
            );
        }
        (Event::Subscribe(topics), Some(member)) => _ = member.subscribe(topics),
        (Event::Lose, Some(member)) => _ = member.lose(),
        _ => _ = group.members.remove(id),
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_subscription_round_trips((subscription, version) in subscription()) {
        let bytes = subscription.encode(version).unwrap();
        prop_assert_eq!(Subscription::decode(&bytes).unwrap(), subscription);
    }

    #[test]
    fn a_cut_subscription_is_refused((subscription, version) in subscription()) {
        let bytes = subscription.encode(version).unwrap();
        let version_0_body = subscription.encode(Version::V0).unwrap().len();
        for length in 0..bytes.len() {
            let tolerated = version == Version::V1 && length == version_0_body;
            prop_assert_eq!(Subscription::decode(&bytes[..length]).is_ok(), tolerated);
        }
    }

    #[test]
    fn an_assignment_round_trips_and_a_cut_one_is_refused(
        partitions in partitions(),
        user_data in user_data(),
        version in select(VERSIONS),
    ) {
        let mut assignment = MemberAssignment::new(partitions);
        if let Some(user_data) = user_data {
            assignment = assignment.with_user_data(user_data);
        }
        let bytes = assignment.encode(version).unwrap();
        prop_assert_eq!(MemberAssignment::decode(&bytes).unwrap(), assignment);
        for length in 1..bytes.len() {
            prop_assert!(MemberAssignment::decode(&bytes[..length]).is_err());
        }
    }

    #[test]
    fn history_round_trips_at_every_version(
        strategy in select(&["sticky", "cooperative-sticky"][..]),
        partitions in partitions(),
        generation in 0..i32::MAX,
        version in select(VERSIONS),
    ) {
        let mut member = Membership::new(strategy.parse().unwrap(), NAMES).with_version(version);
        let bytes = MemberAssignment::new(partitions.clone()).encode(version).unwrap();
        member.joined(generation);
        let _ = member.sync(strategy, generation, &bytes).unwrap();
        let join = member.join().unwrap();
        let sent = Subscription::decode(join.protocols().next().unwrap().1).unwrap();
        let claim = sent.claim(member.strategies().get(strategy).unwrap());
        prop_assert_eq!((claim.partitions(), claim.generation()), (&partitions, generation));
    }

    /// The round reads in place and guesses at names. The plain way round must give the same.
    #[test]
    fn a_round_equals_decoding_and_assigning_by_hand(
        topics in topics(),
        members in vec(subscription(), 0..7),
    ) {
        let sent = |(at, (subscription, version)): (usize, &(Subscription, Version))| {
            (format!("C{}", at * 3 % 7), subscription.encode(*version).unwrap())
        };
        let sent: Vec<_> = members.iter().enumerate().map(sent).collect();
        let by_id = || sent.iter().zip(&members).map(|((id, _), (member, _))| (id, member));
        let subscribed = topics.iter().filter(|topic| {
            by_id().any(|(_, member)| member.topics().any(|name| name == topic.name()))
        });
        let plain = by_id().map(|(id, member)| Member::new(id, member.topics()));
        let group = Group::new(subscribed, plain).unwrap();
        for strategy in strategies() {
            let claims = by_id().map(|(id, member)| (id, member.claim(&strategy)));
            let previous = Assignment::from_claims(&group, claims).unwrap();
            let expected = strategy.assign(&group, &previous).unwrap();

            let joined = sent.iter().map(|(id, bytes)| JoinedMember::new(id, None, bytes));
            let plan = Round::new(&strategy, 3, joined).unwrap().assign(&topics).unwrap();
            let read = |bytes| MemberAssignment::decode(bytes).unwrap().partitions().clone();
            let received = plan.encoded_assignments().map(|(id, bytes)| (id, read(bytes)));
            prop_assert_eq!(Assignment::new(received).unwrap(), expected);
        }
    }

    /// The coordinator checks that nothing held is granted, and that two rounds are enough.
    #[test]
    fn any_history_settles_with_one_owner_each(topics in topics(), events in vec(event(), 1..10)) {
        let mut group = Coordinator::new(topics.clone());
        for (member, event) in events {
            apply(&mut group, &format!("C{member}"), event);
            if group.members.is_empty() {
                continue;
            }
            group.settle();
            for topic in &topics {
                let members = || group.members.values();
                let wanted = members().any(|it| it.topics().any(|name| name == topic.name()));
                let owned = members().flat_map(|it| it.owned().topic(topic.name()));
                let mut owned: Vec<i32> = owned.copied().collect();
                owned.sort_unstable();
                let count = if wanted { topic.partition_count() } else { 0 };
                prop_assert_eq!(owned, Vec::from_iter(0..count));
            }
        }
    }
}
