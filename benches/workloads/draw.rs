//! Seeded numbers, names and racks.

use fastrand::Rng;

/// A number from `start` up to but excluding `end`, the same on 32-bit and 64-bit platforms.
pub fn draw(rng: &mut Rng, start: usize, end: usize) -> usize {
    rng.u64(start as u64..end as u64) as usize
}

/// An id as a broker makes it for a Java consumer: the client id, then a random UUID.
pub fn member_id(rng: &mut Rng) -> String {
    format!(
        "consumer-order-fulfilment-service-1-{:08x}-{:04x}-4{:03x}-{:04x}-{:012x}",
        rng.u32(..),
        rng.u16(..),
        rng.u16(..0x1000),
        rng.u16(0x8000..0xc000),
        rng.u64(..1 << 48),
    )
}

/// The name of the topic with this number. Names do not sort in the order of their numbers.
pub fn topic_name(number: usize) -> String {
    const DOMAINS: [&str; 5] = ["orders", "payments", "inventory", "shipping", "customers"];
    format!("prod.{}.events-{number}", DOMAINS[number % DOMAINS.len()])
}

/// `count` different racks out of `racks`, named like availability zones.
pub fn draw_racks(rng: &mut Rng, count: usize, racks: usize) -> Vec<String> {
    let name = |rack| {
        format!(
            "us-east-{}{}",
            1 + rack / 26,
            char::from(b'a' + (rack % 26) as u8)
        )
    };
    distinct(rng, count, racks).into_iter().map(name).collect()
}

/// `count` different numbers below `end`, in random order.
pub fn distinct(rng: &mut Rng, count: usize, end: usize) -> Vec<usize> {
    let mut numbers: Vec<_> = (0..end).collect();
    for index in 0..count {
        numbers.swap(index, draw(rng, index, end));
    }
    numbers.truncate(count);
    numbers
}
