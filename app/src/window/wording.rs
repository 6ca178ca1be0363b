//! Turns the core's messages into sentences that someone who has never used a terminal can read.

/// A message, and the whole of it for "Details" where something had to be left out.
#[derive(Clone, Debug, PartialEq)]
pub struct Plain {
    pub text: String,
    pub details: String,
}

impl Plain {
    /// Shortens each path to its last name. It leaves out the system's error number, and every
    /// line but the first, since those are another program's own words.
    pub fn of(message: &str) -> Self {
        let (first, quoted) = message.split_once('\n').unwrap_or((message, ""));
        let first = sentence(first.trim_end().trim_end_matches(':'));
        let whole = format!("{first}\n{quoted}").trim_end().to_owned();
        let words = words(&first).into_iter().map(|word| without_folders(&word));
        let mut text = words.collect::<Vec<_>>().join(" ");
        while let Some((before, rest)) = text.split_once(" (os error ")
            && let Some((_, after)) = rest.split_once(')')
        {
            text = format!("{before}{after}");
        }
        let details = if text == whole { String::new() } else { whole };
        Self { text, details }
    }
}

/// A path stays one word across a space in a folder's name, as in "/mnt/c/Users/Zoé Li/a".
fn words(text: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    for word in text.split(' ') {
        let is_rest = word.contains('/') && !word.contains("://") && path_in(word).is_none();
        match words.last_mut() {
            Some(last) if is_rest && path_in(last).is_some() => *last += &format!(" {word}"),
            _ => words.push(word.to_owned()),
        }
    }
    words
}

fn path_in(word: &str) -> Option<&str> {
    let path = word.trim_start_matches(['(', '"', '\'']);
    (path.starts_with('/') || path.starts_with("~/")).then_some(path)
}

fn without_folders(word: &str) -> String {
    let Some(path) = path_in(word) else {
        return word.to_owned();
    };
    let name = path
        .rsplit('/')
        .find(|name| name.contains(char::is_alphanumeric));
    let start = name.and_then(|name| path.rfind(name)).unwrap_or(0);
    format!("{}{}", &word[..word.len() - path.len()], &path[start..])
}

/// The core's errors are phrases, made to follow "error: " in a terminal.
pub fn sentence(phrase: &str) -> String {
    let mut letters = phrase.trim_end().trim_end_matches('.').chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).chain(['.']).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_and_error_numbers_move_to_the_details_and_the_cause_stays() {
        let message = "could not write /home/zoé/report.zip: Permission denied (os error 13)";
        let plain = Plain::of(message);
        assert_eq!(plain.text, "Could not write report.zip: Permission denied.");
        assert_eq!(plain.details, sentence(message));
        assert_eq!(Plain::of("see (~/a/b/), and /").text, "See (b/), and /.");
        assert_eq!(
            Plain::of("in /mnt/c/Zoé Li/a or /b /c").text,
            "In a or b c."
        );
    }

    #[test]
    fn an_installers_own_lines_move_to_the_details() {
        let plain = Plain::of("no set of packages was found:\n  × No solution found\n");
        assert_eq!(plain.text, "No set of packages was found.");
        assert!(plain.details.ends_with("found.\n  × No solution found"));
    }

    #[test]
    fn a_plain_message_has_no_details() {
        let plain = Plain::of("it is 1/2 done; see https://example.org/a.");
        assert_eq!(plain.text, "It is 1/2 done; see https://example.org/a.");
        assert_eq!(plain.details, "");
    }
}
