use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::panic;
use std::path::PathBuf;
use std::sync::Mutex;

use tracing::{Level, Metadata};
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::prelude::*;

use super::Folders;

/// The log and its one predecessor each hold at most this much.
const MOST_BYTES: usize = 1 << 20;

const FILE_NAME: &str = "gpu-ready.log";

/// The log, if there is one.
pub fn log_file() -> Option<PathBuf> {
    Some(Folders::locate().ok()?.state.join(FILE_NAME)).filter(|file| file.exists())
}

/// Sends GPU Ready's log, and any panic, to `gpu-ready.log` in its state folder.
///
/// Where that cannot be written, the app runs without a log.
pub fn start_log() {
    let Ok(folders) = Folders::locate() else {
        return;
    };
    if folders.create(&folders.state).is_err() {
        return;
    }
    let subscriber = tracing_subscriber::fmt()
        .with_max_level(Level::DEBUG)
        .log_internal_errors(false)
        .with_writer(Mutex::new(Log(folders.state.join(FILE_NAME))));
    // winit's spans alone would fill the log: one holds every pixel of the icon.
    let is_wanted = |line: &Metadata| {
        line.target().starts_with("gpu_ready") || (line.is_event() && *line.level() <= Level::WARN)
    };
    if subscriber
        .finish()
        .with(filter_fn(is_wanted))
        .try_init()
        .is_err()
    {
        return;
    }
    // A launcher has no console on which a panic would show.
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        tracing::error!("{panic}");
        report(panic);
    }));
    tracing::info!(
        version = crate::base::VERSION,
        process = std::process::id(),
        "started"
    );
}

/// Opened for each line, since another copy of the app may have started a new file.
struct Log(PathBuf);

impl Write for Log {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let kept = &line[..line.len().min(MOST_BYTES)];
        let length = fs::metadata(&self.0).map_or(0, |file| file.len()) + kept.len() as u64;
        // Writing past `ulimit -f` would kill the app.
        let allowed = rustix::process::getrlimit(rustix::process::Resource::Fsize).current;
        let most = allowed.unwrap_or(u64::MAX).min(MOST_BYTES as u64);
        if kept.len() as u64 <= most {
            if length > most {
                fs::rename(&self.0, self.0.with_extension("old.log"))?;
            }
            File::options()
                .append(true)
                .create(true)
                .mode(0o600)
                .open(&self.0)?
                .write_all(kept)?;
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_log_is_bounded_and_keeps_its_newest_lines() {
        let folder = tempfile::tempdir().unwrap();
        let mut log = Log(folder.path().join("gpu-ready.log"));
        for _ in 0..50 {
            log.write_all(&[b'x'; 100_000]).unwrap();
        }
        log.write_all(&vec![b'x'; 3 * MOST_BYTES]).unwrap();
        log.write_all(b"newest").unwrap();
        let sizes = fs::read_dir(&folder)
            .unwrap()
            .map(|file| file.unwrap().metadata().unwrap());
        assert!(sizes.map(|file| file.len()).sum::<u64>() <= 2 * MOST_BYTES as u64);
        assert!(fs::read(&log.0).unwrap().ends_with(b"newest"));
    }
}
