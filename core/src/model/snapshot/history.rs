//! What changed since the last check that passed.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SinceLastPass {
    /// RFC 3339, in UTC.
    pub passed_at: String,
    pub differences: Vec<Difference>,
}

/// `None` is absent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Difference {
    pub layer: Layer,
    pub name: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

/// With nothing else to go on, a change in an earlier one is the likelier to break a GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Layer {
    Driver,
    System,
    Setting,
    Library,
    Python,
    Package,
}
