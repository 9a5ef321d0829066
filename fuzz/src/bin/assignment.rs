//! Any bytes as an assignment, and as a run of SyncGroup responses to one member.

#![no_main]

use assignor::protocol::{MemberAssignment, Membership, Subscription, Version};
use assignor_fuzz::{in_proportion, pieces};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    match in_proportion(input, || MemberAssignment::decode(input)) {
        Ok(read) => {
            let written = read.encode(Version::V3).unwrap();
            assert_eq!(MemberAssignment::decode(&written), Ok(read));
        }
        Err(error) => assert!(error.offset() <= input.len()),
    }
    check_member(["sticky", "cooperative-sticky"][input.len() % 2], input);
});

/// A client that does as each join and change say must hold what the member thinks it owns.
fn check_member(strategy: &str, input: &[u8]) {
    let mut member = Membership::new(strategy.parse().unwrap(), ["", "\0", "\0\0", "a"]);
    let mut held = member.owned().clone();
    for (bytes, generation) in pieces(input).into_iter().zip(1..) {
        member.joined(generation);
        match in_proportion(input, || member.sync(strategy, generation, bytes)) {
            Ok(change) => {
                assert!(change.revoke().difference(&held).is_empty());
                assert_eq!(&change.add().difference(&held), change.add());
                assert!(change.revoke().is_empty() || change.rejoin());
                held = held.difference(change.revoke());
                held.extend(change.add().iter());
            }
            Err(_) => assert!(MemberAssignment::decode(bytes).is_err()),
        }
        assert_eq!(member.owned(), &held);

        let join = member.join().unwrap();
        held = held.difference(join.revoke());
        let (_, metadata) = join.protocols().next().unwrap();
        assert_eq!(Subscription::decode(metadata).unwrap().owned(), &held);
    }
}
