//! The page of one app or one Python environment: its chain, its result, Fix and Open.

use egui::Ui;
use gpu_ready_core::{AppListing, CardStatus, Link, PythonListing};

use super::check::CheckView;
use super::{Action, Page};
use crate::window::theme::{CARD_PADDING, Tone};
use crate::window::widgets::{Button, Icon, button_row, card, copyable, disclosure, pill, text};
use crate::window::wording::Plain;

/// `is_opened` if GPU Ready started it, and so can stop it.
pub fn show(
    ui: &mut Ui,
    view: &CheckView,
    app: &AppListing,
    is_opened: bool,
    actions: &mut Vec<Action>,
) {
    let overview = view.overview(Some(app));
    let test = Action::Test(Page::App(app.id.clone()));
    let again = (app.can_test && app.is_tested).then(|| ("Test again", test.clone()));
    view.show(ui, overview.as_ref(), Some(app), again, actions);
    let (name, id) = (&app.name, || app.id.clone());
    let (is_free, may_be_main) = (!view.is_changing, !view.has_main(overview.as_ref()));
    let needs_test = app.can_test && !app.is_tested;
    card(ui, |ui| {
        text::title(ui, name);
        let worked = app
            .last_worked_text()
            .map(|day| format!("It last passed its test on {day}."));
        let started = app
            .launcher
            .iter()
            .map(|launcher| format!("{launcher} starts it."));
        let caution =
            needs_test.then(|| "A test runs its own code, but none of its add-ons.".to_owned());
        text::secondary(
            ui,
            &started
                .chain(worked)
                .chain(caution)
                .collect::<Vec<_>>()
                .join(" "),
        );
        let shows_details = button_row(ui, CARD_PADDING, |ui| {
            if needs_test {
                Button::filled_if(may_be_main, &format!("Test {name}"))
                    .enabled(is_free)
                    .asks(ui, actions, test);
            }
            if app.can_open {
                let open = format!("Open {name}");
                let open = Button::filled_if(may_be_main && !needs_test, &open).icon(Icon::Play);
                open.enabled(is_free)
                    .asks(ui, actions, Action::OpenApp(id()));
            }
            if is_opened {
                Button::outlined(&format!("Close {name}")).asks(
                    ui,
                    actions,
                    Action::CloseApp(id()),
                );
            }
            let (words, action) = match (app.is_added, app.is_ignored) {
                (_, true) => ("I use this app", Action::IgnoreApp(id(), false)),
                (true, _) => ("Take it off the list", Action::ForgetApp(id())),
                _ => ("I don't use this app", Action::IgnoreApp(id(), true)),
            };
            Button::link(words)
                .enabled(is_free)
                .asks(ui, actions, action);
            disclosure(ui, "Where it is", &app.id)
        });
        if shows_details {
            let python = app
                .interpreter
                .iter()
                .map(|python| format!("Python: {python}"));
            let lines: Vec<String> = [app.location.clone()]
                .into_iter()
                .chain(python)
                .chain(app.software.clone())
                .collect();
            copyable(ui, &lines.join("\n"));
        }
    });
    view.show_foot(ui, overview.as_ref(), actions);
}

/// `view` is the check of this Python if `is_tested`, and else that of the computer.
pub fn show_python(
    ui: &mut Ui,
    view: &CheckView,
    python: &PythonListing,
    is_tested: bool,
    actions: &mut Vec<Action>,
) {
    let (test, can_test) = (
        Action::Test(Page::Python(python.interpreter.clone())),
        python.broken.is_none(),
    );
    let remembered = (!is_tested).then(|| as_app(view, python));
    let mut overview = view.overview(remembered.as_ref());
    overview
        .iter_mut()
        .for_each(|it| it.chain[3].name.clone_from(&python.name));
    let again = is_tested.then_some(("Test again", Action::CheckAgain));
    view.show(ui, overview.as_ref(), remembered.as_ref(), again, actions);
    card(ui, |ui| {
        text::title(ui, &python.name);
        let version = python
            .version
            .iter()
            .map(|version| format!("Python {version}"));
        let contents = python
            .frameworks
            .iter()
            .map(ToString::to_string)
            .chain(version);
        text::secondary(
            ui,
            &contents
                .chain([python.kind.word().to_owned()])
                .collect::<Vec<_>>()
                .join("  ·  "),
        );
        let shows_details = button_row(ui, CARD_PADDING, |ui| {
            let (is_free, is_main) = (!view.is_changing, !view.has_main(overview.as_ref()));
            if !can_test {
                Button::filled_if(is_main, "Set up a new one").asks(
                    ui,
                    actions,
                    Action::Go(Page::Add),
                );
            } else if !is_tested {
                Button::filled_if(is_main, &format!("Test {}", python.name))
                    .enabled(is_free)
                    .asks(ui, actions, test);
            }
            if python.is_chosen {
                pill(ui, "You work in this one", Tone::Accent);
            } else if can_test {
                let choose = Action::WorkIn(python.interpreter.clone());
                Button::outlined("I work in this one")
                    .enabled(is_free)
                    .asks(ui, actions, choose);
            }
            disclosure(ui, "Where it is", &python.interpreter.to_string_lossy())
        });
        if shows_details {
            copyable(ui, &details(python));
        }
    });
    view.show_foot(ui, overview.as_ref(), actions);
}

/// Its last result, with what the check of the computer says of the card and the driver.
fn as_app(view: &CheckView, python: &PythonListing) -> AppListing {
    let findings = view
        .diagnosis
        .iter()
        .flat_map(|it| it.findings.iter().enumerate());
    let mut app = AppListing::default();
    app.findings = findings
        .filter(|(_, it)| it.app.is_none() && it.link() <= Link::Driver)
        .map(|(index, _)| index)
        .collect();
    (app.name, app.status, app.summary) = (
        python.name.clone(),
        python.status(),
        Plain::of(&python.summary()).text,
    );
    app.software = python.frameworks.iter().map(ToString::to_string).collect();
    app.is_tested = app.status == CardStatus::Working;
    if app.status == CardStatus::NotChecked {
        "A test shows whether it can use your graphics card.".clone_into(&mut app.summary);
    }
    app
}

fn details(python: &PythonListing) -> String {
    let mut lines = vec![format!("Python: {}", python.interpreter.display())];
    lines.extend(
        python
            .is_default
            .then(|| "A new terminal uses it.".to_owned()),
    );
    lines.extend(
        python
            .kernels
            .iter()
            .map(|kernel| format!("In Jupyter: {kernel}")),
    );
    lines.extend(
        python
            .last_result
            .iter()
            .map(|result| format!("Tested: {}", result.checked_at)),
    );
    lines.join("\n")
}
