//! The last few checks of this account, so that a failure can say what changed.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::base::{Error, Folders, fingerprint, json};
use crate::judge::judge;
use crate::machine::system::platform::computer;
use crate::model::diagnosis::{Area, Severity, Verdict};
use crate::model::profile::Profile;
use crate::model::snapshot::history::{Layer, SinceLastPass};
use crate::model::snapshot::{Run, SettingsSource, Snapshot, Target};

const FILE: &str = "checks.json";
const FORMAT: u32 = 1;
const KEPT_CHECKS: usize = 20;

#[derive(Debug, Default, Serialize, Deserialize)]
struct History {
    format: u32,
    /// The oldest first.
    checks: Vec<PastCheck>,
}

#[derive(Debug, Serialize, Deserialize)]
struct PastCheck {
    taken_at: String,
    verdict: Verdict,
    subject: Subject,
    #[serde(default)]
    passed_tests: Vec<Target>,
    profile: Profile,
}

/// What a check was of.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Subject {
    /// The nodes of a cluster share one home, and so one history.
    computer: String,
    interpreter: Option<String>,
    /// A fingerprint of the command, whose arguments may hold secrets.
    program: Option<String>,
    in_terminal: bool,
}

/// Adds a finished check to the history. A check does not fail for want of one.
pub(crate) fn record_check(snapshot: &Snapshot, verdict: Verdict) {
    let check = PastCheck::new(snapshot, verdict, computer());
    let recorded = Folders::locate().and_then(|folders| {
        folders.create(&folders.state)?;
        record(&folders.state.join(FILE), check)
    });
    if let Err(error) = recorded {
        tracing::warn!(%error, "the check was not added to the history");
    }
}

/// What changed since a check of this computer last passed what fails now.
pub(crate) fn since_last_pass(snapshot: &Snapshot) -> Option<SinceLastPass> {
    // An earlier check may have left the compile tests out.
    if snapshot.runs().iter().any(Run::fails_only_to_compile) {
        return None;
    }
    let failing = behind_first_problem(snapshot)?;
    let history = Folders::locate().and_then(|folders| History::read(&folders.state.join(FILE)));
    let history = history.inspect_err(|error| tracing::warn!(%error, "no history of checks"));
    history.ok()?.since_last_pass(
        &PastCheck::new(snapshot, Verdict::Problem, computer()),
        &failing,
    )
}

fn behind_first_problem(snapshot: &Snapshot) -> Option<Vec<Target>> {
    let findings = judge(snapshot).findings;
    let problem = findings
        .iter()
        .find(|finding| finding.severity == Severity::Error)?;
    let runs = snapshot
        .rounds
        .iter()
        .flat_map(|round| &round.runs)
        .filter(|run| !run.passed());
    let failing: Vec<Target> = runs
        .filter(|run| problem.targets.iter().any(|id| id == run.target.id()))
        .map(|run| run.target.clone())
        .collect();
    // Some causes are read from files, with no test that fails.
    let layer = match problem.area {
        Area::Python => Target::Python,
        Area::Program => Target::Program,
        _ => Target::Driver,
    };
    Some(if failing.is_empty() {
        vec![layer]
    } else {
        failing
    })
}

fn record(path: &Path, check: PastCheck) -> Result<(), Error> {
    let mut history = History::read(path)?;
    history.add(check);
    json::write(path, &history)
}

impl PastCheck {
    fn new(snapshot: &Snapshot, verdict: Verdict, computer: String) -> Self {
        let subject = Subject {
            computer,
            interpreter: snapshot
                .python
                .value()
                .map(|python| python.interpreter.clone()),
            program: snapshot
                .program
                .value()
                .map(|program| fingerprint(program.command.join("\0").as_bytes())),
            in_terminal: snapshot.settings.source != SettingsSource::Current,
        };
        let passed = snapshot.runs().iter().filter(|run| run.passed());
        Self {
            taken_at: snapshot.taken_at.clone(),
            verdict,
            subject,
            passed_tests: passed.map(|run| run.target.clone()).collect(),
            profile: Profile::of(snapshot),
        }
    }

    fn passed(&self) -> bool {
        self.verdict == Verdict::Ready
    }

    /// A framework in another environment, or another program, is another test.
    fn passed_test(&self, target: &Target, of: &Subject) -> bool {
        let is_same = match target {
            Target::Program => self.subject.program == of.program,
            _ => !target.runs_in_python() || self.subject.interpreter == of.interpreter,
        };
        is_same && self.subject.computer == of.computer && self.passed_tests.contains(target)
    }
}

impl History {
    fn read(path: &Path) -> Result<Self, Error> {
        Ok(Self {
            format: FORMAT,
            ..json::read_or_restart(path, FORMAT)?
        })
    }

    /// However often a broken machine is checked, its last pass stays.
    fn add(&mut self, check: PastCheck) {
        self.checks.push(check);
        while self.checks.len() > KEPT_CHECKS {
            let is_spare = |index: &usize| {
                let (check, later) = (&self.checks[*index], &self.checks[index + 1..]);
                !check.passed()
                    || later
                        .iter()
                        .any(|other| other.passed() && other.subject == check.subject)
            };
            let spare = (0..self.checks.len() - 1).find(is_spare);
            self.checks.remove(spare.unwrap_or(0));
        }
    }

    fn since_last_pass(&self, now: &PastCheck, failing: &[Target]) -> Option<SinceLastPass> {
        let passes = self.checks.iter().rev().filter(|check| check.passed());
        let mut here = passes.filter(|check| {
            failing
                .iter()
                .any(|target| check.passed_test(target, &now.subject))
        });
        let pass = here
            .clone()
            .find(|check| check.subject == now.subject)
            .or_else(|| here.next())?;
        let mut differences = now.profile.differences_since(&pass.profile);
        if pass.subject.interpreter != now.subject.interpreter {
            // Another environment's packages did not change: they were never the same.
            differences.retain(|difference| difference.layer != Layer::Package);
        }
        Some(SinceLastPass {
            passed_at: pass.taken_at.clone(),
            differences,
        })
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::judge::rules::testing::{framework, passing};
    use crate::model::snapshot::python::Package;
    use crate::model::snapshot::{Fact, PythonEnvironment};

    fn check(day: &str, verdict: Verdict, interpreter: &str, jax: &str) -> PastCheck {
        let package = Package {
            name: "jax".into(),
            version: jax.into(),
            ..Package::default()
        };
        let python = PythonEnvironment {
            interpreter: interpreter.into(),
            packages: vec![package],
            ..Default::default()
        };
        let tested = Snapshot::of(vec![passing(Target::Driver), passing(framework("jax"))]);
        let snapshot = Snapshot {
            taken_at: day.into(),
            python: Fact::Value(python),
            ..tested
        };
        PastCheck::new(&snapshot, verdict, "node1".into())
    }

    fn changed(history: &History, now: &PastCheck) -> (String, Vec<String>) {
        let since = history.since_last_pass(now, &[Target::Driver]).unwrap();
        (
            since.passed_at,
            since
                .differences
                .into_iter()
                .map(|difference| difference.name)
                .collect(),
        )
    }

    #[test]
    fn the_history_is_bounded_and_keeps_the_last_pass() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("checks.json");
        record(&path, check("monday", Verdict::Ready, "/a", "0.1")).unwrap();
        record(&path, check("tuesday", Verdict::Ready, "/a", "0.2")).unwrap();
        for _ in 0..2 * KEPT_CHECKS {
            record(&path, check("friday", Verdict::Problem, "/a", "0.3")).unwrap();
        }
        let history = History::read(&path).unwrap();
        assert_eq!(history.checks.len(), KEPT_CHECKS);
        let now = check("today", Verdict::Problem, "/a", "0.3");
        assert_eq!(
            changed(&history, &now),
            ("tuesday".into(), vec!["jax".into()])
        );
    }

    #[test]
    fn the_pass_of_the_same_environment_comes_before_a_later_one_of_another() {
        let checks = vec![
            check("monday", Verdict::Ready, "/a", "0.1"),
            check("tuesday", Verdict::Ready, "/b", "0.2"),
        ];
        let history = History {
            format: FORMAT,
            checks,
        };
        let same = check("today", Verdict::Problem, "/a", "0.1");
        assert_eq!(changed(&history, &same), ("monday".into(), vec![]));
        let new = check("today", Verdict::Problem, "/c", "0.9");
        assert_eq!(
            changed(&history, &new),
            ("tuesday".into(), vec!["Python".into()])
        );
    }

    #[test]
    fn a_pass_says_nothing_of_what_it_did_not_test() {
        let history = History {
            format: FORMAT,
            checks: vec![check("monday", Verdict::Ready, "/a", "0.1")],
        };
        let has_story = |interpreter, module| {
            let now = check("today", Verdict::Problem, interpreter, "0.1");
            history
                .since_last_pass(&now, &[framework(module)])
                .is_some()
        };
        assert!(has_story("/a", "jax") && !has_story("/a", "numba") && !has_story("/b", "jax"));
    }

    #[test]
    fn another_computers_pass_says_nothing() {
        let history = History {
            format: FORMAT,
            checks: vec![check("monday", Verdict::Ready, "/a", "0.1")],
        };
        let mut now = check("today", Verdict::Problem, "/a", "0.2");
        now.subject.computer = "node2".into();
        assert_eq!(history.since_last_pass(&now, &[Target::Driver]), None);
    }

    #[test]
    fn a_damaged_history_starts_again_and_a_newer_one_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("checks.json");
        fs::write(&path, "{\"format\": 1, \"che").unwrap();
        record(&path, check("monday", Verdict::Ready, "/a", "0.1")).unwrap();
        assert_eq!(History::read(&path).unwrap().checks.len(), 1);
        fs::write(&path, "{\"format\": 2}").unwrap();
        assert!(record(&path, check("monday", Verdict::Ready, "/a", "0.1")).is_err());
        assert_eq!(fs::read_to_string(&path).unwrap(), "{\"format\": 2}");
    }

    #[test]
    fn the_first_format_still_reads() {
        let path = concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/../tests/e2e/reports/fixtures/checks-1.json"
        );
        let history = History::read(Path::new(path)).unwrap();
        let since = history
            .since_last_pass(
                &check("today", Verdict::Problem, "/a", "0.2"),
                &[framework("jax")],
            )
            .unwrap();
        let jax = since
            .differences
            .iter()
            .find(|difference| difference.name == "jax")
            .unwrap();
        assert_eq!(
            (jax.before.as_deref(), jax.after.as_deref()),
            (Some("0.1"), Some("0.2"))
        );
    }
}
