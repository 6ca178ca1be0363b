//! What the released version promised: its Rust items, its commands and the files that it stored.

mod build;
mod commands;
mod homes;
mod public_items;
mod reports;

use serde_json::Value;

use crate::support::Machine;

impl Machine {
    fn use_released_app(&mut self) {
        self.binary = build::released_binary().to_owned();
    }

    fn upgrade_app(&mut self) {
        self.binary = env!("CARGO_BIN_EXE_gpu-ready").into();
    }
}

/// Sentences for people that are not stored, as released and today.
const REWORDED: [(&str, &str); 1] = [(
    "Start Python again. Terminals can stay open.",
    "Close your program and start it again.",
)];

/// Today's JSON holds every value of the released JSON. Only its objects may have more fields.
#[track_caller]
fn assert_keeps(released: &Value, today: &Value, place: &str) {
    match (released, today) {
        (Value::Object(released), Value::Object(today)) => {
            for (name, value) in released {
                assert!(today.contains_key(name), "{place}.{name} is gone");
                assert_keeps(value, &today[name], &format!("{place}.{name}"));
            }
        }
        (Value::Array(released), Value::Array(today)) if released.len() == today.len() => {
            for (index, value) in released.iter().enumerate() {
                assert_keeps(value, &today[index], &format!("{place}[{index}]"));
            }
        }
        (Value::String(released), Value::String(today))
            if REWORDED.contains(&(released, today)) => {}
        _ => assert_eq!(released, today, "{place}, as released and today"),
    }
}
