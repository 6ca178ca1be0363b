//! Which nvcc a build takes, in the order of `_find_cuda_home` in torch/utils/cpp_extension.py.

use std::path::{Path, PathBuf};

use super::Inspection;
use crate::base::files::{entries, real_path};
use crate::machine::process::is_executable;
use crate::machine::system::toolkit;
use crate::model::snapshot::compiling::{CompileJob, CudaTool, Obstacle, ObstacleKind};

const TORCH_VARIABLES: [&str; 2] = ["CUDA_HOME", "CUDA_PATH"];
const NVCC: &str = "bin/nvcc";

impl Inspection<'_> {
    pub(super) fn choose_nvcc(&mut self, has_torch: bool) {
        let mut all = self.installed_nvccs();
        let mut chosen_by = None;
        for name in TORCH_VARIABLES.into_iter().filter(|_| has_torch) {
            let Some(folder) = self.value(name).map(str::to_owned) else {
                continue;
            };
            if is_executable(&Path::new(&folder).join(NVCC)) {
                chosen_by = self.setting(name);
                break;
            }
            // With no toolkit anywhere, the variable takes nothing away.
            if !all.is_empty() {
                self.add(Obstacle {
                    kind: ObstacleKind::NoSuchToolkit,
                    jobs: vec![CompileJob::Extension],
                    path: folder,
                    variable: Some(name.to_owned()),
                    alternatives: all.iter().map(|it| it.folder().to_owned()).collect(),
                    ..Obstacle::default()
                });
            }
        }
        let path = match &chosen_by {
            Some((_, folder)) => Path::new(folder).join(NVCC),
            None => (self.environment.which("nvcc"))
                .unwrap_or_else(|| Path::new(toolkit::USUAL_PLACE).join(NVCC)),
        };
        let is_chosen = |it: &CudaTool| real_path(Path::new(&it.path)) == real_path(&path);
        let index = all.iter().position(is_chosen);
        // The corrected variable would lead to the first.
        let index = index.or((!self.found.obstacles.is_empty()).then_some(0));
        self.found.nvcc = index.map(|index| CudaTool {
            chosen_by,
            ..all.remove(index)
        });
        if self.found.nvcc.is_some() {
            self.found.other_nvccs = all;
        }
    }

    fn installed_nvccs(&self) -> Vec<CudaTool> {
        let in_places = toolkit::places(&self.environment).into_iter();
        let all = in_places
            .map(|folder| folder.join(NVCC))
            .chain(self.environment.which("nvcc"));
        let mut distinct: Vec<PathBuf> = Vec::new();
        for path in all.filter(|path| is_executable(path) && !is_partial(path)) {
            if distinct.iter().all(|it| real_path(it) != real_path(&path)) {
                distinct.push(path);
            }
        }
        let describe = |path: &PathBuf| self.describe_tool(path, "--list-gpu-code");
        distinct.iter().filter_map(describe).collect()
    }
}

/// conda's JAX brings nvcc along for the sake of ptxas, with none of the headers that it needs.
fn is_partial(nvcc: &Path) -> bool {
    nvcc.ancestors().nth(2).is_some_and(|prefix| {
        let mut roots = entries(prefix.join("targets"), "");
        roots.push(prefix.to_owned());
        let has_headers = |root: &PathBuf| root.join("include/cuda_runtime.h").is_file();
        prefix.join("conda-meta").is_dir() && !roots.iter().any(has_headers)
    })
}
