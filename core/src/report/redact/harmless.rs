//! Things that have the shape of something private, and that a helper needs to read.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::{Kind, pattern, tail};

/// A token for one of these does not make the server private.
const PUBLIC_SERVERS: [&str; 7] = [
    "bitbucket.org",
    "conda.anaconda.org",
    "github.com",
    "gitlab.com",
    "huggingface.co",
    "pypi.nvidia.com",
    "pypi.org",
];
/// Under `/home`, on the machines that build Homebrew's, conda-forge's and GitHub's packages.
const BUILD_FOLDERS: [&str; 3] = [
    "linuxbrew/.linuxbrew",
    "conda/feedstock_root",
    "runner/work/",
];
const NO_SECRETS: [&str; 8] = ["none", "null", "true", "false", "0", "1", "git", ""];

/// Language models have tokens, and frameworks have keys.
static OTHER_MEANING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i-u:(?:\b|_)(?:(?:dispatch|cache|sort|primary|p?rng|random)[_-]key|(?:bos|eos|eot|pad|unk|sep|cls|mask|lf|num|per)[_ -]token)["']?[ \t]*[=:][ \t]*["']?)$"#,
    )
});

pub(super) fn is_harmless(kind: Kind, text: &str, range: Range<usize>) -> bool {
    let (before, onwards) = text.split_at(range.start);
    let (found, after) = onwards.split_at(range.len());
    match kind {
        Kind::Secret => {
            let word = found.trim_end_matches([',', '.', ')']).to_lowercase();
            // llama.cpp lists many kinds, as in `FIM PRE token = 151659`.
            let is_token_number = before.trim_end_matches([' ', '=']).ends_with(" token")
                && word.parse::<u32>().is_ok();
            NO_SECRETS.contains(&word.as_str())
                || is_token_number
                || OTHER_MEANING.is_match(tail(before, 48))
        }
        Kind::Server => PUBLIC_SERVERS.contains(&found),
        Kind::Email => {
            let (name, host) = found.split_once('@').unwrap_or_default();
            let is_repository =
                PUBLIC_SERVERS.contains(&host) && (name == "git" || is_before_host_of_url(before));
            let is_matrix_product = host.starts_with("self.") || after.starts_with('(');
            is_repository
                || is_matrix_product
                || [".service", ".slice", ".so"]
                    .iter()
                    .any(|end| found.ends_with(end))
        }
        Kind::User => BUILD_FOLDERS
            .iter()
            .any(|folder| onwards.starts_with(folder)),
        Kind::Uuid => found.len() < 8 && !found.contains(|c: char| c.is_ascii_digit()),
        _ => false,
    }
}

/// In `https://name:token@github.com`, what looks like an e-mail address is hidden as a secret.
fn is_before_host_of_url(before: &str) -> bool {
    let authority = tail(before, 256)
        .rsplit_once("://")
        .map(|(_, authority)| authority);
    authority
        .is_some_and(|text| !text.contains(|c: char| c.is_whitespace() || "/\"'<>".contains(c)))
}
