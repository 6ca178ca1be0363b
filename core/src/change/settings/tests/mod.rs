//! Fixes against real shells, interpreters and file systems, in scratch homes.

mod agreement;
mod dotfiles;
mod formats;
mod interruptions;
mod mixed_edits;
mod python;
mod refusals;
mod scopes;

use std::path::Path;

use super::Request;
use super::arrival::arrives_in;
use super::plan::{Unreachable, plan_for};
use crate::base::Error;
use crate::change::history::{history_in, recover_in};
use crate::change::{ChangeKind, Context, FixState, HistoryEntry, Journal, Plan, Records};
use crate::machine::process::{Cancel, Environment};
use crate::machine::shell::testing::Scratch;
use crate::model::snapshot::{Edit, Link, List, Scope};

fn set(name: &str, value: &str, replaces: Option<&str>) -> Edit {
    Edit::Set {
        name: name.into(),
        value: value.into(),
        replaces: replaces.map(Into::into),
    }
}

fn unset(name: &str, value: &str) -> Edit {
    Edit::Unset {
        name: name.into(),
        value: Some(value.into()),
    }
}

fn add(name: &str, list: List, entry: &str) -> Edit {
    Edit::Add {
        name: name.into(),
        list,
        entry: entry.into(),
    }
}

fn drop_entry(name: &str, list: List, entry: &str) -> Edit {
    Edit::Drop {
        name: name.into(),
        list,
        entry: entry.into(),
    }
}

fn link(name: &str, target: &str) -> Edit {
    Edit::Link {
        links: vec![Link {
            name: name.into(),
            target: target.into(),
        }],
    }
}

fn harmless() -> [Edit; 1] {
    [set("FIXED", "1", None)]
}

fn request(scope: &Scope, edits: &[Edit]) -> Request {
    Request {
        cause: "environment-setting".into(),
        summary: "Correct a setting".into(),
        reason: "The GPU test failed with it".into(),
        scope: scope.clone(),
        edits: edits.to_vec(),
        targets: Vec::new(),
    }
}

impl Journal {
    fn apply_setting(&mut self, plan: &Plan) -> Result<String, Error> {
        let context = Context {
            environment: &Environment::default(),
            cancel: &Cancel::default(),
            announce: &drop,
        };
        self.apply(plan, &context)
            .map(|applied| applied.id)
            .map_err(|failed| failed.cause)
    }
}

impl Scratch {
    fn journal(&self) -> Journal {
        Journal::open_in(self.user.folders.clone(), ChangeKind::Setting).unwrap()
    }

    /// Applies a fix without looking whether it arrives.
    fn fix(&self, scope: &Scope, edits: &[Edit]) -> String {
        let mut journal = self.journal();
        let id = journal
            .apply_setting(&plan_for(&self.user, request(scope, edits)).unwrap())
            .unwrap();
        journal.mark_verified(&id).unwrap();
        id
    }

    fn undo(&self, id: &str) {
        self.journal().undo(id).unwrap();
    }

    fn arrives(&self, scope: &Scope, edits: &[Edit]) -> bool {
        let request = request(scope, edits);
        arrives_in(
            &self.user.folders,
            &request,
            &[self.terminal()],
            &Cancel::default(),
        )
    }

    /// Enough of an environment for a test that never starts it.
    fn empty_environment(&self, name: &str) -> Scope {
        self.write(&format!("{name}/pyvenv.cfg"), "");
        let prefix = self.text_path(name);
        let [interpreter, site_packages] =
            ["bin/python", "lib/site-packages"].map(|part| format!("{prefix}/{part}"));
        Scope::Python {
            interpreter,
            prefix,
            site_packages,
        }
    }

    fn history(&self) -> Vec<HistoryEntry> {
        history_in(&self.user.folders).unwrap()
    }

    fn refusal(&self, edit: Edit) -> Unreachable {
        plan_for(&self.user, request(&Scope::Terminals, &[edit])).unwrap_err()
    }

    fn venv(&self, name: &str) -> Scope {
        self.run("python3", &["-m", "venv", "--without-pip", name]);
        self.environment(&self.path(name))
    }

    fn environment(&self, prefix: &Path) -> Scope {
        let interpreter = prefix.join("bin/python").to_str().unwrap().to_owned();
        let ask = "import sysconfig; print(sysconfig.get_path('purelib'))";
        let site_packages = self.run(&interpreter, &["-B", "-c", ask]);
        Scope::Python {
            interpreter,
            prefix: prefix.to_str().unwrap().into(),
            site_packages,
        }
    }

    /// A shared library whose `answer()` returns `answer`.
    fn library(&self, name: &str, answer: u32) -> String {
        let source = self.write(
            &format!("{name}.c"),
            format!("int answer(void) {{ return {answer}; }}"),
        );
        let path = self.text_path(name);
        let soname = "-Wl,-soname,libanswer.so.1";
        self.run(
            "cc",
            &[
                "-shared",
                "-fPIC",
                soname,
                "-o",
                &path,
                source.to_str().unwrap(),
            ],
        );
        path
    }
}
