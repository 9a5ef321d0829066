//! What users stored with a release opens whole. The first release, commit 3457c47, wrote the files
//! in `release-1/`, so they must never be written again.

use assignor::protocol::Subscription;
use assignor::{Assignment, GroupState, strategy};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Opens a file, and checks that saving it again would lose nothing.
#[track_caller]
fn open<T: DeserializeOwned + Serialize>(text: &str) -> T {
    let opened = serde_json::from_str(text).unwrap();
    let stored: Value = serde_json::from_str(text).unwrap();
    assert_eq!(serde_json::to_value(&opened).unwrap(), stored);
    opened
}

#[test]
fn group_files() {
    let state: GroupState = open(include_str!("release-1/every-key.group.json"));
    assert_eq!(
        state.previous().unwrap().to_string(),
        "C0: orders[0,1]\nC1 é: -"
    );
    assert_eq!(state.lag("refunds", 1), Some(870));
    assert!(!state.group().unwrap().is_weighted());
    let billing: GroupState = open(include_str!("release-1/billing.group.json"));
    assert_eq!(billing.members().len(), 4);
}

#[test]
fn assignments() {
    let sticky: Assignment = open(include_str!("release-1/sticky.assignment.json"));
    assert_eq!(sticky.owner("refunds", 1), Some("C1 é"));
    let tied: Assignment = open(include_str!("release-1/tied.assignment.json"));
    assert_eq!(tied.to_string(), "C0: orders[0,4]\nC1: orders[4]\nC2: -");
}

/// An eager member that had orders 2 and 5 in generation 7 offered both sticky strategies.
#[test]
fn members_user_data() {
    let claims = include_str!("release-1/subscriptions.txt")
        .lines()
        .map(|line| {
            let (name, bytes) = line.split_once(' ').unwrap();
            let subscription = Subscription::decode(&hex::decode(bytes).unwrap()).unwrap();
            // Without the generation field, only the user data can tell.
            let claim = subscription
                .with_generation(-1)
                .claim(&strategy(name).unwrap());
            format!("{} in {}", claim.partitions(), claim.generation())
        });
    assert_eq!(Vec::from_iter(claims), ["orders[2,5] in 7", "- in 7"]);
}
