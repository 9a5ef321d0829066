//! The member, against responses written by hand.

use std::time::Duration;

use assignor::Member;
use assignor::reconcile::{
    Action, ErrorCode, Heartbeat, Membership, PartitionIds, RequestId, Response, Revocation,
    TopicId,
};

use crate::support::*;

/// A member whose client knows the name of `orders` and of no other topic.
struct Client {
    member: Membership,
    now: Duration,
    sent: Option<(RequestId, Heartbeat)>,
    revocation: Option<Revocation>,
}

impl Client {
    fn new(member: Membership) -> Self {
        let mut client = Client {
            member,
            now: seconds(0),
            sent: None,
            revocation: None,
        };
        assert_eq!(client.poll(), "send 0 full 0");
        client
    }

    /// A member that reads partitions 0-3 at epoch 2, and last sent a heartbeat at time 0.
    fn reading(member: Membership) -> Self {
        let mut client = Client::new(member);
        let log = client.answer(2, Some(orders(0..4)));
        assert_eq!(log, "look up, assign orders[0-3], send 2 full 4");
        assert_eq!(client.answer(2, Some(orders(0..4))), "");
        client
    }

    /// Describes every action that is due. A full heartbeat shows how many partitions it reports.
    fn poll(&mut self) -> String {
        let mut log = Vec::new();
        while let Some(action) = self.member.poll(self.now) {
            log.push(match action {
                Action::Send(request, heartbeat) => {
                    let owned = heartbeat.owned.as_ref();
                    let full = owned.map(|owned| format!(" full {}", owned.len()));
                    let epoch = heartbeat.member_epoch;
                    self.sent = Some((request, heartbeat));
                    format!("send {epoch}{}", full.unwrap_or_default())
                }
                Action::LookUp(id) => {
                    if id == ORDERS {
                        self.member.name_topic(id, "orders");
                    }
                    "look up".into()
                }
                Action::Revoke(revocation) => {
                    format!("revoke {}", self.revocation.insert(revocation).partitions())
                }
                Action::Assign(partitions) => format!("assign {partitions}"),
                Action::Lose(partitions) => format!("lose {partitions}"),
                other => format!("{other:?}"),
            });
        }
        log.join(", ")
    }

    fn respond(&mut self, response: Result<Response, ErrorCode>) -> String {
        let request = self.sent.as_ref().unwrap().0;
        self.member.handle_response(self.now, request, response);
        self.poll()
    }

    fn answer(&mut self, epoch: i32, assignment: Option<PartitionIds>) -> String {
        self.respond(Ok(Response::new(epoch, seconds(5), assignment)))
    }

    /// Moves on to the time that the member asks for.
    fn wake(&mut self) -> String {
        self.now = self.member.poll_timeout().unwrap();
        let log = self.poll();
        format!("{:?} {log}", self.now)
    }

    fn finish_revoking(&mut self) -> String {
        self.member.revoked(self.revocation.take().unwrap());
        self.poll()
    }
}

fn dynamic() -> Membership {
    Membership::new(&Member::new("A", ["orders"]))
}

fn static_member() -> Membership {
    Membership::new(&Member::new("A", ["orders"]).with_instance_id("a"))
}

#[test]
fn a_join_says_everything_and_a_steady_heartbeat_nothing() {
    let member = Member::new("A", ["orders"]).with_rack("x").with_capacity(2);
    let member = Membership::new(&member).with_assignor("range");
    let mut client = Client::new(member.with_rebalance_timeout(seconds(60)));
    let mut expected = join("A");
    (expected.rack, expected.assignor) = (Some("x".into()), Some("range".into()));
    (expected.capacity, expected.rebalance_timeout) = (Some(2), Some(seconds(60)));
    assert_eq!(client.sent.clone().unwrap().1, expected);
    assert_eq!(client.answer(2, Some(orders([]))), "send 2 full 0");
    client.answer(2, Some(orders([])));
    assert_eq!(client.wake(), "5s send 2");
    assert_eq!(client.sent.unwrap().1, Heartbeat::new("A", 2));
}

#[test]
fn a_revocation_is_acknowledged_only_when_done_and_comes_before_any_gain() {
    let mut client = Client::reading(dynamic());
    client.wake();
    assert_eq!(client.answer(2, Some(orders([0, 9]))), "revoke orders[1-3]");
    assert_eq!(client.wake(), "10s send 2");
    assert_eq!(client.answer(2, None), "");
    assert_eq!(client.member.owned().to_string(), "orders[0-3]");
    assert_eq!(client.finish_revoking(), "assign orders[9], send 2 full 2");
}

#[test]
fn a_topic_without_a_name_waits_but_is_reported() {
    let (mut client, new) = (Client::reading(dynamic()), TopicId::from_u128(2));
    client.wake();
    let both = orders(0..5).iter().chain([(new, 0)]).collect();
    let log = client.answer(3, Some(both));
    assert_eq!(log, "look up, assign orders[4], send 3 full 6");
    assert_eq!(client.answer(3, None), "look up");
    client.member.name_topic(new, "refunds");
    assert_eq!(client.poll(), "assign refunds[0]");
}

#[test]
fn a_fenced_member_loses_everything_and_joins_again() {
    for error in [ErrorCode::FENCED_MEMBER_EPOCH, ErrorCode::UNKNOWN_MEMBER_ID] {
        let mut client = Client::reading(dynamic());
        client.wake();
        client.answer(2, Some(orders([0])));
        let stale = client.revocation.take().unwrap();
        client.wake();
        assert_eq!(
            client.respond(Err(error)),
            "lose orders[0-3], send 0 full 0"
        );
        assert_eq!(client.member.epoch(), None);

        // Confirming the old revocation must not pass for the new one.
        client.answer(5, Some(orders(0..4)));
        assert_eq!(client.answer(5, Some(orders([0]))), "revoke orders[1-3]");
        client.member.revoked(stale);
        assert_eq!(client.poll(), "");
    }
}

#[test]
fn a_failure_is_retried_in_full_with_backoff_and_a_late_answer_is_ignored() {
    let mut client = Client::reading(dynamic());
    client.wake();
    let first = client.sent.clone().unwrap().0;
    assert_eq!(client.respond(Err(ErrorCode::NOT_COORDINATOR)), "");
    assert_eq!(client.wake(), "5.1s send 2 full 4");
    assert_eq!(client.respond(Err(ErrorCode::NETWORK_EXCEPTION)), "");
    assert_eq!(client.wake(), "5.3s send 2 full 4");
    let late = Response::new(3, seconds(5), Some(orders([])));
    client.member.handle_response(client.now, first, Ok(late));
    assert_eq!((client.poll(), client.member.epoch()), ("".into(), Some(2)));
}

#[test]
fn a_member_that_hears_nothing_stops_when_its_session_could_end() {
    let mut client = Client::reading(dynamic());
    assert_eq!(client.wake(), "5s send 2");
    assert_eq!(client.wake(), "35s ");
    assert_eq!(client.wake(), "35.1s send 2 full 4");
    assert_eq!(client.wake(), "45s lose orders[0-3], send 0 full 0");
}

#[test]
fn a_slow_revocation_ends_when_the_rebalance_timeout_could() {
    let mut client = Client::reading(dynamic().with_rebalance_timeout(seconds(22)));
    assert_eq!(client.wake(), "5s send 2");
    for _ in 0..4 {
        client.answer(2, Some(orders([0])));
        client.wake();
    }
    client.answer(2, Some(orders([0])));
    assert_eq!(client.wake(), "27s lose orders[0-3], send 0 full 0");
}

#[test]
fn a_new_subscription_goes_with_the_next_heartbeat() {
    let mut client = Client::reading(dynamic());
    client.member.subscribe(["refunds"]);
    client.member.subscribe_regex("ord.*");
    assert_eq!(client.wake(), "5s send 2 full 4");
    let sent = client.sent.unwrap().1;
    assert_eq!(*sent.topics.unwrap(), ["refunds"]);
    assert_eq!(sent.regex.unwrap(), "ord.*");
}

#[test]
fn leaving_revokes_first() {
    let cases: [(_, fn(&mut Membership), _); 3] = [
        (dynamic(), Membership::leave, -1),
        (static_member(), Membership::leave, -2),
        (static_member(), Membership::leave_for_good, -1),
    ];
    for (member, leave, epoch) in cases {
        let mut client = Client::reading(member);
        leave(&mut client.member);
        assert_eq!(client.poll(), "revoke orders[0-3]");
        assert_eq!(client.finish_revoking(), format!("send {epoch}"));
        assert_eq!(client.answer(epoch, None), "Left");
        assert_eq!(client.member.poll_timeout(), None);
    }
}

#[test]
fn a_stalled_application_loses_its_partitions_and_can_come_back() {
    let mut client = Client::reading(dynamic());
    client.member.abandon();
    assert_eq!(client.poll(), "lose orders[0-3], send -1");
    assert_eq!(client.answer(-1, None), "Left");
    client.member.rejoin();
    assert_eq!(client.poll(), "send 0 full 0");
}

#[test]
fn timeouts_of_zero_do_not_make_the_member_spin() {
    let member = dynamic().with_session_timeout(seconds(0));
    let mut client = Client::reading(member.with_rebalance_timeout(seconds(0)));
    assert_eq!(client.wake(), "1ms lose orders[0-3], send 0 full 0");
}

#[test]
fn any_other_error_is_fatal() {
    let mut client = Client::reading(dynamic());
    client.wake();
    let log = client.respond(Err(ErrorCode::new(30).unwrap()));
    assert_eq!(log, "lose orders[0-3], Failed(Kafka error 30)");
}

#[test]
fn a_static_member_takes_back_its_own_instance_id_but_not_another_members() {
    let unreleased = Err(ErrorCode::UNRELEASED_INSTANCE_ID);
    let failed = "Failed(UNRELEASED_INSTANCE_ID)";
    let mut newcomer = Client::new(static_member());
    assert_eq!(newcomer.respond(unreleased.clone()), failed);
    for (answer, outcome) in [
        (Ok(Response::new(-2, seconds(0), None)), "send 0 full 0"),
        (Err(ErrorCode::FENCED_INSTANCE_ID), failed),
    ] {
        let mut client = Client::reading(static_member());
        client.wake();
        client.respond(Err(ErrorCode::FENCED_MEMBER_EPOCH));
        client.respond(unreleased.clone());
        assert_eq!(client.wake(), "5.1s send -2");
        assert_eq!(client.respond(answer), outcome);
    }
}
