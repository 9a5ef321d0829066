//! The chart of total lag, under the timeline and on the same axis.

use assignor::churn::Timeline;
use maud::{Markup, html};

use super::axis::{Axis, GUTTER, Panel};
use crate::numbers::whole;

const TOP: f64 = 12.0;
const BOTTOM: f64 = 72.0;
const HEIGHT: f64 = BOTTOM + 20.0;

/// The top of the scale that all strategies share.
pub fn highest(runs: &[Vec<Timeline>]) -> f64 {
    let points = runs.iter().flatten().flat_map(|timeline| &timeline.lag);
    points.map(|(_, lag)| *lag).fold(1.0, f64::max)
}

pub fn chart(run: &[Timeline], axis: &Axis, highest: f64) -> Markup {
    let content = html! {
        text.label x=(GUTTER - 6.0) y=(TOP + 4.0) { (whole(highest)) }
        text.label x=(GUTTER - 6.0) y=((TOP + BOTTOM) / 2.0 + 4.0) { "lag, in records" }
        text.label x=(GUTTER - 6.0) y=(BOTTOM + 3.0) { "0" }
        @for (timeline, panel) in run.iter().zip(&axis.panels).filter(|(timeline, _)| !timeline.lag.is_empty()) {
            path.grid d={ "M" (panel.left) " " (TOP) "H" (panel.right) } {}
            path.lag d=(area(timeline, panel, highest)) {}
        }
        (axis.clocks(BOTTOM))
    };
    axis.svg(HEIGHT, "Total lag over time", content)
}

/// The curve up to the panel's right edge, where it is cut or to which it is continued.
fn visible(timeline: &Timeline, panel: &Panel) -> Vec<(f64, f64)> {
    let mut points: Vec<_> = timeline
        .lag
        .iter()
        .map(|(at, lag)| (at.as_secs_f64(), *lag))
        .collect();
    let inside = points.partition_point(|(at, _)| *at < panel.seconds);
    points.truncate(inside + 1);
    let at_edge = match points[..] {
        [.., (before, from), (after, to)] if after > before => {
            from + (to - from) * (panel.seconds - before) / (after - before)
        }
        _ => points.last().map_or(0.0, |(_, lag)| *lag),
    };
    points.truncate(inside);
    points.push((panel.seconds, at_edge.max(0.0)));
    points
}

fn area(timeline: &Timeline, panel: &Panel, highest: f64) -> String {
    let points = visible(timeline, panel);
    let y = |lag: f64| BOTTOM - (BOTTOM - TOP) * (lag / highest).min(1.0);
    let corners = points
        .iter()
        .map(|&(at, lag)| format!("L{:.1} {:.1}", panel.x(at), y(lag)));
    let mut corners: Vec<String> = corners.collect();
    corners.dedup();
    format!(
        "M{} {BOTTOM}V{:.1}{}V{BOTTOM}",
        panel.left,
        y(points[0].1),
        corners.concat()
    )
}
