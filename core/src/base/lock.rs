use std::fs::{File, TryLockError};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use crate::base::Error;

const RETRY_INTERVAL: Duration = Duration::from_millis(20);

/// Keeps other copies of GPU Ready out. The kernel releases it when its holder dies.
pub(crate) struct Lock(File);

impl Lock {
    /// `None` if another holder outlasts `patience`.
    pub fn take(path: &Path, patience: Duration) -> Result<Option<Self>, Error> {
        let file = File::options()
            .append(true)
            .create(true)
            .mode(0o600)
            .open(path);
        let file = file.map_err(Error::file("open", path))?;
        let start = Instant::now();
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Some(Self(file))),
                Err(TryLockError::Error(error)) => return Err(Error::file("lock", path)(error)),
                Err(TryLockError::WouldBlock) if start.elapsed() >= patience => return Ok(None),
                Err(TryLockError::WouldBlock) => thread::sleep(RETRY_INTERVAL),
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while a child that another thread just forked shares the file.
        self.0.unlock().ok();
    }
}
