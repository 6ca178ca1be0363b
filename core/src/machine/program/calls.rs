//! What the results of a program's CUDA calls add up to.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::RangeInclusive;

use strum::EnumString;

use crate::machine::probe::status;
use crate::model::snapshot::cuda_status::{NO_BINARY_FOR_GPU, NOT_FOUND, UNSUPPORTED_PTX_VERSION};

/// A call made while the process is already exiting.
const DEINITIALIZED: i32 = 4;
const ILLEGAL_ADDRESS: i32 = 700;
/// From a failed assertion to an unspecified failure, but for 711 to 713, which no watched call gives.
const KERNEL_FAULTS: RangeInclusive<i32> = 710..=719;

/// In the order in which a program takes them. resources/watcher/calls.h gives each call its step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, EnumString)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Step {
    Start,
    Connect,
    Allocate,
    /// The runtime may load all of a library's code, some of which is for other cards.
    Preload,
    Load,
    Compute,
    Wait,
}

#[derive(Debug)]
pub(super) struct FailedCall {
    pub step: Step,
    pub status: i32,
    function: String,
}

#[derive(Default)]
pub(super) struct Calls {
    pub opened_card: bool,
    succeeded: BTreeSet<String>,
    /// The processes whose work on the card stands, each with a call that computed.
    computing: BTreeMap<u32, String>,
    /// Of each step, the first failure that no later success has made good.
    failures: BTreeMap<Step, FailedCall>,
}

impl Calls {
    /// `4711 100 start cuInit`: the process, the status, the step and the function.
    pub fn take(&mut self, line: &str) -> Option<()> {
        let mut words = line.split(' ');
        let process: u32 = words.next()?.parse().ok()?;
        let status: i32 = words.next()?.parse().ok()?;
        let step: Step = words.next()?.parse().ok()?;
        let function = words.next()?.to_owned();
        match (status, step) {
            (0, Step::Compute) => {
                self.opened_card = true;
                self.computing.insert(process, function);
                self.failures.clear();
            }
            (0, _) => {
                self.opened_card = true;
                self.failures.remove(&step);
                self.succeeded.insert(function);
            }
            // Programs ask for kernels that they can do without.
            (DEINITIALIZED, _) | (NOT_FOUND, Step::Load) => {}
            (_, Step::Preload) if self.succeeded.contains(&function) => {}
            (_, Step::Wait) if !spoils_work(status) => {}
            _ => {
                if spoils_work(status) {
                    self.computing.remove(&process);
                }
                let call = FailedCall {
                    step,
                    status,
                    function,
                };
                self.failures.entry(step).or_insert(call);
            }
        }
        Some(())
    }

    pub fn saw_start(&self) -> bool {
        self.opened_card || self.failures.contains_key(&Step::Start)
    }

    pub fn computed_with(&self) -> Option<&str> {
        self.computing.values().next().map(String::as_str)
    }

    /// That of the earliest step, since the others follow from it. Beside work on the card, a
    /// helper process that was kept off the card is no failure.
    pub fn failure(&self) -> Option<&FailedCall> {
        let counts = |call: &&FailedCall| self.computing.is_empty() || call.step > Step::Connect;
        self.failures.values().find(counts)
    }
}

/// A kernel crashed, or the card has no code for the next one. A refused allocation or launch is
/// different: that is how programs find out what fits.
fn spoils_work(status: i32) -> bool {
    KERNEL_FAULTS.contains(&status)
        || matches!(
            status,
            ILLEGAL_ADDRESS | NO_BINARY_FOR_GPU | UNSUPPORTED_PTX_VERSION
        )
}

impl fmt::Display for FailedCall {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            function, status, ..
        } = self;
        match status::name(*status) {
            Some(name) => write!(formatter, "{function} failed with {name} ({status})"),
            None => write!(formatter, "{function} failed with CUDA error {status}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Calls;

    #[test]
    fn a_failure_stands_until_the_program_gets_past_it() {
        let opens = "1 0 start cuInit";
        let computes = "1 0 compute cuLaunchKernel";
        let is_full = "1 2 allocate cuMemAlloc";
        let (fits, misfits) = (
            "1 0 preload cuLibraryLoadData",
            "1 209 preload cuLibraryLoadData",
        );
        for (lines, has_computed, status) in [
            (
                &["1 100 start cuInit", "1 3 connect cuCtxCreate"][..],
                false,
                Some(100),
            ),
            (&["1 34 start cuInit", opens], false, None),
            (&[opens, is_full], false, Some(2)),
            (&[opens, misfits], false, Some(209)),
            (&[opens, fits, misfits], false, None),
            (&[opens, is_full, "1 0 allocate cuMemAlloc"], false, None),
            (&[opens, is_full, computes], true, None),
            (&[opens, computes, is_full], true, Some(2)),
            (&[opens, computes, "2 100 start cuInit"], true, None),
            (
                &[opens, computes, "2 700 wait cuCtxSynchronize"],
                true,
                Some(700),
            ),
            (
                &[opens, computes, "1 700 wait cuCtxSynchronize"],
                false,
                Some(700),
            ),
            (
                &[opens, computes, "1 209 compute cuLaunchKernel"],
                false,
                Some(209),
            ),
            (
                &[
                    opens,
                    "1 500 load cuLibraryGetKernel",
                    "1 4 wait cuCtxSynchronize",
                ],
                false,
                None,
            ),
            (
                &["1 0 compute", "x 0 compute cuLaunchKernel", ""],
                false,
                None,
            ),
        ] {
            let mut calls = Calls::default();
            for line in lines {
                calls.take(line);
            }
            let failure = calls.failure().map(|call| call.status);
            assert_eq!(
                (calls.computed_with().is_some(), failure),
                (has_computed, status),
                "{lines:?}"
            );
        }
    }
}
