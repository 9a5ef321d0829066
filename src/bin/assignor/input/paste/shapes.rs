//! What the tools' values look like, for telling cells apart and rows from other text.

use std::net::IpAddr;

use crate::uuid::before_uuid;

pub fn is_number(word: &str) -> bool {
    word.parse::<i64>().is_ok()
}

/// An address as a broker reports it: `/192.0.2.1`, `name/192.0.2.1` or, from Redpanda, bare.
pub fn is_host(word: &str) -> bool {
    let address = word.rsplit('/').next().unwrap_or(word);
    word.starts_with('/') || address.parse::<IpAddr>().is_ok()
}

/// An id that a broker or a client made, as opposed to one that a person put in its place.
pub fn is_real_member_id(id: &str) -> bool {
    before_uuid(id).is_some() || is_kip_848_member_id(id)
}

/// Sixteen bytes in URL-safe base 64, the last character of which holds only two bits.
pub fn is_kip_848_member_id(id: &str) -> bool {
    let is_digit = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
    id.len() == 22
        && id.bytes().all(is_digit)
        && id.ends_with(['A', 'Q', 'g', 'w'])
        && id.bytes().filter(u8::is_ascii_uppercase).count() > 1
        && id.bytes().any(|byte| byte.is_ascii_lowercase())
}

/// A comment, a command or a log line, whatever else it holds.
pub fn is_remark(line: &str) -> bool {
    let is_dated = |text: &str| text.get(..4).is_some_and(is_number) && text[4..].starts_with('-');
    let is_logged = line.strip_prefix('[').is_some_and(is_dated);
    let is_level = |word| matches!(word, "DEBUG" | "INFO" | "WARN" | "ERROR");
    is_logged
        || ["# ", "// ", "$ "]
            .iter()
            .any(|mark| line.starts_with(mark))
        || (is_dated(line) && line.split_whitespace().take(4).any(is_level))
}

/// The words of a line, whatever parts them.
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
