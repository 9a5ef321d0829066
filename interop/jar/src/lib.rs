//! Builds the jar of `jvm/` for tests and benchmarks.

use std::process::Command;
use std::sync::Once;

use harness::{interop_dir, output_of};

/// Builds the jar and puts it among Kafka's own, so that every JVM of the harness finds it.
pub fn install() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        let jvm = interop_dir().join("../jvm");
        output_of(&mut Command::new(jvm.join("build")), b"");
        let link = interop_dir().join("target/java/lib/assignor-kafka.jar");
        if !link.exists() {
            let jar = "../../../../jvm/target/assignor-kafka.jar";
            std::os::unix::fs::symlink(jar, link).expect("`interop/run prepare` has run");
        }
    });
}
