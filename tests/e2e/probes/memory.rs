//! Memory that other programs hold, or that a card will not give from a pool.

use crate::support::{Fault, Machine};

#[test]
fn a_nearly_full_card_is_named_with_its_holder_also_on_a_driver_with_an_old_nvml() {
    const FUNCTION_NOT_FOUND: i32 = 13;
    let machine = Machine::new();
    machine.install_jax();
    machine
        .driver()
        .set("memory_free", 900 << 20)
        .steer(
            "nvmlDeviceGetMemoryInfo_v2",
            Fault::Returns(FUNCTION_NOT_FOUND),
            &[],
        )
        .steer(
            "jax.matmul",
            Fault::Raises("INTERNAL: No BLAS support"),
            &[],
        );
    let outcome = machine.check(&[]).expect_code(1);
    assert_eq!(outcome.alarm_ids(), ["gpu-memory-full"]);
    let cause = outcome.alarms()[0]["cause"].to_string();
    assert!(
        cause.contains("900 MB") && cause.contains("process 4242"),
        "{cause}"
    );
}

#[test]
fn a_refused_pool_is_one_finding_with_the_option_that_avoids_it() {
    let machine = Machine::new();
    machine.install_torch();
    machine
        .driver()
        .steer("cuMemAllocAsync", Fault::Returns(801), &[]);
    let script = "import torch\ntorch.cuda.init()\n\
                  raise RuntimeError('CUDA error: operation not supported')";
    machine.write("main.py", script);
    let outcome = machine.check(&["--run", "python main.py"]).expect_code(1);
    assert_eq!(outcome.alarm_ids(), ["async-allocator-unsupported"]);
    assert!(outcome.stdout.contains("--disable-cuda-malloc"));
    assert!(!outcome.stdout.contains("unexplained-failure"), "{outcome}");
}
