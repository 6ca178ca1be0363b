//! What each button asks for.

use std::time::Duration;

use egui::{Key, OutputCommand};
use egui_kittest::kittest::{NodeT, Queryable};
use gpu_ready_core::{Framework, Place, Verdict};

use super::gallery::Scene;
use super::results::Known;
use super::samples::{self, LONG_PATH, manual_finding, package_finding, setting_finding};
use super::{ROOMY, SMALLEST, Screen, builder, press, screen, shows};
use crate::window::notices;
use crate::window::screens::activity::{Activity, Work};
use crate::window::screens::notice::Notice;
use crate::window::screens::program::{self, ProgramForm};
use crate::window::screens::{Action, Page, Purpose, guide};

fn scene(name: &str) -> Screen<'static> {
    Scene::named(name).open(builder(ROOMY))
}

fn actions_of(name: &str, buttons: &[&str]) -> Vec<Action> {
    let mut screen = scene(name);
    buttons.iter().for_each(|button| press(&mut screen, button));
    screen.into_state()
}

fn copied_by(screen: &mut Screen<'_>, name: &str) -> String {
    screen
        .get_all_by_label(name)
        .next()
        .unwrap()
        .click_accesskit();
    screen.step();
    match &screen.output().platform_output.commands[..] {
        [OutputCommand::CopyText(text)] => text.clone(),
        commands => panic!("{commands:?}"),
    }
}

#[test]
fn details_replace_the_preview_and_can_be_copied() {
    let mut screen = scene("preview");
    assert!(shows(&screen, "own script"));
    press(&mut screen, "Details");
    assert!(shows(&screen, ".bashrc, line 12") && !shows(&screen, "own script"));
    assert!(copied_by(&mut screen, "Copy").contains(LONG_PATH));
}

#[test]
fn one_problem_is_shown_and_one_click_makes_every_fix_that_needs_no_download() {
    let second = samples::with(
        setting_finding(),
        serde_json::json!({"id": "cuda-visible-devices"}),
    );
    let known = Known::of(&[
        setting_finding(),
        manual_finding(),
        package_finding(),
        second,
    ]);
    let mut screen = screen(ROOMY, |ui, actions| known.show(ui, actions));
    assert!(!shows(&screen, "Update the driver"));
    for button in ["Fix 2 problems", "Fix this", "3 more problems"] {
        press(&mut screen, button);
    }
    assert!(shows(&screen, "Update the driver"));
    assert_eq!(
        *screen.state(),
        [Action::Fix(vec![0, 3]), Action::Fix(vec![0])]
    );
}

#[test]
fn each_screen_says_what_matters_on_it() {
    for (name, texts) in [
        (
            "checking",
            &[
                "Graphics card: Working",
                "Driver: Checking",
                "PyTorch: Not working",
            ][..],
        ),
        (
            "home",
            &[
                "Driver: Working",
                "PyTorch: Not working",
                "ComfyUI: Not checked",
                "about 2.8 GB",
            ],
        ),
        ("setting", &["Driver: Working", "Settings: Not working"]),
        (
            "repair",
            &[
                "Installs: torch 2.8.0",
                "and 1 more",
                "Removes: xformers",
                "No fitting build",
            ],
        ),
        (
            "repairing",
            &["1.10 GB of 2.80 GB", "Cancel leaves everything"],
        ),
        (
            "full",
            &[
                "381 MB of 8 GB is free",
                "Graphics card: Needs attention",
                "Ollama holds",
            ],
        ),
        ("coverage", &["This covers the NVIDIA driver"]),
        (
            "card-wsl",
            &[
                "ComfyUI, Ollama. Windows does not say how much",
                "The driver does not say",
            ],
        ),
        (
            "watched",
            &["was not used", "Repair ComfyUI", "Test Ollama"],
        ),
        ("guide", &["Click “Fix this”.", "It has links."]),
    ] {
        let screen = scene(name);
        texts
            .iter()
            .for_each(|text| assert!(shows(&screen, text), "{name}: {text}"));
    }
    assert!(!shows(&scene("setting"), "This covers") && !shows(&scene("guide"), "Hidden"));
}

#[test]
fn the_real_guide_uses_nothing_that_the_window_cannot_show() {
    let screen = screen(ROOMY, |ui, _| guide::show(ui, guide::GUIDE));
    assert!(shows(&screen, "Get help") && !shows(&screen, "|") && !shows(&screen, "*"));
}

#[test]
fn a_fix_can_be_pressed_by_keyboard_in_the_smallest_window() {
    let mut screen = Scene::named("setting").open(builder(SMALLEST));
    for _ in 0..10 {
        if !screen.get_by_label("Fix this").is_focused() {
            screen.key_press(Key::Tab);
            screen.run_steps(4);
        }
    }
    let place = screen.get_by_label("Fix this").rect();
    assert!(
        place.top() >= 0.0 && place.bottom() <= SMALLEST.y,
        "{place}"
    );
    screen.key_press(Key::Enter);
    screen.run_steps(2);
    assert_eq!(*screen.state(), [Action::Fix(vec![0])]);
}

#[test]
fn page_down_scrolls_the_page() {
    let mut screen = Scene::named("steps").open(builder(SMALLEST));
    let before = screen.get_by_label("Check again").rect().top();
    screen.key_press(Key::PageDown);
    screen.run_steps(4);
    assert!(screen.get_by_label("Check again").rect().top() < before - SMALLEST.y / 2.0);
}

#[test]
fn steps_come_one_at_a_time_and_name_their_place_only_on_wsl() {
    let mut screen = scene("steps");
    assert!(
        shows(&screen, "In Windows")
            && shows(&screen, "Step 1 of 2")
            && !shows(&screen, "ldconfig")
    );
    press(&mut screen, "Open the web page");
    press(&mut screen, "Done");
    assert!(
        shows(&screen, "In Linux") && shows(&screen, "password") && !shows(&screen, "In Windows")
    );
    assert_eq!(copied_by(&mut screen, "Copy"), "sudo ldconfig");
    for button in ["Open a terminal", "Done, check again", "Previous step"] {
        press(&mut screen, button);
    }
    assert!(shows(&screen, "Step 1 of 2"));
    let done = |is_last| Action::StepDone {
        finding: 0,
        is_last,
    };
    let link = Action::OpenLink("https://example.org/driver".to_owned());
    assert_eq!(
        *screen.state(),
        [
            link,
            done(false),
            Action::OpenTerminal(Place::Linux),
            done(true)
        ]
    );
    let on_linux = scene("steps-failed");
    assert!(shows(&on_linux, "ldconfig") && !shows(&on_linux, "In Linux"));
}

#[test]
fn after_a_step_it_says_what_changed_or_what_is_still_wrong() {
    let before = samples::diagnosis(&[manual_finding()]);
    let mut cancelled = samples::diagnosis(&[]);
    cancelled.verdict = Verdict::Incomplete;
    for (after, is_last, title, words) in [
        (
            before.clone(),
            false,
            "The problem is still there",
            "before the last step",
        ),
        (
            before.clone(),
            true,
            "That did not cure it",
            "still wrong: The driver is version 470",
        ),
        (
            samples::diagnosis(&[]),
            false,
            "That worked",
            "It ran a small program",
        ),
        (
            samples::diagnosis(&[setting_finding()]),
            true,
            "That changed something",
            "something else",
        ),
        (
            cancelled,
            true,
            "It is not known yet whether that helped",
            "What changed",
        ),
    ] {
        let notice = notices::after_step(&before, 0, is_last, &after).unwrap();
        assert_eq!(notice.title, title);
        assert!(
            notice.paragraphs.concat().contains(words),
            "{:?}",
            notice.paragraphs
        );
    }
}

#[test]
fn another_machines_findings_offer_nothing_to_run_or_open() {
    let screen = scene("opened");
    assert!(shows(&screen, "Stop loading") && shows(&screen, "sudo ldconfig"));
    for button in [
        "Fix this",
        "Open the web page",
        "Open a terminal",
        "check again",
    ] {
        assert!(!shows(&screen, button), "{button}");
    }
}

#[test]
fn running_work_names_its_step_reassures_later_and_can_be_cancelled() {
    for (seconds, reassures) in [(1, false), (6, true)] {
        let (step, elapsed) = ("Testing JAX".to_owned(), Duration::from_secs(seconds));
        let activity = Activity {
            step,
            elapsed,
            ..Activity::starting(Work::Checking)
        };
        let mut screen = screen(ROOMY, |ui, actions| {
            activity.show_heading(ui, actions);
            activity.show_progress(ui, None);
        });
        assert!(shows(&screen, "Testing JAX"));
        assert_eq!(shows(&screen, "Still working"), reassures);
        press(&mut screen, "Cancel");
        assert_eq!(*screen.state(), [Action::Cancel]);
    }
}

#[test]
fn only_a_fix_in_place_has_an_undo_and_a_set_up_is_deleted_only_after_a_warning() {
    let screen = scene("changes");
    assert!(screen.get_all_by_label("Undo").count() == 1 && !shows(&screen, "Delete for good"));
    assert_eq!(
        actions_of("changes", &["Undo", "Delete it…", "Delete for good"]),
        [
            Action::Undo("3".into()),
            Action::RemoveEnvironment("2".into())
        ]
    );
}

#[test]
fn a_new_environment_and_a_place_that_cannot_be_reached_give_their_lines() {
    assert_eq!(
        copied_by(&mut scene("setup-done"), "Copy the line"),
        LONG_PATH
    );
    let line_to_copy = Some("export A=1".to_owned());
    let notice = Notice {
        line_to_copy,
        ..Notice::failure("Not saved", "it is read-only")
    };
    let mut screen = screen(ROOMY, |ui, actions| notice.show(ui, true, actions));
    assert_eq!(copied_by(&mut screen, "Copy"), "export A=1");
}

#[test]
fn a_program_runs_only_when_its_form_can_be_read() {
    let actions_of = |file: &str, arguments: &str| {
        let (file, arguments) = (file.to_owned(), arguments.to_owned());
        let mut form = ProgramForm {
            file,
            arguments,
            folder: String::new(),
        };
        let mut screen = screen(ROOMY, move |ui, out| {
            program::show(ui, &mut form, false, out)
        });
        assert!(shows(&screen, "will be run several times"));
        let is_disabled = screen
            .get_by_label("Run and test it")
            .accesskit_node()
            .is_disabled();
        press(&mut screen, "Run and test it");
        assert_eq!(is_disabled, screen.state().is_empty());
        screen.into_state()
    };
    assert_eq!(actions_of(" ", ""), []);
    assert_eq!(actions_of("/my work/run", "'open"), []);
    let actions = actions_of("/my work/run", "-m 'two words'");
    let [Action::TestProgram(program)] = &actions[..] else {
        panic!("{actions:?}")
    };
    assert_eq!(program.command, ["/my work/run", "-m", "two words"]);
}

#[test]
fn a_broken_environment_is_listed_without_a_test_and_one_without_tools_is_folded_away() {
    let mut screen = scene("apps");
    assert!(shows(&screen, "Its Python is gone") && !shows(&screen, "Test old-thesis"));
    assert!(!shows(&screen, "System Python"));
    press(&mut screen, "1 with no tools for a graphics card");
    assert!(shows(&screen, "System Python"));
}

#[test]
fn each_main_button_asks_for_its_work() {
    let python = |name| format!("/home/zoé/{name}/bin/python").into();
    let app = |id: &str| Page::App(id.to_owned());
    for (scene, button, action) in [
        ("home", "Repair ComfyUI", Action::Ask(0)),
        (
            "home",
            "Show the problem of ComfyUI",
            Action::Go(app("comfyui")),
        ),
        ("home", "Open JupyterLab", Action::OpenApp("jupyter".into())),
        ("home", "Paste an error", Action::Paste),
        ("home", "It's slow", Action::Watch),
        ("repair", "Download and repair", Action::Fix(vec![0])),
        ("repair", "Not now", Action::Withdraw),
        (
            "estimate",
            "Download and repair",
            Action::AgreeToEstimate(0),
        ),
        ("unsolved", "Try again", Action::Ask(0)),
        ("option", "Change it", Action::Fix(vec![0])),
        ("fixed", "Test more", Action::TestMore),
        ("full", "Done, check again", Action::ReadCards),
        (
            "question",
            "I work in course",
            Action::WorkIn(python("course")),
        ),
        ("server", "Keep it running", Action::StartProgram),
        ("error", "Repair ComfyUI", Action::Ask(0)),
        ("error-untied", "Test Ollama", Action::Blame(app("ollama"))),
        ("crashes", "Test Ollama", Action::Test(app("ollama"))),
        ("watched-busy", "See what fits", Action::Go(Page::Card)),
        (
            "apps",
            "Test course",
            Action::Test(Page::Python(python("course"))),
        ),
        ("apps", "Test all", Action::TestAll),
        (
            "app",
            "I don't use this app",
            Action::IgnoreApp("comfyui".into(), true),
        ),
        ("app", "Back to My apps", Action::Go(Page::Apps)),
        ("add", "Choose its folder…", Action::Choose(Purpose::App)),
        ("add", "Set up JAX", Action::PlanSetup(Framework::Jax)),
        (
            "notebook-result",
            "Find the fix",
            Action::WorkIn(LONG_PATH.into()),
        ),
        ("setup-plan", "Download and set up", Action::SetUp),
        ("help", "Save report", Action::SaveReport),
        ("changes", "Dismiss", Action::DismissAlert),
    ] {
        assert_eq!(actions_of(scene, &[button]), [action]);
    }
}
