//! Times as users write them, and figures as they read them.

use std::time::Duration;

/// A bare number is refused: Kafka's settings are in milliseconds, and people think in seconds.
pub fn time(text: &str) -> Result<Duration, String> {
    humantime::parse_duration(&text.to_ascii_lowercase())
        .map_err(|_| "expected a time with its unit, such as 45s, 500ms or 2min".to_owned())
}

/// Reads a time that the command may have to wait out.
pub fn wait(text: &str) -> Result<Duration, String> {
    let range = Duration::from_millis(1)..=Duration::from_secs(366 * 24 * 3600);
    let time = Some(time(text)?).filter(|time| range.contains(time));
    time.ok_or_else(|| "the time must be between 1ms and a year".into())
}

/// Writes a weight or a rate with three significant digits or its whole part, and no trailing zeros.
pub fn figure(value: f64) -> String {
    let decimals = match value.abs() {
        100.0.. => return format!("{value:.0}"),
        10.0.. => 1,
        1.0.. => 2,
        _ => 3,
    };
    let text = format!("{value:.decimals$}");
    text.trim_end_matches('0').trim_end_matches('.').into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_short() {
        let written = [1200.0, 99.99, 60.04, 4.125_1, 0.25, 0.0].map(figure);
        assert_eq!(written, ["1200", "100", "60", "4.13", "0.25", "0"]);
    }
}
