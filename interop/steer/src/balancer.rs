//! A running `assignor balance`, and its log.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::Instant;

use harness::{
    PATIENCE, live_assignor_command, optimized_assignor_command, output_of, wait_for, whole_matrix,
};
use serde_json::Value;

/// Dropping it kills the process, and prints its log if a test failed.
pub struct Balancer {
    process: Child,
    lines: Receiver<String>,
    log: Vec<Value>,
    /// How many lines [`Balancer::wait_for`] has gone through.
    awaited: usize,
}

impl Balancer {
    /// The command, built first if need be. Dozens of unoptimized copies would starve each other.
    pub fn command() -> Command {
        match whole_matrix() {
            true => optimized_assignor_command(),
            false => live_assignor_command(),
        }
    }

    pub fn start(address: &str, group: &str, options: &[&str]) -> Balancer {
        let mut process = Balancer::command()
            .args(["balance", "--format=json", "--bootstrap-server", address])
            .args(["--group", group])
            .args(options)
            .stdout(Stdio::piped())
            .spawn()
            .expect("the command");
        let output = BufReader::new(process.stdout.take().expect("piped output"));
        let (sender, lines) = channel();
        thread::spawn(move || {
            output
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(line))
        });
        Balancer {
            process,
            lines,
            log: Vec::new(),
            awaited: 0,
        }
    }

    /// Returns the moment that the next event of this kind is logged, and gives its text.
    #[track_caller]
    pub fn wait_for(&mut self, event: &str) -> String {
        let deadline = Instant::now() + PATIENCE;
        loop {
            if self.awaited == self.log.len() {
                let line = self
                    .lines
                    .recv_timeout(deadline.saturating_duration_since(Instant::now()));
                let line = line.unwrap_or_else(|error| panic!("no `{event}` in the log: {error}"));
                self.log
                    .push(serde_json::from_str(&line).expect("a line of JSON"));
            }
            let line = &self.log[self.awaited];
            self.awaited += 1;
            if line["event"] == event {
                return line["text"].as_str().expect("a text").to_owned();
            }
        }
    }

    /// Every line so far.
    pub fn log(&mut self) -> &[Value] {
        let parse = |line: String| serde_json::from_str::<Value>(&line).expect("a line of JSON");
        self.log.extend(self.lines.try_iter().map(parse));
        &self.log
    }

    pub fn count(&mut self, event: &str) -> usize {
        self.log()
            .iter()
            .filter(|line| line["event"] == event)
            .count()
    }

    /// Sends a signal, such as `TERM`, `KILL`, `STOP` or `CONT`.
    pub fn signal(&self, signal: &str) {
        let script = format!("kill -{signal} {}", self.process.id());
        output_of(Command::new("sh").args(["-c", &script]), b"");
    }

    /// Waits for the process to end.
    pub fn exit_code(&mut self) -> Option<i32> {
        let status = wait_for("the balancer to end", || {
            self.process
                .try_wait()
                .expect("a child process")
                .ok_or("it is running".into())
        });
        status.code()
    }
}

impl Drop for Balancer {
    fn drop(&mut self) {
        // Either fails only for a process that is already gone.
        let _ = self.process.kill();
        let _ = self.process.wait();
        if thread::panicking() {
            let lines: Vec<String> = self.log().iter().map(Value::to_string).collect();
            eprintln!("{}", lines.join("\n"));
        }
    }
}
