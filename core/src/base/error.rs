use std::io;
use std::path::PathBuf;

/// GPU Ready's own failure, or input that it cannot use. A broken GPU is a result, not an error.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("could not {action} {}: {source}", path.display())]
    File {
        action: &'static str,
        path: PathBuf,
        source: io::Error,
    },
    /// A call or a file that cannot be used; the text names the cause.
    #[error("{0}")]
    Input(String),
    /// A change that is not safe to make; the text says why.
    #[error("{0}")]
    Refused(String),
}

impl Error {
    /// For `map_err`: `fs::read(path).map_err(Error::file("read", path))`.
    pub(crate) fn file(
        action: &'static str,
        path: impl Into<PathBuf>,
    ) -> impl FnOnce(io::Error) -> Self {
        let path = path.into();
        move |source| Self::File {
            action,
            path,
            source,
        }
    }
}
