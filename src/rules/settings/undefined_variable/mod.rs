//! A variable that nothing fills in: the kubelet's `$(NAME)`, or Flux's `${NAME}`.

mod flux;
mod kubelet;
mod unsubstituted;

use crate::project::{Project, Target};
use crate::rules::Output;

pub fn check(project: &Project, target: &Target, output: &mut Output) {
    kubelet::check(project, target, output);
    flux::check(project, target, output);
    unsubstituted::check(project, target, output);
}
