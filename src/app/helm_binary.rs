//! Runs the real `helm` program, for `--helm-binary`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use crate::render::helm::{ExternalHelm, TemplateRequest};

#[derive(Debug)]
pub struct HelmBinary {
    pub program: PathBuf,
}

impl ExternalHelm for HelmBinary {
    fn template(&self, request: &TemplateRequest) -> Result<String, String> {
        let output = self.run(request).map_err(|error| format!("{} cannot be run: {error}", self.program.display()))?;
        if output.status.success() {
            Ok(String::from_utf8_lossy(&output.stdout).into_owned())
        } else {
            Err(String::from_utf8_lossy(&output.stderr).into_owned())
        }
    }
}

impl HelmBinary {
    fn run(&self, request: &TemplateRequest) -> io::Result<Output> {
        let mut command = Command::new(&self.program);
        command.args(["template", "--include-crds", "--values=-"]);
        command.arg(format!("--namespace={}", request.namespace));
        command.args(request.kube_version.map(|version| format!("--kube-version={version}")));
        command.args(request.api_versions.iter().map(|version| format!("--api-versions={version}")));
        command.args(request.set.iter().map(|assignment| format!("--set={assignment}")));
        command.arg("--").arg(request.name).arg(request.chart);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        if let Some(mut input) = child.stdin.take() {
            // If helm stops before it has read the values, its own message says why.
            let _ = input.write_all(request.values.as_bytes());
        }
        child.wait_with_output()
    }
}
