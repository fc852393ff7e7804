//! What a socket tells about the window system's server at its other end.

use rustix::net::{self, AddressFamily, SocketAddrAny};
use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::path::Path;

/// A server is known by its address, and by its process, as a later server may take the same address.
#[derive(PartialEq)]
pub struct Peer {
    address: Option<SocketAddrAny>,
    process: Option<[u32; 3]>,
}

impl Peer {
    pub fn of(socket: impl AsFd) -> Peer {
        let address = net::getpeername(&socket).ok().flatten();

        Peer { address, process: credentials(socket) }
    }
}

/// The process's number is zero if it runs in a namespace that this one cannot see, and `rustix` cannot hold that.
fn credentials(socket: impl AsFd) -> Option<[u32; 3]> {
    let mut credentials = [0u32; 3];
    let mut room = size_of::<libc::ucred>() as libc::socklen_t;
    let (level, option) = (libc::SOL_SOCKET, libc::SO_PEERCRED);
    // SAFETY: a `ucred` is three words, and the call is told so.
    let status = unsafe {
        libc::getsockopt(socket.as_fd().as_raw_fd(), level, option, credentials.as_mut_ptr().cast(), &mut room)
    };
    (status == 0).then_some(credentials)
}

/// Only a local socket carries handles.
pub fn is_local(socket: impl AsFd) -> bool {
    net::getsockname(socket).is_ok_and(|address| address.address_family() == AddressFamily::UNIX)
}

#[allow(dead_code, reason = "only the command looks for servers")]
pub fn try_connecting(path: &Path) -> io::Result<()> {
    std::os::unix::net::UnixStream::connect(path).map(drop)
}
