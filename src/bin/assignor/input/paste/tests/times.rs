//! Views that were taken at different times.

use super::support::{A, B, offsets, read, shares, warnings};

#[test]
fn a_later_view_without_an_owner_ends_the_ownership() {
    let before = offsets(&[(9, 1, A), (9, 1, B)]);
    let members = |list: &str| {
        format!(
            "CONSUMER-ID HOST CLIENT-ID CURRENT-ASSIGNMENT\n{A} /192.0.2.1 a t:0\n{B} /192.0.2.1 b {list}"
        )
    };
    let cases: [(&str, &[&str]); 3] = [
        (&offsets(&[(9, 1, A), (9, 1, "-")]), &["t[0]"]),
        (&members("-"), &["t[0]", "-"]),
        ("Consumer group 'g' has no active members.", &[]),
    ];
    for (after, expected) in cases {
        let snapshot = read(&[&before, after]).unwrap();
        assert_eq!(shares(&snapshot), expected, "{after}");
        let [warning] = warnings(&snapshot)[..] else {
            panic!("{:?}", snapshot.notes)
        };
        assert!(
            warning.starts_with("2, line ") && warning.contains(" at 1, line "),
            "{warning}"
        );
    }
    assert_eq!(
        warnings(&read(&[&before, &members("t:1")]).unwrap()),
        [""; 0]
    );
}

#[test]
fn a_group_that_came_to_life_is_no_longer_empty() {
    let empty = "Consumer group 'g' has no active members.\n".to_owned() + &offsets(&[(9, 1, "-")]);
    let snapshot = read(&[&empty, &offsets(&[(9, 1, A)])]).unwrap();
    assert_eq!(
        (shares(&snapshot), snapshot.state.status()),
        (vec!["t[0]".into()], None)
    );
}

#[test]
fn the_newer_offsets_stand_in_either_order() {
    // The topic grew, or it stood still while the group caught up.
    for (end, lag) in [(20, 7), (9, 2)] {
        let (old, new) = (offsets(&[(9, 5, A)]), offsets(&[(end, lag, A)]));
        let (in_order, reversed) = (read(&[&old, &new]).unwrap(), read(&[&new, &old]).unwrap());
        assert_eq!(in_order.state.lag("t", 0), Some(lag));
        assert_eq!(reversed.state, in_order.state);
        assert_eq!(warnings(&in_order), [""; 0]);
        assert!(warnings(&reversed)[0].contains("2, line 2 is older than the one at 1, line 2"));
    }
}

#[test]
fn a_state_view_is_as_old_as_the_offsets_in_its_file() {
    let file = |end, strategy| {
        let state = "GROUP COORDINATOR (ID) ASSIGNMENT-STRATEGY STATE #MEMBERS\ng b:1 (1)";
        format!("{}{state} {strategy} Stable 1", offsets(&[(end, 0, A)]))
    };
    let snapshot = read(&[&file(20, "sticky"), &file(9, "range")]).unwrap();
    assert_eq!(snapshot.state.strategy(), Some("sticky"));
}

#[test]
fn the_higher_epochs_stand_in_either_order() {
    let view = |epoch, list| {
        format!(
            "CONSUMER-ID HOST CLIENT-ID CURRENT-EPOCH CURRENT-ASSIGNMENT\n{A} /192.0.2.1 a {epoch} {list}"
        )
    };
    let snapshot = read(&[&view(8, "t:1"), &view(7, "t:0,1")]).unwrap();
    assert_eq!(shares(&snapshot), ["t[1]"]);
    assert_eq!(snapshot.state.claim(A).unwrap().generation(), 8);
}

#[test]
fn a_partition_may_change_hands_only_in_a_group_that_is_rebalancing() {
    let (before, after) = (
        offsets(&[(9, 0, A), (9, 0, A)]),
        offsets(&[(9, 0, A), (9, 0, B)]),
    );
    let error = read(&[&before, &after]).unwrap_err().to_string();
    assert!(error.contains("keep only one"), "{error}");
    let before = format!("Warning: Consumer group 'g' is rebalancing.\n{before}");
    assert_eq!(shares(&read(&[&before, &after]).unwrap()), ["t[0]", "t[1]"]);
}
