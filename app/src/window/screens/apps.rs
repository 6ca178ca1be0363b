//! "My apps": a tile for each app, Python environment, program and notebook.

use egui::{Align2, Ui, Vec2};
use gpu_ready_core::{AppListing, CardStatus, Diagnosis, Overview, PythonListing};

use super::check::CheckView;
use super::{Action, Page, add, heading_with};
use crate::window::theme::{
    CARD_PADDING, GAP, ICON_SIZE, Palette, ROW_HEIGHT, TINY_GAP, Tone, Type,
};
use crate::window::widgets::{
    Button, Icon, Mark, button_row, disclosure, group, list, row, text, tiles,
};
use crate::window::wording::Plain;

/// More than this would push the result out of the window.
const MOST_CHOICES: usize = 5;
const COLUMNS: (usize, f32) = (3, 236.0);

pub struct Tile {
    pub page: Page,
    pub name: String,
    pub status: CardStatus,
    pub summary: String,
    pub can_test: bool,
    /// Its id, if it can be opened.
    opens: Option<String>,
}

impl Tile {
    fn of_app(app: &AppListing) -> Self {
        Self {
            page: Page::App(app.id.clone()),
            name: app.name.clone(),
            status: app.status,
            summary: app.summary.clone(),
            can_test: app.can_test,
            opens: app.can_open.then(|| app.id.clone()),
        }
    }

    fn of_python(python: &PythonListing) -> Self {
        let names: Vec<&str> = python
            .frameworks
            .iter()
            .map(|it| it.name.as_str())
            .collect();
        let summary = match python.status() {
            CardStatus::Working => format!("On the card, with {}", names.join(", ")),
            CardStatus::NotChecked if !names.is_empty() => {
                format!("Not tested yet; has {}", names.join(", "))
            }
            _ => Plain::of(&python.summary()).text,
        };
        Self {
            page: Page::Python(python.interpreter.clone()),
            name: python.name.clone(),
            status: python.status(),
            summary,
            can_test: python.broken.is_none(),
            opens: None,
        }
    }

    fn of_result(page: Page, name: &str, diagnosis: Option<&Diagnosis>) -> Self {
        let overview = diagnosis.map(|it| Overview::of(it, None, Default::default()));
        let status = overview.map_or(CardStatus::NotChecked, |it| it.status);
        Self {
            page,
            name: name.to_owned(),
            status,
            summary: status.word().to_owned(),
            can_test: false,
            opens: None,
        }
    }

    fn show(&self, ui: &mut Ui, is_changing: bool, actions: &mut Vec<Action>) {
        let mark = Mark::from(self.status);
        ui.horizontal_top(|ui| {
            // Room for two lines about it keeps the buttons of a row level.
            ui.set_min_height(Type::Strong.line_height() + 2.0 * Type::Small.line_height());
            show_initial(ui, &self.name);
            ui.vertical(|ui| {
                ui.spacing_mut().item_spacing = Vec2::new(TINY_GAP, 0.0);
                text::strong(ui, &self.name);
                ui.horizontal_top(|ui| {
                    mark.show(ui, ICON_SIZE - 2.0);
                    text::toned(
                        ui,
                        self.summary.trim_end_matches('.'),
                        Type::Small,
                        mark.tone(),
                    );
                });
            });
        });
        let (page, name) = (self.page.clone(), &self.name);
        let main = match (self.status, &self.opens) {
            // An environment's findings are not kept, so its test must find them again.
            (CardStatus::NotWorking, _) if self.can_test && matches!(page, Page::Python(_)) => {
                Some((
                    "Show problem",
                    format!("Show the problem of {name}"),
                    Action::Test(page),
                ))
            }
            (CardStatus::NotWorking | CardStatus::NeedsAttention, _) => Some((
                "Show problem",
                format!("Show the problem of {name}"),
                Action::Go(page),
            )),
            (CardStatus::NotChecked, _) if self.can_test => {
                Some(("Test", format!("Test {name}"), Action::Test(page)))
            }
            (_, Some(id)) => Some(("Open", format!("Open {name}"), Action::OpenApp(id.clone()))),
            _ => None,
        };
        let (spoken, go) = (format!("Details of {name}"), Action::Go(self.page.clone()));
        button_row(ui, CARD_PADDING, |ui| match main {
            Some((text, name, action)) if action == go => Button::outlined(text)
                .named(&name)
                .asks(ui, actions, action),
            Some((text, name, action)) => {
                Button::outlined(text)
                    .named(&name)
                    .enabled(!is_changing)
                    .asks(ui, actions, action);
                Button::link("Details").named(&spoken).asks(ui, actions, go);
            }
            None => Button::outlined("Details")
                .named(&spoken)
                .asks(ui, actions, go),
        });
    }
}

fn show_initial(ui: &mut Ui, name: &str) {
    let (palette, (_, place)) = (Palette::of(ui), ui.allocate_space(Vec2::splat(ROW_HEIGHT)));
    let initial: String = name
        .chars()
        .filter(|it| it.is_alphanumeric())
        .take(1)
        .flat_map(char::to_uppercase)
        .collect();
    ui.painter()
        .rect_filled(place, GAP, palette.tint(Tone::Accent));
    ui.painter().text(
        place.center(),
        Align2::CENTER_CENTER,
        initial,
        Type::Title.font(),
        palette.accent,
    );
}

pub fn uses_gpu(python: &PythonListing) -> bool {
    !python.frameworks.is_empty()
}

/// An app's own Python is shown as that app.
fn bare_pythons<'a>(view: &CheckView<'a>) -> impl Iterator<Item = &'a PythonListing> + Clone {
    let apps = view.apps;
    let is_of = |app: &AppListing, python: &PythonListing| {
        app.interpreter.as_deref() == python.interpreter.to_str()
    };
    view.pythons
        .iter()
        .filter(move |python| !apps.iter().any(|app| is_of(app, python)))
}

fn matters(python: &PythonListing) -> bool {
    uses_gpu(python) || python.broken.is_some() || python.is_chosen
}

/// Those that the user may work with.
pub fn tiles_of(view: &CheckView) -> Vec<Tile> {
    let apps = view.apps.iter().filter(|app| !app.is_ignored).map(|app| {
        let mut tile = Tile::of_app(app);
        // The problem's own card says that already.
        let mut findings = view.diagnosis.iter().flat_map(|it| &it.findings);
        if let Some(same) = findings.find(|it| it.title == app.summary.trim_end_matches('.')) {
            tile.summary = same.brief().unwrap_or(app.status.word()).to_owned();
        }
        tile
    });
    let program = view
        .program
        .map(|name| Tile::of_result(Page::Program, name, view.known.program));
    let notebook = view
        .known
        .notebook
        .map(|it| Tile::of_result(Page::Notebook, "My notebook", Some(it)));
    let pythons = bare_pythons(view)
        .filter(|it| matters(it))
        .map(Tile::of_python);
    apps.chain(program).chain(notebook).chain(pythons).collect()
}

pub fn show_tiles(ui: &mut Ui, shown: &[Tile], is_changing: bool, actions: &mut Vec<Action>) {
    tiles(ui, shown.len(), COLUMNS, |ui, index| {
        let tile = &shown[index];
        group(ui, &format!("{:?}", tile.page), &tile.name, |ui| {
            tile.show(ui, is_changing, actions)
        });
    });
}

pub fn show(ui: &mut Ui, view: &CheckView, actions: &mut Vec<Action>) {
    let main = tiles_of(view);
    let lead = match &view.activity {
        Some(activity) => &activity.step,
        None => "Each brings its own software, so one can work while another does not.",
    };
    heading_with(ui, None, "My apps", lead, |ui| {
        Button::filled("Add an app")
            .icon(Icon::Plus)
            .asks(ui, actions, Action::Go(Page::Add));
        if let Some(activity) = view.activity.as_ref().filter(|it| !it.work.changes_files()) {
            Button::outlined("Cancel")
                .enabled(!activity.is_stopping)
                .asks(ui, actions, Action::Cancel);
        } else if main.iter().any(|tile| tile.can_test) {
            Button::outlined("Test all")
                .icon(Icon::Play)
                .enabled(!view.is_changing)
                .asks(ui, actions, Action::TestAll);
        }
    });
    show_tiles(ui, &main, view.is_changing, actions);
    if main.is_empty() && view.activity.is_none() {
        add::show_invitation(ui, actions);
    }
    let unused: Vec<Tile> = view
        .apps
        .iter()
        .filter(|app| app.is_ignored)
        .map(Tile::of_app)
        .collect();
    let plain: Vec<Tile> = bare_pythons(view)
        .filter(|it| !matters(it))
        .map(Tile::of_python)
        .collect();
    for (folded, words) in [
        (unused, "that you don't use"),
        (plain, "with no tools for a graphics card"),
    ] {
        if !folded.is_empty() && disclosure(ui, &format!("{} {words}", folded.len()), "apps") {
            show_tiles(ui, &folded, view.is_changing, actions);
        }
    }
}

/// The answers to "Which Python environment do you work in?", one click each.
pub fn show_choice(ui: &mut Ui, view: &CheckView, actions: &mut Vec<Action>) {
    let choices = view.pythons.iter().filter(|python| uses_gpu(python));
    list(ui, choices.clone().take(MOST_CHOICES), |ui, python| {
        let (tile, spoken) = (
            Tile::of_python(python),
            format!("I work in {}", python.name),
        );
        row(ui, tile.status.into(), &tile.name, &tile.summary, |ui| {
            let choose = Action::WorkIn(python.interpreter.clone());
            Button::outlined("I work in this one")
                .named(&spoken)
                .asks(ui, actions, choose);
        });
    });
    ui.add_space(-GAP);
    button_row(ui, CARD_PADDING, |ui| {
        Button::link("Not sure? Check my notebook")
            .icon(Icon::Book)
            .asks(ui, actions, Action::Go(Page::Notebook));
        Button::link("Test all")
            .icon(Icon::Play)
            .asks(ui, actions, Action::TestAll);
        let (name, page) = match choices.count().saturating_sub(MOST_CHOICES) {
            0 => ("Another one".to_owned(), Page::Add),
            hidden => (format!("{hidden} more"), Page::Apps),
        };
        Button::link(&name)
            .icon(Icon::Layers)
            .asks(ui, actions, Action::Go(page));
    });
    ui.add_space(TINY_GAP);
}

/// Everything that could have gone wrong, each with a button that tests it.
pub fn show_suspects(
    ui: &mut Ui,
    view: &CheckView,
    question: &str,
    test: fn(Page) -> Action,
    actions: &mut Vec<Action>,
) {
    text::section(ui, question);
    let known = tiles_of(view).into_iter().filter(|tile| tile.can_test);
    let known = known.map(|it| {
        (
            it.status.into(),
            format!("Test {}", it.name),
            it.name,
            it.summary,
            test(it.page),
        )
    });
    let others = add::OWN_WORK.map(|(icon, name, about, button, page)| {
        (
            Mark::Still(icon, Tone::Accent),
            button.to_owned(),
            name.to_owned(),
            about.to_owned(),
            Action::Go(page),
        )
    });
    list(
        ui,
        known.chain(others),
        |ui, (mark, button, name, about, action)| {
            row(ui, mark, &name, about.trim_end_matches('.'), |ui| {
                Button::outlined(&button)
                    .enabled(!view.is_changing)
                    .asks(ui, actions, action);
            });
        },
    );
}
