//! Where a value ends, as programming languages, shells and settings files write one.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::{head, pattern};

/// A bare value is judged by this much, which bounds the work at each name in `a=b=c=...`.
const JUDGED_BYTES: usize = 256;
/// Brackets, commas and items, for the same reason.
const MOST_LIST_STEPS: usize = 64;
const QUOTES: [&str; 8] = [r#"""""#, "'''", r#"\\\""#, r#"\""#, r"\'", "\"", "'", "`"];

/// The next field of a query, a connection string or a list, or a closing tag.
static NEXT_FIELD: LazyLock<Regex> = LazyLock::new(|| pattern(r"[&;,][A-Za-z][A-Za-z0-9_.-]*=|</"));

pub(super) struct Value {
    /// Without quotes.
    pub range: Range<usize>,
    pub is_quoted: bool,
    /// It goes on past `range`.
    is_cut: bool,
}

impl Value {
    pub fn bare(range: Range<usize>) -> Self {
        Self {
            range,
            is_quoted: false,
            is_cut: false,
        }
    }

    pub fn whole(self, text: &str) -> Range<usize> {
        let rest = if self.is_cut {
            word(&text[self.range.end..])
        } else {
            ""
        };
        self.range.start..self.range.end + rest.len()
    }
}

pub(super) fn bare(text: &str, start: usize) -> Option<Value> {
    let word = word(head(&text[start..], JUDGED_BYTES));
    let end = NEXT_FIELD
        .find(word)
        .map_or(word.len(), |next| next.start());
    let is_cut = end == JUDGED_BYTES;
    let value = word[..end].trim_end_matches([',', ';', ':', '.', ')', ']', '}']);
    (!value.is_empty() && !value.starts_with([':', '=', '&', ';', ','])).then_some(Value {
        range: start..start + value.len(),
        is_quoted: false,
        is_cut,
    })
}

pub(super) fn quoted(text: &str, start: usize) -> Option<Value> {
    string(text, start).map(|(value, _)| value)
}

/// The strings of a tuple, a list or a call's arguments, up to the first keyword argument.
pub(super) fn listed(text: &str, mut position: usize) -> Vec<Value> {
    let mut values = Vec::new();
    let mut depth = 0;
    for _ in 0..MOST_LIST_STEPS {
        let is_space = |c: char| c == ' ' || depth > 0 && c.is_whitespace();
        let rest = text[position..].trim_start_matches(is_space);
        position = text.len() - rest.len();
        if let Some((value, end)) = string(text, position) {
            values.push(value);
            position = end;
            continue;
        }
        let after_name = rest.trim_start_matches(|c: char| c.is_alphanumeric() || "_.".contains(c));
        match rest.chars().next() {
            Some('(' | '[') => depth += 1,
            Some(')' | ']') if depth > 1 => depth -= 1,
            _ if after_name.starts_with(',') => position = text.len() - after_name.len(),
            _ => break,
        }
        position += 1;
    }
    values
}

/// The string that starts here, and the place after it. One that is never closed is one word.
fn string(text: &str, start: usize) -> Option<(Value, usize)> {
    let rest = &text[start..];
    let rest = rest.strip_prefix(['b', 'f', 'r', 'u']).unwrap_or(rest);
    let quote = QUOTES.iter().find(|quote| rest.starts_with(**quote))?;
    let inside = &rest[quote.len()..];
    // In `print("token:", token)` and `"token=" + token`, the quote closes a string.
    if [",", ")", " +", " %"]
        .iter()
        .any(|next| inside.starts_with(next))
    {
        return None;
    }
    let mut is_escaped = false;
    let mut line = inside.char_indices().take_while(|(_, c)| *c != '\n');
    let closed = line.find_map(|(index, character)| {
        let closes = !is_escaped && inside[index..].starts_with(quote);
        is_escaped = character == '\\' && !is_escaped;
        closes.then_some(index)
    });
    let start = text.len() - inside.len();
    let end = start + closed.unwrap_or_else(|| word(inside).len());
    let value = Value {
        range: start..end,
        is_quoted: true,
        is_cut: false,
    };
    Some((value, end + closed.map_or(0, |_| quote.len())))
}

fn word(text: &str) -> &str {
    let ends = |c: char| c.is_whitespace() || c.is_control() || "\"'`\\".contains(c);
    &text[..text.find(ends).unwrap_or(text.len())]
}
