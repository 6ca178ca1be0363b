//! Likenesses of an environment and of a project, in which a tool can be asked what it would do.
//!
//! No dry run can start from "once these packages are gone", or from an edited manifest. A
//! stand-in has its own copy of what must differ, and a link to everything else.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::tree;
use crate::base::files::entries;
use crate::machine::system::python::{conda, normalise};
use crate::model::packages::Site;

/// A project can depend on the folders beside it and above it.
const PROJECT_ANCESTORS: usize = 3;

pub(super) struct StandIn {
    pub interpreter: PathBuf,
    pub conda_prefix: PathBuf,
    site_packages: PathBuf,
}

impl StandIn {
    pub fn of(site: &Site, folder: &Path) -> io::Result<Self> {
        let (real, venv) = (Path::new(&site.prefix), folder.join("python"));
        let inside = Path::new(&site.site_packages).strip_prefix(real);
        let stand_in = Self {
            interpreter: venv.join("bin/python"),
            conda_prefix: folder.join("conda"),
            site_packages: venv.join(inside.unwrap_or(Path::new("lib"))),
        };
        if real.join("conda-meta").is_dir() {
            link_entries(real, &stand_in.conda_prefix, &["conda-meta"])?;
            let records = stand_in.conda_prefix.join("conda-meta");
            fs::create_dir(&records)?;
            for record in entries(real.join("conda-meta"), "")
                .iter()
                .filter(|it| it.is_file())
            {
                fs::copy(record, records.join(record.file_name().unwrap_or_default()))?;
            }
        }
        if !site.interpreter.is_empty() {
            stand_in.fill_venv(site, &venv)?;
        }
        Ok(stand_in)
    }

    fn fill_venv(&self, site: &Site, venv: &Path) -> io::Result<()> {
        let real = Path::new(&site.prefix);
        fs::create_dir_all(venv.join("bin"))?;
        fs::create_dir_all(&self.site_packages)?;
        if !venv.join("lib64").exists() {
            symlink("lib", venv.join("lib64"))?;
        }
        symlink(&site.interpreter, &self.interpreter)?;
        symlink(real.join("pip.conf"), venv.join("pip.conf"))?;
        let of_conda = || {
            format!(
                "home = {}/bin\ninclude-system-site-packages = false\n",
                site.prefix
            )
            .into_bytes()
        };
        let settings = fs::read(real.join("pyvenv.cfg")).unwrap_or_else(|_| of_conda());
        fs::write(venv.join("pyvenv.cfg"), settings)?;
        for entry in entries(&site.site_packages, "") {
            let likeness = self
                .site_packages
                .join(entry.file_name().unwrap_or_default());
            // uv takes no link for a package's record.
            match package_of(&entry).filter(|_| entry.is_dir()) {
                Some(_) => link_entries(&entry, &likeness, &[])?,
                None => symlink(entry, likeness)?,
            }
        }
        Ok(())
    }

    /// Makes it look as if these packages were not installed.
    pub fn hide(&self, names: &[&str]) -> io::Result<()> {
        let records = entries(self.conda_prefix.join("conda-meta"), "");
        for record in records.into_iter().chain(entries(&self.site_packages, "")) {
            let name = conda::recorded_in(&record)
                .map(|it| it.name)
                .or_else(|| package_of(&record));
            if name.is_some_and(|name| names.contains(&name.as_str())) {
                tree::remove(&record)?;
            }
        }
        Ok(())
    }
}

/// Gives the project's folder within `folder`. Only the files named in `own` are copies.
pub(super) fn project(real: &Path, own: &[&str], folder: &Path) -> io::Result<PathBuf> {
    let mut levels: Vec<&Path> = real.ancestors().take(PROJECT_ANCESTORS + 1).collect();
    levels.reverse();
    let mut likeness = folder.join("project");
    for pair in levels.windows(2) {
        let next = pair[1].file_name().unwrap_or_default();
        link_entries(pair[0], &likeness, &[&next.to_string_lossy()])?;
        likeness.push(next);
    }
    // A tool must not find the real environments through it.
    link_entries(real, &likeness, &[own, &[".venv", ".pixi"]].concat())?;
    link_entries(
        &real.join(".pixi"),
        &likeness.join(".pixi"),
        &["envs", "solve-group-envs", ".gitignore"],
    )?;
    for name in own {
        fs::write(likeness.join(name), fs::read(real.join(name))?)?;
    }
    Ok(likeness)
}

fn link_entries(real: &Path, likeness: &Path, but: &[&str]) -> io::Result<()> {
    fs::create_dir_all(likeness)?;
    for entry in entries(real, "") {
        if !but.iter().any(|name| entry.ends_with(name)) {
            symlink(&entry, likeness.join(entry.file_name().unwrap_or_default()))?;
        }
    }
    Ok(())
}

/// The package that a folder such as `jax_cuda12_plugin-0.5.3.dist-info` records.
fn package_of(entry: &Path) -> Option<String> {
    entry
        .extension()
        .filter(|it| *it == "dist-info" || *it == "egg-info")?;
    Some(normalise(entry.file_stem()?.to_str()?.split('-').next()?))
}
