//! What a user should know about how their input was read.

use crate::output;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Note {
    /// Something was assumed or left out.
    Info(String),
    /// A result may mislead.
    Warning(String),
}

impl Note {
    /// Prints the note on standard error.
    pub fn tell(&self) {
        match self {
            Self::Info(text) => output::note(text),
            Self::Warning(text) => output::warning(text),
        }
    }
}
