//! Reading a child's pipe without blocking and without holding a flood.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::os::fd::OwnedFd;

/// Of a longer output, this much of the start and this much of the end are kept.
const KEPT_BYTES: usize = 4 << 20;

pub(super) struct Pipe {
    /// `None` once it has ended.
    pub file: Option<File>,
    bytes: Vec<u8>,
    searched: usize,
    watched: usize,
}

impl Pipe {
    pub fn new(descriptor: Option<impl Into<OwnedFd>>) -> Self {
        let file = descriptor.map(|descriptor| File::from(descriptor.into()));
        Self {
            file,
            bytes: Vec::new(),
            searched: 0,
            watched: 0,
        }
    }

    /// Call only when `poll` has found the pipe ready.
    pub fn read_once(&mut self) {
        let Some(file) = &mut self.file else { return };
        let mut chunk = [0; 1 << 16];
        match file.read(&mut chunk) {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Ok(0) | Err(_) => self.file = None,
            Ok(length) => self.bytes.extend_from_slice(&chunk[..length]),
        }
        if self.bytes.len() > 3 * KEPT_BYTES {
            self.bytes.drain(KEPT_BYTES..self.bytes.len() - KEPT_BYTES);
            self.searched = self.searched.min(KEPT_BYTES);
            self.watched = self.bytes.len();
        }
    }

    /// Looks only at what arrived since the last call.
    pub fn has_received(&mut self, marker: &[u8]) -> bool {
        let start = self.searched.saturating_sub(marker.len());
        self.searched = self.bytes.len();
        self.bytes[start..]
            .windows(marker.len())
            .any(|window| window == marker)
    }

    /// The whole lines that arrived since the last call.
    pub fn new_lines(&mut self) -> String {
        let new = &self.bytes[self.watched..];
        let length = new
            .iter()
            .rposition(|byte| *byte == b'\n')
            .map_or(0, |last| last + 1);
        self.watched += length;
        String::from_utf8_lossy(&new[..length]).into_owned()
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }
}
