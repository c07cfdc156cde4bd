//! Tells, without walking the tree, that nothing in it has changed.
//!
//! Linux queues an inotify event before the write that causes it returns, so an empty queue is
//! proof. Libraries that deliver events on another thread give no such proof. Elsewhere there is
//! none, and every call walks the tree.

use std::path::Path;

use lurcher_scan::Workspace;

#[cfg(target_os = "linux")]
pub use linux::Watch;

#[cfg(not(target_os = "linux"))]
#[derive(Default)]
pub struct Watch {}

#[cfg(not(target_os = "linux"))]
impl Watch {
    pub fn is_quiet(&mut self) -> bool {
        false
    }

    pub fn cover(&mut self, _: &Path, _: &Workspace) {}
}

#[cfg(target_os = "linux")]
mod linux {
    use std::collections::HashSet;
    use std::io;
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;

    use lurcher_scan::Unread;
    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};

    use super::{Path, Workspace};

    /// ext, XFS, Btrfs, tmpfs, overlay, ZFS and F2FS. A network's or a virtual machine's share
    /// misses remote edits.
    const LOCAL_FILE_SYSTEMS: [u32; 7] =
        [0xef53, 0x5846_5342, 0x9123_683e, 0x0102_1994, 0x794c_7630, 0x2fc1_2fc1, 0xf2f5_2010];

    pub struct Watch {
        /// None once watching has failed, as at the system's limit on watches.
        events: Option<OwnedFd>,
        watched: HashSet<i32>,
        /// Every folder was being watched before the last walk began.
        is_complete: bool,
        /// What was not read when the folders were last listed; nothing if a folder has come or
        /// gone since.
        covered: Option<Vec<(String, Unread)>>,
    }

    impl Default for Watch {
        fn default() -> Self {
            let events = inotify::init(CreateFlags::NONBLOCK | CreateFlags::CLOEXEC).ok();
            Self { events, watched: HashSet::new(), is_complete: false, covered: None }
        }
    }

    impl Watch {
        /// After a false, walk the tree and then call `cover`.
        pub fn is_quiet(&mut self) -> bool {
            let Some(events) = &self.events else { return false };
            let mut buffer = [MaybeUninit::uninit(); 4096];
            let mut reader = inotify::Reader::new(events, &mut buffer);
            loop {
                match reader.next() {
                    Ok(event) => {
                        self.is_complete = false;
                        let of_folders = ReadFlags::ISDIR
                            | ReadFlags::IGNORED
                            | ReadFlags::MOVE_SELF
                            | ReadFlags::QUEUE_OVERFLOW;
                        self.covered.take_if(|_| event.events().intersects(of_folders));
                    }
                    Err(cause) => return self.is_complete && cause == rustix::io::Errno::AGAIN,
                }
            }
        }

        pub fn cover(&mut self, root: &Path, workspace: &Workspace) {
            if self.covered.take().is_some_and(|unread| unread == workspace.unread) {
                (self.is_complete, self.covered) = (true, Some(workspace.unread.clone()));
                return;
            }
            let count = self.watched.len();
            match self.add_all(root, workspace) {
                Ok(()) => {
                    self.is_complete = self.watched.len() == count;
                    self.covered = Some(workspace.unread.clone());
                }
                // The tree is changing under the walk, so the next call tries again.
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => self.is_complete = false,
                Err(_) => self.events = None,
            }
        }

        fn add_all(&mut self, root: &Path, workspace: &Workspace) -> io::Result<()> {
            // Git's index and the ignore files above the root decide which files count.
            if let Some(levels) = root.ancestors().position(|folder| folder.join(".git").exists()) {
                root.ancestors().take(levels + 1).try_for_each(|folder| self.add(folder))?;
            }
            let unread: HashSet<_> =
                workspace.unread.iter().map(|(path, _)| root.join(path)).collect();
            let mut pending = vec![root.to_owned()];
            while let Some(folder) = pending.pop() {
                self.add(&folder)?;
                // A marker file decides whether some folders are read, so their top is watched too.
                if unread.contains(&folder) {
                    continue;
                }
                for entry in std::fs::read_dir(folder)? {
                    let entry = entry?;
                    if entry.file_type()?.is_dir() && entry.file_name() != ".git" {
                        pending.push(entry.path());
                    }
                }
            }
            Ok(())
        }

        /// Also the parts of a repository in it that the walk reads.
        fn add(&mut self, folder: &Path) -> io::Result<()> {
            let is_local =
                LOCAL_FILE_SYSTEMS.contains(&(rustix::fs::statfs(folder)?.f_type as u32));
            let events =
                self.events.as_ref().filter(|_| is_local).ok_or(io::ErrorKind::Unsupported)?;
            let reads = WatchFlags::ACCESS | WatchFlags::OPEN | WatchFlags::CLOSE_NOWRITE;
            let changes = (WatchFlags::ALL_EVENTS - reads) | WatchFlags::DONT_FOLLOW;
            self.watched.insert(inotify::add_watch(events, folder, changes)?);
            let stores = [".git", ".git/info"]
                .map(|store| inotify::add_watch(events, folder.join(store), changes));
            self.watched.extend(stores.into_iter().flatten());
            Ok(())
        }
    }
}
