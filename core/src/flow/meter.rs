//! Counts a download's bytes as they arrive.
//!
//! Of the five installers, only a recent pip reports bytes to another program. So the count is that
//! of the busiest network interface, which other traffic can only make run ahead.

use std::collections::HashMap;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

use crate::model::diagnosis::{Card, Progress};
use crate::model::packages::size::Transfer;

const INTERVAL: Duration = Duration::from_millis(250);
/// Less than this is the installer asking what there is.
const LEAST_BYTES: u64 = 1_000_000;

/// `work` gets the function with which it announces its steps.
pub(super) fn metered<T>(
    total_bytes: Option<u64>,
    cards: &[Card],
    progress: &(dyn Fn(Progress) + Sync),
    work: impl FnOnce(&(dyn Fn(String) + Sync)) -> T,
) -> T {
    let start = received();
    let (steps, announced) = channel::<String>();
    thread::scope(|scope| {
        scope.spawn(move || {
            let mut last = Progress::new("", cards.to_vec());
            loop {
                let step = match announced.recv_timeout(INTERVAL) {
                    Err(RecvTimeoutError::Disconnected) => break,
                    step => step.ok(),
                };
                let gained =
                    |(name, now): (String, u64)| Some(now.saturating_sub(*start.get(&name)?));
                let bytes = received().into_iter().filter_map(gained).max();
                let transfer = bytes
                    .filter(|it| *it >= LEAST_BYTES)
                    .map(|it| Transfer::new(it, total_bytes));
                if step.is_some() || transfer != last.transfer {
                    last.step = step.unwrap_or(last.step);
                    last.transfer = transfer;
                    progress(last.clone());
                }
            }
        });
        work(&move |step| drop(steps.send(step)))
    })
}

fn received() -> HashMap<String, u64> {
    let interfaces = procfs::net::dev_status().unwrap_or_default().into_iter();
    interfaces.map(|(name, it)| (name, it.recv_bytes)).collect()
}
