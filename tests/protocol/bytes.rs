//! The two messages, against bytes written by hand from Kafka's schemas.

use assignor::Partitions;
use assignor::protocol::{MemberAssignment, Subscription, Version};

use crate::support::{hex, orders};

fn subscription(bytes: &str) -> Subscription {
    Subscription::decode(&hex(bytes)).unwrap()
}

#[test]
fn each_version_adds_one_field() {
    let v0 = Subscription::new(["orders"]).with_user_data([0xab]);
    let v1 = v0.clone().with_owned(orders([2]));
    let v2 = v1.clone().with_generation(7);
    let v3 = v2.clone().with_rack("a");
    let (start, owned) = ("00000001 S 00000001 ab", "00000001 S 00000001 00000002");
    for (version, bytes, read) in [
        (Version::V0, format!("0000 {start}"), &v0),
        (Version::V1, format!("0001 {start} {owned}"), &v1),
        (Version::V2, format!("0002 {start} {owned} 00000007"), &v2),
        (
            Version::V3,
            format!("0003 {start} {owned} 00000007 0001 61"),
            &v3,
        ),
    ] {
        assert_eq!(v3.encode(version).unwrap(), hex(&bytes));
        assert_eq!(&subscription(&bytes), read);
    }
}

#[test]
fn version_0_labelled_as_version_1_is_read() {
    let expected = Subscription::new(["orders"]).with_user_data([]);
    assert_eq!(subscription("0001 00000001 S 00000000"), expected);
}

#[test]
fn a_future_version_is_read_as_the_latest() {
    let read = subscription("0063 00000001 S ffffffff 00000000 00000005 0001 61 cafe");
    let expected = Subscription::new(["orders"])
        .with_generation(5)
        .with_rack("a");
    assert_eq!(read, expected);

    let read = MemberAssignment::decode(&hex("0063 00000001 S 00000001 00000004 ffffffff cafe"));
    assert_eq!(read.unwrap(), MemberAssignment::new(orders([4])));
}

#[test]
fn the_ways_to_say_nothing_are_all_read() {
    // A null owned list, a generation of -7 and an empty rack.
    let read = subscription("0003 00000001 S ffffffff ffffffff fffffff9 0000");
    assert_eq!(read, Subscription::new(["orders"]));
}

#[test]
fn repeated_and_empty_topics_are_merged() {
    let owned = "00000003 S 00000002 00000005 00000001 0001 74 00000000 S 00000001 00000005";
    let read = subscription(&format!("0001 00000002 S S ffffffff {owned}"));
    assert_eq!(
        read,
        Subscription::new(["orders"]).with_owned(orders([1, 5]))
    );
}

#[test]
fn an_error_names_the_field_and_its_offset() {
    for (bytes, message) in [
        ("", "the version at byte 0 is cut off"),
        (
            "ffff 00000000",
            "the version at byte 0 starts with a negative number, -1",
        ),
        ("0000 00000002 S", "the topic name at byte 14 is cut off"),
        (
            "0000 7fffffff",
            "the topic list at byte 2 has length 2147483647, but only 0 bytes follow",
        ),
        (
            "0000 fffffffe",
            "the topic list at byte 2 starts with a negative number, -2",
        ),
        (
            "0000 00000001 ffff",
            "the topic name at byte 6 starts with a negative number, -1",
        ),
        (
            "0000 00000001 0001 ff",
            "the topic name at byte 6 is not UTF-8",
        ),
        (
            "0000 00000000 7fffffff 0102",
            "the user data at byte 6 has length 2147483647, but only 2 bytes follow",
        ),
        (
            "0001 00000000 ffffffff 00000001 S 40000000 00000001",
            "the list of partition numbers at byte 22 has length 1073741824, but only 4 bytes follow",
        ),
        (
            "0002 00000000 ffffffff",
            "the list of owned partitions at byte 10 is cut off",
        ),
        (
            "0002 00000000 ffffffff 00000000 00",
            "the generation at byte 14 is cut off",
        ),
        (
            "0003 00000000 ffffffff 00000000 00000001 0001 80",
            "the rack at byte 18 is not UTF-8",
        ),
    ] {
        let error = Subscription::decode(&hex(bytes)).unwrap_err();
        assert_eq!(error.to_string(), message);
        assert!(message.starts_with(&format!(
            "the {} at byte {} ",
            error.field(),
            error.offset()
        )));
    }
}

#[test]
fn a_name_is_checked_as_text_in_every_byte() {
    for length in 1..=40 {
        for place in 0..length {
            let name = format!("{}é{}", "a".repeat(place), "a".repeat(length - place - 1));
            let subscription = Subscription::new([&name]);
            let bytes = subscription.encode(Version::V0).unwrap();
            assert_eq!(Subscription::decode(&bytes), Ok(subscription));

            let plain = Subscription::new(["a".repeat(length)]);
            let mut bytes = plain.encode(Version::V0).unwrap();
            bytes[8 + place] = 0x80;
            let error = Subscription::decode(&bytes).unwrap_err();
            assert_eq!(error.to_string(), "the topic name at byte 6 is not UTF-8");
        }
    }
}

#[test]
fn null_and_empty_user_data_stay_apart() {
    for (length, user_data) in [("ffffffff", None), ("00000000", Some(&[][..]))] {
        let bytes = hex(&format!("0000 00000000 {length}"));
        let read = Subscription::decode(&bytes).unwrap();
        assert_eq!(read.user_data(), user_data);
        assert_eq!(read.encode(Version::V0).unwrap(), bytes);

        let read = MemberAssignment::decode(&bytes).unwrap();
        assert_eq!(read.user_data(), user_data);
        assert_eq!(read.encode(Version::V0).unwrap(), bytes);
    }
}

#[test]
fn an_assignment_of_zero_bytes_has_no_partitions() {
    assert_eq!(
        MemberAssignment::decode(&[]).unwrap(),
        MemberAssignment::new(Partitions::new())
    );
}

#[test]
fn the_order_of_the_input_does_not_show_in_the_bytes() {
    let write = |topics: &[&str], owned: &[(&str, i32)]| {
        let owned = owned.iter().copied().collect();
        Subscription::new(topics)
            .with_owned(owned)
            .encode(Version::V3)
            .unwrap()
    };
    assert_eq!(
        write(&["a", "b"], &[("a", 1), ("a", 2), ("b", 0)]),
        write(&["b", "a", "b"], &[("a", 2), ("b", 0), ("a", 1)]),
    );
}

#[test]
fn a_name_too_long_for_the_wire_is_refused() {
    let longest = Subscription::new(["t".repeat(32_767)]);
    let bytes = longest.encode(Version::V3).unwrap();
    assert_eq!(Subscription::decode(&bytes).unwrap(), longest);

    let error = Subscription::new(["t".repeat(32_768)])
        .encode(Version::V3)
        .unwrap_err();
    assert_eq!(
        error.to_string(),
        "cannot write the topic name: its length is 32768, and the protocol allows 32767"
    );
}

#[test]
fn a_proxy_learns_the_version_that_bytes_are_read_as() {
    for (bytes, version) in [
        ("0000", Some(Version::V0)),
        ("0001 00000000", Some(Version::V1)),
        ("0002", Some(Version::V2)),
        ("0009", Some(Version::V3)),
        ("ffff", None),
        ("", None),
    ] {
        assert_eq!(Version::of(&hex(bytes)).ok(), version, "{bytes}");
    }
}
