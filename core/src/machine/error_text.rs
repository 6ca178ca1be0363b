//! The parts of explaining an error that touch the disk.

use std::fs::File;
use std::path::{Path, PathBuf};

use crate::base::Error;
use crate::judge::explain::{Explanation, LARGEST_INPUT_BYTES, too_large};
use crate::machine::process::is_executable;

impl Explanation {
    pub fn of_file(path: &Path) -> Result<Self, Error> {
        let file = File::open(path).map_err(Error::file("read", path))?;
        if file
            .metadata()
            .is_ok_and(|metadata| metadata.len() > LARGEST_INPUT_BYTES)
        {
            return Err(too_large());
        }
        Self::of_reader(file).map_err(|error| Error::Input(format!("{}: {error}", path.display())))
    }

    /// The traceback's Python, if this machine has it. The text chose it, so ask before running it.
    pub fn interpreter_here(&self) -> Option<PathBuf> {
        let named = self.interpreter.as_deref()?;
        let path = match named.strip_prefix("~/") {
            Some(rest) => std::env::home_dir()?.join(rest),
            None => PathBuf::from(named),
        };
        is_executable(&path).then_some(path)
    }
}
