//! The examples in `--help`.

use clap::Command;

/// Each example is its purpose, and the arguments after `assignor`.
pub const EXAMPLES: [(&str, &str); 14] = [
    (
        "What is wrong with my groups?",
        "check --bootstrap-server localhost:9092 --apart 30s",
    ),
    (
        "The same from two saved describes, for one group",
        "check before.txt after.txt --apart 60s --group billing",
    ),
    (
        "Would it keep up with three times the traffic?",
        "check group.json --capacity 80/s --growth 3 --fail-on falling_behind",
    ),
    (
        "What does a deploy cost under each strategy?",
        "compare describe.txt",
    ),
    (
        "The same for a Deployment that does not exist yet, with charts",
        "compare --topic orders=120 --members 40 -e rolling-restart --max-surge 25% --report report.html",
    ),
    ("Save a group as JSON", "show describe.txt --format json"),
    (
        "Save every group of a cluster, with its rates",
        "show --bootstrap-server localhost:9092 --all-groups --apart 30s --format json",
    ),
    (
        "What would change under another strategy?",
        "assign describe.txt --strategy cooperative-sticky",
    ),
    (
        "Would moving partitions help, going by a saved series of describes?",
        "balance series.txt",
    ),
    (
        "Keep a running group balanced",
        "balance --bootstrap-server localhost:9092 --group billing",
    ),
    (
        "Where does each client put this key?",
        "partition --partitions 12 order-1",
    ),
    (
        "Which keys are hot, and what would more partitions do?",
        "partition --partitions 12 --grow-to 24 --keys keys.txt",
    ),
    (
        "For bash, send this to ~/.local/share/bash-completion/completions/assignor",
        "completions bash",
    ),
    (
        "For zsh, send this to a file named _assignor in your fpath",
        "completions zsh",
    ),
];

/// Gives each subcommand its examples, and the command itself the first example of each.
pub fn with_examples(command: Command) -> Command {
    let subcommand = |(_, arguments): &(&str, &'static str)| arguments.split(' ').next();
    let by_subcommand = EXAMPLES.chunk_by(|a, b| subcommand(a) == subcommand(b));
    let overview = section(by_subcommand.clone().map(|examples| &examples[0]));
    by_subcommand.fold(command.after_help(overview), |command, examples| {
        let name = subcommand(&examples[0]).unwrap_or_default();
        command.mut_subcommand(name, |it| it.after_help(section(examples)))
    })
}

fn section<'a>(examples: impl IntoIterator<Item = &'a (&'a str, &'a str)>) -> String {
    let lines = (examples.into_iter())
        .map(|(purpose, arguments)| format!("\n  # {purpose}\n  assignor {arguments}"));
    format!("Examples:{}", Vec::from_iter(lines).join("\n"))
}
