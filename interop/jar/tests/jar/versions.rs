//! The consumer's classes on older clients and older Java, and the jar of an older release.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use harness::{Client, Member, interop_dir, output_of};

use crate::classic::{class, load, share};
use crate::programs::{build, files};

/// The jars of `interop/java` whose names start with one of these.
fn jars(prefixes: &[&str]) -> Vec<PathBuf> {
    let is_wanted = |path: &PathBuf| {
        let name = path.file_name().unwrap().to_string_lossy();
        prefixes.iter().any(|prefix| name.starts_with(prefix))
    };
    let all = files(&interop_dir().join("target/java/lib"));
    all.into_iter().filter(is_wanted).collect()
}

/// Java's test member, with no other jars than these and the logger's.
fn member_with(own: &[&Path], prefix: &str) -> Command {
    let mut path = jars(&["slf4j-", prefix]);
    path.extend(own.iter().map(PathBuf::from));
    path.push(interop_dir().join("target/java/classes"));
    let mut java = Command::new("java");
    java.args(["-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]);
    java.arg("-Dorg.slf4j.simpleLogger.defaultLogLevel=warn");
    java.arg("-cp").arg(std::env::join_paths(path).unwrap());
    java.arg("GroupMember");
    java
}

/// Starts Java's test member on the oldest client that the jar supports.
pub fn on_oldest_client() -> Command {
    static CLIENT: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = interop_dir().join("target/java/oldest");
        let jar = folder.join("kafka-clients-2.8.2.jar");
        if !jar.exists() {
            let mut maven = Command::new("mvn");
            maven.args(["--batch-mode", "--quiet", "dependency:copy"]);
            maven.arg("-Dartifact=org.apache.kafka:kafka-clients:2.8.2");
            maven.arg(format!("-DoutputDirectory={}", folder.display()));
            output_of(&mut maven, b"");
        }
        jar
    });
    member_with(&[&CLIENT], "assignor-kafka")
}

/// Starts Java's test member with the jar of 0.1.0, which it builds from the repository's history.
pub fn on_released_jar() -> Command {
    static JAR: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = interop_dir().join("target/released");
        let jar = folder.join("jvm/target/assignor-kafka.jar");
        if !jar.exists() {
            fs::create_dir_all(&folder).unwrap();
            let script = r#"git archive 9345a53 | tar -xC "$0" && "$0/jvm/build""#;
            let mut shell = Command::new("sh");
            shell.current_dir(interop_dir().join(".."));
            output_of(shell.args(["-c", script]).arg(&folder), b"");
        }
        jar
    });
    member_with(&[&JAR], "kafka-clients")
}

#[test]
fn a_consumer_on_kafka_clients_2_8_leads() {
    let member = |name| Member::new(name, Client::Java, &class("CooperativeSticky"));
    let old = member("old").started_by(on_oldest_client);
    assert_eq!(load(&share("oldest", &old, &member("new")), "old"), 6);
}

#[test]
fn every_class_loads_on_java_11() {
    build();
    let folder = tempfile::tempdir().unwrap();
    let mut unpack = Command::new("jar");
    unpack.current_dir(&folder).arg("-xf");
    output_of(unpack.args(jars(&["assignor-kafka"])), b"");
    let mut classes = files(folder.path());
    classes.retain(|path| path.extension().is_some_and(|ending| ending == "class"));
    // A class file's eighth byte is its major version, and that of Java 11 is 55.
    let versions = classes.iter().map(|path| fs::read(path).unwrap()[7]);
    assert_eq!(versions.max(), Some(55));
}
