//! JSON files with a `format` number, which a release leaves alone when it is above its own.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use encoding_rs::UTF_8;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Replacement, write_atomically};
use crate::base::Error;

/// A record that must not be lost. `upgrade` brings an older format up to date, and the error for
/// a damaged file ends in `advice`.
pub(crate) fn read_record<T: Default + DeserializeOwned>(
    path: &Path,
    format: u32,
    advice: &str,
    upgrade: fn(&mut Value),
) -> Result<T, Error> {
    read(path, format, upgrade)?
        .map_err(|error| Error::Input(format!("{} is damaged ({error}); {advice}", path.display())))
}

/// Something that can be gathered again, so a damaged file counts as an empty one.
pub(crate) fn read_or_restart<T: Default + DeserializeOwned>(
    path: &Path,
    format: u32,
) -> Result<T, Error> {
    Ok(read(path, format, |_| ())?.unwrap_or_default())
}

fn read<T: Default + DeserializeOwned>(
    path: &Path,
    format: u32,
    upgrade: fn(&mut Value),
) -> Result<serde_json::Result<T>, Error> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Ok(T::default())),
        read => read.map_err(Error::file("read", path))?,
    };
    let tree = serde_json::from_str::<Value>(&UTF_8.decode(&bytes).0);
    if tree
        .as_ref()
        .is_ok_and(|tree| tree["format"].as_u64() > Some(format.into()))
    {
        let path = path.display();
        return Err(Error::Input(format!(
            "{path} is from a newer GPU Ready; use that one"
        )));
    }
    Ok(tree.and_then(|mut tree| {
        upgrade(&mut tree);
        serde_json::from_value(tree)
    }))
}

/// Needs the record's lock, under which the next write clears the draft of one that was killed.
pub(crate) fn write_record(path: &Path, record: &impl Serialize) -> Result<(), Error> {
    (serde_json::to_vec_pretty(record).map_err(io::Error::from))
        .and_then(|text| Replacement::prepare(path, &text, 0o600)?.commit())
        .map_err(Error::file("write", path))
}

pub(crate) fn write(path: &Path, value: &impl Serialize) -> Result<(), Error> {
    let text = serde_json::to_vec_pretty(value).map_err(io::Error::from);
    write_atomically(path, text.map_err(Error::file("write", path))?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_reads_the_same_however_an_editor_saved_it() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let text = "\u{feff}{\r\n\"format\": 1\r\n}\r\n";
        let utf16 = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [text.as_bytes().to_vec(), utf16] {
            fs::write(&file, bytes).unwrap();
            assert_eq!(
                read_record::<Value>(file.path(), 1, "", |_| ()).unwrap()["format"],
                1
            );
        }
    }

    #[test]
    fn only_a_record_minds_damage_and_neither_kind_takes_a_newer_file() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "{\"form").unwrap();
        let refusal = read_record::<Value>(file.path(), 1, "move it", |_| ())
            .unwrap_err()
            .to_string();
        assert!(
            refusal.contains("is damaged") && refusal.ends_with("move it"),
            "{refusal}"
        );
        assert_eq!(
            read_or_restart::<Value>(file.path(), 1).unwrap(),
            Value::Null
        );

        fs::write(&file, "{\"format\": 2}").unwrap();
        assert!(read_record::<Value>(file.path(), 1, "", |_| ()).is_err());
        assert!(read_or_restart::<Value>(file.path(), 1).is_err());
    }
}
