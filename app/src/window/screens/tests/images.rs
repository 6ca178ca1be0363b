//! Each scene against its kept picture. Run with `UPDATE_IMAGES=1` to keep the new ones.

use std::cell::RefCell;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use egui::{TexturesDelta, Theme, Vec2, vec2};
use egui_kittest::TestRenderer;

use super::gallery::{SCENES, Scene};
use super::palette::{self, COLOUR_STEP, Colour, distance};
use super::{builder, press};
use crate::window::renderer::raster::Rasteriser;
use crate::window::screens::navigation::SIDEBAR_WIDTH;

const WINDOW: Vec2 = vec2(1040.0, 760.0);
const SMALL_WINDOW: Vec2 = vec2(640.0, 480.0);
const WIDE_WINDOW: Vec2 = vec2(1600.0, 800.0);
const THEMES: [(Theme, &str); 2] = [(Theme::Light, "light"), (Theme::Dark, "dark")];
/// Leaves room for a processor that rounds the edge of a letter the other way.
const TOLERANCE: u8 = 2 * COLOUR_STEP;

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
        palette::save(path, self.size, &self.pixels);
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
        let image = if scene.name == "home" {
            image
        } else {
            image.without_sidebar()
        };
        (format!("{}-{word}", scene.name), image)
    };
    assert_kept(SCENES.iter().filter(|scene| scene.has_picture).map(image));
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
    for (theme, word) in THEMES {
        assert_kept(views.into_iter().map(|(name, zoom, presses)| {
            let image = draw(Scene::named("home"), theme, SMALL_WINDOW, zoom, presses);
            (format!("{name}-{word}"), image)
        }));
    }
}

#[test]
fn a_wide_window_looks_as_kept() {
    assert_kept(THEMES.into_iter().map(|(theme, word)| {
        let image = draw(Scene::named("home"), theme, WIDE_WINDOW, 1.0, &[]);
        (format!("wide-{word}"), image)
    }));
}

#[test]
fn no_kept_picture_has_lost_its_scene() {
    for file in in_project("tests/fixtures/window", "any")
        .parent()
        .unwrap()
        .read_dir()
        .unwrap()
    {
        let file = file.unwrap().file_name().into_string().unwrap();
        let (name, _) = file.rsplit_once('-').unwrap();
        let has_scene = SCENES
            .iter()
            .any(|scene| scene.has_picture && scene.name == name);
        assert!(
            has_scene || name.starts_with("small") || name == "wide",
            "{file}"
        );
    }
}

#[test]
fn one_changed_word_is_noticed() {
    let folder = tempfile::tempdir().unwrap();
    let (path, scene) = (folder.path().join("kept.png"), Scene::named("steps"));
    let image = draw(scene, Theme::Light, WINDOW, 1.0, &[]);
    image.save(&path);
    assert!(image.matches(&path));
    assert!(!draw(scene, Theme::Light, WINDOW, 1.0, &["Copy the address"]).matches(&path));
}
