//! A member's list of strategies, and the coordinator's vote among the lists.

use assignor::protocol::{ProtocolError, Strategies, vote};
use assignor::{Assignor, RebalanceProtocol};

fn labels(strategies: &Strategies) -> Vec<&str> {
    strategies.iter().map(Assignor::label).collect()
}

#[test]
fn the_default_is_kafkas() {
    let default = Strategies::default();
    assert_eq!(labels(&default), ["range", "cooperative-sticky"]);
    assert_eq!(default.protocol(), RebalanceProtocol::Eager);
}

#[test]
fn the_setting_parses_as_people_write_it() {
    let package = "org.apache.kafka.clients.consumer";
    for text in [
        "range,cooperative-sticky".to_owned(),
        " range ,\n  cooperative-sticky,\r\n".to_owned(),
        format!("{package}.RangeAssignor, {package}.CooperativeStickyAssignor"),
        format!("[class {package}.RangeAssignor, class {package}.CooperativeStickyAssignor]"),
    ] {
        assert_eq!(
            labels(&text.parse().unwrap()),
            ["range", "cooperative-sticky"],
            "{text}"
        );
    }
}

#[test]
fn javas_round_robin_class_is_roundrobin_on_the_wire() {
    let list: Strategies = "org.apache.kafka.clients.consumer.RoundRobinAssignor"
        .parse()
        .unwrap();
    assert_eq!(list.get("roundrobin").unwrap().label(), "roundrobin-java");
}

#[test]
fn a_bad_setting_is_refused_with_its_cause() {
    for (text, cause) in [
        (" , ", "the list of strategies is empty"),
        ("range, stiky", r#"unknown strategy "stiky""#),
        ("roundrobin, roundrobin-java", r#"both called "roundrobin""#),
    ] {
        let error = text.parse::<Strategies>().unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn an_unknown_name_is_not_a_failed_strategy() {
    let error = "stiky".parse::<Strategies>().unwrap_err();
    assert!(matches!(error, ProtocolError::UnknownStrategy { .. }));
}

#[test]
fn a_list_is_written_as_it_parses() {
    assert_eq!(
        Strategies::default().to_string(),
        "range,cooperative-sticky"
    );
    for strategy in assignor::strategies() {
        let list = Strategies::new(vec![strategy]).unwrap();
        assert_eq!(labels(&list.to_string().parse().unwrap()), labels(&list));
    }
}

/// Each ballot is a list of names with spaces between them.
fn winner<'a>(ballots: &[&'a str]) -> Result<&'a str, String> {
    let members = ballots.iter().enumerate();
    vote(members.map(|(at, names)| (format!("C{at}"), names.split_whitespace())))
        .map_err(|error| error.to_string())
}

#[test]
fn the_most_first_choices_among_common_names_win() {
    assert_eq!(winner(&["a b", "b a", "b a"]), Ok("b"));
    assert_eq!(winner(&["a b", "a b", "b"]), Ok("b"));
    assert_eq!(winner(&["x c b", "x c b", "b c"]), Ok("c"));
}

#[test]
fn a_tied_vote_does_not_depend_on_the_members_order() {
    assert_eq!(winner(&["b a", "a b"]), Ok("a"));
    assert_eq!(winner(&["a b", "b a"]), Ok("a"));
}

#[test]
fn a_vote_without_a_common_name_says_who_does_not_fit() {
    assert_eq!(
        winner(&["range sticky", "range", "sticky"]).unwrap_err(),
        r#"the members share no strategy: member "C2" offers ["sticky"], and the members before it share ["range"]"#
    );
    assert!(
        winner(&["", "range"])
            .unwrap_err()
            .contains(r#"member "C0" offers []"#)
    );
    assert!(winner(&[]).unwrap_err().contains("without members"));
}
