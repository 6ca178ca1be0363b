//! The helper's whole run: one request, recorded first, and taken back if any part of it fails.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::{env, fs};

use rustix::fs::Mode;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::command::Command;
use crate::files::{self, failure, fingerprint};
use crate::plan::Step;
use crate::undo::Undo;
use crate::{Action, Record, Reply, Request, Result, State, actions, caller, journal};

/// Reads a request. The polkit policy names this argument.
pub const APPLY: &str = "apply";
/// Prints the plan of the action that follows, and needs no root.
pub const PREVIEW: &str = "preview";
/// sudo gives 1 for its own failures, and pkexec 126 and 127.
const FAILURE: u8 = 10;

pub fn main() -> ExitCode {
    let arguments = Vec::from_iter(env::args_os().skip(1));
    let result = match Vec::from_iter(arguments.iter().map(|it| it.to_str()))[..] {
        [Some(APPLY)] => serve().map(|()| Reply::Done),
        [Some(PREVIEW), Some(action)] => preview(action),
        _ => Err("this is a part of GPU Ready, which starts it when it is needed".to_owned()),
    };
    let code = if result.is_ok() { 0 } else { FAILURE };
    say(&result.unwrap_or_else(Reply::Failed));
    code.into()
}

/// The app may be gone by now, which is no reason to stop half-way.
fn say(reply: &Reply) {
    writeln!(
        io::stdout(),
        "{}",
        serde_json::to_string(reply).unwrap_or_default()
    )
    .ok();
}

fn announce(words: &str) {
    say(&Reply::Doing(words.to_owned()));
}

fn preview(action: &str) -> Result<Reply> {
    let action = serde_json::from_str(action)
        .map_err(|error| format!("the action is not valid: {error}"))?;
    actions::plan(action, caller::user_id(None)?).map(Reply::Plan)
}

fn serve() -> Result<()> {
    if !rustix::process::geteuid().is_root() {
        return Err("it was started without an administrator's rights".to_owned());
    }
    say(&Reply::Ready);
    let request = Request::read(io::stdin().lock())?;
    // Closing the window or the terminal sends these. Unlike ignoring them, this is not inherited.
    for signal in [SIGHUP, SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, Arc::default()).map_err(|error| error.to_string())?;
    }
    rustix::process::umask(Mode::from_raw_mode(0o022));
    let _lock = journal::lock()?;
    for mut record in journal::unfinished() {
        announce("Taking back a change that was interrupted");
        // One that cannot be finished now, say with no network, must not block all others.
        let taken_back = take_back(&mut record);
        if request == (Request::Undo { id: record.id }) {
            return taken_back;
        }
    }
    match request {
        Request::Apply {
            id,
            action,
            digest,
            user,
        } => apply(id, caller::user_id(user)?, action, &digest),
        Request::Undo { id } => undo(id),
    }
}

fn apply(id: u64, user: u32, action: Action, digest: &str) -> Result<()> {
    if Record::read(id)?.is_some() {
        return Err(format!("there is a change with the id {id} already"));
    }
    let mut record = Record::new(id, user, action);
    record.save(State::Unfinished)?;
    announce("Making sure that nothing has changed since the preview");
    let made = actions::plan(action, user).and_then(|plan| {
        if plan.digest() != digest {
            return Err(
                "the computer has changed since the preview, so look at it again".to_owned(),
            );
        }
        (record.need, record.refresh) = (plan.need, plan.refresh);
        plan.steps
            .iter()
            .try_for_each(|step| make(step, &mut record))?;
        announce("Putting the change into effect");
        record
            .refresh
            .iter()
            .try_for_each(|command| command.run().map(drop))?;
        record.save(State::InPlace)
    });
    made.map_err(|cause| match take_back(&mut record) {
        Ok(()) => cause,
        Err(more) => format!("{cause}\nIt could not be taken back yet: {more}"),
    })
}

fn make(step: &Step, record: &mut Record) -> Result<()> {
    match step {
        Step::Write { path, after, .. } => write(path, after, record),
        Step::Generate { path, tool } => {
            // The tools choose their format by the file's ending.
            let copy = record.private_file(&path.file_name().unwrap_or_default().to_string_lossy());
            files::read(path)?.map_or(Ok(()), |old| files::replace(&copy, &old))?;
            let mut tool = tool.clone();
            if let Some(last) = tool.arguments.last_mut() {
                last.push_str(&copy.to_string_lossy());
            }
            let generated = tool.run().and_then(|_| files::read(&copy));
            files::remove(&copy)?;
            write(
                path,
                &generated?.ok_or_else(|| format!("{} wrote nothing", tool.name()))?,
                record,
            )
        }
        Step::Join { user, group } => {
            intend(
                Undo::Leave {
                    user: user.clone(),
                    group: *group,
                },
                record,
            )?;
            Command::new("gpasswd", &["--add", user, group.name()])?
                .run()
                .map(drop)
        }
        Step::Packages(transaction) => {
            intend(Undo::Packages(transaction.reversal()?), record)?;
            announce("Changing the system's packages. This can take some minutes");
            transaction.run()
        }
        Step::Run { command, undo } => {
            undo.clone()
                .map_or(Ok(()), |undo| intend(Undo::Run(undo), record))?;
            command.run().map(drop)
        }
    }
}

fn intend(undo: Undo, record: &mut Record) -> Result<()> {
    record.undo.push(undo);
    record.save(State::Unfinished)
}

fn write(path: &Path, contents: &[u8], record: &mut Record) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    let made_folder = files::inspect(folder)?.is_none();
    let keep = |old: Vec<u8>| {
        let copy = record.private_file(&format!("original-{}", record.undo.len()));
        files::replace(&copy, &old).map(|()| copy)
    };
    let original = files::read(path)?.map(keep).transpose()?;
    intend(
        Undo::File {
            path: path.to_owned(),
            written: fingerprint(contents),
            original,
            made_folder,
        },
        record,
    )?;
    if made_folder {
        fs::create_dir(folder).map_err(failure("create", folder))?;
    }
    files::replace(path, contents)
}

fn undo(id: u64) -> Result<()> {
    let mut record =
        Record::read(id)?.ok_or_else(|| format!("this computer has no record of change {id}"))?;
    if record.state == State::Undone {
        return Ok(());
    }
    record.need.map_or(Ok(()), |need| need.check())?;
    record.undo.iter().try_for_each(Undo::obstacle)?;
    record.save(State::Unfinished)?;
    announce("Taking the change back");
    take_back(&mut record)
}

fn take_back(record: &mut Record) -> Result<()> {
    for undo in record.undo.iter().rev() {
        record.notes.extend(undo.run()?);
    }
    // The files are as they were, so a refresh that fails or may not run now is only worth a note.
    let refresh = || {
        record
            .refresh
            .iter()
            .try_for_each(|command| command.run().map(drop))
    };
    if !record.undo.is_empty()
        && let Err(reason) = record
            .need
            .map_or(Ok(()), |need| need.check())
            .and_then(|()| refresh())
    {
        record.notes.push(format!(
            "The old state may act only after a restart, as {reason}"
        ));
    }
    record.save(State::Undone)
}
