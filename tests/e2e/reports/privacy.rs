//! Secrets planted everywhere that a report reads.

use std::collections::BTreeMap;
use std::fs;

use super::{add_stub, save, unzip};
use crate::support::Machine;

const TRACEBACK: &str = r#"Traceback (most recent call last):
  File "C:\Users\Wanda Testperson\moonshot\train.py", line 3, in <module>
  File "/home/otheruser/lib/model.py", line 9, in load
HTTPError: 401 for https://deploy:planted-url-password@packages.corp.example/simple/jax/
qz@planted-box:~$ connecting to 192.168.77.41, 10.20.30.40 and 2001:db8::7741
Contact wanda@corp.example about GPU-8932f937-d72c-4106-c12f-20bd9faed9f6, Serial Number: 1324567890123
    os.environ["DB_PASSWORD"] = "planted in code"
    requests.get(url, auth=(name, "planted-in-a-tuple"))
kernel 6.6.87.2, cuBLAS 12.9.1.4, missing_key=conv1.weight
"#;

const PLANTED: &[&str] = &[
    "wanda",
    "testperson",
    "moonshot",
    "otheruser",
    "planted",
    "corp.example",
    "192.168.77.41",
    "10.20.30.40",
    "db8::7741",
    "8932f937",
    "1324567890123",
    "only-in-a-variable",
];

/// Every format saved alone, and every file of the zip.
fn every_file(machine: &Machine, options: &[&str]) -> BTreeMap<String, String> {
    let mut files = unzip(&save(machine, "report.zip", options));
    for name in ["alone.md", "alone.html", "alone.json"] {
        files.insert(
            name.to_owned(),
            fs::read_to_string(save(machine, name, options)).unwrap(),
        );
    }
    files
}

#[test]
fn planted_secrets_reach_no_format_and_no_file_of_the_zip() {
    let token = format!("hf_{}", "PlantedToken".repeat(3));
    let mut machine = Machine::with_home("qz");
    machine.set_variable("USER", "qz");
    machine.set_variable("HOSTNAME", "planted-box");
    add_stub(&machine);
    for line in [
        "export SERVICE_PASSWORD='planted in the shell'",
        "export NVIDIA_API_KEY=only-in-a-variable-1 UNLISTED=only-in-a-variable-2",
        "export PIP_INDEX_URL=https://bot:planted-index-password@index.corp.example/simple",
        "export OLLAMA_HOST=http://qz:planted-proxy-password@192.168.77.41:11434",
        "export NCCL_COMM_ID=planted-peer:29500 VLLM_HOST_IP=planted-worker",
        "export JAX_COMPILATION_CACHE_DIR=gs://planted-bucket/cache",
        "export PATH=\"$PATH:/mnt/c/Users/Wanda Testperson/AppData/bin:/scratch/qz/bin\"",
        &format!("export CUDA_CACHE_PATH=$HOME/moonshot/{token}"),
    ] {
        machine.bashrc(line);
    }
    machine.write("error.txt", TRACEBACK);
    machine.write(
        "job.sh",
        "echo \"$SERVICE_PASSWORD $PIP_INDEX_URL $HOME by $USER: $2\"\n",
    );
    machine.write(
        ".local/state/gpu-ready/gpu-ready.log",
        format!("WARN earlier run: {token}\n{TRACEBACK}"),
    );
    let options = [
        ["--error", "error.txt"],
        ["--run", "/bin/sh job.sh --api-key planted-argument"],
        [
            "--description",
            "I am Wanda Testperson (qz), working on Moonshot.",
        ],
        ["--hide", "moonshot"],
    ];
    let files = every_file(&machine, options.as_flattened());

    let home = machine.home().display().to_string().to_lowercase();
    for (name, text) in &files {
        let text = text.to_lowercase();
        for secret in PLANTED.iter().chain([&home.as_str()]) {
            assert_eq!(
                text.lines().find(|line| line.contains(secret)),
                None,
                "{secret} in {name}"
            );
        }
        assert!(
            !text
                .split(|c: char| !c.is_alphanumeric())
                .any(|word| word == "qz"),
            "{name}: {text}"
        );
    }
    // The text around each secret is still there: it was masked, not dropped.
    for name in [
        "alone.md",
        "alone.html",
        "alone.json",
        "bug-report.md",
        "logs/gpu-ready.log",
    ] {
        for part in [
            "kernel 6.6.87.2, cuBLAS 12.9.1.4",
            "conv1.weight",
            "USER_1@HOST_1",
            "WINDOWS_USER_1",
            "HIDDEN_1",
            "EMAIL_1",
        ] {
            assert!(
                files[name].contains(part),
                "{name} lacks {part}: {}",
                files[name]
            );
        }
    }
    assert!(
        files["alone.md"].contains("/home/USER_1 by USER_1: SECRET_"),
        "{}",
        files["alone.md"]
    );
}

#[test]
fn a_user_called_cuda_keeps_versions_and_library_names() {
    let mut machine = Machine::with_home("cuda");
    machine.set_variable("USER", "cuda");
    machine.install_jax();
    machine.add_package("nvidia-cublas-cu12", "12.9.1.4", &[], &[]);
    machine.add_package("nvidia-curand-cu12", "10.3.10.19", &[], &[]);
    add_stub(&machine);
    let files = unzip(&save(&machine, "report.zip", &[]));
    for part in [
        "/home/USER_1/cuda/lib64/stubs/libcuda.so.1",
        "nvidia-cublas-cu12==12.9.1.4",
        "nvidia-curand-cu12==10.3.10.19",
        "nvidia-cuda-runtime==13.0.96",
        "CUDA_ERROR_STUB_LIBRARY",
    ] {
        assert!(
            files["report.md"].contains(part),
            "{part}: {}",
            files["report.md"]
        );
    }
    assert!(
        files
            .values()
            .all(|text| !text.contains(machine.home().to_str().unwrap()))
    );
}
