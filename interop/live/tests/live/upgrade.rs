//! From range to cooperative-sticky in two rolling restarts, without stopping the group.

use harness::Client::{self, Java, Ours};
use harness::Member;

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
