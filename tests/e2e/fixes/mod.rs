//! Where the real binary's fixes arrive, and what it starts on the way.

mod children;
mod honesty;
mod places;
