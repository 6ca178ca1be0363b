//! Sends pictures to an X11 window, with no C library.
//!
//! softbuffer would do this, but it loads libX11 before `main`: into every probe, and before the
//! bundled copy could take its place.

use std::borrow::Cow;

use x11rb::connection::{Connection, RequestConnection};
use x11rb::protocol::xproto::{
    ConnectionExt, CreateGCAux, Gcontext, ImageFormat, ImageOrder, Window,
};
use x11rb::rust_connection::RustConnection;

use super::Fallible;
use super::raster::{Picture, Pixel};

const REQUEST_HEADER_BYTES: usize = 32;

pub struct Canvas {
    pub connection: RustConnection,
    window: Window,
    pen: Gcontext,
    depth: u8,
}

impl Canvas {
    pub fn new(connection: RustConnection, window: Window) -> Fallible<Self> {
        let depth = connection.get_geometry(window)?.reply()?.depth;
        let setup = connection.setup();
        let format = setup
            .pixmap_formats
            .iter()
            .find(|format| format.depth == depth);
        let layout = format.map(|format| (depth, format.bits_per_pixel, format.scanline_pad));
        if setup.image_byte_order != ImageOrder::LSB_FIRST
            || !matches!(layout, Some((24 | 30 | 32, 32, 32) | (16, 16, 32)))
        {
            return Err(format!("a screen with {depth}-bit colour is not supported").into());
        }
        let pen = connection.generate_id()?;
        connection.create_gc(pen, window, &CreateGCAux::new())?;
        Ok(Self {
            connection,
            window,
            pen,
            depth,
        })
    }

    pub fn show(&self, picture: &Picture) -> Fallible {
        let most_bytes = self.connection.maximum_request_bytes() - REQUEST_HEADER_BYTES;
        let most_rows = (most_bytes / (picture.width * size_of::<Pixel>())).max(1);
        for (index, band) in picture.pixels.chunks(most_rows * picture.width).enumerate() {
            let request = self.connection.put_image(
                ImageFormat::Z_PIXMAP,
                self.window,
                self.pen,
                picture.width.try_into()?,
                (band.len() / picture.width).try_into()?,
                0,
                (index * most_rows).try_into()?,
                0,
                self.depth,
                &encode(band, picture.width, self.depth),
            );
            request?.ignore_error();
        }
        // A round trip, so that frames do not pile up before a slow server.
        self.connection.get_input_focus()?.reply()?;
        Ok(())
    }
}

/// Remote desktops often have 16-bit colour, and some monitors 30-bit.
fn encode(pixels: &[Pixel], width: usize, depth: u8) -> Cow<'_, [u8]> {
    let narrow = |pixel: &Pixel| {
        let [blue, green, red, _] = pixel.map(u16::from);
        ((red >> 3) << 11 | (green >> 2) << 5 | blue >> 3).to_le_bytes()
    };
    let wide = |pixel: &Pixel| {
        let [blue, green, red, _] = pixel.map(|part| u32::from(part) * 1023 / 255);
        (red << 20 | green << 10 | blue).to_le_bytes()
    };
    let padding = &[0; 2][..width % 2 * 2];
    match depth {
        16 => (pixels.chunks(width))
            .flat_map(|row| row.iter().flat_map(narrow).chain(padding.iter().copied()))
            .collect(),
        30 => pixels.iter().flat_map(wide).collect(),
        _ => pixels.as_flattened().into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn red_is_red_at_each_depth_and_rows_fill_whole_words() {
        let red = [[0, 0, 255, 255]];
        assert_eq!(*encode(&red, 1, 16), [0x00, 0xf8, 0, 0]);
        assert_eq!(*encode(&red, 1, 24), [0, 0, 255, 255]);
        assert_eq!(*encode(&red, 1, 30), 0x3ff0_0000_u32.to_le_bytes());
    }
}
