use std::fs::{self, DirBuilder, Permissions};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use directories::{BaseDirs, ProjectDirs};
use rustix::process::geteuid;

use crate::base::Error;

const NAME: &str = "gpu-ready";

/// None of them exists before [`Folders::create`] is called for it.
#[derive(Clone, Debug)]
pub(crate) struct Folders {
    pub home: PathBuf,
    /// The journal and the log.
    pub state: PathBuf,
    /// Generated scripts and links.
    pub data: PathBuf,
    pub config: PathBuf,
}

impl Folders {
    pub fn locate() -> Result<Self, Error> {
        let located = || {
            let project = ProjectDirs::from_path(NAME.into())?;
            Some(Self {
                home: BaseDirs::new()?.home_dir().to_owned(),
                state: project.state_dir()?.to_owned(),
                data: project.data_dir().to_owned(),
                config: project.config_dir().to_owned(),
            })
        };
        located()
            .filter(|folders| folders.home.is_absolute())
            .ok_or_else(|| Error::Input("HOME does not name a home folder".to_owned()))
    }

    /// Those of the journal and the fixes' scripts. A click and a terminal must share them, and
    /// only a terminal has the XDG variables that start-up files set.
    pub fn of_changes() -> Result<Self, Error> {
        Ok(Self::under(&Self::locate()?.home))
    }

    pub fn under(home: &Path) -> Self {
        Self {
            home: home.to_owned(),
            state: home.join(".local/state").join(NAME),
            data: home.join(".local/share").join(NAME),
            config: home.join(".config").join(NAME),
        }
    }

    /// Makes one of these folders, or one inside them, that only the user can enter.
    pub fn create(&self, folder: &Path) -> Result<(), Error> {
        ensure_owned(&self.home)?;
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(folder)
            .and_then(|()| fs::set_permissions(folder, Permissions::from_mode(0o700)))
            .map_err(Error::file("create", folder))
    }
}

/// Under `sudo -E`, anything written would be root's, in a home whose owner cannot change it.
pub(crate) fn ensure_owned(home: &Path) -> Result<(), Error> {
    if fs::metadata(home).map_err(Error::file("read", home))?.uid() == geteuid().as_raw() {
        return Ok(());
    }
    Err(Error::Refused(format!(
        "{} belongs to another user; start GPU Ready as that user, without sudo",
        home.display()
    )))
}
