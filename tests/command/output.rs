//! What `show` and `assign` print.

use std::io::Read;
use std::process::Stdio;

use serde_json::json;

use crate::run::{command, finish, run};

fn snapshot(name: &str, arguments: &str) {
    insta::with_settings!({snapshot_path => "../../snapshots", prepend_module_to_snapshot => false}, {
        insta_cmd::assert_cmd_snapshot!(format!("command__{name}"), command(arguments));
    });
}

#[test]
fn show_prints_the_group_and_what_it_assumed() {
    snapshot("show_json_group", "show samples/group.json");
    snapshot(
        "show_offsets",
        "show tests/command/describe/v3-prompt-noise-crlf.txt",
    );
    snapshot(
        "show_kip_848",
        "show tests/command/describe/v4-members-verbose-reconciling.txt --full",
    );
    snapshot(
        "show_rpk_as_json",
        "show tests/command/describe/rpk-25.txt --format json",
    );
}

#[test]
fn assign_prints_the_round_and_what_changes() {
    snapshot(
        "assign_fresh",
        "assign --topic orders=7 --members 3 --strategy range",
    );
    snapshot("assign_eager", "assign samples/group.json --strategy range");
    snapshot(
        "assign_cooperative",
        "assign samples/group.json --members 4",
    );
    snapshot(
        "assign_as_json",
        "assign samples/group.json --members 4 --format json",
    );
}

#[test]
fn long_lists_are_cut_unless_asked_for_in_full() {
    let arguments = "assign --topic a=5000 --topic b=5000 --members 3 --strategy roundrobin-java";
    snapshot("assign_large", arguments);
    assert!(
        run(&format!("{arguments} --full"), "")
            .stdout
            .contains(",4998]")
    );
}

#[test]
fn names_cannot_steer_the_terminal() {
    let name = "x\u{1b}[2J\n\u{202e}";
    let member = json!({"instance_id": name, "rack": name, "topics": [name, format!("{name}?")]});
    let file =
        json!({"group": name, "state": name, "topics": {name: 1}, "members": {name: member}});
    let misspelt = json!({name: 1});
    for (arguments, file) in [
        ("show -", &file),
        ("assign - --strategy range", &file),
        ("show -", &misspelt),
    ] {
        let outcome = run(arguments, file.to_string());
        let printed = outcome.stdout + &outcome.stderr;
        assert!(printed.contains(r"x\u{1b}[2J\n\u{202e}"), "{printed}");
        assert!(!printed.contains(['\u{1b}', '\u{202e}']), "{printed}");
    }
}

#[test]
fn output_ends_quietly_when_its_reader_stops() {
    for format in ["table", "json"] {
        // Far more than a pipe holds, so the command is still writing when the reader goes.
        let group = "--topic a=200000 --members 2 --strategy roundrobin-java --full";
        let mut command = command(&format!("assign {group} --format {format}"));
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child
            .stdout
            .take()
            .unwrap()
            .read_exact(&mut [0; 10])
            .unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stderr), "");
        assert!(output.status.success());
    }
}

#[test]
fn arguments_and_json_cannot_steer_the_terminal() {
    let name = "x\u{1b}]0;hi\u{7}\u{9b}\u{202e}";
    let is_plain = |text: &str| !text.contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}']);
    for arguments in ["compare - -e ", "partition --", ""] {
        let mut command = command(&format!("{arguments}{name}"));
        // As on a terminal, where nothing is stripped.
        command.env("CLICOLOR_FORCE", "1").env_remove("NO_COLOR");
        let outcome = finish(command, b"");
        outcome.is_refused_with(&[r"x\u{1b}]0;hi\u{7}\u{9b}\u{202e}"]);
        assert!(is_plain(&outcome.stderr), "{outcome:?}");
    }
    let file = json!({"group": name, "topics": {name: 1}});
    let outcome = run("show - --format json", file.to_string());
    assert!(is_plain(&outcome.stdout), "{outcome:?}");
    assert_eq!(outcome.json()["group"], name);
    assert_eq!(outcome.json()["topics"], file["topics"]);
}

#[test]
fn a_row_stays_on_one_line_however_wide() {
    let arguments = "assign --topic t=40000 --members 2 --strategy roundrobin-java --full";
    let printed = run(arguments, "").stdout;
    let lines: Vec<&str> = printed.lines().collect();
    assert!(lines[1].starts_with("C0") && lines[1].ends_with(",39998]"));
    assert!(lines[2].starts_with("C1") && lines[2].ends_with(",39999]"));
}
