//! Reads what a package manager prints: how far it is, and why it failed.

use crate::judge::explain::Explanation;
use crate::machine::process::Finished;
use crate::model::packages::{TORCH_INDEXES, name_of};

const QUOTED_LINES: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Reason {
    DiskFull,
    Certificate,
    Proxy,
    SignIn,
    Unreachable,
    Build,
    Unsolvable,
}

/// In lower case, and the deepest reason first: pip ends every network failure with "no matching
/// distribution", and uv starts every one with "error sending request".
const PHRASES: &[(Reason, &[&str])] = &[
    (Reason::DiskFull, &["no space left", "quota exceeded"]),
    (
        Reason::Certificate,
        &[
            "certificate_verify_failed",
            "invalid peer certificate",
            "ssl certificate problem",
            "condasslerror",
            "ssl peer certificate",
            "ca certificate bundle",
        ],
    ),
    (
        Reason::Proxy,
        &[
            "proxyerror",
            "tunnel error",
            "resolve proxy",
            "proxy authentication",
            "connect tunnel failed",
        ],
    ),
    (
        Reason::SignIn,
        &[
            "401 unauthorized",
            "401 error",
            "http 401",
            "403 forbidden",
            "403 client error",
            "http error 403",
            "authorization error",
        ],
    ),
    (
        Reason::Build,
        &[
            "failed building wheel",
            "failed to build",
            "subprocess-exited-with-error",
            "pep517 build of a dependency failed",
        ],
    ),
    (
        Reason::Unreachable,
        &[
            "connection broken",
            "connection failed",
            "connection refused",
            "connection reset",
            "connectionerror",
            "all attempts to connect",
            "dns error",
            "error sending request",
            "failed to fetch",
            "network is unreachable",
            "resolve host",
            "connect to server",
            "timed out",
        ],
    ),
    (
        Reason::Unsolvable,
        &[
            "no matching distribution",
            "resolutionimpossible",
            "no solution found",
            "unsatisfiable",
            "packagesnotfound",
            "could not solve",
            "cannot solve",
            "failed to solve",
            "version solving failed",
            "could not find a matching version",
        ],
    ),
];

/// Reads `  Downloading nvidia_cublas-13.1.0.3-py3-none-any.whl (423.1 MB)` from pip, and
/// `Downloading nvidia-cublas (403.5MiB)` from uv.
pub(super) fn step(line: &str) -> Option<String> {
    let line = line.trim();
    let installing = [
        "Installing collected packages",
        "Prepared ",
        "Linking ",
        "Executing trans",
    ];
    if installing.iter().any(|start| line.starts_with(start)) {
        return Some("Installing the packages".to_owned());
    } else if line.starts_with("Building ") {
        return Some("Compiling, which can take a long time".to_owned());
    } else if line.starts_with("Downloading and Extracting") {
        return Some("Downloading the packages".to_owned());
    }
    let (file, size) = line.strip_prefix("Downloading ")?.split_once(" (")?;
    let file = file
        .rsplit('/')
        .next()
        .filter(|file| !file.ends_with(".metadata"))?;
    let name = if file.contains('.') {
        file.split('-').next()?
    } else {
        name_of(file)
    };
    Some(format!("Downloading {} ({size}", name.replace('_', "-")))
}

/// One line in plain words, then the tool's own last words.
pub(super) fn failure(name: &str, finished: &Finished, has_mirror: bool) -> String {
    let (stdout, stderr) = (finished.stdout_text(), finished.stderr_text());
    let all = strip_ansi_escapes::strip_str(format!("{stdout}\n{stderr}"));
    let reason =
        in_words(&all, has_mirror).unwrap_or_else(|| format!("{name} {}", finished.ending));
    let lines = |text: &str| -> Vec<String> {
        text.lines()
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .map(Into::into)
            .collect()
    };
    // With `--json`, conda puts its complaint in the answer, and general advice after it.
    let answer: serde_json::Value = serde_json::from_str(&stdout).unwrap_or_default();
    let quoted = match (answer["message"].as_str(), lines(&all)) {
        (Some(complaint), _) => lines(complaint).into_iter().take(QUOTED_LINES).collect(),
        (None, mut all) => all.split_off(all.len().saturating_sub(QUOTED_LINES)),
    };
    match &quoted[..] {
        [] => reason,
        last => format!("{reason}.\n{name} said:\n{}", last.join("\n")),
    }
}

fn in_words(output: &str, has_mirror: bool) -> Option<String> {
    // uv and pixi wrap their messages, behind a drawn margin.
    let words = output.split_whitespace().filter(|word| *word != "│");
    let lower = words.collect::<Vec<_>>().join(" ").to_lowercase();
    let is_said = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains(phrase));
    let (reason, _) = PHRASES.iter().find(|(_, phrases)| is_said(phrases))?;
    let words = match reason {
        Reason::DiskFull => "the disk is full",
        Reason::Certificate => {
            "this computer does not trust the package server's certificate; on a company's network, ask for its certificate to be installed"
        }
        Reason::Proxy => "the proxy in your settings did not let the download through",
        Reason::SignIn => {
            "the package server refused the download; it may need a user name and password"
        }
        Reason::Unreachable if lower.contains(TORCH_INDEXES) => {
            "PyTorch's own download server could not be reached; some networks block it"
        }
        Reason::Unreachable if has_mirror => {
            "the package server in your settings could not be reached; it may need your company's network or VPN"
        }
        Reason::Unreachable => {
            "the packages could not be downloaded; check the internet connection"
        }
        Reason::Unsolvable => {
            "no set of packages was found that fits this card and what is installed"
        }
        Reason::Build => {
            let known = Explanation::of_text(output).ok();
            let cause = known.and_then(|it| it.candidates.into_iter().next());
            let cause = cause.map(|it| format!(". The likely cause: {}", it.title));
            return Some(format!(
                "a package could not be compiled{}",
                cause.unwrap_or_default()
            ));
        }
    };
    Some(words.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn downloads_are_named_without_their_address() {
        for (line, expected) in [
            (
                "  Downloading nvidia_cublas-13.1-py3-none-any.whl (423 MB)",
                "nvidia-cublas (423 MB)",
            ),
            (
                "Downloading https://me:x@a.example/p/jax-0.5.3-py3-none-any.whl (2 MB)",
                "jax (2 MB)",
            ),
            (
                "Downloading nvidia-cudnn-cu12 (689.0MiB)",
                "nvidia-cudnn-cu12 (689.0MiB)",
            ),
        ] {
            assert_eq!(step(line), Some(format!("Downloading {expected}")));
        }
        assert_eq!(
            step("Downloading jax-0.5.3-py3-none-any.whl.metadata (9 kB)"),
            None
        );
    }

    #[test]
    fn the_internet_is_blamed_only_when_nothing_else_is_at_fault() {
        let retry = |error: &str| {
            format!(
                "WARNING: Retrying after connection broken by '{error}'\nERROR: No matching distribution found for jax"
            )
        };
        let uv = |end: &str| {
            format!("error: Failed to fetch: `https://a.example/jax/`\n  Caused by: {end}")
        };
        for (output, has_mirror, expected) in [
            (retry("NewConnectionError()"), false, "internet"),
            (
                retry("NewConnectionError()"),
                true,
                "server in your settings",
            ),
            (
                retry("SSLError([SSL: CERTIFICATE_VERIFY_FAILED])"),
                false,
                "certificate",
            ),
            (
                retry("ProxyError('Cannot connect to proxy.')"),
                false,
                "proxy",
            ),
            (
                uv("invalid peer\n  │ certificate: UnknownIssuer"),
                false,
                "certificate",
            ),
            (
                uv("HTTP status client error (401 Unauthorized)"),
                true,
                "password",
            ),
            (
                uv(&format!(
                    "error sending request for url ({TORCH_INDEXES}cu126/torch/)"
                )),
                false,
                "PyTorch's own",
            ),
            (
                "× No solution found: connection-pool depends on a<1".to_owned(),
                false,
                "no set of",
            ),
            (
                "Failed to build `a`\nsrc/connection.c: timed out".to_owned(),
                false,
                "compiled",
            ),
        ] {
            let words = in_words(&output, has_mirror).unwrap();
            assert!(words.contains(expected), "{output}: {words}");
        }
    }
}
