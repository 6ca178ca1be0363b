//! What a native file needs and whether it is whole, read without loading it.

use std::fs::{self, File};
use std::path::Path;

use object::elf::FileHeader64;
use object::read::elf::{Dyn, FileHeader, ProgramHeader};
use object::{Endianness, FileKind, ReadCache};

type Header = FileHeader64<Endianness>;

/// Its `DT_NEEDED` names; none for a script or a static program.
pub(crate) fn needed(path: &Path) -> Vec<String> {
    read_needed(path).unwrap_or_default()
}

fn read_needed(path: &Path) -> Option<Vec<String>> {
    let data = &ReadCache::new(File::open(path).ok()?);
    let header = Header::parse(data).ok()?;
    let endian = header.endian().ok()?;
    let sections = header.sections(endian, data).ok()?;
    let (entries, strings) = sections.dynamic(endian, data).ok()??;
    let strings = sections.strings(endian, data, strings).ok()?;
    let needed = entries
        .iter()
        .filter(|entry| entry.d_tag(endian) == object::elf::DT_NEEDED);
    Some(
        needed
            .filter_map(|entry| entry.string(endian, strings).ok())
            .map(|name| String::from_utf8_lossy(name).into_owned())
            .collect(),
    )
}

pub(crate) fn is_32_bit(path: &Path) -> bool {
    let kind = File::open(path).map(|file| FileKind::parse(&ReadCache::new(file)));
    matches!(kind, Ok(Ok(FileKind::Elf32)))
}

/// Why a library cannot be loaded whole.
pub(crate) fn damage(path: &Path) -> Option<String> {
    let length = match fs::metadata(path) {
        Ok(metadata) => metadata.len(),
        Err(_) => {
            return path
                .is_symlink()
                .then(|| "it is a link to a file that is gone".to_owned());
        }
    };
    if length == 0 {
        return Some("it is empty".to_owned());
    }
    let data = &ReadCache::new(File::open(path).ok()?);
    let Ok(header) = Header::parse(data) else {
        return Some("it is not a 64-bit library".to_owned());
    };
    let endian = header.endian().ok()?;
    let fits = |segment: &<Header as FileHeader>::ProgramHeader| {
        segment
            .p_offset(endian)
            .saturating_add(segment.p_filesz(endian))
            <= length
    };
    let is_whole = header
        .program_headers(endian, data)
        .is_ok_and(|segments| segments.iter().all(fits));
    (!is_whole).then(|| "it is cut short".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_file_has_needs_and_each_kind_of_damage_is_named() {
        let whole = Path::new("/bin/sh");
        assert!(needed(whole).iter().any(|name| name.starts_with("libc.so")));
        assert_eq!(damage(whole), None);

        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("libx.so.1");
        let bytes = fs::read(whole).unwrap();
        for (contents, expected) in [
            (&bytes[..4096], "it is cut short"),
            (&[][..], "it is empty"),
            (&b"<html>"[..], "it is not a 64-bit library"),
        ] {
            fs::write(&file, contents).unwrap();
            assert_eq!(damage(&file).unwrap(), expected);
        }
    }
}
