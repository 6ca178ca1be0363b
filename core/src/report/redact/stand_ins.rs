//! What takes the place of each hidden thing.

use std::collections::{BTreeMap, BTreeSet};

/// In order of precedence where two overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Secret,
    Home,
    Address,
    /// The host of a URL with credentials, which would otherwise pass for an e-mail address.
    Server,
    Email,
    Uuid,
    Serial,
    WindowsUser,
    User,
    Host,
    /// The employer or school in the name of a OneDrive folder.
    Organisation,
    Word,
}

/// How many different things of one kind a report hides.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HiddenCount {
    /// Such as "user name" or "user names", to suit the count.
    pub what: &'static str,
    pub count: usize,
}

#[derive(Clone, Default)]
pub(super) struct StandIns {
    numbers: BTreeMap<Kind, BTreeMap<String, usize>>,
    used: BTreeMap<Kind, BTreeSet<String>>,
    /// For each start of a UUID, the digits seen after it.
    uuid_branches: BTreeMap<String, Vec<char>>,
}

impl StandIns {
    pub fn of(&mut self, kind: Kind, key: &str) -> String {
        self.used.entry(kind).or_default().insert(key.to_owned());
        let word = match kind {
            Kind::Uuid => return self.uuid(key),
            Kind::Home => return format!("/home/USER_{}", self.number(Kind::User, key)),
            Kind::Secret => "SECRET",
            Kind::Address => "ADDRESS",
            Kind::Server => "SERVER",
            Kind::Email => "EMAIL",
            Kind::Serial => "SERIAL",
            Kind::WindowsUser => "WINDOWS_USER",
            Kind::User => "USER",
            Kind::Host => "HOST",
            Kind::Organisation => "ORGANISATION",
            Kind::Word => "HIDDEN",
        };
        format!("{word}_{}", self.number(kind, key))
    }

    pub fn number(&mut self, kind: Kind, key: &str) -> usize {
        let numbers = self.numbers.entry(kind).or_default();
        let next = numbers.len() + 1;
        *numbers.entry(key.to_owned()).or_insert(next)
    }

    /// A device mask may name a GPU by the start of its UUID, so one stand-in starts with another
    /// exactly when the real ones do. Each digit becomes its rank among those seen in its place.
    fn uuid(&mut self, uuid: &str) -> String {
        let mut stand_in = String::new();
        for character in uuid.chars() {
            if !character.is_ascii_hexdigit() {
                stand_in.push(character);
                continue;
            }
            let seen = self.uuid_branches.entry(stand_in.clone()).or_default();
            let rank = seen
                .iter()
                .position(|digit| *digit == character)
                .unwrap_or_else(|| {
                    seen.push(character);
                    seen.len() - 1
                });
            stand_in.push_str(&format!("{rank:x}"));
        }
        stand_in
    }

    pub fn counts(&self) -> Vec<HiddenCount> {
        let count = |(kind, keys): (&Kind, &BTreeSet<String>)| {
            let (one, many) = match kind {
                Kind::Secret => ("token or password", "tokens and passwords"),
                Kind::Home => ("home folder", "home folders"),
                Kind::Address => ("network address", "network addresses"),
                Kind::Server => ("private server", "private servers"),
                Kind::Email => ("e-mail address", "e-mail addresses"),
                Kind::Uuid => ("device identifier", "device identifiers"),
                Kind::Serial => ("serial number", "serial numbers"),
                Kind::WindowsUser => ("Windows user name", "Windows user names"),
                Kind::User => ("user name", "user names"),
                Kind::Host => ("computer name", "computer names"),
                Kind::Organisation => ("organisation", "organisations"),
                Kind::Word => ("word of yours", "words of yours"),
            };
            HiddenCount {
                what: if keys.len() == 1 { one } else { many },
                count: keys.len(),
            }
        };
        self.used.iter().map(count).collect()
    }
}
