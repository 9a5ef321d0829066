//! One KRaft node on loopback, in a temporary folder. Its other half is `Broker.java`.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::thread;

use crate::PATIENCE;
use crate::programs::java_beside;
use crate::tail::last_lines;

/// A running Kafka broker.
///
/// It stops, and its folder is removed, when its standard input closes. That happens when this
/// value is dropped, and also when this process ends in any way at all.
pub struct Broker {
    pub(crate) address: String,
    pub(crate) folder: PathBuf,
    log: PathBuf,
    control: Mutex<Control>,
}

struct Control {
    process: Child,
    replies: Receiver<String>,
}

impl Broker {
    /// The one broker of this test binary, started on first use.
    pub fn shared() -> &'static Broker {
        static SHARED: OnceLock<Broker> = OnceLock::new();
        SHARED.get_or_init(Broker::start)
    }

    /// Starts a broker and waits until it can coordinate groups.
    pub fn start() -> Broker {
        let mut broker = Broker::spawn(&[], None);
        broker.address = broker.ask("start");
        broker
    }

    /// A broker that is running already, and stays so. Its log is out of reach.
    pub fn at(address: &str) -> Broker {
        let mut broker = Broker::spawn(&[], None);
        broker.address = broker.ask(&format!("connect {address}"));
        broker
    }

    /// Starts the JVM, which runs no node until it is asked to. It logs to a file of its own,
    /// unless it is given one to share.
    pub(crate) fn spawn(jars: &[PathBuf], log: Option<&Path>) -> Broker {
        let jvm = java_beside(jars, "Broker");
        let folder = tempfile::Builder::new().prefix("assignor-kafka-").tempdir();
        let folder = folder.expect("a temporary folder").keep();
        let log = log.map_or_else(|| folder.join("log"), Path::to_owned);
        let errors = File::options().create(true).append(true).open(&log);
        let mut process = Command::new("sh")
            .args(["-c", r#""$@" "$0"; rm -rf "$0""#])
            .arg(&folder)
            .arg(jvm.get_program())
            .args(jvm.get_args())
            // Out of Ctrl-C's reach, so that the shell lives to remove the folder.
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(errors.expect("a log file"))
            .spawn()
            .expect("a shell");
        let output = BufReader::new(process.stdout.take().expect("piped output"));
        let (sender, replies) = channel();
        thread::spawn(move || {
            let mut lines = output.lines().map_while(Result::ok);
            lines.try_for_each(|line| sender.send(line))
        });
        Broker {
            address: String::new(),
            folder,
            log,
            control: Mutex::new(Control { process, replies }),
        }
    }

    /// Restarts a lone broker on the same data and address, with this setting added or replaced.
    pub fn restart_with(&self, key: &str, value: &str) {
        self.ask(&format!("restart {key}={value}"));
    }

    /// `127.0.0.1:<port>`, for `bootstrap.servers`.
    pub fn address(&self) -> &str {
        &self.address
    }

    /// Creates a topic, and waits until each of its partitions can be read.
    pub fn create_topic(&self, name: &str, partitions: i32) {
        self.ask(&format!("create {name} {partitions}"));
    }

    /// Raises a topic's partition count.
    pub fn grow_topic(&self, name: &str, partitions: i32) {
        self.ask(&format!("grow {name} {partitions}"));
    }

    /// Appends records to one partition, and returns its end offset.
    pub fn produce(&self, topic: &str, partition: i32, records: u32) -> i64 {
        let end = self.ask(&format!("produce {topic} {partition} {records}"));
        end.parse().expect("an offset")
    }

    /// The sum of a group's committed offsets: how many records it is done with.
    pub fn committed(&self, group: &str) -> i64 {
        let sum = self.ask(&format!("committed {group}"));
        sum.parse().expect("a number")
    }

    /// Sets one of a KIP-848 group's own settings, such as `consumer.heartbeat.interval.ms`.
    pub fn configure_group(&self, group: &str, key: &str, value: &str) {
        self.ask(&format!("configure {group} {key} {value}"));
    }

    /// The group's type and state, then `CLIENT,TOPIC:PARTITION,...` for each member.
    pub(crate) fn describe(&self, group: &str) -> String {
        self.ask(&format!("describe {group}"))
    }

    /// The broker's warnings, and all that its group coordinator did.
    pub fn log_file(&self) -> PathBuf {
        self.log.clone()
    }

    pub(crate) fn ask(&self, request: &str) -> String {
        let control = self.control.lock().unwrap_or_else(PoisonError::into_inner);
        let mut input = control.process.stdin.as_ref().expect("piped input");
        let sent = writeln!(input, "{request}").ok();
        let reply = sent.and_then(|()| control.replies.recv_timeout(PATIENCE).ok());
        match reply.as_deref().and_then(|line| line.strip_prefix("ok ")) {
            Some(value) => value.to_owned(),
            None => {
                let log = last_lines(&self.log_file());
                panic!("the broker failed at `{request}`: {reply:?}\n{log}")
            }
        }
    }
}

impl Drop for Broker {
    fn drop(&mut self) {
        let control = self.control.get_mut();
        // `wait` closes the standard input first.
        let _ = control
            .unwrap_or_else(PoisonError::into_inner)
            .process
            .wait();
    }
}
