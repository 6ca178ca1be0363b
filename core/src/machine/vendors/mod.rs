//! One reader for each maker of graphics cards.

pub(crate) mod nvidia;

use std::time::Duration;

use super::process::{Cancel, Environment};
use super::system::host::Reader;
use crate::model::snapshot::{Host, Platform, Snapshot};

pub(crate) const VENDORS: &[&dyn Vendor] = &[&nvidia::Nvidia];

/// Each method adds to the snapshot what it learns, and nothing where the maker has no card.
pub(crate) trait Vendor: Sync {
    /// Those that a user must be able to open, on a machine that is not WSL.
    fn device_files(&self) -> &'static [&'static str];

    /// Asks the driver about its cards. A driver can crash or hang, so only a child may load it.
    fn read_cards(
        &self,
        snapshot: &mut Snapshot,
        environment: &Environment,
        timeout: Option<Duration>,
        cancel: &Cancel,
    );

    /// Reads what files say of the driver. It runs in every check, so it must be quick.
    fn read_driver(&self, reader: &Reader, platform: &Platform, host: &mut Host);

    /// Adds what is slow to ask, once the driver has failed.
    fn investigate(&self, reader: &Reader, platform: &Platform, host: &mut Host);
}
