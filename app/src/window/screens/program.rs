//! "Test my program".

use egui::Ui;
use gpu_ready_core::{Error, Program};

use super::{Action, Purpose, page_heading};
use crate::window::chooser::expand_home;
use crate::window::theme::{CARD_PADDING, GAP, TINY_GAP, Tone, Type};
use crate::window::widgets::{Button, Field, Icon, Mark, button_row, card, notice, text};
use crate::window::wording::sentence;

#[derive(Default)]
pub struct ProgramForm {
    pub file: String,
    pub arguments: String,
    pub folder: String,
}

impl ProgramForm {
    /// `None` until a file is named.
    fn program(&self) -> Option<Result<Program, Error>> {
        let path = |typed: &str| {
            Some(typed.trim())
                .filter(|it| !it.is_empty())
                .map(expand_home)
        };
        Some(Program::from_file(
            &path(&self.file)?,
            &self.arguments,
            path(&self.folder),
        ))
    }
}

pub fn show(ui: &mut Ui, form: &mut ProgramForm, is_fixing: bool, actions: &mut Vec<Action>) {
    let lead = "Find out whether a program of your own can use the graphics card, and why not.";
    page_heading(ui, "Test my program", lead);
    notice(ui, Mark::INFORMATION, |ui| {
        text::strong(ui, "Your program will be run several times");
        ui.add_space(-TINY_GAP);
        let warning = format!(
            "To try fixes, GPU Ready repeats it up to {} times, one run at a time. Each run does all \
             that the program normally does, such as writing files, so choose a short job that is \
             safe to repeat.",
            Program::MOST_RUNS
        );
        text::body(ui, &warning);
    });
    card(ui, |ui| {
        let file =
            Field::new("Program", &mut form.file).hint("A program, or a .py, .sh or .dll file");
        if file.show_with_chooser(ui, "Choose the program") {
            actions.push(Action::Choose(Purpose::Program));
        }
        ui.add_space(GAP);
        let arguments = Field::new("Arguments (optional)", &mut form.arguments);
        arguments
            .hint("What you would type after its name")
            .show(ui);
        ui.add_space(GAP);
        let folder = Field::new("Working folder (optional)", &mut form.folder);
        if folder
            .hint("The program's own folder")
            .show_with_chooser(ui, "Choose the folder")
        {
            actions.push(Action::Choose(Purpose::WorkingFolder));
        }
        ui.add_space(GAP + TINY_GAP);
        let program = form.program();
        if let Some(Err(error)) = &program {
            text::toned(ui, &sentence(&error.to_string()), Type::Body, Tone::Failed);
        }
        let program = program.and_then(Result::ok).filter(|_| !is_fixing);
        if Button::filled("Run and test it")
            .icon(Icon::Play)
            .enabled(program.is_some())
            .pressed(ui)
        {
            actions.extend(program.map(Action::TestProgram));
        }
    });
}

/// The user's own program, while it is part of each check.
pub struct IncludedProgram {
    pub name: String,
    pub server: Option<Server>,
}

/// A program that was still running at its deadline.
#[derive(Clone, Copy)]
pub enum Server {
    Stopped,
    Running,
}

impl IncludedProgram {
    pub fn can_be_started(&self) -> bool {
        matches!(self.server, Some(Server::Stopped))
    }

    pub fn show(&self, ui: &mut Ui, is_main: bool, actions: &mut Vec<Action>) {
        let name = &self.name;
        let (title, advice, button) = match self.server {
            None => (format!("{name} is part of this check"), "", None),
            Some(Server::Stopped) => (
                format!("{name} started, and did not end by itself"),
                "That is normal for a server, but it proves nothing yet. GPU Ready has stopped it, \
                 and can start it again and keep it running while you try it.",
                Some((
                    Button::filled_if(is_main, "Keep it running").icon(Icon::Play),
                    Action::StartProgram,
                )),
            ),
            Some(Server::Running) => (
                format!("{name} is running"),
                "Try it as you usually would. It stops when you close this window.",
                Some((Button::outlined("Stop it"), Action::StopProgram)),
            ),
        };
        notice(ui, Mark::INFORMATION, |ui| {
            text::title(ui, &title);
            ui.add_space(-TINY_GAP);
            text::body(ui, advice);
            text::secondary(ui, "It runs again with each check, fix and undo.");
            button_row(ui, CARD_PADDING, |ui| {
                if let Some((button, action)) = button
                    && button.pressed(ui)
                {
                    actions.push(action);
                }
                if Button::link("Check without it").pressed(ui) {
                    actions.push(Action::LeaveProgramOut);
                }
            });
        });
    }
}
