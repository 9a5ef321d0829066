//! Look-up of the built-in strategies.

use super::{Assignor, CoPartitioned, CooperativeSticky, Range, RoundRobin, Sticky, Weighted};
use crate::model::Error;

const JAVA_PACKAGE: &str = "org.apache.kafka.clients.consumer.";

/// Java's classes, and the label of the strategy that does what each does.
const JAVA_CLASSES: [(&str, &str); 4] = [
    ("RangeAssignor", "range"),
    ("RoundRobinAssignor", "roundrobin-java"),
    ("StickyAssignor", "sticky"),
    ("CooperativeStickyAssignor", "cooperative-sticky"),
];

/// The full name of the Java class that does what the strategy with this label does.
pub(crate) fn java_class(label: &str) -> Option<String> {
    let (class, _) = JAVA_CLASSES.iter().find(|(_, known)| *known == label)?;
    Some(format!("{JAVA_PACKAGE}{class}"))
}

/// The strategies whose names other Kafka clients know too: `range`, `roundrobin`,
/// `roundrobin-java`, `sticky` and `cooperative-sticky`. See also [`all_strategies`].
pub fn strategies() -> Vec<Box<dyn Assignor>> {
    vec![
        Box::new(Range::new()),
        Box::new(RoundRobin::new()),
        Box::new(RoundRobin::java()),
        Box::new(Sticky::new()),
        Box::new(CooperativeSticky::new()),
    ]
}

/// Every built-in strategy: the [`strategies`], and then those that only this library has. A later
/// release may add to the end of the list.
pub fn all_strategies() -> Vec<Box<dyn Assignor>> {
    let mut all = strategies();
    all.push(Box::new(CoPartitioned::new(Sticky::new())));
    all.push(Box::new(CoPartitioned::new(CooperativeSticky::new())));
    all.push(Box::new(Weighted::new()));
    all.push(Box::new(Weighted::new().cooperative()));
    all.push(Box::new(CoPartitioned::new(Weighted::new().cooperative())));
    all
}

/// The built-in strategy with this [label](Assignor::label), in any letter case.
///
/// The name of a Java class, with or without its package, selects what that class does.
///
/// ```
/// assert_eq!(assignor::strategy("sticky")?.name(), "sticky");
/// assert_eq!(assignor::strategy("RoundRobinAssignor")?.label(), "roundrobin-java");
/// # Ok::<(), assignor::Error>(())
/// ```
///
/// # Errors
///
/// [`Error::UnknownStrategy`], which lists the labels.
pub fn strategy(name: &str) -> Result<Box<dyn Assignor>, Error> {
    let given = name.trim();
    let class = given.strip_prefix(JAVA_PACKAGE).unwrap_or(given);
    let java = JAVA_CLASSES
        .iter()
        .find(|(known, _)| known.eq_ignore_ascii_case(class));
    let label = java.map_or(given, |&(_, label)| label);
    let mut all = all_strategies();
    match all
        .iter()
        .position(|known| known.label().eq_ignore_ascii_case(label))
    {
        Some(at) => Ok(all.swap_remove(at)),
        None => Err(Error::UnknownStrategy {
            name: name.into(),
            known: all
                .iter()
                .map(Assignor::label)
                .collect::<Vec<_>>()
                .join(", "),
        }),
    }
}
