//! `assignor compare --report`.

use std::fs;
use std::path::Path;

use super::*;

fn report(name: &str, args: &str, input: &str) -> String {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    succeeded(run(
        args.split(' ').chain(["--report", path.to_str().unwrap()]),
        input,
    ));
    fs::read_to_string(path).unwrap()
}

#[test]
fn names_stay_text() {
    let group = r#"{"topics": {"<script>a</script>": 2, "b\u001b": 2},
        "members": {"\"><img src=x>\u001b": {}, "</title><script>": {}}}"#;
    let page = report("names.html", "- -e restart:img -e leave:title", group);
    assert!(page.contains("&lt;/title&gt;&lt;script&gt;"));
    for markup in ["<script", "<img", "\u{1b}"] {
        assert!(!page.contains(markup), "{markup}");
    }
    assert!(!printed("- -e restart:img -e leave:title", group).contains('\u{1b}'));
}

#[test]
fn the_report_stands_alone_with_two_charts_for_each_strategy() {
    let page = report(
        "large.html",
        "--topic orders=500 --members 20 --runs 1 --no-trials --rate 9/s --capacity 1/s",
        "",
    );
    assert_eq!(
        page.matches("<svg").count(),
        2 * page.matches("<details").count()
    );
    assert_eq!(
        (
            page.matches("<details").count(),
            page.matches("<details open").count()
        ),
        (7, 2)
    );
    assert!(page.len() < 2_000_000, "{} bytes", page.len());
    for reference in ["src=", "href=", "url(", "@import", "NaN", "an even sample"] {
        assert!(!page.contains(reference), "{reference}");
    }
}

/// The row, the left edge and the right edge of each rectangle that is drawn as a pause.
fn pauses_drawn(page: &str) -> Vec<[f64; 3]> {
    let (_, rest) = page.split_once(r#"<path class="paused" d=""#).unwrap();
    let rectangles = rest
        .split('"')
        .next()
        .unwrap()
        .split_terminator('M')
        .skip(1);
    let edges = rectangles.map(|rectangle| {
        let numbers = rectangle
            .split([' ', 'H', 'v'])
            .map(|it| it.parse().unwrap());
        let numbers: Vec<f64> = numbers.collect();
        [numbers[1], numbers[0], numbers[2]]
    });
    edges.collect()
}

#[test]
fn the_report_draws_a_pause_on_its_rows_and_to_scale() {
    let args = "--topic orders=7 --members 3 -e crash:C0 --strategy sticky --heartbeat 0s";
    let page = report("small.html", args, "");
    let pauses = pauses_drawn(&page);
    let first = pauses
        .iter()
        .map(|[_, left, _]| *left)
        .fold(f64::MAX, f64::min);
    let (crashed, others): (Vec<[f64; 3]>, Vec<_>) = pauses.iter().partition(|it| it[1] == first);
    assert_eq!(
        Vec::from_iter(crashed.iter().map(|it| it[0])),
        [0.0, 3.0, 6.0]
    );
    let width = |[_, left, right]: [f64; 3]| right - left;
    // The crashed member's partitions wait for 45 s and the round, and the others for the round.
    assert_eq!((width(crashed[0]) / width(others[0])).round(), 46.0);
}

#[test]
fn lag_is_drawn_only_for_traffic_that_is_known() {
    let page = report(
        "no-lag.html",
        "--topic t=7 --members 3 --strategy range",
        "",
    );
    assert_eq!(page.matches("<svg").count(), 1);
    assert!(page.contains("Give --rate and --capacity"));
}

#[test]
fn a_report_that_cannot_be_written_leaves_the_table() {
    let args = "--topic orders=7 --members 3 --report no/such/folder/page.html";
    let output = run(args.split(' '), "");
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stdout).contains("STRATEGY"));
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(message.contains("cannot write the report to no/such/folder"));
}

#[test]
fn the_report_does_not_overwrite_the_input() {
    let folder = env!("CARGO_TARGET_TMPDIR");
    let (input, alias) = (format!("{folder}/own.json"), format!("{folder}/./own.json"));
    fs::write(&input, BILLING).unwrap();
    let output = run([&*input, "--report", &alias], "");
    assert!(String::from_utf8_lossy(&output.stderr).contains("would overwrite the input"));
    assert_eq!(fs::read_to_string(input).unwrap(), BILLING);
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_halfway_leaves_the_old_report() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("full-disk");
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("page.html"), "yesterday's").unwrap();
    // The shell limits the size of a file to one block, and makes going past it a plain error.
    let script = r#"trap '' XFSZ; ulimit -f 1; exec "$0" compare --topic t=7 --members 3 --report page.html"#;
    let mut shell = Command::new("sh");
    shell
        .current_dir(&folder)
        .args(["-c", script])
        .arg(get_cargo_bin("assignor"));
    assert_eq!(shell.output().unwrap().status.code(), Some(1));
    assert_eq!(
        fs::read_to_string(folder.join("page.html")).unwrap(),
        "yesterday's"
    );
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn a_report_is_written_through_a_link_and_keeps_its_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let (file, link) = (folder.join("linked.html"), folder.join("link.html"));
    let _ = fs::remove_file(&link);
    fs::write(&file, "").unwrap();
    fs::set_permissions(&file, PermissionsExt::from_mode(0o640)).unwrap();
    symlink(&file, &link).unwrap();
    let page = report("link.html", "--topic t=7 --members 3 -e join", "");
    assert_eq!(fs::read_to_string(&file).unwrap(), page);
    assert_eq!(
        fs::metadata(&file).unwrap().permissions().mode() & 0o777,
        0o640
    );
}
