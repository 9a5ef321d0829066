//! What passes between Java and Rust. `Request.java` and `Reply.java` are the other half.
//!
//! A message is an array of 32-bit numbers and one of bytes, so that each side copies lists of
//! numbers whole. The numbers have the length of each list, text or run of bytes, and a length of
//! -1 stands for none. Both halves are in one jar, so the format has no version.

use std::fmt::Display;

use assignor::Partitions;

/// Stands for "no member" and for absent bytes.
pub const NONE: u32 = u32::MAX;

#[derive(Default)]
pub struct Message {
    pub numbers: Vec<u32>,
    pub bytes: Vec<u8>,
}

/// The part of a request that is yet to be read.
pub struct Request<'a> {
    numbers: &'a [u32],
    bytes: &'a [u8],
}

fn take<'a, T>(items: &mut &'a [T], count: u32) -> &'a [T] {
    let taken = items.split_off(..count as usize);
    taken.expect("the request ends too soon")
}

impl<'a> Request<'a> {
    pub fn new(Message { numbers, bytes }: &'a Message) -> Self {
        Self { numbers, bytes }
    }

    pub fn number(&mut self) -> u32 {
        take(&mut self.numbers, 1)[0]
    }

    pub fn signed(&mut self) -> i32 {
        self.number() as i32
    }

    pub fn long(&mut self) -> i64 {
        i64::from(self.number()) | i64::from(self.number()) << 32
    }

    pub fn numbers(&mut self) -> impl ExactSizeIterator<Item = u32> + use<'a> {
        let count = self.number();
        take(&mut self.numbers, count).iter().copied()
    }

    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.number();
        (length != NONE).then(|| take(&mut self.bytes, length))
    }

    pub fn text(&mut self) -> &'a str {
        str::from_utf8(self.bytes().unwrap_or_default()).expect("Java writes UTF-8")
    }

    pub fn partitions(&mut self) -> Partitions {
        Partitions::from_iter((0..self.number()).map(|_| (self.text(), self.signed())))
    }
}

/// A reply starts with how many numbers it has, and the address and length of its bytes. Then
/// comes the reason for a refusal, or none.
pub struct Reply(Message);

impl Reply {
    pub fn new() -> Self {
        Self::starting_with(None)
    }

    pub fn refusal(reason: impl Display) -> Message {
        Self::starting_with(Some(reason.to_string().as_bytes())).finish()
    }

    fn starting_with(refusal: Option<&[u8]>) -> Self {
        let mut reply = Self(Message::default());
        reply.0.numbers.extend([0; 3]);
        reply.bytes(refusal);
        reply
    }

    /// Makes room for this many more numbers.
    pub fn reserve(&mut self, count: usize) {
        self.0.numbers.reserve_exact(count);
    }

    pub fn number(&mut self, number: u32) {
        self.0.numbers.push(number);
    }

    pub fn long(&mut self, number: u64) {
        (self.0.numbers).extend([number as u32, (number >> 32) as u32]);
    }

    pub fn numbers(&mut self, numbers: &[u32]) {
        self.number(numbers.len() as u32);
        self.0.numbers.extend_from_slice(numbers);
    }

    pub fn bytes(&mut self, bytes: Option<&[u8]>) {
        self.number(bytes.map_or(NONE, |bytes| bytes.len() as u32));
        self.0.bytes.extend_from_slice(bytes.unwrap_or_default());
    }

    pub fn finish(mut self) -> Message {
        let Message { numbers, bytes } = &mut self.0;
        let header = [numbers.len(), bytes.as_ptr().addr(), bytes.len()];
        numbers[..3].copy_from_slice(&header.map(|number| number as u32));
        self.0
    }
}
