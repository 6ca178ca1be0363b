use std::path::Path;

use super::trace::Trace;
use crate::model::libraries::is_gpu_library;

pub(crate) fn loader_traces(input: &[u8]) {
    let trace = Trace::read(input);
    assert!(!trace.loaded_driver || !trace.loaded.is_empty());
    assert!(trace.missing.iter().all(|name| is_gpu_library(name)));
    let is_loaded = |name| {
        trace
            .loaded
            .iter()
            .any(|path| Path::new(path).file_name() == Some(name))
    };
    assert!(!trace.missing.iter().any(|name| is_loaded(name.as_ref())));
}
