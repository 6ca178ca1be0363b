//! Each scene against its kept picture. Run with `UPDATE_IMAGES=1` to keep the new ones.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use egui::{TexturesDelta, Theme, Vec2, vec2};
use egui_kittest::TestRenderer;

use super::gallery::{SCENES, Scene};
use super::{builder, press};
use crate::window::renderer::raster::Rasteriser;
use crate::window::screens::navigation::SIDEBAR_WIDTH;

const WINDOW: Vec2 = vec2(1040.0, 760.0);
const SMALL_WINDOW: Vec2 = vec2(640.0, 480.0);
/// Kept pictures have few colours, to be small. No channel is further than this from the truth.
const COLOUR_STEP: u8 = 14;
/// Leaves room for a processor that rounds the edge of a letter the other way.
const TOLERANCE: u8 = 2 * COLOUR_STEP;
/// A colour that covers this many pixels is a surface, and is kept exactly.
const SURFACE_PIXELS: usize = 400;
const MOST_SURFACES: usize = 64;

type Colour = [u8; 3];

struct Image {
    size: [u32; 2],
    pixels: Vec<Colour>,
}

#[derive(Clone, Default)]
struct Textures(Rc<RefCell<Rasteriser>>);

impl TestRenderer for Textures {
    fn handle_delta(&mut self, delta: &mut TexturesDelta) {
        self.0.borrow_mut().update_textures(delta);
    }
}

fn draw(scene: &Scene, theme: Theme, pixels: Vec2, zoom: f32, presses: &[&str]) -> Image {
    let textures = Textures::default();
    let builder = builder(pixels / zoom)
        .with_pixels_per_point(zoom)
        .with_theme(theme);
    let mut screen = scene.open(builder.renderer(textures.clone()));
    presses.iter().for_each(|name| press(&mut screen, name));
    let (shapes, size) = (
        screen.output().shapes.clone(),
        [pixels.x as u32, pixels.y as u32],
    );
    let picture = textures
        .0
        .borrow()
        .paint(&screen.ctx, shapes, size.map(|side| side as usize));
    let pixels = picture
        .pixels
        .iter()
        .map(|&[blue, green, red, _]| [red, green, blue]);
    Image {
        size,
        pixels: pixels.collect(),
    }
}

fn distance(first: Colour, second: Colour) -> u8 {
    let [red, green, blue] = [0, 1, 2].map(|channel| first[channel].abs_diff(second[channel]));
    red.max(green).max(blue)
}

impl Image {
    fn without_sidebar(self) -> Self {
        let ([width, height], left) = (self.size, SIDEBAR_WIDTH as u32);
        let rows: Vec<_> = self
            .pixels
            .chunks(width as usize)
            .map(|row| &row[left as usize..])
            .collect();
        Self {
            size: [width - left, height],
            pixels: rows.concat(),
        }
    }

    fn runs(&self) -> impl Iterator<Item = &[Colour]> {
        self.pixels.chunk_by(PartialEq::eq)
    }

    fn save(&self, path: &Path) {
        let mut counts: HashMap<Colour, usize> = HashMap::new();
        self.runs()
            .for_each(|run| *counts.entry(run[0]).or_default() += run.len());
        let mut commonest: Vec<(Colour, usize)> = counts.into_iter().collect();
        commonest.sort_by_key(|&(colour, count)| (std::cmp::Reverse(count), colour));
        let (mut palette, mut indices) = (Vec::<Colour>::new(), HashMap::new());
        for (colour, count) in commonest {
            let near = palette
                .iter()
                .position(|kept| distance(*kept, colour) <= COLOUR_STEP);
            let is_surface = count >= SURFACE_PIXELS && palette.len() < MOST_SURFACES;
            let index = near.filter(|_| !is_surface).unwrap_or_else(|| {
                palette.push(colour);
                palette.len() - 1
            });
            indices.insert(colour, u8::try_from(index).unwrap());
        }
        let data: Vec<Vec<u8>> = self
            .runs()
            .map(|run| vec![indices[&run[0]]; run.len()])
            .collect();
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let mut encoder =
            png::Encoder::new(File::create(path).unwrap(), self.size[0], self.size[1]);
        encoder.set_color(png::ColorType::Indexed);
        encoder.set_palette(palette.concat());
        encoder.set_compression(png::Compression::High);
        encoder.set_filter(png::Filter::NoFilter);
        encoder
            .write_header()
            .unwrap()
            .write_image_data(&data.concat())
            .unwrap();
    }

    fn matches(&self, path: &Path) -> bool {
        let Ok(file) = File::open(path) else {
            return false;
        };
        let mut reader = png::Decoder::new(BufReader::new(file)).read_info().unwrap();
        let mut indices = vec![0; reader.output_buffer_size().unwrap()];
        reader.next_frame(&mut indices).unwrap();
        let palette: &[Colour] = reader.info().palette.as_deref().unwrap().as_chunks().0;
        let mut indices = indices.as_slice();
        let is_same_size = indices.len() == self.pixels.len();
        let matches_run = |run: &[Colour]| {
            let mut kept = indices
                .split_off(..run.len())
                .unwrap()
                .chunk_by(PartialEq::eq);
            kept.all(|same| distance(palette[usize::from(same[0])], run[0]) <= TOLERANCE)
        };
        is_same_size && self.runs().all(matches_run)
    }
}

fn in_project(folder: &str, name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("..")
        .join(folder)
        .join(format!("{name}.png"))
}

fn assert_kept(images: impl Iterator<Item = (String, Image)>) {
    let mut changed = Vec::new();
    for (name, image) in images {
        let kept = in_project("tests/fixtures/window", &name);
        if image.matches(&kept) {
            continue;
        }
        if std::env::var_os("UPDATE_IMAGES").is_some() {
            image.save(&kept);
        } else {
            image.save(&in_project("target/changed-images", &name));
            changed.push(name);
        }
    }
    assert!(
        changed.is_empty(),
        "see target/changed-images for {changed:?}"
    );
}

fn assert_scenes_kept(theme: Theme, word: &str) {
    let image = |scene: &Scene| {
        let image = draw(scene, theme, WINDOW, 1.0, &[]);
        let image = if scene.name == "problem" {
            image
        } else {
            image.without_sidebar()
        };
        (format!("{}-{word}", scene.name), image)
    };
    assert_kept(SCENES.iter().map(image));
}

#[test]
fn every_screen_looks_as_kept_in_light() {
    assert_scenes_kept(Theme::Light, "light");
}

#[test]
fn every_screen_looks_as_kept_in_dark() {
    assert_scenes_kept(Theme::Dark, "dark");
}

#[test]
fn a_small_window_looks_as_kept() {
    let views: [(&str, f32, &[&str]); 3] = [
        ("small", 1.0, &[]),
        ("small-zoomed", 2.0, &[]),
        ("small-menu", 1.0, &["Menu"]),
    ];
    for (theme, word) in [(Theme::Light, "light"), (Theme::Dark, "dark")] {
        assert_kept(views.into_iter().map(|(name, zoom, presses)| {
            let image = draw(Scene::named("problem"), theme, SMALL_WINDOW, zoom, presses);
            (format!("{name}-{word}"), image)
        }));
    }
}

#[test]
fn one_changed_word_is_noticed() {
    let folder = tempfile::tempdir().unwrap();
    let (path, scene) = (folder.path().join("kept.png"), Scene::named("steps"));
    let image = draw(scene, Theme::Light, WINDOW, 1.0, &[]);
    image.save(&path);
    assert!(image.matches(&path));
    assert!(!draw(scene, Theme::Light, WINDOW, 1.0, &["Copy"]).matches(&path));
}
