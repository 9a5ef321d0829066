//! What every subcommand writes with: the choice of format, JSON, notes, and text that is safe
//! to send to a terminal.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use serde_json::ser::{Formatter, PrettyFormatter, Serializer};

/// The form of a subcommand's result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For people
    #[default]
    Table,
    /// For scripts
    Json,
}

/// The `--format` option, for a subcommand to flatten into its arguments.
#[derive(Clone, Copy, Debug, clap::Args)]
pub struct FormatArgs {
    /// The form of the result
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub format: Format,
}

/// Writes `value` as indented JSON and ends the line.
pub fn json(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    let layout = ListsOnOneLine(PrettyFormatter::new());
    value.serialize(&mut Serializer::with_formatter(&mut *out, layout))?;
    writeln!(out)
}

/// Indents objects but not arrays, which would take a line for each partition. It also escapes
/// the characters that JSON allows in a string but a terminal would obey.
struct ListsOnOneLine(PrettyFormatter<'static>);

impl Formatter for ListsOnOneLine {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        let mut written = 0;
        for (at, character) in text
            .char_indices()
            .filter(|(_, character)| steers_terminal(*character))
        {
            write!(out, "{}\\u{:04x}", &text[written..at], u32::from(character))?;
            written = at + character.len_utf8();
        }
        out.write_all(&text.as_bytes()[written..])
    }

    fn begin_array_value<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        out.write_all(if first { b"" } else { b", " })
    }

    fn begin_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.0.begin_object(out)
    }

    fn begin_object_key<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.0.begin_object_key(out, first)
    }

    fn begin_object_value<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.0.begin_object_value(out)
    }

    fn end_object_value<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.0.end_object_value(out)
    }

    fn end_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.0.end_object(out)
    }
}

/// Tells the user, on standard error, of something that was assumed or left out.
pub fn note(message: impl Display) {
    tell("note", &message.to_string());
}

/// Tells the user, on standard error, why a result may mislead.
pub fn warning(message: impl Display) {
    tell("warning", &message.to_string());
}

/// Prints an error and its causes on standard error.
pub fn error(error: &anyhow::Error) {
    tell("error", &format!("{error:#}"));
}

fn tell(level: &str, message: &str) {
    // With standard error closed there is nobody left to tell.
    let _ = writeln!(io::stderr().lock(), "{level}: {}", safe(message));
}

/// Gives a function that takes the share of the work that is done. It draws on standard error if
/// that is a terminal and the work is not over at once, and clears itself when dropped.
pub fn progress_bar(activity: &'static str) -> impl Fn(f64) {
    const STEPS: f64 = 1000.0;
    let style = ProgressStyle::with_template("{prefix} {bar:40} {percent}%");
    let bar = ProgressBar::new(STEPS as u64)
        .with_style(style.expect("the template is valid"))
        .with_prefix(activity);
    move |done| {
        if bar.elapsed() > Duration::from_millis(300) {
            bar.set_position((done * STEPS) as u64);
        }
    }
}

/// Whether `error` only says that the reader of our output, such as `head`, has seen enough.
pub fn reader_has_gone(error: &anyhow::Error) -> bool {
    error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}

/// `text` with the characters that a terminal would obey written as escapes.
pub fn safe(text: &str) -> Cow<'_, str> {
    if !text.contains(steers_terminal) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if steers_terminal(character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    Cow::Owned(escaped)
}

/// Control characters, and those that break a line or reverse its direction.
fn steers_terminal(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Writes `text` after `label`, wrapped with a hanging indent.
pub fn paragraph(out: &mut dyn Write, label: &str, text: &str) -> io::Result<()> {
    const LINE_WIDTH: usize = 100;
    let mut line = label.to_owned();
    for word in safe(text).split(' ') {
        if line.len() > label.len() && line.chars().count() + word.chars().count() > LINE_WIDTH {
            writeln!(out, "{}", line.trim_end())?;
            line = " ".repeat(label.len());
        }
        line.extend([word, " "]);
    }
    writeln!(out, "{}", line.trim_end())
}

/// A number with its noun: "1 member", "3 members".
pub fn count(number: usize, noun: &str) -> String {
    let plural = if number == 1 { "" } else { "s" };
    format!("{number} {noun}{plural}")
}

/// The first few `items` for a message, and how many more there are.
pub fn some_of<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    const SHOWN: usize = 10;
    let mut items = items.into_iter();
    let shown = items.by_ref().take(SHOWN).map(|item| item.to_string());
    let shown = shown.collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_steers_a_terminal_is_escaped() {
        assert_eq!(safe("é 日本 \"a\\b\""), "é 日本 \"a\\b\"");
        assert_eq!(safe("a\x1b[2J\n\u{202e}"), r"a\u{1b}[2J\n\u{202e}");
    }

    #[test]
    fn long_lists_are_cut() {
        assert_eq!(some_of(0..2), "0, 1");
        assert_eq!(some_of(0..12), "0, 1, 2, 3, 4, 5, 6, 7, 8, 9 and 2 more");
    }
}
