//! Static membership and the session timeout.

use assignor::churn::{Allowance, Rollout, Shutdown};

use super::*;

const STATIC: AdviceKind = AdviceKind::StaticMembership;
const TIMEOUT: AdviceKind = AdviceKind::SessionTimeout;

#[test]
fn static_membership_comes_with_its_figure_and_its_terms() {
    let killed = options(|options| options.shutdown = Shutdown::Kill);
    let comparison = compare(&orders(6, 3), "rolling-restart", killed);
    // Six partitions wait for 10 s, where they waited for 45 s and a round.
    assert_names(
        &comparison,
        STATIC,
        &["78% less", "0 rebalances", "StatefulSet", "45 s"],
    );
    assert_names(&comparison, TIMEOUT, &["SIGTERM"]);
    let no_restart = compare(&orders(6, 3), "join leave", Options::default());
    assert_eq!(said(&no_restart, STATIC), "");
}

#[test]
fn static_membership_is_not_talked_up_where_it_pauses_more() {
    let advice = said(
        &compare(&orders(6, 3), "rolling-restart", instant()),
        STATIC,
    );
    assert!(
        advice.contains("more") && !advice.contains("0 rebalances"),
        "{advice}"
    );
}

#[test]
fn figures_rest_on_static_membership_only_if_a_static_member_closes_or_restarts() {
    let mut group = orders(8, 3);
    group
        .add_member(Member::new("S", ["orders"]).with_instance_id("pod"))
        .unwrap();
    let advice = |text| said(&compare(&group, text, Options::default()), STATIC);
    for text in ["join", "crash:C0", "crash:S", "leave:C0", "scale:6"] {
        assert_eq!(advice(text), "", "{text}");
    }
    let (leave, restart) = (advice("leave:S"), advice("restart:S"));
    assert!(leave.contains("1 of 4") && restart.contains("1 of 4") && leave != restart);
}

#[test]
fn a_longer_session_timeout_is_advised_only_if_a_broker_allows_it() {
    for is_static in [false, true] {
        let advice = |seconds| {
            let slow = options(|options| {
                (options.static_membership, options.restart) =
                    (is_static, Duration::from_secs(seconds));
            });
            said(&compare(&orders(6, 3), "restart", slow), STATIC)
        };
        assert!(!advice(40).contains("session.timeout.ms"));
        assert!(advice(60).contains("session.timeout.ms") && advice(60).contains("60 s"));
        assert!(!advice(2400).contains("session.timeout.ms") && advice(2400).contains("30 min"));
    }
}

#[test]
fn a_shorter_session_timeout_is_advised_only_if_a_broker_allows_it() {
    let advice = |text, seconds| {
        let timeout = options(|options| options.session_timeout = Duration::from_secs(seconds));
        said(&compare(&orders(6, 3), text, timeout), TIMEOUT)
    };
    assert!(advice("crash", 45).contains("lower") && advice("crash", 45).contains("6 s"));
    assert!(!advice("crash", 6).contains("lower"));
    assert_eq!(advice("join", 6), "");
    for seconds in [5, 1801] {
        assert!(advice("join", seconds).contains("group.min.session.timeout.ms"));
    }
}

#[test]
fn invented_instance_ids_avoid_the_real_ones() {
    let mut group = orders(3, 1);
    for (id, instance_id) in [("a", "C0"), ("b", "C0+")] {
        group
            .add_member(Member::new(id, ["orders"]).with_instance_id(instance_id))
            .unwrap();
    }
    let killed = options(|options| options.shutdown = Shutdown::Kill);
    assert_names(
        &compare(&group, "rolling-restart", killed),
        STATIC,
        &["0 rebalances"],
    );
}

#[test]
fn advice_that_would_be_too_much_work_is_left_out() {
    // Dynamic members are all replaced at once, and static ones one by one. With 5,000 that is too
    // much for one run, and with 1,000 for 20 runs.
    for (members, runs) in [(5000, 1), (1000, 20)] {
        let surge = options(|options| {
            options.rollout = Rollout::deployment(Allowance::Percent(100), Allowance::Members(0));
            options.runs = Some(runs);
        });
        let comparison = compare_only("range", &orders(1000, members), "rolling-restart", surge);
        assert_eq!(comparison.outcomes()[0].total().members(), members);
        assert_eq!(said(&comparison, STATIC), "");
    }
}
