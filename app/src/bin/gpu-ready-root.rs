//! In this package so that `cargo install` brings it. It links nothing of the app.

fn main() -> std::process::ExitCode {
    gpu_ready_root::main()
}
