//! Questions to `solve.py`. Its answers are kept under `target/`, since the whole run is slow.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::cases::{Case, Holders};

const SCRIPT: &str = include_str!("../../solve.py");

/// The optimum is between these two.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Answer {
    pub bound: u64,
    pub best: u64,
}

pub struct Solver {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Solver {
    pub fn start() -> Self {
        let python = Path::new(env!("CARGO_MANIFEST_DIR")).join("../target/venv/bin/python");
        let mut child = (Command::new(python).args(["-c", SCRIPT]))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("`interop/run test -p weighted` installs OR-tools");
        let answers = BufReader::new(child.stdout.take().unwrap());
        Self { child, answers }
    }

    /// The lowest peak. `start` only speeds up the search. The solver tries harder where its
    /// first answer leaves much open.
    pub fn peak(&mut self, case: &Case, start: &Holders) -> Answer {
        let costs = costs(case);
        let mut ask = |effort: f64| {
            let question =
                json!({"costs": costs, "start": start, "owners": null, "effort": effort});
            self.ask(&json!([costs, effort]), &question)
        };
        let first = ask(0.1);
        let is_wide = first.best as f64 > 1.05 * first.bound as f64;
        if is_wide { ask(5.0) } else { first }
    }

    /// The fewest moves from `owners` that stay within the highest and lowest utilization of `result`.
    pub fn moves(&mut self, case: &Case, owners: &Holders, result: &Holders) -> Answer {
        let question =
            json!({"costs": costs(case), "start": result, "owners": owners, "effort": 1.0});
        self.ask(&question, &question)
    }

    fn ask(&mut self, key: &Value, question: &Value) -> Answer {
        let mut hasher = DefaultHasher::new();
        (SCRIPT, key.to_string()).hash(&mut hasher);
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("optimum");
        let path = folder.join(format!("{:016x}", hasher.finish()));
        if let Ok(answer) = serde_json::from_slice(&fs::read(&path).unwrap_or_default()) {
            return answer;
        }
        writeln!(self.child.stdin.as_mut().unwrap(), "{question}").unwrap();
        let mut line = String::new();
        self.answers.read_line(&mut line).unwrap();
        fs::create_dir_all(folder).unwrap();
        fs::write(path, &line).unwrap();
        serde_json::from_str(&line).expect("the solver answers")
    }
}

impl Drop for Solver {
    fn drop(&mut self) {
        // Waiting closes the script's input, which ends it.
        self.child.wait().ok();
    }
}

fn costs(case: &Case) -> Value {
    let row = |(partition, &(_, weight))| {
        let cost = |member| (case.may_read(member, partition)).then(|| weight * case.pace(member));
        Vec::from_iter((0..case.members.len()).map(cost))
    };
    json!(Vec::from_iter(case.partitions.iter().enumerate().map(row)))
}
