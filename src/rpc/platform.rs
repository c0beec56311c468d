//! All that depends on the operating system.

use std::{
    fs, io,
    net::SocketAddr,
    os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, symlink},
    path::{Path, PathBuf},
};

use rustix::process::{self, Resource, Rlimit};
use tempfile::TempDir;
use tokio::{
    net::{UnixListener, UnixStream},
    signal::unix::{SignalKind, signal},
};

/// The longest socket path that both Linux and macOS take.
const MAX_SOCKET_PATH: usize = 103;

fn own_user() -> u32 {
    process::geteuid().as_raw()
}

/// Makes `folder` if need be, and closes it to other users. False if it is another user's.
pub(super) fn make_private_folder(folder: &Path) -> io::Result<bool> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let metadata = fs::metadata(folder)?;
    if metadata.uid() != own_user() {
        return Ok(false);
    }
    // A sticky folder, such as /tmp, is one that the whole system relies on sharing.
    if metadata.mode() & 0o1000 != 0 {
        return Err(io::Error::other("it is shared between users; name a folder inside it"));
    }
    if metadata.mode() & 0o077 != 0 {
        fs::set_permissions(folder, fs::Permissions::from_mode(0o700))?;
    }
    Ok(true)
}

/// Options that create a file for its owner alone.
pub(crate) fn private_file() -> fs::OpenOptions {
    let mut options = fs::OpenOptions::new();
    options.create(true).mode(0o600);
    options
}

/// From now on, whatever this process creates is for its owner alone.
pub(crate) fn keep_files_private() {
    process::umask(rustix::fs::Mode::from_raw_mode(0o077));
}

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

pub(super) async fn connect(path: &Path) -> io::Result<UnixStream> {
    let (address, _link) = socket_address(path)?;
    UnixStream::connect(address).await
}

/// Whether a failure to [`connect`] means that nobody listens there, or that the listener just died.
pub(super) fn is_nobody_listening(error: &io::Error) -> bool {
    use io::ErrorKind::{ConnectionRefused, ConnectionReset, NotFound};
    matches!(error.kind(), NotFound | ConnectionRefused | ConnectionReset)
}

/// A listening socket's file, which is removed with this value.
#[derive(Debug)]
pub(super) struct SocketFile {
    path: PathBuf,
    inode: u64,
}

impl SocketFile {
    /// Listens at `path`, in place of a socket that a dead process left there.
    pub async fn listen(path: &Path) -> io::Result<(UnixListener, Self)> {
        use std::os::unix::fs::FileTypeExt;
        let is_socket = fs::symlink_metadata(path).is_ok_and(|file| file.file_type().is_socket());
        if is_socket && connect(path).await.is_err_and(|error| is_nobody_listening(&error)) {
            fs::remove_file(path)?;
        }
        let (address, _link) = socket_address(path)?;
        let listener = UnixListener::bind(address)?;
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
pub(super) fn is_own_user(stream: &UnixStream) -> bool {
    stream.peer_cred().is_ok_and(|peer| peer.uid() == own_user())
}

/// Whether the system shows that this user holds the `client` end of a loopback connection.
/// Only Linux shows it.
pub(super) fn is_own_tcp_client(client: SocketAddr, server: SocketAddr) -> bool {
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

/// Lets the process hold as many connections as the system allows it.
pub(super) fn raise_open_file_limit() {
    let limit = process::getrlimit(Resource::Nofile);
    // macOS reports no maximum, yet refuses more than this.
    let current = Some(limit.maximum.unwrap_or(10_240));
    if limit.current.is_some() && limit.current < current {
        // With the lower limit the server still works, for fewer clients.
        let _ = process::setrlimit(Resource::Nofile, Rlimit { current, ..limit });
    }
}

/// Keeps the descriptors that this process inherited from reaching its children.
pub(super) fn withhold_inherited_files() {
    close_fds::set_fds_cloexec_threadsafe(3, &[]);
}

/// Leaves the starter's terminal and process group, so that their signals pass this process by.
pub(super) fn leave_session() {
    // This fails only for a process that leads its group, which has no starter to leave.
    let _ = process::setsid();
}

/// Catches SIGINT and SIGTERM from now on. The future ends at the first of them.
pub(crate) fn termination() -> io::Result<impl Future<Output = ()> + use<>> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

/// Ends a process as a crash would.
pub(crate) fn kill(pid: u32) -> io::Result<()> {
    let pid = pid.try_into().ok().and_then(process::Pid::from_raw);
    Ok(process::kill_process(pid.ok_or(io::ErrorKind::InvalidInput)?, process::Signal::KILL)?)
}
