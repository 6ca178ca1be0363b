//! Network addresses, told apart from the four-part versions of kernels and NVIDIA's wheels.

use std::collections::HashSet;
use std::net::{Ipv4Addr, Ipv6Addr};
use std::sync::LazyLock;

use regex::Regex;

use super::{Kind, Span, pattern, tail};

/// No version of a kernel, driver component or GPU library has reached these.
const HIGHEST_MAJOR: u8 = 40;
const HIGHEST_UNLABELLED: [u8; 2] = [13, 30];

static DOTTED: LazyLock<Regex> = LazyLock::new(|| pattern(r"[0-9]+(?:\.[0-9]+){3,}"));
static COLONS: LazyLock<Regex> = LazyLock::new(|| pattern(r"[0-9A-Za-z_]*(?::[0-9A-Za-z_]*){2,}"));
static HARDWARE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^[0-9A-Fa-f]{2}(?::[0-9A-Fa-f]{2}){5}$"));
static BEFORE_ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i-u:://|@|(?:\b|_)(?:ip|addr(?:ess)?|host(?:name)?|(?:name)?server|inet|proxy|gateway|peer|master|ssh|ping|connect[a-z]* (?:to|from))["' =:(<\[]{1,4})$"#,
    )
});
static AFTER_ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^(?::[0-9]{2}|<[0-9]+>|["'], [0-9]{2,5}\)| port )"#));
static BEFORE_VERSION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i-u:(?:version|release)[a-z_]*["' =:]{1,4}|(?:nvidia|\bcu|libcu|nccl|npp|tensorrt|kernel|wsl)[a-z0-9_-]*[ (:-]{1,24}|[=<>~]= ?|\.so\.|\bv)$"#,
    )
});

/// What the material shows its four-part numbers to be.
#[derive(Clone, Default)]
pub(super) struct Numbers {
    versions: HashSet<Ipv4Addr>,
    addresses: HashSet<Ipv4Addr>,
}

impl Numbers {
    pub fn learn_versions(&mut self, value: &str) {
        self.versions
            .extend(dotted(value).map(|(_, _, number)| number));
    }

    pub fn learn_addresses(&mut self, value: &str) {
        self.addresses
            .extend(dotted(value).map(|(_, _, number)| number));
    }

    pub fn learn_from_text(&mut self, text: &str) {
        for (before, after, number) in dotted(text) {
            if is_labelled_address(before, after) {
                self.addresses.insert(number);
            } else if number.octets()[0] <= HIGHEST_MAJOR
                && BEFORE_VERSION.is_match(tail(before, 64))
            {
                self.versions.insert(number);
            }
        }
    }

    fn is_version(&self, number: Ipv4Addr) -> bool {
        let [major, minor, ..] = number.octets();
        // cuRAND and TensorRT share their first number with private networks.
        let looks_like_one =
            major != 10 && major <= HIGHEST_UNLABELLED[0] && minor <= HIGHEST_UNLABELLED[1];
        self.versions.contains(&number) || looks_like_one && !self.addresses.contains(&number)
    }
}

pub(super) fn find(text: &str, numbers: &Numbers) -> Vec<Span> {
    let mut spans = Vec::new();
    for (before, after, number) in dotted(text) {
        let is_address = is_labelled_address(before, after) || !numbers.is_version(number);
        if is_address && !number.is_loopback() && !number.is_unspecified() {
            spans.push(Span::new(
                text,
                before.len()..text.len() - after.len(),
                Kind::Address,
            ));
        }
    }
    for found in COLONS.find_iter(text) {
        // A label or a port may be joined on: `addr:fe80::1`, `fe80::1:`.
        let whole = found.as_str();
        let unlabelled = whole.split_once(':').map_or(whole, |(_, rest)| rest);
        let address = [whole, unlabelled].into_iter().find_map(|candidate| {
            let trimmed = candidate.trim_end_matches(':');
            let address = [candidate, trimmed]
                .into_iter()
                .find(|text| is_colon_address(text))?;
            let start = found.end() - candidate.len();
            Some(start..start + address.len())
        });
        spans.extend(address.map(|range| Span::new(text, range, Kind::Address)));
    }
    spans
}

/// Each four-part number, with the text before and after it.
fn dotted(text: &str) -> impl Iterator<Item = (&str, &str, Ipv4Addr)> {
    DOTTED.find_iter(text).filter_map(|found| {
        Some((
            &text[..found.start()],
            &text[found.end()..],
            found.as_str().parse().ok()?,
        ))
    })
}

fn is_labelled_address(before: &str, after: &str) -> bool {
    BEFORE_ADDRESS.is_match(tail(before, 32)) || AFTER_ADDRESS.is_match(after)
}

/// `c10::` and `add::face` are C++, and `::1` is every computer's.
fn is_colon_address(text: &str) -> bool {
    let groups = text.split(':').filter(|group| !group.is_empty()).count();
    let is_specific = groups >= 2 && text.len() >= 7 && text.contains(|c: char| c.is_ascii_digit());
    is_specific && (text.parse::<Ipv6Addr>().is_ok() || HARDWARE.is_match(text))
}
