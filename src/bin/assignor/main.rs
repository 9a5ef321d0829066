//! The `assignor` command.
//!
//! Each subcommand is a module with an `Args` and a `run`. Results go to the writer that `run` is
//! given, and notes to standard error.

mod assign;
mod balance;
mod check;
mod cluster;
mod compare;
mod help;
mod input;
mod member_ids;
mod numbers;
mod output;
mod partition;
mod show;
mod subscriptions;
mod table;
mod usage;
mod wording;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use clap_complete::Shell;

/// Decide which Kafka consumer reads which partition, and see what a rebalance costs
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Print a group as it was read, and what was assumed
    Show(show::Args),
    /// Say what is wrong with one group or with all, the worst first, and what would mend it
    Check(check::Args),
    /// Run one round of a strategy, and print the assignment and what changes
    Assign(assign::Args),
    /// Play joins, leaves, crashes and deploys under every strategy, and compare what they cost
    Compare(Box<compare::Args>),
    /// Move partitions so that a running group keeps up, or say from files which moves would help
    Balance(balance::Args),
    /// Show where each client's producer puts a key
    Partition(partition::Args),
    /// Print the script that makes a shell complete this command's options
    Completions { shell: Shell },
}

fn run(command: Command, out: &mut dyn Write) -> anyhow::Result<()> {
    match command {
        Command::Show(args) => show::run(args, out)?,
        Command::Check(args) => check::run(args, out)?,
        Command::Assign(args) => assign::run(args, out)?,
        Command::Compare(args) => compare::run(*args, out)?,
        Command::Balance(args) => balance::run(args, out)?,
        Command::Partition(args) => partition::run(args, out)?,
        Command::Completions { shell } => {
            // The generator panics if a write fails, as one to a closed pipe does.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "assignor", &mut script);
            out.write_all(&script)?;
        }
    }
    Ok(out.flush()?)
}

fn main() -> ExitCode {
    let matches = help::with_examples(Cli::command()).try_get_matches();
    let command = match matches.and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(cli) => cli.command,
        Err(error) => return usage::explain(error),
    };
    match run(command, &mut BufWriter::new(io::stdout().lock())) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if output::reader_has_gone(&error) => ExitCode::SUCCESS,
        Err(error) => {
            output::error(&error);
            usage::exit_code(&error)
        }
    }
}

#[test]
fn every_example_in_the_help_is_a_valid_command_line() {
    for (_, arguments) in help::EXAMPLES {
        let parsed = Cli::try_parse_from(["assignor"].into_iter().chain(arguments.split(' ')));
        assert_eq!(parsed.err().map(|error| error.to_string()), None);
    }
}
