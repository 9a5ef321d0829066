//! The bytes that pass between Java and Rust. `Request.java` and `Reply.java` are the other half.
//!
//! Numbers are little-endian. A list, a text or a run of bytes follows its length, and a length of
//! -1 stands for none. Both halves are in one jar, so the format has no version.

use std::fmt::Display;

use assignor::Partitions;

/// Stands for "no member" and for absent bytes.
pub const NONE: u32 = u32::MAX;

/// The part of a request that is yet to be read.
pub struct Request<'a>(&'a [u8]);

impl<'a> Request<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    fn take(&mut self, length: usize) -> &'a [u8] {
        let taken = self.0.split_off(..length);
        taken.expect("the request ends too soon")
    }

    fn array<const N: usize>(&mut self) -> [u8; N] {
        self.take(N).try_into().expect("it has this length")
    }

    pub fn number(&mut self) -> u32 {
        u32::from_le_bytes(self.array())
    }

    pub fn signed(&mut self) -> i32 {
        i32::from_le_bytes(self.array())
    }

    pub fn long(&mut self) -> i64 {
        i64::from_le_bytes(self.array())
    }

    pub fn numbers(&mut self) -> impl ExactSizeIterator<Item = u32> + use<'a> {
        let count = self.number() as usize;
        let (numbers, _) = self.take(4 * count).as_chunks();
        numbers.iter().map(|&bytes| u32::from_le_bytes(bytes))
    }

    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.number();
        (length != NONE).then(|| self.take(length as usize))
    }

    pub fn text(&mut self) -> &'a str {
        str::from_utf8(self.bytes().unwrap_or_default()).expect("Java writes UTF-8")
    }

    pub fn partitions(&mut self) -> Partitions {
        Partitions::from_iter((0..self.number()).map(|_| (self.text(), self.signed())))
    }
}

/// A reply in the making. It starts with its own length, and then the reason for a refusal or none.
pub struct Reply(Vec<u8>);

impl Reply {
    pub fn new() -> Self {
        Self::starting_with(None)
    }

    pub fn refusal(reason: impl Display) -> Vec<u8> {
        Self::starting_with(Some(reason.to_string().as_bytes())).finish()
    }

    fn starting_with(refusal: Option<&[u8]>) -> Self {
        let mut reply = Self(vec![0; 4]);
        reply.bytes(refusal);
        reply
    }

    pub fn number(&mut self, number: u32) {
        self.0.extend(number.to_le_bytes());
    }

    pub fn long(&mut self, number: u64) {
        self.0.extend(number.to_le_bytes());
    }

    pub fn numbers(&mut self, numbers: impl ExactSizeIterator<Item = u32>) {
        self.number(numbers.len() as u32);
        let start = self.0.len();
        self.0.resize(start + 4 * numbers.len(), 0);
        for (place, number) in self.0[start..].as_chunks_mut().0.iter_mut().zip(numbers) {
            *place = number.to_le_bytes();
        }
    }

    pub fn bytes(&mut self, bytes: Option<&[u8]>) {
        self.number(bytes.map_or(NONE, |bytes| bytes.len() as u32));
        self.0.extend_from_slice(bytes.unwrap_or_default());
    }

    pub fn finish(mut self) -> Vec<u8> {
        let length = self.0.len() as u32 - 4;
        self.0[..4].copy_from_slice(&length.to_le_bytes());
        self.0
    }
}
