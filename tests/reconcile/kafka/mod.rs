//! Agreement with Kafka's own coordinator, on a recorded sample of `interop/kip848`.
//!
//! To record it again: `INTEROP_RECORD=1 interop/run test -p kip848`.

mod player;

use player::Player;

#[test]
fn the_recorded_sample_agrees_with_kafka() {
    let sample = include_str!("sample.txt");
    assert!(sample.lines().count() > 2000);
    let mut player = Player::new("start 0 0");
    for (line, number) in sample.lines().zip(1..) {
        let (line, kafka) = line.split_once(" => ").unwrap();
        assert_eq!(player.answer(line), kafka, "line {number}: {line}");
    }
}
