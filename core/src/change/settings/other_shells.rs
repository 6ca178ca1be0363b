//! A line to copy for the shells in which one line cannot edit a list. It sets the whole value.

use super::by_hand::link_commands;
use crate::base::quoting::quote;
use crate::machine::process::{Cancel, Environment};
use crate::machine::shell::{self, Capture, User};
use crate::model::setting_words::ulimit_amount;
use crate::model::snapshot::{Edit, is_recorded};

pub(super) struct Syntax {
    shells: &'static [&'static str],
    /// `{name}` stands for the variable, and the quoted value follows.
    set: &'static str,
    unset: &'static str,
    /// `None` for text that the shell cannot take in one line.
    quote: fn(&str) -> Option<String>,
    has_ulimit: bool,
}

const SYNTAXES: &[Syntax] = &[
    Syntax {
        shells: &["ash", "dash", "ksh", "mksh", "sh"],
        set: "export {name}=",
        unset: "unset {name}",
        quote: |text| Some(quote(text)),
        has_ulimit: true,
    },
    Syntax {
        shells: &["bsd-csh", "csh", "tcsh"],
        set: "setenv {name} ",
        unset: "unsetenv {name}",
        // History expansion works even between single quotes.
        quote: |text| (!text.contains('\n')).then(|| quote(text).replace('!', r"\!")),
        has_ulimit: false,
    },
    Syntax {
        shells: &["elvish"],
        set: "set-env {name} ",
        unset: "unset-env {name}",
        quote: with_doubled_quotes,
        has_ulimit: false,
    },
    Syntax {
        shells: &["nu"],
        set: "$env.{name} = ",
        unset: "hide-env {name}",
        quote: as_json,
        has_ulimit: false,
    },
    Syntax {
        shells: &["xonsh"],
        set: "${name} = ",
        unset: "del ${name}",
        quote: as_json,
        has_ulimit: false,
    },
];

pub(super) fn syntax_of(user: &User) -> Option<&'static Syntax> {
    let shell = user.shell.file_name()?.to_str()?;
    SYNTAXES
        .iter()
        .find(|syntax| syntax.shells.contains(&shell))
}

impl Syntax {
    /// `terminal` is read when a list first needs it, and then follows the edits.
    pub fn line(
        &self,
        user: &User,
        edit: &Edit,
        terminal: &mut Option<Environment>,
    ) -> Option<String> {
        let value = match edit {
            Edit::Set { value, .. } => Some(value.clone()),
            Edit::Unset { .. } => None,
            Edit::Link { links } => {
                let (commands, edit) = link_commands(user, links);
                let command = |words: &Vec<String>| {
                    let arguments: Option<Vec<String>> =
                        words[1..].iter().map(|word| (self.quote)(word)).collect();
                    Some(format!("{} {}", words[0], arguments?.join(" ")))
                };
                let lines: Option<Vec<String>> = commands
                    .iter()
                    .map(command)
                    .chain([self.line(user, &edit, terminal)])
                    .collect();
                return Some(lines?.join("\n"));
            }
            Edit::Limit { resource, to, .. } if self.has_ulimit => {
                let amount = ulimit_amount(*resource, to.soft);
                return Some(format!("ulimit -S -{} {amount}", resource.option()));
            }
            _ => {
                // The line shows the whole value, which may be private.
                let name = edit.variable().filter(|name| is_recorded(name))?;
                let terminal = terminal.get_or_insert_with(|| {
                    shell::capture_for(user, &Capture::default(), &Cancel::default()).0
                });
                terminal.apply(edit);
                terminal.get(name).map(str::to_owned)
            }
        };
        let name = edit.variable()?;
        Some(match value {
            Some(value) => self.set.replace("{name}", name) + &(self.quote)(&value)?,
            None => self.unset.replace("{name}", name),
        })
    }
}

fn with_doubled_quotes(text: &str) -> Option<String> {
    Some(format!("'{}'", text.replace('\'', "''")))
}

fn as_json(text: &str) -> Option<String> {
    serde_json::to_string(text).ok()
}
