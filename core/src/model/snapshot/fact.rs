use std::io;

use serde::{Deserialize, Serialize};

/// One thing about the machine. Not knowing it is kept apart from knowing that it is not there.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Fact<T> {
    Value(T),
    Absent,
    /// Holds the reason.
    Unreadable(String),
    #[default]
    NotCollected,
}

impl<T> Fact<T> {
    pub fn value(&self) -> Option<&T> {
        match self {
            Self::Value(value) => Some(value),
            _ => None,
        }
    }

    pub fn is_absent(&self) -> bool {
        matches!(self, Self::Absent)
    }

    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Fact<U> {
        match self {
            Self::Value(value) => Fact::Value(convert(value)),
            Self::Absent => Fact::Absent,
            Self::Unreadable(reason) => Fact::Unreadable(reason),
            Self::NotCollected => Fact::NotCollected,
        }
    }
}

impl<T> From<io::Result<T>> for Fact<T> {
    fn from(read: io::Result<T>) -> Self {
        match read {
            Ok(value) => Self::Value(value),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Self::Absent,
            Err(error) => Self::Unreadable(error.to_string()),
        }
    }
}
