//! Commands for the programs that `interop/run prepare` builds.

use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The `interop` folder.
pub fn interop_dir() -> &'static Path {
    let harness = Path::new(env!("CARGO_MANIFEST_DIR"));
    harness.parent().expect("the harness is inside interop")
}

/// Runs a class of `interop/java` or of Kafka in a small JVM that starts quickly.
pub fn java(class: &str) -> Command {
    let options = ["-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"];
    java_with(&options, class)
}

/// Runs a class with only the given JVM options, as a fair benchmark needs.
pub fn java_with(options: &[&str], class: &str) -> Command {
    let path = [built("java/classes"), built("java/lib").join("*")];
    let mut command = Command::new("java");
    command
        .args(options)
        .arg("-Dorg.slf4j.simpleLogger.defaultLogLevel=warn")
        .arg("-cp")
        .arg(std::env::join_paths(path).expect("a checkout whose path has no colon"))
        .arg(class);
    command
}

/// Runs the program in `interop/go/<name>`.
pub fn go(name: &str) -> Command {
    Command::new(built("go").join(name))
}

/// Runs a command to its end on `input`, and returns its standard output. Panics if it fails.
#[track_caller]
pub fn output_of(command: &mut Command, input: &[u8]) -> String {
    // Through a file, since a full pipe in each direction would block both sides.
    let mut file = tempfile::tempfile().expect("a temporary file");
    file.write_all(input).expect("room for the input");
    file.rewind().expect("a seekable file");
    let output = match command.stdin(file).stderr(Stdio::piped()).output() {
        Ok(output) => output,
        Err(error) => panic!("cannot start {command:?}: {error}"),
    };
    let errors = String::from_utf8_lossy(&output.stderr);
    let status = output.status;
    assert!(status.success(), "{command:?}: {status}\n{errors}");
    String::from_utf8(output.stdout).expect("UTF-8 output")
}

fn built(name: &str) -> PathBuf {
    let path = interop_dir().join("target").join(name);
    let shown = path.display();
    assert!(path.exists(), "no {shown}: run `interop/run prepare`");
    path
}
