//! Reading a log that another process is still writing.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

/// Gives each line of a growing file once, and only when it is complete.
pub(crate) struct Tail {
    file: File,
    unfinished: Vec<u8>,
}

impl Tail {
    pub(crate) fn open(path: &Path) -> Tail {
        Tail {
            file: File::open(path).expect("a log file"),
            unfinished: Vec::new(),
        }
    }

    pub(crate) fn new_lines(&mut self) -> String {
        let bytes = &mut self.unfinished;
        self.file.read_to_end(bytes).expect("a readable log");
        let newline = bytes.iter().rposition(|&byte| byte == b'\n');
        let complete = bytes.drain(..newline.map_or(0, |index| index + 1));
        String::from_utf8_lossy(complete.as_slice()).into_owned()
    }
}

/// The end of a log, for a failure's message.
pub(crate) fn last_lines(path: &Path) -> String {
    let text = fs::read_to_string(path).unwrap_or_default();
    let lines: Vec<&str> = text.lines().collect();
    lines[lines.len().saturating_sub(40)..].join("\n")
}
