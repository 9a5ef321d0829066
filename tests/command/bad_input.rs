//! Each kind of bad input gets an error that names its cause and its place.

use crate::run::{paste, run};

#[test]
fn a_bad_json_group() {
    let cases: [(&str, &[&str]); 6] = [
        (
            "{\n  // mine\n}",
            &["not valid JSON at \"// mine\"", "line 2"],
        ),
        (
            r#"{"topics": {"big": 2147483647}}"#,
            &["\"big\"", "limit of 10000000 partitions"],
        ),
        (r#"{"topics": {"orders": -7}}"#, &["\"orders\"", "negative"]),
        (
            "{\"topics\": {},\n\"members\": {\"C0\": {},\n\"C0\": {}}}",
            &["\"C0\" is given twice", "line 3"],
        ),
        (
            "{\"topics\": {},\n\"membres\": {}}",
            &["`membres`", "`members`", "line 2"],
        ),
        (r#"{"topics": {"orders": 7"#, &["EOF", "line 1"]),
    ];
    for (file, parts) in cases {
        for arguments in ["show -", "assign - --strategy range"] {
            run(arguments, file).is_refused_with(&[&["standard input"], parts].concat());
        }
    }
}

#[test]
fn a_file_that_is_no_group() {
    run("show -", "").is_refused_with(&["standard input is empty"]);
    run("show -", "\u{feff} \r\n").is_refused_with(&["standard input is empty"]);
    run("show LICENSE-MIT", "").is_refused_with(&["LICENSE-MIT holds no group"]);
    run("show -", "[1]").is_refused_with(&["holds no group"]);
    run("show -", b"text\n\x89PNG\xff").is_refused_with(&["line 2", "not UTF-8"]);
    run("show missing.txt", "").is_refused_with(&["cannot read missing.txt"]);
    run("show src", "").is_refused_with(&["cannot read src"]);
}

#[test]
fn a_view_that_lists_no_partitions() {
    run("show -", paste("v2.1-members-counts-only.txt")).is_refused_with(&["line 3", "--verbose"]);
    run("show -", "Error: Consumer group 'x' does not exist.")
        .is_refused_with(&["\"x\"", "not exist"]);
}

#[test]
fn several_groups_need_a_choice() {
    let names = r#""archiver", "billing", "fraud-check", "warehouse-stock-projector""#;
    run("show -", paste("v3-all-groups.txt")).is_refused_with(&["--group", names]);
    run("show - --group bill", paste("v3-all-groups.txt")).is_refused_with(&["\"bill\"", names]);
    run("show samples/group.json --group bill", "").is_refused_with(&["\"bill\"", "\"billing\""]);
}

#[test]
fn bad_options() {
    let cases: [(&str, &[&str]); 14] = [
        (
            "assign --topic a=1 --members 1 --strategy stiky",
            &["\"stiky\"", "cooperative-sticky"],
        ),
        (
            "assign --topic a=1 --members 1",
            &["--strategy", "cooperative-sticky"],
        ),
        (
            "show --topic a=2147483647 --members 1",
            &["a=2147483647", "limit of 10000000"],
        ),
        (
            "show --topic a=6000000 --topic b=6000000 --members 1",
            &["limit of 10000000"],
        ),
        ("show --topic a=-1 --members 1", &["a=-1", "negative"]),
        ("show --topic a --members 1", &["orders=7"]),
        (
            "show --topic a=1,b=2 --members 1",
            &["a --topic of its own"],
        ),
        (
            "show --topic a=1 --topic a=2 --members 1",
            &["\"a\" is given twice"],
        ),
        (
            "show --topic a=1 --members 2147483647",
            &["limit of 100000 members"],
        ),
        (
            "show --topic a=1 --members -1",
            &["--members", "is negative"],
        ),
        ("show --topic a=1", &["--members"]),
        (
            "show samples/group.json --members 2",
            &["too few", "3 members"],
        ),
        (
            "show samples/group.json --topic orders=6",
            &["too few", "7 partitions"],
        ),
        (
            "show samples/group.json samples/billing.txt",
            &["merges with no other file"],
        ),
    ];
    for (arguments, parts) in cases {
        run(arguments, "").is_refused_with(parts);
    }
}

#[test]
fn the_exit_code_tells_bad_arguments_from_bad_input() {
    for (code, arguments) in [
        (2, "partition --partitions 0 key"),
        (2, "partition --partitions 2 --grow-to 1 key"),
        (2, "partition --partitions 2 --client none key"),
        (2, "compare samples/group.json --runs 0"),
        (
            2,
            "compare samples/group.json --max-surge 0 --max-unavailable 0",
        ),
        (2, "compare samples/group.json --heartbeat 1min"),
        (2, "compare samples/group.json --rate 1/s --capacity 0/s"),
        (2, "compare samples/group.json --strategy fair"),
        (2, "assign samples/group.json --strategy fair"),
        (2, "show --topic a=1 --topic a=2 --members 1"),
        (2, "show --topic a=1 --members 100001"),
        (1, "show missing.txt"),
        (1, "show samples/group.json --members 2"),
        (1, "compare samples/group.json -e leave:C7"),
    ] {
        assert_eq!(run(arguments, "").code, Some(code), "{arguments}");
    }
}
