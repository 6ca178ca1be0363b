//! Under sudo, whatever is written is root's, and the environment's owner could not change it.

use std::fs;
use std::os::unix::fs::MetadataExt;

use super::ChangeError;
use crate::machine::system::platform::is_under_sudo;

pub(super) fn ensure_not_anothers(prefix: &str) -> Result<(), ChangeError> {
    if is_under_sudo() && fs::metadata(prefix).is_ok_and(|folder| folder.uid() != 0) {
        return Err(ChangeError::UnderSudo(prefix.to_owned()));
    }
    Ok(())
}
