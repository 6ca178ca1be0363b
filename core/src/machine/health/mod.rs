//! The child that measures a GPU, and what it needs from its parent.

mod child;
pub(crate) mod cublas_copies;
pub(crate) mod messages;

pub(crate) use child::run_child;
