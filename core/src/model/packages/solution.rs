//! What a repair will really do, as the installer's own dry run says.

use std::collections::BTreeMap;
use std::fmt;

use super::{Operation, size, table};
use crate::base::text::counted;
use crate::model::wording;

/// Each package's version, by its name. A conda package's version is followed by its build.
pub(crate) type Versions = BTreeMap<String, String>;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Download {
    pub version: String,
    /// `None` where the index does not say.
    pub bytes: Option<u64>,
}

/// A package that is replaced is in both.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Outcome {
    pub installs: BTreeMap<String, Download>,
    pub removals: Versions,
}

/// The preview of a repair that the installer has solved.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Solution {
    /// How many packages come and go, and the size of the download.
    pub summary: String,
    /// Such as "torch 2.10.0, in place of 2.14.1".
    pub installs: Vec<String>,
    /// The packages that nothing replaces.
    pub removals: Vec<String>,
    /// What else to know before agreeing, the gravest first.
    pub notes: Vec<String>,
    /// Such as "about 2.8 GB".
    pub download_size: Option<String>,
    pub(crate) operations: Vec<Operation>,
    pub(crate) outcome: Outcome,
    /// As a person would type them.
    pub(crate) commands: Vec<String>,
}

impl Download {
    pub fn of(version: &str) -> Self {
        Self {
            version: version.to_owned(),
            bytes: None,
        }
    }
}

impl Outcome {
    /// Each takes the place of the installed package of its name.
    pub fn add(&mut self, installs: BTreeMap<String, Download>, installed: &Versions) {
        let replaced = installs
            .keys()
            .filter_map(|name| Some((name.clone(), installed.get(name)?.clone())));
        self.removals.extend(replaced);
        self.installs.extend(installs);
    }

    pub fn lost_add_ons(&self) -> Vec<&'static str> {
        table::add_ons()
            .map(|(name, _)| name)
            .filter(|name| self.drops(name))
            .collect()
    }

    /// The packages that nothing replaces.
    pub fn dropped(&self) -> impl Iterator<Item = (&String, &String)> {
        let removals = self.removals.iter();
        removals.filter(|(name, _)| !self.installs.contains_key(*name))
    }

    pub fn drops(&self, name: &str) -> bool {
        self.dropped().any(|(dropped, _)| dropped == name)
    }

    /// Of the packages whose size is known.
    pub fn bytes(&self) -> Option<u64> {
        let known = self.installs.values().filter_map(|it| it.bytes);
        known.reduce(u64::saturating_add)
    }
}

impl Solution {
    pub(crate) fn new(
        operations: Vec<Operation>,
        outcome: Outcome,
        commands: Vec<String>,
        mut notes: Vec<String>,
    ) -> Self {
        let install = |(name, new): (&String, &Download)| match outcome.removals.get(name) {
            Some(old) if *old == new.version => format!("{name} {old}, afresh"),
            Some(old) => format!("{name} {}, in place of {old}", new.version),
            None => format!("{name} {}", new.version),
        };
        let installs: Vec<String> = outcome.installs.iter().map(install).collect();
        let removals = outcome.dropped().map(|(name, old)| format!("{name} {old}"));
        let removals: Vec<String> = removals.collect();
        let is_partial = outcome.installs.values().any(|it| it.bytes.is_none());
        let more = if is_partial { " or more" } else { "" };
        let download_size = outcome.bytes().map(|bytes| size::about(bytes) + more);
        let lost = outcome.lost_add_ons();
        if !lost.is_empty() {
            let names = wording::list(lost);
            let loss = format!(
                "No fitting build of {names} was found, so programs that use {names} will stop \
                 working. Undo brings it back."
            );
            notes.insert(0, loss);
        }
        let summary = format!(
            "It installs {} and removes {}. {}",
            counted(installs.len(), "package", "packages"),
            match removals.len() {
                0 => "none".to_owned(),
                count => count.to_string(),
            },
            match &download_size {
                Some(size) => format!("The download is {size}."),
                None => "The size of the download is not known.".to_owned(),
            }
        );
        Self {
            summary,
            installs,
            removals,
            notes,
            download_size,
            operations,
            outcome,
            commands,
        }
    }

    /// Each change, in words.
    pub(crate) fn changes(&self) -> Vec<String> {
        let kept = self.operations.iter().flat_map(|operation| &operation.pins);
        (self.installs.iter().map(|it| format!("Install: {it}")))
            .chain(self.removals.iter().map(|it| format!("Remove: {it}")))
            .chain(kept.map(|pin| format!("Keep: {pin}")))
            .collect()
    }
}

impl fmt::Display for Solution {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let retest = "It is retested, and taken back if it does not help.".to_owned();
        let lines = [
            vec![self.summary.clone()],
            self.changes(),
            self.notes.clone(),
            vec![retest],
        ];
        write!(
            formatter,
            "{}\n\n{}",
            lines.concat().join("\n"),
            self.commands.join("\n")
        )
    }
}
