use super::installation::Installation;
use super::{kernels, managers};
use crate::fuzz::{as_saved_on_windows, tree, write};
use crate::machine::process::Environment;

const FILES: &[&str] = &[
    ".conda/environments.txt",
    ".local/share/jupyter/kernels/mine/kernel.json",
    "venv/pyvenv.cfg",
];

/// However the files were saved, they say the same.
pub(crate) fn configuration(input: &[u8]) {
    let home = tree(FILES, input);
    write(
        &home
            .path()
            .join("venv/lib/python3.12/site-packages/module.py"),
        "",
    );
    let mut environment = Environment::default();
    environment.set("HOME", home.path());
    let read = || {
        let venv = Installation::expected(&home.path().join("venv/bin/python"), &environment);
        let kernels: Vec<_> = (kernels::find(&environment).into_iter())
            .map(|kernel| (kernel.name, kernel.interpreter, kernel.variables))
            .collect();
        (venv.listing, kernels, managers::prefixes(&environment))
    };
    let found = read();
    if let Some(saved) = as_saved_on_windows(input) {
        FILES
            .iter()
            .for_each(|file| write(&home.path().join(file), &saved));
        assert_eq!(read(), found);
    }
}
