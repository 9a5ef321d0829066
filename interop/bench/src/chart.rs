//! docs/speed.svg: each contender's time on each workload, as marks on a logarithmic axis.

use std::time::Duration;

use crate::race::{Results, Row};
use crate::report::thousands;

const WIDTH: f64 = 820.0;
const LEFT: f64 = 130.0;
const RIGHT: f64 = 700.0;
const TOP: f64 = 100.0;
const ROW_HEIGHT: f64 = 24.0;

/// Ours, then each peer's. Shapes as well as colours tell them apart.
const MARKS: [(&str, &str); 4] = [
    ("#1f83e0", "M-6 0a6 6 0 1 0 12 0a6 6 0 1 0-12 0z"),
    ("#d9820a", "M-4.5-4.5h9v9h-9z"),
    ("#12a07a", "M0-6l6 6-6 6-6-6z"),
    ("#c95fa3", "M0-6l6 10.5h-12z"),
];

/// The chart brings its own background, so it reads on any page, whichever scheme applies.
/// It has no CSS variables, which librsvg draws as black.
const STYLE: &str = "<style>
text{font:13px system-ui,sans-serif;fill:#1f2328}
.title{font-size:16px;font-weight:600}.strong{font-weight:600}.faint{fill:#59636e}
.end{text-anchor:end}.middle{text-anchor:middle}
.paper{fill:#fff}.band{fill:#f4f6f8}.grid{stroke:#d8dee4}
@media (prefers-color-scheme:dark){
text{fill:#e6edf3}.faint{fill:#9ba5b0}.paper{fill:#0d1117}.band{fill:#161b22}.grid{stroke:#30363d}
}
</style>";

pub fn draw(results: &Results) -> String {
    let axis = Axis::spanning(results);
    let bottom = row_top(results.rows.len());
    let height = bottom + 56.0;
    let mut parts = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" role="img">"#
        ),
        "<title>Time for one sticky assignment: assignor and its peers</title>".into(),
        STYLE.into(),
        r#"<rect class="paper" width="100%" height="100%" rx="8"/>"#.into(),
    ];
    parts.extend(heading(results));
    parts.extend((0..results.rows.len()).step_by(4).map(band));
    parts.extend(axis.grid(bottom));
    for (index, row) in results.rows.iter().enumerate() {
        parts.extend(draw_row(results, row, row_top(index), &axis));
    }
    let seconds = results.limit.as_secs();
    let note =
        format!("Logarithmic scale; left is faster. A hollow mark timed out at {seconds} s.");
    parts.push(text(16.0, bottom + 42.0, "faint", &note));
    parts.push("</svg>\n".into());
    parts.join("\n")
}

fn row_top(index: usize) -> f64 {
    TOP + index as f64 * ROW_HEIGHT
}

fn heading(results: &Results) -> Vec<String> {
    let lead = results.mean_lead();
    let title =
        format!("One sticky assignment: {lead} as fast as the fastest peer (geometric mean)");
    let mut parts = vec![
        text(16.0, 30.0, "title", &title),
        text(WIDTH - 16.0, TOP - 26.0, "faint end", "Lead over"),
        text(WIDTH - 16.0, TOP - 10.0, "faint end", "fastest peer"),
    ];
    let contenders = results.race.ours[..1].iter().chain(results.race.peers);
    for (series, contender) in contenders.enumerate() {
        let x = LEFT + 6.0 + series as f64 * 142.0;
        parts.push(mark(series, x, 68.0, true));
        parts.push(text(x + 12.0, 72.5, "", &contender.title()));
    }
    parts
}

/// Shades the two rows of one workload.
fn band(index: usize) -> String {
    let (y, width, height) = (row_top(index), WIDTH - 16.0, 2.0 * ROW_HEIGHT);
    format!(r#"<rect class="band" x="8" y="{y}" width="{width}" height="{height}"/>"#)
}

fn draw_row(results: &Results, row: &Row, top: f64, axis: &Axis) -> Vec<String> {
    let y = top + ROW_HEIGHT / 2.0;
    let lead = results.lead(row).to_string();
    let mut parts = vec![
        text(16.0, y + 4.5, "", &row.name),
        text(WIDTH - 16.0, y + 4.5, "strong end", &lead),
    ];
    let times = [Some(row.ours[0])].into_iter().chain(row.peers.clone());
    for (series, time) in times.enumerate() {
        let x = axis.x(time.unwrap_or(results.limit));
        parts.push(mark(series, x, y, time.is_some()));
    }
    parts
}

fn mark(series: usize, x: f64, y: f64, filled: bool) -> String {
    let (colour, shape) = MARKS[series];
    let fill = if filled { colour } else { "none" };
    format!(
        r#"<path transform="translate({x:.1} {y})" d="{shape}" fill="{fill}" fill-opacity=".85" stroke="{colour}" stroke-width="1.5"/>"#
    )
}

/// `content` is always this program's own wording, which has no markup.
fn text(x: f64, y: f64, class: &str, content: &str) -> String {
    format!(r#"<text x="{x:.1}" y="{y}" class="{class}">{content}</text>"#)
}

/// Runs between two powers of ten of a nanosecond.
struct Axis {
    low: u32,
    high: f64,
}

impl Axis {
    fn spanning(results: &Results) -> Self {
        let times =
            (results.rows.iter()).flat_map(|row| row.ours.iter().chain(row.peers.iter().flatten()));
        let fastest = times.min().unwrap_or(&results.limit);
        Self {
            low: exponent(*fastest) as u32,
            high: exponent(results.limit),
        }
    }

    fn x(&self, time: Duration) -> f64 {
        let low = f64::from(self.low);
        LEFT + (exponent(time) - low) / (self.high - low) * (RIGHT - LEFT)
    }

    fn grid(&self, bottom: f64) -> impl Iterator<Item = String> {
        (self.low..=self.high as u32).flat_map(move |power| {
            let x = self.x(Duration::from_nanos(10_u64.pow(power)));
            let thousand = (power / 3).min(3);
            let unit = ["ns", "µs", "ms", "s"][thousand as usize];
            let label = format!("{} {unit}", thousands(10_usize.pow(power - 3 * thousand)));
            [
                format!(r#"<path class="grid" d="M{x:.1} {TOP}V{bottom}"/>"#),
                text(x, bottom + 18.0, "faint middle", &label),
            ]
        })
    }
}

fn exponent(time: Duration) -> f64 {
    (time.as_nanos() as f64).log10()
}
