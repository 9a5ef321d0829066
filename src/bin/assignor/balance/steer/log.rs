//! Writes one group's events as lines of text or JSON, and keeps its metrics.

use std::collections::HashMap;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use metrics::{counter, describe_counter, describe_gauge, gauge};

use super::event::Event;
use crate::output::{Format, safe};

const EVENTS: &str = "assignor_balance_events_total";
const STEERING: &str = "assignor_balance_steering";
const LAST_LOOK: &str = "assignor_balance_last_look_timestamp_seconds";

/// An outage fails a request every second, each time in other words, so it gets a line this often.
const TROUBLE_EVERY: Duration = Duration::from_secs(30);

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
    last_trouble: Option<Instant>,
}

impl<'a> Log<'a> {
    pub fn new(group: &'a str, format: Format, lines: Sender<String>) -> Self {
        Self {
            group,
            format,
            lines,
            said: HashMap::new(),
            last_trouble: None,
        }
    }

    pub fn tell(&mut self, event: Event) {
        let kind = event.kind();
        let is_known = match event {
            Event::Trouble(_) => self
                .last_trouble
                .is_some_and(|at| at.elapsed() < TROUBLE_EVERY),
            _ => self.said.get(kind) == Some(&event),
        };
        if is_known {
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
            Event::Trouble(_) => return self.last_trouble = Some(Instant::now()),
            _ => {}
        }
        self.said.insert(kind, event);
    }

    pub fn set_steering(&self, is_steering: bool) {
        gauge!(STEERING, "group" => self.group.to_owned()).set(u8::from(is_steering));
    }

    pub fn has_looked(&self) {
        gauge!(LAST_LOOK, "group" => self.group.to_owned())
            .set(UNIX_EPOCH.elapsed().unwrap_or_default());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outage_does_not_flood_the_log() {
        let (lines, written) = std::sync::mpsc::channel();
        let mut log = Log::new("billing", Format::Table, lines);
        let mut fail_often = |last_trouble| {
            log.last_trouble = last_trouble;
            for attempt in 1..=20 {
                log.tell(Event::Trouble(format!("attempt {attempt} failed")));
            }
            written.try_iter().count()
        };
        assert_eq!(fail_often(None), 1);
        assert_eq!(fail_often(Instant::now().checked_sub(TROUBLE_EVERY)), 1);
    }
}
