//! What the tools' values look like, for telling cells apart and rows from other text.

use std::net::IpAddr;

use crate::input::ids::is_kip_848_id;
use crate::member_ids::before_uuid;

pub fn is_number(word: &str) -> bool {
    word.parse::<i64>().is_ok()
}

/// A broker reports an address as `/192.0.2.1`, as `name/192.0.2.1` or, if it is Redpanda, bare.
pub fn is_host(word: &str) -> bool {
    let address = word.rsplit('/').next().unwrap_or(word);
    (word.starts_with('/') && !is_kip_848_id(word)) || address.parse::<IpAddr>().is_ok()
}

/// Whether a broker or a client made this id, and no person put it in the real one's place.
pub fn is_real_member_id(id: &str) -> bool {
    before_uuid(id).is_some() || is_kip_848_id(id)
}

/// Whether `line` starts with a date, and has the brackets or the time and level of a log line.
pub fn is_logged(line: &str) -> bool {
    let line = line.trim_start();
    let is_dated = |text: &str| text.get(..4).is_some_and(is_number) && text[4..].starts_with('-');
    let start = || line.split_whitespace().take(4);
    let has_level = start().any(|word| matches!(word, "DEBUG" | "INFO" | "WARN" | "ERROR"));
    line.strip_prefix('[').is_some_and(is_dated)
        || (is_dated(line) && has_level && start().any(|word| word.contains(':')))
}

/// Gives the words of a line, whatever parts them.
pub fn pieces(line: &str) -> impl Iterator<Item = &str> {
    let parts = |character: char| character.is_whitespace() || ",;|\"".contains(character);
    line.split(parts).filter(|piece| !piece.is_empty())
}

/// Whether a line has the makings of a row, so that to skip it might lose a partition or a member.
pub fn resembles_a_row(line: &str) -> bool {
    let numbers = pieces(line).filter(|piece| is_number(piece)).count();
    let dashes = pieces(line).filter(|piece| *piece == "-").count();
    let has_address =
        pieces(line).any(|piece| piece.starts_with('/') && piece[1..].parse::<IpAddr>().is_ok());
    has_address || (numbers > 0 && (numbers + dashes >= 4 || pieces(line).any(is_real_member_id)))
}
