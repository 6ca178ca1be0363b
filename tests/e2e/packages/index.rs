//! A folder of small wheels, with the fake frameworks and libraries in them.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::support::{Libraries, Machine};

pub type Files = Vec<(String, Vec<u8>)>;

pub const CUBLAS: &str = "nvidia/cu13/lib/libcublas.so.13";
pub const CUDNN: &str = "nvidia/cudnn/lib/libcudnn.so.9";
const NVIDIA: [&str; 3] = ["nvidia-cuda-runtime", "nvidia-cublas", "nvidia-cudnn-cu13"];

pub struct Index {
    pub folder: PathBuf,
    libraries: Libraries,
}

pub fn file(path: &str, contents: impl Into<Vec<u8>>) -> Files {
    vec![(path.to_owned(), contents.into())]
}

/// A fake framework's folder, and the module that they share.
pub fn fake(module: &str) -> Files {
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fake/python");
    let names = fs::read_dir(sources.join(module)).unwrap().flatten();
    (names.map(|entry| format!("{module}/{}", entry.file_name().display())))
        .chain(["fake_gpu.py".to_owned()])
        .filter_map(|path| Some((path.clone(), fs::read(sources.join(path)).ok()?)))
        .collect()
}

impl Index {
    /// With JAX in two versions, PyTorch and NVIDIA's wheels. The user's pip settings name it.
    pub fn new(machine: &Machine) -> Self {
        let index = Self {
            folder: machine.root().join("wheels"),
            libraries: Libraries::at(machine.root().join("libraries")),
        };
        fs::create_dir(&index.folder).unwrap();
        let settings = format!(
            "[global]\nno-index = yes\nfind-links = {}\n",
            index.folder.display()
        );
        machine.write(".config/pip/pip.conf", settings);

        let cublas = [
            index.library(CUBLAS),
            index.library("nvidia/cu13/lib/libcublasLt.so.13"),
        ];
        index.add(
            NVIDIA[0],
            "13.0.96",
            &[],
            index.library("nvidia/cu13/lib/libcudart.so.13"),
        );
        index.add(NVIDIA[1], "13.1.0.3", &[], cublas.concat());
        index.add(NVIDIA[2], "9.17.1.4", &[], index.library(CUDNN));
        index.add("torch", "2.11.0", &NVIDIA, fake("torch"));
        for version in ["0.7.2", "0.8.0"] {
            let plugin = format!("jax-cuda13-plugin[with-cuda]=={version}; extra == 'cuda13'");
            index.add(
                "jax",
                version,
                &[&format!("jaxlib=={version}"), &plugin],
                fake("jax"),
            );
            index.add("jaxlib", version, &[], file("jaxlib/__init__.py", ""));
            let extra = NVIDIA.map(|name| format!("{name}; extra == 'with-cuda'"));
            let module = file("jax_cuda13_plugin/__init__.py", "");
            index.add(
                "jax-cuda13-plugin",
                version,
                &extra.each_ref().map(String::as_str),
                module,
            );
        }
        index
    }

    pub fn library(&self, path: &str) -> Files {
        let soname = path.rsplit('/').next().unwrap();
        file(
            path,
            fs::read(self.libraries.add(soname).path.join(soname)).unwrap(),
        )
    }

    fn path(&self, name: &str, version: &str) -> PathBuf {
        self.folder.join(format!(
            "{}-{version}-py3-none-any.whl",
            name.replace('-', "_")
        ))
    }

    pub fn remove(&self, name: &str, version: &str) {
        fs::remove_file(self.path(name, version)).unwrap();
    }

    pub fn add(&self, name: &str, version: &str, requires: &[&str], mut files: Files) {
        let folder = format!("{}-{version}.dist-info", name.replace('-', "_"));
        let mut metadata = format!("Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n");
        for line in requires {
            if let Some((_, extra)) = line.split_once("extra == ") {
                metadata += &format!("Provides-Extra: {}\n", extra.trim_matches('\''));
            }
            metadata += &format!("Requires-Dist: {line}\n");
        }
        files.extend(file(&format!("{folder}/METADATA"), metadata));
        let tags = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n";
        files.extend(file(&format!("{folder}/WHEEL"), tags));
        let rows = files
            .iter()
            .map(|(path, bytes)| format!("{path},,{}\n", bytes.len()));
        let record: String = rows.chain([format!("{folder}/RECORD,,\n")]).collect();
        files.extend(file(&format!("{folder}/RECORD"), record));

        let mut wheel = ZipWriter::new(File::create(self.path(name, version)).unwrap());
        let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        for (path, bytes) in files {
            wheel.start_file(path, options).unwrap();
            wheel.write_all(&bytes).unwrap();
        }
        wheel.finish().unwrap();
    }
}
