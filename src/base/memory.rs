//! Chooses the size of the pages that memory comes in.

/// A file of this size, with its tree, fills the better part of a huge page.
const LARGE_FILE_BYTES: u64 = 256 << 10;

/// A command that reads a large file is no short one.
pub fn prepare_for_file(bytes: u64) {
    if bytes >= LARGE_FILE_BYTES {
        allow_huge_pages(true);
    }
}

/// Linux clears a huge page of 2 MiB faster than it hands out the same memory in small ones. That saves a tenth of a
/// `lint`, and costs a short command more than all its small pages would.
pub fn allow_huge_pages(is_allowed: bool) {
    // A kernel without huge pages refuses the call, and needs none.
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(!is_allowed);
    #[cfg(not(target_os = "linux"))]
    let _ = is_allowed;
}
