//! GPU Ready's program for Windows. See docs/development/windows.md.

// WSL ends a console program together with the Linux that started it, but spares a GUI program.
#![windows_subsystem = "windows"]

#[cfg(windows)]
mod win32;

use std::process::ExitCode;

#[cfg(windows)]
fn main() -> ExitCode {
    use std::io::Write;

    use gpu_ready_windows::Stop;

    let arguments = std::env::args_os().skip(1);
    let arguments = Vec::from_iter(arguments.map(|word| word.to_string_lossy().into_owned()));
    match gpu_ready_windows::run(&win32::Windows::new(), &arguments) {
        Ok(()) => ExitCode::SUCCESS,
        Err(Stop::Declined) => Stop::DECLINED_STATUS.into(),
        Err(Stop::Failed(reason)) => {
            // The Linux app may be gone by now.
            writeln!(std::io::stdout(), "{reason}").ok();
            Stop::FAILED_STATUS.into()
        }
    }
}

#[cfg(not(windows))]
fn main() -> ExitCode {
    eprintln!("This program is for Windows. Build it with packaging/build.");
    ExitCode::FAILURE
}
