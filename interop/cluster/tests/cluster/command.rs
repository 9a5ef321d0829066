//! Runs the command against a cluster.

use std::process::{Command, Output};
use std::time::{Duration, Instant};

use harness::{PATIENCE, live_assignor_command};
use serde_json::Value;

/// Every password in these tests has this in it.
pub const SECRET: &str = "secret";

#[derive(Debug)]
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    pub took: Duration,
}

/// `arguments` are separated by spaces. Unless they set a timeout, it is long enough for a busy machine.
pub fn command(address: &str, arguments: &str) -> Command {
    let mut command = live_assignor_command();
    command.args(arguments.split(' '));
    command.args(["--bootstrap-server", address]);
    if !arguments.contains("--timeout") {
        command.arg(format!("--timeout={}s", PATIENCE.as_secs()));
    }
    command
}

pub fn run(address: &str, arguments: &str) -> Outcome {
    let (mut command, start) = (command(address, arguments), Instant::now());
    Outcome::of(command.output().unwrap(), start)
}

/// Reads one group as JSON.
#[track_caller]
pub fn show(address: &str, group: &str) -> Value {
    run(address, &format!("show --group {group} --format json")).json()
}

/// Takes out of a group what differs from one reading to the next.
pub fn timeless(mut group: Value) -> Value {
    group.as_object_mut().unwrap().remove("looks");
    group
}

impl Outcome {
    pub fn of(output: Output, start: Instant) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let outcome = Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
            took: start.elapsed(),
        };
        let leaks = outcome.stdout.contains(SECRET) || outcome.stderr.contains(SECRET);
        assert!(!leaks, "{outcome:?}");
        outcome
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        self.printed()
    }

    /// Gives the JSON, whatever the exit code.
    #[track_caller]
    pub fn printed(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{self:?}"))
    }

    /// Gives the names in the JSON of several groups, in order.
    #[track_caller]
    pub fn group_names(&self) -> Vec<String> {
        let name = |group: &Value| group["group"].as_str().unwrap().to_owned();
        let mut names = Vec::from_iter(self.json()["groups"].as_array().unwrap().iter().map(name));
        names.sort();
        names
    }

    #[track_caller]
    pub fn says(&self, words: &str) -> &Self {
        assert!(self.stderr.contains(words), "no {words:?} in {self:?}");
        self
    }

    /// Asserts an error that came without waiting out the long timeout.
    #[track_caller]
    pub fn is_refused_with(&self, words: &str) {
        println!("after {:.2?}: {}", self.took, self.stderr.trim());
        assert_eq!((self.code, &*self.stdout), (Some(1), ""), "{self:?}");
        assert!(self.took < PATIENCE / 3, "{self:?}");
        self.says(words);
    }
}
