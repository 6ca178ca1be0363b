//! What a child tells its parent: one tagged line of JSON for each event.
//!
//! resources/probes/harness.py writes the same lines.

use std::io::{self, Write};

use serde::{Deserialize, Serialize};

use crate::model::snapshot::{FailureKind, StageName};

/// Sets our lines apart from whatever libraries and start-up files print.
const TAG: &str = "@gpu-ready-probe@";

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub(crate) enum Event {
    Begin {
        stage: StageName,
        device: Option<u32>,
        optional: bool,
        add_on: Option<String>,
    },
    End {
        failure: Option<Failure>,
    },
    Fact {
        name: String,
        value: String,
    },
    Mapped {
        paths: Vec<String>,
    },
    Done,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Failure {
    /// A CUDA status, never one of cuBLAS or cuDNN, whose numbers mean other things.
    pub code: Option<i32>,
    pub kind: Option<FailureKind>,
    pub detail: String,
}

impl Failure {
    pub fn new(detail: impl Into<String>) -> Self {
        Self {
            code: None,
            kind: None,
            detail: detail.into(),
        }
    }
}

pub(crate) fn send(event: &Event) {
    let Ok(json) = serde_json::to_string(event) else {
        return;
    };
    let mut output = io::stdout().lock();
    // Without a reader there is nobody to tell.
    output
        .write_all(format!("{TAG}{json}\n").as_bytes())
        .and_then(|()| output.flush())
        .ok();
}

pub(crate) fn send_fact(name: impl Into<String>, value: impl ToString) {
    send(&Event::Fact {
        name: name.into(),
        value: value.to_string(),
    });
}

/// Splits a child's standard output into its events and everything else.
pub(crate) fn receive(output: &str) -> (Vec<Event>, String) {
    let mut events = Vec::new();
    let mut other = String::new();
    for line in output.split_inclusive('\n') {
        other.push_str(line.split_once(TAG).map_or(line, |(text, _)| text));
        // A writer that died in mid-line leaves half an event before the next whole one.
        let parse = |(start, _)| serde_json::from_str::<Event>(&line[start + TAG.len()..]).ok();
        events.extend(line.match_indices(TAG).find_map(parse));
    }
    (events, other)
}
