//! The flags of every command that downloads.

use std::path::Path;
use std::time::Duration;

use crate::app::console::{CommandError, Console};
use crate::app::fetch::{Cache, Fetcher};
use crate::base::config::Config;

#[derive(clap::Args)]
pub struct Connection {
    /// When fetching, let every registry speak plain HTTP, not only those that are marked `insecure`
    #[arg(long)]
    plain_http: bool,
    /// When fetching, how long a server may say nothing
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u16).range(1..))]
    timeout: u16,
}

impl Connection {
    /// `cache` is None if the platform has no place for one.
    pub fn fetcher(
        &self,
        cache: Option<&Path>,
        config: &Config,
        console: &mut Console,
    ) -> Result<Fetcher, CommandError> {
        let cache = cache
            .ok_or_else(|| CommandError::Message("there is no cache directory; set SEAWORTHY_CACHE".to_owned()))?;
        let fetcher = Fetcher::new(Cache::at(cache), config, Duration::from_secs(self.timeout.into()), self.plain_http);
        for complaint in fetcher.complaints() {
            console.warn(complaint)?;
        }
        Ok(fetcher)
    }
}
