use std::ffi::OsStr;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

/// A shell that runs a script only if GPU Ready dies before dropping this, as after `kill -9`.
pub(super) struct Watchdog(Option<Child>);

impl Watchdog {
    pub fn start(script: &str, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        // Nothing is written to the pipe: the kernel closes it when GPU Ready ends.
        let shell = Command::new("/bin/sh")
            .args(["-c", &format!("read -r _; {script}"), "gpu-ready-watchdog"])
            .args(arguments)
            .env_clear()
            .env("PATH", "/usr/bin:/bin:/run/current-system/sw/bin")
            .current_dir("/")
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn();
        Self(
            shell
                .inspect_err(|error| tracing::debug!(%error, "no watchdog was started"))
                .ok(),
        )
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        if let Some(shell) = &mut self.0 {
            shell.kill().and_then(|()| shell.wait()).ok();
        }
    }
}
