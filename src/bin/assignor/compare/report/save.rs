//! Writes the page so that a failure leaves an older one as it was.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::process;

/// Writes a file beside the one at `path`, and renames it once it is whole.
pub fn save(path: &Path, page: &str) -> io::Result<()> {
    let (target, permissions) = match fs::metadata(path) {
        // A pipe or a device has no content to lose, and must not be replaced by a file.
        Ok(old) if !old.is_file() => return fs::write(path, page),
        Ok(old) => {
            // A rename would replace even a file that may not be written.
            OpenOptions::new().write(true).open(path)?;
            (fs::canonicalize(path)?, Some(old.permissions()))
        }
        Err(error) if error.kind() == ErrorKind::NotFound => (path.to_owned(), None),
        Err(error) => return Err(error),
    };
    let draft = target.with_file_name(format!(".assignor-{}.tmp", process::id()));
    let mut file = File::create_new(&draft)?;
    let saved = permissions
        .map_or(Ok(()), |permissions| file.set_permissions(permissions))
        .and_then(|()| file.write_all(page.as_bytes()))
        .and_then(|()| file.sync_all())
        .and_then(|()| fs::rename(&draft, &target));
    if saved.is_err() {
        // The error to report is the first one.
        let _ = fs::remove_file(&draft);
    }
    saved
}
