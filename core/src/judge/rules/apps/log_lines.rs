//! What an app's last log shows that no test can: its add-ons, its models and its real start.

use super::{cannot_use_card, warning};
use crate::judge::rules::Rule;
use crate::model::apps::found::AppCopy;
use crate::model::apps::habits::Meaning;
use crate::model::diagnosis::{Evidence, Finding, Fix, Severity, Step};
use crate::model::snapshot::Snapshot;
use crate::model::wording::memory_size;

pub(super) const ADD_ON_BROKEN: Rule = Rule {
    id: "app-add-on-broken",
    observe: add_on_broken,
    ..Rule::SILENT
};
pub(super) const MODEL_TOO_LARGE: Rule = Rule {
    id: "app-model-too-large",
    observe: model_too_large,
    ..Rule::SILENT
};
pub(super) const RAN_ON_CPU: Rule = Rule {
    id: "app-ran-on-cpu",
    observe: ran_on_cpu,
    ..Rule::SILENT
};

fn from_log(app: &AppCopy, meaning: Meaning, id: &str, title: String) -> Option<Finding> {
    let log = app.log.as_ref()?;
    let mut finding = warning(
        id,
        title,
        format!("Its last log says: {}", log.lines.get(&meaning)?),
    );
    finding.evidence.push(Evidence {
        text: "Its last log".to_owned(),
        file: Some(log.file.clone()),
        line: None,
    });
    Some(finding)
}

fn add_on_broken(snapshot: &Snapshot) -> Option<Finding> {
    let app = snapshot.app.as_ref()?;
    let title = format!("An add-on of {} was made for other software", app.name);
    let steps = vec![
        Step::linux(
            "Update the add-on that the log names, with the packages that it needs, or remove it.",
        ),
        Step::linux(format!("Start {} again.", app.name)),
    ];
    let finding = from_log(app, Meaning::AddOnBroken, ADD_ON_BROKEN.id, title)?;
    Some(
        finding
            .with_effect("That add-on did not load. The rest of the app does not need it.")
            .with_fix(Fix::manual("Update or remove that add-on.", steps)),
    )
}

fn model_too_large(snapshot: &Snapshot) -> Option<Finding> {
    let app = snapshot.app.as_ref()?;
    let title = format!("{} ran out of graphics memory when it last ran", app.name);
    let memory = snapshot
        .gpus()
        .first()
        .and_then(|gpu| gpu.memory_total_bytes);
    let limit = memory.map(|bytes| format!(" Your card has {}.", memory_size(bytes)));
    let smaller = Step::linux(format!(
        "Choose a smaller model, image or batch.{}",
        limit.unwrap_or_default()
    ));
    let close = Step::linux("Close other programs that use the graphics card.");
    let finding = from_log(app, Meaning::OutOfMemory, MODEL_TOO_LARGE.id, title)?;
    Some(
        finding
            .with_effect("Work that does not fit on the card stops, or runs much slower.")
            .with_fix(Fix::manual("Give it less to hold at once.", vec![smaller]))
            .with_fix(Fix::manual("Make room on the card.", vec![close])),
    )
}

/// Of an app that has since been closed, this may be history.
fn ran_on_cpu(snapshot: &Snapshot) -> Option<Finding> {
    let app = snapshot.app.as_ref();
    let app = app.filter(|app| !app.is_kept_on_cpu() && !cannot_use_card(snapshot, app))?;
    let title = format!(
        "{} did not use the graphics card when it last started",
        app.name
    );
    let step = Step::linux(format!(
        "Start {} again, without any option for the processor.",
        app.name
    ));
    let finding = from_log(app, Meaning::OnProcessor, RAN_ON_CPU.id, title)?;
    Some(
        finding
            .with_severity(if app.is_running {
                Severity::Warning
            } else {
                Severity::Note
            })
            .with_effect("Until it is started again, it works on the processor.")
            .with_fix(Fix::manual("Start it again.", vec![step])),
    )
}
