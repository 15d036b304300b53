//! What `--fetch` has downloaded and learnt for one run. None of it is written to the lock.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::{Lock, Request};

#[derive(Clone, Debug, Default)]
pub struct OnDemand {
    /// The real path of the cache that holds what `lock` pins.
    pub directory: PathBuf,
    pub lock: Lock,
    pub news: BTreeMap<Request, News>,
    /// The directories in the cache that hold the schemas of the config's catalogs.
    pub catalogs: Vec<PathBuf>,
}

/// What a user should know of a request.
#[derive(Clone, Debug)]
pub enum News {
    /// The source does not have it, as this reason says.
    Absent(String),
    /// It could not be downloaded, for a reason that need not stop a deployer.
    Unreachable(String),
    /// The lock pins one version of a range, and the deployer takes another by now.
    Moved { pinned: String, newest: String },
}
