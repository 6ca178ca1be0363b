//! The guide's text, built into the program so that it needs no browser and no network.

use egui::Ui;
use pulldown_cmark::{Event, HeadingLevel, Parser, Tag, TagEnd};

use super::{page_heading, steps};
use crate::window::theme::GAP;
use crate::window::widgets::text;

pub const GUIDE: &str = include_str!("../../../../docs/guide.md");

/// Its pictures are left out, since they show this same window.
pub fn show(ui: &mut Ui, markdown: &str) {
    let (mut words, mut number, mut before_picture) = (String::new(), None, 0);
    for event in Parser::new(markdown) {
        match event {
            Event::Text(more) | Event::Code(more) => words += &more,
            Event::SoftBreak => words.push(' '),
            Event::Start(Tag::Strong) => words.push('“'),
            Event::End(TagEnd::Strong) => words.push('”'),
            Event::Start(Tag::Image { .. }) => before_picture = words.len(),
            Event::End(TagEnd::Image) => words.truncate(before_picture),
            Event::Start(Tag::List(first)) => number = first,
            Event::End(end @ (TagEnd::Heading(_) | TagEnd::Paragraph | TagEnd::Item)) => {
                show_block(ui, end, &std::mem::take(&mut words), &mut number);
            }
            _ => {}
        }
    }
}

fn show_block(ui: &mut Ui, kind: TagEnd, words: &str, number: &mut Option<u64>) {
    match (kind, number) {
        (TagEnd::Heading(HeadingLevel::H1), _) => page_heading(ui, words, ""),
        (TagEnd::Heading(HeadingLevel::H2), _) => {
            ui.add_space(2.0 * GAP);
            text::title(ui, words);
        }
        (TagEnd::Heading(_), _) => drop(text::strong(ui, words)),
        (TagEnd::Item, Some(number)) => {
            steps::numbered(ui, *number as usize, |ui| text::body(ui, words));
            *number += 1;
        }
        (TagEnd::Item, None) => text::bullet(ui, words),
        _ => text::body(ui, words),
    }
}
