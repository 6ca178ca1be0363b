//! The real Windows behind [`Computer`]. It decides nothing.

mod devices;
mod dialogs;
mod programs;

use std::cell::RefCell;
use std::fmt::Arguments;
use std::fs::File;
use std::io::{self, Write};
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::PathBuf;
use std::time::Duration;
use std::{env, ptr, thread};

use dialogs::Progress;
use gpu_ready_windows::{Computer, Device, Dialog, Printed, Start};
use windows_registry::{CURRENT_USER, LOCAL_MACHINE};
use windows_sys::Win32::Foundation::{ERROR_ALREADY_EXISTS, GetLastError};
use windows_sys::Win32::Security::{
    GetTokenInformation, TOKEN_QUERY, TokenElevationType, TokenElevationTypeFull,
};
use windows_sys::Win32::System::Threading::{CreateMutexW, GetCurrentProcess, OpenProcessToken};
use windows_sys::w;

const VERSION_KEY: &str = r"SOFTWARE\Microsoft\Windows NT\CurrentVersion";
const DISTRIBUTIONS_KEY: &str = r"Software\Microsoft\Windows\CurrentVersion\Lxss";
const RUN_ONCE_KEY: &str = r"Software\Microsoft\Windows\CurrentVersion\RunOnce";

pub struct Windows {
    progress: RefCell<Option<Progress>>,
    log: Option<File>,
}

impl Windows {
    pub fn new() -> Self {
        let path = env::temp_dir().join("gpu-ready-windows.log");
        Self {
            progress: RefCell::default(),
            log: File::options().create(true).append(true).open(path).ok(),
        }
    }

    fn note(&self, line: Arguments) {
        if let Some(mut log) = self.log.as_ref() {
            write!(log, "{line}\r\n").ok();
        }
    }
}

impl Computer for Windows {
    fn build(&self) -> Option<u32> {
        let key = LOCAL_MACHINE.open(VERSION_KEY).ok()?;
        key.get_string("CurrentBuildNumber").ok()?.parse().ok()
    }

    /// Where User Account Control is off, every program has full rights, and this is false.
    fn is_elevated(&self) -> bool {
        let (mut token, mut kind, mut length) = (ptr::null_mut(), 0i32, 0);
        // SAFETY: each pointer is to a live local of the size given, and the token is owned once.
        unsafe {
            if OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &mut token) != 0 {
                let token = OwnedHandle::from_raw_handle(token);
                let answer = (&raw mut kind).cast();
                GetTokenInformation(
                    token.as_raw_handle(),
                    TokenElevationType,
                    answer,
                    4,
                    &mut length,
                );
            }
        }
        kind == TokenElevationTypeFull
    }

    fn claim_launch(&self) -> bool {
        // SAFETY: the name is a terminated literal. The mutex is kept until the program ends.
        unsafe {
            CreateMutexW(ptr::null(), 0, w!("Local\\GPU Ready launcher"));
            GetLastError() != ERROR_ALREADY_EXISTS
        }
    }

    fn devices(&self) -> Vec<Device> {
        devices::present()
    }

    fn profile(&self) -> PathBuf {
        folder("USERPROFILE")
    }

    fn own_path(&self) -> PathBuf {
        env::current_exe().unwrap_or_default()
    }

    fn has_wslg(&self) -> bool {
        programs::wslg().is_some()
    }

    fn has_distributions(&self) -> bool {
        let key = CURRENT_USER.open(DISTRIBUTIONS_KEY);
        key.is_ok_and(|key| key.keys().is_ok_and(|mut keys| keys.next().is_some()))
    }

    fn wsl(&self, arguments: &[&str], input: &[u8], patience: Duration) -> io::Result<Printed> {
        let printed = programs::run_wsl(arguments, input, patience);
        let status = printed.as_ref().map(|printed| printed.status);
        let options = &arguments[..arguments.len().min(4)];
        self.note(format_args!("wsl.exe {}: {status:?}", options.join(" ")));
        printed
    }

    fn start(&self, start: Start) -> io::Result<()> {
        let started = programs::start(&start);
        self.note(format_args!("{start:?}: {started:?}"));
        started
    }

    fn run_once_at_sign_in(&self, command_line: &str) -> io::Result<()> {
        Ok(CURRENT_USER
            .create(RUN_ONCE_KEY)?
            .set_string("GPU Ready", command_line)?)
    }

    fn pause(&self, time: Duration) {
        thread::sleep(time);
    }

    fn ask(&self, dialog: &Dialog) -> Option<usize> {
        self.progress.take();
        let (heading, details) = (&dialog.heading, &dialog.details);
        self.note(format_args!("Shown: {heading} {details:?}"));
        let choice = dialogs::show(dialog);
        let label = choice.map_or("nothing", |index| &dialog.choices[index].label);
        self.note(format_args!("Chosen: {label}"));
        choice
    }

    fn announce(&self, activity: &str) {
        self.progress.replace(Some(Progress::show(activity)));
    }
}

fn folder(variable: &str) -> PathBuf {
    env::var_os(variable).unwrap_or_default().into()
}

fn wide(text: &str) -> Vec<u16> {
    text.encode_utf16().chain([0]).collect()
}
