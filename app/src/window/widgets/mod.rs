//! The parts that every screen is made of.

mod bar;
mod button;
mod chain;
mod chart;
mod details;
mod field;
mod icon;
mod status;
mod surface;
pub mod text;

pub use bar::{progress_bar, range_bar, split_bar, swatch};
pub use button::{Button, copy_button, focus_ring, target};
pub use chain::chain;
pub use chart::Chart;
pub use details::{
    code, copyable, details, disclosure, disclosures, long_text, scroll_by_keyboard,
};
pub use field::Field;
pub use icon::Icon;
pub use status::{Mark, pill};
pub use surface::{
    beside, button_row, card, divider, group, inset, is_narrow, list, notice, pair, row, tiles,
    under_row, with_trailing,
};
