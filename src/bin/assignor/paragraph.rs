//! Sentences for a terminal.

use std::io::{self, Write};

use crate::output::safe;

const LINE_WIDTH: usize = 100;

/// Writes `text` after `label`, wrapped with a hanging indent.
pub fn paragraph(out: &mut dyn Write, label: &str, text: &str) -> io::Result<()> {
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
