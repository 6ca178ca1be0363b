//! The folder of scripts and links, which is rebuilt from the active fixes.

use std::collections::BTreeMap;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::script::Language;
use super::{SettingChange, script};
use crate::base::{Error, Folders, Replacement, fingerprint};
use crate::change::Record;
use crate::model::snapshot::{Edit, Link, Scope};

pub(in crate::change) fn folder(folders: &Folders) -> PathBuf {
    folders.data.join("fixes")
}

pub(super) fn script_path(folders: &Folders, scope: &Scope, language: Language) -> PathBuf {
    folder(folders).join(match (scope, language) {
        (Scope::Python { prefix, .. }, _) => {
            format!("python-{}.py", fingerprint(prefix.as_bytes()))
        }
        (_, Language::Fish) => "terminals.fish".to_owned(),
        _ => "terminals.sh".to_owned(),
    })
}

/// Named after its contents, so that a preview can show it before the fix has an id.
pub(super) fn link_folder(folders: &Folders, links: &[Link]) -> PathBuf {
    let listing: String = links
        .iter()
        .map(|link| format!("{}\0{}\0", link.name, link.target))
        .collect();
    folder(folders).join(format!("links-{}", fingerprint(listing.as_bytes())))
}

pub(super) fn rebuild(
    folders: &Folders,
    active: &[(&Record, &SettingChange)],
) -> Result<(), Error> {
    let mut scripts: BTreeMap<PathBuf, (Language, Vec<_>)> = BTreeMap::new();
    let mut link_folders = Vec::new();
    if !active.is_empty() {
        folders.create(&folders.data)?;
        folders.create(&folder(folders))?;
    }
    for (record, change) in active {
        for language in Language::of(&change.scope) {
            let path = script_path(folders, &change.scope, *language);
            scripts
                .entry(path)
                .or_insert((*language, Vec::new()))
                .1
                .push((record.id.as_str(), *change));
        }
        for edit in &change.edits {
            if let Edit::Link { links } = edit {
                link_folders.push(write_links(folders, links)?);
            }
        }
    }
    for (path, (language, fixes)) in &scripts {
        let text = script::generate(folders, *language, fixes);
        if fs::read(path).ok().as_deref() != Some(text.as_bytes()) {
            (Replacement::prepare(path, text.as_bytes(), 0o600).and_then(Replacement::commit))
                .map_err(Error::file("write", path))?;
        }
    }
    for path in fs::read_dir(folder(folders))
        .into_iter()
        .flatten()
        .flatten()
        .map(|file| file.path())
    {
        if !scripts.contains_key(&path) && !link_folders.contains(&path) {
            remove(&path).map_err(Error::file("remove", &path))?;
        }
    }
    Ok(())
}

fn write_links(folders: &Folders, links: &[Link]) -> Result<PathBuf, Error> {
    let folder = link_folder(folders, links);
    folders.create(&folder)?;
    for link in links {
        let path = folder.join(&link.name);
        if !path.is_symlink() {
            symlink(&link.target, &path).map_err(Error::file("create", &path))?;
        }
    }
    Ok(folder)
}

fn remove(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        fs::remove_dir_all(path)
    } else {
        fs::remove_file(path)
    }
}
