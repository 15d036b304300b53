//! Chooses the size of the pages that memory comes in.

/// Linux clears a huge page of 2 MiB faster than it hands out the same memory in small ones. That saves a tenth of a
/// `lint`, and costs a short command more than all its small pages would.
pub fn allow_huge_pages(is_allowed: bool) {
    // A kernel without huge pages refuses the call, and needs none.
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(!is_allowed);
    #[cfg(not(target_os = "linux"))]
    let _ = is_allowed;
}
