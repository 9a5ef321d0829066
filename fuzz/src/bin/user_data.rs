//! Any bytes as the user data of the two sticky strategies.

#![no_main]

use assignor::protocol::{Subscription, Version};
use assignor::{Assignor, CooperativeSticky, LastAssignment, Partitions, Sticky};
use assignor_fuzz::{check_round, in_proportion, pieces};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let strategies: [&dyn Assignor; 2] = [&Sticky::new(), &CooperativeSticky::new()];
    let subscription = sending(input);
    for strategy in strategies {
        let claim = in_proportion(input, || subscription.claim(strategy));
        let last = LastAssignment::new(claim.partitions().clone(), claim.generation());
        let written = strategy.user_data(Some(&last)).unwrap();
        assert_eq!(sending(&written).claim(strategy), claim);
    }
    let cooperative = subscription.claim(&CooperativeSticky::new());
    assert_eq!(cooperative.partitions(), subscription.owned());

    let encode = |user_data| sending(user_data).encode(Version::V1).unwrap();
    let members: Vec<Vec<u8>> = pieces(input).into_iter().map(encode).collect();
    let members: Vec<&[u8]> = members.iter().map(Vec::as_slice).collect();
    check_round(strategies[input.len() % 2], &members);
});

/// A member with no generation field, on topics whose names a fuzzer finds quickly.
fn sending(user_data: &[u8]) -> Subscription {
    Subscription::new(["", "\0", "a"])
        .with_owned(Partitions::from_iter([("", 0)]))
        .with_user_data(user_data)
}
