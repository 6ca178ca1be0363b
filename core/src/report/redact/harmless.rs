//! Things that have the shape of something private, and that a helper needs to read.

use std::ops::Range;

use super::{Kind, tail};

/// With the servers under them. A token for one of these does not make it private.
const PUBLIC_SERVERS: [&str; 19] = [
    "anaconda.com",
    "anaconda.org",
    "bitbucket.org",
    "docker.internal",
    "docker.io",
    "github.com",
    "githubusercontent.com",
    "gitlab.com",
    "hf.co",
    "huggingface.co",
    "nvcr.io",
    "nvidia.com",
    "ollama.ai",
    "ollama.com",
    "pypi.org",
    "python.org",
    "pythonhosted.org",
    "pytorch.org",
    "storage.googleapis.com",
];
/// Under `/home`, on the machines that build Homebrew's, conda-forge's and GitHub's packages.
const BUILD_FOLDERS: [&str; 3] = [
    "linuxbrew/.linuxbrew",
    "conda/feedstock_root",
    "runner/work/",
];
const NO_SECRETS: [&str; 8] = ["none", "null", "true", "false", "0", "1", "git", ""];

pub(super) fn is_public_server(host: &str) -> bool {
    PUBLIC_SERVERS.iter().any(|server| {
        host.strip_suffix(server)
            .is_some_and(|start| start.is_empty() || start.ends_with('.'))
    })
}

pub(super) fn is_harmless(kind: Kind, text: &str, range: Range<usize>) -> bool {
    let (before, onwards) = text.split_at(range.start);
    let (found, after) = onwards.split_at(range.len());
    match kind {
        Kind::Secret => {
            let word = found.trim_end_matches([',', '.', ')']).to_lowercase();
            NO_SECRETS.contains(&word.as_str())
        }
        Kind::Server => is_public_server(found),
        Kind::Email => {
            let (name, host) = found.split_once('@').unwrap_or_default();
            let is_repository =
                is_public_server(host) && (name == "git" || is_before_host_of_url(before));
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
