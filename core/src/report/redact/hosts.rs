//! Other computers' names, in variables, options and connection strings.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::labels::{has, last_word};
use super::{harmless, head, pattern, tail, vocabulary};

/// How the name of a setting ends that holds hosts and nothing else.
const HOST_SETTINGS: &str = "addr address addresses domain endpoint endpoints host hostname hosts \
    ip nodelist nodename origins proxy server servers";
const SWITCHES: &str = "auto off on tcp unix yes";
/// A word that ends in one of these is a host. Countries are too like file types to count alone.
const DOMAINS: &str = "ai cloud cluster com corp edu example gov internal intra intranet io \
    lan local localdomain net org svc";
const BEFORE_COUNTRY: &str = "ac co com edu gov net org";

/// Takes `_`, which no host has, so as not to find one inside `max_split_size_mb`. The brackets
/// are Slurm's, as in `node[01-04]`.
static WORD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[A-Za-z0-9_](?:[A-Za-z0-9_.-]*[A-Za-z0-9_])?(?:-?\[[0-9,-]+\])?"));
static PORT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^:(?:[0-9]{4,5}|22|80|443)(?-u:\b)"));
/// `NAME=value`, Go's `NAME:value`, and the name and the value as two strings.
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?-u:\b)([A-Z][A-Z0-9_]+|[a-z]+_proxy)(?:=["']?|:|["']\]? ?[=:,] ?["'])([^\s"']+)"#)
});
/// `host="name"`, `--master_addr name`, `Server=name;`
static SETTING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i-u:(?:\b|_)(?:host(?:name)?|server|addr|endpoint|data source)(?:["']? ?[=:] ?(["'])|=)|--[a-z_-]*(?:host|addr|endpoint) )(?:tcp:)?([A-Za-z][A-Za-z0-9_.-]*)"#,
    )
});
static URL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"([A-Za-z0-9]+)://(?:[^\s/@"']*@)?([A-Za-z][A-Za-z0-9_.-]*[A-Za-z0-9])"#)
});

pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let mut hosts = Vec::new();
    for captures in VARIABLE.captures_iter(text) {
        let (Some(name), Some(value)) = (captures.get(1), captures.get(2)) else {
            continue;
        };
        let found = in_variable(name.as_str(), value.as_str());
        hosts.extend(found.map(|host| value.start() + host.start..value.start() + host.end));
    }
    for captures in SETTING.captures_iter(text) {
        let Some(host) = captures.get(2) else {
            continue;
        };
        let (name, after) = (host.as_str(), &text[host.end()..]);
        // In `host=args.host` it is a variable.
        let is_literal = captures.get(1).is_some()
            || after.starts_with(';')
            || name.contains(|c: char| c.is_ascii_digit())
            || has_domain(name);
        if is_literal && is_private(name) && !after.starts_with("://") {
            hosts.push(host.range());
        }
    }
    for captures in URL.captures_iter(text) {
        let Some(host) = captures.get(2) else {
            continue;
        };
        // A link to a web page is there to be read.
        let is_page = has("http https", &captures[1].to_lowercase())
            && host.as_str().contains('.')
            && !PORT.is_match(&text[host.end()..]);
        if !is_page && is_private(host.as_str()) {
            hosts.push(host.range());
        }
    }
    hosts
}

/// The hosts in the value of any variable, or of a command's option.
pub(super) fn in_variable(name: &str, value: &str) -> impl Iterator<Item = Range<usize>> {
    let holds_hosts = has(HOST_SETTINGS, &last_word(name)) || name == "DISPLAY";
    let hosts = WORD.find_iter(value).filter(move |word| {
        let (before, after) = (&value[..word.start()], &value[word.end()..]);
        let is_user = after.starts_with('@') || before.ends_with("://") && is_login(after);
        let is_scheme = after.starts_with(":/") || before.is_empty() && after.starts_with(":path=");
        let starts_item = before.is_empty() || before.ends_with([',', ';', ' ']);
        let is_marked = before.ends_with("://")
            || before.ends_with('@') && is_after_login(before)
            || before.ends_with("/net/")
            || !before.ends_with('/') && PORT.is_match(after)
            || holds_hosts && starts_item && !is_scheme && !after.starts_with('=')
            || has_domain(word.as_str());
        is_marked && !is_user && is_private(word.as_str())
    });
    hosts.map(|word| word.range())
}

/// What follows the user in `user:password@host`.
fn is_login(after: &str) -> bool {
    let authority = head(after, 256).split(['/', ' ', ',']).next();
    authority.is_some_and(|authority| authority.contains('@'))
}

/// `user@host` and `https://user@host`, but not a mention, or a folder such as `/opt/gcc@latest`.
fn is_after_login(before: &str) -> bool {
    let item = tail(before, 256).rsplit([',', ' ', '=']).next();
    let lacks_user = before.ends_with(" @") || before.ends_with("/@");
    !lacks_user && item.is_some_and(|item| item.contains("://") || !item.contains('/'))
}

fn has_domain(word: &str) -> bool {
    let labels: Vec<&str> = word.rsplitn(3, '.').collect();
    match labels[..] {
        [last, _] => has(DOMAINS, last),
        [last, second, _] => has(DOMAINS, last) || last.len() == 2 && has(BEFORE_COUNTRY, second),
        _ => false,
    }
}

fn is_private(host: &str) -> bool {
    let host = host.to_lowercase();
    // conda's `HOST` is a compiler's target, such as `aarch64-conda-linux-gnu`.
    let is_target = host.contains("-linux-");
    host.starts_with(char::is_alphabetic)
        && !host.contains('_')
        && !is_target
        && !has(SWITCHES, &host)
        && !vocabulary::is_technical(&host)
        && !vocabulary::is_everyday(&host)
        && !harmless::is_public_server(&host)
}
