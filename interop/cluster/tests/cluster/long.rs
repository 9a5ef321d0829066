//! Old brokers, which are fetched first, and thousands of groups.

use std::fs::{self, File};
use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use harness::{Cluster, interop_dir, output_of, wait_for};
use serde_json::json;

use crate::command::run;

#[test]
fn two_thousand_groups_are_checked() {
    crate::scale::many_groups_are_checked(&Cluster::builder().alone().start(), 2000);
}

#[test]
fn kafka_2_8_is_read() {
    an_old_broker_is_read("2.8.2");
}

/// This one has no DescribeCluster.
#[test]
fn kafka_2_4_is_read() {
    an_old_broker_is_read("2.4.1");
}

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

fn an_old_broker_is_read(version: &str) {
    let jars = interop_dir().join(format!("target/java/kafka-{version}"));
    let mut maven = Command::new("mvn");
    maven.args([
        "--batch-mode",
        "--quiet",
        "dependency:copy-dependencies",
        "--file",
    ]);
    maven
        .arg(interop_dir().join("java/pom.xml"))
        .arg(format!("-Dkafka.version={version}"));
    output_of(
        maven.arg(format!("-DoutputDirectory={}", jars.display())),
        b"",
    );

    let folder = tempfile::tempdir().unwrap();
    let java = |arguments: &str| {
        let mut java = Command::new("java");
        java.args([
            "-Xmx400m",
            "-XX:TieredStopAtLevel=1",
            "-Dzookeeper.admin.enableServer=false",
            "-cp",
        ]);
        java.arg(jars.join("*"))
            .args(arguments.split(' '))
            .current_dir(&folder);
        java
    };
    let log = File::create(folder.path().join("log")).unwrap();
    let start = |arguments: &str| {
        Process(
            java(arguments)
                .stdout(Stdio::null())
                .stderr(log.try_clone().unwrap())
                .spawn()
                .unwrap(),
        )
    };
    let address = write_settings(folder.path());
    let _zookeeper = start("org.apache.zookeeper.server.ZooKeeperServerMain zookeeper.properties");
    let _broker = start("kafka.Kafka server.properties");
    let mut producer = java(&format!(
        "kafka.tools.ConsoleProducer --broker-list {address} --topic orders --max-block-ms 180000"
    ));
    output_of(&mut producer, "record\n".repeat(10).as_bytes());
    let consumer = format!(
        "kafka.tools.ConsoleConsumer --bootstrap-server {address} --topic orders --from-beginning"
    );
    let _member = start(&format!("{consumer} --group reading"));
    output_of(
        &mut java(&format!("{consumer} --group stopped --max-messages 4")),
        b"",
    );

    let shown = wait_for("the member to commit", || {
        let outcome = run(&address, "show --all-groups --format json");
        let shown = outcome.json();
        let has_read = shown["groups"][0]["topics"]["orders"]["lag"]["0"] == 0;
        has_read.then_some(shown).ok_or(outcome.stdout)
    });
    let [reading, stopped] = [0, 1].map(|place| &shown["groups"][place]);
    let about = json!([
        reading["group"],
        reading["state"],
        reading["strategy"],
        reading["broker_racks"]
    ]);
    assert_eq!(about, json!(["reading", "stable", "range", ["a"]]));
    let members = reading["members"].as_object().unwrap().values();
    assert_eq!(
        Vec::from_iter(members.map(|member| &member["owned"])),
        [&json!({"orders": [0]})]
    );
    let offsets = &stopped["looks"][0]["offsets"]["orders"];
    let found = ["start", "commit", "stable", "end"].map(|key| offsets[key][0].as_u64());
    assert_eq!(found, [0, 4, 10, 10].map(Some));
    assert!(offsets["age_ms"][0].is_u64(), "{offsets}");
    run(&address, "show --group absent").is_refused_with("no such group");
}

/// Gives the broker's address.
fn write_settings(folder: &Path) -> String {
    let sockets = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let [keeper, broker] = sockets.map(|socket| socket.local_addr().unwrap().port());
    let keeper_settings =
        format!("dataDir=keeper\nclientPortAddress=127.0.0.1\nclientPort={keeper}");
    fs::write(folder.join("zookeeper.properties"), keeper_settings).unwrap();
    let settings = format!(
        "zookeeper.connect=127.0.0.1:{keeper}\nzookeeper.connection.timeout.ms=120000\n\
         listeners=PLAINTEXT://127.0.0.1:{broker}\nlog.dirs=data\nbroker.rack=a\n\
         offsets.topic.replication.factor=1\noffsets.topic.num.partitions=1\nlog.cleaner.enable=false"
    );
    fs::write(folder.join("server.properties"), settings).unwrap();
    format!("127.0.0.1:{broker}")
}
