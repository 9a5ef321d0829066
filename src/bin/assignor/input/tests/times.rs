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
        let reading = read(&[&before, after]).unwrap();
        assert_eq!(shares(&reading), expected, "{after}");
        let [warning] = warnings(&reading)[..] else {
            panic!("{:?}", reading.notes)
        };
        assert!(
            warning.contains(" at 2, line ") && warning.contains(" at 1, line "),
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
    let reading = read(&[&empty, &offsets(&[(9, 1, A)])]).unwrap();
    assert_eq!(
        (shares(&reading), reading.state.status()),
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
        assert!(warnings(&in_order)[0].contains("1, line 2 are older than those at 2, line 2"));
        assert!(warnings(&reversed)[0].contains("2, line 2 are older than those at 1, line 2"));
    }
}

#[test]
fn a_state_view_is_as_old_as_the_offsets_in_its_file() {
    let file = |end, strategy| {
        let state = "GROUP COORDINATOR (ID) ASSIGNMENT-STRATEGY STATE #MEMBERS\ng b:1 (1)";
        format!("{}{state} {strategy} Stable 1", offsets(&[(end, 0, A)]))
    };
    let reading = read(&[&file(20, "sticky"), &file(9, "range")]).unwrap();
    assert_eq!(reading.state.strategy(), Some("sticky"));
}

#[test]
fn the_higher_epochs_stand_in_either_order() {
    let view = |epoch, list| {
        format!(
            "CONSUMER-ID HOST CLIENT-ID CURRENT-EPOCH CURRENT-ASSIGNMENT\n{A} /192.0.2.1 a {epoch} {list}"
        )
    };
    let reading = read(&[&view(8, "t:1"), &view(7, "t:0,1")]).unwrap();
    assert_eq!(shares(&reading), ["t[1]"]);
    assert_eq!(reading.state.claim(A).unwrap().generation(), 8);
}

#[test]
fn a_partition_that_changed_hands_goes_to_its_later_owner() {
    let (before, after) = (
        offsets(&[(9, 0, A), (9, 0, A)]),
        offsets(&[(9, 0, A), (9, 0, B)]),
    );
    let reading = read(&[&before, &after]).unwrap();
    assert_eq!(shares(&reading), ["t[0]", "t[1]"]);
    assert!(warnings(&reading)[0].contains("owns partition 1 of \"t\" in the view at 1, line 2"));
}
