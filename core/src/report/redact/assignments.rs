//! Secrets that code, settings, commands and logs give to a name.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::keys::{SHORTEST_KEY, is_opaque, is_path};
use super::labels::{self, Strength, has};
use super::values::{self, Value};
use super::{head, pattern, tail, vocabulary};

/// Said of a secret, in its place.
const NO_VALUES: &str = "any bool bytes false int nil no none null optional required secretstr str \
    string true undefined yes";

/// How a value is joined to its name.
#[derive(Clone, Copy, PartialEq)]
enum Link {
    /// `name=value`, `<name>value`
    Tight,
    /// `name = value`, `["name"] = value`, `name: str = value`
    Spaced,
    /// `name: value`
    Colon,
    /// `"name", "value"`, `name == "value"`
    Pair,
    /// `name("value")`
    Call,
    /// `name is value`, `name "value"`
    Stated,
    /// `name value`
    Space,
}

/// What follows the name, up to the value. The first that matches counts.
static LINKS: LazyLock<Vec<(Link, Regex)>> = LazyLock::new(|| {
    let close = r#"(?:\\*["'`])?\]?"#;
    // The default in `key = os.getenv("NAME", "value")`.
    let lookup = r#"(?:[A-Za-z_.]*get(?:env)?\(["'][A-Za-z0-9_]+["'](?:\) or|,) ?)?"#;
    let links = [
        // A record with a name and a value, in JSON, YAML or XML.
        (
            Link::Colon,
            format!(r#"{close},?[ \t\r\n]+\\?["']?(?:value|default)\\?["']? ?[=:] ?"#),
        ),
        (
            Link::Spaced,
            format!(r": ?&?[A-Za-z][A-Za-z\[\], |.]{{0,40}} = {lookup}"),
        ),
        (Link::Pair, format!(r#"\\?["'], ?|{close} ?[=!]==? ?"#)),
        (
            Link::Spaced,
            format!(r"{close}(?:[ \t]*(?:=>|:=)|[ \t]+=)[ \t]*{lookup}"),
        ),
        (Link::Tight, format!(r"{close}=[ \t]*{lookup}")),
        (
            Link::Colon,
            format!(r"{close}[ \t]*:[ \t]*(?:[|>]-?\r?\n +)?"),
        ),
        (Link::Stated, " (?:is|was|provided):? +".into()),
        (Link::Space, r"[ \t]+".into()),
    ];
    links
        .into_iter()
        .map(|(link, source)| (link, pattern(&format!("^(?:{source})"))))
        .collect()
});
/// Commands that put a space between a variable and its value.
static SETTER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?-u:\b)(?:ENV|ARG|define|setenv|setx|set(?: -[A-Za-z]+)+|(?:configure|config) set) $",
    )
});
/// In a connection string a value runs to the semicolon, with any spaces.
static FIELD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^(?:\{[^}\n]{1,128}\}|[^;\n"']{1,128});"#));
/// `$NAME`, `${...}`, `{{ ... }}`, `%s`, `<your key>`, `[PAD]`
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?:\$[{(]|\$[A-Za-z_]+$|\$[A-Z][A-Z0-9_]+$|\{\{|%s$|%\(|<[^0-9]*$|\[[A-Za-z_]+\]?$)")
});
/// The start of `getpass()`, `os.environ["NAME"]` or `Optional[str]`.
static EXPRESSION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"^(?:[A-Za-z_]+|[A-Za-z_][A-Za-z0-9_]*(?:\.[A-Za-z_][A-Za-z0-9_]*)+)[(\[](?:["')\r\n]|$|-?[0-9]\]|[A-Za-z_*][^\n]*[)\],])"#,
    )
});

pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let mut secrets: Vec<Range<usize>> = Vec::new();
    for name in labels::candidates(text) {
        if secrets.last().is_some_and(|last| name.start < last.end) {
            continue;
        }
        if let Some(assignment) = Assignment::at(text, name) {
            secrets.extend(assignment.secrets());
        }
    }
    secrets
}

struct Assignment<'a> {
    text: &'a str,
    before: &'a str,
    name: &'a str,
    strength: Strength,
    link: Link,
    /// Where the value starts.
    start: usize,
}

impl<'a> Assignment<'a> {
    fn at(text: &'a str, name: Range<usize>) -> Option<Self> {
        let (before, after) = (&text[..name.start], &text[name.end..]);
        let name = &text[name];
        let named = labels::strength_after(before, name)?;
        let (link, length) = match after.chars().next()? {
            '(' => (Link::Call, 0),
            '>' if before.ends_with('<') => (Link::Tight, 1),
            _ => LINKS
                .iter()
                .find_map(|(link, joint)| Some((*link, joint.find(after)?.end())))?,
        };
        let start = text.len() - after.len() + length;
        let is_option = name.starts_with('-');
        let is_variable = !name.contains(char::is_lowercase);
        let (link, strength) = match link {
            Link::Space if is_option || SETTER.is_match(tail(before, 24)) => (Link::Tight, named),
            Link::Space if values::quoted(text, start).is_some() && named == Strength::Password => {
                (Link::Stated, Strength::Likely)
            }
            Link::Stated if named == Strength::Password => (link, Strength::Likely),
            Link::Stated | Link::Space => (link, Strength::Possible),
            Link::Call if labels::signs_in(name) => (link, Strength::Secret),
            Link::Pair if is_option || is_variable => (link, named),
            Link::Pair | Link::Call => (link, named.min(Strength::Likely)),
            Link::Tight | Link::Spaced | Link::Colon => (link, named),
        };
        Some(Self {
            text,
            before,
            name,
            strength,
            link,
            start,
        })
    }

    fn secrets(&self) -> impl Iterator<Item = Range<usize>> {
        let values = self.values().into_iter();
        values
            .filter(|value| self.is_secret(value))
            .map(|value| value.whole(self.text))
    }

    fn values(&self) -> Vec<Value> {
        let (text, start) = (self.text, self.start);
        let rest = &text[start..];
        if let Some(value) = values::quoted(text, start) {
            // `user, password = "a", "b"`
            let is_unpacked = self.link == Link::Spaced && self.before.ends_with(", ");
            return if is_unpacked {
                values::listed(text, start)
            } else {
                vec![value]
            };
        }
        if self.link == Link::Pair {
            return Vec::new();
        }
        // `SecretStr("a")` wraps its value, and `read_secret("a")` looks one up.
        let callee = head(rest, 64).split_once('(').map(|(callee, _)| callee);
        let wrapper = callee.filter(|callee| {
            callee.starts_with(char::is_uppercase)
                && callee.chars().all(char::is_alphabetic)
                && labels::strength(callee).is_some()
        });
        if rest.starts_with(['(', '[']) || wrapper.is_some() {
            let listed = values::listed(text, start + wrapper.map_or(0, str::len));
            let may_be_bare = self.strength == Strength::Password && self.link == Link::Tight;
            if !listed.is_empty() || !may_be_bare {
                return listed;
            }
        }
        let is_field = self.strength == Strength::Password && self.before.ends_with(';');
        if let Some(field) = is_field.then(|| FIELD.find(rest)).flatten() {
            return vec![Value::bare(start..start + field.end() - 1)];
        }
        values::bare(text, start).into_iter().collect()
    }

    fn is_secret(&self, value: &Value) -> bool {
        let found = &self.text[value.range.clone()];
        let is_variable_name = found.contains('_')
            && !found.contains(char::is_lowercase)
            && is_plain_name(found)
            && (self.link == Link::Pair || labels::strength(found).is_some());
        let is_no_value = !found.contains(char::is_alphanumeric)
            || has(NO_VALUES, &found.to_lowercase())
            || is_variable_name
            || found.starts_with("--")
            || found.contains("://")
            || is_path(found) && (self.strength < Strength::Password || self.is_folder())
            || PLACEHOLDER.is_match(found)
            || self.is_template(found)
            || !value.is_quoted && self.is_code_or_prose(value);
        !is_no_value
            && match self.strength {
                Strength::Possible => found.len() >= SHORTEST_KEY && is_opaque(found),
                Strength::Likely => !is_plain_name(found) && !found.contains(char::is_whitespace),
                Strength::Secret | Strength::Password => true,
            }
    }

    /// The shell's `PWD`, and not a connection string's.
    fn is_folder(&self) -> bool {
        self.name.eq_ignore_ascii_case("pwd") && !self.before.ends_with(';')
    }

    /// `{token}` is filled in later, but ODBC puts a password itself in braces.
    fn is_template(&self, found: &str) -> bool {
        found.strip_prefix(['{', '<']).is_some_and(|inside| {
            let inside = inside.trim_end_matches('}');
            self.strength < Strength::Password && !is_opaque(inside.trim_end_matches('>'))
                || is_plain_name(inside) && labels::strength(inside).is_some()
        })
    }

    fn is_code_or_prose(&self, value: &Value) -> bool {
        let found = &self.text[value.range.clone()];
        let after = &self.text[value.range.end..];
        if EXPRESSION.is_match(head(&self.text[value.range.start..], 256)) && !is_opaque(found) {
            return true;
        }
        if self.strength < Strength::Password && found.contains(['(', '[']) {
            return true;
        }
        if !is_plain_name(found) {
            return false;
        }
        let is_argument = after.starts_with([',', ')']);
        // `token=token`, `password=args.password`
        let is_passed_on = found.eq_ignore_ascii_case(self.name)
            || labels::last_word(found) == labels::last_word(self.name)
                && (is_argument || found.contains('.'));
        let goes_on =
            (after.strip_prefix(' ')).is_some_and(|next| next.starts_with(char::is_alphabetic));
        if is_passed_on
            || after.starts_with([' ', '.']) && vocabulary::is_everyday(&found.to_lowercase())
        {
            return true;
        }
        self.strength < Strength::Password
            && match self.link {
                Link::Tight => is_argument,
                Link::Colon => is_argument || goes_on || found.parse::<u32>().is_ok(),
                _ => true,
            }
    }
}

/// `input_ids`, `conv1.weight`, `fc1` and `151659`, but not `hunter22` or `Winter-24`.
fn is_plain_name(text: &str) -> bool {
    let has_digit = text.contains(|c: char| c.is_ascii_digit());
    let has_capital = text.contains(char::is_uppercase);
    text.chars()
        .all(|c| c.is_ascii_alphanumeric() || "_./".contains(c) || c == '-' && !has_capital)
        && (!has_digit || text.len() <= 6 || text.contains(['_', '.', '/']))
        && !is_opaque(text)
}
