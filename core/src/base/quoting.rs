/// The two languages that start-up files are written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// sh, bash and zsh.
    Posix,
    Fish,
}

/// One word that sh, bash and zsh read back unchanged.
pub(crate) fn quote(text: &str) -> String {
    Dialect::Posix.quote(text)
}

impl Dialect {
    pub fn quote(self, text: &str) -> String {
        // zsh expands `=word`, also after a colon in an assignment.
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-./,:+@".contains(c);
        if !text.is_empty() && text.chars().all(is_plain) {
            return text.to_owned();
        }
        match self {
            Self::Posix => format!("'{}'", text.replace('\'', r"'\''")),
            Self::Fish => format!("'{}'", text.replace('\\', r"\\").replace('\'', r"\'")),
        }
    }

    pub fn command(self, words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
        words
            .into_iter()
            .map(|word| self.quote(word.as_ref()))
            .collect::<Vec<_>>()
            .join(" ")
    }
}
