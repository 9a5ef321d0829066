//! Medians over the runs.

/// Of an even number of runs it takes the higher of the middle two, a figure that some run had.
pub(super) fn median<R, T: PartialOrd>(runs: &[R], figure: impl Fn(&R) -> T) -> T {
    let mut values: Vec<T> = runs.iter().map(figure).collect();
    values.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
    values.swap_remove(runs.len() / 2)
}

/// Gives `None` unless every run has the figure.
pub(super) fn median_if_known<R>(runs: &[R], figure: impl Fn(&R) -> Option<f64>) -> Option<f64> {
    let values: Vec<f64> = runs.iter().map(figure).collect::<Option<_>>()?;
    Some(median(&values, |&value| value))
}
