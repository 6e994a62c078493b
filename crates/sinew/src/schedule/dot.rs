//! A schedule as a Graphviz graph.
//!
//! A list shows the order, but not which parts of it were asked for. A drawing can show both: each phase is a
//! cluster, and the arrows that dependencies make look different from those that only follow the order.

use super::Schedule;
use super::graph::{Needs, OrderGraph};
use crate::error::Error;

/// Text as it must stand inside a string of the DOT language to be shown as it is.
fn escaped(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace(char::is_control, " ")
}

fn style(is_enabled: bool) -> &'static str {
    if is_enabled { "" } else { ", color=gray, fontcolor=gray" }
}

/// Solid edges for what the nodes need, and dashed ones between the other neighbours in `order`.
fn add_edges(dot: &mut String, indent: &str, prefix: char, order: &[usize], needs: &Needs) {
    for (at, &late) in order.iter().enumerate() {
        for early in (0..needs.len()).filter(|early| needs[late].contains(early)) {
            *dot += &format!("{indent}{prefix}{early} -> {prefix}{late};\n");
        }
        if at > 0 && !needs[late].contains(&order[at - 1]) {
            *dot += &format!("{indent}{prefix}{} -> {prefix}{late} [style=dashed];\n", order[at - 1]);
        }
    }
}

impl Schedule {
    /// The schedule in Graphviz's DOT language, for `dot -Tsvg`.
    ///
    /// Each phase is a box around its systems, which list what they read and write. A solid arrow is an
    /// `after` or `before`, a dashed one is only the order of declaration, and what is disabled is grey.
    pub fn to_dot(&self) -> Result<String, Error> {
        let graph = self.graph()?;
        let phases = self.phases_in_use(&graph);
        let mut dot = format!("digraph \"{}\" {{\n    node [shape=box];\n", escaped(&self.name));
        for &phase in &phases {
            dot += &format!("    subgraph cluster_{phase} {{\n{}    }}\n", self.cluster(phase, &graph));
        }
        add_edges(&mut dot, "    ", 'p', &phases, &graph.phase_needs);
        Ok(dot + "}\n")
    }

    fn cluster(&self, phase: usize, graph: &OrderGraph) -> String {
        const INDENT: &str = "        ";
        let members = &graph.members[phase];
        let title = escaped(self.phase_path(phase));
        let is_enabled = self.phases.get(phase).is_none_or(|phase| phase.header.enabled);
        let mut dot =
            format!("{INDENT}p{phase} [shape=plaintext, label=\"{title}\"{}];\n", style(is_enabled));
        for &at in members {
            let system = self.describe_system(at, graph);
            let mut label = escaped(&system.name);
            for (verb, used) in &[("reads", &system.reads), ("writes", &system.writes)] {
                if !used.is_empty() {
                    label += &format!("\\n{verb} {}", escaped(&used.join(", ")));
                }
            }
            dot += &format!("{INDENT}s{at} [label=\"{label}\"{}];\n", style(is_enabled && system.is_enabled));
        }
        if let Some(first) = members.first() {
            dot += &format!("{INDENT}p{phase} -> s{first} [style=invis];\n");
        }
        add_edges(&mut dot, INDENT, 's', members, &graph.system_needs);
        dot
    }
}
