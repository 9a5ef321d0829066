//! Running the command.

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::Value;

/// The command with these arguments, which are parted by spaces, in the crate's folder.
pub fn command(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_assignor"));
    command
        .args(arguments.split(' '))
        .current_dir(env!("CARGO_MANIFEST_DIR"));
    command
}

/// The text of a file in `describe/`.
pub fn paste(name: &str) -> String {
    let path = format!(
        "{}/tests/command/describe/{name}",
        env!("CARGO_MANIFEST_DIR")
    );
    std::fs::read_to_string(path).unwrap()
}

#[derive(Debug)]
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub fn run(arguments: &str, input: impl AsRef<[u8]>) -> Outcome {
    finish(command(arguments), input.as_ref())
}

/// Runs the command on files with these texts. Their names end in `-0`, `-1` and so on.
pub fn run_on(arguments: &str, files: &[impl AsRef<[u8]>]) -> Outcome {
    static RUNS: AtomicUsize = AtomicUsize::new(0);
    let (number, mut command) = (RUNS.fetch_add(1, Ordering::Relaxed), command(arguments));
    for (index, text) in files.iter().enumerate() {
        let path = format!("{}/input{number}-{index}", env!("CARGO_TARGET_TMPDIR"));
        std::fs::write(&path, text).unwrap();
        command.arg(path);
    }
    finish(command, b"")
}

pub fn finish(mut command: Command, input: &[u8]) -> Outcome {
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    // The command may refuse its arguments without reading anything.
    let _ = child.stdin.take().unwrap().write_all(input);
    let output = child.wait_with_output().unwrap();
    Outcome {
        code: output.status.code(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

/// What `show` makes of `input`.
#[track_caller]
pub fn show(input: impl AsRef<[u8]>) -> Value {
    run("show - --format json", input).json()
}

impl Outcome {
    #[track_caller]
    pub fn json(&self) -> Value {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        serde_json::from_str(&self.stdout).unwrap()
    }

    /// Asserts that the command failed, printed no result, and gave a message with all of `parts`.
    #[track_caller]
    pub fn is_refused_with(&self, parts: &[&str]) {
        assert!(matches!(self.code, Some(1 | 2)), "{self:?}");
        assert_eq!(self.stdout, "");
        let message = self.stderr.split_once("error: ").unwrap_or_default().1;
        for part in parts {
            assert!(message.contains(part), "no {part:?} in {:?}", self.stderr);
        }
    }

    #[track_caller]
    pub fn says(&self, part: &str) -> &Self {
        assert!(
            self.stderr.contains(part),
            "no {part:?} in {:?}",
            self.stderr
        );
        self
    }
}
