//! An rdkafka producer with our partitioner, and Java's producer, on a real broker.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use assignor::partitioner::{Keyed, Partitioner, Preset, Record};
use harness::{Broker, PATIENCE, java, output_of, wait_for};
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::producer::{
    self, BaseProducer, BaseRecord, DeliveryResult, Producer, ProducerContext,
};
use rdkafka::{ClientConfig, ClientContext, Message, Offset, TopicPartitionList};
use send_wrapper::SendWrapper;

/// One of our partitioners behind rdkafka's hook.
struct Hook(Keyed);

impl producer::Partitioner for Hook {
    fn partition(
        &self,
        topic: &str,
        key: Option<&[u8]>,
        count: i32,
        is_available: impl Fn(i32) -> bool,
    ) -> i32 {
        // A record wants a `Sync` closure. This one is only called on this thread.
        let is_available = SendWrapper::new(is_available);
        let is_available = |partition| (*is_available)(partition);
        Record::new(topic, count)
            .map(|record| {
                record
                    .with_optional_key(key)
                    .with_availability(&is_available)
            })
            .and_then(|record| self.0.partition(&record))
            .unwrap_or(producer::PARTITION_UA)
    }
}

impl ClientContext for Hook {}

impl ProducerContext<Hook> for Hook {
    type DeliveryOpaque = ();

    fn delivery(&self, _: &DeliveryResult<'_>, (): ()) {}

    fn get_custom_partitioner(&self) -> Option<&Hook> {
        Some(self)
    }
}

const TOPICS: [(&str, i32); 3] = [("keys-7", 7), ("keys-12", 12), ("keys-32", 32)];

/// The partition of each topic and key.
type Places = BTreeMap<(String, Vec<u8>), i32>;

#[test]
fn our_producer_and_javas_put_each_key_on_the_same_partition() {
    let broker = Broker::start();
    for (topic, partitions) in TOPICS {
        broker.create_topic(topic, partitions);
    }
    let keys: BTreeSet<_> = partitioners::keys(5000).into_iter().collect();
    let mut config = ClientConfig::new();
    config.set("bootstrap.servers", broker.address());

    let lines: String = keys.iter().map(|key| hex::encode(key) + "\n").collect();
    let mut java = java("KeyProducer");
    java.arg(broker.address())
        .args(TOPICS.map(|(topic, _)| topic));
    output_of(&mut java, lines.as_bytes());
    send(&with_hook(&config), &keys, "ours");
    send(
        &config.create::<BaseProducer>().unwrap(),
        &keys,
        "librdkafka",
    );

    let sent = TOPICS.len() * keys.len();
    let places = read_back(&config, 3 * sent);
    assert_eq!(places["java"].len(), sent);
    let agreeing = |sender: &str| {
        let agrees = |(key, place)| places[sender].get(key) == Some(place);
        places["java"].iter().filter(|&entry| agrees(entry)).count()
    };
    assert_eq!(agreeing("ours"), sent);
    // The control: without our partitioner, the same producer agrees only by chance.
    let by_chance = agreeing("librdkafka");
    assert!(by_chance < sent / 5);
    println!("{sent} keys agree; without our partitioner, {by_chance}");
}

fn with_hook(config: &ClientConfig) -> BaseProducer<Hook, Hook> {
    config
        .clone()
        // rdkafka 0.40 hangs its hook on the topic settings, and crashes unless one was given.
        .set("acks", "all")
        // Or librdkafka keeps records without a key away from the hook.
        .set("sticky.partitioning.linger.ms", "0")
        .create_with_context(Hook(Keyed::new(Preset::Java)))
        .unwrap()
}

/// Sends each key to each topic, with the sender's name as the value.
fn send<Context, Part>(producer: &BaseProducer<Context, Part>, keys: &BTreeSet<Vec<u8>>, name: &str)
where
    Context: ProducerContext<Part, DeliveryOpaque = ()>,
    Part: producer::Partitioner,
{
    for (topic, _) in TOPICS {
        for key in keys {
            let record = BaseRecord::to(topic).key(key).payload(name);
            producer.send(record).map_err(|(error, _)| error).unwrap();
        }
    }
    producer.flush(PATIENCE).unwrap();
}

/// Where the broker has each sender's records, once there are `records` in all.
fn read_back(config: &ClientConfig, records: usize) -> BTreeMap<String, Places> {
    let consumer: BaseConsumer = config.clone().set("group.id", "keys").create().unwrap();
    let mut partitions = TopicPartitionList::new();
    for (topic, count) in TOPICS {
        partitions.add_partition_range(topic, 0, count - 1);
    }
    partitions.set_all_offsets(Offset::Beginning).unwrap();
    consumer.assign(&partitions).unwrap();

    let mut places = BTreeMap::<String, Places>::new();
    wait_for("every record to be read back", || {
        while let Some(record) = consumer.poll(Duration::from_millis(200)) {
            let record = record.map_err(|error| error.to_string())?;
            let sender = record.payload_view::<str>().unwrap().unwrap();
            let key = (record.topic().into(), record.key().unwrap().into());
            let of_sender = places.entry(sender.into()).or_default();
            of_sender.insert(key, record.partition());
        }
        match places.values().map(Places::len).sum::<usize>() {
            read if read == records => Ok(()),
            read => Err(format!("{read} of {records}")),
        }
    });
    places
}
