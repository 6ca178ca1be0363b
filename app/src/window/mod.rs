//! The window. `screens` draws plain data, the files beside it hold state and run the work, and
//! only `renderer` knows eframe.

mod app;
mod appearance;
mod checked;
mod chooser;
mod explainer;
mod fonts;
mod gauge;
mod inventory;
mod launch;
mod notebook;
mod notices;
mod opener;
mod planner;
mod renderer;
mod reporter;
mod screens;
mod session;
mod speed_tester;
mod task;
mod theme;
mod widgets;
mod wording;
mod work;

use std::path::PathBuf;

pub use launch::{has_display, open};

/// What the window shows first.
pub enum Start {
    Check,
    Report(PathBuf),
}
