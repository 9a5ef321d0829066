//! Medians over the runs.

use std::cmp::Ordering;

pub(super) fn median<R, T: Ord>(runs: &[R], figure: impl Fn(&R) -> T) -> T {
    median_by(runs, figure, T::cmp)
}

/// Gives `None` unless every run has the figure.
pub(super) fn median_if_known<R>(runs: &[R], figure: impl Fn(&R) -> Option<f64>) -> Option<f64> {
    let values: Vec<f64> = runs.iter().map(figure).collect::<Option<_>>()?;
    Some(median_by(&values, |&value| value, f64::total_cmp))
}

/// Of an even number of runs it takes the higher of the middle two, a figure that some run had.
pub(super) fn median_by<R, T>(
    runs: &[R],
    figure: impl Fn(&R) -> T,
    order: impl Fn(&T, &T) -> Ordering,
) -> T {
    let mut values: Vec<T> = runs.iter().map(figure).collect();
    values.sort_by(order);
    values.swap_remove(runs.len() / 2)
}
