//! Holds the parser to what the real git answers, as `fixtures/git/config.txt` records it.

use std::path::Path;
use std::process::Command;

use super::GitConfig;
use crate::testing;

const RECORDING: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/git/config.txt");

const CONFIGS: &[&str] = &[
    "[core]\n\tbare = false\n[remote \"origin\"]\n\turl = https://git.example/a/b.git\n",
    "[REMOTE \"Origin\"]\r\n\tURL=https://git.example/A/b\r\n",
    "[Remote.Origin]\nurl = https://git.example/old/style",
    "[remote \"a\"] url = https://git.example/same/line",
    "[remote \t \"a.b \\\"c\\\" \\d\"]\nurl = https://git.example/odd/name",
    "[remote \"a\"]\nurl = https://git.example/one # comment\nurl = https://git.example/two;comment\n",
    "[remote \"a\"]\n# url = https://git.example/no\n; url = https://git.example/no\npushurl = https://git.example/push\n",
    "[remote \"a\"]\nurl = \"https://git.example/a;b#c\"/d\n",
    "[remote \"a\"]\nurl = https://git.example/\\\ncontinued\n",
    "[remote \"a\"]\nurl = https://git.example/\\\r\ncontinued\r\n",
    "[alias]\nx = one \\\nurl = https://git.example/part/of/the/alias\n",
    "[alias]\nx = one # a comment is not continued \\\ny = two\n",
    "[submodule \"lib\"]\nurl = https://git.example/lib\n[lfs]\nurl = https://git.example/lfs\n",
    "[remote]\nurl = https://git.example/nameless\n",
    "[remote \"a\"]\nurl = https://git.example/old\nurl =\nurl = https://git.example/new\n",
    "[remote \"a\"]\nurl = ex:a/b\n[url \"https://git.example/\"]\ninsteadOf = ex:\n",
    "[url \"short/\"]\ninsteadOf = ex:\n[url \"long/\"]\nINSTEADOF = ex:a/\n[remote \"a\"]\nurl = ex:a/b\nurl = ex:c\n",
    "[url \"first/\"]\ninsteadOf = ex:\n[url \"second/\"]\ninsteadOf = ex:\n[remote \"a\"]\nurl = ex:a\n",
    "[url \"push/\"]\npushInsteadOf = ex:\n[remote \"a\"]\nurl = ex:a\n",
    "[a]\nflag\nempty =\nb-1 =  one  two  \nc = \" one \" \nd = \\t\\n\\b\\\\\\\"\ne = one \"\"\nf = \"\" one\ng = end\\",
    "[a]\nb = \"open\n",
    "[a]\nb = \\x\n",
    "[a]\nb c\n",
    "[a]\nb # comment\n",
    "[a]\n1b = c\n",
    "[a]\nb_c = d\n",
    "[]\nb = c\n",
    "[a b]\n",
    "[a \"b\" ]\n",
    "[a \"b\n\"]\n",
    "[a",
];

/// What is read from one config.
#[derive(Debug)]
#[expect(dead_code, reason = "the fields are compared as printed")]
struct Answer {
    /// As `git config --list --null` prints them.
    variables: String,
    /// Rewritten by `insteadOf`.
    urls: Vec<String>,
}

/// One line for each config, with None for those that are refused.
fn transcript(answer: impl Fn(&str) -> Option<Answer>) -> String {
    CONFIGS.iter().map(|text| format!("{text:?} => {:?}\n", answer(text))).collect()
}

fn our_answer(text: &str) -> Option<Answer> {
    let config = GitConfig::parse(text)?;
    let mut variables = String::new();
    for variable in &config.0 {
        variables += &match &variable.value {
            Some(value) => format!("{}\n{value}\0", variable.name),
            None => format!("{}\0", variable.name),
        };
    }
    let urls = config.remote_urls().into_iter().map(|url| config.rewrite_url(url)).collect();
    Some(Answer { variables, urls })
}

/// What git prints, or None if it fails.
fn git(directory: &Path, arguments: &[&str]) -> Option<String> {
    let output = Command::new("git")
        .args(arguments)
        .current_dir(directory)
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .env("GIT_CONFIG_GLOBAL", directory.join("no-global-config"))
        .output()
        .unwrap();
    output.status.success().then(|| String::from_utf8(output.stdout).unwrap())
}

fn real_answer(text: &str) -> Option<Answer> {
    let checkout = tempfile::tempdir().unwrap();
    let root = checkout.path();
    git(root, &["init"]).unwrap();
    std::fs::write(root.join(".git/config"), text).unwrap();
    let variables = git(root, &["config", "--local", "--list", "--null"])?;
    let mut urls = Vec::new();
    for remote in git(root, &["remote"]).unwrap().lines() {
        let all = git(root, &["remote", "get-url", "--all", remote]).unwrap();
        // For a remote without a URL, git prints its name.
        urls.extend(all.lines().filter(|url| *url != remote).map(str::to_owned));
    }
    Some(Answer { variables, urls })
}

#[test]
fn configs_are_read_as_git_reads_them() {
    testing::assert_same_lines(&std::fs::read_to_string(RECORDING).unwrap(), &transcript(our_answer));
}

#[test]
#[ignore = "needs git 2.46 or newer"]
fn the_recording_is_what_git_answers() {
    testing::check_recording(RECORDING, &transcript(real_answer));
}
