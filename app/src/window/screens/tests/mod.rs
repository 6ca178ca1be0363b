//! The screens on their own, with made-up data and no window.

mod behaviour;
mod gallery;
mod images;
#[path = "../../../../../tests/e2e/window/palette.rs"]
mod palette;
mod results;
mod samples;
mod speed;
mod usability;

use egui::{Ui, UiBuilder, Vec2, vec2};
use egui_kittest::kittest::Queryable;
use egui_kittest::{Harness, HarnessBuilder};

use super::navigation::Navigation;
use super::{Action, Page};
use crate::window::theme;

type Screen<'a> = Harness<'a, Vec<Action>>;

const ROOMY: Vec2 = vec2(1040.0, 2000.0);
/// 640 by 480 pixels at 200%.
const SMALLEST: Vec2 = vec2(320.0, 240.0);

/// The harness also fails on a control that has no name for screen readers.
fn builder(size: Vec2) -> HarnessBuilder<Vec<Action>> {
    let builder = Harness::builder()
        .with_size(size)
        .with_accessibility_check(true);
    builder.with_context_setup(theme::install)
}

fn build<'a>(
    builder: HarnessBuilder<Vec<Action>>,
    navigation: Navigation,
    mut page: impl FnMut(&mut Ui, &mut Vec<Action>) + 'a,
) -> Screen<'a> {
    let show = move |ui: &mut Ui, actions: &mut Vec<Action>| {
        // The harness leaves a margin that the real window does not have.
        let whole = ui.ctx().content_rect();
        navigation.show(
            &mut ui.new_child(UiBuilder::new().max_rect(whole)),
            actions,
            &mut page,
        );
    };
    builder.build_ui_state(show, Vec::new())
}

fn navigation(page: Page) -> Navigation {
    Navigation {
        page,
        key: String::new(),
        alert: None,
    }
}

fn screen<'a>(size: Vec2, page: impl FnMut(&mut Ui, &mut Vec<Action>) + 'a) -> Screen<'a> {
    build(builder(size), navigation(Page::Home), page)
}

fn press(screen: &mut Screen<'_>, name: &str) {
    screen
        .get_all_by_label(name)
        .next()
        .unwrap()
        .click_accesskit();
    screen.run_steps(3);
}

fn shows(screen: &Screen<'_>, part: &str) -> bool {
    screen.query_all_by_label_contains(part).next().is_some()
}
