//! Finding the line that introduced a bad value, in real shells.

use crate::machine::process::Cancel;
use crate::machine::shell::origins_for;
use crate::machine::shell::testing::{SHELLS, Scratch};
use crate::model::snapshot::{Change, Limit, List, Resource};

fn drop_entry(entry: &str) -> Change {
    Change::Drop {
        name: "LD_LIBRARY_PATH".into(),
        list: List::Paths,
        entry: entry.into(),
    }
}

fn unset(name: &str, value: Option<&str>) -> Change {
    Change::Unset {
        name: name.into(),
        value: value.map(Into::into),
    }
}

/// Each as `file:line`, from the home.
fn origins(scratch: &Scratch, changes: &[Change]) -> Vec<String> {
    let home = scratch.text_path("");
    let found = origins_for(&scratch.user, changes, &Cancel::default());
    found
        .iter()
        .map(|origin| format!("{}:{}", origin.file.replace(&home, ""), origin.line))
        .collect()
}

#[test]
fn the_line_that_brought_the_entry_is_named_and_not_a_later_one() {
    for shell in SHELLS {
        let scratch = Scratch::named(shell, "my home");
        scratch.write(
            "tools/set up",
            "\n# export LD_LIBRARY_PATH=/bad/lib\nexport LD_LIBRARY_PATH=\"/bad/lib:$LD_LIBRARY_PATH\"\n",
        );
        scratch.write(
            scratch.startup_file(),
            "export LD_LIBRARY_PATH=/first\nexport JAX_PLATFORMS=cuda\nsource ~/tools/set\\ up\n\
             export LD_LIBRARY_PATH=\"/last:$LD_LIBRARY_PATH\"\nexport JAX_PLATFORMS=cpu\n\
             ulimit -S -n 300\nulimit -S -n >/dev/null\nexport CUDA_VISIBLE_DEVICES=\n",
        );
        let limit = Limit {
            soft: Some(300),
            hard: None,
        };
        let changes = [
            drop_entry("/bad/lib"),
            unset("JAX_PLATFORMS", Some("cpu")),
            Change::Limit {
                resource: Resource::OpenFiles,
                from: limit,
                to: Limit::default(),
            },
            unset("CUDA_VISIBLE_DEVICES", Some("")),
            unset("JAX_PLATFORMS", None),
            drop_entry("/never/there"),
            unset("$(touch injected)", None),
        ];
        let before = scratch.tree();
        let file = scratch.startup_file();
        let expected = [
            "tools/set up:3".into(),
            format!("{file}:5"),
            format!("{file}:6"),
            format!("{file}:8"),
        ];
        assert_eq!(origins(&scratch, &changes), expected, "{shell}");
        assert_eq!(scratch.tree(), before);
    }
}

#[test]
fn a_helper_function_gives_way_to_the_line_that_calls_it() {
    for shell in SHELLS {
        let scratch = Scratch::new(shell);
        let helper = match shell {
            "fish" => "function add\n set -gx LD_LIBRARY_PATH $argv $LD_LIBRARY_PATH\nend\n",
            _ => "add() {\n export LD_LIBRARY_PATH=$1:$LD_LIBRARY_PATH\n}\n",
        };
        scratch.write(
            scratch.startup_file(),
            format!("{helper}add /bad/lib\nadd /good/lib\n"),
        );
        let expected = [format!("{}:4", scratch.startup_file())];
        assert_eq!(
            origins(&scratch, &[drop_entry("/bad/lib")]),
            expected,
            "{shell}"
        );
    }
}

/// As root, bash also ignores a `PS4` that it inherits.
#[test]
fn subshells_silenced_files_and_continued_lines_do_not_mislead_bash() {
    let scratch = Scratch::new("bash");
    scratch.write("quiet", "\nexport XLA_FLAGS=\"--a=1 \\\n  --bad=1\"\n");
    scratch.write(
        ".bashrc",
        ". ~/quiet 2>/dev/null\n(unset XLA_FLAGS; true)\ntrue\n",
    );
    let flag = Change::Drop {
        name: "XLA_FLAGS".into(),
        list: List::Flags,
        entry: "--bad=1".into(),
    };
    let found = origins(&scratch, &[flag]);
    assert!(found == ["quiet:2"] || found == ["quiet:3"], "{found:?}");
}

#[test]
fn a_value_that_the_session_already_took_from_the_profile_is_traced_there() {
    let mut scratch = Scratch::new("bash");
    scratch.user.base.set("JAX_PLATFORMS", "cpu");
    scratch.write(".profile", "true\nexport JAX_PLATFORMS=cpu\n");
    assert_eq!(
        origins(&scratch, &[unset("JAX_PLATFORMS", Some("cpu"))]),
        [".profile:2"]
    );
}

#[test]
fn files_that_no_shell_runs_are_searched() {
    let mut scratch = Scratch::new("bash");
    scratch.user.base.set("JAX_PLATFORMS", "cpu");
    scratch.write(
        ".config/environment.d/gpu.conf",
        "#JAX_PLATFORMS=cpu\r\nJAX_PLATFORMS=cpu\r\n",
    );
    scratch.write(
        "env/conda-meta/state",
        "{\"env_vars\": {\n\"CUDA_VISIBLE_DEVICES\": \"-1\"}}",
    );
    scratch.write(
        "activate",
        "export CONDA_PREFIX=~/env\nexport CUDA_VISIBLE_DEVICES=-1\n",
    );
    scratch.write(".bashrc", "eval \"$(cat ~/activate)\"\n");
    let changes = [
        unset("JAX_PLATFORMS", Some("cpu")),
        unset("CUDA_VISIBLE_DEVICES", Some("-1")),
    ];
    let expected = [".config/environment.d/gpu.conf:2", "env/conda-meta/state:2"];
    assert_eq!(origins(&scratch, &changes), expected);
}

#[test]
fn a_universal_variable_of_fish_is_found() {
    let scratch = Scratch::new("fish");
    scratch.run("fish", &["-c", "set -Ux CUDA_VISIBLE_DEVICES -1"]);
    let found = origins(&scratch, &[unset("CUDA_VISIBLE_DEVICES", Some("-1"))]);
    assert!(
        found[0].starts_with(".config/fish/fish_variables:"),
        "{found:?}"
    );
}

#[test]
fn a_line_that_exports_what_a_command_prints_is_named() {
    for shell in ["bash", "zsh"] {
        let scratch = Scratch::new(shell);
        scratch.write("printed", "true\ntrue\nexport JAX_PLATFORMS=cpu\n");
        scratch.write("dotenv", "CUDA_VISIBLE_DEVICES=9\n");
        let file = scratch.startup_file();
        scratch.write(
            file,
            "eval \"$(cat ~/printed)\"\nexport $(cat ~/dotenv)\ntrue\n",
        );
        let changes = [
            unset("JAX_PLATFORMS", Some("cpu")),
            unset("CUDA_VISIBLE_DEVICES", None),
        ];
        assert_eq!(
            origins(&scratch, &changes),
            [format!("{file}:1"), format!("{file}:2")]
        );
    }
}
