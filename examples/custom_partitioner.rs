//! A custom partitioner: records without a key go to the last partition, and keys are hashed over
//! the others.
//!
//! Run it with `cargo run --example custom_partitioner`.

use assignor::partitioner::{Partitioner, PartitionerError, Preset, Record};

struct KeylessLast;

impl Partitioner for KeylessLast {
    fn choose(&self, record: &Record<'_>) -> Result<i32, PartitionerError> {
        let last = record.partition_count() - 1;
        // A topic with one partition has no others, so there the keys share it.
        let others = last.max(1);
        let hashed = Preset::Java.partition_for_key(record.key(), others)?;
        Ok(hashed.unwrap_or(last))
    }
}

fn main() -> Result<(), PartitionerError> {
    let record = Record::new("orders", 8)?;
    for key in ["order-1", "order-2", "order-3", ""] {
        let partition = KeylessLast.partition(&record.with_key(key.as_bytes()))?;
        println!("key {key:?} goes to partition {partition}");
    }
    let partition = KeylessLast.partition(&record)?;
    println!("no key goes to partition {partition}");
    Ok(())
}

#[test]
fn only_records_without_a_key_reach_the_last_partition() -> Result<(), PartitionerError> {
    let record = Record::new("orders", 8)?;
    assert_eq!(KeylessLast.partition(&record)?, 7);
    for number in 0..1000_u32 {
        assert!(KeylessLast.partition(&record.with_key(&number.to_be_bytes()))? < 7);
    }
    let lone = Record::new("orders", 1)?;
    assert_eq!(KeylessLast.partition(&lone)?, 0);
    assert_eq!(KeylessLast.partition(&lone.with_key(b"order-1"))?, 0);
    Ok(())
}
