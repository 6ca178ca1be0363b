//! What a native file needs, what it was built for and whether it is whole, read without loading it.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::Path;

use object::elf::FileHeader64;
use object::read::elf::{Dyn, FileHeader, ProgramHeader, SectionHeader};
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

/// The cards that its CUDA code was built for, such as `sm_86` and, for PTX, `compute_86`.
pub(crate) fn architectures(path: &Path) -> BTreeSet<String> {
    read_architectures(path).unwrap_or_default()
}

/// The section is a row of fat binaries, and each of those a row of entries. NVIDIA documents only
/// the outer header, in fatbinary.h; the entries' fields were read off nvcc 13's output.
fn read_architectures(path: &Path) -> Option<BTreeSet<String>> {
    const MAGIC: u64 = 0xBA55_ED50;
    const PTX: u64 = 1;
    const MACHINE_CODE: u64 = 2;
    const ONE_CARD_ONLY: u64 = 1 << 20;
    const ONE_FAMILY_ONLY: u64 = 1 << 21;
    const SHORTEST_HEADER: u64 = 16;

    let file = path.is_file().then(|| File::open(path))?.ok()?;
    let data = &ReadCache::new(&file);
    let header = Header::parse(data).ok()?;
    let endian = header.endian().ok()?;
    let sections = header.sections(endian, data).ok()?;
    let (_, section) = sections.section_by_name(endian, b".nv_fatbin")?;
    let (mut place, length) = section.file_range(endian)?;
    let end = place.checked_add(length)?;
    let field = |start: u64, offset: u64, bytes: usize| {
        let mut value = [0; 8];
        file.read_exact_at(&mut value[..bytes], start.checked_add(offset)?)
            .ok()?;
        Some(u64::from_le_bytes(value))
    };
    let mut found = BTreeSet::new();
    while place < end {
        // The linker may leave a gap between two.
        if field(place, 0, 4)? != MAGIC {
            place += 8;
            continue;
        }
        let mut entry = place + field(place, 6, 2)?.max(SHORTEST_HEADER);
        let last = entry.checked_add(field(place, 8, 8)?)?;
        while entry < last {
            let suffix = match field(entry, 40, 8)? {
                flags if flags & ONE_CARD_ONLY != 0 => "a",
                flags if flags & ONE_FAMILY_ONLY != 0 => "f",
                _ => "",
            };
            let number = field(entry, 28, 4)?;
            found.extend(match field(entry, 0, 2)? {
                PTX => Some(format!("compute_{number}{suffix}")),
                MACHINE_CODE => Some(format!("sm_{number}{suffix}")),
                _ => None,
            });
            let code = entry + field(entry, 4, 4)?.max(SHORTEST_HEADER);
            entry = code.checked_add(field(entry, 8, 8)?)?;
        }
        place = last.checked_next_multiple_of(8)?;
    }
    Some(found)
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
