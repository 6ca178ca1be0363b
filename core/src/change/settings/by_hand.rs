//! A change as lines that the user can paste, for a place that GPU Ready cannot reach.

use super::generated::link_folder;
use super::safety::objection;
use super::script::link_change;
use crate::base::quoting::Dialect;
use crate::machine::shell::{Shell, User};
use crate::model::setting_words::ulimit_amount;
use crate::model::snapshot::{Change, Link, List};

/// In the language of the user's shell. `None` for a change that is not safe, or that no later
/// line can make.
pub(crate) fn line_to_copy(changes: &[Change]) -> Option<String> {
    line_for(&User::current().ok()?, changes)
}

pub(super) fn line_for(user: &User, changes: &[Change]) -> Option<String> {
    let is_safe =
        |change: &&Change| objection(change, None).is_none() && !change.raises_hard_limit();
    let lines = changes
        .iter()
        .map(|change| line(user, Some(change).filter(is_safe)?));
    Some(lines.collect::<Option<Vec<_>>>()?.join("\n")).filter(|lines| !lines.is_empty())
}

fn line(user: &User, change: &Change) -> Option<String> {
    let is_fish = user.shell_kind() == Shell::Fish;
    let dialect = if is_fish {
        Dialect::Fish
    } else {
        Dialect::Posix
    };
    Some(match change {
        Change::Set { name, value, .. } if is_fish => dialect.command(["set", "-gx", name, value]),
        Change::Set { name, value, .. } => format!("export {name}={}", dialect.quote(value)),
        Change::Unset { name, .. } if is_fish => format!("set -e {name}"),
        Change::Unset { name, .. } => format!("unset {name}"),
        Change::Add { name, list, entry } => add(dialect, name, *list, entry),
        Change::Drop { name, list, entry } => replace(dialect, name, *list, entry, None),
        Change::Replace {
            name,
            list,
            entry,
            with,
        } => replace(dialect, name, *list, entry, Some(with)),
        Change::Link { links } => {
            // Beside the generated folder, whose strangers the next fix would clear away.
            let generated = link_folder(&user.folders, links);
            let folder = user
                .folders
                .data
                .join(generated.file_name().unwrap_or_default());
            let path = folder.to_string_lossy();
            let link = |link: &Link| {
                dialect.command(["ln", "-sf", &link.target, &format!("{path}/{}", link.name)])
            };
            let mut commands = vec![dialect.command(["mkdir", "-p", &path])];
            commands.extend(
                links
                    .iter()
                    .map(link)
                    .chain(line(user, &link_change(&folder))),
            );
            commands.join("; ")
        }
        // In `LD_PRELOAD`, a library that lacks another would stop every command.
        Change::Preload { .. } => return None,
        Change::Limit { resource, to, .. } => {
            format!(
                "ulimit -S -{} {}",
                resource.option(),
                ulimit_amount(*resource, to.soft)
            )
        }
    })
}

fn add(dialect: Dialect, name: &str, list: List, entry: &str) -> String {
    let (entry, separator) = (dialect.quote(entry), list.separator());
    match (dialect, list) {
        (Dialect::Posix, List::Paths) => format!("export {name}={entry}\"${{{name}:+:${name}}}\""),
        (Dialect::Posix, _) => format!("export {name}=\"${{{name}:+${name}{separator}}}\"{entry}"),
        (Dialect::Fish, List::Paths) => {
            format!("set -gx {name} (string join -n : -- {entry} \"${name}\")")
        }
        (Dialect::Fish, _) => {
            format!("set -gx {name} (string join -n '{separator}' -- \"${name}\" {entry})")
        }
    }
}

/// With a separator at each end of the list, only a whole entry matches.
fn replace(dialect: Dialect, name: &str, list: List, entry: &str, with: Option<&str>) -> String {
    let edge = list.separator();
    let old = dialect.quote(&format!("{edge}{entry}{edge}"));
    let new = dialect.quote(&with.map_or(edge.to_owned(), |with| format!("{edge}{with}{edge}")));
    let substitute = format!("{name}=${{{name}//\"$_old\"/\"$_new\"}}");
    match (dialect, with) {
        (Dialect::Posix, _) => {
            // Two copies side by side share a separator, so one pass takes out only the first.
            let edit = match with {
                None => format!("while [[ ${name} == *\"$_old\"* ]]; do {substitute}; done"),
                Some(_) => substitute,
            };
            format!(
                "_old={old} _new={new} {name}=\"{edge}${{{name}-}}{edge}\"; {edit}; \
                 {name}=${{{name}#?}}; export {name}=\"${{{name}%?}}\""
            )
        }
        (Dialect::Fish, _) => {
            let copies = format!("(?:{})+{edge}", regex::escape(&format!("{edge}{entry}")));
            let pattern = match with {
                None => format!("-ra -- {}", dialect.quote(&copies)),
                Some(_) => format!("-a -- {old}"),
            };
            format!(
                "set -gx -- {name} (string replace {pattern} {new} \"{edge}${name}{edge}\" \
                 | string trim -c '{edge}')"
            )
        }
    }
}
