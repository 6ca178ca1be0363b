//! Variables that name a program or a file, with no fallback if it is gone.

use std::path::Path;

use super::Inspection;
use crate::machine::process::is_executable;
use crate::model::snapshot::compiling::CompileJob::{self, Build, Extension, Triton};
use crate::model::snapshot::compiling::ObstacleKind;

/// How a value is read.
#[derive(Clone, Copy)]
enum Form {
    /// As one program's name, even if it is empty or has spaces.
    Program,
    /// As a program and its options, such as `ccache g++`.
    Command,
    /// As a compiler, or the folder that holds it.
    ProgramOrFolder,
    File,
}

const NAMED_TOOLS: &[(&str, Form, &[CompileJob])] = &[
    ("CC", Form::Command, &[Triton, Extension]),
    ("CC", Form::Program, &[Triton]),
    ("CXX", Form::Command, &[Triton, Extension]),
    ("PYTORCH_NVCC", Form::Command, &[Extension]),
    ("CUDACXX", Form::Command, &[Build]),
    ("CUDAHOSTCXX", Form::ProgramOrFolder, &[Build]),
    ("TRITON_LIBDEVICE_PATH", Form::File, &[Triton]),
];

impl Inspection<'_> {
    pub(super) fn check_named_tools(&mut self) {
        for (name, form, jobs) in NAMED_TOOLS {
            let jobs = self.installed(jobs);
            let value = self.environment.get(name).filter(|_| !jobs.is_empty());
            if value.is_some_and(|value| self.is_gone(value, *form)) {
                let kind = match form {
                    Form::File => ObstacleKind::NoSuchFile,
                    _ => ObstacleKind::NoSuchProgram,
                };
                self.add_faulty_variable(kind, jobs, name);
            }
        }
    }

    fn is_gone(&self, value: &str, form: Form) -> bool {
        let path = Path::new(value);
        match form {
            Form::Program => self.lacks_program(value),
            Form::ProgramOrFolder if path.is_dir() => false,
            Form::Command | Form::ProgramOrFolder => {
                let first_word = shlex::Shlex::new(value).next();
                self.lacks_program(value) && first_word.is_some_and(|it| self.lacks_program(&it))
            }
            Form::File => path.is_absolute() && !path.is_file(),
        }
    }

    fn lacks_program(&self, name: &str) -> bool {
        match Path::new(name) {
            path if path.is_absolute() => !is_executable(path),
            _ => !depends_on_folder(name) && self.environment.which(name).is_none(),
        }
    }
}

/// A path such as `./cc`, which may be right where the user works.
pub(super) fn depends_on_folder(value: &str) -> bool {
    value.contains('/') && !value.starts_with('/')
}
