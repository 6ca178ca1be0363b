use std::panic::resume_unwind;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::channel;
use std::sync::{Condvar, Mutex, PoisonError};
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

/// Limits how much goes on at once, among threads that know nothing of each other.
#[derive(Default)]
pub(crate) struct Slots {
    taken: Mutex<usize>,
    freed: Condvar,
}

/// Free again once it is dropped.
pub(crate) struct Slot<'a>(&'a Slots);

impl Slots {
    /// Waits until fewer than `width` are taken.
    pub fn take(&self, width: usize) -> Slot<'_> {
        let taken = self.taken.lock().unwrap_or_else(PoisonError::into_inner);
        let taken = self.freed.wait_while(taken, |taken| *taken >= width);
        *taken.unwrap_or_else(PoisonError::into_inner) += 1;
        Slot(self)
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        *self.0.taken.lock().unwrap_or_else(PoisonError::into_inner) -= 1;
        self.0.freed.notify_one();
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_batches_share_the_same_slots() {
        let (slots, running) = (Slots::default(), AtomicUsize::new(0));
        let batch = || {
            side_by_side(&[(); 20], 3, |()| {
                let _slot = slots.take(3);
                let others = running.fetch_add(1, Ordering::SeqCst);
                thread::sleep(Duration::from_millis(2));
                running.fetch_sub(1, Ordering::SeqCst);
                others
            })
        };
        let (first, second) = both(batch, batch);
        assert!(first.iter().chain(&second).all(|others| *others < 3));
    }
}
