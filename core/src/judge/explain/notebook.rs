//! What a Jupyter notebook's cells printed. Their code and pictures are skipped, since code often
//! quotes errors that never happened.

use std::cell::Cell;
use std::fmt;
use std::io::{self, Read};

use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::scan::Scan;
use crate::base::Error;

/// The parser holds one value at a time.
const LARGEST_VALUE_BYTES: usize = 24 << 20;

/// A part cut from a notebook is no JSON, and is read as plain text.
pub(super) fn is_notebook(start: &str, has_more: bool) -> bool {
    start.trim_start().starts_with('{')
        && start.contains("\"cells\"")
        && serde_json::from_str::<IgnoredAny>(start)
            .map_or_else(|error| error.is_eof() && has_more, |_| true)
}

pub(super) fn scan_outputs(reader: impl Read, scan: &mut Scan) -> Result<(), Error> {
    let value_bytes = Cell::new(0);
    let mut parser = serde_json::Deserializer::from_reader(Bounded {
        reader,
        value_bytes: &value_bytes,
    });
    scan.has_text = true;
    Outputs {
        scan,
        value_bytes: &value_bytes,
    }
    .deserialize(&mut parser)
    .map_err(|error| Error::Input(format!("could not read the notebook: {error}")))
}

struct Bounded<'a, R> {
    reader: R,
    value_bytes: &'a Cell<usize>,
}

impl<R: Read> Read for Bounded<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.reader.read(buffer)?;
        self.value_bytes.update(|bytes| bytes + length);
        if self.value_bytes.get() > LARGEST_VALUE_BYTES {
            return Err(io::Error::other("one of its values is larger than 24 MiB"));
        }
        Ok(length)
    }
}

struct Outputs<'a> {
    scan: &'a mut Scan,
    value_bytes: &'a Cell<usize>,
}

impl Outputs<'_> {
    fn inner(&mut self) -> Outputs<'_> {
        self.value_bytes.set(0);
        Outputs {
            scan: self.scan,
            value_bytes: self.value_bytes,
        }
    }
}

impl<'de> DeserializeSeed<'de> for Outputs<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Outputs<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("cells, outputs or text")
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        self.scan.push(text);
        if !text.ends_with('\n') {
            self.scan.push("\n");
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(self.inner())?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut fields: A) -> Result<(), A::Error> {
        while let Some(key) = fields.next_key::<String>()? {
            let inner = self.inner();
            match key.as_str() {
                "cells" | "outputs" | "data" | "text" | "text/plain" | "evalue" | "traceback" => {
                    fields.next_value_seed(inner)?;
                }
                _ => drop(fields.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }
}
