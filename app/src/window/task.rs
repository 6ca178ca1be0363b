//! Work that runs beside the window, so that no frame waits for it.

use std::sync::mpsc::{Receiver, TryRecvError, channel};
use std::sync::{RwLock, RwLockWriteGuard};
use std::thread;

use egui::Context;

const CRASHED: &str = "GPU Ready ran into a fault of its own. Its log has the details.";

static HOLD: RwLock<()> = RwLock::new(());

/// No task begins until this is dropped, so that none competes with the first frame.
pub fn hold_back() -> Option<RwLockWriteGuard<'static, ()>> {
    HOLD.write().ok()
}

pub struct Task<T>(Receiver<Result<T, String>>);

impl<T: Send + 'static> Task<T> {
    /// The window is redrawn when the work ends.
    pub fn start<E: ToString>(
        context: &Context,
        work: impl FnOnce() -> Result<T, E> + Send + 'static,
    ) -> Self {
        let (sender, receiver) = channel();
        let wake = Wake(context.clone());
        thread::spawn(move || {
            // Declared first, so dropped last: the window wakes to a result or a closed channel.
            let _wake = wake;
            let sender = sender;
            drop(HOLD.read());
            // Nobody listens once a newer task has taken this one's place.
            sender.send(work().map_err(|error| error.to_string())).ok();
        });
        Self(receiver)
    }

    pub fn result(&self) -> Option<Result<T, String>> {
        match self.0.try_recv() {
            Ok(result) => Some(result),
            Err(TryRecvError::Empty) => None,
            Err(TryRecvError::Disconnected) => Some(Err(CRASHED.to_owned())),
        }
    }

    pub fn wait(&self) {
        self.0.recv().ok();
    }
}

/// The result of a task that has ended, which also empties its place.
pub fn finished<T: Send + 'static>(place: &mut Option<Task<T>>) -> Option<Result<T, String>> {
    let result = place.as_ref()?.result()?;
    *place = None;
    Some(result)
}

struct Wake(Context);

impl Drop for Wake {
    fn drop(&mut self) {
        self.0.request_repaint();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_that_panics_ends_with_a_message() {
        let task = Task::start(&Context::default(), || -> Result<(), String> {
            panic!("broken")
        });
        let result = loop {
            match task.result() {
                Some(result) => break result,
                None => thread::yield_now(),
            }
        };
        assert_eq!(result, Err(CRASHED.to_owned()));
    }
}
