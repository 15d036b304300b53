//! Answers `can-i VERB RESOURCE` and `can-i -- COMMAND`: each request, its answer, and what decides it.

use super::Question;
use crate::analysis::requests::{Need, Planner, Verdict};
use crate::app::cli::answer::{Answers, Reply};
use crate::base::source::Span;
use crate::model::Index;
use crate::model::rbac::{Grant, Request, Rights};

impl Question<'_> {
    pub(super) fn requests(&self, index: &Index) -> Answers {
        let planner = Planner::new(self.project, index);
        let mut all = Answers { worst: Reply::Yes, lines: Vec::new() };
        if let Some(request) = self.named_request(&planner) {
            self.answer_need(&Rights::of(index, &self.subject), &Need::of(request), &mut all);
        }
        for action in self.run.iter().flat_map(|run| self.actions_of(&planner, run)) {
            let rights = Rights::of(index, &action.subject);
            let mut own = Answers { worst: Reply::Yes, lines: vec![format!("{} as {}", action.what, action.subject)] };
            for need in &action.needs {
                self.answer_need(&rights, need, &mut own);
            }
            for reason in &action.unknowns {
                own.worst = own.worst.max(Reply::Unknown);
                own.lines.push(format!("  unknown {reason}"));
            }
            all.worst = all.worst.max(own.worst);
            all.lines.extend(own.lines);
        }
        all
    }

    /// The request of `VERB RESOURCE`, as `kubectl auth can-i` would send it.
    fn named_request(&self, planner: &Planner) -> Option<Request> {
        let verb = self.arguments.verb.as_deref()?.into();
        let text = self.arguments.resource.as_deref()?;
        if text.starts_with('/') {
            return Some(Request { verb, resource: text.into(), ..Request::default() });
        }
        let (kind, name) = match text.split_once('/') {
            Some((kind, name)) => (kind, Some(name.into())),
            None => (text, None),
        };
        let known = planner.resources().named(kind);
        let (resource, group) = match known.as_slice() {
            [only] if !kind.contains('*') => (only.plural.as_str(), only.group.as_str()),
            _ => kind.split_once('.').unwrap_or((kind, "")),
        };
        let resource = match &self.arguments.subresource {
            Some(subresource) => format!("{resource}/{subresource}").into(),
            None => resource.into(),
        };
        Some(Request { verb, group: group.into(), resource, name, namespace: self.namespace().map(Into::into) })
    }

    fn answer_need(&self, rights: &Rights, need: &Need, answers: &mut Answers) {
        let (reply, reason) = match need.verdict(rights) {
            Verdict::Spared => return,
            Verdict::Allowed(grant) => (Reply::Yes, self.describe(&grant)),
            Verdict::Unknown(unknown) => (Reply::Unknown, self.explain(unknown)),
            Verdict::Denied => match rights.nearest(need.request()) {
                Some(grant) => (Reply::No, format!("nearest: {}", self.describe(&grant))),
                None => (Reply::No, "no binding grants it anything".to_owned()),
            },
        };
        answers.worst = answers.worst.max(reply);
        let condition = need.only.map_or(String::new(), |only| format!(", {only}"));
        let line = format!("  {:8}{}{condition}", reply.word(), need.request());
        if !answers.lines.contains(&line) {
            answers.lines.push(line);
            answers.lines.push(format!("          {reason}"));
        }
    }

    /// "RoleBinding shop/ci (access.yaml:9) -> Role shop/ci (access.yaml:5)".
    fn describe(&self, grant: &Grant) -> String {
        let place = |span: Span| if span.is_none() { " (built in)".to_owned() } else { self.place_of(span) };
        let binding = format!("{}{}", grant.binding.title(), place(grant.binding.span()));
        format!("{binding} -> {}{}", grant.role.title(), place(grant.rule.span))
    }
}
