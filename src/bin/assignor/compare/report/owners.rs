//! The timeline of who reads each partition, and when nobody does.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use assignor::churn::{Timeline, Track};
use indexmap::IndexMap;
use maud::{Markup, html};

use super::axis::{Axis, GUTTER, Panel, fitted};
use crate::output::safe;

/// With more rows than this they are too thin to label, and are grouped by their first owner.
pub const MOST_LABELLED_ROWS: usize = 32;
const MOST_IN_LEGEND: usize = 32;
const ROW_HEIGHT: f64 = 12.0;
const GROUPED_HEIGHT: f64 = 240.0;
const TOP: f64 = 28.0;
const LABEL_HEIGHT: f64 = 9.0;
const LABEL_CHARACTERS: usize = 21;

/// A colour and a short name for each member that reads anything, in the order of the legend.
pub struct Palette(IndexMap<String, (String, String)>);

impl Palette {
    pub fn new(runs: &[Vec<Timeline>], short: impl Fn(&str) -> String) -> Self {
        let tracks = runs.iter().flatten().flat_map(|timeline| &timeline.tracks);
        let readers = tracks.flat_map(Track::readers);
        let names: BTreeSet<_> = readers.filter_map(|(_, name)| name.map(natural)).collect();
        let entries = names.into_iter().enumerate().map(|(place, (.., name))| {
            let short = safe(&short(name)).into_owned();
            (name.to_owned(), (colour(place), short))
        });
        Self(entries.collect())
    }

    pub fn legend(&self) -> Markup {
        html! {
            p.legend {
                span { i.paused {} "paused" }
                @for (colour, name) in self.0.values().take(MOST_IN_LEGEND) {
                    span { i style={ "background:" (colour) } {} (name) }
                }
                @if self.0.len() > MOST_IN_LEGEND {
                    span { "and " (self.0.len() - MOST_IN_LEGEND) " more: point at a row for its member" }
                }
            }
        }
    }
}

/// Pale colours, since red and dark are kept for pauses. Past the chosen few, they go from yellow
/// to violet, far apart for neighbours.
fn colour(place: usize) -> String {
    const CHOSEN: [&str; 10] = [
        "#8fbcf0", "#9fdcae", "#f8d77e", "#c5aef0", "#c9d1db", "#7fd6dc", "#f3c1e3", "#cfe58a",
        "#d9bf9f", "#9c9fe8",
    ];
    if let Some(colour) = CHOSEN.get(place) {
        return (*colour).to_owned();
    }
    let hue = 45 + place * 149 % 251;
    format!("hsl({hue} 60% {}%)", [76, 85, 68][place % 3])
}

/// Sorts C2 before C10, and leaves ids that are no such names in their order.
fn natural(name: &str) -> (&str, usize, &str) {
    let stem = name.trim_end_matches(|character: char| character.is_ascii_digit());
    (stem, name.len(), name)
}

/// Rectangles of one colour, in hundredths of a pixel across and in rows down. One that continues
/// the one above joins it, which keeps a page of many partitions small.
#[derive(Default)]
struct Shape(BTreeMap<(i64, i64), Vec<(usize, usize)>>);

impl Shape {
    fn add(&mut self, from: f64, to: f64, row: usize) {
        let edges = ((from * 100.0).round() as i64, (to * 100.0).round() as i64);
        if edges.0 == edges.1 {
            return;
        }
        let column = self.0.entry(edges).or_default();
        match column.last_mut() {
            Some((top, rows)) if *top + *rows == row => *rows += 1,
            _ => column.push((row, 1)),
        }
    }

    fn path(&self) -> String {
        let mut path = String::new();
        for (&(left, right), column) in &self.0 {
            for (top, rows) in column {
                let _ = write!(path, "M{left} {top}H{right}v{rows}H{left}");
            }
        }
        path
    }
}

#[derive(Default)]
struct Shapes<'a> {
    members: BTreeMap<&'a str, Shape>,
    pauses: Shape,
}

impl<'a> Shapes<'a> {
    /// A member's colour runs on under a pause until another member takes over.
    fn add(&mut self, track: &'a Track, row: usize, panel: &Panel) {
        let mut changes: Vec<_> = track
            .readers()
            .map(|(at, name)| (panel.x(at.as_secs_f64()), name))
            .collect();
        if let Some((x, Some(_))) = changes.first_mut() {
            *x = panel.left;
        }
        for (from, to, _) in spans(&changes, panel).filter(|(.., name)| name.is_none()) {
            self.pauses.add(from, to, row);
        }
        changes.retain(|(_, name)| name.is_some());
        changes.dedup_by_key(|(_, name)| *name);
        for (from, to, name) in spans(&changes, panel) {
            self.members
                .entry(name.unwrap_or_default())
                .or_default()
                .add(from, to, row);
        }
    }
}

fn spans<T: Copy>(changes: &[(f64, T)], panel: &Panel) -> impl Iterator<Item = (f64, f64, T)> {
    let ends = changes.iter().skip(1).map(|(x, _)| *x).chain([panel.right]);
    changes
        .iter()
        .zip(ends)
        .map(|(&(from, value), to)| (from, to, value))
}

fn first_owner(track: &Track) -> Option<&str> {
    track.readers().next()?.1
}

pub fn chart(run: &[Timeline], axis: &Axis, palette: &Palette) -> Markup {
    let tracks = run.first().map_or(&[][..], |timeline| &timeline.tracks);
    let is_grouped = tracks.len() > MOST_LABELLED_ROWS;
    let mut order: Vec<usize> = (0..tracks.len()).collect();
    let mut row_height = ROW_HEIGHT;
    if is_grouped {
        order.sort_by_key(|&place| first_owner(&tracks[place]).map(natural));
        // Whole pixels, or the colours of neighbouring rows would blend to grey.
        row_height = (GROUPED_HEIGHT / tracks.len() as f64).ceil();
    }
    let mut shapes = Shapes::default();
    for (timeline, panel) in run.iter().zip(&axis.panels) {
        for (row, &place) in order.iter().enumerate() {
            shapes.add(&timeline.tracks[place], row, panel);
        }
    }
    let label = |&place: &usize| match (&tracks[place], is_grouped) {
        (track, true) => first_owner(track).map_or(String::new(), |name| palette.0[name].1.clone()),
        (track, false) => format!("{}-{}", track.topic, track.partition),
    };
    let content = html! {
        (axis.titles(13.0))
        (rebalances(run, axis))
        (labels(&Vec::from_iter(order.iter().map(label)), row_height))
        g transform={ "matrix(.01 0 0 " (row_height) " 0 " (TOP) ")" } {
            @for (name, shape) in &shapes.members {
                @let (colour, short) = &palette.0[*name];
                path fill=(colour) d=(shape.path()) { title { (short) } }
            }
            path.paused d=(shapes.pauses.path()) { title { "paused" } }
        }
        @if !is_grouped { (gaps(tracks.len(), axis)) }
    };
    let height = TOP + row_height * tracks.len() as f64;
    axis.svg(
        height.round(),
        "Who reads each partition over time",
        content,
    )
}

/// A hairline between each two rows.
fn gaps(rows: usize, axis: &Axis) -> Markup {
    let right = axis.panels.last().map_or(GUTTER, |panel| panel.right);
    let line = |row| format!("M{GUTTER} {}H{right}", TOP + ROW_HEIGHT * row as f64 - 0.5);
    html! { path.gap d=((1..rows).map(line).collect::<String>()) {} }
}

fn rebalances(run: &[Timeline], axis: &Axis) -> Markup {
    let marks = run.iter().zip(&axis.panels).flat_map(|(timeline, panel)| {
        timeline
            .rebalances
            .iter()
            .map(|&at| format!("M{:.1} {}v6", panel.x(at.as_secs_f64()), TOP - 8.0))
    });
    html! { path.rebalance d=(marks.collect::<String>()) {} }
}

/// One label for each run of rows that have the same, where there is room.
fn labels(rows: &[String], row_height: f64) -> Markup {
    let mut top = TOP;
    let bands = rows.chunk_by(String::eq).map(|band| {
        let height = band.len() as f64 * row_height;
        top += height;
        (&band[0], top - height / 2.0, height)
    });
    html! {
        @for (label, middle, _) in bands.filter(|(.., height)| *height >= LABEL_HEIGHT) {
            text.label x=(GUTTER - 6.0) y=((middle + 3.5).round()) { (fitted(label, LABEL_CHARACTERS)) }
        }
    }
}
