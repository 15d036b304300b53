//! Says what `seaworthy fetch` has fetched, kept and removed.

use std::io::{self, Write};

use super::{Outcome, Run, Unused};
use crate::app::console::Console;
use crate::app::report::printable;
use crate::base::lock::{FILE_NAME, FetchRequest, Pin};
use crate::base::source::{Place, path};
use crate::base::wording;
use crate::project::Project;

impl Run<'_> {
    /// No excerpt is shown, since the line that names a source may hold its password.
    pub(super) fn report(
        &self,
        project: &Project,
        needed: &[(FetchRequest, Place)],
        unused: &Unused,
        console: &mut Console,
    ) -> io::Result<()> {
        let [mut fetched, mut available, mut failed] = [0; 3];
        for (FetchRequest { request, .. }, Place { file, line, .. }) in needed {
            let pinned = self.lock.pins.get(request).map_or("", Pin::title);
            let (count, stream, text) = match &self.outcomes[request] {
                Outcome::Available => {
                    available += 1;
                    continue;
                }
                Outcome::Fetched => (&mut fetched, &mut console.out, format!("fetched {request}: {pinned}")),
                Outcome::Missing => (&mut fetched, &mut console.out, format!("would fetch {request} ({file}:{line})")),
                Outcome::Failed(reason) => {
                    (&mut failed, &mut console.err, format!("error: {file}:{line}: cannot fetch {request}: {reason}"))
                }
            };
            *count += 1;
            writeln!(stream, "{}", printable(&text))?;
        }
        for (request, reason) in &unused.pins {
            let (stream, text) = match reason {
                Some(reason) => (&mut console.err, format!("warning: kept the pin of {request}: {reason}")),
                None if self.arguments.locked => {
                    (&mut console.err, format!("error: {FILE_NAME} pins {request}, which nothing asks for"))
                }
                None if self.arguments.dry_run => (&mut console.out, format!("would unpin {request}")),
                None => (&mut console.out, format!("unpinned {request}")),
            };
            writeln!(stream, "{}", printable(&text))?;
        }
        for (name, reason) in &unused.files {
            let file = path::relative(project.workspace.files.root(), &self.fetcher.cache.directory().join(name));
            let (stream, text) = match reason {
                Some(reason) => (&mut console.err, format!("warning: kept {file}, which has no pin: {reason}")),
                None => (&mut console.out, format!("removed {file}")),
            };
            writeln!(stream, "{}", printable(&text))?;
        }
        console.out.flush().and_then(|()| console.err.flush())?;
        let all = wording::count(needed.len(), "source");
        let verb = if self.arguments.dry_run { "to fetch" } else { "fetched" };
        writeln!(console.out, "{all}: {fetched} {verb}, {available} at hand, {failed} failed")
    }
}
