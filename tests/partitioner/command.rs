//! `assignor partition`. The expected partitions are the real clients', from recorded.txt.

use std::io::Write;
use std::process::{Command, Output, Stdio};

use insta_cmd::get_cargo_bin;
use serde_json::{Value, json};

/// Among 7 partitions: java 4, 4, 3, 4; librdkafka 6, 0, 2, 6; sarama 1, 5, 2, 1.
const KEYS: &str = "order-1\norder-3\n1468509572224\norder-1\n";

fn partition(args: &str) -> Command {
    let mut command = Command::new(get_cargo_bin("assignor"));
    command.arg("partition").args(args.split(' '));
    command
}

fn run(command: &mut Command, input: &[u8]) -> Output {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // A command that refuses its input may close the pipe before it has read everything.
    let _ = child.stdin.take().unwrap().write_all(input);
    child.wait_with_output().unwrap()
}

/// Standard output and standard error of a run that succeeds.
#[track_caller]
fn printed(command: &mut Command, input: &[u8]) -> (String, String) {
    let output = run(command, input);
    let notes = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{notes}");
    (String::from_utf8(output.stdout).unwrap(), notes)
}

#[track_caller]
fn json_of(command: &mut Command, input: &[u8]) -> Value {
    serde_json::from_str(&printed(command.arg("--format=json"), input).0).unwrap()
}

#[track_caller]
fn assert_refused(args: &str, input: &[u8], cause: &str) {
    let output = run(&mut partition(args), input);
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(
        matches!(output.status.code(), Some(1 | 2)),
        "{args}: {message}"
    );
    assert!(message.contains(cause), "{args}: {message}");
    assert_eq!(output.stdout, b"");
}

#[track_caller]
fn assert_table(name: &str, table: &str) {
    insta::with_settings!(
        { snapshot_path => "../../snapshots", prepend_module_to_snapshot => false, omit_expression => true },
        { insta::assert_snapshot!(name, table) }
    );
}

#[test]
fn json_gives_each_clients_partition_and_null_for_a_random_one() {
    assert_eq!(
        json_of(partition("--partitions 7 order-1").arg(""), b""),
        json!([
            {"key": "order-1", "partitions": {"java": 4, "librdkafka": 6, "sarama": 1}, "disagree": true},
            {"key": "", "partitions": {"java": 2, "librdkafka": null, "sarama": 2}, "disagree": true},
        ])
    );
}

#[test]
fn the_table_marks_only_disagreements() {
    let args = "--partitions 7 --client librdkafka,sarama order-1 1468509572224";
    assert_table("partition_keys", &printed(partition(args).arg(""), b"").0);
}

#[test]
fn with_one_partition_even_a_random_pick_agrees() {
    let rows = json_of(&mut partition("--partitions 1 --client all order-1"), b"");
    assert_eq!(rows[0]["partitions"].as_object().unwrap().len(), 12);
    assert_eq!(rows[0]["disagree"], false);
}

#[test]
fn binary_keys_are_written_in_hexadecimal() {
    let mut command = partition("--partitions 7 --client java --hex fffe80 0xFFFE80");
    let rows = json_of(command.arg("ff fe 80"), b"");
    for row in 0..3 {
        assert_eq!(rows[row]["partitions"], json!({"java": 3}));
    }
    let load = json_of(&mut partition("--partitions 7 --hex --keys -"), b"fffe80\n");
    assert_eq!(
        load["clients"]["java"]["load"],
        json!([0, 0, 0, 1, 0, 0, 0])
    );
}

#[test]
fn a_key_cannot_steer_the_terminal() {
    let (table, _) = printed(&mut partition("--partitions 7 a\x1b[2Jb"), b"");
    assert!(table.contains(r"a\u{1b}[2Jb"), "{table}");
}

#[test]
fn a_file_of_keys_gives_each_partitions_load() {
    assert_eq!(
        json_of(&mut partition("--partitions 7 --keys -"), KEYS.as_bytes()),
        json!({"keys": 4, "partitions": 7, "disagreements": 4, "clients": {
            "java": {"load": [0, 0, 0, 1, 3, 0, 0], "random": 0},
            "librdkafka": {"load": [1, 0, 1, 0, 0, 0, 2], "random": 0},
            "sarama": {"load": [0, 2, 1, 0, 0, 1, 0], "random": 0},
        }, "hottest": [{
            "key": "order-1", "records": 2, "records_at_most": 2,
            "partitions": {"java": 4, "librdkafka": 6, "sarama": 1},
        }]})
    );
}

#[test]
fn growing_moves_the_keys_whose_partition_changes() {
    // Every key starts on partition 0. Of 7 partitions, only librdkafka keeps one there: order-3.
    let load = json_of(
        &mut partition("--partitions 1 --grow-to 7 --keys -"),
        KEYS.as_bytes(),
    );
    let moved = ["java", "librdkafka", "sarama"].map(|name| load["clients"][name]["moved"].clone());
    assert_eq!(moved, [4, 3, 4]);
    assert_eq!(
        load["clients"]["java"]["grown_load"],
        json!([0, 0, 0, 1, 3, 0, 0])
    );
    let vast = "--partitions 1 --grow-to 2000000000 --keys -";
    assert!(
        printed(&mut partition(vast), b"a")
            .1
            .contains("only up to 1000000")
    );

    let args = "--partitions 1 --grow-to 7 order-3";
    let rows = json_of(&mut partition(args), b"");
    assert_eq!(
        rows[0]["grown"],
        json!({"java": 4, "librdkafka": 0, "sarama": 5})
    );
    assert_table(
        "partition_keys_grown",
        &printed(&mut partition(args), b"").0,
    );
}

#[test]
fn hot_keys_are_found_among_more_keys_than_can_be_remembered() {
    // One key starts late and has 1,000 records, and a long one has 300 throughout.
    let long = "é".repeat(500);
    let key = |line: usize| match line {
        20_000.. if line % 10 == 1 => "late\n".to_owned(),
        _ if line.is_multiple_of(100) => format!("{long}\n"),
        _ => format!("key-{line}\n"),
    };
    let file: String = (0..30_000).map(key).collect();
    let load = json_of(&mut partition("--partitions 7 --keys -"), file.as_bytes());
    let expected = [("late".into(), 1000), ("é".repeat(50) + "...", 300)];
    assert_eq!(load["hottest"].as_array().unwrap().len(), 2);
    for (index, (key, records)) in expected.into_iter().enumerate() {
        let hot = &load["hottest"][index];
        let [least, most] = ["records", "records_at_most"].map(|it| hot[it].as_u64().unwrap());
        assert_eq!(hot["key"], key);
        assert!(
            (least..=most).contains(&records) && most - least <= 30,
            "{hot}"
        );
    }
}

#[test]
fn the_load_is_drawn() {
    let mut command = partition("--partitions 7 --grow-to 8 --keys -");
    assert_table("partition_load", &printed(&mut command, KEYS.as_bytes()).0);
}

#[test]
fn a_chart_of_many_partitions_stays_short_and_shows_the_hot_one() {
    let mut command = partition("--partitions 1000000 --client java --keys -");
    let (chart, _) = printed(&mut command, KEYS.as_bytes());
    assert!(chart.lines().count() < 80, "{chart}");
    assert_eq!(chart.matches(" 2 ##############").count(), 1, "{chart}");
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let clean = format!("{KEYS}größe-日本-🦀\n");
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let utf16 = |bytes: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(bytes).collect();
    let saved: [Vec<u8>; 7] = [
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        windows.clone().into(),
        clean.replace('\n', "\r").into(),
        clean.replace('\n', "\n\n \t\n").into(),
        clean.replace('\n', "\n\u{feff}").into(),
        clean.trim_end().into(),
    ];
    let load = |file: &[u8]| json_of(&mut partition("--partitions 97 --keys -"), file);
    let expected = load(clean.as_bytes());
    for file in saved {
        assert_eq!(load(&file), expected, "{}", file.escape_ascii());
    }
}

#[test]
fn doubtful_lines_are_noted() {
    let file = b"a\r\n\r\nb \r\n\"c\"\r\nnull\r\nd\tvalue\r\n\r\n";
    let (chart, notes) = printed(&mut partition("--partitions 7 --keys -"), file);
    assert!(chart.starts_with("5 keys over 7 partitions."));
    assert_table("partition_notes", &notes);
    let (_, notes) = printed(&mut partition("--partitions 7 Cargo.toml"), b"");
    assert!(notes.contains("use --keys"));
}

#[test]
fn bad_arguments_are_refused_with_their_cause() {
    for (args, cause) in [
        ("--partitions 0 a", "--partitions"),
        ("--partitions -3 a", "--partitions"),
        ("--partitions 2147483648 a", "--partitions"),
        ("--partitions 7", "KEY"),
        ("--partitions 7 --keys - a", "cannot be used with"),
        ("--partitions 7 --grow-to 6 a", "cannot remove partitions"),
        ("--partitions 7 --client jaba a", "java, librdkafka, sarama"),
        ("--partitions 7 --hex abc", "key \"abc\": --hex needs two"),
        (
            "--partitions 7 --keys no-such-file",
            "cannot read no-such-file",
        ),
        ("--partitions 2147483647 --keys -", "limit of 1000000"),
    ] {
        assert_refused(args, b"a\n", cause);
    }
}

#[test]
fn bad_files_are_refused_with_their_line() {
    let args = "--partitions 7 --keys -";
    assert_refused(args, b"", "no keys");
    assert_refused(args, b"\n\n", "no keys");
    assert_refused(args, b"a\r\ngr\xf6\xdfe\r\n", "line 2: not UTF-8");
    assert_refused(args, b"a\0\n\0", "line 1: not UTF-8");
    assert_refused(
        "--partitions 7 --hex --keys -",
        b"ff\n\nfg\n",
        "line 3: --hex",
    );
}

#[test]
fn a_line_may_be_one_mebibyte_long_and_no_more() {
    let args = "--partitions 7 --keys -";
    let longest = "k".repeat(1024 * 1024);
    let load = json_of(&mut partition(args), format!("{longest}\r\na").as_bytes());
    assert_eq!(load["keys"], 2);
    for rest in ["k", "\rk\n", "kkkkk\n"] {
        assert_refused(
            args,
            format!("a\n{longest}{rest}").as_bytes(),
            "line 2: no line feed",
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_larger_than_the_memory_allowed_is_streamed() {
    let file: String = (0..24_000)
        .map(|number| format!("{number:01000}\n"))
        .collect();
    let mut command = Command::new("sh");
    command
        .args(["-c", r#"ulimit -d 8192 && exec "$@""#, "sh"])
        .arg(get_cargo_bin("assignor"))
        .args(partition("--partitions 7 --client java --keys -").get_args());
    assert_eq!(json_of(&mut command, file.as_bytes())["keys"], 24_000);
}
