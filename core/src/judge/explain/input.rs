//! From bytes to text: encodings, binary files and notebooks.

use std::io::{self, BufReader, Read};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::notebook;
use super::scan::Scan;
use crate::base::Error;
use crate::base::files::encoding_of;

pub(crate) const LARGEST_INPUT_BYTES: u64 = 1 << 30;
/// The kind of input is judged from this much of its start.
const HEAD_BYTES: u64 = 64 << 10;

pub(crate) fn too_large() -> Error {
    Error::Input("the text is larger than 1 GiB; give only the part with the error".to_owned())
}

pub(crate) fn scan(reader: impl Read) -> Result<Scan, Error> {
    let unreadable = |error: io::Error| Error::Input(format!("could not read the text: {error}"));
    let mut reader = reader.take(LARGEST_INPUT_BYTES + 1);
    let mut head = Vec::new();
    reader
        .by_ref()
        .take(HEAD_BYTES)
        .read_to_end(&mut head)
        .map_err(unreadable)?;
    let encoding = encoding_of(&head);
    let (start, _) = encoding.decode_with_bom_removal(&head);
    if is_binary(&start) {
        return Err(Error::Input(
            "this is a binary file, not text; give a log, a notebook or the error's own words"
                .to_owned(),
        ));
    }
    let mut scan = Scan::default();
    let whole = head.as_slice().chain(&mut reader);
    if notebook::is_notebook(&start, head.len() as u64 == HEAD_BYTES) {
        let mut decoder = DecodeReaderBytesBuilder::new();
        let decoded = decoder
            .encoding(Some(encoding))
            .strip_bom(true)
            .build(whole);
        notebook::scan_outputs(BufReader::new(decoded), &mut scan)?;
    } else {
        scan_text(whole, encoding, &mut scan).map_err(unreadable)?;
    }
    if reader.limit() == 0 {
        Err(too_large())
    } else {
        Ok(scan.finish())
    }
}

fn scan_text(
    mut reader: impl Read,
    encoding: &'static Encoding,
    scan: &mut Scan,
) -> io::Result<()> {
    let mut decoder = encoding.new_decoder_with_bom_removal();
    let mut bytes = Vec::new();
    // No byte becomes more than three in UTF-8.
    let mut text = String::with_capacity(4 * HEAD_BYTES as usize);
    loop {
        bytes.clear();
        text.clear();
        let is_last = reader.by_ref().take(HEAD_BYTES).read_to_end(&mut bytes)? == 0;
        let _ = decoder.decode_to_string(&bytes, &mut text, is_last);
        scan.push(&text);
        if is_last {
            return Ok(());
        }
    }
}

/// A log may have a few stray bytes, but compressed data has about one control code in ten.
fn is_binary(start: &str) -> bool {
    let is_foreign = |byte: &u8| matches!(byte, 0..=6 | 14..=26 | 28..=31);
    start.starts_with("%PDF-")
        || start.bytes().filter(is_foreign).count() * 30 > start.chars().count().max(30)
}
