//! gator's `suite.yaml`: https://open-policy-agent.github.io/gatekeeper/website/docs/gator#the-gator-verify-subcommand.

use super::{Outcome, Reader, Status, all_of};
use crate::base::source::Span;
use crate::base::yaml::Node;
use crate::lang::go::regex;
use crate::model::Object;
use crate::model::admission::{Cluster, Given, Operation, Pipeline, Ruling};

pub fn run(reader: &mut Reader, suite: &Node) {
    for test in suite["tests"].items().iter().filter(|test| !test["skip"].is_true() && !suite["skip"].is_true()) {
        let policies = reader.objects(&[test["template"].clone(), test["constraint"].clone()]);
        for case in test["cases"].items().iter().filter(|case| !case["skip"].is_true()) {
            let status = match test.get("expansion") {
                Some(_) => Status::Unchecked("an ExpansionTemplate is not run".to_owned()),
                None => run_case(reader, &policies, case),
            };
            let name = format!("{}/{}", test["name"].text(), case["name"].text());
            reader.results.outcomes.push(Outcome { span: case.span_of("name"), name, status });
        }
    }
}

fn run_case(reader: &mut Reader, policies: &[Object], case: &Node) -> Status {
    let Some(written) = reader.documents(&case["object"]).into_iter().next() else {
        return Status::Failed("it has no object".to_owned());
    };
    let inventory = reader.objects(case["inventory"].items());
    let index = reader.index_of(inventory);
    let cluster = Cluster::of(reader.files, &index);
    let configured = all_of(policies);
    let mut pipeline = Pipeline::new(&cluster, &configured);
    reader.results.problems.append(&mut pipeline.problems);
    let (node, given) = request_in(written);
    let mut messages = Vec::new();
    for (_, judgement) in pipeline.try_out(&Object::new(node, "", 0), given).judgements {
        match judgement.ruling {
            Ruling::Fail(objections) => messages.extend(objections.into_iter().map(|objection| objection.message)),
            Ruling::Error(reason) => messages.push(reason),
            Ruling::Unknown(reason) => return Status::Unchecked(reason),
            _ => {}
        }
    }
    case["assertions"].items().iter().map(|assertion| assert(assertion, &messages)).max().unwrap_or(Status::Passed)
}

/// A case has an object, or an AdmissionReview of one.
fn request_in(written: Node) -> (Node, Given) {
    let nobody = Node::map(Vec::new(), Span::NONE);
    if written["kind"].text() != "AdmissionReview" {
        return (written, Given { user: nobody, ..Given::default() });
    }
    let request = &written["request"];
    let operation = Operation::parse(request["operation"].text()).unwrap_or_default();
    let user = request.get("userInfo").cloned().unwrap_or(nobody);
    let object = if request["object"].is_null() { &request["oldObject"] } else { &request["object"] };
    (object.clone(), Given { operation, user, old_object: request["oldObject"].clone(), ..Given::default() })
}

fn assert(assertion: &Node, messages: &[String]) -> Status {
    let Some(pattern) = regex::compile(assertion["message"].text()) else {
        return Status::Failed("its `message` is no regular expression".to_owned());
    };
    let count = messages.iter().filter(|message| pattern.is_match(message)).count();
    let wanted = &assertion["violations"];
    let holds = match wanted.text() {
        "" | "yes" | "true" => count > 0,
        "no" | "false" => count == 0,
        number => number.parse() == Ok(count),
    };
    let wanted = wanted.non_empty().unwrap_or("yes");
    if holds {
        Status::Passed
    } else {
        Status::Failed(format!("it expects `violations: {wanted}`, and gets {count} of {messages:?}"))
    }
}
