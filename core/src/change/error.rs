//! Why a change was not made, or not taken back.

use crate::base::Error;

#[derive(Debug, thiserror::Error)]
pub(crate) enum ChangeError {
    #[error("there is no fix {0:?} in the history")]
    UnknownId(String),
    #[error("fix {0} is already undone")]
    AlreadyUndone(String),
    #[error("fix {id} can no longer be undone, as {obstacle}")]
    CannotBeUndone { id: String, obstacle: String },
    #[error("{0} is not an environment that GPU Ready made and that is still in its place")]
    NotRemovable(String),
    /// Holds what the other copy is doing.
    #[error("another copy of GPU Ready is {0}; try again once it is done")]
    Busy(&'static str),
    #[error("{0} is not root's; start GPU Ready as its owner, without sudo")]
    UnderSudo(String),
    #[error("it was cancelled")]
    Cancelled,
    #[error("{0}, which manages these packages, was not found")]
    NoManager(&'static str),
    /// Holds the setting.
    #[error("{0} would put the packages outside the environment")]
    Redirected(String),
    /// Holds the names.
    #[error("with the change, {0} stopped working")]
    BrokeAddOns(String),
    /// Holds the names.
    #[error("the installer also removed {0}, which the preview did not show")]
    RemovedMore(String),
}

/// The public error keeps the variants that it was released with.
impl From<ChangeError> for Error {
    fn from(error: ChangeError) -> Self {
        match error {
            ChangeError::UnknownId(_) | ChangeError::AlreadyUndone(_) => {
                Self::Input(error.to_string())
            }
            _ => Self::Refused(error.to_string()),
        }
    }
}
