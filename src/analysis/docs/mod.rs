//! What the project's Markdown pages say about its graphs, modules and charts.

mod arrows;
mod binding;
mod diagram;
pub mod names;
mod stale_shapes;
pub mod steps;
mod words;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

pub use arrows::{Claim, Direction};
pub use binding::{BindingError, Diagrams};
pub use diagram::BoundDiagram;

use super::Analysis;
use crate::base::source::{File, path};
use crate::lang::markdown::{self, Page};
use crate::render::helm::Chart;
use names::NodeNames;

/// A README with a table, beside a module or a chart.
pub struct Readme {
    pub page: Arc<Page>,
    pub describes: Described,
}

pub enum Described {
    /// The Terraform module in this directory.
    Module(PathBuf),
    Chart(Arc<Chart>),
}

impl Analysis<'_> {
    /// The pages that describe the project as it is, unlike a changelog or a proposal.
    pub fn current_pages(&self) -> &[Arc<File>] {
        let files = &self.project.workspace.files;
        self.current_pages.get_or_init(|| {
            let pages = markdown::pages(&self.project.scan.files).into_iter();
            let current = pages.filter(|path| !markdown::is_record(&files.display(path)));
            current.filter_map(|path| files.read(path).ok()).collect()
        })
    }

    /// Parses each page once. Most pages need no parsing, so test the text first.
    pub fn page(&self, file: &Arc<File>) -> Arc<Page> {
        self.project.pages.parse(file)
    }

    /// The names of the nodes of each of [`Analysis::graphs`].
    pub fn node_names(&self) -> &[NodeNames] {
        let files = &self.project.workspace.files;
        self.node_names.get_or_init(|| {
            let candidates = Arc::default();
            self.graphs().iter().map(|graph| NodeNames::new(graph, files, &candidates)).collect()
        })
    }

    pub fn readmes(&self) -> Vec<Readme> {
        let paths = self.project.scan.files.par_iter().filter(|path| markdown::is_readme(path));
        paths.filter_map(|path| self.readme(path)).collect()
    }

    fn readme(&self, path: &Path) -> Option<Readme> {
        let directory = path::parent(path);
        let describes = if self.module_sources().contains_key(directory) {
            Described::Module(directory.to_owned())
        } else {
            Described::Chart(self.chart_in(directory)?)
        };
        let file = self.project.workspace.files.read(path).ok()?;
        file.text.contains('|').then(|| Readme { page: self.page(&file), describes })
    }
}
