//! Plain data and its wording. Nothing here reads a clock or a disk.

pub(crate) mod apps;
pub(crate) mod catalogue;
pub(crate) mod diagnosis;
pub(crate) mod health;
pub(crate) mod libraries;
pub(crate) mod live;
pub(crate) mod packages;
pub(crate) mod profile;
pub(crate) mod setting_words;
pub(crate) mod snapshot;
pub(crate) mod wording;
