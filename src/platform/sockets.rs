//! Sockets within one machine, and who is at their other end.

use std::{
    fs, io,
    net::SocketAddr,
    os::{
        fd::OwnedFd,
        unix::fs::{FileTypeExt, MetadataExt, PermissionsExt, symlink},
    },
    path::{Path, PathBuf},
    process::Stdio,
};

use tempfile::TempDir;

use super::own_user;

/// A connection to another process on this machine.
pub(crate) type LocalStream = tokio::net::UnixStream;
pub(crate) type LocalListener = tokio::net::UnixListener;
/// A [`LocalStream`] for a plain thread.
pub(crate) type BlockingStream = std::os::unix::net::UnixStream;

/// The longest socket path that both Linux and macOS take.
const MAX_SOCKET_PATH: usize = 103;

/// A name for the socket `path` that fits in an address. A path that is too long is reached through
/// a link to its folder, which lasts as long as the returned guard.
fn socket_address(path: &Path) -> io::Result<(PathBuf, Option<TempDir>)> {
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) if path.as_os_str().len() > MAX_SOCKET_PATH => {
            let private = fs::Permissions::from_mode(0o700);
            let guard = tempfile::Builder::new().permissions(private).tempdir_in("/tmp")?;
            let link = guard.path().join("l");
            symlink(std::path::absolute(folder)?, &link)?;
            Ok((link.join(name), Some(guard)))
        }
        _ => Ok((path.to_owned(), None)),
    }
}

pub(crate) async fn connect(path: &Path) -> io::Result<LocalStream> {
    let (address, _link) = socket_address(path)?;
    LocalStream::connect(address).await
}

/// Whether a failure to [`connect`] means that nobody listens there, or that the listener just died.
pub(crate) fn is_nobody_listening(error: &io::Error) -> bool {
    use io::ErrorKind::{ConnectionRefused, ConnectionReset, NotFound};
    matches!(error.kind(), NotFound | ConnectionRefused | ConnectionReset)
}

/// A listening socket's file, which is removed with this value.
#[derive(Debug)]
pub(crate) struct SocketFile {
    path: PathBuf,
    inode: u64,
}

impl SocketFile {
    /// Listens at `path`, in place of a socket that a dead process left there.
    pub async fn listen(path: &Path) -> io::Result<(LocalListener, Self)> {
        let is_socket = fs::symlink_metadata(path).is_ok_and(|file| file.file_type().is_socket());
        if is_socket && connect(path).await.is_err_and(|error| is_nobody_listening(&error)) {
            fs::remove_file(path)?;
        }
        let (address, _link) = socket_address(path)?;
        let listener = LocalListener::bind(address)?;
        fs::set_permissions(path, fs::Permissions::from_mode(0o600))?;
        Ok((listener, Self { path: path.to_owned(), inode: fs::metadata(path)?.ino() }))
    }

    /// Whether the path still leads to this socket.
    pub fn is_reachable(&self) -> bool {
        fs::metadata(&self.path).is_ok_and(|file| file.ino() == self.inode)
    }
}

impl Drop for SocketFile {
    fn drop(&mut self) {
        if self.is_reachable() {
            // A file that stays behind is replaced by the next listener.
            let _ = fs::remove_file(&self.path);
        }
    }
}

/// Whether the other end of `stream` is this process's user.
pub(crate) fn is_own_user(stream: &LocalStream) -> bool {
    stream.peer_cred().is_ok_and(|peer| peer.uid() == own_user())
}

/// Whether the system shows that this user holds the `client` end of a loopback connection.
/// Only Linux shows it.
pub(crate) fn is_own_tcp_client(client: SocketAddr, server: SocketAddr) -> bool {
    // The table is not a snapshot: while other sockets come and go, one reading can skip a row.
    let mut readings = ["/proc/net/tcp", "/proc/net/tcp6"].into_iter().cycle().take(6);
    let owner = readings.find_map(|table| {
        fs::read_to_string(table).ok()?.lines().find_map(|row| tcp_owner(row, client, server))
    });
    owner == Some(own_user())
}

fn tcp_owner(row: &str, client: SocketAddr, server: SocketAddr) -> Option<u32> {
    const ESTABLISHED: &str = "01";
    let mut fields = row.split_ascii_whitespace().skip(1);
    let is_ours = tcp_address(fields.next()?)? == client && tcp_address(fields.next()?)? == server;
    // A socket that its process has closed shows as root's, whoever made it.
    if !is_ours || fields.next()? != ESTABLISHED {
        return None;
    }
    fields.nth(3)?.parse().ok()
}

/// Reads `ADDRESS:PORT` in hexadecimal, where the address is 32-bit words in the host's order.
fn tcp_address(text: &str) -> Option<SocketAddr> {
    let (address, port) = text.split_once(':')?;
    let word = |n: usize| u32::from_str_radix(address.get(n * 8..n * 8 + 8)?, 16).ok();
    let ip = if address.len() == 8 {
        word(0)?.to_ne_bytes().into()
    } else {
        let words = [word(0)?, word(1)?, word(2)?, word(3)?].map(u32::to_ne_bytes);
        let octets: [u8; 16] = words.as_flattened().try_into().ok()?;
        std::net::Ipv6Addr::from(octets).to_canonical()
    };
    Some(SocketAddr::new(ip, u16::from_str_radix(port, 16).ok()?))
}

/// A stream, and its other end as the output of a child process.
pub(crate) fn stream_from_child() -> io::Result<(LocalStream, Stdio)> {
    let (ours, theirs) = BlockingStream::pair()?;
    ours.set_nonblocking(true)?;
    Ok((LocalStream::from_std(ours)?, OwnedFd::from(theirs).into()))
}
