//! Choosing a file or a folder, where the desktop has no dialog for it.

use std::path::{Path, PathBuf};

use egui::{Key, ScrollArea, Ui};

use crate::window::theme::{CONTROL_HEIGHT, GAP, TINY_GAP, Tone, Type};
use crate::window::widgets::{Button, Field, Icon, button_row, card, text};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    File,
    Folder,
    NewFile,
}

pub struct Entry {
    pub name: String,
    pub path: PathBuf,
    pub is_folder: bool,
}

pub struct PickerForm {
    pub title: &'static str,
    pub goal: Goal,
    /// Folders that are one click away, by name.
    pub places: Vec<(&'static str, PathBuf)>,
    pub folder: PathBuf,
    pub entries: Vec<Entry>,
    /// A name in the folder, or a whole path.
    pub name: String,
    /// The user has been told that the named file exists.
    pub offers_to_replace: bool,
    pub problem: String,
}

#[derive(Debug, PartialEq)]
pub enum Choice {
    Enter(PathBuf),
    File(PathBuf),
    /// What the name field says, or the folder itself.
    Confirm,
    Cancel,
}

pub fn show(ui: &mut Ui, form: &mut PickerForm) -> Option<Choice> {
    let mut choice = ui
        .input(|input| input.key_pressed(Key::Escape))
        .then_some(Choice::Cancel);
    super::page_heading(ui, form.title, "");
    button_row(ui, GAP, |ui| {
        for (name, place) in &form.places {
            if Button::choice(name, *place == form.folder)
                .icon(Icon::Folder)
                .pressed(ui)
            {
                choice = Some(Choice::Enter(place.clone()));
            }
        }
    });
    card(ui, |ui| {
        ui.horizontal(|ui| {
            ui.set_min_height(CONTROL_HEIGHT);
            let parent = form.folder.parent();
            if Button::icon_only(Icon::Back, "Up one folder")
                .enabled(parent.is_some())
                .pressed(ui)
            {
                choice = parent.map(Path::to_owned).map(Choice::Enter);
            }
            text::secondary(ui, &form.folder.to_string_lossy());
        });
        ui.separator();
        if let Some(entry) = list(ui, form) {
            let path = entry.path.clone();
            choice = Some(if entry.is_folder {
                Choice::Enter(path)
            } else {
                Choice::File(path)
            });
        }
    });
    let label = if form.goal == Goal::Folder {
        "Or type a folder (optional)"
    } else {
        "File name"
    };
    let response = Field::new(label, &mut form.name).show(ui);
    form.offers_to_replace &= !response.changed();
    if response.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter)) {
        choice = Some(Choice::Confirm);
    }
    text::toned(ui, &form.problem, Type::Body, Tone::Failed);
    if form.offers_to_replace {
        let warning = "A file with this name is already there. Replace it, or change the name.";
        text::toned(ui, warning, Type::Body, Tone::Attention);
    }
    ui.add_space(TINY_GAP);
    button_row(ui, GAP, |ui| {
        let confirm = match form.goal {
            Goal::File => "Open",
            Goal::Folder => "Use this folder",
            Goal::NewFile if form.offers_to_replace => "Replace",
            Goal::NewFile => "Save",
        };
        let is_complete = form.goal == Goal::Folder || !form.name.trim().is_empty();
        if Button::filled(confirm).enabled(is_complete).pressed(ui) {
            choice = Some(Choice::Confirm);
        }
        if Button::outlined("Cancel").pressed(ui) {
            choice = Some(Choice::Cancel);
        }
    });
    choice
}

fn list<'a>(ui: &mut Ui, form: &'a PickerForm) -> Option<&'a Entry> {
    const ROOM_FOR_THE_REST: f32 = 440.0;
    let height = (ui.ctx().content_rect().height() - ROOM_FOR_THE_REST).clamp(110.0, 400.0);
    let (mut chosen, mut has_gained_focus) = (None, false);
    ui.spacing_mut().item_spacing.y = 0.0;
    let area = ScrollArea::vertical()
        .id_salt(&form.folder)
        .auto_shrink(false);
    let area = area.max_height(height).min_scrolled_height(height);
    let shown = area.show_rows(ui, CONTROL_HEIGHT, form.entries.len(), |ui, range| {
        if form.entries.is_empty() {
            ui.add_space(GAP);
            text::secondary(ui, "There is nothing to show in this folder.");
        }
        for entry in &form.entries[range] {
            let icon = if entry.is_folder {
                Icon::Folder
            } else {
                Icon::Document
            };
            let response = ui.add(Button::row(&entry.name, false).icon(icon));
            has_gained_focus |= response.gained_focus();
            if response.clicked() {
                chosen = Some(entry);
            }
        }
    });
    // An entry scrolls only its own list.
    if has_gained_focus {
        ui.scroll_to_rect(shown.inner_rect, None);
    }
    chosen
}
