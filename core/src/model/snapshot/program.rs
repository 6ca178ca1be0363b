//! The user's own program.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ProgramFacts {
    /// The words that were run, with the interpreter first where the file needs one.
    pub command: Vec<String>,
    pub folder: String,
    /// The Python interpreter that runs it.
    pub interpreter: Option<String>,
    /// `DT_NEEDED` of a native program.
    pub needed: Vec<String>,
}
