//! Two brokers whose traffic follows the clock, and that fail whichever request a test names.
//!
//! They speak only old request versions, and have no DescribeCluster.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, SystemTime};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Api {
    ListOffsets = 2,
    Metadata = 3,
    OffsetFetch = 9,
    FindCoordinator = 10,
    DescribeGroups = 15,
    ListGroups = 16,
}

const VERSIONS: [(Api, i16); 6] = [
    (Api::ListOffsets, 2),
    (Api::Metadata, 4),
    (Api::OffsetFetch, 3),
    (Api::FindCoordinator, 1),
    (Api::DescribeGroups, 1),
    (Api::ListGroups, 1),
];
const API_VERSIONS: i16 = 18;

pub const NOT_LEADER: i16 = 6;
pub const LOADING: i16 = 14;
pub const NOT_COORDINATOR: i16 = 16;
pub const TOPIC_DENIED: i16 = 29;
pub const GROUP_DENIED: i16 = 30;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// The broker reads its offsets late.
    Before(Duration),
    /// The broker reads its offsets at once, and the answer is late.
    After(Duration),
    /// The connection goes silent.
    Drop,
    Close,
    /// Everything in the answer has this error code.
    Deny(i16),
}

#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub api: Api,
    pub broker: usize,
    /// How many of this kind came before it, at either broker.
    pub number: usize,
}

/// Every log ends at this offset when the mock starts.
pub const END: i64 = 100_000_000;
/// Each partition gets this many records a second, and always has.
pub const RATE: f64 = 1000.0;

/// A group of two members, each of which owns one partition of its topic.
#[derive(Clone, Debug)]
pub struct Group {
    pub name: String,
    pub topic: String,
    pub lag: i64,
    /// Each partition's commit rises by this much a second.
    pub pace: f64,
    pub state: &'static str,
    /// A third member subscribes to nothing.
    pub has_bystander: bool,
    /// Its members are replaced at every request, by ones with new ids.
    pub churns: bool,
}

impl Group {
    pub fn healthy(name: &str) -> Self {
        let (name, topic) = (name.to_owned(), format!("{name}-topic"));
        Self {
            name,
            topic,
            lag: 10,
            pace: RATE,
            state: "Stable",
            has_bystander: false,
            churns: false,
        }
    }

    pub fn behind(name: &str, lag: i64, pace: f64) -> Self {
        Self {
            lag,
            pace,
            ..Self::healthy(name)
        }
    }
}

#[derive(Clone, Default)]
pub struct World {
    /// The brokers coordinate them in turn, and broker `n` leads each partition `n`.
    pub groups: Vec<Group>,
    /// The user may not describe the groups and topics with these names.
    pub denied: Vec<&'static str>,
    /// The logs start here.
    pub start: i64,
    /// A transaction has been open since this offset.
    pub stable: Option<i64>,
}

struct Shared {
    world: Mutex<World>,
    fault: Box<dyn Fn(Request) -> Option<Fault> + Send + Sync>,
    addresses: [SocketAddr; 2],
    requests: Mutex<Vec<Api>>,
    started: f64,
    is_over: AtomicBool,
}

pub struct Mock(Arc<Shared>);

fn now() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs_f64()
}

impl World {
    pub fn of(groups: impl IntoIterator<Item = Group>) -> Self {
        Self {
            groups: groups.into_iter().collect(),
            ..Self::default()
        }
    }

    pub fn serve(self) -> Mock {
        self.serve_with(|_| None)
    }

    pub fn serve_with(
        self,
        fault: impl Fn(Request) -> Option<Fault> + Send + Sync + 'static,
    ) -> Mock {
        let listeners = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let shared = Arc::new(Shared {
            world: Mutex::new(self),
            fault: Box::new(fault),
            addresses: listeners
                .each_ref()
                .map(|listener| listener.local_addr().unwrap()),
            requests: Mutex::default(),
            started: now(),
            is_over: AtomicBool::new(false),
        });
        for (broker, listener) in listeners.into_iter().enumerate() {
            let shared = shared.clone();
            thread::spawn(move || {
                let streams = listener.incoming().flatten();
                for stream in streams.take_while(|_| !shared.is_over.load(Relaxed)) {
                    let shared = shared.clone();
                    thread::spawn(move || shared.serve(broker, stream));
                }
            });
        }
        Mock(shared)
    }
}

impl Mock {
    pub fn address(&self) -> String {
        self.0.addresses[0].to_string()
    }

    pub fn count(&self, api: Api) -> usize {
        let requests = self.0.requests.lock().unwrap();
        requests.iter().filter(|&&seen| seen == api).count()
    }

    pub fn change(&self, change: impl FnOnce(&mut World)) {
        change(&mut self.0.world.lock().unwrap());
    }
}

impl Drop for Mock {
    /// Wakes the listeners, so that they end and free their sockets.
    fn drop(&mut self) {
        let addresses = self.0.addresses;
        self.0.is_over.store(true, Relaxed);
        addresses
            .iter()
            .for_each(|address| _ = TcpStream::connect(address));
    }
}

impl Shared {
    fn serve(&self, broker: usize, mut stream: TcpStream) -> io::Result<()> {
        stream.set_nodelay(true)?;
        loop {
            let mut length = [0; 4];
            stream.read_exact(&mut length)?;
            let mut bytes = vec![0; u32::from_be_bytes(length) as usize];
            stream.read_exact(&mut bytes)?;
            let mut input = Input(&bytes);
            let (key, version, id) = (input.short(), input.short(), input.int());
            let _client_id = input.text();
            let mut out = Output::default();
            out.int(id);
            if key == API_VERSIONS {
                const UNSUPPORTED_VERSION: i16 = 35;
                out.short(if version == 0 { 0 } else { UNSUPPORTED_VERSION });
                let known = VERSIONS.map(|(api, version)| (api as i16, version));
                out.list(
                    known.into_iter().chain([(API_VERSIONS, 0)]),
                    |out, (key, version)| out.short(key).short(version).short(version),
                );
            } else {
                let (api, _) = VERSIONS
                    .into_iter()
                    .find(|(api, _)| *api as i16 == key)
                    .unwrap();
                let mut requests = self.requests.lock().unwrap();
                let number = requests.iter().filter(|&&seen| seen == api).count();
                requests.push(api);
                drop(requests);
                let request = Request {
                    api,
                    broker,
                    number,
                };
                let (fault, mut error) = ((self.fault)(request), 0);
                match fault {
                    Some(Fault::Before(delay)) => thread::sleep(delay),
                    Some(Fault::Drop) => return io::copy(&mut stream, &mut io::sink()).map(drop),
                    Some(Fault::Close) => return Ok(()),
                    Some(Fault::Deny(code)) => error = code,
                    Some(Fault::After(_)) | None => {}
                }
                let no_throttle = 0;
                self.answer(request, error, input, out.int(no_throttle));
                if let Some(Fault::After(delay)) = fault {
                    thread::sleep(delay);
                }
            }
            stream.write_all(&Output::default().bytes(&out).0)?;
        }
    }

    fn answer(&self, request: Request, error: i16, mut input: Input, out: &mut Output) {
        let world = self.world.lock().unwrap();
        let seconds = now() - self.started;
        let find = |name: &str| {
            world
                .groups
                .iter()
                .enumerate()
                .find(|(_, group)| group.name == name)
        };
        let denied = |name: &str, code| {
            if world.denied.contains(&name) {
                code
            } else {
                error
            }
        };
        let address = |out: &mut Output, broker: usize| {
            _ = out
                .int(broker as i32)
                .text("127.0.0.1")
                .int(self.addresses[broker].port().into())
        };
        match request.api {
            Api::Metadata => {
                out.list(0..2, |out, broker| {
                    address(out, broker);
                    out.text(["a", "b"][broker])
                });
                out.text("mock")
                    .int(0)
                    .list(input.list(Input::text), |out, topic| {
                        let error = denied(&topic, TOPIC_DENIED);
                        out.short(error).text(&topic).raw(&[0]);
                        out.list(0..if error == 0 { 2 } else { 0 }, |out, number| {
                            out.short(0)
                                .int(number)
                                .int(number)
                                .list([number], Output::int)
                                .list([number], Output::int)
                        })
                    });
            }
            Api::ListOffsets => {
                let (_replica, [is_committed]) = (input.int(), input.take());
                let end = END + (RATE * seconds) as i64;
                let written = |offset| self.started + (offset - END) as f64 / RATE;
                let topics = input.list(|input| {
                    (
                        input.text(),
                        input.list(|input| (input.int(), input.long())),
                    )
                });
                out.list(topics, |out, (topic, partitions)| {
                    out.text(&topic).list(partitions, |out, (number, time)| {
                        let at = END + ((time as f64 / 1e3 - self.started) * RATE).ceil() as i64;
                        let (time, offset) = match (time, at.max(world.start)) {
                            (-1, _) => (
                                -1,
                                world.stable.filter(|_| is_committed == 1).unwrap_or(end),
                            ),
                            (-2, _) => (-1, world.start),
                            (_, at) if at >= end => (-1, -1),
                            (_, at) => ((written(at) * 1e3) as i64, at),
                        };
                        let error = if number as usize == request.broker {
                            error
                        } else {
                            NOT_LEADER
                        };
                        out.int(number).short(error).long(time).long(offset)
                    })
                });
            }
            Api::OffsetFetch => {
                let name = input.text();
                let error = denied(&name, GROUP_DENIED);
                // Like Kafka, it hides the offsets of a topic that may not be described.
                let group = find(&name)
                    .filter(|(_, group)| error == 0 && !world.denied.contains(&&*group.topic));
                out.list(group, |out, (_, group)| {
                    let commit = END - group.lag + (group.pace * seconds) as i64;
                    out.text(&group.topic).list(0..2, |out, number| {
                        out.int(number).long(commit).text("").short(0)
                    })
                });
                out.short(error);
            }
            Api::FindCoordinator => {
                let name = input.text();
                out.short(denied(&name, GROUP_DENIED)).text("");
                address(out, find(&name).map_or(0, |(index, _)| index % 2));
            }
            Api::ListGroups => {
                let own = world
                    .groups
                    .iter()
                    .skip(request.broker)
                    .step_by(2)
                    .filter(|_| error == 0);
                out.short(error)
                    .list(own, |out, group| out.text(&group.name).text("consumer"));
            }
            Api::DescribeGroups => {
                out.list(input.list(Input::text), |out, name| match find(&name) {
                    Some((index, group)) => {
                        let error = if index % 2 == request.broker {
                            denied(&name, GROUP_DENIED)
                        } else {
                            NOT_COORDINATOR
                        };
                        describe(out.short(error).text(&name), group, request.number)
                    }
                    None => out
                        .short(error)
                        .text(&name)
                        .text("Dead")
                        .text("")
                        .text("")
                        .int(0),
                });
            }
        }
    }
}

fn describe<'a>(out: &'a mut Output, group: &Group, request: usize) -> &'a mut Output {
    let members = if group.state == "Empty" {
        0
    } else {
        2 + i32::from(group.has_bystander)
    };
    out.text(group.state).text("consumer").text("range");
    out.list(0..members, |out, member| {
        let (mut subscription, mut share) = (Output::default(), Output::default());
        let topics = (member < 2).then_some(&*group.topic);
        if group.state == "Stable" {
            let no_user_data = -1;
            subscription
                .short(0)
                .list(topics, Output::text)
                .int(no_user_data);
            share
                .short(0)
                .list(topics, |out, topic| {
                    out.text(topic).list([member], Output::int)
                })
                .int(no_user_data);
        }
        let id = format!("m{member}-{}", if group.churns { request } else { 0 });
        out.text(&id)
            .text("client")
            .text("/127.0.0.1")
            .bytes(&subscription)
            .bytes(&share)
    })
}

struct Input<'a>(&'a [u8]);

impl Input<'_> {
    fn take<const N: usize>(&mut self) -> [u8; N] {
        self.0.split_off(..N).unwrap().try_into().unwrap()
    }

    fn short(&mut self) -> i16 {
        i16::from_be_bytes(self.take())
    }

    fn int(&mut self) -> i32 {
        i32::from_be_bytes(self.take())
    }

    fn long(&mut self) -> i64 {
        i64::from_be_bytes(self.take())
    }

    fn text(&mut self) -> String {
        let length = self.short().max(0) as usize;
        String::from_utf8(self.0.split_off(..length).unwrap().into()).unwrap()
    }

    fn list<T>(&mut self, item: impl Fn(&mut Self) -> T) -> Vec<T> {
        (0..self.int()).map(|_| item(self)).collect()
    }
}

#[derive(Default)]
struct Output(Vec<u8>);

impl Output {
    fn raw(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.extend(bytes);
        self
    }

    fn short(&mut self, value: i16) -> &mut Self {
        self.raw(&value.to_be_bytes())
    }

    fn int(&mut self, value: i32) -> &mut Self {
        self.raw(&value.to_be_bytes())
    }

    fn long(&mut self, value: i64) -> &mut Self {
        self.raw(&value.to_be_bytes())
    }

    fn text(&mut self, text: &str) -> &mut Self {
        self.short(text.len() as i16).raw(text.as_bytes())
    }

    fn bytes(&mut self, inner: &Self) -> &mut Self {
        self.int(inner.0.len() as i32).raw(&inner.0)
    }

    fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        write: impl Fn(&mut Self, T) -> &mut Self,
    ) -> &mut Self {
        let items = Vec::from_iter(items);
        self.int(items.len() as i32);
        items.into_iter().fold(self, write)
    }
}
