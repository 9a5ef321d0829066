//! What must hold of a group, going by its members' own logs.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread::sleep;
use std::time::Duration;

use harness::{Action, now};
use steer::{Balancer, Protocol, Stage};

use crate::RANGE;

/// Longer than the balancer needs to judge a group, and than any of its sessions.
const A_WHILE: Duration = Duration::from_secs(60);

/// The most rebalances that any one member has logged since a time.
fn rebalances(stage: &mut Stage<'_>, since: Duration) -> usize {
    let changes = stage.changes(since);
    let of = |name| {
        changes
            .iter()
            .filter(|event| event.member == name && event.action == Action::Assigned)
            .count()
    };
    stage.group.running().map(of).max().unwrap_or(0)
}

fn pause(stage: &mut Stage<'_>, since: Duration) -> String {
    format!("longest pause {:.1?}", stage.longest_pause(since))
}

fn assert_joins_are_kept(stage: &mut Stage<'_>) {
    let owners = stage.settle();
    for ((_, number), owner) in &owners {
        let mut joined = owners.iter().filter(|((_, other), _)| other == number);
        assert!(joined.all(|(_, other)| other == owner), "{owners:?}");
    }
}

pub fn comes_to_keep_up(stage: &mut Stage<'_>) -> String {
    let (started, before) = (now(), stage.peak());
    assert!(before > 1.25, "{before}");
    let mut balancer = stage.balancer(&["--take-over"]);
    stage.catch_up();
    let took = (now() - started).as_secs();
    if stage.setup.protocol == RANGE {
        assert_joins_are_kept(stage);
    }
    let moves = balancer.count("moving") + balancer.count("taking_over");
    assert!((1..=8).contains(&moves), "{moves} moves");
    let (after, pause) = (stage.peak(), pause(stage, started));
    format!(
        "peak {before:.2} to {after:.2}, seen to keep up after {took} s, {moves} moves, {pause}"
    )
}

/// A healthy group sees at most one rebalance, which moves nothing.
pub fn is_left_alone(stage: &mut Stage<'_>) -> String {
    let (started, before) = (now(), stage.owners());
    let mut balancer = stage.balancer(&["--take-over"]);
    balancer.wait_for("can_steer");
    sleep(A_WHILE);
    assert_eq!(stage.owners(), before);
    let rebalances = rebalances(stage, started);
    assert!(rebalances <= 1, "{rebalances}");
    if !matches!(stage.setup.protocol, RANGE | crate::ROUND_ROBIN) {
        assert_eq!(stage.longest_pause(started), Duration::ZERO);
    }
    assert_eq!(
        balancer.count("moving") + balancer.count("taking_over") + balancer.count("left"),
        0
    );
    format!("{rebalances} rebalances, {}", pause(stage, started))
}

pub fn is_only_watched(stage: &mut Stage<'_>) -> String {
    let started = now();
    let address = TcpListener::bind("127.0.0.1:0")
        .and_then(|free| free.local_addr())
        .unwrap();
    let mut balancer =
        stage.balancer(&["--take-over", "--dry-run", &format!("--metrics={address}")]);
    let plan = balancer.wait_for("would_move");
    let get = |path: &str| {
        let (mut socket, mut page) = (TcpStream::connect(address).unwrap(), String::new());
        write!(socket, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
        socket.read_to_string(&mut page).unwrap();
        page
    };
    let steering = format!("assignor_balance_steering{{group=\"{}\"}} 0", stage.name);
    assert!(get("/metrics").contains(&steering), "{}", get("/metrics"));
    assert!(get("/health").starts_with("HTTP/1.0 200"));
    balancer.signal("TERM");
    assert_eq!(balancer.exit_code(), Some(0));
    assert_eq!(stage.changes(started), []);
    plan
}

pub fn is_refused(stage: &mut Stage<'_>, step: &str) -> String {
    let (started, before) = (now(), stage.owners());
    let mut balancer = stage.balancer(&[]);
    let text = balancer.wait_for("cannot_steer");
    assert!(text.contains(step), "{text}");
    assert_eq!(balancer.exit_code(), Some(1));
    assert_eq!(stage.settle(), before);
    assert_eq!(stage.longest_pause(started), Duration::ZERO);
    text
}

/// Starts a balancer that has a place in the group.
fn seated(stage: &mut Stage<'_>) -> Balancer {
    let mut balancer = stage.balancer(&["--take-over"]);
    balancer.wait_for(if stage.setup.protocol == Protocol::Kip848 {
        "steering"
    } else {
        "in_line"
    });
    balancer
}

/// Neither a second copy nor a restart costs a rebalance, and the last consumer's end is the balancer's.
pub fn is_handed_from_copy_to_copy(stage: &mut Stage<'_>) -> String {
    let mut first = seated(stage);
    stage.settle();
    let started = now();
    let mut second = seated(stage);
    assert_eq!(first.exit_code(), Some(1));
    second.signal("TERM");
    assert_eq!(second.exit_code(), Some(0));
    let mut third = seated(stage);
    sleep(Duration::from_secs(15));
    assert_eq!(stage.changes(started), []);

    stage.finish();
    stage.group.leave_together(&["a", "b", "c"]);
    assert!(third.wait_for("left").contains("no consumers"));
    let mut fourth = stage.balancer(&[]);
    assert!(fourth.wait_for("cannot_steer").contains("no consumers"));
    for name in ["a", "b", "c"] {
        stage.start_member(name);
    }
    stage.settle();
    "no rebalance".into()
}

#[derive(Clone, Copy, Debug)]
pub enum Mishap {
    Kill,
    Freeze,
    /// SIGKILL, and a new copy at once.
    Crash,
    /// SIGTERM, and a new copy once the old one has ended.
    Restart,
    SecondCopy,
}

/// The mishap strikes as the balancer logs `event`. The group must go on, and be fixed in the end.
pub fn survives(stage: &mut Stage<'_>, mishap: Mishap, event: &str) -> String {
    let mut balancer = stage.balancer(&["--take-over"]);
    if event == "moving" && stage.setup.protocol != Protocol::Kip848 {
        // The first move comes with the take-over, so only a second is a round of the leader's own.
        balancer.wait_for("steering");
        stage.shift_skew();
    }
    balancer.wait_for(event);
    let struck = now();
    let _second = match mishap {
        Mishap::Kill | Mishap::Freeze => {
            balancer.signal(if matches!(mishap, Mishap::Kill) {
                "KILL"
            } else {
                "STOP"
            });
            sleep(if stage.setup.protocol == Protocol::Kip848 {
                A_WHILE
            } else {
                A_WHILE / 4
            });
            stage.settle();
            if matches!(mishap, Mishap::Kill) {
                Some(stage.balancer(&["--take-over"]))
            } else {
                balancer.signal("CONT");
                None
            }
        }
        Mishap::Crash => {
            balancer.signal("KILL");
            Some(stage.balancer(&["--take-over"]))
        }
        Mishap::Restart => {
            balancer.signal("TERM");
            assert_eq!(balancer.exit_code(), Some(0));
            Some(stage.balancer(&["--take-over"]))
        }
        Mishap::SecondCopy => Some(stage.balancer(&["--take-over"])),
    };
    stage.catch_up();
    pause(stage, struck)
}

/// With no `--take-over`, the lead comes with the deploys that the group has anyway.
pub fn is_fixed_after_a_deploy(stage: &mut Stage<'_>) -> String {
    let mut balancer = stage.balancer(&[]);
    balancer.wait_for("can_steer");
    stage.settle();
    let (started, mut deploys) = (now(), 0);
    while deploys == 0 || balancer.count("steering") == 0 {
        deploys += 1;
        assert!(deploys <= 4, "no lead");
        stage.roll();
    }
    stage.catch_up();
    assert_eq!(balancer.count("taking_over"), 0);
    format!("{deploys} deploys, {}", pause(stage, started))
}

/// Makes a change to a group that the balancer steers, which must keep up afterwards.
pub fn keeps_up_through(stage: &mut Stage<'_>, change: impl FnOnce(&mut Stage<'_>)) -> String {
    let mut balancer = stage.balancer(&["--take-over"]);
    balancer.wait_for("steering");
    stage.settle();
    let started = now();
    change(stage);
    stage.catch_up();
    if stage.setup.protocol == RANGE {
        assert_joins_are_kept(stage);
    }
    let lost = balancer.count("left") + balancer.count("dropped");
    format!("lost its place {lost} times, {}", pause(stage, started))
}

/// Rolls the members onto another strategy or protocol. Any that the group refused would end.
pub fn move_to(stage: &mut Stage<'_>, protocol: Protocol) {
    stage.setup.protocol = protocol;
    stage.roll();
}
