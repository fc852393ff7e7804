//! A security policy for the calling process. The command's tests compile this file too.

/// Refuses to make memory executable after it was mapped, as systemd's `MemoryDenyWriteExecute` does.
pub fn forbid_executable_memory() -> std::io::Result<()> {
    use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W, seccomp_data, sock_filter};
    let step =
        |code: u32, k: u32, skipped_if_false: u8| sock_filter { code: code as u16, k, jt: 0, jf: skipped_if_false };
    let protection = std::mem::offset_of!(seccomp_data, args) + 2 * size_of::<u64>();
    let mut filter = [
        step(BPF_LD | BPF_W | BPF_ABS, std::mem::offset_of!(seccomp_data, nr) as u32, 0),
        step(BPF_JMP | BPF_JEQ, libc::SYS_mprotect as u32, 3),
        step(BPF_LD | BPF_W | BPF_ABS, protection as u32, 0),
        step(BPF_JMP | BPF_JSET, libc::PROT_EXEC as u32, 1),
        step(BPF_RET, libc::SECCOMP_RET_ERRNO | libc::EPERM as u32, 0),
        step(BPF_RET, libc::SECCOMP_RET_ALLOW, 0),
    ];
    let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
    // SAFETY: the kernel copies the program, which is alive.
    let has_failed = unsafe {
        libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1usize, 0usize, 0usize, 0usize) != 0
            || libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER as usize, &program) != 0
    };
    if has_failed { Err(std::io::Error::last_os_error()) } else { Ok(()) }
}
