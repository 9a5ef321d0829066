//! Lines that `date` and `watch` print. All of them show Fri Mar 6 14:08:07 UTC 2026.

use std::time::Duration;

use crate::input::date::Date;

const SECONDS: u64 = 1_772_806_087;

/// GNU `date` printed these in the zone Europe/Berlin, each in another locale.
const LOCALES: &str = "\
Fri Mar  6 03:08:07 PM CET 2026
Fri  6 Mar 15:08:07 CET 2026
Friday 06 March 2026 03:08:07 PM CET
Fr 6. Mär 15:08:07 CET 2026
ven. 06 mars 2026 15:08:07 CET
vie 06 mar 2026 15:08:07 CET
ven 6 mar 2026, 15:08:07, CET
sex 06 mar 2026 15:08:07 CET
vr  6 mrt 2026 15:08:07 CET
Пт 06 мар 2026 15:08:07 CET
pią, 6 mar 2026, 15:08:07 CET
pe 6.3.2026 15.08.07 +0100
Cum 06 Mar 2026 15:08:07 CET
2026年  3月  6日 金曜日 15:08:07 CET
2026年 03月 06日 星期五 15:08:07 CET
西元2026年03月06日 (週五) 15時08分07秒 CET
2026. 03. 06. (금) 15:08:07 CET
Pá 6. března 2026, 15:08:07 CET
fr. 06. mars 15:08:07 +0100 2026
2026. márc. 6., péntek, 15:08:07 CET
п'ятниця, 6 березня 2026 15:08:07 +0100
Thứ sáu, 06 Tháng 3 năm 2026 15:08:07 CET";

#[test]
fn every_locale_and_spelling_of_a_zone_gives_the_same_time() {
    let others = [
        "Fri Mar  6 14:08:07 UTC 2026",
        "Fri Mar  6 09:08:07 AM EST 2026",
        "Fri Mar  6 11:08:07 -03 2026",
        "Sat Mar  7 12:08:07 AM AEST 2026",
        "Fri, 06 Mar 2026 19:38:07 +0530",
        "2026-03-06T14:08:07Z",
        "2026-03-06T10:38:07-03:30",
        "2026-03-06T14:08:07,000000000+00:00",
        "2026-03-06 15:08:07.000+01:00",
        "06.03.2026 15:08:07 CET",
        "=== Fri Mar  6 14:08:07 UTC 2026 ===",
        "# Taken at Fri Mar  6 14:08:07 GMT 2026",
        "1772806087",
    ];
    for line in LOCALES.lines().chain(others) {
        let (time, unclear) = (Duration::from_secs(SECONDS), String::new());
        assert_eq!(Date::parse(line), Some(Date { time, unclear }), "{line}");
    }
}

#[test]
fn a_time_with_no_known_zone_is_taken_as_it_stands() {
    let command = "kafka-consumer-groups.sh --bootstrap-server 10.0.0.1:9092 --describe";
    for (line, unclear) in [
        (
            format!("Every 2.0s: {command}    ops-1: Fri Mar  6 14:08:07 2026"),
            "no zone",
        ),
        (
            format!("Every 30.0s: {command}     Fri Mar  6 14:08:07 2026"),
            "no zone",
        ),
        (
            format!("Alle 2,0s: {command}...  ops-1: Fri Mar  6 14:08:07 2026"),
            "no zone",
        ),
        (
            format!("Every 2.0s: {command}     2026-03-06 14:08:07"),
            "no zone",
        ),
        ("Friday, March 6, 2026 2:08:07 PM".into(), "no zone"),
        ("Fri Mar  6 14:08:07 IST 2026".into(), "IST"),
    ] {
        let (time, unclear) = (Duration::from_secs(SECONDS), unclear.into());
        assert_eq!(Date::parse(&line), Some(Date { time, unclear }), "{line}");
    }
}

#[test]
fn other_lines_with_a_clock_in_them_are_no_dates() {
    for line in [
        "Last login: Fri Mar  6 14:08:07 2026",
        "orders-1:10:20",
        "billing 10.10.10.10:9092 (1) range Stable 3",
        "Fri Feb 30 14:08:07 UTC 2026",
        "the deploy of release 7 began on 6 March 2026 at 14:08:07",
    ] {
        assert_eq!(Date::parse(line), None, "{line}");
    }
}
