//! A pseudo-terminal, for a child that behaves as it does for a person only when it has one.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::ptr;

use procfs::process::{Process, all_processes};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{OFlags, fcntl_setfl};
use rustix::io::{FdFlags, fcntl_setfd};

const SIZE: libc::winsize = libc::winsize {
    ws_row: 24,
    ws_col: 80,
    ws_xpixel: 0,
    ws_ypixel: 0,
};
const POLL_INTERVAL: Timespec = Timespec {
    tv_sec: 0,
    tv_nsec: 5_000_000,
};
const CONTROL_D: u8 = 4;

pub(crate) struct Pty {
    /// The end that a terminal's window has.
    window: File,
    /// The end that the child has.
    pub(super) device: OwnedFd,
}

/// How the program on a terminal has asked to be given its keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum InputMode {
    /// By the line, or one key for an answer.
    Plain,
    /// As at a shell's prompt.
    LineEditor,
    /// Even Ctrl-C is passed on, as ssh and tmux have it.
    Raw,
}

impl Pty {
    pub fn open() -> io::Result<Self> {
        let (mut window, mut device) = (-1, -1);
        // SAFETY: the pointers are valid or null, and on success both descriptors are new.
        let (window, device) = unsafe {
            if libc::openpty(
                &mut window,
                &mut device,
                ptr::null_mut(),
                ptr::null(),
                &SIZE,
            ) != 0
            {
                return Err(io::Error::last_os_error());
            }
            (File::from_raw_fd(window), OwnedFd::from_raw_fd(device))
        };
        fcntl_setfd(&window, FdFlags::CLOEXEC)?;
        fcntl_setfd(&device, FdFlags::CLOEXEC)?;
        fcntl_setfl(&window, OFlags::NONBLOCK)?;
        Ok(Self { window, device })
    }

    /// Waits a moment for output, and tells whether there was any. Unread, it would block the child.
    pub fn discard_output(&self) -> bool {
        let mut polled = [PollFd::new(&self.window, PollFlags::IN)];
        poll(&mut polled, Some(&POLL_INTERVAL)).is_ok()
            && (&self.window)
                .read(&mut [0; 1 << 12])
                .is_ok_and(|length| length > 0)
    }

    pub fn end_input(&self) {
        if let Err(error) = (&self.window).write_all(&[CONTROL_D]) {
            tracing::debug!(%error, "the terminal takes no input");
        }
    }

    pub fn input_mode(&self) -> InputMode {
        let mut settings = MaybeUninit::uninit();
        // SAFETY: the descriptor is open, and on success `tcgetattr` has filled the settings.
        let settings: libc::termios = unsafe {
            if libc::tcgetattr(self.device.as_raw_fd(), settings.as_mut_ptr()) != 0 {
                return InputMode::Plain;
            }
            settings.assume_init()
        };
        // readline and fish turn off ICRNL, and zsh adds INLCR, to tell Enter from Ctrl-J.
        let has_usual_enter = settings.c_iflag & (libc::ICRNL | libc::INLCR) == libc::ICRNL;
        if settings.c_lflag & libc::ISIG == 0 {
            InputMode::Raw
        } else if settings.c_lflag & libc::ICANON != 0 || has_usual_enter {
            InputMode::Plain
        } else {
            InputMode::LineEditor
        }
    }

    /// The processes that have it as their standard input, the oldest first.
    pub fn readers(&self) -> Vec<Process> {
        let Ok(name) = fs::read_link(format!("/proc/self/fd/{}", self.device.as_raw_fd())) else {
            return Vec::new();
        };
        let reads_it = |process: &Process| {
            fs::read_link(format!("/proc/{}/fd/0", process.pid)).is_ok_and(|input| input == name)
        };
        let all = all_processes().into_iter().flatten().flatten();
        let mut readers: Vec<Process> = all.filter(reads_it).collect();
        readers.sort_by_cached_key(|it| (it.stat().map(|stat| stat.starttime).ok(), it.pid));
        readers
    }
}
