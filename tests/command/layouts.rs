//! What the tools print, version by version. `describe/expected.json` has the reading of each file.

use assignor::{GroupState, Partitions};
use serde_json::{Value, json};

use crate::run::{command, finish, paste, run, show};

/// Each file with each of its groups, but for the one that lists no partitions.
fn readings() -> Vec<(String, Value)> {
    let expected: serde_json::Map<String, Value> =
        serde_json::from_str(&paste("expected.json")).unwrap();
    let groups = expected.iter().flat_map(|(file, groups)| {
        groups
            .as_array()
            .unwrap()
            .iter()
            .map(move |group| (file.clone(), group.clone()))
    });
    groups
        .filter(|(_, group)| !group["topics"].is_null())
        .collect()
}

fn read(file: &str, group: &Value) -> Value {
    let mut command = command(&format!("show tests/command/describe/{file} --format json"));
    command.args(["--group", group["group"].as_str().unwrap()]);
    finish(command, b"").json()
}

fn partitions(value: &Value) -> Partitions {
    serde_json::from_value::<Option<_>>(value.clone())
        .unwrap()
        .unwrap_or_default()
}

#[test]
fn every_file_gives_its_expected_reading() {
    let readings = readings();
    assert_eq!(readings.len(), 10);
    for (file, expected) in readings {
        let state: GroupState = serde_json::from_value(read(&file, &expected)).unwrap();
        assert_eq!(json!(state.name()), expected["group"], "{file}");
        assert_eq!(json!(state.status()), expected["state"], "{file}");
        assert_eq!(json!(state.strategy()), expected["strategy"], "{file}");
        let counts = state
            .topics()
            .map(|topic| (topic.name(), topic.partition_count()));
        assert_eq!(Value::from_iter(counts), expected["topics"], "{file}");

        let members = expected["members"].as_object().unwrap();
        let count = expected["member_count"]
            .as_u64()
            .map_or(members.len(), |it| it as usize);
        assert_eq!(state.members().len(), count, "{file}");
        for (id, owned) in members {
            assert_eq!(
                state.claim(id).unwrap().partitions(),
                &partitions(owned),
                "{file}: {id}"
            );
            assert_eq!(
                json!(state.member(id).unwrap().instance_id()),
                expected["instance_ids"][id]
            );
            assert_eq!(
                json!(state.target(id)),
                expected["target"][id],
                "{file}: {id}"
            );
        }

        let previous = state.previous().unwrap();
        let all = state
            .topics()
            .flat_map(|it| (0..it.partition_count()).map(|number| (it.name(), number)));
        let unowned: Partitions = all
            .filter(|(topic, it)| previous.owner(topic, *it).is_none())
            .collect();
        let unowned = unowned.difference(&partitions(&expected["not_listed"]));
        assert_eq!(unowned, partitions(&expected["unowned"]), "{file}");
    }
}

#[test]
fn what_show_writes_reads_back_as_the_same_group() {
    for (file, expected) in readings() {
        let written = read(&file, &expected);
        assert_eq!(show(written.to_string()), written, "{file}");
    }
}

#[test]
fn members_subscribe_to_the_topics_that_somebody_reads() {
    let outcome = run(
        "show - --group billing --format json",
        paste("v3-all-groups.txt"),
    );
    for member in outcome.json()["members"].as_object().unwrap().values() {
        assert_eq!(member["topics"], json!(["orders"]));
    }
    outcome
        .says("assumed that every member subscribes to each topic that some member reads")
        .says("no member reads legacy");
}

#[test]
fn lag_is_kept_and_is_never_negative() {
    let group = show(paste("v3-prompt-noise-crlf.txt"));
    let lag = json!({"0": 0, "1": 870, "2": 870, "3": 0, "4": 0});
    assert_eq!(group["topics"]["orders"]["lag"], lag);
}

const OFFSETS_2_1: &str = "
TOPIC           PARTITION  CURRENT-OFFSET  LOG-END-OFFSET  LAG             CONSUMER-ID                                     HOST            CLIENT-ID
orders          0          5               9               4               consumer-1-74c9df6a-cc01-4cdd-9474-031b7f26144b /192.0.2.61     consumer-1
orders          1          -               0               -               consumer-1-74c9df6a-cc01-4cdd-9474-031b7f26144b /192.0.2.61     consumer-1
orders          2          7               7               0               consumer-2-f1d69ed6-17f5-4837-9708-20fe119a72d1 /192.0.2.62     consumer-2
";

const STATE_2_1: &str = "
COORDINATOR (ID)          ASSIGNMENT-STRATEGY       STATE                #MEMBERS
broker.example:9092 (1)   range                     Stable               3
";

fn owned(group: &Value) -> Vec<String> {
    let members = group["members"].as_object().unwrap().values();
    members
        .map(|member| partitions(&member["owned"]).to_string())
        .collect()
}

#[test]
fn the_three_views_of_2_1_merge_in_any_order() {
    let members = paste("v2.1-members-counts-only.txt");
    let group = show([OFFSETS_2_1, &members, STATE_2_1].concat());
    assert_eq!(owned(&group), ["orders[0,1]", "orders[2]", "-"]);
    assert!(group["members"]["consumer-3-aa05e11a-b271-4945-b95e-8229451abd81"].is_object());
    assert_eq!(
        (&group["strategy"], &group["state"]),
        (&json!("range"), &json!("stable"))
    );
    assert_eq!(show([STATE_2_1, &members, OFFSETS_2_1].concat()), group);
    let in_two_files = "show - tests/command/describe/v2.1-members-counts-only.txt --format json";
    assert_eq!(
        run(in_two_files, [OFFSETS_2_1, STATE_2_1].concat()).json(),
        group
    );
}

#[test]
fn a_stated_member_count_adds_the_idle_members() {
    let outcome = run("show - --format json", [OFFSETS_2_1, STATE_2_1].concat());
    assert_eq!(owned(&outcome.json()), ["-", "orders[0,1]", "orders[2]"]);
    outcome.says("added 1 idle member");
}

#[test]
fn a_row_of_dashes_is_an_idle_member() {
    let idle =
        "-  -  -  -  -  consumer-3-aa05e11a-b271-4945-b95e-8229451abd81 /192.0.2.63 consumer-3";
    assert_eq!(
        owned(&show([OFFSETS_2_1, idle].concat())),
        ["orders[0,1]", "orders[2]", "-"]
    );
}

#[test]
fn views_that_disagree_are_pointed_out() {
    let cut = OFFSETS_2_1.replace("orders          1 ", "# orders 1 ");
    let outcome = run(
        "show -",
        [cut, paste("v2.1-members-counts-only.txt")].concat(),
    );
    outcome.says("warning: the views disagree on \"consumer-1-");
    let outcome = run(
        "show -",
        [OFFSETS_2_1, &STATE_2_1.replace(" 3", " 1")].concat(),
    );
    outcome.says("warning: one view has 1 member, but together they name 2");
}

#[test]
fn a_partition_with_two_owners_is_a_tie_in_one_view_and_a_change_across_two() {
    let moved = OFFSETS_2_1.replace("orders          2 ", "orders          1 ");
    run("show -", &moved).says("more than one member owns orders[1]");
    let outcome = run("show -", [OFFSETS_2_1, &moved].concat());
    outcome.says("owns partition 1 of \"orders\" in the view at standard input, line 8, but not");
}

#[test]
fn the_verbose_views_of_4_x_tell_the_protocols_apart() {
    let offsets = "
GROUP           TOPIC           PARTITION  LEADER-EPOCH    CURRENT-OFFSET  LOG-END-OFFSET  LAG             CONSUMER-ID     HOST            CLIENT-ID
billing         orders          0          2               5               9               4               POD_ONE         /192.0.2.61     app
";
    let state = |epochs: &str| {
        format!(
            "{offsets}
GROUP           COORDINATOR (ID)          ASSIGNMENT-STRATEGY  STATE                GROUP-EPOCH     TARGET-ASSIGNMENT-EPOCH   #MEMBERS
billing         broker.example:9092  (1)  range                Stable               {epochs}                         1"
        )
    };
    assert_eq!(
        show(offsets)["topics"]["orders"],
        json!({"partitions": 1, "end_offsets": {"0": 9}, "lag": {"0": 4}})
    );
    assert_eq!(show(offsets)["protocol"], Value::Null);
    assert_eq!(show(state("-               -"))["protocol"], "classic");
    assert_eq!(show(state("7               7"))["protocol"], "consumer");
    assert_eq!(
        show(offsets.replace("POD_ONE", "Uut0t086w2KIEhXjHtMsqw"))["protocol"],
        "consumer"
    );
}

#[test]
fn rpk_names_each_group_above_its_table() {
    let older = "
GROUP        archiver
COORDINATOR  0
STATE        Empty
BALANCER
MEMBERS      0

TOPIC   PARTITION  CURRENT-OFFSET  LOG-END-OFFSET  LAG   MEMBER-ID  CLIENT-ID  HOST  ERROR
orders  0          3               5               2
orders  1          3               -1              -1                                UNKNOWN_TOPIC_OR_PARTITION: not here
";
    let both = [&paste("rpk-25.txt"), older].concat();
    let mut archiver = run("show - --group archiver --format json", &both).json();
    let looks = archiver.as_object_mut().unwrap().remove("looks").unwrap();
    assert_eq!(looks[0]["offsets"]["orders"]["commit"], json!([3, 3]));
    let topics = json!({"orders": {"partitions": 2, "end_offsets": {"0": 5}, "lag": {"0": 2}}});
    assert_eq!(
        archiver,
        json!({"group": "archiver", "state": "empty", "topics": topics, "members": {}})
    );
    assert_eq!(
        run("show - --group billing --format json", &both).json(),
        show(paste("rpk-25.txt"))
    );
}

/// The `v4.4-` files are the output of Kafka 4.4.0 for live groups.
#[test]
fn the_views_of_a_live_classic_group_agree() {
    let view = |name: &str| paste(&format!("v4.4-billing-{name}.txt"));
    let shares = [
        "orders[3-5] refunds[1]",
        "orders[0-2] refunds[0]",
        "orders[6-8] refunds[2]",
        "orders[9-11] refunds[3]",
    ];
    for name in ["offsets", "offsets-verbose", "members-verbose"] {
        assert_eq!(owned(&show(view(name))), shares, "{name}");
    }
    run("show -", view("state")).is_refused_with(&["no partition", "--describe"]);

    let names =
        ["offsets", "members", "state"].map(|name| [view(name), view(&format!("{name}-verbose"))]);
    let outcome = run("show - --format json", names.concat().concat());
    let group = outcome.json();
    assert_eq!(owned(&group), shares);
    assert_eq!(
        (&group["strategy"], &group["protocol"]),
        (&json!("range"), &json!("classic"))
    );
    assert_eq!(
        group["topics"]["refunds"]["lag"],
        json!({"0": 10, "1": 63, "2": 0, "3": 72})
    );
    let java = &group["members"]["billing-java-d49503d3-ecbc-405e-a554-6069b023beb0"];
    assert_eq!(
        (&java["instance_id"], &java["target"]),
        (&json!("billing-java"), &Value::Null)
    );
    assert!(!outcome.stderr.contains("warning"), "{}", outcome.stderr);
}

#[test]
fn a_live_kip_848_group_has_epochs_and_targets() {
    let views =
        ["members", "state"].map(|name| paste(&format!("v4.4-shipping-{name}-verbose.txt")));
    let group = show(views.concat());
    assert_eq!(
        (&group["strategy"], &group["protocol"]),
        (&json!("uniform"), &json!("consumer"))
    );
    let share = json!({"labels": [0, 1, 2], "parcels": [4]});
    let member = json!({
        "topics": ["labels", "parcels"], "owned": share, "generation": 3, "target": share,
        "client_id": "shipping-a", "host": "/127.0.0.1"
    });
    assert_eq!(group["members"]["VLPlKi8PQZ2En5zm9zUgdA"], member);
}
