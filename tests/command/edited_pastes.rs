//! A paste that has been through an editor, a chat or a spreadsheet reads as the clean one does.

use crate::run::{paste, run, show};

const FILES: [&str; 6] = [
    "hand-edited-sorted.txt",
    "rpk-25.txt",
    "v3-client-id-spaces.txt",
    "v3-prompt-noise-crlf.txt",
    "v3.8-members-verbose-static.txt",
    "v4-members-verbose-reconciling.txt",
];

#[track_caller]
fn changes_nothing<T: AsRef<[u8]>>(edit: impl Fn(&str) -> T) {
    for file in FILES {
        let clean = paste(file);
        assert_eq!(show(edit(&clean)), show(&clean), "{file}");
    }
}

fn each_line(edit: impl Fn(&str) -> String) -> impl Fn(&str) -> String {
    move |text| text.lines().map(|line| edit(line) + "\n").collect()
}

fn utf_16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(bytes)
        .collect()
}

#[test]
fn saved_by_windows() {
    changes_nothing(|text| format!("\u{feff}{text}"));
    changes_nothing(|text| utf_16(&text.replace('\n', "\r\n"), u16::to_le_bytes));
    changes_nothing(|text| utf_16(text, u16::to_be_bytes));
    let json = include_str!("../../samples/group.json");
    assert_eq!(
        show(utf_16(&json.replace('\n', "\r\n"), u16::to_le_bytes)),
        show(json)
    );
}

#[test]
fn spacing_changed() {
    let joined = |by: &'static str| {
        each_line(move |line| line.split_whitespace().collect::<Vec<_>>().join(by))
    };
    changes_nothing(joined(" "));
    changes_nothing(each_line(|line| format!("    {}", line.trim_end())));
    changes_nothing(each_line(|line| line.replace("  ", " \u{a0}")));
    changes_nothing(each_line(|line| line.replace("    ", "\t")));
}

#[test]
fn titles_rules_and_empty_rows_added() {
    changes_nothing(|text| format!("Group billing on 3 March 2025\n=====\n{text}\n(end)"));
    changes_nothing(each_line(|line| format!("{line}\n  \n")));
}

#[test]
fn coloured_by_grep_or_spaced_by_a_web_page() {
    changes_nothing(|text| text.replace("orders", "\x1b[01;31m\x1b[Korders\x1b[m\x1b[K"));
    changes_nothing(|text| text.replace(' ', "\u{a0}"));
}

#[test]
fn a_new_column_is_ignored_but_shifts_nothing() {
    let clean = paste("v4.4-billing-offsets.txt");
    let wider = clean
        .replace("GROUP ", "ZONE  GROUP ")
        .replace("\nbilling ", "\na     billing ");
    let outcome = run("show - --format json", wider);
    assert_eq!(
        outcome.says("ignored unknown columns: ZONE").json(),
        show(clean)
    );
    let rpk = paste("rpk-25.txt").replace("HOST", "HOST X");
    run("show -", rpk).is_refused_with(&["cannot read this row"]);
}

#[test]
fn pasted_twice() {
    changes_nothing(|text| format!("{text}\n{text}"));
}

const TABLE: [[&str; 7]; 3] = [
    [
        "GROUP",
        "CONSUMER-ID",
        "GROUP-INSTANCE-ID",
        "HOST",
        "CLIENT-ID",
        "#PARTITIONS",
        "ASSIGNMENT",
    ],
    [
        "ship team",
        "POD ONE",
        "",
        "HOST1",
        "app",
        "3",
        "orders(0,1), refunds(0)",
    ],
    ["ship team", "POD TWO", "pod-2", "HOST2", "", "0", "-"],
];

fn table(cell: impl Fn(&str) -> String, between: &str) -> String {
    TABLE.map(|row| row.map(&cell).join(between)).join("\n")
}

#[test]
fn through_a_spreadsheet_or_a_wiki() {
    let clean = table(|cell| format!("{cell:20}"), "");
    let expected = show(&clean);
    assert_eq!(expected["members"]["POD ONE"]["owned"]["refunds"][0], 0);
    assert_eq!(expected["members"]["POD TWO"]["instance_id"], "pod-2");

    let markdown = each_line(|line| format!("| {line} |"))(&table(str::to_owned, " | "));
    let (header, rows) = clean.split_once('\n').unwrap();
    for edited in [
        table(str::to_owned, "\t"),
        table(str::to_owned, ";") + "\n;;;;;;",
        table(|cell| format!("\"{cell}\""), ","),
        markdown.replacen('\n', "\n|---|---|\n", 1),
        format!("{}\n{rows}", header.to_lowercase()),
    ] {
        assert_eq!(show(&edited), expected, "{edited}");
    }
    run("show -", table(str::to_owned, ",")).is_refused_with(&[
        "line 2",
        "9 cells",
        "header has 7",
    ]);
}

#[test]
fn stand_ins_that_line_up_by_chance() {
    let clean = paste("hand-edited-sorted.txt");
    let longer = show(clean.replace("HOST1", "HOST123")).to_string();
    assert_eq!(longer.replace("HOST123", "HOST1"), show(clean).to_string());
}

#[test]
fn sorted_so_that_the_header_comes_last() {
    let clean = paste("v3-client-id-spaces.txt");
    assert_eq!(
        show(clean.lines().rev().collect::<Vec<_>>().join("\n")),
        show(clean)
    );
}

#[test]
fn skipped_text_is_reported() {
    run("show -", paste("v3-prompt-noise-crlf.txt")).says("on lines 1, 2, 3, 11, 12");
}

#[test]
fn a_damaged_row_is_an_error_with_its_line() {
    let clean = paste("v3-prompt-noise-crlf.txt");
    let row = clean.lines().nth(6).unwrap();
    let damaged = [
        (
            row.replace(" 0          24688 ", " zero       24688 "),
            "PARTITION is \"zero\"",
        ),
        (
            row.replace(" 0          24688 ", " -1         24688 "),
            "PARTITION cannot be -1",
        ),
        (
            row.replace(" 0          24688 ", " 2147483647 24688 "),
            "past the limit",
        ),
        (
            row.replacen("24688           ", "", 1),
            "cannot read this row",
        ),
        (
            row.replacen("24688           ", "24688 7 ", 1),
            "cannot read this row",
        ),
        (
            row.replace(&row[91..146], &format!("{:55}", "-")),
            "HOST but no member id",
        ),
        (row[..110].to_owned(), "ends before HOST"),
        (row[..80].to_owned(), "CONSUMER-ID is blank"),
        (row[..22].to_owned(), "PARTITION is blank"),
    ];
    for (bad, cause) in damaged {
        run("show -", clean.replace(row, &bad)).is_refused_with(&["line 7", cause]);
    }
    let members = paste("v3.8-members-verbose-static.txt");
    run("show -", members.replace(", refunds(1)", "")).is_refused_with(&["line 3", "lists 6"]);
    run("show -", members.replace("refunds(1)", "refunds(1"))
        .is_refused_with(&["line 3", "not a list"]);
}

#[test]
fn a_paste_without_a_whole_header_is_refused() {
    let clean = paste("v3-client-id-spaces.txt");
    let rows = clean.lines().skip(2).collect::<Vec<_>>().join("\n");
    run("show -", rows).is_refused_with(&["line 1", "no header"]);
    let cut = |width| each_line(move |line| line.chars().take(width).collect())(&clean);
    run("show -", cut(70)).is_refused_with(&["line 2", "no CONSUMER-ID", "terminal"]);
    // What is left after LAG is a whole table of another kind.
    run("show -", cut(80)).says("owners are not shown");
}

/// Wherever the terminal folds the lines, no id is cut short in silence.
#[test]
fn a_wrapped_paste_is_refused_or_read_rightly() {
    let clean = paste("v3-prompt-noise-crlf.txt");
    // A host or a client id may lose its end to a line that is then reported as skipped.
    let unlabelled = |mut group: serde_json::Value| {
        for member in group["members"].as_object_mut().unwrap().values_mut() {
            (member["host"], member["client_id"]) = Default::default();
        }
        group
    };
    let expected = unlabelled(show(&clean));
    for width in 60..=165 {
        let fold = |line: &str| {
            let pieces = line.as_bytes().chunks(width).map(String::from_utf8_lossy);
            pieces.collect::<Vec<_>>().join("\n")
        };
        let outcome = run("show - --format json", each_line(fold)(&clean));
        match outcome.code {
            Some(0) => assert_eq!(unlabelled(outcome.json()), expected, "{width}"),
            _ => outcome.is_refused_with(&["line "]),
        }
    }
}
