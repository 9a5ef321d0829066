//! Arguments that are wrong whatever the input holds. They have an exit code of their own,
//! whether it is `clap` that finds the fault or a subcommand.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use assignor::churn;
use clap::error::ContextValue;

use crate::output::safe;

const EXIT_CODE: u8 = 2;
const FOUND_EXIT_CODE: u8 = 3;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Misuse(String);

/// An error that blames the arguments.
pub fn misuse(message: impl Display) -> anyhow::Error {
    Misuse(message.to_string()).into()
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Found(String);

/// The error that `check --fail-on` asks for, which has its own exit code too.
pub fn found(message: String) -> anyhow::Error {
    Found(message).into()
}

pub fn exit_code(error: &anyhow::Error) -> ExitCode {
    if error.is::<Found>() {
        return FOUND_EXIT_CODE.into();
    }
    let is_bad_option = matches!(
        error.downcast_ref(),
        Some(churn::Error::InvalidOption { .. })
    );
    match is_bad_option || error.is::<Misuse>() {
        true => EXIT_CODE.into(),
        false => ExitCode::FAILURE,
    }
}

/// Prints the help or the error from `clap`, which would quote the arguments raw.
pub fn explain(mut error: clap::Error) -> ExitCode {
    if !error.use_stderr() {
        error.exit();
    }
    let quoted = error.context().filter_map(|(kind, value)| match value {
        ContextValue::String(text) => Some((kind, safe(text).into_owned())),
        _ => None,
    });
    for (kind, text) in Vec::from_iter(quoted) {
        error.insert(kind, ContextValue::String(text));
    }
    // Tips quote the arguments too, and are already composed.
    for line in error.to_string().lines() {
        // With standard error closed there is nobody left to tell.
        let _ = writeln!(io::stderr(), "{}", safe(line));
    }
    EXIT_CODE.into()
}
