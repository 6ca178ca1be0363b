//! Every screen in each of its main states. The image and usability tests go through them all.

use std::path::PathBuf;
use std::time::Duration;

use egui::Ui;
use egui_kittest::HarnessBuilder;
use gpu_ready_core::{Framework, ReportFormat};
use serde_json::{Value, from_value, json};

use super::samples::{self, LONG_PATH, manual_finding, package_finding, setting_finding};
use super::{Screen, build, health, navigation, press};
use crate::window::screens::activity::{Activity, Work};
use crate::window::screens::check::CheckView;
use crate::window::screens::environments::EnvironmentsView;
use crate::window::screens::explain::{self, ExplainView};
use crate::window::screens::navigation::Alert;
use crate::window::screens::notebook::{self, NotebookView};
use crate::window::screens::notice::Notice;
use crate::window::screens::opened::{self, OpenedView};
use crate::window::screens::picker::{self, Entry, Goal, PickerForm};
use crate::window::screens::program::{self, IncludedProgram, ProgramForm, Server};
use crate::window::screens::report::{self, Delivery, Preview, ReportForm, ReportView};
use crate::window::screens::setup::{self, Proposal, SetupView};
use crate::window::screens::{Action, Page, history};
use crate::window::widgets::Mark;
use crate::window::wording::Plain;

type Actions = Vec<Action>;

pub struct Scene {
    pub name: &'static str,
    pub page: Page,
    /// The links or buttons that are pressed first.
    presses: &'static [&'static str],
    show: fn(&mut Ui, &mut Actions),
}

const fn scene(name: &'static str, page: Page, show: fn(&mut Ui, &mut Actions)) -> Scene {
    Scene {
        name,
        page,
        presses: &[],
        show,
    }
}

pub const SCENES: &[Scene] = &[
    scene("checking", Page::Check, checking),
    scene("problem", Page::Check, problem),
    Scene {
        presses: &["What will change"],
        ..scene("preview", Page::Check, problem)
    },
    scene("fixed", Page::Check, fixed),
    scene("steps", Page::Check, |ui, actions| {
        result(&[manual_finding()], ui, actions)
    }),
    Scene {
        presses: &["Repair…"],
        ..scene("repair", Page::Check, repair)
    },
    scene("question", Page::Check, question),
    scene("server", Page::Check, server),
    scene("program", Page::Program, program),
    scene("explain", Page::Explain, explain),
    scene("health", Page::Health, health::question),
    scene("health-running", Page::Health, health::running),
    scene("health-good", Page::Health, health::healthy),
    scene("health-hot", Page::Health, health::hot),
    scene("history", Page::History, history),
    scene("environments", Page::Environments, environments),
    scene("notebook", Page::Notebook, |ui, actions| {
        notebook(false, ui, actions)
    }),
    scene("notebook-result", Page::Notebook, |ui, actions| {
        notebook(true, ui, actions)
    }),
    scene("setup", Page::Setup, |ui, actions| {
        setup::show(ui, &SetupView::default(), actions)
    }),
    scene("setup-plan", Page::Setup, setup_plan),
    scene("setup-done", Page::Check, setup_done),
    scene("report", Page::Report, |ui, actions| {
        report(None, ui, actions)
    }),
    scene("report-saved", Page::Report, report_saved),
    scene("picker", Page::Report, picker),
    scene("refused", Page::Opened, refused),
    scene("opened", Page::Opened, opened),
];

impl Scene {
    pub fn named(name: &str) -> &'static Self {
        SCENES.iter().find(|scene| scene.name == name).unwrap()
    }

    pub fn open(&self, builder: HarnessBuilder<Actions>) -> Screen<'static> {
        let mut navigation = navigation(self.page);
        navigation.alert = (self.name == "history").then(|| Alert {
            mark: Mark::WORKING,
            message: Plain::of("the shortcut is in the Start menu"),
        });
        let mut screen = build(builder, navigation, self.show);
        self.presses
            .iter()
            .for_each(|name| press(&mut screen, name));
        screen
    }
}

fn checking(ui: &mut Ui, actions: &mut Actions) {
    let activity = Activity {
        step: "Testing JAX".to_owned(),
        cards: from_value(samples::cards([
            "working", "working", "checking", "checking",
        ]))
        .unwrap(),
        elapsed: Duration::from_secs(6),
        ..Activity::starting(Work::Checking)
    };
    activity.show(ui, actions);
}

pub fn result(findings: &[Value], ui: &mut Ui, actions: &mut Actions) {
    let diagnosis = samples::diagnosis(findings);
    let offers = samples::offers(&diagnosis);
    CheckView {
        diagnosis: Some(&diagnosis),
        offers: &offers,
        ..Default::default()
    }
    .show(ui, actions);
}

fn problem(ui: &mut Ui, actions: &mut Actions) {
    result(&[setting_finding()], ui, actions);
}

fn repair(ui: &mut Ui, actions: &mut Actions) {
    result(&[package_finding()], ui, actions);
}

fn fixed(ui: &mut Ui, actions: &mut Actions) {
    let summary = vec!["The fix: Stop loading the placeholder.".to_owned()];
    let reopen = [
        "Open a new terminal.",
        "In Jupyter, choose Kernel > Restart Kernel.",
    ];
    let notice = Notice {
        fix: Some("1".to_owned()),
        reopen: reopen.map(String::from).into(),
        details: LONG_PATH.to_owned(),
        ..Notice::new(Mark::WORKING, "Fixed, and tested again", summary)
    };
    let view = CheckView {
        diagnosis: Some(&samples::diagnosis(&[])),
        notices: &[notice],
        environments: &samples::environments(),
        has_more_tests: true,
        ..Default::default()
    };
    view.show(ui, actions);
}

fn question(ui: &mut Ui, actions: &mut Actions) {
    let mut diagnosis = samples::diagnosis(&[]);
    diagnosis.headline += ". Which Python environment do you work in?";
    let view = CheckView {
        diagnosis: Some(&diagnosis),
        environments: &samples::environments(),
        asks_for_environment: true,
        ..Default::default()
    };
    view.show(ui, actions);
}

fn server(ui: &mut Ui, actions: &mut Actions) {
    let mut diagnosis = samples::diagnosis(&[]);
    diagnosis.verdict = gpu_ready_core::Verdict::Incomplete;
    diagnosis.headline = "Your program started, but isn't proven".to_owned();
    let program = IncludedProgram {
        name: "llama-server".into(),
        server: Some(Server::Stopped),
    };
    CheckView {
        diagnosis: Some(&diagnosis),
        program: Some(program),
        ..Default::default()
    }
    .show(ui, actions);
}

fn program(ui: &mut Ui, actions: &mut Actions) {
    let mut form = ProgramForm {
        file: format!("{LONG_PATH}/train.py"),
        ..Default::default()
    };
    program::show(ui, &mut form, false, actions);
}

fn explain(ui: &mut Ui, actions: &mut Actions) {
    let text = "Traceback (most recent call last):\n    import jax\n\
                RuntimeError: cuInit failed: CUDA driver is a stub library";
    let answer = Some(Ok(samples::explanation(text)));
    explain::show(
        ui,
        &mut ExplainView {
            text: text.into(),
            answer,
            ..Default::default()
        },
        actions,
    );
}

fn history(ui: &mut Ui, actions: &mut Actions) {
    history::show(
        ui,
        Ok(&[samples::record("2", true), samples::record("1", false)]),
        true,
        actions,
    );
}

fn environments(ui: &mut Ui, actions: &mut Actions) {
    let mut listings = samples::environments();
    listings[1].is_chosen = true;
    EnvironmentsView {
        listings: Some(&listings),
        ..Default::default()
    }
    .show(ui, actions);
}

fn notebook(has_result: bool, ui: &mut Ui, actions: &mut Actions) {
    let result = has_result.then(|| (LONG_PATH.into(), samples::diagnosis(&[setting_finding()])));
    notebook::show(
        ui,
        &NotebookView {
            cell: Some(Ok(LONG_PATH.into())),
            result,
        },
        actions,
    );
}

fn setup_plan(ui: &mut Ui, actions: &mut Actions) {
    let proposal = Proposal {
        summary: "Download PyTorch (about 3.1 GB) into a new folder, pytorch-gpu.".to_owned(),
        preview: LONG_PATH.to_owned(),
    };
    let (framework, proposal) = (Some(Framework::PyTorch), Some(Ok(proposal)));
    setup::show(
        ui,
        &SetupView {
            framework,
            proposal,
            is_waiting: false,
        },
        actions,
    );
}

fn setup_done(ui: &mut Ui, actions: &mut Actions) {
    let usage = json!([
        {"text": "In a notebook, choose the kernel \"JAX on the GPU\".", "place": "linux"},
        {"text": "In a terminal, switch to it first.", "place": "linux", "command": LONG_PATH},
    ]);
    let title = "JAX is set up, and passed its test";
    let notice = Notice {
        usage: from_value(usage).unwrap(),
        details: LONG_PATH.to_owned(),
        ..Notice::new(Mark::WORKING, title, Vec::new())
    };
    let (diagnosis, environments) = (&samples::diagnosis(&[]), &samples::environments());
    CheckView {
        diagnosis: Some(diagnosis),
        notices: &[notice],
        environments,
        ..Default::default()
    }
    .show(ui, actions);
}

fn report(delivery: Option<Delivery>, ui: &mut Ui, actions: &mut Actions) {
    let (description, hidden_words) = ("Training stops at once.".to_owned(), String::new());
    let preview = Preview {
        lines: [&format!("## {}", samples::PROBLEM), "", "### Driver"]
            .map(String::from)
            .into(),
        hidden: "Hidden: 1 home folder and 1 user name.".to_owned(),
    };
    let mut view = ReportView {
        form: ReportForm {
            description,
            hidden_words,
            format: ReportFormat::Zip,
        },
        preview: Some(Ok(preview)),
        delivery,
        is_waiting: false,
        is_wsl: true,
    };
    report::show(ui, &mut view, actions);
}

fn report_saved(ui: &mut Ui, actions: &mut Actions) {
    report(
        Some(Delivery::Saved(
            "/mnt/c/Users/Zoé/Downloads/report.zip".into(),
        )),
        ui,
        actions,
    );
}

fn picker(ui: &mut Ui, _: &mut Actions) {
    let folder = PathBuf::from("/mnt/c/Users/Zoé/Downloads");
    let entry = |(name, is_folder): (&str, bool)| Entry {
        name: name.to_owned(),
        path: folder.join(name),
        is_folder,
    };
    let mut form = PickerForm {
        title: "Save the report",
        goal: Goal::NewFile,
        places: vec![("Home", "/home/zoé".into()), ("Downloads", folder.clone())],
        entries: [("Données", true), ("report.zip", false)].map(entry).into(),
        folder: folder.clone(),
        name: "report.zip".to_owned(),
        offers_to_replace: true,
        problem: String::new(),
    };
    picker::show(ui, &mut form);
}

fn refused(ui: &mut Ui, actions: &mut Actions) {
    let reason = format!("cannot open {LONG_PATH}/report.zip: it is cut short; ask for it again");
    opened::show(ui, &OpenedView::Refused(reason), actions);
}

fn opened(ui: &mut Ui, actions: &mut Actions) {
    let report = opened::Report {
        health: Some(health::result(true)),
        diagnosis: samples::diagnosis(&[setting_finding(), manual_finding()]),
        banner: "This is a saved report. Nothing in it can be applied here.".to_owned(),
        description: "Training stops at once.".to_owned(),
        quoted: vec![(
            "The error that they saw",
            "CUDA_ERROR_STUB_LIBRARY".to_owned(),
        )],
    };
    opened::show(ui, &OpenedView::Report(Box::new(report)), actions);
}
