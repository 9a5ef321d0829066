//! An input file, read whole, and the groups in it if it is JSON.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use assignor::history::{History, Look, TopicOffsets};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::{Deserialize, Serialize, de::IgnoredAny};

use super::{Choice, Groups, date::Date, series::Capture, view::View};

/// This is about one and a half million rows of the offsets view.
const MOST_MEBIBYTES: u64 = 256;

/// A message about an input of the wrong kind ends with this.
pub const ACCEPTED: &str = "give the output of `kafka-consumer-groups.sh --describe` or \
    `rpk group describe`, with its header, or a JSON group as `assignor show --format json` writes it";

/// A look with an earlier time counts from a start of its own, and not from the Unix epoch.
const YEAR_2001: Duration = Duration::from_secs(1_000_000_000);

/// This is the stored form of several groups.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GroupList<T> {
    pub groups: Vec<T>,
    /// The groups that could not be read, each with the reason.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub unreadable: BTreeMap<String, String>,
}

pub struct Source {
    /// Messages call the file by this name.
    pub name: String,
    pub text: String,
}

/// Opens the file at `path`, or standard input for `-`, and gives the name that messages call it.
///
/// A byte-order mark picks the encoding. Invalid UTF-8 passes through for the caller to refuse,
/// since a replacement character would change an id or a key.
pub fn open(path: &Path) -> Result<(String, impl Read + use<>)> {
    let (name, bytes): (String, Box<dyn Read>) = if path == Path::new("-") {
        ("standard input".into(), Box::new(io::stdin()))
    } else {
        let name = path.display().to_string();
        let file = File::open(path).with_context(|| format!("cannot read {name}"))?;
        (name, Box::new(file))
    };
    let mut decoder = DecodeReaderBytesBuilder::new();
    Ok((
        name,
        decoder.utf8_passthru(true).strip_bom(true).build(bytes),
    ))
}

impl Source {
    /// Reads the file at `path`, or standard input for `-`.
    pub fn read(path: &Path) -> Result<Self> {
        let (name, reader) = open(path)?;
        let (mut bytes, limit) = (Vec::new(), MOST_MEBIBYTES << 20);
        let length = reader.take(limit + 1).read_to_end(&mut bytes);
        ensure!(
            length.with_context(|| format!("cannot read {name}"))? as u64 <= limit,
            "{name} goes past the limit of {MOST_MEBIBYTES} MiB"
        );
        let text = String::from_utf8(bytes).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let line = valid.split(|byte| *byte == b'\n').count();
            anyhow!("{name}, line {line}: this is not UTF-8 text; save it as UTF-8")
        })?;
        ensure!(!text.trim().is_empty(), "{name} is empty");
        Ok(Self { name, text })
    }

    pub fn is_json(&self) -> bool {
        self.text.trim_start().starts_with('{') || self.name.to_lowercase().ends_with(".json")
    }

    /// Reads the chosen groups of a JSON file.
    pub fn groups(&self, choice: Choice) -> Result<Groups> {
        let mut groups = self.histories()?;
        let chosen = choice.among(&groups.keys().flatten().map(String::as_str).collect())?;
        let histories = chosen.into_iter().filter_map(|name| {
            let history = groups.remove(&name).or_else(|| groups.remove(&None))?;
            let named = history.and_then(|history| {
                history.amend(|state, _| {
                    state.set_name(name.clone());
                    Ok(())
                })
            });
            Some((name, named))
        });
        Ok(histories.collect())
    }

    /// Reads a JSON file as a part of a longer series: its dated looks, or else its latest.
    pub fn captures(&self) -> Result<Vec<Capture>> {
        let (mut captures, mut has_ends) = (Vec::new(), false);
        for (name, history) in self.histories()? {
            let Ok(history) = history else { continue };
            let date = |look: &Look| look.time().filter(|time| *time > YEAR_2001);
            let mut looks = Vec::from_iter(
                history
                    .looks()
                    .iter()
                    .filter(|look| date(look).is_some())
                    .cloned(),
            );
            if looks.is_empty() {
                looks.push(with_known_ends(&history)?);
            }
            has_ends |= looks.iter().any(|look| {
                look.state()
                    .topics()
                    .any(|topic| *look.topic(topic.name()) != TopicOffsets::default())
            });
            captures.extend(looks.into_iter().map(|look| {
                let date = date(&look).map(|time| Date {
                    time,
                    unclear: String::new(),
                });
                let view = View {
                    place: self.name.clone(),
                    has_offsets: true,
                    saved: Some(look),
                    ..View::default()
                };
                Capture {
                    date,
                    groups: [(name.clone(), view)].into(),
                    ..Capture::default()
                }
            }));
        }
        ensure!(
            has_ends,
            "{} has no end offsets, so it is no look of a series, and a JSON group merges with no \
             other file",
            self.name
        );
        Ok(captures)
    }

    fn histories(&self) -> Result<Groups> {
        let file = &self.name;
        let GroupList {
            groups: histories,
            unreadable,
        } = parse(&self.text).with_context(|| file.clone())?;
        ensure!(!histories.is_empty(), "{file} holds no group");
        let is_alone = histories.len() == 1 && unreadable.is_empty();
        let failed = unreadable
            .into_iter()
            .map(|(name, cause)| (Some(name), Err(anyhow!(cause))));
        let mut groups = Groups::from_iter(failed);
        for (number, history) in (1..).zip(histories) {
            let name = history.latest().state().name().map(String::from);
            ensure!(
                is_alone || name.is_some(),
                "{file}: group {number} of the list has no \"group\" key to name it"
            );
            if groups.insert(name.clone(), Ok(history)).is_some() {
                bail!(
                    "{file}: group {:?} is given twice",
                    name.unwrap_or_default()
                );
            }
        }
        Ok(groups)
    }
}

/// Gives the latest look, without the offsets that were made up for a lag or a rate.
fn with_known_ends(history: &History) -> Result<Look> {
    let (state, mut look) = (history.state(), history.latest().clone());
    for (name, count) in state
        .topics()
        .map(|topic| (topic.name(), topic.partition_count()))
    {
        for number in (0..count).filter(|number| state.end_offset(name, *number).is_none()) {
            look.set_offsets(name, number, Default::default())?;
        }
    }
    Ok(look)
}

fn parse(text: &str) -> Result<GroupList<History>> {
    let error = match serde_json::from_str(text) {
        Ok(history) => {
            return Ok(GroupList {
                groups: vec![history],
                unreadable: BTreeMap::new(),
            });
        }
        Err(error) if error.is_syntax() => return Err(syntax_error(text, &error)),
        Err(error) => error,
    };
    match serde_json::from_str::<BTreeMap<String, IgnoredAny>>(text) {
        Ok(keys) if keys.contains_key("topics") => Err(error.into()),
        Ok(keys) if keys.contains_key("groups") => Ok(serde_json::from_str(text)?),
        Err(error) if !error.is_data() => Err(error.into()),
        _ => bail!("this is no JSON group: {error}; {ACCEPTED}"),
    }
}

/// "Expected value" alone does not tell that the trouble is a comment or a code fence.
fn syntax_error(text: &str, error: &serde_json::Error) -> anyhow::Error {
    let line = text.lines().nth(error.line().saturating_sub(1));
    let characters = line.unwrap_or_default().char_indices();
    let rest = characters.skip_while(|(at, letter)| at + letter.len_utf8() < error.column());
    let near: String = rest.map(|(_, letter)| letter).take(20).collect();
    anyhow!("not valid JSON at {near:?}: {error}")
}
