use std::fs;

use super::hook::Hook;
use super::script;
use super::script::Language;
use crate::base::Folders;
use crate::change::Records;
use crate::fuzz::{tree, write};

/// The user's bytes outlast the hook, also where they add more after it.
pub(crate) fn hooks(input: &[u8]) {
    let home = tree(&[".bashrc"], input);
    let line = format!(
        ". ./{} # Added by GPU Ready",
        crate::base::fingerprint(input)
    );
    let hook = Hook {
        path: home.path().join(".bashrc"),
        line,
    };
    if hook.obstacle().is_some() {
        return assert!(input.contains(&0));
    }
    let contents = || fs::read(&hook.path).expect("the file is there");
    let install = || {
        let installed = hook.survey(None).expect("the file can be read");
        hook.put_at_the_end().expect("the file can be changed");
        assert!(hook.is_at_the_end());
        installed
    };
    let installed = install();
    let hooked = contents();
    assert!(hooked.starts_with(input));
    install();
    assert_eq!(contents(), hooked);
    installed.remove().expect("the file can be changed");
    assert_eq!(contents(), input);

    write(&hook.path, [&hooked, input].concat());
    install().remove().expect("the file can be changed");
    let left = contents();
    assert!(!hook.is_in_place() && left.starts_with(input) && left.ends_with(input));
}

/// Only loads, since an open journal would change the files that it names.
pub(crate) fn journals(input: &[u8]) {
    let home = tree(&[], &[]);
    let folders = Folders::under(home.path());
    write(&Records::path(&folders), input);
    let mut records = match Records::load(&folders) {
        Ok(records) => records,
        Err(error) => return assert!(error.to_string().contains("journal.json")),
    };
    let fixes: Vec<_> = super::setting::active(&records)
        .map(|(record, change)| (record.id.as_str(), change))
        .collect();
    for language in [Language::Posix, Language::Fish, Language::Python] {
        script::generate(&folders, language, &fixes);
    }
    records.save(&folders).expect("the journal can be written");
    assert_eq!(Records::load(&folders).ok(), Some(records));
}
