//! What must hold on every screen.

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use egui::{Key, Role, Shape, vec2};
use egui_kittest::kittest::{By, NodeT, Queryable};
use gpu_ready_core::OpenedReport;

use super::gallery::{SCENES, Scene};
use super::results::Known;
use super::{ROOMY, SMALLEST, Screen, builder, shows};
use crate::window::screens::{Action, Page};
use crate::window::theme::{CONTROL_HEIGHT, Palette};

const CONTROLS: [Role; 4] = [
    Role::Button,
    Role::RadioButton,
    Role::TextInput,
    Role::MultilineTextInput,
];

fn with_role(roles: &[Role]) -> By<'_> {
    By::new().predicate(move |node| roles.contains(&node.role()))
}

#[test]
fn nothing_is_cut_off_at_the_side_of_a_small_window() {
    for scene in SCENES {
        let mut screen = scene.open(builder(SMALLEST));
        for size in [
            SMALLEST,
            vec2(450.0, 380.0),
            vec2(640.0, 480.0),
            vec2(760.0, 630.0),
        ] {
            screen.set_size(size).run_steps(2);
            // The report's preview scrolls sideways.
            let is_previewed = |text: String| text.starts_with('#');
            let texts = screen.query_all(with_role(&[Role::Label, Role::Heading]));
            let texts = texts.filter(|node| !node.value().is_some_and(is_previewed));
            for node in texts.chain(screen.query_all(with_role(&CONTROLS))) {
                let place = node.rect();
                let fits = place.left() >= 0.0 && place.right() <= size.x;
                assert!(fits, "{} at {size}: {place} {node:?}", scene.name);
            }
        }
    }
}

#[test]
fn tab_reaches_every_control_and_brings_it_into_view_in_the_smallest_window() {
    for scene in SCENES {
        let mut screen = scene.open(builder(SMALLEST));
        let controls = screen
            .query_all(with_role(&CONTROLS))
            .map(|node| node.accesskit_node());
        let mut unreached: Vec<_> = controls
            .filter(|node| !node.is_disabled())
            .map(|node| (node.id(), node.label()))
            .collect();
        for _ in 0..unreached.len() + 2 {
            screen.key_press(Key::Tab);
            screen.run_steps(3);
            for node in screen
                .query_all(with_role(&CONTROLS))
                .filter(|node| node.is_focused())
            {
                let place = node.rect();
                let is_in_view = place.bottom() > 0.0 && place.top() < SMALLEST.y;
                assert!(is_in_view, "{}: {place} {node:?}", scene.name);
                unreached.retain(|(id, _)| *id != node.accesskit_node().id());
            }
        }
        assert!(unreached.is_empty(), "{}: {unreached:?}", scene.name);
    }
}

#[test]
fn a_screen_has_at_most_one_filled_button() {
    let filled_buttons = |scene: &Scene| {
        let screen = scene.open(builder(ROOMY));
        let accent = Palette::of_theme(screen.ctx.theme()).accent;
        let is_filled_button = |shape: &Shape| matches!(shape, Shape::Rect(it) if it.fill == accent && it.rect.height() == CONTROL_HEIGHT);
        screen
            .output()
            .shapes
            .iter()
            .filter(|clipped| is_filled_button(&clipped.shape))
            .count()
    };
    assert_eq!(filled_buttons(Scene::named("home")), 1);
    SCENES
        .iter()
        .for_each(|scene| assert!(filled_buttons(scene) <= 1, "{}", scene.name));
}

#[test]
fn paths_variables_and_codes_stay_out_of_sight_until_they_are_asked_for() {
    for scene in SCENES {
        let screen = scene.open(builder(ROOMY));
        let is_technical = [
            "/home",
            "/mnt",
            "LD_LIBRARY_PATH",
            "CUDA_ERROR",
            "stub-libcuda",
        ];
        let is_technical = is_technical.iter().any(|text| shows(&screen, text));
        assert_eq!(
            is_technical,
            ["preview", "picker"].contains(&scene.name),
            "{}",
            scene.name
        );
    }
}

#[test]
fn a_screen_at_rest_asks_for_no_more_frames() {
    for scene in SCENES {
        let mut screen = scene.open(builder(ROOMY));
        screen.run_steps(8);
        let viewports = &screen.output().viewport_output;
        let rests = viewports
            .values()
            .all(|viewport| viewport.repaint_delay == Duration::MAX);
        assert_eq!(
            rests,
            ![
                "checking",
                "solving",
                "repairing",
                "speed-running",
                "notebook"
            ]
            .contains(&scene.name),
            "{}",
            scene.name
        );
    }
}

#[test]
fn every_listed_page_is_in_the_menu_of_a_small_window() {
    let mut screen = Scene::named("settings").open(builder(SMALLEST));
    for (page, name, _) in Page::LISTED {
        super::press(&mut screen, "Menu");
        super::press(&mut screen, name);
        assert_eq!(screen.state().last(), Some(&Action::Go(page)));
    }
}

fn repeated_sentence(screen: &Screen<'_>) -> Option<String> {
    let texts = screen.query_all(with_role(&[Role::Label, Role::Heading]));
    let texts: Vec<String> = texts
        .filter_map(|node| node.value().or(node.accesskit_node().label()))
        .collect();
    let sentences = texts
        .iter()
        .flat_map(|text| text.split(". "))
        .map(|it| it.trim_end_matches('.'));
    let mut said = HashSet::new();
    // Shorter ones are names, figures and states, which a list may well repeat.
    let mut sentences =
        sentences.filter(|it| it.split(' ').count() > 5 && !it.contains(['·', ':']));
    sentences
        .find(|sentence| !said.insert(*sentence))
        .map(String::from)
}

#[test]
fn no_sentence_appears_twice_on_a_screen() {
    for scene in SCENES.iter().filter(|scene| scene.name != "opened") {
        assert_eq!(
            repeated_sentence(&scene.open(builder(ROOMY))),
            None,
            "{}",
            scene.name
        );
    }
    let machines = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/machines");
    let files = machines
        .read_dir()
        .unwrap()
        .map(|file| file.unwrap().path());
    for file in files.filter(|file| file.extension().is_some_and(|it| it == "json")) {
        let known = Known::new(OpenedReport::open(&file).unwrap().diagnosis);
        let screen = super::screen(ROOMY, |ui, actions| known.show(ui, actions));
        assert_eq!(repeated_sentence(&screen), None, "{file:?}");
    }
}
