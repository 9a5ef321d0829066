//! Writes one group's events as lines of text or JSON, and keeps its metrics.

use std::collections::HashMap;
use std::sync::mpsc::Sender;
use std::time::{SystemTime, UNIX_EPOCH};

use metrics::{counter, describe_counter, describe_gauge, gauge};

use super::event::Event;
use crate::output::{Format, safe};

const EVENTS: &str = "assignor_balance_events_total";
const STEERING: &str = "assignor_balance_steering";
const LAST_LOOK: &str = "assignor_balance_last_look_timestamp_seconds";

pub fn describe_metrics() {
    describe_counter!(EVENTS, "Lines in the log, by their event");
    describe_gauge!(
        STEERING,
        "1 while the balancer decides the group's assignment"
    );
    describe_gauge!(LAST_LOOK, "When the group's offsets were last read");
}

pub struct Log<'a> {
    group: &'a str,
    format: Format,
    /// Another thread writes the lines, so that a slow reader of the log holds up no group.
    lines: Sender<String>,
    /// The last event of each kind that tells of a state, since the state last changed.
    said: HashMap<&'static str, Event>,
}

impl<'a> Log<'a> {
    pub fn new(group: &'a str, format: Format, lines: Sender<String>) -> Self {
        Self {
            group,
            format,
            lines,
            said: HashMap::new(),
        }
    }

    pub fn tell(&mut self, event: Event) {
        let kind = event.kind();
        if self.said.get(kind) == Some(&event) {
            return;
        }
        counter!(EVENTS, "group" => self.group.to_owned(), "event" => kind).increment(1);
        let time = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
        let (group, text) = (safe(self.group), event.to_string());
        // The receiver outlives every group.
        let _ = self.lines.send(match self.format {
            Format::Table => format!("{time} {group}: {}", safe(&text)),
            Format::Json => {
                serde_json::json!({"time": time, "group": group, "event": kind, "text": safe(&text)}).to_string()
            }
        });
        match event {
            Event::Moving(_)
            | Event::TakingOver { .. }
            | Event::Unowned(_)
            | Event::Assigned { .. }
            | Event::Left(_)
            | Event::Dropped
            | Event::Steering => return self.said.clear(),
            Event::CanSteer { .. } => self
                .said
                .retain(|_, said| !matches!(said, Event::CannotSteer(_))),
            Event::CannotSteer(_) => self
                .said
                .retain(|_, said| !matches!(said, Event::CanSteer { .. })),
            _ => {}
        }
        self.said.insert(kind, event);
    }

    pub fn set_steering(&self, is_steering: bool) {
        gauge!(STEERING, "group" => self.group.to_owned()).set(u8::from(is_steering));
    }

    pub fn has_looked(&mut self) {
        self.said
            .retain(|_, said| !matches!(said, Event::Trouble(_)));
        gauge!(LAST_LOOK, "group" => self.group.to_owned())
            .set(UNIX_EPOCH.elapsed().unwrap_or_default());
    }
}
