//! A real virtual environment, with fake frameworks and wheels in it.

use std::fs;
use std::path::PathBuf;

use super::machine::append_line;
use super::{Libraries, Machine, fake, succeed};

/// Each wheel's name, version, folder and libraries.
const WHEELS: &[(&str, &str, &str, &[&str])] = &[
    (
        "nvidia-cuda-runtime",
        "13.0.96",
        "nvidia/cu13/lib",
        &["libcudart.so.13"],
    ),
    (
        "nvidia-cublas",
        "13.1.0.3",
        "nvidia/cu13/lib",
        &["libcublas.so.13", "libcublasLt.so.13"],
    ),
    (
        "nvidia-cudnn-cu13",
        "9.17.1.4",
        "nvidia/cudnn/lib",
        &["libcudnn.so.9"],
    ),
];

impl Machine {
    /// ~/project/.venv, which is made on first use and which `.bashrc` then activates.
    pub fn venv(&self) -> PathBuf {
        let venv = self
            .other_venv
            .clone()
            .unwrap_or_else(|| self.home().join("project/.venv"));
        if !venv.exists() {
            succeed(
                self.launch("/usr/bin/python3")
                    .args(["-m", "venv", "--without-pip"])
                    .arg(&venv),
            );
            if self.other_venv.is_none() {
                self.bashrc("source \"$HOME/project/.venv/bin/activate\"");
            }
        }
        venv
    }

    /// Makes another environment, which nothing activates, and fills it. Returns its Python.
    pub fn another_venv(&mut self, folder: &str, fill: impl FnOnce(&Self)) -> PathBuf {
        self.other_venv = Some(self.home().join(folder));
        let python = self.python();
        fill(self);
        self.other_venv = None;
        python
    }

    pub fn python(&self) -> PathBuf {
        self.venv().join("bin/python")
    }

    pub fn site_packages(&self) -> PathBuf {
        let version = fs::read_dir(self.venv().join("lib"))
            .unwrap()
            .next()
            .unwrap()
            .unwrap();
        version.path().join("site-packages")
    }

    /// A folder of wheel libraries, such as `nvidia/cu13/lib` or `nvidia/cudnn/lib`.
    pub fn wheel_libraries(&self, folder: &str) -> Libraries {
        Libraries::at(self.site_packages().join(folder))
    }

    pub fn install_jax(&self) {
        let extra = WHEELS
            .iter()
            .map(|(name, ..)| format!("{name}; extra == \"with-cuda\""));
        let extra: Vec<String> = extra.chain(["jax-cuda13-pjrt==0.7.2".to_owned()]).collect();
        let requires = [
            "jaxlib==0.7.2",
            "jax-cuda13-plugin[with-cuda]==0.7.2; extra == \"cuda13\"",
        ];
        self.install_fake("jax", "jax", "0.7.2", &requires);
        self.add_package("jaxlib", "0.7.2", &[], &[]);
        self.add_package("jax-cuda13-pjrt", "0.7.2", &[], &[]);
        let plugin = self.write(
            self.site_packages().join("jax_cuda13_plugin/__init__.py"),
            "",
        );
        let extra: Vec<&str> = extra.iter().map(String::as_str).collect();
        self.add_package("jax-cuda13-plugin", "0.7.2", &extra, &[plugin]);
    }

    /// Python code that runs whenever JAX is imported.
    pub fn on_jax_import(&self, code: &str) {
        append_line(
            &self.site_packages().join("jax/__init__.py"),
            &format!("\n{code}"),
        );
    }

    pub fn install_torch(&self) {
        let requires: Vec<&str> = WHEELS.iter().map(|(name, ..)| *name).collect();
        self.install_fake("torch", "torch", "2.11.0", &requires);
    }

    pub fn install_cupy(&self) {
        self.install_fake("cupy", "cupy-cuda13x", "14.2.0", &[]);
    }

    /// Installs tests/fake/python/MODULE as a package, with the NVIDIA wheels.
    pub fn install_fake(&self, module: &str, name: &str, version: &str, requires: &[&str]) {
        let site = self.site_packages();
        let sources = fs::read_dir(fake("python").join(module)).unwrap().flatten();
        let files: Vec<PathBuf> = sources
            .filter(|file| file.path().is_file())
            .map(|file| {
                self.write(
                    site.join(module).join(file.file_name()),
                    fs::read(file.path()).unwrap(),
                )
            })
            .collect();
        self.add_package(name, version, requires, &files);
        fs::copy(fake("python/fake_gpu.py"), site.join("fake_gpu.py")).unwrap();
        for (name, version, folder, sonames) in WHEELS {
            let folder = self.wheel_libraries(folder);
            let files: Vec<_> = sonames
                .iter()
                .map(|name| folder.add(name).path.join(name))
                .collect();
            self.add_package(name, version, &[], &files);
        }
    }

    /// Writes the metadata that pip would, for files that are already in site-packages.
    pub fn add_package(&self, name: &str, version: &str, requires: &[&str], files: &[PathBuf]) {
        let site = self.site_packages();
        let folder = site.join(format!("{}-{version}.dist-info", name.replace('-', "_")));
        let requires: String = requires
            .iter()
            .map(|it| format!("Requires-Dist: {it}\n"))
            .collect();
        let metadata =
            format!("Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{requires}");
        let row = |file: &PathBuf| {
            let size = file.metadata().unwrap().len();
            format!("{},,{size}\n", file.strip_prefix(&site).unwrap().display())
        };
        self.write(folder.join("METADATA"), metadata);
        self.write(folder.join("INSTALLER"), "pip\n");
        self.write(
            folder.join("RECORD"),
            files.iter().map(row).collect::<String>(),
        );
    }

    /// Takes a package's files and metadata away.
    pub fn remove_package(&self, name: &str) {
        let site = self.site_packages();
        let prefix = format!("{}-", name.replace('-', "_"));
        let mut entries = fs::read_dir(&site).unwrap().flatten();
        let folder = entries.find(|it| it.file_name().to_string_lossy().starts_with(&prefix));
        let folder = folder.unwrap().path();
        for row in fs::read_to_string(folder.join("RECORD")).unwrap().lines() {
            let file = site.join(row.split(',').next().unwrap());
            fs::remove_file(&file).unwrap();
            // Succeeds only for a folder that is now empty.
            fs::remove_dir(file.parent().unwrap()).ok();
        }
        fs::remove_dir_all(folder).unwrap();
    }

    /// Whether a user's own work in "jax", "torch" or "cupy" runs on the GPU in a new terminal.
    pub fn works_in_terminal(&self, module: &str) -> bool {
        let array = match module {
            "jax" => "jax.numpy.asarray([[2.0]]); assert jax.devices()[0].platform == 'gpu'",
            "torch" => "torch.tensor([[2.0]], device='cuda')",
            _ => "cupy.asarray([[2.0]])",
        };
        let code = format!("import {module}; x = {array}; assert (x @ x).tolist() == [[4.0]]");
        self.terminal(&format!("python -c \"{code}\"")).code == 0
    }
}
