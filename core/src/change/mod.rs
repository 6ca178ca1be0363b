//! Plans, applies and undoes changes.

pub(crate) mod packages;
pub(crate) mod settings;
pub(crate) mod setup;
