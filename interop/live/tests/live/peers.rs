//! Where a peer differs from Java under the same strategy name. CONTRIBUTING.md reports these, and
//! a failure here means that a new release of the peer has changed.

use harness::Client::{self, FranzGo, Librdkafka, Ours};
use harness::{Broker, Group, Member};

use crate::stage::Stage;
use crate::stickiness::keeps_its_history;

#[test]
fn a_librdkafka_leader_does_not_put_static_members_first() {
    assert_eq!(first_in_order(Ours), "b-static");
    assert_eq!(first_in_order(FranzGo), "b-static");
    assert_eq!(first_in_order(Librdkafka), "a-leader");
}

fn first_in_order(leader: Client) -> String {
    let name = format!("order-{leader:?}");
    let mut group = Group::new(Broker::shared(), &name, &[(&name, 2)]);
    group.start(&Member::new("a-leader", leader, "range"));
    group.settle();
    group.start(&Member::new("b-static", Ours, "range").with_instance_id("b-static"));
    group.settle()[&(name, 0)].clone()
}

#[test]
fn an_eager_sticky_franz_go_member_claims_nothing() {
    let mut stage = Stage::new("forgetful");
    let member = |name, client| Member::new(name, client, "sticky");
    stage.step(|group| group.start(&member("ours", Ours)));
    stage.step(|group| group.start(&member("franz-go", FranzGo)));
    let joined = stage.step(|group| group.start(&member("late", Ours)));
    keeps_its_history(&joined, "ours").unwrap();
    keeps_its_history(&joined, "franz-go").unwrap_err();
}
