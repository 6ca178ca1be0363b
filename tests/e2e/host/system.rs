//! A whole root folder for the real binary, entered through a private mount namespace.
//!
//! Its `/usr` is made of links to the host's, less any NVIDIA driver. `/etc`, `/dev`, `/sys` and
//! the loader's cache are the test's own, so the real loader searches as it would on that system.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::support::{Libraries, Machine, Outcome, succeed};

const APP: &str = env!("CARGO_BIN_EXE_gpu-ready");
pub const HELPER: &str = env!("CARGO_BIN_EXE_gpu-ready-root");
const HOST_USR: &str = "/host/usr";
const LEFT_OUT: [&str; 8] = [
    "local", "wsl", "modules", "libcu", "libnv", "nvidia", "docker", "wslinfo",
];

/// Takes the root, the scratch machine, the binary, and then the command.
const ENTER: &str = r#"set -e
root=$1
mount --rbind /usr "$root/host/usr"
for path in "$2" "$3" /proc /dev/null /dev/zero /dev/urandom; do
    mount --rbind "$path" "$root$path"
done
if [ -d /proc/driver ]; then mount -t tmpfs none "$root/proc/driver"; fi
shift 3
exec unshare --root="$root" --wd="$HOME" "$@"
"#;

pub struct System {
    pub machine: Machine,
    root: TempDir,
    /// Where the C library is, and where a driver package would go.
    pub library_folder: String,
}

impl System {
    /// Ubuntu, with no graphics card and no driver.
    pub fn new() -> Self {
        let maps = fs::read_to_string("/proc/self/maps").unwrap();
        let libc = maps
            .split_whitespace()
            .find(|word| word.ends_with("/libc.so.6"))
            .unwrap();
        let library_folder = Path::new(libc).parent().unwrap().display().to_string();
        let root = tempfile::Builder::new()
            .prefix("system-")
            .tempdir()
            .unwrap();
        let system = Self {
            machine: Machine::without_driver(),
            root,
            library_folder,
        };
        for folder in ["/usr", "/usr/bin", "/usr/lib", &system.library_folder] {
            system.mirror(folder);
        }
        for folder in ["bin", "sbin", "lib", "lib64"] {
            let target = fs::read_link(Path::new("/").join(folder));
            symlink(
                target.unwrap_or(Path::new("usr").join(folder)),
                system.path(folder),
            )
            .unwrap();
        }
        for folder in [
            HOST_USR,
            "/proc",
            "/tmp",
            system.machine.root().to_str().unwrap(),
        ] {
            fs::create_dir_all(system.path(folder)).unwrap();
        }
        for mount_point in [APP, "/dev/null", "/dev/zero", "/dev/urandom"] {
            system.write(mount_point, "");
        }
        symlink("/proc/self/fd", system.path("/dev/fd")).unwrap();
        let home = system.machine.home();
        system.write(
            "/etc/passwd",
            format!("user:x:0:0::{}:/bin/bash\n", home.display()),
        );
        system.write("/etc/group", "user:x:0:\n");
        system.write(
            "/etc/os-release",
            "PRETTY_NAME=\"Ubuntu 24.04 LTS\"\nID=ubuntu\n",
        );
        system.write("/etc/ld.so.conf", "include /etc/ld.so.conf.d/*.conf\n");
        system.write(
            "/etc/ld.so.conf.d/x86_64-linux-gnu.conf",
            &system.library_folder,
        );
        system
    }

    /// With the helper beside the app, and a `/usr/sbin` that a test can add to.
    pub fn with_helper(self) -> Self {
        succeed(Command::new("install").arg(HELPER).arg(self.path(HELPER)));
        self.mirror("/usr/sbin");
        self
    }

    /// Turns a link to the host's folder into a folder of links, which a test can add to.
    fn mirror(&self, folder: &str) {
        let own = self.path(folder);
        if own.is_symlink() {
            fs::remove_file(&own).unwrap();
        } else if own.exists() {
            return;
        }
        fs::create_dir(&own).unwrap();
        for entry in fs::read_dir(folder).unwrap().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if !LEFT_OUT.iter().any(|start| name.starts_with(start)) {
                let target = fs::read_link(entry.path());
                let target = target.unwrap_or(format!("/host{folder}/{name}").into());
                symlink(target, own.join(name)).unwrap();
            }
        }
    }

    /// Where a path of this system is, seen from outside it.
    pub fn path(&self, path: &str) -> PathBuf {
        self.root.path().join(path.trim_start_matches('/'))
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(path);
        // A link is replaced, so that nothing is ever written through one.
        fs::remove_file(&path).ok();
        self.machine.write(path, contents);
    }

    pub fn executable(&self, path: &str, contents: &str) {
        self.write(path, contents);
        fs::set_permissions(self.path(path), Permissions::from_mode(0o755)).unwrap();
    }

    pub fn script(&self, path: &str, body: &str) {
        self.executable(path, &format!("#!/bin/sh\n{body}\n"));
    }

    pub fn libraries(&self, folder: &str) -> Libraries {
        Libraries::at(self.path(folder))
    }

    /// The files of Ubuntu's `libnvidia-compute-535`, which has no GPU to talk to.
    pub fn install_linux_driver(&self) -> Libraries {
        let folder = self.libraries(&self.library_folder);
        folder.add("libcuda.so.1").add_unversioned_driver();
        let (soname, file) = (folder.path.join("libcuda.so.1"), "libcuda.so.535.183.01");
        fs::rename(&soname, folder.path.join(file)).unwrap();
        symlink(file, soname).unwrap();
        folder.set("gpus", 0);
        self.script(
            "/usr/bin/dpkg-query",
            "echo \"libnvidia-compute-535:amd64: $2\"",
        );
        self.update_loader_cache();
        folder
    }

    /// `-X` leaves every link as it is.
    pub fn update_loader_cache(&self) {
        self.enter(&["/sbin/ldconfig", "-X"]).expect_code(0);
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        self.enter(&[&[APP], arguments].concat())
    }

    pub fn check(&self, options: &[&str]) -> Outcome {
        self.run(&[&["check", "--json", "--env", "terminal"], options].concat())
    }

    pub fn terminal(&self, command: &str) -> Outcome {
        self.enter(&["/bin/bash", "-lic", command])
    }

    pub fn enter(&self, command: &[&str]) -> Outcome {
        let mut unshare = self.machine.launch("unshare");
        unshare.args(["--map-root-user", "--mount", "sh", "-c", ENTER, "sh"]);
        unshare
            .args([self.root.path(), self.machine.root()])
            .arg(APP)
            .args(command);
        let outcome = Outcome::from(unshare.output().unwrap());
        let is_refused = ["unshare:", "mount:"]
            .iter()
            .any(|tool| outcome.stderr.starts_with(tool));
        assert!(
            !is_refused,
            "these tests need unprivileged user namespaces: {outcome}"
        );
        outcome
    }
}
