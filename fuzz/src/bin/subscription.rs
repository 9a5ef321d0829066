//! Any bytes as a subscription, and as the members of a leader's round.

#![no_main]

use assignor::protocol::{Subscription, Version};
use assignor_fuzz::{check_round, in_proportion, pieces};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    match in_proportion(input, || Subscription::decode(input)) {
        Ok(read) => {
            let written = read.encode(Version::V3).unwrap();
            assert_eq!(Subscription::decode(&written), Ok(read));
        }
        Err(error) => assert!(error.offset() <= input.len()),
    }
    // A weighted strategy reads the members' reports, which the comparison does not pass on.
    let mut strategies = Vec::from(assignor::strategies());
    strategies
        .retain(|one| assignor::catalog::find(one.label()).is_ok_and(|entry| !entry.is_weighted()));
    check_round(&strategies[input.len() % strategies.len()], &pieces(input));
});
