//! Starts wsl.exe and the other programs of Windows.

use std::io::{self, ErrorKind, Read, Write};
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};
use std::{ptr, thread};

use gpu_ready_windows::{Printed, Start};
use windows_sys::Win32::System::Com::{COINIT_APARTMENTTHREADED, CoInitializeEx};
use windows_sys::Win32::System::Threading::{
    CREATE_NO_WINDOW, GetExitCodeProcess, INFINITE, WaitForSingleObject,
};
use windows_sys::Win32::UI::Shell::{
    SEE_MASK_FLAG_NO_UI, SEE_MASK_NOASYNC, SEE_MASK_NOCLOSEPROCESS, SHELLEXECUTEINFOW,
    ShellExecuteExW,
};
use windows_sys::Win32::UI::WindowsAndMessaging::SW_SHOWNORMAL;

use super::{folder, wide};

/// A program that wsl.exe leaves behind can hold its pipes open.
const LAST_OUTPUT: Duration = Duration::from_secs(2);
const ERROR_SUCCESS_REBOOT_REQUIRED: u32 = 3010;

pub fn wslg() -> Option<PathBuf> {
    let installed = ["ProgramW6432", "ProgramFiles"].map(|name| folder(name).join(r"WSL\wslg.exe"));
    let mut places = installed.into_iter().chain([system("wslg.exe")]);
    places.find(|path| path.is_absolute() && path.exists())
}

pub fn run_wsl(arguments: &[&str], input: &[u8], patience: Duration) -> io::Result<Printed> {
    let mut child = hidden(system("wsl.exe"))
        .args(arguments)
        .env("WSL_UTF8", "1")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    // With no input the pipe stays open: a wsl.exe with no WSL takes any key as leave to install it.
    if let Some(mut pipe) = child.stdin.take_if(|_| !input.is_empty()) {
        let input = input.to_vec();
        // If the script ends early, its status says why.
        thread::spawn(move || pipe.write_all(&input).ok());
    }
    let (output, errors) = (collect(child.stdout.take()), collect(child.stderr.take()));
    let began = Instant::now();
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status.code().unwrap_or(-1);
        }
        if began.elapsed() > patience {
            child.kill().ok();
            return Err(ErrorKind::TimedOut.into());
        }
        thread::sleep(Duration::from_millis(50));
    };
    Ok(Printed {
        status,
        output: output(),
        errors: errors(),
    })
}

/// Reads the pipe from now on. The function gives what has come.
fn collect(pipe: Option<impl Read + Send + 'static>) -> impl FnOnce() -> Vec<u8> {
    let (bytes, (is_open, closing)) = (Arc::new(Mutex::new(Vec::new())), mpsc::channel::<()>());
    let shared = Arc::clone(&bytes);
    thread::spawn(move || {
        let (mut pipe, mut chunk, _is_open) = (pipe?, [0; 4096], is_open);
        while let Ok(length @ 1..) = pipe.read(&mut chunk) {
            shared.lock().ok()?.extend(&chunk[..length]);
        }
        Some(())
    });
    move || {
        closing.recv_timeout(LAST_OUTPUT).ok();
        bytes.lock().map(|bytes| bytes.clone()).unwrap_or_default()
    }
}

pub fn start(start: &Start) -> io::Result<()> {
    let wsl = system("wsl.exe").display().to_string();
    let checked = |status: u32| match status {
        0 | ERROR_SUCCESS_REBOOT_REQUIRED => Ok(()),
        _ => Err(io::Error::other(format!(
            "it ended with status {status:#x}"
        ))),
    };
    match start {
        Start::LinuxWindow(command_line) => {
            let wslg = wslg().ok_or_else(|| io::Error::other("wslg.exe was not found"))?;
            // A child would inherit the pipes from Linux, and keep the app that asked waiting.
            shell_execute("open", &wslg.display().to_string(), command_line).map(drop)
        }
        Start::LinuxConsole(command_line) => shell_execute("open", &wsl, command_line).map(drop),
        Start::Page(page) => shell_execute("open", page, "").map(drop),
        Start::ElevatedWsl(command_line) => {
            let process = shell_execute("runas", &wsl, command_line)?;
            process.map_or(Ok(()), |process| checked(wait(&process)))
        }
        Start::RestartOfWindows => {
            // With any other delay, programs would be closed by force.
            let status = hidden(system("shutdown.exe"))
                .args(["/r", "/t", "0"])
                .status()?;
            checked(status.code().unwrap_or(-1).cast_unsigned())
        }
    }
}

fn system(program: &str) -> PathBuf {
    folder("SystemRoot").join("System32").join(program)
}

/// It runs in Windows' own folder, so that the download can be deleted, and Linux can stop.
fn hidden(program: PathBuf) -> Command {
    let mut command = Command::new(program);
    command
        .creation_flags(CREATE_NO_WINDOW)
        .current_dir(folder("SystemRoot"));
    command
}

fn shell_execute(verb: &str, file: &str, command_line: &str) -> io::Result<Option<OwnedHandle>> {
    let directory = folder("SystemRoot").display().to_string();
    let [verb, file, command_line, directory] = [verb, file, command_line, &directory].map(wide);
    let mut request = SHELLEXECUTEINFOW {
        cbSize: size_of::<SHELLEXECUTEINFOW>() as u32,
        fMask: SEE_MASK_NOASYNC | SEE_MASK_NOCLOSEPROCESS | SEE_MASK_FLAG_NO_UI,
        lpVerb: verb.as_ptr(),
        lpFile: file.as_ptr(),
        lpParameters: command_line.as_ptr(),
        lpDirectory: directory.as_ptr(),
        nShow: SW_SHOWNORMAL,
        ..Default::default()
    };
    // SAFETY: the strings are terminated and outlive the call, which gives us any handle to own.
    unsafe {
        CoInitializeEx(ptr::null(), COINIT_APARTMENTTHREADED as u32);
        if ShellExecuteExW(&mut request) == 0 {
            return Err(io::Error::last_os_error());
        }
        let process = request.hProcess;
        Ok((!process.is_null()).then(|| OwnedHandle::from_raw_handle(process)))
    }
}

fn wait(process: &OwnedHandle) -> u32 {
    let mut status = u32::MAX;
    // SAFETY: the handle is open, and the status is a live local.
    unsafe {
        WaitForSingleObject(process.as_raw_handle(), INFINITE);
        GetExitCodeProcess(process.as_raw_handle(), &mut status);
    }
    status
}
