//! A machine is only as ready as the worse of its two kinds of terminal.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::PoisonError;

use super::session::Session;
use super::subject::Subject;
use crate::base::Error;
use crate::base::files::real_path;
use crate::judge::judge;
use crate::machine::environments::identity;
use crate::machine::options::{EnvironmentChoice, Options};
use crate::machine::process::{Cancel, Environment, both};
use crate::machine::trial::TestRunner;
use crate::model::diagnosis::{Progress, Severity, Verdict};
use crate::model::snapshot::SettingsSource;

/// What the tests look for on `PATH`, besides Python.
const TOOLS: [&str; 7] = ["c++", "cc", "g++", "gcc", "ninja", "nvcc", "ptxas"];

impl<'a> Session<'a> {
    /// As [`Self::start`]. If that shows no problem, and the other kind of terminal could go
    /// differently, it is tested too.
    pub fn start_in_worse_terminal(
        options: &Options,
        cancel: &'a Cancel,
        progress: &'a (dyn Fn(Progress) + Sync),
    ) -> Result<Self, Error> {
        if options.environment == EnvironmentChoice::Current || options.of_app.is_some() {
            return Self::start(options, cancel, progress);
        }
        let other_options = Options {
            terminal: options.terminal.opposite(),
            ..options.clone()
        };
        let (other, first) = both(
            || Subject::find(&other_options, cancel),
            || Self::start(options, cancel, progress),
        );
        let mut first = first?;
        // A program or a Python that this terminal cannot find is not started from it.
        let Ok(other) = other else { return Ok(first) };
        if let SettingsSource::Terminal { is_partial, .. } = &mut first.snapshot.settings.source {
            *is_partial |= !other.source.is_whole_terminal();
        }
        if matches!(other.source, SettingsSource::Inherited { .. })
            || is_alike(&first.runner, &other, options)
            || first.trouble().has_problem
        {
            return Ok(first);
        }
        let mut second = Self::start(&other_options, cancel, progress)?;
        if cancel.is_cancelled() || second.trouble() <= first.trouble() {
            first.count_program_run();
            return Ok(first);
        }
        second.count_program_run();
        second.snapshot.settings.is_worse_terminal = true;
        Ok(second)
    }

    fn trouble(&self) -> Trouble {
        let diagnosis = judge(&self.snapshot);
        let findings = diagnosis.findings.iter();
        Trouble {
            has_problem: diagnosis.verdict == Verdict::Problem,
            is_unproven: diagnosis.verdict != Verdict::Ready,
            alarms: findings.filter(|it| it.severity != Severity::Note).count(),
        }
    }

    /// The one in the other terminal, which counts towards the most that a check may make.
    fn count_program_run(&mut self) {
        let runs = self.runner.program_runs.get_mut();
        *runs.unwrap_or_else(PoisonError::into_inner) += 1;
    }
}

#[derive(PartialEq, PartialOrd)]
struct Trouble {
    has_problem: bool,
    is_unproven: bool,
    alarms: usize,
}

fn is_alike(tested: &TestRunner, other: &Subject, options: &Options) -> bool {
    let (first, second) = (&tested.environment, &other.environment);
    let tools = |environment: &Environment| {
        TOOLS.map(|tool| environment.which(tool).as_deref().map(real_path))
    };
    let python = other.interpreter.as_deref().map(identity);
    let has_same_software = options.quick
        || tested.interpreter.as_deref().map(identity) == python && tools(first) == tools(second);
    has_same_software
        && tested.program == other.program
        && first.limits == second.limits
        && what_matters(first, options) == what_matters(second, options)
}

/// Without the repeats that come of reading a file twice.
fn what_matters(environment: &Environment, options: &Options) -> BTreeMap<String, Vec<String>> {
    let mut variables = environment.recorded();
    // Only the user's own program may start anything on it.
    if options.program.is_none() {
        variables.remove("PATH");
    }
    let entries = |value: &str| {
        let mut seen = BTreeSet::new();
        let all = value.split([':', ' ']);
        all.filter(|entry| seen.insert(*entry))
            .map(str::to_owned)
            .collect()
    };
    let all = variables.into_iter();
    all.map(|(name, value)| (name, entries(&value))).collect()
}
