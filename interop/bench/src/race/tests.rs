use assignor::Group;

use super::*;

#[test]
fn a_time_out_enters_ratios_at_the_limit() {
    let ms = Duration::from_millis;
    let row = |name: &str, ours, peers: [Option<u64>; 2]| Row {
        name: name.into(),
        ours: vec![ms(ours)],
        peers: peers.map(|time| time.map(ms)).into(),
    };
    let results = Results {
        race: &ROUND,
        limit: ms(20_000),
        rows: vec![
            row("a", 10, [Some(160), Some(40)]),
            row("b", 200, [None, None]),
        ],
    };
    let markdown = results.section().markdown;
    let expected = [
        "| a | 10 | 160 | 40 | 4.0× |",
        "| b | 200 | over 20 s | over 20 s | ≥ 100× |",
        "| **Geometric mean ÷ ours** | 1.0× | ≥ 40× | ≥ 20× | **≥ 20×** |",
    ];
    assert_eq!(markdown.lines().skip(2).collect::<Vec<_>>(), expected);
}

#[test]
fn every_contender_gives_a_checked_result_on_every_workload() -> Result<()> {
    for race in [ASSIGN, ROUND, RANGE, ROUND_ROBIN] {
        for &contender in race.ours.iter().chain(race.peers) {
            let mut runner = contender.start(Jvm::Small)?;
            for workload in RACED {
                let input = workload.input(8, Phase::After);
                runner.load(&input)?;
                repeat(&mut *runner, Duration::ZERO, 2)?;
                check_result(contender, &mut *runner, &input)
                    .with_context(|| format!("{contender:?} on {workload:?}"))?;
            }
        }
    }
    Ok(())
}

/// Always gives the same result, whatever it is asked.
struct Fixed(Assignment);

impl Runner for Fixed {
    fn load(&mut self, _: &Input) -> Result<()> {
        Ok(())
    }

    fn time(&mut self, _: u32, _: Duration) -> Result<Option<Vec<Duration>>> {
        Ok(None)
    }

    fn result(&mut self, _: &Input, _: &Group) -> Result<Assignment> {
        Ok(self.0.clone())
    }
}

#[test]
fn an_empty_or_forgetful_result_is_refused() -> Result<()> {
    let input = Workload::Typical.input(32, Phase::After);
    let forgetful = assignor::strategy("range")?.assign(&input.group(), &Assignment::default())?;
    let check = |contender, result| check_result(contender, &mut Fixed(result), &input);
    assert!(check(Contender::FranzSticky, Assignment::default()).is_err());
    assert!(check(Contender::FranzSticky, forgetful.clone()).is_err());
    assert!(check(Contender::JavaRoundRobin, forgetful.clone()).is_err());
    check(Contender::JavaRange, forgetful)
}
