//! The time axis: a panel for each event, side by side.

use assignor::churn::{Event, Timeline};
use maud::{Markup, html};

use crate::output::safe;

/// Room on the left for the rows' labels.
pub const GUTTER: f64 = 140.0;
const USUAL_WIDTH: f64 = 960.0;
const NARROWEST_PANEL: f64 = 110.0;
const GAP: f64 = 14.0;
/// The strip at the left of a panel that shows the state before the event.
const LEAD_IN: f64 = 12.0;
const CHARACTER_WIDTH: f64 = 6.8;
const TICK_SPACING: f64 = 55.0;
/// Lengths in seconds at which a clock is marked.
const TICKS: [f64; 15] = [
    0.5, 1.0, 2.0, 5.0, 10.0, 30.0, 60.0, 120.0, 300.0, 600.0, 1800.0, 3600.0, 7200.0, 21600.0,
    86400.0,
];

pub struct Panel {
    title: String,
    pub left: f64,
    pub right: f64,
    /// The time at the right edge.
    pub seconds: f64,
}

impl Panel {
    pub fn x(&self, seconds: f64) -> f64 {
        let zero = self.left + LEAD_IN;
        zero + (self.right - zero) * (seconds / self.seconds).min(1.0)
    }

    fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let least = self.seconds * TICK_SPACING / (self.right - self.left);
        let whole_days = (least / 86400.0).ceil() * 86400.0;
        let step = TICKS
            .into_iter()
            .find(|&step| step >= least)
            .unwrap_or(whole_days);
        let (unit, length) = match step {
            ..60.0 => ("s", 1.0),
            ..3600.0 => ("min", 60.0),
            _ => ("h", 3600.0),
        };
        let times = (0..).map(move |count| f64::from(count) * step);
        let ticks = times.map(move |time| (self.x(time), format!("{}{unit}", time / length)));
        ticks.take_while(|(x, _)| *x < self.right - LEAD_IN)
    }
}

pub struct Axis {
    pub panels: Vec<Panel>,
    width: f64,
}

impl Axis {
    /// Widths go by the square root of the time shown, so that a join stays visible beside a rollout.
    pub fn new(runs: &[Vec<Timeline>], title: impl Fn(&Event) -> String) -> Self {
        let events = runs.first().map_or(&[][..], Vec::as_slice);
        let longest = |place: usize| {
            runs.iter()
                .map(|run| seconds_shown(&run[place]))
                .fold(1.0, f64::max)
        };
        let lengths: Vec<f64> = (0..events.len()).map(longest).collect();
        let spare = (USUAL_WIDTH - (NARROWEST_PANEL + GAP) * events.len() as f64).max(0.0);
        let weight: f64 = lengths.iter().map(|seconds| seconds.sqrt()).sum();
        let mut width = GUTTER;
        let panels = events.iter().zip(lengths).map(|(timeline, seconds)| {
            let left = width;
            let right = (left + NARROWEST_PANEL + spare * seconds.sqrt() / weight).round();
            width = right + GAP;
            Panel {
                title: title(&timeline.event),
                left,
                right,
                seconds,
            }
        });
        let panels = panels.collect();
        Self { panels, width }
    }

    /// A drawing as wide as the axis.
    pub fn svg(&self, height: f64, label: &str, content: Markup) -> Markup {
        html! {
            svg width=(self.width) height=(height) role="img" aria-label=(label) { (content) }
        }
    }

    pub fn titles(&self, y: f64) -> Markup {
        html! {
            @for panel in &self.panels {
                @let room = (panel.right - panel.left) / CHARACTER_WIDTH;
                text.event x=(panel.left) y=(y) { (fitted(&panel.title, room as usize)) }
            }
        }
    }

    /// The clocks, hanging from `y`.
    pub fn clocks(&self, y: f64) -> Markup {
        html! {
            @for panel in &self.panels {
                path.rule d={ "M" (panel.left) " " (y) "H" (panel.right) } {}
                @for (x, label) in panel.ticks() {
                    path.rule d={ "M" (x.round()) " " (y) "v4" } {}
                    text.tick x=(x.round()) y=(y + 15.0) { (label) }
                }
            }
        }
    }
}

/// The event, a little of the calm after it, and some of the time that the lag takes to drain.
fn seconds_shown(timeline: &Timeline) -> f64 {
    let settled = timeline.duration.as_secs_f64();
    let drained = timeline.lag.last().map_or(0.0, |(at, _)| at.as_secs_f64());
    drained.clamp(settled * 1.1, settled * 1.6)
}

/// `text` made safe, and cut in the middle to at most `width` characters.
pub fn fitted(text: &str, width: usize) -> String {
    let characters: Vec<char> = safe(text).chars().collect();
    if characters.len() <= width {
        return characters.into_iter().collect();
    }
    let (start, end) = (
        &characters[..(width - 1) / 2],
        &characters[characters.len() - width / 2..],
    );
    start.iter().chain(&['…']).chain(end).collect()
}
