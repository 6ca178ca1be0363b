//! The ptxas that Triton takes. Releases differ, so the installed one's source is read.

use std::path::{Path, PathBuf};

use super::Inspection;
use crate::base::files::read_small_file;
use crate::machine::process::is_executable;
use crate::model::snapshot::PythonEnvironment;
use crate::model::snapshot::compiling::{CompileJob, CudaTool, ObstacleKind, Triton};

pub(super) fn folder(python: &PythonEnvironment) -> Option<PathBuf> {
    let mut folders = (python.search_path.iter()).map(|site| Path::new(site).join("triton"));
    folders.find(|folder| folder.join("__init__.py").is_file())
}

impl Inspection<'_> {
    pub(super) fn read_triton(&mut self, folder: &Path) {
        let read = |file| read_small_file(&folder.join(file)).unwrap_or_default();
        let source = read("backends/nvidia/compiler.py");
        // Recent releases run whatever is named, and pass over only what is gone or fails.
        let runs_any_path = read("knobs.py").contains("CalledProcessError, FileNotFoundError");
        let mut choose = |variable: &str, own: &str| -> Option<CudaTool> {
            if let Some(path) = self.value(variable).map(PathBuf::from) {
                if let Some(named) = self.describe_tool(&path, "--help") {
                    let chosen_by = self.setting(variable);
                    return Some(CudaTool { chosen_by, ..named });
                }
                if runs_any_path && path.exists() && !is_executable(&path) {
                    let jobs = vec![CompileJob::Triton];
                    self.add_faulty_variable(ObstacleKind::NoSuchProgram, jobs, variable);
                }
            }
            let own = Some(folder.join("backends/nvidia/bin").join(own));
            self.describe_tool(&own.filter(|own| is_executable(own))?, "--help")
        };
        let blackwell_from = blackwell_from(&source);
        let triton = Triton {
            ptxas: (blackwell_from != Some(0))
                .then(|| choose("TRITON_PTXAS_PATH", "ptxas"))
                .flatten(),
            blackwell_ptxas: blackwell_from
                .and_then(|_| choose("TRITON_PTXAS_BLACKWELL_PATH", "ptxas-blackwell")),
            blackwell_from,
            ends_at_cuda_12: source.contains("major == 12") && !source.contains("= 13"),
        };
        self.found.triton = Some(triton);
    }
}

fn blackwell_from(source: &str) -> Option<u32> {
    let body = source
        .split_once("def get_ptxas(")?
        .1
        .split("\n\n\n")
        .next()?;
    let comparison = body.split_once("arch >= ").or(body.split_once("arch < "));
    let number = comparison.and_then(|(_, rest)| {
        let digits = rest.split(|c: char| !c.is_ascii_digit()).next()?;
        digits.parse().ok()
    });
    body.contains("blackwell").then(|| number.unwrap_or(0))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_second_ptxas_serves_no_card_some_cards_or_all() {
        let from = |body: &str| {
            super::blackwell_from(&format!(
                "def get_ptxas(arch):\n    {body}\n\n\nblackwell = arch >= 7\n"
            ))
        };
        assert_eq!(from("return ptxas"), None);
        assert_eq!(
            from("return blackwell if arch >= 100 else ptxas"),
            Some(100)
        );
        assert_eq!(from("return ptxas if arch < 90 else blackwell"), Some(90));
        assert_eq!(from("return blackwell"), Some(0));
    }
}
