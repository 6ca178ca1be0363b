//! Saves a picture with few colours, so that it is small enough to keep.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::Path;

/// No channel is further than this from the truth.
pub const COLOUR_STEP: u8 = 14;
/// A colour that covers this many pixels is a surface, and is kept exactly.
const SURFACE_PIXELS: usize = 400;
const MOST_SURFACES: usize = 64;

pub type Colour = [u8; 3];

pub fn distance(first: Colour, second: Colour) -> u8 {
    let [red, green, blue] = [0, 1, 2].map(|channel| first[channel].abs_diff(second[channel]));
    red.max(green).max(blue)
}

pub fn save(path: &Path, [width, height]: [u32; 2], pixels: &[Colour]) {
    let runs = || pixels.chunk_by(PartialEq::eq);
    let mut counts: HashMap<Colour, usize> = HashMap::new();
    runs().for_each(|run| *counts.entry(run[0]).or_default() += run.len());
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
    let data: Vec<Vec<u8>> = runs()
        .map(|run| vec![indices[&run[0]]; run.len()])
        .collect();
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let mut encoder = png::Encoder::new(File::create(path).unwrap(), width, height);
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
