//! What surrounds every page: the list of pages, the way back, and a line for messages.

use egui::{
    Align, CentralPanel, Frame, Layout, Margin, Panel, Rect, ScrollArea, Sense, Ui, UiBuilder, Vec2,
};

use super::{Action, Page};
use crate::window::theme::{
    BADGE_SIZE, CARD_PADDING, COLUMN_WIDTH, CONTROL_HEIGHT, GAP, PAGE_PADDING, Palette, TINY_GAP,
    WIDE_COLUMN_WIDTH, WIDE_GAP,
};
use crate::window::widgets::{
    Button, Icon, Mark, details, is_narrow, scroll_by_keyboard, text, with_trailing,
};
use crate::window::wording::Plain;

pub const SIDEBAR_WIDTH: f32 = 190.0;
/// A smaller window has a menu in place of the sidebar.
const SIDEBAR_NEEDS: Vec2 = Vec2::new(760.0, 380.0);

/// A message about something that has no place on the page.
#[derive(Clone)]
pub struct Alert {
    pub mark: Mark,
    pub message: Plain,
}

/// The last pages of the list stand at the foot of the sidebar.
const AT_THE_FOOT: usize = 2;

pub struct Navigation {
    pub page: Page,
    /// Each has a scroll position of its own.
    pub key: String,
    pub alert: Option<Alert>,
}

impl Navigation {
    /// Shows `contents` as the current page.
    pub fn show(
        &self,
        ui: &mut Ui,
        actions: &mut Vec<Action>,
        contents: impl FnOnce(&mut Ui, &mut Vec<Action>),
    ) {
        let contents = |ui: &mut Ui, actions: &mut Vec<Action>| {
            self.show_way_back(ui, actions);
            contents(ui, actions);
        };
        let menu_id = egui::Id::unique("menu is open");
        let mut is_menu_open = ui.data(|data| data.get_temp(menu_id)).unwrap_or(false);
        let size = ui.ctx().content_rect().size();
        if size.x >= SIDEBAR_NEEDS.x && size.y >= SIDEBAR_NEEDS.y {
            // The page comes before the sidebar, for Tab and for a screen reader.
            let mut place = ui.available_rect_before_wrap();
            place.min.x += SIDEBAR_WIDTH;
            let mut page = ui.new_child(UiBuilder::new().max_rect(place));
            page.shrink_clip_rect(place);
            self.show_page(&mut page, &self.key, actions, contents);
            self.show_sidebar(ui, actions);
            is_menu_open = false;
        } else {
            show_bar(ui, &mut is_menu_open);
            if is_menu_open {
                self.show_page(ui, "menu", actions, |ui, actions| {
                    is_menu_open = !self.page_list(ui, &Page::LISTED, actions);
                });
            } else {
                self.show_page(ui, &self.key, actions, contents);
            }
        }
        ui.data_mut(|data| data.insert_temp(menu_id, is_menu_open));
    }

    fn show_page(
        &self,
        ui: &mut Ui,
        key: &str,
        actions: &mut Vec<Action>,
        contents: impl FnOnce(&mut Ui, &mut Vec<Action>),
    ) {
        self.alert
            .iter()
            .for_each(|alert| show_alert(ui, alert, actions));
        let panel = CentralPanel::no_frame().frame(Frame::new().fill(Palette::of(ui).page));
        let width = if self.page.is_wide() {
            WIDE_COLUMN_WIDTH
        } else {
            COLUMN_WIDTH
        };
        panel.show(ui, |ui| column(ui, key, width, |ui| contents(ui, actions)));
    }

    fn show_sidebar(&self, ui: &mut Ui, actions: &mut Vec<Action>) {
        let sidebar = Panel::left("sidebar")
            .resizable(false)
            .exact_size(SIDEBAR_WIDTH);
        let frame = Frame::new()
            .fill(Palette::of(ui).card)
            .inner_margin(WIDE_GAP);
        sidebar.frame(frame).show(ui, |ui| {
            ui.add_space(WIDE_GAP + GAP);
            ui.horizontal(|ui| {
                ui.add_space(TINY_GAP + 2.0);
                brand(ui);
            });
            ui.add_space(WIDE_GAP);
            let listed = Page::LISTED;
            let (main, foot) = listed.split_at(listed.len() - AT_THE_FOOT);
            self.page_list(ui, main, actions);
            let height = AT_THE_FOOT as f32 * (CONTROL_HEIGHT + TINY_GAP);
            ui.add_space((ui.available_height() - height).max(0.0));
            self.page_list(ui, foot, actions);
        });
    }

    /// Tells whether a page was chosen.
    fn page_list(
        &self,
        ui: &mut Ui,
        pages: &[(Page, &str, Icon)],
        actions: &mut Vec<Action>,
    ) -> bool {
        let before = actions.len();
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.y = TINY_GAP;
            for (page, name, icon) in pages {
                let row = Button::row(name, *page == self.page.section()).icon(*icon);
                row.asks(ui, actions, Action::Go(page.clone()));
            }
        });
        actions.len() > before
    }

    fn show_way_back(&self, ui: &mut Ui, actions: &mut Vec<Action>) {
        let is_above = |page: &Page| *page != self.page && *page == self.page.section();
        if let Some((page, name, _)) = Page::LISTED.into_iter().find(|(page, ..)| is_above(page)) {
            ui.add_space(-WIDE_GAP);
            let spoken = format!("Back to {name}");
            Button::link(name)
                .named(&spoken)
                .icon(Icon::Back)
                .asks(ui, actions, Action::Go(page));
        }
    }
}

fn show_bar(ui: &mut Ui, is_menu_open: &mut bool) {
    let frame = Frame::new()
        .fill(Palette::of(ui).card)
        .inner_margin(Margin::symmetric(12, 2));
    Panel::top("bar").frame(frame).show(ui, |ui| {
        with_trailing(ui, brand, |ui| {
            let icon = if *is_menu_open {
                Icon::Cross
            } else {
                Icon::Menu
            };
            *is_menu_open ^= Button::link("Menu").icon(icon).pressed(ui);
        });
    });
}

/// Stays in view wherever the page is scrolled to.
fn show_alert(ui: &mut Ui, alert: &Alert, actions: &mut Vec<Action>) {
    let frame = Frame::new()
        .fill(Palette::of(ui).tint(alert.mark.tone()))
        .inner_margin(WIDE_GAP);
    Panel::bottom("alert").frame(frame).show(ui, |ui| {
        let message = |ui: &mut Ui| {
            alert.mark.show(ui, BADGE_SIZE);
            ui.vertical(|ui| {
                ui.add_space(GAP + 1.0);
                text::announced(ui, &alert.message.text);
                details(ui, &alert.message.details);
            });
        };
        with_trailing(ui, message, |ui| {
            if Button::icon_only(Icon::Cross, "Dismiss").pressed(ui) {
                actions.push(Action::DismissAlert);
            }
        });
    });
}

fn column(ui: &mut Ui, key: &str, width: f32, contents: impl FnOnce(&mut Ui)) {
    ScrollArea::vertical()
        .id_salt(key)
        .auto_shrink(false)
        .show(ui, |ui| {
            let padding = if is_narrow(ui) {
                WIDE_GAP
            } else {
                PAGE_PADDING
            };
            let mut place = ui.available_rect_before_wrap();
            let margin = ((place.width() - WIDE_COLUMN_WIDTH) / 2.0)
                .max(padding)
                .round();
            place = place.shrink2(Vec2::new(margin, 0.0));
            place.set_width(place.width().min(width));
            let column = UiBuilder::new().id_salt(key).max_rect(place);
            ui.scope_builder(column.layout(Layout::top_down(Align::Min)), |ui| {
                ui.add_space(padding);
                contents(ui);
                ui.add_space(CARD_PADDING);
            });
            scroll_by_keyboard(ui);
        });
}

fn brand(ui: &mut Ui) {
    let palette = Palette::of(ui);
    let (place, _) = ui.allocate_exact_size(Vec2::splat(BADGE_SIZE), Sense::hover());
    ui.painter().rect_filled(place, GAP, palette.accent);
    let inner = |size| Rect::from_center_size(place.center(), Vec2::splat(size));
    Icon::Chip.paint(ui.painter(), inner(28.0), palette.on_accent);
    Icon::Tick.paint(ui.painter(), inner(12.0), palette.on_accent);
    text::title(ui, "GPU Ready");
}
