//! Making a machine's text safe and short enough to show.

/// Controls, and the marks that reorder what is shown around them.
pub(crate) fn is_unsafe(character: char) -> bool {
    character.is_control() && !matches!(character, '\n' | '\t')
        || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}')
}

/// Writes out what a terminal would act on, as in `\x1b[31m`.
pub(crate) fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.replace("\r\n", "\n").chars() {
        match u32::from(character) {
            _ if !is_unsafe(character) => shown.push(character),
            code @ ..0x100 => shown.push_str(&format!("\\x{code:02x}")),
            code => shown.push_str(&format!("\\u{code:04x}")),
        }
    }
    shown
}

/// The same, where a line break would pass for the start of another entry.
pub(crate) fn visible_line(text: &str) -> String {
    visible(text).replace('\n', "\\n")
}

/// Keeps the start and, since errors come last, more of the end. Clip only after redacting: half
/// a secret is no longer recognised.
pub(crate) fn clipped(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }
    let head = text.floor_char_boundary(bytes / 3);
    let tail = text.ceil_char_boundary(text.len() - (bytes - head));
    let left_out = text[head..tail].chars().count();
    format!(
        "{}\n[{left_out} characters left out]\n{}",
        &text[..head],
        &text[tail..]
    )
}

pub(crate) fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

/// "24 December 2026 at 09:05 UTC", from RFC 3339.
pub(crate) fn readable_time(time: &str) -> String {
    time.parse::<jiff::Timestamp>()
        .map_or("an unknown date".to_owned(), |time| {
            time.strftime("%-d %B %Y at %H:%M UTC").to_string()
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_are_written_out_and_line_ends_stay() {
        assert_eq!(
            visible("\x1b[2J\u{9b}a\rb\r\n\tc\u{202e}é"),
            "\\x1b[2J\\x9ba\\x0db\n\tc\\u202eé"
        );
    }

    #[test]
    fn clipping_keeps_both_ends_and_whole_characters() {
        assert_eq!(clipped("aéééééééz", 7), "a\n[5 characters left out]\nééz");
        assert_eq!(clipped("short", 7), "short");
    }
}
