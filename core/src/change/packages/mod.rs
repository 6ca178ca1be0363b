//! Changes to a Python environment's packages.

pub(crate) mod add_ons;
mod backup;
mod building;
mod conflicts;
mod dry_run;
mod edited;
mod holds;
pub(crate) mod index;
mod later_work;
mod links;
pub(crate) mod managers;
mod output;
mod programs;
mod projects;
mod pylock;
mod repair;
pub(crate) mod room;
mod solve;
mod stand_in;
pub(super) mod tree;

use std::path::Path;

pub(crate) use repair::{PUTTING_BACK, PackageChange};
pub(crate) use solve::solve;

use crate::machine::system::python::{conda, versions_in};
use crate::model::packages::{Site, Tool, Versions};

/// By the names that this tool knows them by.
fn installed(site: &Site, tool: Tool) -> Versions {
    if tool != Tool::Conda {
        return versions_in(Path::new(&site.site_packages));
    }
    let packages = conda::packages(Path::new(&site.prefix)).into_iter();
    packages
        .map(|it| (it.name, format!("{} {}", it.version, it.build)))
        .collect()
}
