//! This process: its user, limits, session and signals.

use std::{io, os::unix::process::CommandExt, process::Command};

use rustix::process::{self, Resource, Rlimit};
use tokio::signal::unix::{SignalKind, signal};

pub(super) fn own_user() -> u32 {
    process::geteuid().as_raw()
}

/// Lets the process hold as many connections as the system allows it.
pub(crate) fn raise_open_file_limit() {
    let limit = process::getrlimit(Resource::Nofile);
    // macOS reports no maximum, yet refuses more than this.
    let current = Some(limit.maximum.unwrap_or(10_240));
    if limit.current.is_some() && limit.current < current {
        // With the lower limit the server still works, for fewer clients.
        let _ = process::setrlimit(Resource::Nofile, Rlimit { current, ..limit });
    }
}

/// Keeps the descriptors that this process inherited from reaching its children.
pub(crate) fn withhold_inherited_files() {
    close_fds::set_fds_cloexec_threadsafe(3, &[]);
}

/// Leaves the starter's terminal and process group, so that their signals pass this process by.
pub(crate) fn leave_session() {
    // This fails only for a process that leads its group, which has no starter to leave.
    let _ = process::setsid();
}

/// Starts the command in a process group of its own, which signals to its starter's pass by.
pub(crate) fn in_own_group(command: &mut Command) -> &mut Command {
    command.process_group(0)
}

/// A child's process group. Whatever is left of it is killed when this is dropped.
pub(crate) struct ProcessGroup(Option<process::Pid>);

impl ProcessGroup {
    pub fn led_by(pid: u32) -> Self {
        Self(pid.try_into().ok().and_then(process::Pid::from_raw))
    }

    pub fn terminate(&self) {
        // This and the kill fail only if nothing is left of the group.
        let _ = self.0.map(|leader| process::kill_process_group(leader, process::Signal::TERM));
    }

    /// Only once, since the id may then be given to another.
    pub fn kill(&mut self) {
        let _ =
            self.0.take().map(|leader| process::kill_process_group(leader, process::Signal::KILL));
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.kill();
    }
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

/// The height of the terminal that standard output is, if it is one.
pub(crate) fn terminal_rows() -> Option<u16> {
    rustix::termios::tcgetwinsize(io::stdout()).ok().map(|size| size.ws_row)
}
