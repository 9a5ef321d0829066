//! `check --watch`: a terminal is redrawn after each look, and anything else gets every result.

use std::io::Write;
use std::time::SystemTime;

use anyhow::Result;
use assignor::diagnosis::Options;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::{Args, diagnose};
use crate::input::Note;
use crate::output::{Format, safe};

pub fn run(args: &Args, options: &Options, out: &mut dyn Write) -> Result<()> {
    // A bar that is only a message replaces its text in place, and cuts it to the screen's height.
    let screen = ProgressBar::with_draw_target(None, ProgressDrawTarget::stdout());
    screen.set_style(ProgressStyle::with_template("{msg}")?);
    let mut told = Vec::new();
    args.input.watch(|groups, notes| {
        let mut frame = Vec::new();
        if args.output.format == Format::Table {
            let time = humantime::format_rfc3339_seconds(SystemTime::now());
            writeln!(frame, "\nAt {time}")?;
        }
        args.write(&mut frame, &diagnose(&groups, options, args.growth))?;
        if screen.is_hidden() || args.output.format == Format::Json {
            (notes.iter().filter(|note| !told.contains(*note))).for_each(Note::tell);
            told = notes;
            out.write_all(&frame)?;
            return Ok(out.flush()?);
        }
        for Note::Info(text) | Note::Warning(text) in &notes {
            writeln!(frame, "note: {}", safe(text))?;
        }
        screen.set_message(String::from_utf8(frame)?);
        Ok(())
    })
}
