//! What the leader takes from each client's user data.

use assignor::protocol::Subscription;
use assignor::{Claim, CooperativeSticky, Range, Sticky};

use crate::support::{hex, orders};

/// Partition 2 of "orders", as a list.
const LIST: &str = "00000001 S 00000001 00000002";

fn sending(user_data: &str) -> Subscription {
    Subscription::new(["orders"]).with_user_data(hex(user_data))
}

#[test]
fn sticky_history_is_read_in_every_dialect() {
    for (client, user_data, generation) in [
        ("Java, franz-go, sarama", format!("{LIST} 00000007"), 7),
        ("Java before 2.3, franz-go", LIST.to_owned(), -1),
        ("kafka-python 3", format!("0001 {LIST} 00000007"), 7),
        ("a later layout", format!("{LIST} 00000007 cafe"), 7),
    ] {
        let claim = sending(&user_data).claim(&Sticky::new());
        assert_eq!(claim, Claim::new(orders([2]), generation), "{client}");
    }
}

#[test]
fn a_list_that_starts_like_the_python_prefix_is_still_a_list() {
    let user_data = format!("00010000 {} 00000007", "S 00000001 00000002".repeat(65_536));
    assert_eq!(
        sending(&user_data).claim(&Sticky::new()),
        Claim::new(orders([2]), 7)
    );
}

#[test]
fn unreadable_sticky_user_data_is_no_history() {
    for user_data in ["", "00", "7fffffff", "0001", "00000001 S 00000002 00000002"] {
        assert_eq!(
            sending(user_data).claim(&Sticky::new()),
            Claim::default(),
            "{user_data}"
        );
    }
}

#[test]
fn sticky_prefers_user_data_to_the_owned_field() {
    let claim = |user_data: &str| {
        let subscription = sending(user_data)
            .with_owned(orders([5]))
            .with_generation(9);
        subscription.claim(&Sticky::new())
    };
    assert_eq!(
        claim(&format!("{LIST} 00000007")),
        Claim::new(orders([2]), 7)
    );
    assert_eq!(claim(""), Claim::new(orders([5]), 9));
}

#[test]
fn a_cooperative_claim_is_the_owned_field_with_the_best_generation_known() {
    for (client, user_data, field, generation) in [
        ("Java from 3.4", "00000007".to_owned(), 8, 8),
        ("Java before 3.4, sarama", "00000007".to_owned(), -1, 7),
        ("Java, never assigned", "ffffffff".to_owned(), -1, -1),
        ("librdkafka before 2.2", format!("{LIST} 00000007"), -1, 7),
        ("franz-go, no generation", LIST.to_owned(), -1, -1),
        ("kafka-python 3", String::new(), -1, -1),
        ("an unknown layout", "00000007 00".to_owned(), -1, -1),
    ] {
        let subscription = sending(&user_data)
            .with_owned(orders([5]))
            .with_generation(field);
        let claim = subscription.claim(&CooperativeSticky::new());
        assert_eq!(claim, Claim::new(orders([5]), generation), "{client}");
    }
}

#[test]
fn other_strategies_user_data_is_not_read_as_history() {
    assert_eq!(
        sending(&format!("{LIST} 00000007")).claim(&Range::new()),
        Claim::default()
    );
}
