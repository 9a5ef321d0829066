//! Keys go where the other clients put them.

use assignor::partitioner::{Keyed, Partitioner, PartitionerError, Preset};

use crate::orders;

fn of_seven(preset: Preset, key: &[u8]) -> Option<i32> {
    preset.partition_for_key(Some(key), 7).unwrap()
}

#[test]
fn hashes_have_their_known_values() {
    let known: [(&[u8], u32, u32, u32); 5] = [
        (b"", 0x106e_08d9, 0x0000_0000, 0x811c_9dc5),
        (b"21", 0xc5f2_f8ec, 0xfd77_46b4, 0x8cf2_97ec),
        (b"abc", 0x1c94_221b, 0x3524_41c2, 0x1a47_e90b),
        (b"1234", 0x9fc9_7b14, 0x9be3_e0a3, 0xfdc4_22fd),
        (b"foobar", 0xd0e4_7bbe, 0x9ef6_1f95, 0xbf9c_f968),
    ];
    for (key, murmur, crc, fnv) in known {
        for (preset, hash) in [
            (Preset::Java, murmur & 0x7fff_ffff),
            (Preset::SaramaCrc32, crc),
            (Preset::SaramaReference, fnv & 0x7fff_ffff),
        ] {
            let partition = preset.partition_for_key(Some(key), i32::MAX).unwrap();
            assert_eq!(partition, Some((hash % 0x7fff_ffff) as i32));
        }
    }
}

#[test]
fn librdkafka_reads_its_crc_as_unsigned() {
    // This key's CRC has its top bit set.
    assert_eq!(of_seven(Preset::Librdkafka, b"order-1"), Some(6));
}

#[test]
fn java_drops_the_sign_bit_of_a_negative_hash() {
    // Read as unsigned it would give 6, and its absolute value 5.
    assert_eq!(of_seven(Preset::Java, b"order-3"), Some(4));
}

#[test]
fn trailing_bytes_above_127_are_not_sign_extended() {
    assert_eq!(of_seven(Preset::Java, &[0xff, 0xfe, 0x80]), Some(3));
}

#[test]
fn the_hash_without_a_positive_counterpart_does_not_overflow() {
    // This key's FNV-1a is 0x8000_0000.
    assert_eq!(of_seven(Preset::Sarama, b"1468509572224"), Some(2));
}

#[test]
fn an_empty_key_is_a_key_except_to_librdkafka() {
    assert_eq!(of_seven(Preset::Java, b""), Some(2));
    assert_eq!(Preset::Java.partition_for_key(None, 7).unwrap(), None);
    assert_eq!(of_seven(Preset::Librdkafka, b""), None);
    assert_eq!(of_seven(Preset::SaramaCrc32, b""), Some(0));
}

#[test]
fn the_default_is_java_and_hashes_over_unavailable_partitions_too() {
    let record = orders(7).with_availability(&|partition| partition < 2);
    let partition = Keyed::default().partition(&record.with_key(b"order-1"));
    assert_eq!(partition.unwrap(), 4);
}

#[test]
fn presets_are_found_by_name() {
    for preset in Preset::all() {
        assert_eq!(preset.to_string().parse::<Preset>().unwrap(), preset);
    }
    for (name, preset) in [
        (" Java ", Preset::Java),
        ("franz-go", Preset::Java),
        ("consistent_random", Preset::Librdkafka),
        ("consistent", Preset::LibrdkafkaConsistent),
        ("murmur2_random", Preset::LibrdkafkaMurmur2Random),
        ("random", Preset::LibrdkafkaRandom),
    ] {
        assert_eq!(name.parse::<Preset>().unwrap(), preset);
    }
}

#[test]
fn an_unknown_name_gets_the_list_of_names() {
    let error = "jaba".parse::<Preset>().unwrap_err();
    assert!(matches!(&error, PartitionerError::UnknownPreset { name, .. } if name == "jaba"));
    assert!(error.to_string().contains("java, librdkafka, sarama, "));
}

/// The sample comes from the real Java, librdkafka and sarama code. To record it again:
/// `INTEROP_RECORD=1 interop/run test -p partitioners recorded`.
#[test]
fn every_preset_agrees_with_its_clients_recorded_answers() {
    let mut lines = include_str!("recorded.txt")
        .lines()
        .map(|line| line.split(' '));
    let names = lines.next().unwrap().skip(2);
    let presets: Vec<Preset> = names.map(|name| name.parse().unwrap()).collect();
    assert!(Preset::all().all(|preset| presets.contains(&preset)));

    let mut cases = 0;
    for mut words in lines {
        let count = words.next().unwrap().parse().unwrap();
        let digits = words.next().unwrap().strip_prefix("0x");
        let key = digits.map(|digits| hex::decode(digits).unwrap());
        let place = |preset: &Preset| preset.partition_for_key(key.as_deref(), count).unwrap();
        let ours: Vec<_> = presets.iter().map(place).collect();
        let theirs: Vec<_> = words.map(|word| word.parse().ok()).collect();
        assert_eq!(ours, theirs, "key {digits:?} over {count} partitions");
        cases += 1;
    }
    assert!(cases > 200);
}
