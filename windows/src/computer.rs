//! Everything that is asked of Windows.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use crate::{Device, Dialog};

pub trait Computer {
    /// Windows' build number, such as 22631.
    fn build(&self) -> Option<u32>;
    /// Whether this program was started with "Run as administrator".
    fn is_elevated(&self) -> bool;
    /// Whether no other launcher is at work. If so, none will be until this program ends.
    fn claim_launch(&self) -> bool;
    /// The PCI devices that are present.
    fn devices(&self) -> Vec<Device>;
    /// The user's folder, which holds `.wslconfig`.
    fn profile(&self) -> PathBuf;
    fn own_path(&self) -> PathBuf;
    fn has_wslg(&self) -> bool;
    /// Whether the registry names any distribution of this user.
    fn has_distributions(&self) -> bool;

    /// Runs wsl.exe out of sight. Once `patience` is over it is ended, and the error is `TimedOut`.
    fn wsl(&self, arguments: &[&str], input: &[u8], patience: Duration) -> io::Result<Printed>;
    fn start(&self, start: Start) -> io::Result<()>;
    fn run_once_at_sign_in(&self, command_line: &str) -> io::Result<()>;
    fn pause(&self, time: Duration);

    /// Gives the index of the choice that was made, or `None` if the dialog was closed.
    fn ask(&self, dialog: &Dialog) -> Option<usize>;
    /// Shows what is going on, until the next announcement or dialog.
    fn announce(&self, activity: &str);
}

pub struct Printed {
    pub status: i32,
    pub output: Vec<u8>,
    pub errors: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Start {
    /// wslg.exe, with this command line.
    LinuxWindow(String),
    /// wsl.exe in a console of its own, with this command line.
    LinuxConsole(String),
    /// wsl.exe behind Windows' prompt for an administrator, with this command line. It is awaited.
    ElevatedWsl(&'static str),
    /// A web page, or a part of Windows' settings.
    Page(&'static str),
    RestartOfWindows,
}
