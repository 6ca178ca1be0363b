//! Paints egui's triangles with the processor, blending in gamma space as egui's shaders do.

use std::collections::HashMap;
use std::ops::Range;

use egui::epaint::{ClippedPrimitive, ClippedShape, Primitive, Vertex};
use egui::{Color32, ColorImage, Context, ImageData, Pos2, Rect, TextureId, TexturesDelta, pos2};

/// Blue, green, red and alpha, which is the order that X11 and Wayland take.
pub type Pixel = [u8; 4];

/// Rows from the top, all opaque.
pub struct Picture {
    pub width: usize,
    pub height: usize,
    pub pixels: Vec<Pixel>,
}

#[derive(Default)]
pub struct Rasteriser {
    textures: HashMap<TextureId, ColorImage>,
    /// The frame that frees a texture may still paint with it.
    freed: Vec<TextureId>,
}

impl Rasteriser {
    /// Call for every frame, painted or not. Empties `delta`.
    pub fn update_textures(&mut self, delta: &mut TexturesDelta) {
        for id in self.freed.drain(..) {
            self.textures.remove(&id);
        }
        self.freed.extend(delta.free.drain());
        for (id, changes) in delta.set.drain() {
            for change in changes {
                let ImageData::Color(image) = &change.image;
                match (change.pos, self.textures.get_mut(&id)) {
                    (Some(corner), Some(texture)) => patch(texture, corner, image),
                    _ => drop(self.textures.insert(id, ColorImage::clone(image))),
                }
            }
        }
    }

    /// The frame that `context` has just run, at this size in pixels.
    pub fn paint(&self, context: &Context, shapes: Vec<ClippedShape>, size: [usize; 2]) -> Picture {
        let ([width, height], scale) = (size, context.pixels_per_point());
        let background = pixel(context.global_style().visuals.panel_fill.to_opaque());
        let mut picture = Picture {
            width,
            height,
            pixels: [background].repeat(width * height),
        };
        let whole = Rect::from_min_max(Pos2::ZERO, pos2(width as f32, height as f32));
        for ClippedPrimitive {
            clip_rect,
            primitive,
        } in context.tessellate(shapes, scale)
        {
            let Primitive::Mesh(mesh) = primitive else {
                continue;
            };
            let Some(texture) = self.textures.get(&mesh.texture_id) else {
                continue;
            };
            let clip = (clip_rect * scale).intersect(whole);
            for corners in mesh.indices.as_chunks::<3>().0 {
                let corners = corners.map(|index| {
                    let vertex = mesh.vertices[index as usize];
                    Vertex {
                        pos: vertex.pos * scale,
                        ..vertex
                    }
                });
                fill_triangle(&mut picture, corners, clip, texture);
            }
        }
        picture
    }
}

fn patch(texture: &mut ColorImage, [left, top]: [usize; 2], image: &ColorImage) {
    let width = texture.width();
    let rows = texture.pixels_mut().chunks_mut(width).skip(top);
    for (row, new) in rows.zip(image.pixels().chunks(image.width().max(1))) {
        row[left..left + new.len()].copy_from_slice(new);
    }
}

/// The pixels whose centres lie from `start` up to `end`, so that neighbours share none.
fn covered(start: f32, end: f32) -> Range<usize> {
    (start - 0.5).ceil() as usize..(end - 0.5).ceil() as usize
}

fn fill_triangle(
    picture: &mut Picture,
    mut corners: [Vertex; 3],
    clip: Rect,
    texture: &ColorImage,
) {
    corners.sort_by(|first, second| first.pos.y.total_cmp(&second.pos.y));
    let [top, middle, bottom] = corners.map(|corner| corner.pos);
    let rows = covered(top.y.max(clip.top()), bottom.y.min(clip.bottom()));
    if rows.is_empty() {
        return;
    }
    let Some(shading) = Shading::new(corners, texture) else {
        return;
    };
    for row in rows {
        let y = row as f32 + 0.5;
        let crossing =
            |from: Pos2, to: Pos2| from.x + (y - from.y) * (to.x - from.x) / (to.y - from.y);
        let long = crossing(top, bottom);
        let short = if y < middle.y {
            crossing(top, middle)
        } else {
            crossing(middle, bottom)
        };
        let columns = covered(
            long.min(short).max(clip.left()),
            long.max(short).min(clip.right()),
        );
        if !columns.is_empty() {
            let first = pos2(columns.start as f32 + 0.5, y);
            shading.paint(&mut picture.pixels[row * picture.width..][columns], first);
        }
    }
}

/// A value that changes evenly across a triangle.
#[derive(Clone, Copy)]
struct Slope {
    at_origin: f32,
    per_column: f32,
    per_row: f32,
}

impl Slope {
    fn at(self, x: f32, y: f32) -> f32 {
        self.at_origin + self.per_column * x + self.per_row * y
    }
}

enum Shading<'a> {
    Flat(Pixel),
    Varied {
        origin: Pos2,
        colour: [Slope; 4],
        place: [Slope; 2],
        texture: &'a ColorImage,
    },
}

impl<'a> Shading<'a> {
    /// `None` for a triangle with no area.
    fn new(corners: [Vertex; 3], texture: &'a ColorImage) -> Option<Self> {
        let [first, second, third] = corners;
        if [second, third]
            .iter()
            .all(|other| (other.uv, other.color) == (first.uv, first.color))
        {
            let colour = pixel(first.color).map(f32::from);
            return Some(Self::Flat(tinted(
                sample(texture, first.uv.x, first.uv.y),
                colour,
            )));
        }
        let (side, other_side) = (second.pos - first.pos, third.pos - first.pos);
        let area = side.x * other_side.y - side.y * other_side.x;
        let slope = |[start, second, third]: [f32; 3]| Slope {
            at_origin: start,
            per_column: ((second - start) * other_side.y - (third - start) * side.y) / area,
            per_row: ((third - start) * side.x - (second - start) * other_side.x) / area,
        };
        let colours = corners.map(|corner| pixel(corner.color));
        (area != 0.0).then(|| Self::Varied {
            origin: first.pos,
            colour: [0, 1, 2, 3].map(|part| slope(colours.map(|colour| colour[part].into()))),
            place: [0, 1].map(|axis| slope(corners.map(|corner| corner.uv[axis]))),
            texture,
        })
    }

    /// `first` is the centre of the span's first pixel.
    fn paint(&self, span: &mut [Pixel], first: Pos2) {
        match self {
            Self::Flat(source @ [.., u8::MAX]) => span.fill(*source),
            Self::Flat(source) => span.iter_mut().for_each(|target| blend(target, *source)),
            Self::Varied {
                origin,
                colour: [blue, green, red, alpha],
                place: [u, v],
                texture,
            } => {
                let (mut x, y) = (first.x - origin.x, first.y - origin.y);
                for target in span {
                    let colour = [blue.at(x, y), green.at(x, y), red.at(x, y), alpha.at(x, y)];
                    blend(
                        target,
                        tinted(sample(texture, u.at(x, y), v.at(x, y)), colour),
                    );
                    x += 1.0;
                }
            }
        }
    }
}

fn pixel(colour: Color32) -> Pixel {
    [colour.b(), colour.g(), colour.r(), colour.a()]
}

/// Bilinear, and clamped to the texture's edges.
fn sample(texture: &ColorImage, u: f32, v: f32) -> Color32 {
    let [width, height] = texture.resolution();
    let (x, y) = (
        (u * width as f32 - 0.5).max(0.0),
        (v * height as f32 - 0.5).max(0.0),
    );
    let (column, row) = (x as usize, y as usize);
    let texel = |column: usize, row: usize| {
        texture.pixels()[row.min(height - 1) * width + column.min(width - 1)]
    };
    // Text sits on whole pixels, so most samples need only one texel.
    let mix = |near: Color32, far: &dyn Fn() -> Color32, share: f32| {
        if share < 0.002 {
            near
        } else {
            near.lerp_to_gamma(far(), share)
        }
    };
    let across = |row| {
        mix(
            texel(column, row),
            &|| texel(column + 1, row),
            x - column as f32,
        )
    };
    mix(across(row), &|| across(row + 1), y - row as f32)
}

fn tinted(texel: Color32, colour: [f32; 4]) -> Pixel {
    let texel = pixel(texel);
    let part = |part: usize| (f32::from(texel[part]) * colour[part] / 255.0 + 0.5) as u8;
    [part(0), part(1), part(2), part(3)]
}

/// `source` has its alpha multiplied in.
fn blend(target: &mut Pixel, source: Pixel) {
    let kept = u32::from(u8::MAX - source[3]);
    let part = |part: usize| {
        source[part].saturating_add(((u32::from(target[part]) * kept + 127) / 255) as u8)
    };
    *target = [part(0), part(1), part(2), u8::MAX];
}

#[cfg(test)]
mod tests {
    use egui::{Mesh, Painter, RawInput, vec2};

    use super::*;

    fn picture_of(draw: impl Fn(&Painter)) -> Picture {
        let (context, mut rasteriser) = (Context::default(), Rasteriser::default());
        let mut output = context.run_ui(RawInput::default(), |ui| {
            ui.painter()
                .rect_filled(ui.max_rect().expand(9.0), 0, Color32::BLACK);
            draw(ui.painter());
        });
        rasteriser.update_textures(&mut output.textures_delta);
        rasteriser.paint(&context, output.shapes, [40, 30])
    }

    #[test]
    fn triangles_that_share_an_edge_cover_each_pixel_once_and_stay_in_the_clip() {
        let picture = picture_of(|painter| {
            let mut mesh = Mesh::default();
            let square = Rect::from_min_size(pos2(-50.0, -50.0), vec2(200.0, 200.0));
            mesh.add_colored_rect(square, Color32::from_rgba_premultiplied(100, 0, 0, 100));
            painter
                .with_clip_rect(Rect::from_min_max(pos2(10.0, 0.0), pos2(90.0, 90.0)))
                .add(mesh);
        });
        for (index, pixel) in picture.pixels.iter().enumerate() {
            assert_eq!(
                pixel[2],
                if index % 40 < 10 { 0 } else { 100 },
                "pixel {index}"
            );
        }
    }

    #[test]
    fn text_has_solid_strokes_and_smooth_edges() {
        let picture = picture_of(|painter| {
            let font = egui::FontId::monospace(28.0);
            painter.text(
                Pos2::ZERO,
                egui::Align2::LEFT_TOP,
                "O",
                font,
                Color32::GREEN,
            );
        });
        let count = |greens: std::ops::RangeInclusive<u8>| {
            picture
                .pixels
                .iter()
                .filter(|pixel| greens.contains(&pixel[1]))
                .count()
        };
        assert!(count(250..=255) > 20 && count(1..=249) > 20 && count(0..=0) > 900);
        assert!(
            picture
                .pixels
                .iter()
                .all(|pixel| pixel[0] == 0 && pixel[2] == 0)
        );
    }
}
