//! The log that tests read, on standard output.

use std::time::UNIX_EPOCH;

use assignor::Partitions;

pub fn change(action: &str, generation: i32, partitions: &Partitions) {
    let mut text = format!("{action} {generation}");
    for (topic, partition) in partitions.iter() {
        text += &format!(" {topic}:{partition}");
    }
    line(&text);
}

pub fn consumed(topic: &str, partition: i32, offset: i64) {
    line(&format!("consumed {offset} {topic}:{partition}"));
}

fn line(text: &str) {
    let now = UNIX_EPOCH.elapsed().unwrap_or_default();
    println!("{} {text}", now.as_micros());
}
