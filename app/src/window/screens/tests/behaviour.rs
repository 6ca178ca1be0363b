//! What each button asks for.

use std::time::Duration;

use egui::{Key, OutputCommand};
use egui_kittest::kittest::{NodeT, Queryable};
use gpu_ready_core::{Framework, Place};

use super::gallery::{Scene, result};
use super::samples::{self, LONG_PATH, manual_finding, package_finding, record, setting_finding};
use super::{ROOMY, SMALLEST, Screen, builder, press, screen, shows};
use crate::window::screens::activity::{Activity, Work};
use crate::window::screens::check::CheckView;
use crate::window::screens::notice::Notice;
use crate::window::screens::program::{self, ProgramForm};
use crate::window::screens::{Action, Page, Purpose, history};
use crate::window::widgets::Mark;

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
fn one_click_makes_every_fix_that_needs_no_download() {
    let findings = [
        setting_finding(),
        manual_finding(),
        package_finding(),
        setting_finding(),
    ];
    let mut screen = screen(ROOMY, |ui, actions| result(&findings, ui, actions));
    press(&mut screen, "Fix 2 problems");
    press(&mut screen, "Fix this");
    assert_eq!(
        *screen.state(),
        [Action::Fix(vec![0, 3]), Action::Fix(vec![0])]
    );
}

#[test]
fn a_repair_names_its_download_and_waits_for_a_yes() {
    let mut screen = scene("repair");
    assert!(
        ["has not tried", "1.3 GB", "nvidia-cudnn-cu12"]
            .iter()
            .all(|it| shows(&screen, it))
    );
    press(&mut screen, "Not now");
    press(&mut screen, "Repair…");
    assert_eq!(*screen.state(), []);
    press(&mut screen, "Download and repair");
    assert_eq!(*screen.state(), [Action::Fix(vec![0])]);
}

#[test]
fn after_the_choice_of_an_environment_a_repair_takes_one_more_click() {
    let diagnosis = samples::diagnosis(&[package_finding()]);
    let (diagnosis, offers) = (Some(&diagnosis), &samples::offers(&diagnosis));
    let view = CheckView {
        diagnosis,
        offers,
        follows_choice: true,
        ..Default::default()
    };
    let mut screen = screen(ROOMY, |ui, actions| view.show(ui, actions));
    press(&mut screen, "Download and repair");
    assert_eq!(*screen.state(), [Action::Fix(vec![0])]);
}

#[test]
fn a_fix_can_be_pressed_by_keyboard_in_the_smallest_window() {
    let mut screen = Scene::named("problem").open(builder(SMALLEST));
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
fn steps_say_where_they_happen_and_each_button_does_its_part() {
    let mut screen = scene("steps");
    for text in [
        "In Windows",
        "In Linux",
        "https://example.org/driver",
        "password",
    ] {
        assert!(shows(&screen, text), "{text}");
    }
    assert_eq!(copied_by(&mut screen, "Copy"), "sudo ldconfig");
    let link = Action::OpenLink("https://example.org/driver".to_owned());
    assert_eq!(
        actions_of(
            "steps",
            &["Open the web page", "Open a terminal", "Done, check again"]
        ),
        [link, Action::OpenTerminal(Place::Linux), Action::CheckAgain]
    );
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
        let (step, elapsed) = ("Downloading cuDNN".to_owned(), Duration::from_secs(seconds));
        let activity = Activity {
            step,
            elapsed,
            ..Activity::starting(Work::Repairing)
        };
        let mut screen = screen(ROOMY, |ui, actions| activity.show(ui, actions));
        assert!(shows(&screen, "Downloading cuDNN"));
        assert_eq!(shows(&screen, "Still working"), reassures);
        press(&mut screen, "Cancel");
        assert_eq!(*screen.state(), [Action::Cancel]);
    }
}

#[test]
fn each_fix_in_place_has_exactly_one_undo() {
    let diagnosis = samples::diagnosis(&[]);
    let history = [
        record("new", true),
        record("gone", false),
        record("old", true),
    ];
    let notices = [Notice {
        fix: Some("new".into()),
        ..Notice::new(Mark::WORKING, "Fixed", vec![])
    }];
    let diagnosis = Some(&diagnosis);
    let view = CheckView {
        diagnosis,
        history: &history,
        notices: &notices,
        ..Default::default()
    };
    let check = screen(ROOMY, |ui, actions| view.show(ui, actions));
    let list = screen(ROOMY, |ui, actions| {
        history::show(ui, Ok(&history), true, actions)
    });
    assert!(shows(&list, "Undone") && !shows(&check, "Undone"));
    for mut screen in [check, list] {
        screen
            .get_all_by_label("Undo")
            .for_each(|button| button.click_accesskit());
        screen.run_steps(3);
        assert_eq!(
            *screen.state(),
            [Action::Undo("new".into()), Action::Undo("old".into())]
        );
    }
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
    let mut screen = screen(ROOMY, |ui, actions| notice.show(ui, actions));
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
    let mut screen = scene("environments");
    assert!(shows(&screen, "Its Python is gone") && !shows(&screen, "System Python"));
    assert_eq!(screen.get_all_by_label("Test").count(), 3);
    press(&mut screen, "1 with no tools for a graphics card");
    assert!(shows(&screen, "System Python"));
}

#[test]
fn each_main_button_asks_for_its_work() {
    let python = |name| format!("/home/zoé/{name}/bin/python").into();
    for (scene, button, action) in [
        ("fixed", "Test more", Action::TestMore),
        (
            "question",
            "I work in ComfyUI",
            Action::WorkIn(python("ComfyUI")),
        ),
        ("server", "Keep it running", Action::StartProgram),
        ("explain", "Show me what to do", Action::Go(Page::Check)),
        (
            "environments",
            "Test",
            Action::TestPython(Some(python("base"))),
        ),
        ("environments", "Test all", Action::TestAllPythons),
        (
            "environments",
            "Add a folder…",
            Action::Choose(Purpose::Environment),
        ),
        (
            "notebook-result",
            "Find the fix",
            Action::WorkIn(LONG_PATH.into()),
        ),
        (
            "setup",
            "Set up JAX",
            Action::PlanSetup(Some(Framework::Jax)),
        ),
        ("setup-plan", "Download and set up", Action::SetUp),
        ("history", "Dismiss", Action::DismissAlert),
    ] {
        assert_eq!(actions_of(scene, &[button]), [action]);
    }
}
