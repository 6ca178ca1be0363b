//! The scratch home, and the ways to run something in it.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, OpenOptions};
use std::io::Write;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;
use walkdir::WalkDir;

use super::{Libraries, Outcome, succeed};

/// From linux/capability.h.
const CAP_SYS_RESOURCE: libc::c_ulong = 24;
const NOBODY: u32 = 65534;
pub(super) const SYSTEM_PATH: &str = "/usr/bin:/bin";
const BASHRC: &str = "case $- in *i*) ;; *) return ;; esac\nHISTFILESIZE=10000\n";

/// Caches and the app's own folders, which a fingerprint leaves out.
const NOT_THE_USERS: &[&str] = &[
    ".cache",
    ".config/gpu-ready",
    ".local/share/gpu-ready",
    ".local/state/gpu-ready",
];

pub struct Machine {
    root: TempDir,
    /// The environment that packages go into, if not the usual one.
    pub(super) other_venv: Option<PathBuf>,
    /// All that a launched program inherits.
    pub variables: BTreeMap<String, OsString>,
    /// The build of GPU Ready that `app`, `run` and `check` start.
    pub binary: PathBuf,
    /// Whom programs are started as, if not the one who runs the tests.
    user: Option<u32>,
}

impl Machine {
    /// One healthy GPU, and no Python environment but the system's.
    pub fn new() -> Self {
        Self::with_home("home")
    }

    /// The same, with the home folder's name chosen.
    pub fn with_home(name: &str) -> Self {
        let mut machine = Self::bare(name);
        let driver = machine.driver();
        driver
            .add("libcuda.so.1")
            .add_unversioned_driver()
            .add("libnvidia-ml.so.1");
        // As in NVIDIA's containers, since a test cannot add to the loader's cache.
        machine.set_variable("LD_LIBRARY_PATH", driver.path);
        machine
    }

    pub fn without_driver() -> Self {
        Self::bare("home")
    }

    fn bare(home: &str) -> Self {
        super::own_apps::hide();
        let root = tempfile::Builder::new()
            .prefix("machine-")
            .tempdir()
            .unwrap();
        let mut machine = Self {
            root,
            other_venv: None,
            variables: BTreeMap::new(),
            binary: env!("CARGO_BIN_EXE_gpu-ready").into(),
            user: None,
        };
        machine.set_variable("HOME", machine.root().join(home));
        machine.set_variable("USER", "user");
        machine.set_variable("SHELL", "/bin/bash");
        machine.set_variable("PATH", SYSTEM_PATH);
        // The first line hides whatever the host's /etc/profile adds.
        machine.write(
            ".profile",
            format!("PATH={SYSTEM_PATH}\n. \"$HOME/.bashrc\"\n"),
        );
        machine.write(".bashrc", BASHRC);
        machine.write(".bash_history", "ls\n".repeat(5000));
        machine
    }

    /// Leaves no Python on `PATH`, at launch or in a terminal.
    pub fn hide_python(&mut self) {
        let folder = self.root().join("bin");
        fs::create_dir(&folder).unwrap();
        for program in fs::read_dir("/usr/bin").unwrap().flatten() {
            if !program.file_name().to_string_lossy().starts_with("python") {
                symlink(program.path(), folder.join(program.file_name())).unwrap();
            }
        }
        self.write(
            ".profile",
            format!("PATH='{}'\n. \"$HOME/.bashrc\"\n", folder.display()),
        );
        self.set_variable("PATH", folder);
    }

    /// Where root runs the tests, hands everything so far to a user with no rights of root's.
    pub fn leave_root(&mut self) {
        if self.root().metadata().unwrap().uid() == 0 {
            self.user = Some(NOBODY);
            succeed(
                Command::new("chown")
                    .args(["-R", &format!("{NOBODY}:{NOBODY}")])
                    .arg(self.root()),
            );
        }
    }

    pub fn set_variable(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.insert(name.to_owned(), value.into());
    }

    /// Holds the home folder, and room for files outside it.
    pub fn root(&self) -> &Path {
        self.root.path()
    }

    pub fn home(&self) -> PathBuf {
        PathBuf::from(&self.variables["HOME"])
    }

    /// The system's driver and NVML, outside the home folder.
    pub fn driver(&self) -> Libraries {
        Libraries::at(self.root().join("driver"))
    }

    /// A folder in the home, for fake libraries.
    pub fn libraries(&self, folder: &str) -> Libraries {
        Libraries::at(self.home().join(folder))
    }

    /// A relative path starts at the home folder.
    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.home().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    /// The same, for a file that can be run.
    pub fn executable(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.write(path, contents);
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    pub fn bashrc(&self, line: &str) {
        append_line(&self.home().join(".bashrc"), line);
    }

    /// Puts a folder first on a terminal's loader path, as install guides tell people to.
    pub fn library_path(&self, libraries: &Libraries) {
        let folder = libraries.path.display();
        self.bashrc(&format!(
            "export LD_LIBRARY_PATH='{folder}'${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}"
        ));
    }

    /// Builds the user's own C program as ~/bin/NAME, linked to these library files by soname.
    pub fn program(&self, name: &str, code: &str, libraries: &[PathBuf]) -> PathBuf {
        let source = self.write(self.root().join(format!("{name}.c")), code);
        let program = self.write(format!("bin/{name}"), "");
        succeed(
            Command::new("cc")
                .arg(source)
                .arg("-o")
                .arg(&program)
                .args(libraries)
                .arg("-ldl"),
        );
        program
    }

    /// Starts a program as a desktop launcher would: no start-up file is read.
    pub fn launch(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(&self.variables)
            .current_dir(self.home())
            .stdin(Stdio::null());
        if let Some(user) = self.user {
            command.uid(user).gid(user);
        }
        // SAFETY: both are plain system calls.
        unsafe {
            command.pre_exec(|| {
                // Keeps an interactive shell off the terminal that runs the tests.
                libc::setsid();
                // Root could otherwise raise a hard limit, which a user cannot.
                libc::prctl(libc::PR_CAPBSET_DROP, CAP_SYS_RESOURCE);
                Ok(())
            })
        };
        command
    }

    pub fn app(&self) -> Command {
        self.launch(&self.binary)
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        self.app().args(arguments).output().unwrap().into()
    }

    /// Runs `check --json --env terminal`, with more options.
    pub fn check(&self, options: &[&str]) -> Outcome {
        self.run(&[&["check", "--json", "--env", "terminal"], options].concat())
    }

    /// Runs a command as if typed into a new terminal.
    pub fn terminal(&self, command: &str) -> Outcome {
        self.launch("/bin/bash")
            .args(["-lic", command])
            .output()
            .unwrap()
            .into()
    }

    /// The mode and bytes of each of the user's files, and the target of each link.
    pub fn fingerprint(&self) -> Fingerprint {
        let home = self.home();
        let is_the_users = |entry: &walkdir::DirEntry| {
            entry.file_name() != "__pycache__"
                && !NOT_THE_USERS
                    .iter()
                    .any(|folder| entry.path() == home.join(folder))
        };
        let entries = WalkDir::new(&home)
            .into_iter()
            .filter_entry(is_the_users)
            .map(Result::unwrap);
        let file = |entry: walkdir::DirEntry| {
            let contents = match fs::read_link(entry.path()) {
                Ok(target) => target.into_os_string().into_vec(),
                Err(_) => fs::read(entry.path()).unwrap(),
            };
            let name = entry.path().strip_prefix(&home).unwrap().to_owned();
            (
                name,
                (entry.path().symlink_metadata().unwrap().mode(), contents),
            )
        };
        Fingerprint(
            entries
                .filter(|entry| !entry.file_type().is_dir())
                .map(file)
                .collect(),
        )
    }

    /// The user's files that were added, removed or changed since a fingerprint.
    pub fn changed_since(&self, before: &Fingerprint) -> Vec<String> {
        let (before, now) = (&before.0, self.fingerprint().0);
        let added = now.keys().filter(|name| !before.contains_key(*name));
        let altered = before
            .keys()
            .filter(|name| before.get(*name) != now.get(*name));
        altered
            .chain(added)
            .map(|name| name.display().to_string())
            .collect()
    }

    /// The command line of each live process that has this machine in its variables or memory.
    pub fn leftover_children(&self) -> Vec<String> {
        let root = self.root().to_str().unwrap();
        let read = |path: PathBuf| {
            String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
        };
        (fs::read_dir("/proc")
            .unwrap()
            .flatten()
            .map(|entry| entry.path()))
        .filter(|process| {
            ["environ", "maps"]
                .iter()
                .any(|part| read(process.join(part)).contains(root))
        })
        .map(|process| read(process.join("cmdline")).replace('\0', " "))
        .collect()
    }
}

pub struct Fingerprint(BTreeMap<PathBuf, (u32, Vec<u8>)>);

pub(super) fn append_line(path: &Path, line: &str) {
    let mut file = OpenOptions::new()
        .create(true)
        .append(true)
        .open(path)
        .unwrap();
    writeln!(file, "{line}").unwrap();
}
