//! Private things that their shape or position gives away.

use std::sync::LazyLock;

use regex::Regex;

use super::harmless::is_harmless;
use super::labels::{self, Strength};
use super::{Kind, Span, assignments, hosts, keys, pattern, vocabulary};

/// Before the `@` of a URL. People leave `/` and `@` in passwords unescaped; a port is no password.
const CREDENTIALS: &str = r#"[^\s/@:"'<>]*:[0-9]*[^\s0-9/"'<>][^\s"'<>]*|[^\s/"'<>]+"#;
/// One word of a Windows name, which may have an apostrophe inside.
const WINDOWS_WORD: &str =
    r#"[^\s\x00-\x1f/\\:;,"'`<>|*?()\[\]]+(?:'[A-Za-z][^\s\x00-\x1f/\\:;,"'`<>|*?()\[\]]*)?"#;

/// Each pattern hides the groups that matched.
static SHAPES: LazyLock<Vec<(Kind, Regex)>> = LazyLock::new(|| {
    let shapes = [
        (Kind::Secret, r#"(?:^|\s)(?:-u|--user|--proxy-user)[ =]["']?([^\s:"']+:[^\s"']+)"#.into()),
        (Kind::Secret, r"(?i-u:authorization[ -@]{1,4}(?:basic|token)|\bbearer) +([A-Za-z0-9._~+/=-]{8,})".into()),
        (Kind::Secret, format!("://({CREDENTIALS})@[A-Za-z0-9\\[{{$]")),
        (Kind::Secret, r"(?-u:\b)wandb login (?:--\S+ )*([A-Za-z0-9_-]{20,})".into()),
        (Kind::Secret, r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|/api/webhooks|\.office\.com/webhookb2)/([A-Za-z0-9/+@_-]{16,})".into()),
        (Kind::Secret, r#"(?i-u:\bcookie): ([^\n"']+)"#.into()),
        (Kind::Secret, r"(?:(?:docker|podman|az) login (?:\S+ ){0,3}-p|sshpass -p|redis-cli (?:\S+ ){0,6}-a|add-authtoken|machine \S+\s+login \S+\s+password) (\S+)".into()),
        // conda keeps a channel's token in its URL.
        (Kind::Secret, r"://[^\s/]+/t/([A-Za-z0-9-]{8,})".into()),
        (Kind::Secret, r#"(?-u:\b)(?:mysql|mysqldump|mariadb) (?:\S+ ){0,6}-p["']?([^\s"']+)|(?i-u:identified by) '([^'\n]+)'"#.into()),
        // Go's connection strings, and the key of a function on Azure.
        (Kind::Secret, r#"[A-Za-z0-9_]:([^\s"':]+)@tcp\(|[?&]code=([A-Za-z0-9_=%-]{20,})"#.into()),
        // Keys with their mark further in: Microsoft Entra, Terraform, Telegram, MaxMind,
        // Salesforce, Airtable and Authress.
        (
            Kind::Secret,
            r"([A-Za-z0-9_~.]{3}[0-9]Q~[A-Za-z0-9_~.-]{31,}|[A-Za-z0-9]+\.atlasv1\.[A-Za-z0-9_=-]{60,}|[0-9]{5,}:AA[A-Za-z0-9_-]{33,}|[A-Za-z0-9_]{36}_mmk|00[A-Za-z0-9]{13}![A-Za-z0-9._-]{80,}|pat[A-Za-z0-9]{14}\.[0-9a-f]{64}|[A-Za-z0-9_.]+\.acc[_-][a-z0-9-]{10,}\.[A-Za-z0-9+/_=-]{30,})".into(),
        ),
        (Kind::Secret, r"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----((?s:.)*?)(?:-----END|\z)".into()),
        (Kind::Server, format!("://(?:{CREDENTIALS})@([A-Za-z0-9][A-Za-z0-9.-]*)")),
        (Kind::Email, r#"([^\s\x00-\x1f!-$&-*,/:-@\[-^`{-~]+(?:@|%40)[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,})(?-u:\b)"#.into()),
        (Kind::Uuid, r"(?:GPU|MIG)-([0-9a-fA-F]{4,}(?:-[0-9a-fA-F]+)*)(?-u:\b)".into()),
        (Kind::Uuid, r"([0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12})".into()),
        (Kind::Serial, r#"(?i-u:serial(?:[ _]?(?:number|no))?)["']?[ \t]*[=:][ \t]*["']?([A-Za-z0-9-]{4,})"#.into()),
        // A shell's prompt: `name@host:~$` or `[name@host folder]$`.
        (Kind::User, r"([A-Za-z_][A-Za-z0-9._-]*)@[A-Za-z][A-Za-z0-9.-]*(?::[~/]| [^\s\]]+\][$#])".into()),
        (Kind::Host, r"[A-Za-z0-9_]@([A-Za-z][A-Za-z0-9.-]*)(?::[~/]| [^\s\]]+\][$#])".into()),
        (Kind::User, r"wandb: Currently logged in as: ([A-Za-z0-9_.-]+)(?: \(([A-Za-z0-9_.-]+)\))?".into()),
        // An error from another node, as TensorFlow, JAX, torchrun and Slurm name it.
        (
            Kind::Host,
            r"(?:\] hostname: |information for host: |on this host \(|Linux', node='|  host {2,}: )([A-Za-z0-9][A-Za-z0-9.-]*)|srun: error: ([A-Za-z0-9.-]+): task".into(),
        ),
        (Kind::Address, r"(?-u:\b)(?:ip|ec2)-([0-9]{1,3}(?:-[0-9]{1,3}){3})(?-u:\b)".into()),
        (Kind::Address, r"(?-u:\b)([0-9A-F]{2}(?:-[0-9A-F]{2}){5})(?:\s|$)".into()),
        (Kind::Organisation, r#"[/\\]OneDrive(?: |%20)-(?: |%20)([^\x00-\x1f/\\:"$>]{1,80})"#.into()),
        (Kind::Host, r"Release Build +\([^\s@]+@([A-Za-z0-9.-]+)\)".into()),
        // NCCL starts each line with `host:process:thread [device]`.
        (Kind::Host, r"([A-Za-z][A-Za-z0-9.-]*):[0-9]+:[0-9]+ \[[0-9]+\] (?:\S+ )?NCCL ".into()),
        (Kind::Host, r"(?-u:\b)((?:DESKTOP|LAPTOP)-[A-Z0-9]{7,8})(?-u:\b)".into()),
    ];
    shapes
        .into_iter()
        .map(|(kind, source)| (kind, pattern(&source)))
        .collect()
});

static HOME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"[/\\]home[/\\]+([^\s\x00-\x1f/\\:;,"'`<>|*?()\[\]{}$.][^\s\x00-\x1f/\\:;,"'`<>|*?()\[\]{}]*)"#,
    )
});
/// The whole name where a separator or the end shows how far it goes; else its capitalised words.
static WINDOWS_PROFILE: LazyLock<Regex> = LazyLock::new(|| {
    let word = WINDOWS_WORD;
    pattern(&format!(
        r#"(?:[/\\]Users|(?-u:\b)[A-Za-z]:?[/\\]+(?i-u:users))[/\\]+(?:({word}(?:\\? {word}){{0,3}})(?:[/"]|\\[^ ]|:/|$)|({word}(?:\\? [A-ZÀ-Þ](?:{word})?){{0,3}}))"#
    ))
});
static LONG_WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u:\b)[A-Za-z0-9]{32,}(?-u:\b)"));
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?:\x1b|\\x1b|\\u001b|\\u\{1b\}|\\033)\[[0-9;]*[A-Za-z]|\\[nrt]|%[2-5][0-9A-Fa-f]")
});

pub(super) fn find(text: &str) -> Vec<Span> {
    let mut spans = Vec::new();
    for (kind, shape) in SHAPES.iter() {
        for captures in shape.captures_iter(text) {
            let groups = captures.iter().skip(1).flatten();
            let private = groups.filter(|group| !is_harmless(*kind, text, group.range()));
            spans.extend(private.map(|group| Span::new(text, group.range(), *kind)));
        }
    }
    let random = LONG_WORD
        .find_iter(text)
        .filter(|word| keys::looks_random(word.as_str()));
    let secrets = (random.map(|word| word.range()))
        .chain(keys::find(text))
        .chain(assignments::find(text));
    spans.extend(secrets.map(|range| Span::new(text, range, Kind::Secret)));
    let hosts = hosts::find(text).into_iter();
    spans.extend(hosts.map(|range| Span::new(text, range, Kind::Host)));
    for captures in HOME.captures_iter(text) {
        let (Some(whole), Some(name)) = (captures.get(0), captures.get(1)) else {
            continue;
        };
        let span = name_span(text, name, Kind::User);
        // In `/opt/app/home/lib`, `lib` is nobody.
        let is_nested = text[..whole.start()].ends_with(char::is_alphanumeric);
        let is_nobody = is_nested && vocabulary::is_technical(&span.key);
        if !is_nobody && !is_harmless(Kind::User, text, name.range()) {
            spans.push(span);
        }
    }
    for captures in WINDOWS_PROFILE.captures_iter(text) {
        let names = captures.iter().skip(1).flatten();
        let names = names.map(|name| name_span(text, name, Kind::WindowsUser));
        spans
            .extend(names.filter(|name| !["public", "default", "all users"].contains(&&*name.key)));
    }
    spans.retain(|span| !span.range.is_empty());
    spans
}

/// Leaves out the full stop of a sentence that ends in a path.
fn name_span(text: &str, name: regex::Match<'_>, kind: Kind) -> Span {
    let length = name.as_str().trim_end_matches('.').len();
    Span::new(text, name.start()..name.start() + length, kind)
}

/// What the name of a field or a command's option says about its value.
pub(super) fn kind_of_value(label: &str) -> Option<Kind> {
    if label.ends_with("serial") || label.ends_with("serial_number") {
        return Some(Kind::Serial);
    }
    (labels::strength(label) >= Some(Strength::Likely)).then_some(Kind::Secret)
}

/// For a variable outside the allow-list, whose value a program may still print.
pub(super) fn is_private_variable(name: &str, value: &str) -> bool {
    let has_key_in_it = value
        .split(|c: char| !c.is_ascii_alphanumeric())
        .any(|word| {
            word.len() >= 16
                && word.contains(|c: char| c.is_ascii_digit())
                && word.contains(|c: char| c.is_ascii_alphabetic())
        });
    let name = name.to_ascii_uppercase();
    let is_named_private = labels::strength(&name) >= Some(Strength::Likely)
        || ["SECRET", "PASSWORD", "TOKEN_", "_KEY_"]
            .iter()
            .any(|part| name.contains(part));
    !keys::is_path(value) && (is_named_private || has_key_in_it && !value.contains('/'))
}

/// Its four-part numbers are addresses, whatever they look like.
pub(super) fn is_address_variable(name: &str) -> bool {
    name.starts_with("SSH_")
        || name == "DISPLAY"
        || ["_ADDR", "_ADDRESS", "_HOST", "_IP"]
            .iter()
            .any(|end| name.ends_with(end))
}

/// The same text with spaces for colour codes, `\n` and `%2F`, whose last letter would otherwise
/// join the name after them. Positions do not move.
pub(super) fn blank_escapes(text: &str) -> Option<String> {
    let blanks = |escape: &regex::Captures<'_>| " ".repeat(escape[0].len());
    ESCAPE
        .is_match(text)
        .then(|| ESCAPE.replace_all(text, blanks).into_owned())
}
