//! Asks GPU Ready's own Windows program for what cannot be done from inside WSL.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use gpu_ready_windows::{Action, Linux, Request, Stop};

use crate::base::files::text;
use crate::base::{Error, write_atomically};
use crate::machine::process::{Cancel, Environment};
use crate::machine::system::host::windows::Windows;
use crate::model::snapshot::Ending;

const NAME: &str = "gpu-ready-windows.exe";
/// In the Windows user's folder, beside the shortcuts' icon.
const FOLDER: &str = "AppData/Local/GPU Ready";
/// A virus scanner may first spend a while on a program that it has not seen.
const EDITING: Duration = Duration::from_secs(60);
/// The user answers a dialog, and then Windows may download or convert.
const ASKING: Duration = Duration::from_secs(24 * 3600);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reply {
    Done,
    /// The user cancelled the Windows program's own dialog.
    Declined,
    /// This side was stopped while it waited. The Windows program goes on without it.
    GoesOn,
}

/// `cargo install` does not build it.
pub(crate) fn is_shipped() -> bool {
    shipped().is_some()
}

/// An action that stops Linux ends this process too, and Windows then runs `gpu-ready --resume`.
pub(crate) fn ask(
    action: Action,
    environment: &Environment,
    cancel: &Cancel,
) -> Result<Reply, Error> {
    let refusal = |reason| Error::Refused(format!("Windows could not be asked, because {reason}"));
    let variable = |name| environment.get(name).unwrap_or_default();
    let own = std::env::current_exe().map_err(Error::file("find", "GPU Ready"))?;
    let linux = Linux::new(variable("WSL_DISTRO_NAME"), variable("USER"), &text(&own));
    let request = Request::Act(action, linux.map_err(refusal)?);
    let original =
        shipped().ok_or_else(|| refusal(format!("this copy of GPU Ready has no {NAME}")))?;
    let windows = Windows::find(environment, cancel).map_err(refusal)?;
    let folder = Path::new(&windows.profile().map_err(refusal)?).join(FOLDER);
    let program = copy_into(&folder, &original)?;

    if cancel.is_cancelled() {
        return Ok(Reply::Declined);
    }
    // Ending the job would not end the program, so an edit could be made that no history lists.
    let (timeout, cancel) = match action {
        Action::SetAside(_) | Action::Restore(_) | Action::ReopenAtSignIn => {
            (EDITING, &Cancel::default())
        }
        _ => (ASKING, cancel),
    };
    let job = windows.job_at(&program, timeout).map_err(refusal)?;
    let job = job.arguments(request.arguments()).sparing_descendants();
    let finished = job.run(cancel);
    match finished.ending {
        Ending::Exited(0) => Ok(Reply::Done),
        // WSL signals every process as it stops.
        Ending::Cancelled | Ending::Signalled(libc::SIGHUP | libc::SIGTERM | libc::SIGKILL)
            if timeout == ASKING =>
        {
            Ok(Reply::GoesOn)
        }
        Ending::Exited(status) if status == i32::from(Stop::DECLINED_STATUS) => Ok(Reply::Declined),
        Ending::Exited(status) if status == i32::from(Stop::FAILED_STATUS) => {
            Err(Error::Refused(finished.stdout_text().trim().to_owned()))
        }
        ending => Err(refusal(format!(
            "{NAME} {ending}. Windows may have blocked it, since it is not signed; the steps by hand do the same"
        ))),
    }
}

fn shipped() -> Option<PathBuf> {
    let own = std::env::current_exe().ok()?;
    let path = own.parent()?.with_file_name("lib/gpu-ready").join(NAME);
    path.is_file().then_some(path)
}

/// It must run from the Windows drive, since this Linux's files vanish while it restarts.
fn copy_into(folder: &Path, original: &Path) -> Result<PathBuf, Error> {
    let copy = folder.join(NAME);
    let contents = fs::read(original).map_err(Error::file("read", original))?;
    if !fs::read(&copy).is_ok_and(|present| present == contents) {
        fs::create_dir_all(folder).map_err(Error::file("create", folder))?;
        write_atomically(&copy, contents)?;
    }
    // A drive that is mounted without metadata has no modes, and runs everything.
    fs::set_permissions(&copy, fs::Permissions::from_mode(0o755)).ok();
    Ok(copy)
}
