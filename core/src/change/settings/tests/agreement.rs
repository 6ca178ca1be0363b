//! Every generated script against `Edit::edit`, in the real shells and Python.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::*;
use crate::base::quoting::quote;
use crate::change::settings::by_hand::line_for;
use crate::change::settings::generated::script_path;
use crate::change::settings::safety::objection;
use crate::change::settings::script::Language;
use crate::machine::process::Environment;
use crate::machine::shell::testing::{SHELLS, tool};
use crate::machine::system::scheduler::SCHEDULERS;
use crate::model::snapshot::{Limit, Resource};

const AWKWARD: &str = "it's \"$(touch injected)\" `touch injected` \\ *\n!! $HOME ~ é\\\n";
const PIECES: &[&str] = &[
    "/a",
    "/a",
    "/a*",
    "/A",
    "--a=1",
    "--a=1",
    "--b='x y'",
    "--c=\"x\\\" y\"",
    "--d=''",
    "-n",
    "=",
    "(",
    "!",
    "[a]",
    "'",
    "\"",
    "\\",
    "é",
    "--e='",
    "--f=\"",
    AWKWARD,
];
const GAPS: &[&str] = &[":", ":", " ", " ", ",", ",", "", "  ", "\n", "\t"];

/// A value, and a change that is likely to act on it.
fn case(name: String) -> impl Strategy<Value = (Option<String>, Edit)> {
    let parts = prop::collection::vec((select(GAPS), select(PIECES)), 0..5);
    let lists = select(&[List::Paths, List::Flags, List::Options][..]);
    let choices = (0..7, 0..8usize, select(PIECES), any::<[bool; 2]>());
    (prop::option::weighted(0.9, parts), lists, choices).prop_map(move |(parts, list, choices)| {
        let (kind, pick, other, [is_tidy, is_aimed]) = choices;
        let value = parts.map(|parts| match is_tidy {
            true => parts
                .iter()
                .map(|part| part.1)
                .collect::<Vec<_>>()
                .join(list.separator()),
            false => parts.iter().flat_map(|part| [part.0, part.1]).collect(),
        });
        let entries = list.split(value.as_deref().unwrap_or_default());
        let entry = entries
            .get(pick % (entries.len() + 1))
            .copied()
            .unwrap_or(other)
            .to_owned();
        let old = if is_aimed {
            value.clone()
        } else {
            Some(other.to_owned()).filter(|_| is_tidy)
        };
        let name = name.clone();
        let edit = match kind {
            0 => Edit::Set {
                name,
                value: entry,
                replaces: old,
            },
            1 => Edit::Unset { name, value: old },
            2 | 3 => Edit::Drop { name, list, entry },
            4 | 5 => Edit::Add { name, list, entry },
            _ => Edit::Replace {
                name,
                list,
                entry,
                with: other.into(),
            },
        };
        (value, edit)
    })
}

/// The environment before, and the changes. fish keeps a name that ends in PATH as a list.
fn cases(scratch: &Scratch) -> (Environment, Vec<Edit>) {
    let mut runner = TestRunner::deterministic();
    let mut environment = scratch.user.base.clone();
    let mut edits = Vec::new();
    for index in 0..700 {
        let name = format!("CASE_{index}{}", if index % 4 == 0 { "_PATH" } else { "" });
        let (value, edit) = case(name.clone()).new_tree(&mut runner).unwrap().current();
        if objection(&edit, None).is_none() {
            value
                .into_iter()
                .for_each(|value| environment.set(&name, value));
            edits.push(edit);
        }
    }

    (environment, edits)
}

fn assert_agrees(before: &Environment, edits: &[Edit], listing: &str, reader: &str) {
    for edit in edits {
        let name = edit.variable().unwrap();
        let found = listing
            .split('\0')
            .find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
        let expected = edit.applied_to(before.get(name));
        assert_eq!(
            found,
            expected.as_deref(),
            "{reader}: {edit:?} of {:?}",
            before.get(name)
        );
    }
}

fn script(scratch: &Scratch, language: Language) -> String {
    quote(
        script_path(&scratch.user.folders, &Scope::Terminals, language)
            .to_str()
            .unwrap(),
    )
}

/// Each reads the script twice, as strictly as it can, and then runs `command`.
fn readers(scratch: &Scratch, command: &str) -> Vec<(&'static str, Vec<String>)> {
    let (posix, fish) = (
        script(scratch, Language::Posix),
        script(scratch, Language::Fish),
    );
    let posix = |options: &str| {
        vec![
            "-c".into(),
            format!("{options}; . {posix}; . {posix}; {command}"),
        ]
    };
    vec![
        ("dash", posix("set -eu")),
        ("bash", posix("set -eu; shopt -s extglob failglob; IFS=a")),
        ("bash", posix("set -aeu -o posix")),
        (
            "zsh",
            posix("set -eu; setopt extendedglob warncreateglobal rcexpandparam"),
        ),
        (
            "fish",
            vec![
                "-lc".into(),
                format!("source {fish}; source {fish}; {command}"),
            ],
        ),
    ]
}

fn read_with(scratch: &Scratch, shell: &str, arguments: &[String]) -> String {
    let finished = scratch.start(
        shell,
        &arguments.iter().map(String::as_str).collect::<Vec<_>>(),
    );
    assert_eq!(
        (finished.succeeded(), finished.stderr_text().as_str()),
        (true, ""),
        "{shell}"
    );
    finished.stdout_text()
}

#[test]
fn every_shell_edits_as_a_trial_does() {
    let (_, edits) = cases(&Scratch::new("bash"));
    assert!(edits.len() > 500);
    for edits in edits.chunks(100) {
        let mut scratch = Scratch::new("bash");
        let (mut before, _) = cases(&scratch);
        before.variables.retain(|name, _| {
            let name = name.to_str().unwrap();
            !name.starts_with("CASE_") || edits.iter().any(|edit| edit.setting() == name)
        });
        scratch.fix(&Scope::Terminals, edits);
        scratch.user.base = before.clone();
        for (shell, arguments) in readers(&scratch, "env -0") {
            let listing = read_with(&scratch, shell, &arguments);
            assert_agrees(&before, edits, &listing, shell);
            assert!(!listing.contains("_gpu_ready_"), "{shell}");
        }
        assert!(!scratch.path("injected").exists());
    }
}

#[test]
fn python_edits_as_a_trial_does() {
    let mut scratch = Scratch::new("bash");
    let (before, mut edits) = cases(&scratch);
    let scope = scratch.venv("venv");
    // The re-execution edits everything a second time.
    edits.push(add("LD_LIBRARY_PATH", List::Paths, "/usr/lib"));
    scratch.fix(&scope, &edits);
    scratch.user.base = before.clone();
    let list = "import os; os.execv('/usr/bin/env', ['env', '-0'])";
    let listing = scratch.run(&scratch.text_path("venv/bin/python"), &["-c", list]);
    assert_agrees(&before, &edits, &listing, "python");
}

#[test]
fn a_variable_that_is_not_exported_counts_as_unset_and_a_read_only_one_is_left() {
    let scratch = Scratch::new("bash");
    let edits = [
        add("LOCAL", List::Flags, "--a"),
        unset("FIXED", "1"),
        set("LAST", "1", None),
    ];
    scratch.fix(&Scope::Terminals, &edits);
    for shell in ["dash", "bash", "zsh"] {
        let command = format!(
            "set -eu; LOCAL=--unseen; export FIXED=1; readonly FIXED; . {}; printenv LOCAL FIXED LAST",
            script(&scratch, Language::Posix)
        );
        assert_eq!(
            scratch.run(shell, &["-c", &command]),
            "--a\n1\n1",
            "{shell}"
        );
    }
}

#[test]
fn every_limit_changes_in_every_shell_and_in_python_only_while_it_has_the_bad_value() {
    let mut scratch = Scratch::new("bash");
    let scope = scratch.venv("venv");
    let mut edits = Vec::new();
    for (resource, limit) in &mut scratch.user.base.limits {
        let roomy = match resource {
            Resource::OpenFiles => 1024,
            Resource::Stack => 8 << 20,
            _ => 64 << 30,
        };
        let soft = limit.hard.unwrap_or(u64::MAX).min(roomy) / 8 * 8;
        let from = Limit {
            soft: Some(soft / 2),
            ..*limit
        };
        edits.push(Edit::Limit {
            resource: *resource,
            from,
            to: Limit {
                soft: Some(soft),
                ..from
            },
        });
        *limit = from;
    }
    scratch.fix(&Scope::Terminals, &edits);
    scratch.fix(&scope, &edits);
    let show = "import resource as r; print([r.getrlimit(kind) for kind in range(10)])";
    let bad = scratch.user.base.clone();
    for open_files in [bad.limits[&Resource::OpenFiles].soft, Some(100)] {
        let mut start = bad.clone();
        start.limits.get_mut(&Resource::OpenFiles).unwrap().soft = open_files;
        scratch.user.base = start.clone();
        edits.iter().for_each(|edit| scratch.user.base.apply(edit));
        let expected = scratch.run("python3", &["-c", show]);
        scratch.user.base = start;
        for (shell, arguments) in readers(&scratch, &format!("python3 -c '{show}'")) {
            assert_eq!(
                read_with(&scratch, shell, &arguments).trim(),
                expected,
                "{shell}"
            );
        }
        assert_eq!(
            scratch.run(&scratch.text_path("venv/bin/python"), &["-c", show]),
            expected
        );
    }
}

#[test]
fn a_lowered_hard_limit_is_raised_where_permitted_and_left_in_silence_elsewhere() {
    for shell in SHELLS {
        let scratch = Scratch::new(shell);
        let lower = "ulimit -S -n 200; ulimit -H -n 200";
        let raise = format!("{lower}; ulimit -H -n 400; ulimit -S -n 400; sh -c 'ulimit -n'");
        let is_permitted = scratch.run(shell, &["-c", &raise]) == "400";
        scratch.write(scratch.startup_file(), lower);
        let [from, to] = [200, 400].map(|count| Limit {
            soft: Some(count),
            hard: Some(count),
        });
        let edits = [Edit::Limit {
            resource: Resource::OpenFiles,
            from,
            to,
        }];
        scratch.fix(&Scope::Terminals, &edits);
        assert_eq!(
            scratch.arrives(&Scope::Terminals, &edits),
            is_permitted,
            "{shell}"
        );
        assert!(
            !scratch
                .start(shell, &["-ic", "true"])
                .stderr_text()
                .contains("limit"),
            "{shell}"
        );
    }
}

#[test]
fn quotes_spaces_substitutions_and_newlines_arrive_unchanged_in_every_shell() {
    for shell in ["bash", "zsh", "fish", "dash"] {
        let scratch = Scratch::named(shell, "it's my $HOME é");
        scratch.fix(&Scope::Terminals, &[set("VALUE", AWKWARD, None)]);
        assert_eq!(scratch.terminal().get("VALUE"), Some(AWKWARD), "{shell}");
        assert!(!scratch.path("injected").exists());
    }
}

#[test]
fn the_line_to_copy_does_what_the_fix_would() {
    for shell in SHELLS {
        let mut scratch = Scratch::new(shell);
        let with = "--b='$(x) & y'".to_owned();
        let edits = [
            set("NEW", AWKWARD, None),
            unset("OLD", "1"),
            drop_entry("ONE_PATH", List::Paths, "/b*"),
            add("TWO_PATH", List::Paths, "/usr/lib"),
            add("FLAGS", List::Flags, "--c=''"),
            add("OPTIONS", List::Options, "a:b"),
            Edit::Replace {
                name: "FLAGS".into(),
                list: List::Flags,
                entry: "--a".into(),
                with,
            },
        ];
        for (name, value) in [
            ("OLD", "1"),
            ("ONE_PATH", "/b*:/b*:/b*:/b*:/bb"),
            ("FLAGS", "--a --a=1"),
        ] {
            scratch.user.base.set(name, value);
        }
        let lines = line_for(&scratch.user, &edits).unwrap();
        assert_eq!(
            line_for(
                &scratch.user,
                &[Edit::Preload {
                    paths: vec!["/bin/sh".into()]
                }]
            ),
            None
        );
        let links = line_for(&scratch.user, &[link("libx.so", "/bin/sh")]).unwrap();
        scratch.write(scratch.startup_file(), format!("{lines}\n{links}\n"));
        let (terminal, mut expected) = (scratch.terminal(), scratch.user.base.clone());
        edits.iter().for_each(|edit| expected.apply(edit));
        for name in edits.iter().map(Edit::setting) {
            assert_eq!(terminal.get(&name), expected.get(&name), "{shell}: {name}");
        }
        assert!(
            Path::new(terminal.get("LD_LIBRARY_PATH").unwrap())
                .join("libx.so")
                .exists()
        );
    }
}

#[test]
fn the_line_to_copy_works_in_shells_that_take_a_whole_value() {
    for shell in ["dash", "elvish", "tcsh"] {
        let mut scratch = Scratch::new("bash");
        scratch.user.shell = tool(shell);
        scratch.user.base.set("OLD", "1");
        scratch.user.base.set("XLA_FLAGS", "--a --b");
        let value = "it's $(x) & !y \"z\" \\";
        let mut edits = vec![set("NEW", value, None), unset("OLD", "1")];
        // The list is read from a terminal, and GPU Ready cannot start one of elvish.
        if shell != "elvish" {
            edits.extend([
                drop_entry("XLA_FLAGS", List::Flags, "--a"),
                link("libx.so", "/bin/sh"),
            ]);
        }
        let script = scratch.write(
            "lines",
            line_for(&scratch.user, &edits).unwrap() + "\nenv -0\n",
        );
        let listing = scratch.run(shell, &[script.to_str().unwrap()]);
        edits.retain(|edit| edit.variable().is_some());
        assert_agrees(&scratch.user.base, &edits, &listing, shell);
        assert_eq!(listing.contains("/links-"), shell != "elvish", "{shell}");
    }
}

#[test]
fn a_mask_from_a_scheduler_or_a_caller_outlasts_the_fix_in_every_shell() {
    const MASK: &str = "CUDA_VISIBLE_DEVICES";
    let mut scratch = Scratch::new("bash");
    scratch.fix(&Scope::Terminals, &[unset(MASK, "1")]);
    let clean = scratch.user.base.clone();
    let mut cases = vec![
        (None, None, "-i", ""),
        (Some("1"), None, "-i", ""),
        (Some("2"), None, "-i", "2"),
        (None, None, "-l", ""),
        (Some("1"), None, "-l", "1"),
        (Some("2"), None, "-l", "2"),
    ];
    cases.extend(
        SCHEDULERS
            .iter()
            .map(|(job, _)| (Some("1"), Some(*job), "-i", "1")),
    );
    for (given, job, option, expected) in cases {
        scratch.user.base = clean.clone();
        given
            .into_iter()
            .for_each(|mask| scratch.user.base.set(MASK, mask));
        job.into_iter()
            .for_each(|name| scratch.user.base.set(name, "7"));
        for (shell, language) in [
            ("dash", Language::Posix),
            ("bash", Language::Posix),
            ("zsh", Language::Posix),
            ("fish", Language::Fish),
        ] {
            let read = if language == Language::Fish {
                "source"
            } else {
                "."
            };
            // As a start-up file with the bad line does, and then ours.
            let command = format!(
                "export {MASK}=1; {read} {}; printenv {MASK}",
                script(&scratch, language)
            );
            let shown = scratch
                .start(shell, &[option, "-c", &command])
                .stdout_text();
            assert_eq!(
                shown.trim(),
                expected,
                "{shell} {option} with {given:?} and {job:?}"
            );
        }
    }
}
