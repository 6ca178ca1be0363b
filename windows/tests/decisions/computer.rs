//! A Windows whose user gives prepared answers.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::path::PathBuf;
use std::time::Duration;
use std::{fs, io};

use gpu_ready_windows::{
    Action, Computer, Device, Dialog, Linux, Printed, Request, Start, Stop, run,
};
use tempfile::TempDir;

use crate::wsl::{Edition, Reply, Wsl};

pub const CANCEL: &str = "Cancel";
const TARBALL: &[u8] = b"the Linux app";

pub struct Windows {
    pub wsl: RefCell<Wsl>,
    pub build: u32,
    pub devices: Vec<Device>,
    pub is_elevated: bool,
    pub has_other_launcher: bool,
    /// A call that starts with these words never ends.
    pub hanging: Option<&'static str>,
    /// The status of each run of install.sh that the state of WSL does not explain.
    pub script_failures: RefCell<VecDeque<i32>>,
    pub shown: RefCell<Vec<Dialog>>,
    pub started: RefCell<Vec<Start>>,
    pub at_sign_in: RefCell<Option<String>>,
    answers: RefCell<VecDeque<&'static str>>,
    profile: TempDir,
}

impl Windows {
    pub fn with(distributions: &[&str]) -> Self {
        Self::of(Wsl::with(distributions))
    }

    pub fn of(wsl: Wsl) -> Self {
        let profile = TempDir::new().unwrap();
        fs::create_dir(profile.path().join("files")).unwrap();
        fs::write(profile.path().join("files/gpu-ready.tar.gz"), TARBALL).unwrap();
        Self {
            wsl: wsl.into(),
            build: 22631,
            devices: Vec::new(),
            is_elevated: false,
            has_other_launcher: false,
            hanging: None,
            script_failures: RefCell::default(),
            shown: RefCell::default(),
            started: RefCell::default(),
            at_sign_in: RefCell::default(),
            answers: RefCell::default(),
            profile,
        }
    }

    /// There must be one answer for each dialog: a choice's label, or [`CANCEL`].
    #[track_caller]
    pub fn run(&self, request: Request, answers: &[&'static str]) -> Result<(), Stop> {
        self.answers.replace(answers.iter().copied().collect());
        self.shown.take();
        let outcome = run(self, &request.arguments());
        assert!(self.answers.take().is_empty(), "{:#?}", self.shown);
        outcome
    }

    #[track_caller]
    pub fn double_click(&self, answers: &[&'static str]) -> Result<(), Stop> {
        let is_after_restart = false;
        self.run(Request::Launch { is_after_restart }, answers)
    }

    #[track_caller]
    pub fn act(&self, action: Action, answers: &[&'static str]) -> Result<(), Stop> {
        let linux = Linux::new("Ubuntu", "zoe", "/home/Zoë O'Neil/gpu-ready").unwrap();
        self.run(Request::Act(action, linux), answers)
    }

    pub fn config(&self) -> PathBuf {
        self.profile().join(".wslconfig")
    }

    pub fn changes(&self) -> Vec<String> {
        self.wsl.borrow().changes.clone()
    }

    /// The command line of each Linux window that was opened.
    pub fn windows(&self) -> Vec<String> {
        let command_line = |start: &Start| match start {
            Start::LinuxWindow(command_line) => Some(command_line.clone()),
            _ => None,
        };
        self.started
            .borrow()
            .iter()
            .filter_map(command_line)
            .collect()
    }

    #[track_caller]
    pub fn assert_said(&self, words: &str) {
        let said = format!("{:#?}", self.shown.borrow());
        assert!(said.contains(words), "{words:?} is not in {said}");
    }

    fn linux_status(&self, index: usize, command: &[String], input: &[u8]) -> i32 {
        let config = fs::read_to_string(self.config()).unwrap_or_default();
        let has_account = self.wsl.borrow().distributions[index].has_account;
        let Some(account) = command.get(4) else {
            return 0;
        };
        assert_eq!(input, TARBALL);
        if !has_account && account != "as-root" {
            24
        } else if config.contains("\nguiApplications=false") {
            21
        } else {
            self.script_failures.borrow_mut().pop_front().unwrap_or(0)
        }
    }
}

impl Computer for Windows {
    fn build(&self) -> Option<u32> {
        Some(self.build)
    }

    fn is_elevated(&self) -> bool {
        self.is_elevated
    }

    fn claim_launch(&self) -> bool {
        !self.has_other_launcher
    }

    fn devices(&self) -> Vec<Device> {
        self.devices.clone()
    }

    fn profile(&self) -> PathBuf {
        self.profile.path().to_owned()
    }

    fn own_path(&self) -> PathBuf {
        self.profile().join("Start GPU Ready.exe")
    }

    fn has_wslg(&self) -> bool {
        self.wsl.borrow().edition == Edition::Current
    }

    fn has_distributions(&self) -> bool {
        !self.wsl.borrow().distributions.is_empty()
    }

    fn wsl(&self, arguments: &[&str], input: &[u8], _: Duration) -> io::Result<Printed> {
        if self.hanging == Some(arguments[0]) {
            return Err(io::ErrorKind::TimedOut.into());
        }
        if let ["--export", _, file] = arguments {
            fs::write(file, "all or part of a backup")?;
        }
        let reply = self.wsl.borrow_mut().call(arguments, true);
        let (status, output) = match reply {
            Reply::Own(status, output) => (status, output),
            Reply::Linux(index, command) => (self.linux_status(index, &command, input), Vec::new()),
        };
        Ok(Printed {
            status,
            output,
            errors: Vec::new(),
        })
    }

    fn start(&self, start: Start) -> io::Result<()> {
        let mut wsl = self.wsl.borrow_mut();
        match &start {
            Start::LinuxConsole(line) => drop(wsl.call(&Vec::from_iter(line.split(' ')), false)),
            Start::ElevatedWsl(line) => {
                assert_eq!(*line, "--install --no-distribution");
                wsl.install(&[], true).unwrap();
            }
            Start::RestartOfWindows => wsl.restart_windows(),
            Start::LinuxWindow(_) | Start::Page(_) => {}
        }
        self.started.borrow_mut().push(start);
        Ok(())
    }

    fn run_once_at_sign_in(&self, command_line: &str) -> io::Result<()> {
        self.at_sign_in.replace(Some(command_line.to_owned()));
        Ok(())
    }

    fn pause(&self, _: Duration) {}

    fn ask(&self, dialog: &Dialog) -> Option<usize> {
        self.shown.borrow_mut().push(dialog.clone());
        let answer = self.answers.borrow_mut().pop_front();
        let answer = answer.unwrap_or_else(|| panic!("no answer for {dialog:#?}"));
        let index = dialog.choices.iter().position(|it| it.label == answer);
        assert!(index.is_some() || answer == CANCEL, "{answer}: {dialog:#?}");
        index
    }

    fn announce(&self, _: &str) {}
}

#[track_caller]
pub fn assert_fails(outcome: Result<(), Stop>, words: &str) {
    let is_named = matches!(&outcome, Err(Stop::Failed(reason)) if reason.contains(words));
    assert!(is_named, "{words:?} is not in {outcome:?}");
}
