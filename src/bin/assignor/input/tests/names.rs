//! Text that could be taken for something that it is not.

use assignor::GroupProtocol;

use super::support::{A, HEADER, offsets, read, shares};

#[test]
fn a_caption_made_of_titles_is_no_header() {
    let table = offsets(&[(9, 1, A)]);
    for caption in [
        "Consumer group billing",
        "Consumer group lag",
        "Group owner",
        "Topic partitions",
    ] {
        let reading = read(&[&format!("{caption}\n{table}")]).unwrap();
        assert_eq!(shares(&reading), ["t[0]"], "{caption}");
    }
}

#[test]
fn a_commented_table_is_read_only_where_there_is_no_other() {
    let comment = |table: String| String::from_iter(table.lines().map(|it| format!("# {it}\n")));
    let old = comment(offsets(&[(9, 1, A), (9, 1, A)]));
    assert_eq!(shares(&read(&[&old]).unwrap()), ["t[0,1]"]);
    assert_eq!(
        shares(&read(&[&(old + &offsets(&[(9, 1, A)]))]).unwrap()),
        ["t[0]"]
    );
}

#[test]
fn a_quoted_table_is_read_beside_a_plain_one() {
    let quoted = format!("> {HEADER}\n> g t 1 8 9 1 {A} /192.0.2.1 a\n");
    let reading = read(&[&(quoted + &offsets(&[(9, 1, A)]))]).unwrap();
    assert_eq!(shares(&reading), ["t[0,1]"]);
}

#[test]
fn a_log_line_between_rows_is_skipped() {
    let log = "2025-03-05 09:14:07,120 WARN connection to /192.0.2.9 failed 3 times";
    let table = offsets(&[(9, 1, A), (9, 1, A)]).replace("g t 1", &format!("{log}\ng t 1"));
    assert_eq!(shares(&read(&[&table]).unwrap()), ["t[0,1]"]);
}

#[test]
fn every_clients_kip_848_id_shows_the_protocol() {
    let protocol = |id| {
        let table = format!("{HEADER}\ng t 0 1 1 0 {id} /192.0.2.1 app");
        read(&[&table]).unwrap().state.protocol()
    };
    for id in [
        "q1Sh-9_ISia_zwGINzRvyQ",
        "/1Sh+9/ISia/zwGINzRvyQ",
        "q1Sh-9_ISia_zwGINzRvyQ==",
    ] {
        assert_eq!(protocol(id), Some(GroupProtocol::Consumer), "{id}");
    }
    assert_eq!(protocol(A), None);
}

#[test]
fn old_kafka_has_words_for_what_it_does_not_know() {
    let table = "GROUP, TOPIC, PARTITION, CURRENT OFFSET, LOG END OFFSET, LAG, OWNER
        g, t, 0, unknown, 4, unknown, none
        g, t, 1, 3, 4, 1, reader_/192.0.2.1";
    let reading = read(&[table]).unwrap();
    assert_eq!(
        (shares(&reading), reading.state.lag("t", 0)),
        (vec!["t[1]".into()], None)
    );
}

#[test]
fn both_of_kcls_tables_belong_to_the_group_above_them() {
    let group = |name: &str| {
        format!(
            "GROUP {name}\nCOORDINATOR 1\nSTATE Stable\n\
             TOPIC PARTITION LAG MEMBER-ID CLIENT-ID HOST RACK\nt 0 1 {A} a /192.0.2.1 east\n\
             MEMBER-ID CLIENT-ID HOST SUBSCRIBED-TOPICS ASSIGNMENT\n{A} a /192.0.2.1 t,u,v t:0 u:1,2\n"
        )
    };
    let reading = read(&[&group("g")]).unwrap();
    assert_eq!(shares(&reading), ["t[0] u[1,2]"]);
    let member = reading.state.member(A).unwrap();
    assert_eq!((member.rack(), member.topics().len()), (Some("east"), 3));
    let error = read(&[&(group("g") + &group("h"))])
        .unwrap_err()
        .to_string();
    assert!(error.starts_with("the input holds 2 groups"), "{error}");
}

/// The first release made an error value for each cell that it tried and turned down.
#[test]
fn a_squeezed_row_costs_about_as_much_as_an_aligned_one() {
    let squeezed = offsets(&[(9, 1, A); 200]);
    let pad = |line: &str| String::from_iter(line.split(' ').map(|it| format!("{it:40}"))) + "\n";
    let aligned = String::from_iter(squeezed.lines().map(pad));
    let cost =
        |text: &str| allocation_counter::measure(|| drop(read(&[text]).unwrap())).count_total;
    assert!(cost(&squeezed) < 3 * cost(&aligned));
}
