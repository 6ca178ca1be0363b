//! Every command, flag and listed value of the released version is still accepted.

use crate::support::Machine;

/// `--help` leaves these out, but saved notebook cells and package builds call them.
const HIDDEN_COMMANDS: [&str; 2] = ["notebook", "manual"];

/// The lines under a heading such as "Options:".
fn section<'a>(help: &'a str, heading: &str) -> impl Iterator<Item = &'a str> {
    help.lines()
        .skip_while(move |line| *line != heading)
        .skip(1)
        .take_while(|line| !line.is_empty())
        .map(str::trim)
}

fn possible_values(line: &str) -> Option<Vec<&str>> {
    let (_, rest) = line.split_once("[possible values: ")?;
    Some(rest.split_once(']')?.0.split(", ").collect())
}

/// Each way to write the flag of a line such as `-o, --output <FILE>  The file to write`.
fn spellings(line: &str) -> Vec<String> {
    let words: Vec<&str> = line.split("  ").next().unwrap().split([' ', ',']).collect();
    let flags = words.iter().filter(|word| word.starts_with('-'));
    if !words.iter().any(|word| word.starts_with('<')) {
        return flags.map(|flag| flag.to_string()).collect();
    }
    // "1" passes for a number, a word and a path.
    let values = possible_values(line).unwrap_or(vec!["1"]);
    flags
        .flat_map(|flag| values.iter().map(move |value| format!("{flag}={value}")))
        .collect()
}

/// One call for each command, flag and listed value in the app's help.
fn calls_in_help(machine: &Machine) -> Vec<String> {
    // The short help gives each flag one line.
    let help = |command: &str| {
        let words: Vec<&str> = command.split_whitespace().chain(["-h"]).collect();
        machine.run(&words).expect_code(0).stdout
    };
    let overview = help("");
    let commands = section(&overview, "Commands:")
        .flat_map(|line| line.split(' ').next())
        .filter(|command| *command != "help");
    let mut calls = Vec::new();
    for command in commands.chain(HIDDEN_COMMANDS).chain([""]) {
        let help = help(command);
        let values = section(&help, "Arguments:").flat_map(possible_values);
        let flags = section(&help, "Options:").flat_map(spellings);
        let words = flags.chain(values.flatten().map(str::to_owned));
        calls.extend(words.map(|word| format!("{command} {word}")));
    }
    calls
}

/// Words are read from the left, so `--help` answers only if all before it are known.
fn accepts(machine: &Machine, call: &str) -> bool {
    let words: Vec<&str> = call.split_whitespace().chain(["--help"]).collect();
    machine.run(&words).code == 0
}

#[test]
#[ignore = "compiles the released commit"]
fn every_released_command_and_flag_is_still_accepted() {
    let mut machine = Machine::without_driver();
    machine.use_released_app();
    let mut calls = calls_in_help(&machine);
    for known in [
        " --version",
        "check --env=terminal",
        "completions fish",
        "report -o=1",
        "undo --all",
    ] {
        assert!(calls.iter().any(|call| call == known), "{known}: {calls:?}");
    }

    machine.upgrade_app();
    for unknown in ["unknown", "check --unknown", "check --env=unknown"] {
        assert!(!accepts(&machine, unknown), "{unknown}");
    }
    calls.retain(|call| !accepts(&machine, call));
    assert_eq!(calls, [""; 0], "these are no longer accepted");
}
