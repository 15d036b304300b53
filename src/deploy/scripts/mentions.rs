//! Finds the paths that a script names, and as what.
//!
//! This reads words and not shell syntax. It must cope with every kind of pipeline file and with programs behind
//! variables, such as `$(KUSTOMIZE)`, and is too weak to render anything.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use crate::base::source::{File, Files, path};
use crate::base::{directories, text};
use crate::deploy::deployer::{Mention, Role};

/// The option of controller-gen that names CRDs which still lack their schemas.
const SCHEMA_PATCH: &str = "schemapatch:manifests=";
/// The option of chart-testing that passes `--set` or `--values` on to Helm.
const EXTRA_TEST_VALUES: &str = "--helm-extra-set-args";

/// A cheap test that spares most files the search.
pub fn may_mention(text: &str) -> bool {
    ["kubectl", "KUBECTL", "kustomize", "KUSTOMIZE", "helm", "HELM", "oc ", "push artifact", SCHEMA_PATCH]
        .iter()
        .any(|word| text.contains(word))
}

pub fn of_script(files: &Files, script: &File) -> Vec<Mention> {
    let mut mentions = Vec::new();
    let mut variables = Variables::default();
    let mut entered = None;
    for words in commands(&script.text) {
        if let [only] = &words[..] {
            variables.extend(only.text.split_once('='));
        }
        entered = entered_directory(files, script, &words, entered.as_deref()).or(entered);
        mentions.extend(written(files, script, &words, entered.as_deref()));
        mentions.extend(copied(files, script, &words, &variables));
        mentions.extend(pushed(files, script, &words));
        mentions.extend(tested_with_values(files, script, &words));
        let role = role_of(&words);
        for (position, word) in words.iter().enumerate().skip(1) {
            let before = words[position - 1].text;
            let role = match role {
                _ if before == ">" => continue,
                _ if word.text.starts_with(SCHEMA_PATCH) => Role::Template("controller-gen"),
                Some(Role::Applied) if !names_manifests(before, word.text) => continue,
                Some(role) => role,
                None => continue,
            };
            let span = script.span(word.start..word.start + word.text.len());
            mentions.extend(locate(files, script, word.text, role).map(|path| Mention { path, role, span }));
        }
    }
    // What an end-to-end test applies of its own data is not deployed by that.
    if directories::is_for_tests(&files.display(&script.path)) {
        mentions
            .retain(|mention| mention.role != Role::Applied || !directories::is_sample(&files.display(&mention.path)));
    }
    mentions
}

/// The last value that a line of its own has given to each variable, as it is written.
type Variables<'a> = FxHashMap<&'a str, &'a str>;

/// Where a `cd` or `pushd` among the words leads, if that is written out. `from` is where the last one led.
fn entered_directory(files: &Files, script: &File, words: &[Word], from: Option<&Path>) -> Option<PathBuf> {
    let word = words.windows(2).rfind(|pair| enters(pair[0].text))?[1].text;
    let below = from.map(|from| path::join(from, word.trim_matches(['"', '\'', ';'])));
    let mut candidates = below.into_iter().chain(locate(files, script, word, Role::Applied));
    candidates.find(|directory| files.is_directory(directory))
}

fn enters(word: &str) -> bool {
    matches!(word.trim_start_matches(['(', '@']), "cd" | "pushd")
}

/// The files that a redirection, `tee`, or the `-o` of a download or a build makes. Whether the script is still in the
/// directory that it has `entered` is not known, so a file counts for both places.
fn written(files: &Files, script: &File, words: &[Word], entered: Option<&Path>) -> Vec<Mention> {
    let mut mentions = Vec::new();
    for pair in words.windows(2) {
        let name = match pair[0].text {
            ">" | ">>" | "tee" => pair[1].text,
            "-o" | "--output" if runs(words, &["curl", "kustomize"]) => pair[1].text,
            "-O" if runs(words, &["wget"]) => pair[1].text,
            _ if pair[1].text.starts_with('>') => pair[1].text.trim_start_matches('>'),
            _ => continue,
        };
        let Some(path) = locate(files, script, name, Role::Written) else { continue };
        let in_entered = entered.map(|directory| path::join(directory, name.trim_matches(['"', '\'', ';', ')'])));
        let span = script.span(pair[1].start..pair[1].start + pair[1].text.len());
        mentions.extend(in_entered.into_iter().chain([path]).map(|path| Mention { path, role: Role::Written, span }));
    }
    mentions
}

/// The file that `cp` or `mv` makes.
fn copied(files: &Files, script: &File, words: &[Word], variables: &Variables) -> Option<Mention> {
    let [program, .., source, destination] = words else { return None };
    if !matches!(program.text, "cp" | "mv") {
        return None;
    }
    let written = destination.text.replace(['"', '{', '}'], "");
    let (first, rest) = written.split_at(written.find('/').unwrap_or(written.len()));
    let first = first.strip_prefix('$').and_then(|name| variables.get(name)).unwrap_or(&first);
    let mut path = locate(files, script, &format!("{first}{rest}"), Role::Written)?;
    if files.is_directory(&path) {
        path.push(source.text.trim_matches(['"', '\'']).rsplit('/').next()?);
    }
    let span = script.span(destination.start..destination.start + destination.text.len());
    Some(Mention { path, role: Role::Written, span })
}

/// The directories of a `flux push artifact`. A variable after a fixed directory stands for each one in that.
fn pushed(files: &Files, script: &File, words: &[Word]) -> Vec<Mention> {
    let is_push =
        words.windows(3).any(|it| program(it[0].text) == "flux" && it[1].text == "push" && it[2].text == "artifact");
    let given = words.windows(2).filter(|_| is_push).find_map(|pair| {
        (matches!(pair[0].text, "--path" | "-f") || pair[1].text.starts_with("--path=")).then_some(&pair[1])
    });
    let Some(word) = given else { return Vec::new() };
    let paths = match word.text.split_once("/$") {
        Some((fixed, _)) => {
            let inside = locate(files, script, fixed, Role::Pushed).and_then(|parent| files.list(&parent).ok());
            inside.into_iter().flatten().map(|entry| entry.path).filter(|path| files.is_directory(path)).collect()
        }
        None => Vec::from_iter(locate(files, script, word.text, Role::Pushed)),
    };
    let span = script.span(word.start..word.start + word.text.len());
    paths.into_iter().map(|path| Mention { path, role: Role::Pushed, span }).collect()
}

/// The charts to which `ct install` gives values besides those in `ci/`. Without `--charts`, that is the whole project.
fn tested_with_values(files: &Files, script: &File, words: &[Word]) -> Vec<Mention> {
    let Some(flag) = words.iter().find(|word| word.text.starts_with(EXTRA_TEST_VALUES)) else { return Vec::new() };
    let listed = words.windows(2).filter(|pair| pair[0].text == "--charts").flat_map(|pair| pair[1].text.split(','));
    let mut paths: Vec<PathBuf> =
        listed.filter_map(|chart| locate(files, script, chart, Role::GivenTestValues)).collect();
    if paths.is_empty() {
        paths.push(files.root().to_owned());
    }
    let span = script.span(flag.start..flag.start + flag.text.len());
    paths.into_iter().map(|path| Mention { path, role: Role::GivenTestValues, span }).collect()
}

#[derive(Clone)]
struct Word<'a> {
    text: &'a str,
    /// Its offset in the file.
    start: usize,
}

/// Whether a command with this word may give a path a role. It lists all that this module looks for.
fn may_give_a_role(word: &str) -> bool {
    let writes = word.starts_with('>') || matches!(word, "cp" | "mv" | "tee" | "-o" | "-O" | "--output");
    let deploys =
        matches!(word, "apply" | "create" | "replace" | "generate" | "install" | "upgrade" | "template" | "push");
    writes || deploys || enters(word) || word.starts_with(SCHEMA_PATCH) || word.starts_with(EXTRA_TEST_VALUES)
}

/// The words of each line that assigns a variable or may give a path a role, without comments. A backslash or a pipe at
/// the end joins two lines.
fn commands(text: &str) -> Vec<Vec<Word<'_>>> {
    let mut commands = Vec::new();
    let mut words = Vec::new();
    let mut start = 0;
    for line in text::lines(text) {
        for text in line.split_ascii_whitespace().take_while(|word| !word.starts_with('#')) {
            if text != "\\" {
                words.push(Word { text, start: start + (text.as_ptr().addr() - line.as_ptr().addr()) });
            }
        }
        start += line.len();
        // After a key or a dash, the bar starts a YAML string.
        let ends_in_pipe =
            matches!(&words[..], [.., before, last] if last.text == "|" && !before.text.ends_with([':', '-']));
        if !line.trim_end().ends_with('\\') && !ends_in_pipe {
            let is_assignment = matches!(&words[..], [only] if only.text.contains('='));
            if is_assignment || words.iter().any(|word| may_give_a_role(word.text)) {
                commands.push(words.clone());
            }
            words.clear();
        }
    }
    commands
}

/// What a command does with the paths in it. None if it is of no interest.
fn role_of(words: &[Word]) -> Option<Role> {
    let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(&word.text));
    let is_trial = words.iter().any(|word| word.text.starts_with("--dry-run"));
    let applies = has(&["apply", "create", "replace"]) && runs(words, &["kubectl", "oc"]);
    if applies && runs(words, &["sed", "envsubst", "yq", "jq", "awk"]) {
        has(&["-", "-f-"]).then_some(Role::Edited)
    } else if is_trial || words.first().is_some_and(|first| matches!(program(first.text).as_str(), "echo" | "printf")) {
        None
    } else if has(&["generate"]) && runs(words, &["operator-sdk"]) {
        Some(Role::BundleInput)
    } else if applies {
        Some(Role::Applied)
    } else {
        let sets_values =
            words.iter().any(|word| ["-f", "--values", "--set"].iter().any(|it| word.text.starts_with(it)));
        (sets_values && has(&["install", "upgrade", "template"]) && runs(words, &["helm"])).then_some(Role::GivenValues)
    }
}

/// Whether a word of the command names one of these programs.
fn runs(words: &[Word], programs: &[&str]) -> bool {
    words.iter().any(|word| programs.contains(&program(word.text).as_str()))
}

/// `operator-sdk` for `$(OPERATOR_SDK)` and `@bin/operator-sdk`.
fn program(word: &str) -> String {
    let name = word.rsplit('/').next().unwrap_or(word);
    name.trim_matches(|c: char| !c.is_ascii_alphanumeric()).to_lowercase().replace('_', "-")
}

fn names_manifests(before: &str, word: &str) -> bool {
    matches!(before, "-f" | "-k" | "--filename" | "--kustomize" | "build" | "kustomize")
        || word.starts_with("--filename=")
        || word.starts_with("--kustomize=")
}

/// `config/default` for `${OVERLAY:-config/default}`, also with a Makefile's `$$`.
fn default_of(word: &str) -> Option<&str> {
    let inside = word.trim_start_matches('$').strip_prefix('{')?.strip_suffix('}')?;
    let rest = inside.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
    rest.strip_prefix(":-").or(rest.strip_prefix('-'))
}

/// A script is run from the root or from its own directory, and a leading variable mostly stands for one of the two.
fn locate(files: &Files, script: &File, word: &str, role: Role) -> Option<PathBuf> {
    let word = word.rsplit('=').next()?.trim_end_matches([';', ')']).replace(['"', '\''], "");
    let word = default_of(&word).unwrap_or(&word);
    let relative = if word.starts_with(['$', '{']) { word.split_once('/')?.1 } else { word };
    if relative.is_empty() || relative.starts_with(['/', '-']) || relative.contains(['$', '{', '*', ':']) {
        return None;
    }
    let beside = path::join(path::parent(&script.path), relative);
    let from_root = path::join(files.root(), relative);
    if role == Role::Written {
        // The file need not exist, so its directory tells where the script is run.
        let is_from_root = !files.is_directory(path::parent(&beside)) && files.is_directory(path::parent(&from_root));
        return Some(if is_from_root { from_root } else { beside });
    }
    let mut candidates = [beside, from_root];
    // A pipeline's `.` is the root, and not the directory of its file.
    if role == Role::Pushed && relative.trim_end_matches('/') == "." {
        candidates.reverse();
    }
    let found = candidates.into_iter().find_map(|path| files.locate(&path).ok())?.0;
    // A bare word, such as a subcommand, may happen to be the name of a directory.
    (role != Role::BundleInput || relative.contains('/')).then_some(found)
}
