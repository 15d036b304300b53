//! Tells this repository's URLs from those of others.

use crate::base::git_config::GitConfig;
use crate::base::source::Files;
use crate::base::{checkout, wording};

/// The URLs of the checkout's remotes, as [`normal_url`] spells them.
///
/// A URL that `insteadOf` rewrites counts in both forms, since a manifest may use either.
pub fn remotes(files: &Files) -> Vec<String> {
    let Some(config) = read_git_config(files) else { return Vec::new() };
    let mut urls = Vec::new();
    for written in config.remote_urls() {
        urls.push(normal_url(written));
        urls.push(normal_url(&config.rewrite_url(written)));
    }
    urls.dedup();
    urls
}

fn read_git_config(files: &Files) -> Option<GitConfig> {
    let path = checkout::config_path(files);
    let file = match files.read(&path) {
        Ok(file) => file,
        Err(error) => {
            tracing::debug!("no git remote is known: {} {error}", files.display(&path));
            return None;
        }
    };
    let config = GitConfig::parse(&file.text);
    if config.is_none() {
        tracing::debug!("no git remote is known: {} has a syntax error", files.display(&path));
    }
    config
}

/// `host/owner/name`, however the URL is spelt.
pub fn normal_url(url: &str) -> String {
    let without_scheme = url.split_once("://").map_or(url, |(_, rest)| rest);
    let repository = wording::from_host(without_scheme).trim_end_matches('/').trim_end_matches(".git");
    // SSH's default port says nothing, and `host:owner/name` is short for an SSH URL.
    repository.replace(":22/", "/").replacen(':', "/", 1).to_lowercase()
}

#[cfg(test)]
mod tests {
    use crate::testing::workspace;

    const ORIGIN: &str = "[remote \"origin\"]\nurl = git@git.example:Shop/deploy.git\n";

    fn remotes(project: &str) -> Vec<String> {
        super::remotes(&workspace(project).files)
    }

    #[test]
    fn a_submodule_is_no_remote() {
        let project = format!("#- .git/config\n{ORIGIN}[submodule \"lib\"]\nurl = https://git.example/shop/lib\n");
        assert_eq!(remotes(&project), ["git.example/shop/deploy"]);
    }

    #[test]
    fn a_rewritten_url_counts_in_both_forms() {
        let project =
            format!("#- .git/config\n{ORIGIN}[url \"https://mirror.example/\"]\ninsteadOf = git@git.example:\n");
        assert_eq!(remotes(&project), ["git.example/shop/deploy", "mirror.example/shop/deploy"]);
    }

    #[test]
    fn a_git_file_leads_to_the_config() {
        let separate = format!("#- .git\ngitdir: .bare\n#- .bare/config\n{ORIGIN}");
        assert_eq!(remotes(&separate), ["git.example/shop/deploy"]);
        let worktree = format!(
            "#- .git\ngitdir: .bare/worktrees/a\n#- .bare/worktrees/a/commondir\n../..\n#- .bare/config\n{ORIGIN}"
        );
        assert_eq!(remotes(&worktree), ["git.example/shop/deploy"]);
    }

    #[test]
    fn a_git_file_does_not_lead_out_of_the_project() {
        use crate::base::source::{Files, Store};

        let directory = tempfile::tempdir().unwrap();
        let top = directory.path().canonicalize().unwrap();
        let root = top.join("project");
        std::fs::create_dir(&root).unwrap();
        std::fs::write(root.join(".git"), "gitdir: ..\n").unwrap();
        std::fs::write(top.join("config"), ORIGIN).unwrap();
        assert_eq!(super::remotes(&Files::new(root.clone(), Store::Disk)), ["git.example/shop/deploy"]);
        assert!(super::remotes(&Files::new(root.clone(), Store::Confined(vec![root]))).is_empty());
    }
}
