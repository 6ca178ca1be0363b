//! Every environment on the machine, and how the one under test stands among them.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use super::installation::{Installation, identity, interpreter_of};
use super::remembered::Remembered;
use super::{LastResult, PythonListing, choice, home_search, kernels, managers, project};
use crate::machine::options::Options;
use crate::machine::process::{Cancel, Environment};
use crate::machine::trial::TestRunner;
use crate::model::diagnosis::{Area, CardStatus, Diagnosis, Verdict};
use crate::model::snapshot::python::OtherEnvironments;
use crate::model::snapshot::{Run, Snapshot, Target};

const SYSTEM_PYTHONS: [&str; 2] = ["/usr/bin/python3", "/usr/local/bin/python3"];

#[derive(Default)]
pub(crate) struct Survey {
    pub(super) installations: Vec<Installation>,
    remembered: Remembered,
    /// The identity of the one under test.
    tested: Option<PathBuf>,
    was_named: bool,
}

impl Survey {
    pub fn for_check(options: &Options, environment: &Environment, cancel: &Cancel) -> Self {
        let was_named = options.python.is_some();
        Self {
            was_named,
            ..Self::take(environment, Remembered::load(), cancel)
        }
    }

    /// Those that the user or a manager has registered.
    pub(super) fn registered(environment: &Environment, remembered: Remembered) -> Self {
        let mut survey = Self {
            remembered,
            ..Self::default()
        };
        let managed = managers::prefixes(environment);
        let managed = managed.iter().filter_map(|prefix| interpreter_of(prefix));
        for interpreter in managed.chain(survey.remembered.added.clone()) {
            survey.add(&interpreter, environment);
        }
        for kernel in kernels::find(environment) {
            if survey.add(&kernel.interpreter, environment).is_none()
                && !kernel.interpreter.exists()
            {
                survey
                    .installations
                    .push(Installation::expected(&kernel.interpreter, environment));
            }
            let listing = survey.add(&kernel.interpreter, environment);
            if let Some(listing) = listing.filter(|it| !it.kernels.contains(&kernel.name)) {
                listing.kernels.push(kernel.name);
            }
        }
        survey
    }

    pub(super) fn take(environment: &Environment, remembered: Remembered, cancel: &Cancel) -> Self {
        let mut survey = Self::registered(environment, remembered);
        let home = managers::folder_in("HOME", environment);
        let in_home = home.map(|home| home_search::environments_under(&home, cancel));
        let in_home = in_home
            .iter()
            .flatten()
            .filter_map(|prefix| interpreter_of(prefix));
        let here = project::python_here(environment);
        for interpreter in in_home.chain(here).chain(SYSTEM_PYTHONS.map(PathBuf::from)) {
            survey.add(&interpreter, environment);
        }
        let default = choice::default_interpreter(environment)
            .and_then(|program| managers::behind_shim(program, environment));
        if let Some(listing) = default.and_then(|default| survey.add(&default, environment)) {
            listing.is_default = true;
        }
        survey
    }

    /// Gives its listing, whether it was new or not.
    fn add(&mut self, interpreter: &Path, environment: &Environment) -> Option<&mut PythonListing> {
        let wanted = identity(interpreter);
        if self
            .installations
            .iter()
            .all(|known| known.identity != wanted)
        {
            self.installations
                .push(Installation::read(interpreter, environment)?);
        }
        let mut known = self.installations.iter_mut();
        known
            .find(|known| known.identity == wanted)
            .map(|known| &mut known.listing)
    }

    pub fn listings(&self) -> Vec<PythonListing> {
        let mut listings: Vec<PythonListing> = self
            .installations
            .iter()
            .map(|found| self.remembered.annotate(found))
            .collect();
        listings.sort_by_cached_key(|it| {
            let standing = Reverse((!it.frameworks.is_empty(), it.is_chosen, it.is_default));
            (standing, it.name.to_lowercase(), it.folder.clone())
        });
        listings
    }

    /// Counts the GPU environments that this check leaves out.
    pub fn others(
        &mut self,
        snapshot: &Snapshot,
        runner: &TestRunner,
    ) -> Option<OtherEnvironments> {
        if snapshot.quick {
            return None;
        }
        // What Python says of itself also sees through a shim or a wrapper.
        let tested = snapshot
            .python
            .value()
            .map(|it| Path::new(&it.interpreter))
            .or(runner.interpreter.as_deref());
        if let Some(tested) = tested {
            self.add(tested, &runner.environment);
        }
        self.tested = tested.map(identity);
        let is_chosen =
            self.tested.is_some() && self.remembered.chosen.as_deref().map(identity) == self.tested;
        let others = self
            .installations
            .iter()
            .filter(|found| Some(&found.identity) != self.tested.as_ref() && found.is_for_gpu_work);
        let states: Vec<CardStatus> = others
            .map(|it| self.remembered.annotate(it).status())
            .collect();
        let count = |wanted| states.iter().filter(|status| **status == wanted).count();
        Some(OtherEnvironments {
            untested: count(CardStatus::NotChecked),
            failing: count(CardStatus::NotWorking),
            passed_earlier: count(CardStatus::Working),
            is_users_choice: self.was_named || is_chosen,
        })
    }

    /// Remembers how the environment under test did.
    pub fn record(&mut self, snapshot: &Snapshot, diagnosis: &Diagnosis) {
        let mut known = self.installations.iter();
        let tested = known.find(|found| Some(&found.identity) == self.tested.as_ref());
        let Some((tested, result)) = tested.zip(own_result(snapshot, diagnosis)) else {
            return;
        };
        self.remembered.keep_result(tested, result.clone());
        if let Err(error) = Remembered::update(|remembered| remembered.keep_result(tested, result))
        {
            tracing::warn!(%error, "the environment's result was not kept");
        }
    }
}

fn own_result(snapshot: &Snapshot, diagnosis: &Diagnosis) -> Option<LastResult> {
    let card = diagnosis
        .cards
        .iter()
        .find(|card| card.area == Area::Python)?;
    let runs = || {
        snapshot
            .runs()
            .iter()
            .filter(|run| matches!(run.target, Target::Framework(_)))
    };
    // A failure that the card does not count is one that a rule has excused.
    let has_passed = runs().any(Run::passed) && runs().all(|run| run.passed() || run.failed());
    let verdict = match card.status {
        _ if snapshot.cancelled => return None,
        CardStatus::NotWorking => Verdict::Problem,
        _ if snapshot.python.value()?.frameworks.is_empty() => return None,
        CardStatus::Working | CardStatus::NeedsAttention if has_passed => Verdict::Ready,
        _ => Verdict::Incomplete,
    };
    let (headline, checked_at) = (card.summary.clone(), snapshot.taken_at.clone());
    Some(LastResult {
        verdict,
        headline,
        checked_at,
    })
}
