//! The cells that the tables of one group and of many have in common.

use assignor::diagnosis::Trend;

use crate::member_table::or_dash;
use crate::numbers::{decimal, whole};

pub fn records(records: Option<u64>) -> String {
    or_dash(records.map(|records| whole(records as f64)))
}

pub fn rate(per_second: Option<f64>) -> String {
    or_dash(per_second.map(|rate| match rate {
        10.0.. | 0.0 => format!("{}/s", whole(rate)),
        _ => format!("{}/s", decimal(rate)),
    }))
}

/// A growth that the timing of commits explains is noise, and gets no figure.
pub fn trend(trend: Option<Trend>, growth: Option<f64>) -> String {
    let sign = if growth < Some(0.0) { '-' } else { '+' };
    match trend {
        Some(Trend::KeepingUp) => "keeps up".to_owned(),
        Some(Trend::Level) => "level".to_owned(),
        Some(_) => format!("{sign}{}", rate(growth.map(f64::abs))),
        None => "-".to_owned(),
    }
}
