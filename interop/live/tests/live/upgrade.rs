//! From range to cooperative-sticky, and on to KIP-848, without stopping the group.

use harness::Client::{self, Java, Ours};
use harness::{Member, replay, wait_for};

use crate::stage::{Stage, Step, held_by};
use crate::stickiness::{keeps_its_history, reads_on};

#[test]
fn range_to_cooperative_sticky_with_java_members() {
    let members = [("a", Ours), ("b", Java), ("c", Ours), ("d", Java)];
    let mut stage = Stage::new("upgrade");
    stage.step(|group| {
        for (name, client) in members {
            group.start(&Member::new(name, client, "range"));
        }
    });

    // All still prefer range, which gives the first member the extra partition of both topics.
    for member in members {
        let step = restart(&mut stage, member, "range,cooperative-sticky");
        assert_eq!(held_by(&step.after, "a").len(), 5 + 2);
    }

    // The first member without range switches the group. Eager and cooperative members now mix.
    for (index, member) in members.into_iter().enumerate() {
        let step = restart(&mut stage, member, "cooperative-sticky");
        step.assert_even();
        for (name, _) in &members[index + 1..] {
            let held = held_by(&step.before, name);
            assert!(step.given_up_by(name).is_superset(&held), "{name} is eager");
        }
    }

    let joined = stage.step(|group| group.start(&Member::new("e", Ours, "cooperative-sticky")));
    joined.assert_even();
    for (name, _) in members {
        keeps_its_history(&joined, name).unwrap();
        reads_on(&joined, name).unwrap();
    }
}

fn restart(stage: &mut Stage, (name, client): (&str, Client), strategies: &str) -> Step {
    stage.step(|group| {
        group.leave(name);
        group.start(&Member::new(name, client, strategies));
    })
}

/// The broker converts a live group when its first KIP-848 member joins, unless some member's
/// assignment has user data.
#[test]
fn a_sticky_group_that_we_lead_moves_to_kip_848() {
    let mut stage = Stage::new("migrate");
    stage.step(|group| group.start(&Member::new("ours", Ours, "sticky")));
    let formed = stage.step(|group| group.start(&Member::new("old", Java, "sticky")));
    formed.assert_led_by("ours");

    let newcomer = Member::new("new", Java, "")
        .with("group.protocol", "consumer")
        .without("partition.assignment.strategy")
        .without("session.timeout.ms")
        .without("heartbeat.interval.ms");
    stage.group.start(&newcomer);
    wait_for("all three members to read their share", || {
        let owners = replay(stage.group.events())?;
        let mut loads = ["ours", "old", "new"].map(|name| held_by(&owners, name).len());
        loads.sort_unstable();
        (loads == [7, 8, 8])
            .then_some(())
            .ok_or(format!("{loads:?}"))
    });
}
