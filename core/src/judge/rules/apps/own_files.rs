//! Fixes in an app's own files, since an app that a menu starts reads no terminal's settings.

use crate::model::apps::found::{AppCopy, FileEdit, OptionEdit, OptionSource, SetOption};
use crate::model::diagnosis::{Automatic, Evidence, Finding, Fix, FixKind, Step};
use crate::model::setting_words::describe_scope;
use crate::model::snapshot::{Edit, Scope, Snapshot};
use crate::model::wording::capitalised;

pub(super) fn edit_fix(
    app: &AppCopy,
    summary: &str,
    file: &str,
    edit: OptionEdit,
    proven: bool,
) -> Fix {
    let close = app.launcher.iter().filter(|_| app.starts_from_menu);
    let close =
        close.map(|launcher| format!(" Close {launcher} first, or it may put the old value back."));
    Fix {
        kind: FixKind::Setting,
        summary: summary.to_owned() + &close.collect::<String>(),
        scope: format!("{} alone", app.name),
        proven,
        preview: format!("In {file}, {}.", edit.describe()),
        steps: Vec::new(),
        automatic: Some(Automatic::AppOption(FileEdit {
            file: file.to_owned(),
            edit,
        })),
    }
}

/// `change` is an instruction that starts in lower case.
pub(super) fn by_hand(
    app: &AppCopy,
    summary: &str,
    place: Option<(&str, u32)>,
    change: &str,
) -> Fix {
    let step = match (
        app.launcher.as_ref().filter(|_| app.starts_from_menu),
        place,
    ) {
        (Some(launcher), _) => Step::linux(format!(
            "In {launcher}, open this app's settings and {change}."
        )),
        (_, Some((file, line))) => Step::edit_line(file, line, change, false),
        _ => Step::linux(format!(
            "{} wherever you start {}.",
            capitalised(change),
            app.name
        )),
    };
    Fix::manual(
        summary,
        vec![step, Step::linux(format!("Start {} again.", app.name))],
    )
}

impl SetOption {
    /// A sentence that says where it comes from.
    pub(super) fn origin(&self, app: &AppCopy) -> String {
        match &self.source {
            OptionSource::File { file, .. } => format!("{file} gives it {}.", self.text),
            OptionSource::Process => {
                format!(
                    "The {} that is running now was started with {}.",
                    app.name, self.text
                )
            }
            OptionSource::Terminal => format!("Your terminal sets {}.", self.text),
        }
    }

    /// Adds its place, and the fix that takes it out.
    pub(super) fn complete(
        &self,
        mut finding: Finding,
        app: &AppCopy,
        summary: &str,
        proven: bool,
    ) -> Finding {
        let change = format!("take out {}", self.text);
        let OptionSource::File { file, line, cure } = &self.source else {
            return finding.with_fix(by_hand(app, summary, None, &change));
        };
        finding.evidence.push(set_here(&self.text, file, *line));
        finding.with_fix(match cure {
            Some(edit) => edit_fix(app, summary, file, edit.clone(), proven),
            None => by_hand(app, summary, Some((file, line.unwrap_or(1))), &change),
        })
    }
}

fn set_here(setting: &str, file: &str, line: Option<u32>) -> Evidence {
    Evidence {
        text: format!("{setting} is set here"),
        file: Some(file.to_owned()),
        line,
    }
}

/// Moves a proven setting to a place that the app reads, and that its own files do not override.
pub(crate) fn fix_where_it_looks(finding: &mut Finding, snapshot: &Snapshot, app: &AppCopy) {
    for fix in &mut finding.fixes {
        let Some(Automatic::Settings { scopes, edits, .. }) = &mut fix.automatic else {
            continue;
        };
        let is_edited = |name: &str| edits.iter().any(|edit| edit.variable() == Some(name));
        if let Some(own) = app
            .variables
            .iter()
            .rfind(|it| is_edited(&it.origin.setting))
        {
            let (name, file, line) = (&own.origin.setting, &own.origin.file, own.origin.line);
            let value = snapshot.settings.variables.get(name).cloned();
            let apply = |value: Option<String>, edit: &Edit| edit.applied_to(value.as_deref());
            let edit = OptionEdit::Assign(name.clone(), edits.iter().fold(value, apply));
            finding.evidence.retain(|evidence| evidence.file.is_none());
            finding.evidence.insert(0, set_here(name, file, Some(line)));
            *fix = match own.is_editable {
                true => edit_fix(app, &fix.summary, file, edit, fix.proven),
                false => by_hand(app, &fix.summary, Some((file, line)), &edit.describe()),
            };
        } else if app.starts_from_menu {
            scopes.retain(|scope| matches!(scope, Scope::Python { .. } | Scope::Desktop));
            match scopes.first() {
                Some(scope) => fix.scope = describe_scope(scope),
                None => {
                    *fix = by_hand(
                        app,
                        &fix.summary,
                        None,
                        &format!("make this change: {}", fix.preview),
                    )
                }
            }
        }
    }
}
