//! Member ids: what their form tells, short forms to print, and finding the one that a user means.
//!
//! Real ids are a client id and a UUID, 70 characters or so. Every short form printed here is
//! accepted back by [`find_member`].

use std::collections::HashMap;

use anyhow::{Result, bail};
use assignor::Member;

use crate::output::some_of;

/// This stands for the part of an id that was left out.
const GAP: char = '…';
/// Ids up to this many characters are printed whole.
const WIDTH: usize = 36;
const UUID_LENGTH: usize = 36;
/// A short form keeps the first block of a UUID.
const UUID_KEPT: usize = 8;

/// A short form for each of a group's ids, no two alike.
pub struct ShortIds(HashMap<String, String>);

impl ShortIds {
    /// Shortens `ids`, which may repeat. Those whose short forms would be equal stay whole.
    pub fn new<'a>(ids: impl IntoIterator<Item = &'a str>) -> Self {
        let mut short: HashMap<String, String> = ids
            .into_iter()
            .map(|id| (id.to_owned(), shorten(id)))
            .collect();
        let mut uses = HashMap::<String, usize>::new();
        for form in short.values() {
            *uses.entry(form.clone()).or_default() += 1;
        }
        short.retain(|_, form| uses[form] == 1);
        Self(short)
    }

    /// The short form of `id`, or `id` itself if it has none.
    pub fn get<'a>(&'a self, id: &'a str) -> &'a str {
        self.0.get(id).map_or(id, String::as_str)
    }
}

/// Gives what comes before the UUID with which a broker ends a member id, if `id` has one.
pub fn before_uuid(id: &str) -> Option<&str> {
    let (start, uuid) = id.split_at_checked(id.len().checked_sub(UUID_LENGTH)?)?;
    let fits = |(place, byte): (usize, u8)| match place {
        8 | 13 | 18 | 23 => byte == b'-',
        _ => byte.is_ascii_hexdigit(),
    };
    uuid.bytes().enumerate().all(fits).then_some(start)
}

/// Gives the start of an id that a broker made for a classic member: its instance id if it is
/// static, and otherwise its client id.
pub fn id_prefix(id: &str) -> Option<&str> {
    before_uuid(id)?.strip_suffix('-')
}

/// Whether `id` is sixteen bytes in base 64, as a KIP-848 member's is. Java's alphabet is the
/// URL-safe one, librdkafka's is the standard one, and franz-go adds padding.
pub fn is_kip_848_id(id: &str) -> bool {
    let id = id.strip_suffix("==").unwrap_or(id);
    let is_digit = |byte: u8| byte.is_ascii_alphanumeric() || b"-_+/".contains(&byte);
    id.len() == 22
        && id.bytes().all(is_digit)
        // The last digit holds only two bits.
        && id.ends_with(['A', 'Q', 'g', 'w'])
        && id.bytes().filter(u8::is_ascii_uppercase).count() > 1
        && id.bytes().any(|byte| byte.is_ascii_lowercase())
}

/// Whether `id` belongs to a thread of Kafka Streams.
pub fn is_streams_id(id: &str) -> bool {
    id_prefix(id).is_some_and(|it| it.contains("-StreamThread-") && it.ends_with("-consumer"))
}

/// Whether a member with no known instance id seems to have one all the same.
pub fn looks_static(member: &Member) -> bool {
    let names = id_prefix(member.id()).zip(member.client_id());
    member.instance_id().is_none() && names.is_some_and(|(prefix, client)| prefix != client)
}

fn shorten(id: &str) -> String {
    if id.chars().count() <= WIDTH {
        return id.to_owned();
    }
    let cut = match before_uuid(id) {
        Some(client) => format!("{}{GAP}", &id[..client.len() + UUID_KEPT]),
        None => id.to_owned(),
    };
    let characters: Vec<char> = cut.chars().collect();
    if characters.len() <= WIDTH {
        return cut;
    }
    let tail = WIDTH / 2;
    let start = &characters[..WIDTH - tail - 1];
    let end = &characters[characters.len() - tail..];
    start.iter().chain(&[GAP]).chain(end).collect()
}

/// The id that is `wanted`, or else the only one that contains it.
pub fn find_member<'a>(ids: impl IntoIterator<Item = &'a str>, wanted: &str) -> Result<&'a str> {
    let ids: Vec<&str> = ids.into_iter().collect();
    if let Some(id) = ids.iter().find(|id| **id == wanted) {
        return Ok(id);
    }
    let short = ShortIds::new(ids.iter().copied());
    if let Some(id) = ids.iter().find(|id| short.get(id) == wanted) {
        return Ok(id);
    }
    let list = |ids: &[&str]| some_of(ids.iter().map(|id| short.get(id)));
    let part = wanted.trim_matches(GAP);
    let fitting: Vec<&str> = ids.iter().copied().filter(|id| id.contains(part)).collect();
    match fitting[..] {
        _ if ids.is_empty() => bail!("there is no member {wanted:?}: the group is empty"),
        [id] => Ok(id),
        [] => bail!(
            "there is no member {wanted:?}; the members are {}",
            list(&ids)
        ),
        _ => bail!("{wanted:?} fits more than one member: {}", list(&fitting)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const IDS: [&str; 5] = [
        "C1",
        "C10",
        "consumer-billing-1-6b4cb242-4a23-4596-a217-beaddbc496cb",
        "consumer-billing-1-92276658-1e27-41c0-8a6a-63ec24ede6a4",
        "shipper@pod-a (github.com/segmentio/kafka-go)-2a3af4d4-6b0a-48e8-830e-07bc1e398f10",
    ];

    #[test]
    fn short_forms_lead_back_to_their_members() {
        let short = ShortIds::new(IDS);
        assert_eq!(short.get(IDS[2]), "consumer-billing-1-6b4cb242…");
        assert_eq!(short.get(IDS[4]), "shipper@pod-a (gi…afka-go)-2a3af4d4…");
        for id in IDS {
            assert_eq!(find_member(IDS, short.get(id)).unwrap(), id);
        }
    }

    #[test]
    fn ids_that_would_look_alike_stay_whole() {
        let twin = "consumer-billing-1-6b4cb242-0000-4596-a217-beaddbc496cb";
        assert_eq!(ShortIds::new([IDS[2], twin]).get(twin), twin);
    }

    #[test]
    fn a_part_must_fit_one_member() {
        assert_eq!(find_member(IDS, "de6a4").unwrap(), IDS[3]);
        let error = |wanted| find_member(IDS, wanted).unwrap_err().to_string();
        assert!(error("billing").starts_with("\"billing\" fits more than one member: consumer-"));
        assert!(error("C7").starts_with("there is no member \"C7\"; the members are C1, C10, "));
    }
}
