//! Environments that GPU Ready must not change. Their users get commands to run.

use std::fs;

use super::{FIX, JAX_WITHOUT_WHEELS, Manager, assert_says, machine_with};

#[test]
fn a_lock_of_pdm_or_pipenv_leaves_the_change_to_its_own_tool() {
    let (machine, _index) = machine_with(Manager::Uv, JAX_WITHOUT_WHEELS);
    for (name, command) in [("pdm.lock", "pdm add"), ("Pipfile.lock", "pipenv install")] {
        let lock = machine.write(format!("project/{name}"), "");
        let before = machine.fingerprint();
        let outcome = machine.run(FIX).expect_code(1);
        assert_says(&outcome, &format!("{command} 'jax==0.7.2' nvidia-cublas"));
        assert_eq!(machine.changed_since(&before), [""; 0]);
        fs::remove_file(lock).unwrap();
    }
}

#[test]
fn the_systems_python_is_not_changed() {
    let (machine, _index) = machine_with(Manager::Uv, JAX_WITHOUT_WHEELS);
    let site = machine.site_packages();
    let version = site.parent().unwrap().file_name().unwrap();
    let user_site = machine
        .home()
        .join(".local/lib")
        .join(version)
        .join("site-packages");
    fs::create_dir_all(user_site.parent().unwrap()).unwrap();
    fs::rename(&site, user_site).unwrap();
    let before = machine.fingerprint();
    // A dry run, so that a fault here could not reach the real system's packages.
    let arguments = [
        "fix",
        "--dry-run",
        "--packages",
        "--json",
        "--python",
        "/usr/bin/python3",
    ];
    let outcome = machine.run(&arguments).expect_code(1);
    let fix = &outcome.finding("cuda-wheels-missing")["fixes"][0];
    assert_eq!(fix["kind"], "manual");
    assert!(fix["preview"].to_string().contains("gpu-ready setup jax"));
    assert!(!outcome.stderr.contains("The change for"), "{outcome}");
    assert_eq!(machine.changed_since(&before), [""; 0]);
}
