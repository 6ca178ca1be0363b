//! The children that measure and watch a GPU, and what they need from their parent.

mod child;
pub(crate) mod cublas_copies;
mod holders;
pub(crate) mod live;
pub(crate) mod messages;

pub(crate) use child::run_child;
