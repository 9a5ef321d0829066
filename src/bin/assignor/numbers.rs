//! Numbers and lengths of time, as people write and read them.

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

/// Rounded, with a comma between thousands.
pub fn whole(number: f64) -> String {
    let digits = format!("{number:.0}");
    let groups = digits
        .as_bytes()
        .rchunks(3)
        .rev()
        .map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

/// With a decimal or two only where they matter.
pub fn decimal(number: f64) -> String {
    match number {
        100.0.. => whole(number),
        1.0.. | 0.0 => format!("{number:.1}"),
        _ => format!("{number:.2}"),
    }
}

/// Records a second, or a minute or an hour if that gives back the whole number that was typed.
pub fn rate(per_second: f64) -> String {
    let units = [(1.0, "s"), (60.0, "min"), (3600.0, "h")];
    let mut forms = units
        .iter()
        .map(|(length, unit)| (per_second * length, unit));
    match forms.find(|(records, _)| (records - records.round()).abs() < 1e-6) {
        Some((records, unit)) => format!("{}/{unit}", whole(records)),
        None => format!("{}/s", decimal(per_second)),
    }
}

/// Reads records a second from a text such as 400/min.
pub fn parse_rate(text: &str) -> Result<f64, String> {
    let parse = || {
        let (records, unit) = text.split_once('/')?;
        let period = time(unit.trim())
            .or_else(|_| time(&format!("1{}", unit.trim())))
            .ok()?;
        Some(records.trim().parse::<f64>().ok()? / period.as_secs_f64())
    };
    parse()
        .ok_or_else(|| "expected records and a unit of time, such as 2000/s or 400/min".to_owned())
}

/// In the one unit that suits it.
pub fn period(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds @ ..120.0 => format!("{seconds:.1}s"),
        seconds @ ..7200.0 => format!("{:.1}min", seconds / 60.0),
        seconds @ ..172_800.0 => format!("{:.1}h", seconds / 3600.0),
        seconds => format!("{}d", whole(seconds / 86_400.0)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_and_times_keep_what_matters() {
        assert_eq!(
            [0.0, 999.6, 1_234_567.0].map(whole),
            ["0", "1,000", "1,234,567"]
        );
        assert_eq!(
            [0.0, 0.25, 12.34, 1234.5].map(decimal),
            ["0.0", "0.25", "12.3", "1,234"]
        );
        assert_eq!([2000.0, 1600.0 / 60.0].map(rate), ["2,000/s", "1,600/min"]);
        let times = [45, 150, 9000, 259_200].map(Duration::from_secs);
        assert_eq!(times.map(period), ["45.0s", "2.5min", "2.5h", "3d"]);
    }

    #[test]
    fn figures_are_short() {
        let written = [1200.0, 99.99, 60.04, 4.125_1, 0.25, 0.0].map(figure);
        assert_eq!(written, ["1200", "100", "60", "4.13", "0.25", "0"]);
    }
}
