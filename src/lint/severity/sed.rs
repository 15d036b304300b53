//! Finds what a script has `sed` replace. This reads words and not shell syntax, so that it copes with a Makefile too.

use crate::base::source::{Files, Span};
use crate::base::text;

/// A command is not sought further than this from the word that is known.
const MAX_COMMAND_BYTES: usize = 4096;

/// The pattern of each `s/pattern/replacement/` in the command that holds `word`, without backslashes.
pub fn patterns_near(files: &Files, word: Span) -> Vec<String> {
    let Some(script) = files.of(word) else { return Vec::new() };
    let position = word.start as usize;
    let mut start = script.text.floor_char_boundary(position.saturating_sub(MAX_COMMAND_BYTES));
    let end = script.text.floor_char_boundary(position + MAX_COMMAND_BYTES);
    let mut command = String::new();
    for line in text::lines(&script.text[start..end]) {
        command.push_str(line);
        start += line.len();
        if !line.trim_end().ends_with(['\\', '|']) {
            if start > position {
                break;
            }
            command.clear();
        }
    }
    command.split_once("sed ").map(|(_, rest)| patterns(rest)).unwrap_or_default()
}

fn patterns(arguments: &str) -> Vec<String> {
    let starts = arguments.match_indices('s').map(|(at, _)| at);
    let commands = starts.filter(|at| *at == 0 || arguments[..*at].ends_with([' ', '"', '\'', ';']));
    let patterns = commands.filter_map(|at| {
        let delimiter = arguments[at + 1..].chars().next().filter(|it| "/|%#@,~:!+".contains(*it))?;
        let (pattern, _) = arguments[at + 2..].split_once(delimiter)?;
        Some(pattern.replace('\\', ""))
    });
    patterns.filter(|pattern| !pattern.trim().is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    fn found(command: &str) -> String {
        let service =
            "apiVersion: v1\nkind: Service\nmetadata: {name: a}\nspec:\n  clusterIP: '#IP#'\n  ports: [{port: 80}]\n";
        check(&format!("#- .seaworthy.yaml\nkubernetes: '1.34'\n#- k8s/a.yaml\n{service}#- deploy.sh\n{command}\n"))
    }

    #[test]
    fn a_value_that_sed_replaces_is_listed() {
        for command in [
            "cat k8s/a.yaml | sed s%#IP#%${IP}%g | kubectl apply -f -",
            "sed -e 's/A/b/' \\\n  -e \"s/\\#IP#/$IP/\" \\\n  k8s/a.yaml |\n  kubectl apply -f -",
        ] {
            let found = found(command);
            assert!(found.contains("Unchecked the blanks in k8s/a.yaml") && !found.contains("Error["), "{found}");
        }
    }

    #[test]
    fn any_other_value_is_still_judged() {
        let other = "sed s/#IP#/a/ notes.txt\nsed s/IMAGE/a/ k8s/a.yaml | kubectl apply -f -";
        assert!(found(other).contains("Error[schema/rejected]"));
    }
}
