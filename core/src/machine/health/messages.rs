//! What the health test's child tells its parent, carried as facts of the probes' protocol.

use serde::{Deserialize, Serialize};

use crate::machine::probe::protocol;
use crate::machine::probe::protocol::Event;
use crate::model::snapshot::health::{GpuTest, Phase, Sample};

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Message {
    DeviceCount(u32),
    Phase(Phase),
    Sample(Sample),
    /// Everything but the samples, so far.
    Results(Box<GpuTest>),
}

impl Message {
    pub fn send(&self) {
        if let Ok(json) = serde_json::to_string(self) {
            protocol::send_fact("health", json);
        }
    }
}

/// What one child has said so far.
#[derive(Default)]
pub(crate) struct Received {
    pub device_count: u32,
    pub phase: Phase,
    pub test: GpuTest,
}

impl Received {
    /// Takes in a line of the child's output, and tells whether it was a message.
    pub fn read(&mut self, line: &str) -> bool {
        let Some(Event::Fact { value, .. }) = protocol::receive(line).0.pop() else {
            return false;
        };
        let Ok(message) = serde_json::from_str(&value) else {
            return false;
        };
        match message {
            Message::DeviceCount(count) => self.device_count = count,
            Message::Phase(phase) => self.phase = phase,
            Message::Sample(sample) => self.test.samples.push(sample),
            Message::Results(test) => {
                self.test = GpuTest {
                    samples: std::mem::take(&mut self.test.samples),
                    ..*test
                };
            }
        }
        true
    }
}
