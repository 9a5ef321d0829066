//! Builds the jar and the Java of these tests, and runs `Run.java`.

use std::fs::{self, File};
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Once;

use harness::{interop_dir, output_of};

/// After this, every JVM that the harness starts finds the jar and the classes of `java/`.
pub fn build() {
    static BUILT: Once = Once::new();
    BUILT.call_once(|| {
        jar::install();
        let built = interop_dir().join("target/java");
        let mut javac = Command::new("javac");
        javac.args([
            "-J-XX:TieredStopAtLevel=1",
            "-proc:none",
            "-Xlint:all,-path",
            "-Werror",
        ]);
        javac.arg("-cp").arg(built.join("lib/*"));
        javac.arg("-d").arg(built.join("classes"));
        output_of(javac.args(files(&interop_dir().join("jar/java"))), b"");
    });
}

pub fn files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries
            .flat_map(|entry| files(&entry.unwrap().path()))
            .collect(),
        Err(_) => vec![path.to_owned()],
    }
}

/// What a run printed, and what it logged.
pub struct Output {
    pub lines: Vec<String>,
    pub log: String,
}

/// The deadline that a test gets unless it sets its own. No busy machine reaches it.
pub const NO_DEADLINE: &str = "assignor.deadline.ms=600000";

/// Runs a job of `Run.java`. The whole matrix uses the optimizing compiler, as a broker does.
pub fn run(arguments: &[&str], cases: &[String]) -> Output {
    build();
    let mut input: File = tempfile::tempfile().unwrap();
    input.write_all(cases.join("\n").as_bytes()).unwrap();
    input.rewind().unwrap();
    let highest_tier = if harness::whole_matrix() { 4 } else { 1 };
    let compiler = format!("-XX:TieredStopAtLevel={highest_tier}");
    // A collection then leaves no garbage at all, so the heap's size is that of what is live.
    let options = [
        "-Xmx2g",
        "-XX:+UseSerialGC",
        "-XX:MarkSweepDeadRatio=0",
        &compiler,
    ];
    let mut java = harness::java_with(&options, "jar.Run");
    java.arg(arguments[0])
        .arg(NO_DEADLINE)
        .args(&arguments[1..]);
    let output = java.stdin(input).output().unwrap();
    let log = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(output.status.success(), "{log}");
    let printed = String::from_utf8(output.stdout).unwrap();
    let lines = printed.lines().map(str::to_owned).collect();
    Output { lines, log }
}
