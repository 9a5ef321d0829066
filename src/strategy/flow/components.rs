//! Two nodes are in one strongly connected component if each can reach the other.
//!
//! The method is Tarjan's, which is linear, in the form that needs one number for each node.

use crate::model::Lists;

/// Labels each node with one node of its component. A node's list has the heads of its arcs.
pub fn components(successors: &Lists) -> Vec<u32> {
    // A node's rank is 0 until it is visited, and then the earliest visit that it is known to reach.
    // Once its component is closed the rank is its label inverted, which is later than any visit.
    let mut ranks = vec![0; successors.len() as usize];
    let (mut visits, mut path, mut open) = (0, Vec::new(), Vec::new());
    for root in 0..successors.len() {
        let mut next = Some(root).filter(|&root| ranks[root as usize] == 0);
        // Each turn visits a node or leaves one for good.
        loop {
            if let Some(node) = next.take() {
                visits += 1;
                ranks[node as usize] = visits;
                path.push((node, visits, open.len(), successors[node].iter()));
                open.push(node);
            }
            let Some((node, visit, first_open, heads)) = path.last_mut() else {
                break;
            };
            let mut rank = ranks[*node as usize];
            while let Some(&head) = heads.find(|&&head| ranks[head as usize] < rank) {
                if ranks[head as usize] == 0 {
                    next = Some(head);
                    break;
                }
                rank = ranks[head as usize];
            }
            ranks[*node as usize] = rank;
            if next.is_some() {
                continue;
            }
            if rank == *visit {
                (open.drain(*first_open..)).for_each(|inside| ranks[inside as usize] = !*node);
            }
            path.pop();
            if let Some(&(parent, ..)) = path.last() {
                ranks[parent as usize] = ranks[parent as usize].min(rank);
            }
        }
    }
    ranks.into_iter().map(|rank| !rank).collect()
}
