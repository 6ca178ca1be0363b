use std::time::Duration;

use serde_json::json;

use super::transcript;
use crate::fuzz::judge_with;
use crate::machine::process::Finished;
use crate::model::snapshot::{Ending, Run, Snapshot, Target};

pub(crate) fn transcripts(input: &[u8]) {
    let target = match input.len() % 3 {
        0 => Target::Driver,
        1 => Target::Framework("jax".to_owned()),
        _ => Target::Framework("torch".to_owned()),
    };
    let read = |stdout: &[u8]| -> Run {
        let (stdout, ending) = (stdout.to_vec(), Ending::Signalled(libc::SIGSEGV));
        let finished = Finished {
            ending,
            stdout,
            stderr: vec![],
            elapsed: Duration::ZERO,
        };
        transcript::read(&target, "load", &finished)
    };
    let run = read(input);
    assert!(!run.output.contains('\x1b'));
    let text = String::from_utf8_lossy(input);
    let ended_on_an_extra = run.stages.last().is_some_and(|stage| stage.optional);
    let may_be_done = text.contains("done") || text.contains("\\u");
    assert!(
        !run.passed() || may_be_done || ended_on_an_extra,
        "a crash has passed"
    );
    judge_with(Snapshot::default(), run);

    // No noise before an event, and nothing in its value, changes what arrives.
    let fact = json!({"event": "fact", "name": "name", "value": text});
    let noise = text.replace("@gpu-ready-probe", "");
    let run = read(format!("{noise} @gpu-ready-probe@{fact}\n").as_bytes());
    assert_eq!(run.fact("name"), Some(&*text));
}
