//! Commands for the programs that tests run. `interop/run prepare` builds those in Java and Go.

use std::collections::BTreeMap;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Mutex, PoisonError};

/// The `interop` folder.
pub fn interop_dir() -> &'static Path {
    let harness = Path::new(env!("CARGO_MANIFEST_DIR"));
    harness.parent().expect("the harness is inside interop")
}

/// Runs a class of `interop/java` or of Kafka in a small JVM that starts quickly.
pub fn java(class: &str) -> Command {
    java_beside(&[], class)
}

/// Runs a class as [`java`] does, with more jars on its class path.
pub(crate) fn java_beside(jars: &[PathBuf], class: &str) -> Command {
    let options = ["-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"];
    jvm(&options, jars, class)
}

/// Runs a class with only the given JVM options, as a fair benchmark needs.
pub fn java_with(options: &[&str], class: &str) -> Command {
    jvm(options, &[], class)
}

fn jvm(options: &[&str], jars: &[PathBuf], class: &str) -> Command {
    let path = [built("java/classes"), built("java/lib").join("*")];
    let path = path.iter().chain(jars);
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

/// Runs the `assignor` command of this checkout.
pub fn assignor_command() -> Command {
    cargo_built("--manifest-path=../Cargo.toml --features=cli --bin=assignor")
}

/// Runs the same command, built so that it can read a cluster.
pub fn live_assignor_command() -> Command {
    cargo_built("--manifest-path=../Cargo.toml --features=live --bin=assignor")
}

/// Runs that command, optimized.
pub fn optimized_assignor_command() -> Command {
    cargo_built("--manifest-path=../Cargo.toml --release --features=live --bin=assignor")
}

/// Runs the one program that `cargo build <selection>` makes. Cargo cannot make a test depend on
/// another package's program, so each is built here, once for each test binary.
pub(crate) fn cargo_built(selection: &'static str) -> Command {
    static BUILT: Mutex<BTreeMap<&str, PathBuf>> = Mutex::new(BTreeMap::new());
    let mut built = BUILT.lock().unwrap_or_else(PoisonError::into_inner);
    Command::new(built.entry(selection).or_insert_with(|| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(interop_dir());
        cargo.args(["build", "--message-format=json-render-diagnostics"]);
        output_of(cargo.args(selection.split(' ')), b"")
            .lines()
            .filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok())
            .find_map(|message| message["executable"].as_str().map(PathBuf::from))
            .expect("cargo names the program it built")
    }))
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
