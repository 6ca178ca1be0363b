//! Known names and secrets, found in any letter case.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::{Kind, Span, pattern, tail};

/// Longer entries are recognised by their shape alone, which bounds the work at each position.
const LONGEST_ENTRY: usize = 1024;
/// A name this short also occurs inside hashes and tags such as `cu12`.
const LONGEST_SHORT_NAME: usize = 3;

static NAME_LABEL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i-u:(?:\b|_)(?:user(?:name)?|logname|login|owner|(?:host|node|computer) ?name)["']?(?: ?[=:] ?["']?| ["'])|\buid=[0-9]+\(|-of-|torchinductor_|[a-z0-9]@|~)$"#,
    )
});
static GPU_LIBRARY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"lib(?:cu|nv|nccl|npp|dx|d3d)[A-Za-z0-9_-]*\.so(?:\.[0-9]+)*"));

/// Where an entry counts, the narrowest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reach {
    /// Only where the text says that it is a name, as in `USER=cuda` and `cuda@host`.
    Labelled,
    /// Also inside paths and identifiers, but not as a word of a sentence.
    OutsideProse,
    Word,
    /// As the start of a path.
    Folder,
    Anywhere,
}

#[derive(Clone)]
struct Entry {
    spelling: String,
    kind: Kind,
    key: String,
    reach: Reach,
}

#[derive(Clone, Default)]
struct Node {
    children: Vec<(char, usize)>,
    entry: Option<Entry>,
}

/// A trie, since entries are added while the material is read.
#[derive(Clone)]
pub(super) struct Dictionary {
    nodes: Vec<Node>,
}

impl Default for Dictionary {
    fn default() -> Self {
        Self {
            nodes: vec![Node::default()],
        }
    }
}

impl Dictionary {
    /// Of two entries with one spelling, the one with the wider reach stays.
    pub fn add(&mut self, spelling: &str, kind: Kind, key: &str, reach: Reach) {
        if spelling.is_empty() || spelling.len() > LONGEST_ENTRY {
            return;
        }
        let mut node = 0;
        for character in spelling.chars() {
            node = self.child(node, character).unwrap_or_else(|| {
                let child = self.nodes.len();
                self.nodes[node].children.push((fold(character), child));
                self.nodes.push(Node::default());
                child
            });
        }
        let entry = &mut self.nodes[node].entry;
        if entry.as_ref().is_none_or(|entry| entry.reach < reach) {
            let spelling = spelling.to_lowercase();
            *entry = Some(Entry {
                spelling,
                kind,
                key: key.to_owned(),
                reach,
            });
        }
    }

    pub fn names(&self) -> Vec<String> {
        let entries = self.nodes.iter().filter_map(|node| node.entry.as_ref());
        let names = entries
            .filter(|entry| entry.is_name())
            .map(|entry| entry.spelling.clone());
        names.collect::<BTreeSet<_>>().into_iter().collect()
    }

    pub fn narrow(&mut self, name: &str) {
        for entry in self.nodes.iter_mut().filter_map(|node| node.entry.as_mut()) {
            if entry.is_name() && entry.spelling == name {
                entry.reach = Reach::Labelled;
            }
        }
    }

    pub fn find(&self, text: &str) -> Vec<Span> {
        let mut spans = Vec::new();
        for (start, _) in text.char_indices() {
            let mut node = 0;
            let mut longest = None;
            for (offset, character) in text[start..].char_indices() {
                let Some(child) = self.child(node, character) else {
                    break;
                };
                node = child;
                let end = start + offset + character.len_utf8();
                let entry = self.nodes[node].entry.as_ref();
                if let Some(entry) = entry.filter(|entry| entry.counts_at(text, start, end)) {
                    longest = Some((end, entry));
                }
            }
            spans.extend(longest.map(|(end, entry)| Span {
                range: start..end,
                kind: entry.kind,
                key: entry.key.clone(),
            }));
        }
        if !spans.is_empty() {
            keep_library_names(text, &mut spans);
        }
        spans
    }

    fn child(&self, node: usize, character: char) -> Option<usize> {
        let folded = fold(character);
        self.nodes[node]
            .children
            .iter()
            .find(|(label, _)| *label == folded)
            .map(|(_, node)| *node)
    }
}

impl Entry {
    fn is_name(&self) -> bool {
        matches!(self.reach, Reach::Word | Reach::OutsideProse) && self.kind != Kind::Serial
    }

    fn counts_at(&self, text: &str, start: usize, end: usize) -> bool {
        let (before, found, after) = (&text[..start], &text[start..end], &text[end..]);
        let (previous, next) = (before.chars().next_back(), after.chars().next());
        let is_short = found.chars().count() <= LONGEST_SHORT_NAME && found.is_ascii();
        let is_word = is_boundary(previous, found.chars().next(), is_short)
            && is_boundary(found.chars().next_back(), next, is_short);
        let is_labelled = || {
            let precedes_host = after
                .strip_prefix('@')
                .is_some_and(|host| host.starts_with(char::is_alphabetic));
            precedes_host || NAME_LABEL.is_match(tail(before, 32))
        };
        match self.reach {
            Reach::Anywhere => true,
            Reach::Folder => {
                // `/root` is also the end of other paths; a longer home is not, but follows `-L`.
                let starts_path = found.matches('/').count() > 1
                    || !previous.is_some_and(char::is_alphanumeric)
                    || ["-L", "-I"].iter().any(|flag| before.ends_with(flag));
                starts_path && !next.is_some_and(|next| next.is_alphanumeric() || next == '_')
            }
            Reach::Word => is_word,
            Reach::OutsideProse => is_word && (!is_in_prose(previous, after) || is_labelled()),
            Reach::Labelled => is_word && is_labelled(),
        }
    }
}

fn fold(character: char) -> char {
    if character.is_ascii() {
        return character.to_ascii_lowercase();
    }
    character.to_lowercase().next().unwrap_or(character)
}

/// `alice2` and `AliceProject` hold the word `alice`; `malice` does not. Scripts without letter
/// case put no space between words.
fn is_boundary(left: Option<char>, right: Option<char>, is_short: bool) -> bool {
    let joins = |c: &char| c.is_lowercase() || c.is_uppercase() || c.is_numeric();
    let (Some(left), Some(right)) = (left.filter(joins), right.filter(joins)) else {
        return true;
    };
    let changes =
        left.is_numeric() != right.is_numeric() || left.is_lowercase() && right.is_uppercase();
    changes && !is_short
}

fn is_in_prose(previous: Option<char>, after: &str) -> bool {
    let rest = after.trim_start_matches([',', '.', ':', ';', '!', '?', ')']);
    previous.is_none_or(|previous| previous.is_whitespace() || previous == '(')
        && rest.chars().next().is_none_or(char::is_whitespace)
}

/// A user called `ml` or `jit` takes nothing from `libnvidia-ml.so.1`. Spans come in order.
fn keep_library_names(text: &str, spans: &mut Vec<Span>) {
    let mut libraries = GPU_LIBRARY.find_iter(text).peekable();
    spans.retain(|span| {
        while libraries
            .next_if(|library| library.end() <= span.range.start)
            .is_some()
        {}
        let is_inside = libraries.peek().is_some_and(|library| {
            library.start() <= span.range.start && span.range.end <= library.end()
        });
        !is_inside || matches!(span.kind, Kind::Secret | Kind::Word)
    });
}
