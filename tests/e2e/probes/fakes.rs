//! Other tests rely on the fakes failing where the real frameworks do, so that is tested too.

use crate::support::{Fault, Machine, When};

#[test]
fn fake_frameworks_work_until_a_known_fault_is_staged() {
    let machine = Machine::new();
    machine.install_jax();
    machine.install_torch();
    machine.install_cupy();
    let before = machine.fingerprint();
    let working = || ["jax", "torch"].map(|module| machine.works_in_terminal(module));
    assert_eq!(working(), [true, true]);
    assert!(machine.works_in_terminal("cupy"));
    assert_eq!(machine.changed_since(&before), [""; 0]);

    machine.driver().set("rdma_bug", 1);
    assert_eq!(working(), [false, true]);
    machine.bashrc("export XLA_PYTHON_CLIENT_ALLOCATOR=cuda_async");
    assert_eq!(working(), [true, true]);
    assert_eq!(machine.changed_since(&before), [".bashrc"]);

    machine.library_path(machine.libraries("old-cuda/lib64").add_rejecting_cublaslt());
    assert_eq!(working(), [false, true]);
    machine.bashrc("export XLA_FLAGS=--xla_gpu_enable_cublaslt=true");
    assert_eq!(working(), [true, true]);

    machine.driver().steer(
        "cuInit",
        Fault::Returns(999),
        &[When::Set("A"), When::Set("B")],
    );
    machine.bashrc("export A=1");
    assert_eq!(working(), [true, true]);
    machine.bashrc("export B=1");
    assert_eq!(working(), [false, false]);
}
