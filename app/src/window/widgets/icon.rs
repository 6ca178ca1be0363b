//! Line icons, drawn on a grid of 20 by 20 so that they stay sharp at any zoom.

use std::f32::consts::TAU;

use egui::{Color32, Painter, Pos2, Rect, Shape, Stroke, Vec2, pos2};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Icon {
    Back,
    Book,
    Chip,
    Clock,
    Closed,
    Copy,
    Cross,
    Dash,
    Document,
    Download,
    Folder,
    House,
    Information,
    Layers,
    Link,
    Menu,
    Message,
    Moon,
    Open,
    Play,
    Plus,
    Pulse,
    Question,
    Repeat,
    Sliders,
    Sun,
    Terminal,
    Tick,
    Triangle,
    Undo,
}

type Line = &'static [(f32, f32)];

const GRID: f32 = 20.0;

impl Icon {
    pub fn paint(self, painter: &Painter, place: Rect, colour: Color32) {
        let scale = place.width() / GRID;
        let is_bold = matches!(self, Self::Tick | Self::Cross | Self::Dash | Self::Question);
        let stroke = Stroke::new(if is_bold { 2.2 } else { 1.6 } * scale, colour);
        for line in self
            .straight_lines()
            .iter()
            .map(|line| points(line))
            .chain(self.curves())
        {
            let mut line: Vec<Pos2> = line
                .iter()
                .map(|point| place.min + point.to_vec2() * scale)
                .collect();
            if line.len() > 2 && line.first() == line.last() {
                line.pop();
                painter.add(Shape::closed_line(line, stroke));
                continue;
            }
            // Round ends, which also make a line of one point a dot.
            for end in line.first().into_iter().chain(line.last()) {
                painter.circle_filled(*end, stroke.width / 2.0, colour);
            }
            painter.add(Shape::line(line, stroke));
        }
    }

    #[rustfmt::skip]
    fn straight_lines(self) -> &'static [Line] {
        match self {
            Self::Back => &[&[(16., 10.), (4., 10.)], &[(9., 5.), (4., 10.), (9., 15.)]],
            Self::Book => &[
                &[(4., 2.5), (16., 2.5), (16., 17.5), (4., 17.5), (4., 2.5)],
                &[(7.5, 2.5), (7.5, 17.5)], &[(10.5, 7.), (13., 7.)],
            ],
            Self::Chip => &[
                &[(5., 5.), (15., 5.), (15., 15.), (5., 15.), (5., 5.)],
                &[(8., 2.), (8., 5.)], &[(12., 2.), (12., 5.)],
                &[(8., 15.), (8., 18.)], &[(12., 15.), (12., 18.)],
                &[(2., 8.), (5., 8.)], &[(2., 12.), (5., 12.)],
                &[(15., 8.), (18., 8.)], &[(15., 12.), (18., 12.)],
            ],
            Self::Clock => &[&[(10., 6.), (10., 10.), (13., 12.)]],
            Self::Closed => &[&[(8., 5.), (13., 10.), (8., 15.)]],
            Self::Copy => &[
                &[(7., 7.), (17., 7.), (17., 17.), (7., 17.), (7., 7.)],
                &[(3., 13.), (3., 3.), (13., 3.)],
            ],
            Self::Cross => &[&[(5.5, 5.5), (14.5, 14.5)], &[(14.5, 5.5), (5.5, 14.5)]],
            Self::Dash => &[&[(5., 10.), (15., 10.)]],
            Self::Document => &[
                &[(4., 2.5), (12., 2.5), (16., 6.5), (16., 17.5), (4., 17.5), (4., 2.5)],
                &[(7.5, 10.), (12.5, 10.)], &[(7.5, 13.5), (12.5, 13.5)],
            ],
            Self::Download => &[
                &[(10., 3.), (10., 12.5)], &[(6., 8.5), (10., 12.5), (14., 8.5)],
                &[(3.5, 13.5), (3.5, 17.), (16.5, 17.), (16.5, 13.5)],
            ],
            Self::Folder => &[
                &[(2.5, 4.), (8., 4.), (10., 6.5), (17.5, 6.5), (17.5, 16.), (2.5, 16.), (2.5, 4.)],
            ],
            Self::House => &[&[
                (3., 9.), (10., 2.5), (17., 9.), (17., 17.), (12., 17.), (12., 11.5), (8., 11.5),
                (8., 17.), (3., 17.), (3., 9.),
            ]],
            Self::Information => &[&[(10., 6.5)], &[(10., 9.5), (10., 13.5)]],
            Self::Layers => &[
                &[(10., 2.5), (17., 6.5), (10., 10.5), (3., 6.5), (10., 2.5)],
                &[(3., 10.2), (10., 14.2), (17., 10.2)], &[(3., 13.8), (10., 17.8), (17., 13.8)],
            ],
            Self::Link => &[
                &[(8., 4.), (4., 4.), (4., 16.), (16., 16.), (16., 12.)],
                &[(12., 3.), (17., 3.), (17., 8.)], &[(17., 3.), (10., 10.)],
            ],
            Self::Menu => &[
                &[(3., 5.), (17., 5.)], &[(3., 10.), (17., 10.)], &[(3., 15.), (17., 15.)],
            ],
            Self::Message => &[
                &[(2.5, 3.), (17.5, 3.), (17.5, 14.), (9., 14.), (5.5, 17.), (5.5, 14.), (2.5, 14.),
                  (2.5, 3.)],
                &[(10., 6.), (10., 8.5)], &[(10., 11.2)],
            ],
            Self::Moon | Self::Sun => &[],
            Self::Open => &[&[(5., 8.), (10., 13.), (15., 8.)]],
            Self::Play => &[&[(5.5, 3.5), (16., 10.), (5.5, 16.5), (5.5, 3.5)]],
            Self::Plus => &[&[(5., 10.), (15., 10.)], &[(10., 5.), (10., 15.)]],
            Self::Pulse => &[&[(2., 10.), (5.5, 10.), (8., 4.), (12., 16.), (14.5, 10.), (18., 10.)]],
            Self::Question => &[&[(10., 10.5), (10., 12.5)], &[(10., 16.)]],
            Self::Repeat => &[&[(16., 2.5), (16., 6.8), (11.7, 6.8)]],
            Self::Sliders => &[
                &[(3., 6.), (17., 6.)], &[(7., 3.), (7., 9.)],
                &[(3., 14.), (17., 14.)], &[(13., 11.), (13., 17.)],
            ],
            Self::Terminal => &[&[(3., 5.), (8., 10.), (3., 15.)], &[(10., 15.), (17., 15.)]],
            Self::Tick => &[&[(4.5, 10.5), (8.5, 14.5), (15.5, 6.)]],
            Self::Triangle => &[
                &[(10., 2.5), (18., 16.), (2., 16.), (10., 2.5)],
                &[(10., 8.), (10., 10.8)], &[(10., 13.4)],
            ],
            Self::Undo => &[
                &[(7., 3.5), (3.5, 7.), (7., 10.5)], &[(3.5, 7.), (12., 7.)],
                &[(12., 16.), (7., 16.)],
            ],
        }
    }

    fn curves(self) -> Vec<Vec<Pos2>> {
        let centre = pos2(10.0, 10.0);
        match self {
            Self::Clock | Self::Information => vec![arc(centre, 7.5, 0.0, 1.0)],
            Self::Moon => {
                vec![
                    arc(centre, 7.0, 0.0, 0.75),
                    arc(pos2(13.5, 6.5), 4.95, 0.125, 0.625),
                ]
            }
            Self::Question => vec![arc(pos2(10.0, 7.0), 3.5, 0.5, 1.25)],
            Self::Repeat => vec![arc(centre, 6.5, 0.05, 0.91)],
            Self::Sun => {
                let directions = (0..8_u8).map(|ray| Vec2::angled(f32::from(ray) * TAU / 8.0));
                let rays = directions.map(|way| vec![centre + way * 6.5, centre + way * 8.0]);
                rays.chain([arc(centre, 3.3, 0.0, 1.0)]).collect()
            }
            Self::Undo => vec![arc(pos2(12.0, 11.5), 4.5, -0.25, 0.25)],
            _ => Vec::new(),
        }
    }
}

fn points(line: Line) -> Vec<Pos2> {
    line.iter().map(|&(x, y)| pos2(x, y)).collect()
}

/// Angles are in whole turns, clockwise from three o'clock.
pub fn arc(centre: Pos2, radius: f32, from: f32, to: f32) -> Vec<Pos2> {
    const SEGMENTS: u8 = 32;
    let turn = |segment| from + (to - from) * f32::from(segment) / f32::from(SEGMENTS);
    (0..=SEGMENTS)
        .map(|segment| centre + Vec2::angled(turn(segment) * TAU) * radius)
        .collect()
}
