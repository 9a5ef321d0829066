//! Reads the time from a line that `date` or `watch` printed.
//!
//! Locales order the parts of a date in many ways, but each part can be told by its form.

use std::time::{Duration, UNIX_EPOCH};

use pure_rust_locales as locales;

macro_rules! month_names {
    ($($locale:ident)*) => {
        [$(locales::$locale::LC_TIME::ABMON, locales::$locale::LC_TIME::MON),*]
    };
}

const MONTHS: &[&[&str]] = &month_names!(
    en_US de_DE de_AT fr_FR es_ES ca_ES it_IT pt_BR nl_NL ru_RU uk_UA pl_PL cs_CZ sk_SK sv_SE
    nb_NO da_DK hu_HU ro_RO tr_TR id_ID el_GR he_IL
);

/// Hours east of UTC. `CST` and `IST` are missing, since each names several zones.
const ZONES: [(i64, &str); 14] = [
    (-8, "PST"),
    (-7, "PDT MST"),
    (-6, "MDT"),
    (-5, "EST"),
    (-4, "EDT"),
    (0, "Z UTC GMT WET"),
    (1, "CET BST WEST"),
    (2, "CEST EET"),
    (3, "EEST MSK"),
    (9, "JST KST"),
    (10, "AEST"),
    (11, "AEDT"),
    (12, "NZST"),
    (13, "NZDT"),
];
/// This is what is unclear about a bare time of day.
pub const NO_DAY: &str = "no day, ";
const MORNING: [&str; 4] = ["am", "午前", "上午", "오전"];
const AFTERNOON: [&str; 4] = ["pm", "午後", "下午", "오후"];
/// A date has a weekday, a month, a zone and perhaps a label. With more words, a line is prose.
const MOST_WORDS: usize = 7;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Date {
    /// The time since the Unix epoch, unless something is unclear.
    pub time: Duration,
    /// The parts that could not be read, such as an unknown zone. Two dates that have the same can
    /// still be compared.
    pub unclear: String,
}

impl Date {
    pub fn parse(line: &str) -> Option<Self> {
        let line = without_watch(line).trim();
        if line.len() > 120 || line.starts_with("Last login") {
            return None;
        }
        if let (10, Ok(seconds)) = (line.len(), line.parse()) {
            let (time, unclear) = (Duration::from_secs(seconds), String::new());
            return Some(Self { time, unclear });
        }
        let tokens = tokens(line);
        let clocks = [
            [":", ":"],
            ["時", "分"],
            ["时", "分"],
            ["시", "분"],
            [".", "."],
        ];
        let at = clocks.iter().find_map(|marks| {
            tokens.windows(5).position(|run| {
                let is_short = |token: &str| token.len() <= 2 && is_digits(token);
                [run[1], run[3]] == *marks
                    && run[2].len() + run[4].len() == 4
                    && [run[0], run[2], run[4]].into_iter().all(is_short)
            })
        })?;
        let (fraction, after) = match &tokens[at + 5..] {
            ["." | ",", digits, after @ ..] if is_digits(digits) && digits.len() != 4 => {
                (*digits, after)
            }
            after => ("0", after),
        };
        let (east, after) = take_offset(after);
        let rest = || tokens[..at].iter().chain(&after).copied();
        let numbers = Vec::from_iter(rest().filter(|token| is_digits(token)));
        let words = rest().filter(|token| token.starts_with(char::is_alphabetic));
        let words = Vec::from_iter(words.map(str::to_lowercase));
        let ([year, month, day], mut unclear) = calendar_day(&numbers, &words, line.contains('/'))?;

        let mut hour: u32 = tokens[at].parse().ok()?;
        let has_any = |marks: &[&str]| words.iter().any(|word| marks.contains(&&**word));
        if has_any(&MORNING) || has_any(&AFTERNOON) {
            hour = hour % 12 + if has_any(&AFTERNOON) { 12 } else { 0 };
        }
        let is_zone = |word: &&&str| {
            word.bytes().all(|byte| byte.is_ascii_uppercase()) && !matches!(**word, "AM" | "PM")
        };
        let zone = after.iter().find(is_zone).unwrap_or(&"no zone");
        let known = ZONES
            .iter()
            .find(|(_, names)| names.split(' ').any(|name| name == *zone));
        let east = east.or(known.map(|(hours, _)| hours * 3600));
        unclear.extend(east.is_none().then_some(*zone));

        let (minute, second) = (tokens[at + 2], tokens[at + 4]);
        let text = format!("{year}-{month:02}-{day:02}T{hour:02}:{minute}:{second}.{fraction}Z");
        let local = humantime::parse_rfc3339(&text)
            .ok()?
            .duration_since(UNIX_EPOCH)
            .ok()?;
        let millis = local.as_millis() as i64 - east.unwrap_or(0) * 1000;
        let time = Duration::from_millis(millis.try_into().ok()?);
        Some(Self { time, unclear })
    }
}

/// `watch` writes `Every 2.0s: COMMAND`, and at the right edge perhaps a host, and then the date.
fn without_watch(line: &str) -> &str {
    let is_interval = |word: &str| word.starts_with(char::is_numeric) && word.ends_with("s:");
    match line.split_whitespace().take(3).any(is_interval) {
        true => [": ", "   ", "... "]
            .iter()
            .fold(line.trim_end(), |rest, gap| {
                rest.rsplit(gap).next().unwrap_or(rest)
            }),
        false => line,
    }
}

/// Cuts a line into runs of digits, runs of letters, and single marks.
fn tokens(line: &str) -> Vec<&str> {
    let kinds = [|letter: char| letter.is_ascii_digit(), char::is_alphabetic];
    let (mut tokens, mut rest) = (Vec::with_capacity(line.len()), line);
    while let Some(first) = rest.chars().next() {
        let length = match kinds.iter().find(|is_kind| is_kind(first)) {
            Some(is_kind) => rest.len() - rest.trim_start_matches(is_kind).len(),
            None => first.len_utf8(),
        };
        tokens.push(&rest[..length]);
        rest = rest[length..].trim_start();
    }
    tokens
}

fn is_digits(token: &str) -> bool {
    token.starts_with(|first: char| first.is_ascii_digit())
}

/// Takes `+01:00`, `-0500` or `+03` out of `tokens`, as seconds east of UTC.
fn take_offset<'a>(tokens: &[&'a str]) -> (Option<i64>, Vec<&'a str>) {
    let is_offset = |run: &[&str]| matches!(run[0], "+" | "-") && is_digits(run[1]);
    let mut rest = tokens.to_vec();
    let east = tokens.windows(2).position(is_offset).and_then(|at| {
        let has_colon = tokens.get(at + 2) == Some(&":") && tokens.len() > at + 3;
        let taken = rest.drain(at..at + if has_colon { 4 } else { 2 });
        let text = String::from_iter(taken.filter(|token| *token != ":"));
        let number = i64::from(text.parse::<i16>().ok()?) * if text.len() > 3 { 1 } else { 100 };
        Some(number / 100 * 3600 + number % 100 * 60)
    });
    (east, rest)
}

/// Gives the year, the month and the day, and whatever is unclear about them.
fn calendar_day(numbers: &[&str], words: &[String], has_slash: bool) -> Option<([u32; 3], String)> {
    let numbers: Option<Vec<u32>> = numbers.iter().map(|number| number.parse().ok()).collect();
    let is_year = |number| (1970..3000).contains(&number);
    let clear = |day| Some((day, String::new()));
    match numbers?[..] {
        _ if words.len() > MOST_WORDS => None,
        [] if words.is_empty() => Some(([1970, 1, 2], NO_DAY.into())),
        [year, month, day] if is_year(year) => clear([year, month, day]),
        [day @ 1..13, month @ 1..13, year] if is_year(year) && has_slash => {
            Some(([year, month, day], format!("{day}/{month} ")))
        }
        [month, day @ 13..32, year] | [day, month, year] if is_year(year) => {
            clear([year, month, day])
        }
        [year, day] | [day, year] if is_year(year) => {
            // A weekday comes before the month, and `mar` is Tuesday in several languages.
            let month = words.iter().rev().find_map(|word| {
                let is_word = |name: &&str| name.trim_matches([' ', '.']).to_lowercase() == *word;
                MONTHS
                    .iter()
                    .find_map(|names| names.iter().position(is_word))
            });
            match month {
                Some(index) => clear([year, index as u32 + 1, day]),
                None => Some(([year, 1, day], words.join(" ") + " ")),
            }
        }
        _ => None,
    }
}
