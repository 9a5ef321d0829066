//! `check --watch`.

use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde_json::{Deserializer, Value};

use crate::mock::{Fault, Group, Mock, RATE, World};
use crate::{command, statuses};

struct Watcher(Child);

impl Watcher {
    fn start(mock: &Mock, options: &str) -> (Self, impl Iterator<Item = Value> + use<>) {
        let mut command = command(&mock.address(), &format!("check --watch {options}"));
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let results =
            Deserializer::from_reader(std::io::BufReader::new(child.stdout.take().unwrap()));
        (Self(child), results.into_iter().map(Result::unwrap))
    }

    fn kibibytes(&self) -> u64 {
        let mut ps = Command::new("ps");
        let output = ps
            .args(["-o", "rss=", "-p", &self.0.id().to_string()])
            .output();
        let text = String::from_utf8(output.unwrap().stdout).unwrap();
        text.trim().parse().unwrap()
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[test]
fn watching_follows_groups_that_come_and_go_and_outlasts_an_outage() {
    let is_down = Arc::new(AtomicBool::new(false));
    let switch = is_down.clone();
    let mock = World::of([Group::healthy("a")])
        .serve_with(move |_| switch.load(Relaxed).then_some(Fault::Close));
    let (_watcher, mut results) =
        Watcher::start(&mock, "--apart 2s --commit-interval 300ms --timeout 2s");
    let mut comes_to = |expected: &[(&str, &str)]| {
        let mut next = results.by_ref().take(60);
        assert!(
            next.any(|result| Vec::from_iter(statuses(&result)) == expected),
            "{expected:?}"
        );
    };
    comes_to(&[("a", "ok")]);
    is_down.store(true, Relaxed);
    comes_to(&[("a", "unknown")]);
    is_down.store(false, Relaxed);
    comes_to(&[("a", "ok")]);
    mock.change(|world| world.groups = vec![Group::behind("b", 5_000, RATE * 0.1)]);
    comes_to(&[("b", "failing")]);
}

/// An hour has 1,200 looks. A short window makes them come as fast as they can be taken.
#[cfg(unix)]
#[test]
fn memory_stays_level_for_an_hours_looks_while_groups_and_members_are_replaced() {
    let group = |number: usize| Group {
        churns: true,
        ..Group::healthy(&format!("g{number}"))
    };
    let mock = World::of((0..4).map(group)).serve();
    let (watcher, results) = Watcher::start(&mock, "--apart 20ms");
    let mut sizes = Vec::new();
    for (look, _) in results.take(1201).enumerate() {
        mock.change(|world| world.groups[0] = group(4 + look));
        sizes.extend((look % 200 == 0).then(|| watcher.kibibytes()));
    }
    assert!(sizes[6] < sizes[1] + 1024, "{sizes:?}");
}
