//! Markdown for a GitHub issue. The machine's text goes in only through [`inline`] and [`fenced`].

use super::contents::{Contents, Document, command_and_output};
use super::details;
use super::details::Section;
use crate::base::text::{clipped, readable_time, visible};
use crate::model::diagnosis::Finding;

/// GitHub takes 65,536 characters. The rest is room for the user's own words.
pub(super) const LARGEST_BYTES: usize = 60_000;
/// For each block of text, in the order tried.
const BLOCK_BYTES: [usize; 4] = [16_000, 6_000, 2_000, 600];
const INLINE_BYTES: usize = 2_000;
const CUT_NOTE: &str = "The rest did not fit here. The zip report has all of it.\n";

pub(super) fn report(contents: &Contents) -> String {
    let Document {
        diagnosis,
        snapshot,
        ..
    } = &contents.document;
    let sections = details::sections(diagnosis, snapshot);
    fitted(|page| {
        page.add(format!("## {}", inline(&diagnosis.headline)));
        page.add(inline(&diagnosis.coverage));
        page.account(&contents.document);
        let cards = diagnosis.cards.iter();
        page.list(cards.map(|card| {
            format!(
                "**{}: {}.** {}",
                inline(&card.title),
                card.status.word(),
                inline(&card.summary)
            )
        }));
        diagnosis
            .findings
            .iter()
            .for_each(|finding| page.finding(finding));
        page.untested(&contents.document);
        page.add("### Details".to_owned());
        for Section { title, text, .. } in &sections {
            page.folded(title, text);
        }
        page.signature(&contents.document);
    })
}

/// Shortens every block until the whole fits, and only then leaves out the end.
pub(super) fn fitted(write: impl Fn(&mut Page)) -> String {
    let mut page = Page {
        parts: Vec::new(),
        block_bytes: 0,
    };
    for block_bytes in BLOCK_BYTES {
        page = Page {
            parts: Vec::new(),
            block_bytes,
        };
        write(&mut page);
        let whole = page.parts.join("\n\n") + "\n";
        if whole.len() <= LARGEST_BYTES {
            return whole;
        }
    }
    let mut start = String::new();
    for part in page.parts {
        if start.len() + part.len() + 2 + CUT_NOTE.len() > LARGEST_BYTES {
            break;
        }
        start += &(part + "\n\n");
    }
    start + CUT_NOTE
}

pub(super) struct Page {
    /// Each is complete, so the page can end after any of them.
    parts: Vec<String>,
    block_bytes: usize,
}

impl Page {
    pub fn add(&mut self, markdown: String) {
        self.parts
            .extend(Some(markdown).filter(|markdown| !markdown.is_empty()));
    }

    pub fn block(&mut self, language: &str, text: &str) {
        self.add(fenced(language, &clipped(&visible(text), self.block_bytes)));
    }

    pub fn folded(&mut self, title: &'static str, text: &str) {
        if !text.trim().is_empty() {
            let block = fenced("text", &clipped(&visible(text), self.block_bytes));
            self.add(format!(
                "<details><summary>{title}</summary>\n\n{block}\n\n</details>"
            ));
        }
    }

    fn list(&mut self, items: impl Iterator<Item = String>) {
        self.add(
            items
                .map(|item| format!("- {item}"))
                .collect::<Vec<_>>()
                .join("\n"),
        );
    }

    /// What the user wrote, pasted and ran.
    pub fn account(
        &mut self,
        Document {
            account, snapshot, ..
        }: &Document,
    ) {
        if !account.description.is_empty() {
            self.add("### What happened".to_owned());
            let description = clipped(&account.description, self.block_bytes);
            let lines = description
                .lines()
                .map(|line| format!("> {}", escaped(line)));
            self.add(lines.collect::<Vec<_>>().join("\n"));
        }
        if !account.error_text.is_empty() {
            self.add("### The error".to_owned());
            self.block("text", &account.error_text);
        }
        let (command, output) = command_and_output(snapshot);
        if !command.is_empty() {
            self.add("### The command".to_owned());
            self.block("text", &format!("$ {command}\n{output}"));
        }
    }

    fn finding(&mut self, finding: &Finding) {
        let word = finding.severity.word();
        self.add(format!("### {word}: {}", inline(&finding.title)));
        self.add(inline(&finding.effect));
        self.add(format!(
            "**Cause** ({}): {}",
            code(&finding.id),
            inline(&finding.cause)
        ));
        let mut exact: Vec<String> = finding
            .evidence
            .iter()
            .map(details::evidence_text)
            .collect();
        for fix in &finding.fixes {
            self.add(format!(
                "**{}:** {}",
                details::fix_label(fix),
                inline(&fix.summary)
            ));
            if fix.steps.is_empty() {
                exact.push(format!("\nThe fix, for {}:\n{}", fix.scope, fix.preview));
            }
            for step in &fix.steps {
                self.add(format!("- {}", inline(&details::step_text(step))));
                step.command
                    .iter()
                    .for_each(|command| self.block("text", command));
            }
        }
        self.folded("Evidence and exact changes", &exact.join("\n"));
    }

    pub fn untested(&mut self, document: &Document) {
        let untested = details::untested(&document.diagnosis);
        self.add("### Not tested".to_owned());
        self.list(
            untested
                .iter()
                .map(|line| inline(line))
                .chain([details::NEVER_TESTED.to_owned()]),
        );
    }

    pub fn signature(
        &mut self,
        Document {
            diagnosis,
            snapshot,
            ..
        }: &Document,
    ) {
        self.add(format!(
            "Checked by GPU Ready {} on {}. Names such as `USER_1` stand for private details.",
            inline(&diagnosis.app_version),
            readable_time(&snapshot.taken_at)
        ));
    }
}

/// One line in which nothing is markup, a link or a mention.
pub(super) fn inline(text: &str) -> String {
    escaped(&clipped(text, INLINE_BYTES))
}

/// A word that could mean something becomes code: a backslash does not stop `@name` or `#12`.
fn escaped(text: &str) -> String {
    let text = visible(text);
    let words = text.split_whitespace().enumerate().map(|(index, word)| {
        let core = word
            .trim_start_matches(['(', '"'])
            .trim_end_matches(['.', ',', ';', ':', '?', '!', ')', '"']);
        let is_plain = core
            .chars()
            .all(|c| c.is_alphanumeric() || "-.,'%()".contains(c))
            && !core.to_lowercase().contains("www.");
        // At the start of a line, `-` and `1.` begin a list.
        let begins_list = index == 0
            && !core.contains(char::is_alphabetic)
            && (core != word || word.starts_with('-'));
        match word.split_once(core) {
            _ if begins_list => code(word),
            Some((before, after)) if !is_plain => format!("{before}{}{after}", code(core)),
            _ => word.to_owned(),
        }
    });
    words.collect::<Vec<_>>().join(" ")
}

fn code(word: &str) -> String {
    // Three backticks at the start of a line open a block only if no other follows on that line.
    let ticks = "`".repeat(longest_backtick_run(word) + 1);
    let padding = if word.contains('`') { " " } else { "" };
    format!("{ticks}{padding}{word}{padding}{ticks}")
}

/// The fence is longer than any run of backticks inside, so nothing there can close it.
fn fenced(language: &str, text: &str) -> String {
    let fence = "`".repeat((longest_backtick_run(text) + 1).max(3));
    format!("{fence}{language}\n{}\n{fence}", text.trim_matches('\n'))
}

fn longest_backtick_run(text: &str) -> usize {
    text.split(|character| character != '`')
        .map(str::len)
        .max()
        .unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_that_could_be_markup_become_code() {
        assert_eq!(inline("JAX can't (yet) use it."), "JAX can't (yet) use it.");
        assert_eq!(
            inline("Drop /a/b (from LD_PATH)."),
            "Drop `/a/b` (from `LD_PATH`)."
        );
        assert_eq!(
            inline("<b>x</b>\n# @team #12 www.a.example"),
            "`<b>x</b>` `#` `@team` `#12` `www.a.example`"
        );
        assert_eq!(inline("1. a``b ![x](y)"), "`1.` ``` a``b ``` `![x](y`)");
        assert_eq!(inline("--- 2 GPUs"), "`---` 2 GPUs");
    }

    #[test]
    fn nothing_inside_a_block_closes_it() {
        assert_eq!(
            fenced("text", "a\n````\nb\n"),
            "`````text\na\n````\nb\n`````"
        );
    }

    #[test]
    fn a_page_that_cannot_fit_ends_between_blocks() {
        let page = fitted(|page| (0..200).for_each(|_| page.folded("Log", &"x".repeat(900))));
        assert!(page.len() <= LARGEST_BYTES && page.len() > LARGEST_BYTES / 2);
        assert!(page.ends_with(&format!("</details>\n\n{CUT_NOTE}")));
    }
}
