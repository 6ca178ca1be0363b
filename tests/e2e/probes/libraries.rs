//! The tests of the CUDA runtime, cuBLAS and cuDNN.

use std::fs;
use std::process::Command;

use crate::support::{Fault, Libraries, Machine, succeed};

fn with_toolkit() -> (Machine, Libraries) {
    let machine = Machine::new();
    let toolkit = machine.libraries("cuda/lib64");
    for soname in [
        "libcudart.so.13",
        "libcublas.so.13",
        "libcublasLt.so.13",
        "libcudnn.so.8",
    ] {
        toolkit.add(soname);
    }
    machine.library_path(&toolkit);
    (machine, toolkit)
}

#[test]
fn each_library_on_the_path_does_checked_work() {
    let (machine, toolkit) = with_toolkit();
    let healthy = machine.check(&[]).expect_code(0);
    let work = [
        ("libcudart.so.13", "cudaMemset", "copy"),
        ("libcublas.so.13", "cublasSgemm_v2", "matmul"),
        ("libcudnn.so.8", "cudnnConvolutionForward", "convolution"),
    ];
    for (soname, function, stage) in work {
        assert_eq!(healthy.stages(soname, "passed").last().unwrap(), stage);
        toolkit.steer(function, Fault::WrongValue, &[]);
    }
    let wrong = machine.check(&[]).expect_code(1);
    for (soname, _, stage) in work {
        assert_eq!(wrong.stages(soname, "failed"), [stage]);
    }
}

#[test]
fn a_librarys_own_status_is_named() {
    let (machine, toolkit) = with_toolkit();
    toolkit.add_rejecting_cublaslt();
    let outcome = machine.check(&[]);
    assert_eq!(outcome.stages("libcublas.so.13", "failed"), ["matmul"]);
    assert!(
        outcome.stdout.contains("CUBLAS_STATUS_INVALID_VALUE (7)"),
        "{outcome}"
    );
}

#[test]
fn a_library_that_the_loader_would_not_pick_by_name_is_not_tested() {
    let machine = Machine::new();
    let [on_path, beside] = ["cusolver/lib", "cublas/lib"].map(|it| machine.libraries(it));
    let cublas = beside.add("libcublas.so.13").path.join("libcublas.so.13");
    beside.add("libcublasLt.so.13").add("libcudart.so.13");
    let mut compiler = Command::new("cc");
    compiler.args([
        "-shared",
        "-Wl,--no-as-needed,-rpath,$ORIGIN/../../cublas/lib",
        "-o",
    ]);
    succeed(
        compiler
            .arg(on_path.path.join("libcusolver.so.12"))
            .arg(cublas),
    );
    let mut of_32_bits = fs::read(beside.path.join("libcudart.so.13")).unwrap();
    of_32_bits[4] = 1;
    fs::write(on_path.path.join("libcudart.so.13"), of_32_bits).unwrap();
    machine.library_path(&on_path);
    let check = machine.check(&[]).expect_code(0);
    assert_eq!(check.stages("libcublas.so.13", "failed"), [""; 0]);
}
