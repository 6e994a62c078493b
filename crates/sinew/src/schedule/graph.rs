//! Puts phases and systems in their one order.
//!
//! `after` and `before` leave many orders possible, and a deterministic run needs the same one every time.
//! The rule is to take the earliest declared of those whose dependencies have all been taken. It is applied
//! twice: to the phases, and to the systems within them. A dependency between systems of different phases
//! orders those phases.

use super::Schedule;
use super::directory::NodeId;
use super::node::Header;
use crate::error::Error;
use std::collections::BTreeSet;

/// For each system, or for each phase, those that must run before it.
pub(super) type Needs = Vec<Vec<usize>>;

/// The declarations with their names resolved and their order found.
///
/// The systems without a phase share one, whose index comes after those of the declared phases.
pub(super) struct OrderGraph {
    /// By system.
    pub phase_of: Vec<usize>,
    /// By system.
    pub paths: Vec<String>,
    /// Only between systems of one phase.
    pub system_needs: Needs,
    pub phase_needs: Needs,
    pub phase_order: Vec<usize>,
    /// For each phase, its systems in order.
    pub members: Vec<Vec<usize>>,
}

/// One `after` or `before`: a node, and one that must run before it.
type Dependency = [NodeId; 2];

impl OrderGraph {
    pub fn phase(&self, node: NodeId) -> usize {
        match node {
            NodeId::System(at) => self.phase_of[at],
            NodeId::Phase(at) => at,
        }
    }

    pub fn paths_of(&self, systems: &[usize]) -> Vec<String> {
        systems.iter().map(|&system| self.paths[system].clone()).collect()
    }

    /// What a dependency orders: two systems if they share a phase, and otherwise two phases.
    fn ordered_by(&self, dependency: Dependency) -> Dependency {
        match dependency {
            [NodeId::System(late), NodeId::System(early)] if self.phase_of[late] == self.phase_of[early] => {
                dependency
            }
            _ => dependency.map(|node| NodeId::Phase(self.phase(node))),
        }
    }
}

/// Always takes the first of `declared` whose needs are met. Fails with a cycle, in which each needs the next.
fn topological_order(needs: &Needs, declared: &[usize]) -> Result<Vec<usize>, Vec<usize>> {
    // Both `needed_by` and `ready` hold positions in `declared`.
    let mut needed_by = vec![Vec::new(); needs.len()];
    for (position, &node) in declared.iter().enumerate() {
        needs[node].iter().for_each(|&need| needed_by[need].push(position));
    }
    let mut unmet: Vec<usize> = needs.iter().map(Vec::len).collect();
    let mut ready: BTreeSet<usize> = (0..declared.len()).filter(|&at| unmet[declared[at]] == 0).collect();
    let mut order = Vec::new();
    while let Some(position) = ready.pop_first() {
        order.push(declared[position]);
        for &waiter in &needed_by[declared[position]] {
            unmet[declared[waiter]] -= 1;
            if unmet[declared[waiter]] == 0 {
                ready.insert(waiter);
            }
        }
    }

    // Each node that is left needs another that is left, so following those needs must come round.
    let mut trail = Vec::new();
    let mut stuck = unmet.iter().position(|&count| count > 0);
    while let Some(node) = stuck {
        let earlier_visit = trail.iter().position(|&earlier| earlier == node);
        trail.push(node);
        if let Some(start) = earlier_visit {
            return Err(trail.split_off(start));
        }
        stuck = needs[node].iter().copied().find(|&need| unmet[need] > 0);
    }
    Ok(order)
}

impl Schedule {
    /// Fails for any mistake in the declarations.
    pub(super) fn graph(&self) -> Result<OrderGraph, Error> {
        self.check_names()?;
        let (phase_of, paths) = self.place_systems()?;
        let dependencies = self.dependencies(&paths)?;
        let mut graph = OrderGraph {
            phase_of,
            paths,
            system_needs: vec![Vec::new(); self.systems.len()],
            phase_needs: vec![Vec::new(); self.phases.len() + 1],
            phase_order: Vec::new(),
            members: vec![Vec::new(); self.phases.len() + 1],
        };
        for &dependency in &dependencies {
            match graph.ordered_by(dependency) {
                [NodeId::System(late), NodeId::System(early)] => graph.system_needs[late].push(early),
                phases => {
                    let [late, early] = phases.map(|phase| graph.phase(phase));
                    graph.phase_needs[late].push(early);
                }
            }
        }
        graph.phase_order = topological_order(&graph.phase_needs, &self.declared_phases())
            .map_err(|cycle| self.phase_cycle(&cycle, &dependencies, &graph))?;
        let systems = topological_order(&graph.system_needs, &Vec::from_iter(0..self.systems.len()))
            .map_err(|cycle| Error::ScheduleCycle(graph.paths_of(&cycle)))?;
        for system in systems {
            graph.members[graph.phase_of[system]].push(system);
        }
        Ok(graph)
    }

    fn dependencies(&self, paths: &[String]) -> Result<Vec<Dependency>, Error> {
        let directory = &self.directory(paths);
        let declared_on = |node| {
            let Header { after, before, .. } = self.header(node);
            let find = move |reference| self.follow(node, reference, directory, paths).transpose();
            let after = after.iter().filter_map(find).map(move |other| Ok([node, other?]));
            let before = before.iter().filter_map(find).map(move |other| Ok([other?, node]));
            after.chain(before)
        };
        self.nodes().flat_map(declared_on).collect()
    }

    /// The phases as declared. That of the systems without a phase counts as declared with the first of them.
    fn declared_phases(&self) -> Vec<usize> {
        let mut phases = Vec::from_iter(0..self.phases.len());
        let first_loose = self.systems.iter().find(|system| system.phase.is_none());
        phases.insert(first_loose.map_or(0, |system| system.phases_before), self.phases.len());
        phases
    }

    /// Names the systems and phases whose dependencies make each phase of the cycle wait for the next.
    fn phase_cycle(&self, cycle: &[usize], dependencies: &[Dependency], graph: &OrderGraph) -> Error {
        let cause = |phases: &[usize; 2]| {
            dependencies.iter().find(|&&dependency| graph.ordered_by(dependency) == phases.map(NodeId::Phase))
        };
        let mut nodes = Vec::new();
        for &[late, early] in cycle.array_windows().filter_map(cause) {
            if nodes.last() != Some(&late) {
                nodes.push(late);
            }
            nodes.push(early);
        }
        if nodes.last() != nodes.first() {
            nodes.push(nodes[0]);
        }
        Error::ScheduleCycle(nodes.iter().map(|&node| self.path(node, &graph.paths).to_owned()).collect())
    }
}
