//! "Test my program".

use egui::Ui;
use gpu_ready_core::{Error, Program};

use super::check::CheckView;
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

/// A program that was still running at its deadline.
#[derive(Clone, Copy)]
pub enum Server {
    Stopped,
    Running,
}

pub fn show_result(
    ui: &mut Ui,
    view: &CheckView,
    server: Option<Server>,
    actions: &mut Vec<Action>,
) {
    let name = view.program.unwrap_or_default();
    let mut overview = view.overview(None);
    overview
        .iter_mut()
        .for_each(|it| name.clone_into(&mut it.chain[3].name));
    view.show(
        ui,
        overview.as_ref(),
        None,
        Some(("Run it again", Action::CheckAgain)),
        actions,
    );
    let (title, advice, button) = match server {
        None => (
            name.to_owned(),
            "It runs again with each test, fix and undo on this page.",
            None,
        ),
        Some(Server::Stopped) => (
            format!("{name} started, and did not end by itself"),
            "That is normal for a server, but it proves nothing yet. GPU Ready has stopped it, \
             and can start it again and keep it running while you try it.",
            Some((
                Button::filled_if(!view.has_main(overview.as_ref()), "Keep it running")
                    .icon(Icon::Play),
                Action::StartProgram,
            )),
        ),
        Some(Server::Running) => (
            format!("{name} is running"),
            "Try it as you usually would. It stops when you close this window.",
            Some((Button::outlined("Stop it"), Action::StopProgram)),
        ),
    };
    card(ui, |ui| {
        text::title(ui, &title);
        text::secondary(ui, advice);
        button_row(ui, CARD_PADDING, |ui| {
            button
                .into_iter()
                .for_each(|(button, action)| button.asks(ui, actions, action));
            Button::link("Forget this program")
                .enabled(view.activity.is_none())
                .asks(ui, actions, Action::ForgetProgram);
        });
    });
    view.show_foot(ui, overview.as_ref(), actions);
}
