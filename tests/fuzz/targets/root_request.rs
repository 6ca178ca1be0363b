#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| gpu_ready_core::fuzz::root_request(input));
