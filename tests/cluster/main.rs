//! The command reads a cluster that delays, drops and denies requests.

#![cfg(feature = "live")]

mod faults;
mod looks;
mod mock;
mod settings;
mod watch;

use std::collections::BTreeMap;
use std::process::Command;

use serde_json::Value;

/// The command with these arguments, which are separated by spaces.
fn command(address: &str, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_assignor"));
    command.args(arguments.split(' '));
    command.args(["--format", "json", "--bootstrap-server", address]);
    command
}

fn run(mock: &mock::Mock, arguments: &str) -> Outcome {
    Outcome::of(&mut command(&mock.address(), arguments))
}

#[derive(Debug)]
struct Outcome {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Outcome {
    fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self {
            code: output.status.code(),
            stdout,
            stderr,
        }
    }

    #[track_caller]
    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{self:?}"))
    }

    #[track_caller]
    fn says(&self, words: &str) -> &Self {
        assert!(self.stderr.contains(words), "no {words:?} in {self:?}");
        self
    }

    #[track_caller]
    fn is_refused_with(&self, words: &str) -> &Self {
        assert_eq!((self.code, &*self.stdout), (Some(1), ""), "{self:?}");
        self.says(words)
    }
}

/// Gives each group's status in what `check` printed.
fn statuses(checked: &Value) -> BTreeMap<&str, &str> {
    let groups = checked["groups"].as_array().unwrap().iter();
    (groups.map(|group| {
        (
            group["group"].as_str().unwrap(),
            group["status"].as_str().unwrap(),
        )
    }))
    .collect()
}
