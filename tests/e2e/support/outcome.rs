//! What a command printed, and the parts of its JSON that tests ask about.

use std::fmt;
use std::process::Output;

use serde_json::Value;

pub struct Outcome {
    /// -1 after a signal.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Of a whole check, the findings are what explains a failed test.
        let json = serde_json::from_str::<Value>(&self.stdout).ok();
        let findings = json.and_then(|json| Some(format!("{:#}", json.get("findings")?)));
        let stdout = findings.as_ref().unwrap_or(&self.stdout);
        write!(
            formatter,
            "exit status {}\n{stdout}\n{}",
            self.code, self.stderr
        )
    }
}

impl Outcome {
    #[track_caller]
    pub fn expect_code(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{self}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self}"))
    }

    pub fn findings(&self) -> Vec<Value> {
        self.json()["findings"].as_array().unwrap().clone()
    }

    #[track_caller]
    pub fn finding(&self, id: &str) -> Value {
        let found = self
            .findings()
            .into_iter()
            .find(|finding| finding["id"] == id);
        found.unwrap_or_else(|| panic!("no finding {id}: {self}"))
    }

    /// The findings above a note.
    pub fn alarms(&self) -> Vec<Value> {
        self.findings()
            .into_iter()
            .filter(|finding| finding["severity"] != "note")
            .collect()
    }

    pub fn alarm_ids(&self) -> Vec<String> {
        self.alarms()
            .iter()
            .map(|finding| finding["id"].as_str().unwrap().to_owned())
            .collect()
    }

    /// The stages of a target that have a status, such as "failed", in order.
    pub fn stages(&self, target: &str, status: &str) -> Vec<String> {
        (self.json()["tests"].as_array().unwrap().iter())
            .filter(|test| test["target"] == target && test["status"] == status)
            .map(|test| test["stage"].as_str().unwrap().to_owned())
            .collect()
    }
}
