use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Folders, json};
use crate::base::Error;

const FILE_NAME: &str = "preferences.json";
const FORMAT: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
struct Preferences {
    format: u32,
    #[serde(default)]
    values: BTreeMap<String, String>,
}

/// A choice that the user made earlier. A missing or damaged file holds none.
pub fn load_preference(name: &str) -> Option<String> {
    load(&Folders::locate().ok()?).ok()?.values.remove(name)
}

/// Remembers a choice for later starts.
pub fn save_preference(name: &str, value: &str) -> Result<(), Error> {
    save(&Folders::locate()?, name, value)
}

fn load(folders: &Folders) -> Result<Preferences, Error> {
    json::read_or_restart(&folders.config.join(FILE_NAME), FORMAT)
}

fn save(folders: &Folders, name: &str, value: &str) -> Result<(), Error> {
    let mut preferences = Preferences {
        format: FORMAT,
        ..load(folders)?
    };
    preferences.values.insert(name.to_owned(), value.to_owned());
    folders.create(&folders.config)?;
    json::write(&folders.config.join(FILE_NAME), &preferences)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn the_first_format_is_kept_and_a_newer_one_is_left_alone() {
        let home = tempfile::tempdir().unwrap();
        let folders = Folders::under(home.path());
        let path = folders.config.join(FILE_NAME);
        folders.create(&folders.config).unwrap();
        fs::write(&path, r#"{"format": 1, "values": {"zoom": "1.5"}}"#).unwrap();
        save(&folders, "theme", "dark").unwrap();
        let values = load(&folders).unwrap().values;
        assert_eq!(
            (values["zoom"].as_str(), values["theme"].as_str()),
            ("1.5", "dark")
        );

        fs::write(&path, r#"{"format": 2}"#).unwrap();
        assert!(save(&folders, "theme", "dark").is_err());
        assert_eq!(fs::read_to_string(&path).unwrap(), r#"{"format": 2}"#);
    }
}
