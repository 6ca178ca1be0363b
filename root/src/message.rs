//! What passes between the app and the helper: one line of JSON each.

use std::io::{BufRead, Read};

use serde::{Deserialize, Serialize};

use crate::{Action, Plan, Result};

const LONGEST_REQUEST: u64 = 1024;

/// The app chooses each id, so that its own journal has it before anything changes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Request {
    Apply {
        id: u64,
        action: Action,
        /// Of the plan that the user has seen.
        digest: String,
        /// Only on WSL, where nothing else tells root who is asking.
        user: Option<u32>,
    },
    Undo {
        id: u64,
    },
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    /// It runs as root. The app sends its request only now, so one that has given up sends none.
    Ready,
    /// In plain words.
    Doing(String),
    Plan(Plan),
    Done,
    Failed(String),
}

impl Request {
    pub fn read(input: impl BufRead) -> Result<Self> {
        let mut line = Vec::new();
        (Read::take(input, LONGEST_REQUEST + 1).read_until(b'\n', &mut line))
            .map_err(|error| format!("the request could not be read: {error}"))?;
        if line.len() as u64 > LONGEST_REQUEST {
            return Err(format!(
                "the request is longer than {LONGEST_REQUEST} bytes"
            ));
        }
        serde_json::from_slice(&line).map_err(|error| format!("the request is not valid: {error}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_holds_nothing_but_choices_and_numbers() {
        let apply =
            |action: &str| format!(r#"{{"apply":{{"id":1,"digest":"","action":{action}}}}}"#);
        assert!(Request::read(apply(r#"{"join_group":"video"}"#).as_bytes()).is_ok());
        for text in [
            apply(r#"{"join_group":"docker"}"#),
            apply(r#"{"install":"sl"}"#),
            apply(r#"{"install":{"python_headers":"11 sl"}}"#),
            apply(r#"{"add_drop_in":"/etc/sudoers"}"#),
            apply(r#""refresh_cdi","path":"/etc/passwd""#),
            r#"{"undo":{"id":"../x"}}"#.to_owned(),
            r#"{"undo":{"id":1}} {"undo":{"id":2}}"#.to_owned(),
            format!(r#"{{"undo":{{"id":1}}}}{}"#, " ".repeat(2000)),
            String::new(),
        ] {
            assert!(Request::read(text.as_bytes()).is_err(), "{text}");
        }
    }
}
