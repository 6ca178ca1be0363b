//! A graphics card as it is at this moment. Any figure can be missing, above all on WSL.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::model::apps;
use crate::model::diagnosis::AppListing;
use crate::model::snapshot::health::Limits;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct LiveCard {
    pub name: String,
    pub memory: Option<CardMemory>,
    /// The programs that have the card open, the one with the most memory first.
    pub holders: Vec<Holder>,
    pub busy_percent: Option<u32>,
    pub celsius: Option<u32>,
    /// Windows shares the card, and Linux cannot see its programs.
    pub is_shared_with_windows: bool,
    pub(crate) driver_version: Option<String>,
    pub(crate) megahertz: Option<u32>,
    pub(crate) highest_megahertz: Option<u32>,
    pub(crate) watts: Option<u32>,
    /// NVML's `nvmlClocksEventReason` bits.
    pub(crate) clock_reasons: u64,
    pub(crate) limits: Limits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CardMemory {
    pub total_bytes: u64,
    pub free_bytes: u64,
}

/// A program that has a card open.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Holder {
    /// As its user would call it.
    pub name: String,
    pub bytes: Option<u64>,
    /// Its script and its program, by which its app can be recognised.
    pub(crate) paths: Vec<PathBuf>,
    /// The kind of that app.
    #[serde(skip)]
    pub(crate) app: Option<String>,
}

impl LiveCard {
    /// NVIDIA's cards begin to slow themselves down at about this temperature.
    pub const HOT_CELSIUS: u32 = 85;
    pub const FULLY_BUSY_PERCENT: u32 = 80;

    /// The memory in use that no holder's figure accounts for.
    pub fn unnamed_bytes(&self) -> u64 {
        let named: u64 = self.holders.iter().filter_map(|it| it.bytes).sum();
        self.memory.map_or(0, |memory| {
            let used = memory.total_bytes.saturating_sub(memory.free_bytes);
            used.saturating_sub(named)
        })
    }

    /// Calls each holder that is part of one of these apps by that app's name.
    pub fn name_apps(&mut self, apps: &[AppListing]) {
        for holder in &mut self.holders {
            if let Some(app) = apps.iter().find(|app| holder.is_part_of(app)) {
                (holder.name, holder.app) = (app.name.clone(), app.kind.clone());
            }
        }
        self.merge_holders();
    }

    /// Makes one holder of those with the same name.
    pub(crate) fn merge_holders(&mut self) {
        let mut merged: Vec<Holder> = Vec::new();
        for holder in self.holders.drain(..) {
            match merged.iter_mut().find(|other| other.name == holder.name) {
                Some(same) => {
                    same.bytes = same
                        .bytes
                        .into_iter()
                        .chain(holder.bytes)
                        .reduce(u64::saturating_add);
                    same.paths.extend(holder.paths);
                }
                None => merged.push(holder),
            }
        }
        merged.sort_by_key(|holder| std::cmp::Reverse(holder.bytes));
        self.holders = merged;
    }
}

impl Holder {
    /// How a person gets its memory back.
    pub(crate) fn freeing_step(&self) -> String {
        let app = self.app.as_deref().and_then(apps::by_id);
        let name = &self.name;
        app.and_then(|app| app.freeing_memory.clone())
            .unwrap_or_else(|| {
                format!("If you don't need {name} right now, save your work there and close it.")
            })
    }

    fn is_part_of(&self, app: &AppListing) -> bool {
        let location = Path::new(&app.location);
        // Any script can run in the environment that an app is installed in.
        let is_environment = app
            .interpreter
            .iter()
            .any(|it| Path::new(it).parent() == Some(&location.join("bin")));
        let is_named_so = |path: &Path| {
            let mut names = path.iter().rev().take(2);
            names.any(|name| app.kind.as_deref().is_some_and(|kind| name == kind))
        };
        let is_inside =
            |path: &Path| location.is_absolute() && !is_environment && path.starts_with(location);
        is_named_so(self.name.as_ref())
            || self
                .paths
                .iter()
                .any(|path| is_inside(path) || is_named_so(path))
    }
}

impl CardMemory {
    /// Such as "381 MB", "2.5 GB" or "16 GB".
    pub fn size(bytes: u64) -> String {
        match bytes >> 20 {
            mebibytes @ ..1024 => format!("{mebibytes} MB"),
            mebibytes => format!("{} GB", (mebibytes as f64 / 102.4).round() / 10.0),
        }
    }

    /// Such as "381 MB of 16 GB".
    pub fn free_of_total(self) -> String {
        let [free, total] = [self.free_bytes, self.total_bytes].map(Self::size);
        format!("{free} of {total}")
    }

    /// Too little is left for another program's context and libraries. A large card has more code
    /// to load, and a small one has little free at the best of times.
    pub fn is_nearly_full(self) -> bool {
        self.free_bytes < Self::nearly_full_below(self.total_bytes)
    }

    pub(crate) fn nearly_full_below(total_bytes: u64) -> u64 {
        (total_bytes / 20)
            .clamp(1 << 30, 2 << 30)
            .min(total_bytes / 4)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn a_holder_takes_its_apps_name_unless_it_only_shares_its_python() {
        let apps: Vec<AppListing> = from_value(json!([
            {"name": "ComfyUI", "location": "/a/ComfyUI", "interpreter": "/a/ComfyUI/venv/bin/python"},
            {"name": "Jupyter", "location": "/a/env", "interpreter": "/a/env/bin/python"},
            {"name": "Ollama", "location": "/usr/bin/ollama", "kind": "ollama"},
        ]))
        .unwrap();
        let mut card: LiveCard = from_value(json!({"holders": [
            {"name": "main.py (Python)", "bytes": 4, "paths": ["/a/ComfyUI/main.py"]},
            {"name": "train.py (Python)", "bytes": 1, "paths": ["/a/train.py", "/a/env/bin/python"]},
            {"name": "llama-server", "bytes": 3, "paths": ["/usr/lib/ollama/llama-server"]},
            {"name": "ollama", "bytes": 2},
        ]}))
        .unwrap();
        card.name_apps(&apps);
        let holders: Vec<_> = card
            .holders
            .iter()
            .map(|it| (&*it.name, it.bytes.unwrap()))
            .collect();
        assert_eq!(
            holders,
            [("Ollama", 5), ("ComfyUI", 4), ("train.py (Python)", 1)]
        );
        assert!(card.holders[0].freeing_step().contains("five minutes"));
        assert!(card.holders[1].freeing_step().contains("close it"));
    }
}
