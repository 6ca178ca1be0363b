//! The scenes that show a check, under way or finished.

use std::time::Duration;

use egui::Ui;
use gpu_ready_core::{
    Diagnosis, Explanation, LiveCard, Observation, PythonListing, Transfer, Verdict,
};
use serde_json::{Value, from_value, json};

use super::samples::{self, LONG_PATH, manual_finding, setting_finding, with_apps};
use crate::window::notices;
use crate::window::screens::activity::{Activity, Work};
use crate::window::screens::card::LiveView;
use crate::window::screens::check::CheckView;
use crate::window::screens::explain::{self, Answer, ExplainView, Origin};
use crate::window::screens::notice::Notice;
use crate::window::screens::offer::{Offer, Question};
use crate::window::screens::program::{self, Server};
use crate::window::screens::{Action, Machine, Page, app, apps, home, symptoms};
use crate::window::widgets::Mark;

type Actions = Vec<Action>;

/// Owns what a [`CheckView`] borrows.
pub struct Known {
    pub diagnosis: Diagnosis,
    pub offers: Vec<Offer>,
    pub notices: Vec<Notice>,
    pub cards: Vec<LiveCard>,
    pub pythons: Vec<PythonListing>,
}

impl Known {
    pub fn new(diagnosis: Diagnosis) -> Self {
        let (offers, cards) = (
            samples::offers(&diagnosis),
            vec![samples::card(2560, json!({}))],
        );
        Self {
            diagnosis,
            offers,
            notices: Vec::new(),
            cards,
            pythons: Vec::new(),
        }
    }

    pub fn of(findings: &[Value]) -> Self {
        Self::new(samples::diagnosis(findings))
    }

    fn with_pythons(self) -> Self {
        Self {
            pythons: samples::environments(),
            ..self
        }
    }

    pub fn view(&self) -> CheckView<'_> {
        let mut view = CheckView {
            diagnosis: Some(&self.diagnosis),
            offers: &self.offers,
            notices: &self.notices,
            apps: &self.diagnosis.apps,
            pythons: &self.pythons,
            has_more_tests: true,
            ..Default::default()
        };
        view.known.cards = &self.cards;
        view
    }

    pub fn show(&self, ui: &mut Ui, actions: &mut Actions) {
        home::show(ui, &self.view(), actions);
    }

    fn show_work(&self, activity: Activity, ui: &mut Ui, actions: &mut Actions) {
        let view = CheckView {
            activity: Some(activity),
            apps: &self.diagnosis.apps,
            ..Default::default()
        };
        home::show(ui, &view, actions);
    }
}

pub fn live(samples: &[Vec<LiveCard>]) -> LiveView<'_> {
    LiveView {
        samples,
        interval: Duration::from_secs(2),
        problem: None,
    }
}

pub fn checking(ui: &mut Ui, actions: &mut Actions) {
    let activity = Activity {
        step: "Testing the driver".to_owned(),
        cards: from_value(samples::cards(["working", "checking", "checking"])).unwrap(),
        elapsed: Duration::from_secs(6),
        ..Activity::starting(Work::Checking)
    };
    Known::new(with_apps(false)).show_work(activity, ui, actions);
}

pub fn broken_app(ui: &mut Ui, actions: &mut Actions) {
    Known::new(with_apps(false)).show(ui, actions);
}

pub fn asking(question: Question, ui: &mut Ui, actions: &mut Actions) {
    let mut known = Known::new(with_apps(false));
    known.offers[0].question = Some(question);
    known.show(ui, actions);
}

pub fn repairing(ui: &mut Ui, actions: &mut Actions) {
    let activity = Activity {
        step: "Downloading PyTorch".to_owned(),
        transfer: Some(Transfer::new(1_100_000_000, Some(2_800_000_000))),
        ..Activity::starting(Work::Repairing("ComfyUI".to_owned()))
    };
    Known::new(with_apps(false)).show_work(activity, ui, actions);
}

pub fn fixed(ui: &mut Ui, actions: &mut Actions) {
    let deed = vec!["Installed the build that is made for the graphics card.".to_owned()];
    let notice = Notice {
        fix: Some("1".to_owned()),
        next: Some((
            "Open ComfyUI".to_owned(),
            Action::OpenApp("comfyui".to_owned()),
        )),
        details: LONG_PATH.to_owned(),
        ..Notice::new(Mark::WORKING, "Fixed, and tested again", deed)
    };
    Known {
        notices: vec![notice],
        ..Known::new(with_apps(true))
    }
    .show(ui, actions);
}

pub fn setting(ui: &mut Ui, actions: &mut Actions) {
    Known::of(&[setting_finding()]).show(ui, actions);
}

pub fn steps(ui: &mut Ui, actions: &mut Actions) {
    let known = Known::of(&[manual_finding()]);
    home::show(
        ui,
        &CheckView {
            machine: Machine::Wsl,
            ..known.view()
        },
        actions,
    );
}

pub fn steps_failed(ui: &mut Ui, actions: &mut Actions) {
    let mut known = Known::of(&[manual_finding()]);
    known.notices.extend(notices::after_step(
        &known.diagnosis,
        0,
        true,
        &known.diagnosis,
    ));
    known.show(ui, actions);
}

pub fn full(ui: &mut Ui, actions: &mut Actions) {
    Known {
        cards: vec![samples::card(381, json!({}))],
        ..Known::of(&[])
    }
    .show(ui, actions);
}

pub fn question(ui: &mut Ui, actions: &mut Actions) {
    let mut known = Known::of(&[]).with_pythons();
    known.diagnosis.headline += ". Which Python environment do you work in?";
    home::show(
        ui,
        &CheckView {
            asks_for_environment: true,
            ..known.view()
        },
        actions,
    );
}

pub fn setup_done(ui: &mut Ui, actions: &mut Actions) {
    let usage = json!([{"text": "In a terminal, switch to it first.", "place": "linux", "command": LONG_PATH}]);
    let notice = Notice {
        usage: from_value(usage).unwrap(),
        next: Some((
            "Open JupyterLab".to_owned(),
            Action::OpenApp("jupyter".to_owned()),
        )),
        details: LONG_PATH.to_owned(),
        ..Notice::new(
            Mark::WORKING,
            "JAX is set up, and passed its test",
            Vec::new(),
        )
    };
    Known {
        notices: vec![notice],
        ..Known::new(with_apps(true))
    }
    .show(ui, actions);
}

pub fn error(is_tied: bool, ui: &mut Ui, actions: &mut Actions) {
    let text = "Traceback (most recent call last):\n    import torch\nAssertionError: Torch not compiled with CUDA enabled";
    let mut explanation = Explanation::of_text(text).unwrap();
    explanation.headline = "This looks like a GPU set-up problem".to_owned();
    explanation.candidates.truncate(1);
    let cause = &mut explanation.candidates[0];
    cause.title = "The software was made for the processor".to_owned();
    (cause.meaning, cause.advice) = (
        "It has no code for a card.".to_owned(),
        "Install the other build.".to_owned(),
    );
    let origin = Origin {
        page: Page::App("comfyui".to_owned()),
        name: "ComfyUI".to_owned(),
        needs_test: false,
        is_guess: false,
    };
    let answer = Answer {
        explanation,
        origin: is_tied.then_some(origin),
        found: Vec::from_iter(is_tied.then_some(0)),
        is_confirmed: is_tied,
    };
    let mut view = ExplainView {
        text: text.into(),
        answer: Some(Ok(answer)),
        ..Default::default()
    };
    explain::show(
        ui,
        &mut view,
        &Known::new(with_apps(!is_tied)).view(),
        actions,
    );
}

pub fn watching(ui: &mut Ui, actions: &mut Actions) {
    symptoms::show_watch(
        ui,
        live(&samples::readings(45)),
        &Known::of(&[]).view(),
        actions,
    );
}

pub fn watched(busy_percent: u32, ui: &mut Ui, actions: &mut Actions) {
    let seen = Observation::of(&samples::readings(busy_percent));
    symptoms::show_observation(ui, &seen, &Known::new(with_apps(false)).view(), actions);
}

pub fn out_of_memory(ui: &mut Ui, actions: &mut Actions) {
    let samples = [vec![samples::card(381, json!({}))]];
    symptoms::show_out_of_memory(ui, live(&samples), &Known::of(&[]).view(), actions);
}

pub fn crashes(ui: &mut Ui, actions: &mut Actions) {
    symptoms::show_crashes(ui, &Known::new(with_apps(true)).view(), actions);
}

pub fn all_apps(ui: &mut Ui, actions: &mut Actions) {
    apps::show(
        ui,
        &Known::new(with_apps(false)).with_pythons().view(),
        actions,
    );
}

pub fn one_app(ui: &mut Ui, actions: &mut Actions) {
    let known = Known::new(with_apps(false));
    app::show(ui, &known.view(), &known.diagnosis.apps[0], false, actions);
}

pub fn python(ui: &mut Ui, actions: &mut Actions) {
    let known = Known::of(&[]).with_pythons();
    app::show_python(ui, &known.view(), &known.pythons[2], false, actions);
}

pub fn server(ui: &mut Ui, actions: &mut Actions) {
    let mut known = Known::of(&[]);
    known.diagnosis.verdict = Verdict::Incomplete;
    known.diagnosis.headline = "Your program started, but isn't proven".to_owned();
    let card = json!({"area": "program", "title": "Your program", "status": "not_checked", "summary": "", "details": []});
    known.diagnosis.cards.push(from_value(card).unwrap());
    let view = CheckView {
        program: Some("llama-server"),
        ..known.view()
    };
    program::show_result(ui, &view, Some(Server::Stopped), actions);
}
