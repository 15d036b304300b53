//! Why a source was not downloaded. No reason holds a credential.

use std::fmt;

use crate::base::typo;

#[derive(Clone, Debug)]
pub enum FetchError {
    /// The server has answered, and does not have what is asked for. So a deployer fails too.
    Absent(String),
    /// This says nothing about the source: the server is down, a login is missing, or the cache is full.
    Other(String),
}

impl FetchError {
    /// [`FetchError::Absent`] for `name`, with the one of the server's names that may be meant.
    pub fn no_such<'a>(reason: String, name: &str, known: impl IntoIterator<Item = &'a str>) -> FetchError {
        match typo::did_you_mean(name, known) {
            Some(hint) => FetchError::Absent(format!("{reason}; {hint}")),
            None => FetchError::Absent(reason),
        }
    }
}

impl From<String> for FetchError {
    fn from(reason: String) -> FetchError {
        FetchError::Other(reason)
    }
}

impl fmt::Display for FetchError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (FetchError::Absent(reason) | FetchError::Other(reason)) = self;
        out.write_str(reason)
    }
}
