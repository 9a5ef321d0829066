//! Builds librdkafka.c. The rdkafka crate has no safe way to call librdkafka's partitioners.

use std::env;
use std::path::PathBuf;

fn main() {
    println!("cargo::rerun-if-changed=librdkafka.c");
    let folder = |name| PathBuf::from(env::var_os(name).expect("a variable that Cargo sets"));
    let librdkafka = folder("DEP_RDKAFKA_ROOT").join("src");
    let status = cc::Build::new()
        .warnings_into_errors(true)
        .get_compiler()
        .to_command()
        // As a system header, since it does not pass the warnings that our file must.
        .arg("-isystem")
        .arg(&librdkafka)
        .arg("librdkafka.c")
        .arg(librdkafka.join("librdkafka.a"))
        .args(["-lm", "-ldl", "-lpthread", "-o"])
        .arg(folder("OUT_DIR").join("librdkafka"))
        .status()
        .expect("a C compiler");
    assert!(status.success(), "librdkafka.c does not build");
}
