use std::panic::resume_unwind;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::channel;
use std::thread;
use std::time::{Duration, Instant};

use super::Cancel;

/// Does two things at once.
pub(crate) fn both<A: Send, B>(
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B,
) -> (A, B) {
    thread::scope(|scope| {
        let first = scope.spawn(first);
        let second = second();
        (
            first.join().unwrap_or_else(|panic| resume_unwind(panic)),
            second,
        )
    })
}

/// Maps `items` on at most `width` threads, and keeps their order.
pub(crate) fn side_by_side<T: Sync, R: Send>(
    items: &[T],
    width: usize,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let worker = || {
        std::iter::from_fn(|| {
            let index = next.fetch_add(1, Ordering::Relaxed);
            Some((index, work(items.get(index)?)))
        })
        .collect::<Vec<_>>()
    };
    let mut results: Vec<(usize, R)> = thread::scope(|scope| {
        let threads: Vec<_> = (0..width.max(1).min(items.len()))
            .map(|_| scope.spawn(worker))
            .collect();
        threads
            .into_iter()
            .flat_map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)))
            .collect()
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// What `work` hands over before the time is up. It has a thread of its own, which is left behind,
/// because a dead network mount can block a single look at a file for ever.
pub(crate) fn found_in_time<T: Send + 'static>(
    limit: Duration,
    cancel: &Cancel,
    work: impl FnOnce(&Cancel, &mut dyn FnMut(T)) + Send + 'static,
) -> Vec<T> {
    let ((sender, receiver), stop) = (channel(), cancel.child());
    let stopped = stop.clone();
    thread::spawn(move || work(&stopped, &mut |item| drop(sender.send(item))));
    let deadline = Instant::now() + limit;
    let next = || {
        receiver
            .recv_timeout(deadline.saturating_duration_since(Instant::now()))
            .ok()
    };
    let found = std::iter::from_fn(next).collect();
    stop.cancel();
    found
}
