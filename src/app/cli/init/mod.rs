//! `seaworthy init`: writes a starting config, with the entries that the repository suggests.

mod contract;
mod platform;

use std::collections::BTreeMap;
use std::io::Write;

use crate::analysis::Analysis;
use crate::analysis::requests::proposals::{self, Proposal};
use crate::app::console::{CommandError, Console, Status};
use crate::app::open;
use crate::app::report::{self};
use crate::base::config::FILE_NAME;
use crate::base::diagnostic::Severity;
use crate::base::source::Place;
use crate::base::wording;
use crate::base::yaml;
use crate::lint::Report;
use crate::project::Project;

/// A config is for reading. Later runs of `lint` name the rest.
const MAX_EXTERNAL: usize = 40;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    contract: contract::Arguments,
    #[command(flatten)]
    project: open::Flags,
}

pub fn run(arguments: &Arguments, console: &mut Console) -> Result<Status, CommandError> {
    if arguments.contract.is_wanted {
        return contract::run(&arguments.contract, &arguments.project, console);
    }
    let project = open::host(None, &arguments.project, console)?.project();
    let analysis = Analysis::new(&project);
    let mut report = crate::lint::lint(&analysis);
    report.findings.retain(|reported| reported.finding.severity > Severity::Note);
    let sections = [restrictor(&report), external(&project, &report), identities(&proposals::propose(&project))];
    let catalog = platform::catalog(&analysis);
    let text = format!(
        "# Every key is optional. `seaworthy json-schema config` describes them all.\nversion: 1\n{}{catalog}{}",
        platform::versions(&project),
        sections.concat()
    );
    super::undeployed::create(&project, FILE_NAME, &text, console)?;
    if console.is_quiet {
        return Ok(Status::Clean);
    }
    let keys = ["`kustomize`", "`external`", "`identities`"].into_iter().zip(&sections);
    match wording::list(keys.filter(|(_, section)| !section.is_empty()).map(|(key, _)| key)).as_str() {
        "" => writeln!(console.out, "Wrote {FILE_NAME}.")?,
        keys => writeln!(console.out, "Wrote {FILE_NAME}, with entries to confirm under {keys}.")?,
    }
    writeln!(console.out, "Found {}.", report::totals(&report))?;
    if !catalog.is_empty() {
        writeln!(
            console.out,
            "`seaworthy fetch` downloads the schemas of your custom kinds, and any charts and bases."
        )?;
    } else if report.unchecked.iter().any(|item| item.remedy.starts_with(crate::base::lock::REMEDY)) {
        writeln!(console.out, "`seaworthy fetch` downloads the charts and bases that are not available.")?;
    }
    if !report.findings.is_empty() {
        writeln!(console.out, "`seaworthy lint` shows the findings, and `--write-baseline` accepts them for now.")?;
    }
    Ok(Status::Clean)
}

fn restrictor(report: &Report) -> String {
    let text = "\n# Overlays read files outside their directories. Uncomment if they are built with LoadRestrictionsNone.\n\
                # kustomize: {loadRestrictor: none}\n";
    let is_needed = report.findings.iter().any(|reported| reported.rule == "build/load-restrictor");
    if is_needed { text.to_owned() } else { String::new() }
}

fn external(project: &Project, report: &Report) -> String {
    let mut needed: BTreeMap<&str, Place> = BTreeMap::new();
    for finding in report.findings.iter().map(|reported| &reported.finding) {
        for entry in &finding.external {
            needed.entry(entry).or_insert_with(|| Place::of(&project.workspace.files, finding.span));
        }
    }
    if needed.is_empty() {
        return String::new();
    }
    let mut text = "\n# Nothing in this repository makes these. Uncomment those that are made by hand or elsewhere.\n\
                    # external:\n"
        .to_owned();
    for (entry, Place { file, .. }) in needed.iter().take(MAX_EXTERNAL) {
        text += &format!("#   - {}  # for {}\n", yaml::quoted(&globset::escape(entry)), report::one_line(file));
    }
    if needed.len() > MAX_EXTERNAL {
        text += &format!("#   # `seaworthy lint` names {} more\n", needed.len() - MAX_EXTERNAL);
    }
    text
}

fn identities(proposals: &[Proposal]) -> String {
    let mut text = String::new();
    if !proposals.is_empty() {
        text.push_str("\n# These files run kubectl, helm or flux. Check who runs them, and uncomment to have their rights checked.\n");
        text.push_str("# identities:\n");
    }
    for Proposal { subject, files } in proposals {
        let subject = yaml::quoted(subject);
        text.push_str(&format!("#   - subject: {subject}\n#     runs:\n"));
        for file in files.iter() {
            text.push_str(&format!("#       - {}\n", yaml::quoted(&globset::escape(file))));
        }
    }
    text
}
