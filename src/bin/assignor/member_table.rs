//! The table of members that `show` and `assign` print, built a column at a time.

use assignor::{Assignment, Group, GroupState, Member};

use crate::detail::DetailArgs;
use crate::member_ids::ShortIds;
use crate::table::Table;
use crate::units::figure;

pub struct MemberTable<'a> {
    state: &'a GroupState,
    /// Each column has its title first, and then a cell for each member.
    columns: Vec<Vec<String>>,
    numeric: Vec<usize>,
}

impl<'a> MemberTable<'a> {
    /// Starts with the columns that name a member. Under KIP-848 its id alone names no process.
    pub fn new(state: &'a GroupState, detail: DetailArgs) -> Self {
        let short = ShortIds::new(state.members().map(Member::id));
        let (columns, numeric) = Default::default();
        let table = Self {
            state,
            columns,
            numeric,
        };
        table
            .text("MEMBER", |it| {
                Some(if detail.full {
                    it.id()
                } else {
                    short.get(it.id())
                })
            })
            .text("CLIENT-ID", Member::client_id)
            .text("HOST", Member::host)
    }

    /// Adds a column. Any but the first is left out if `cell` gives nothing for every member.
    pub fn text<T: ToString>(
        mut self,
        title: &str,
        cell: impl FnMut(&'a Member) -> Option<T>,
    ) -> Self {
        let cells: Vec<_> = self.state.members().map(cell).collect();
        if cells.iter().any(Option::is_some) || self.columns.is_empty() {
            let cells = cells.into_iter().map(or_dash);
            (self.columns).push([title.to_owned()].into_iter().chain(cells).collect());
        }
        self
    }

    /// Adds a column as [`Self::text`] does, aligned to the right.
    pub fn number<T: ToString>(
        self,
        title: &str,
        cell: impl FnMut(&'a Member) -> Option<T>,
    ) -> Self {
        let index = self.columns.len();
        let mut table = self.text(title, cell);
        table
            .numeric
            .extend((table.columns.len() > index).then_some(index));
        table
    }

    /// Adds each member's number of partitions.
    pub fn load(self, assignment: &Assignment) -> Self {
        self.number("LOAD", |it| Some(assignment.member(it.id())?.len()))
    }

    /// Adds each member's weight and utilization, if the group has weights, rates or capacities.
    pub fn weight(self, group: &Group, assignment: &Assignment) -> Self {
        if !group.is_weighted() {
            return self;
        }
        let weight = |it: &Member| Some(group.weight_of(assignment.member(it.id())?));
        let utilization = |it: &Member| Some(weight(it)? / f64::from(it.capacity()));
        let has_capacities = self.state.members().any(|it| it.capacity() != 1);
        self.number("WEIGHT", |it| weight(it).map(figure))
            .number("CAPACITY", |it| has_capacities.then_some(it.capacity()))
            .number("UTILIZATION", |it| utilization(it).map(figure))
    }

    pub fn finish(self) -> Table {
        let row = |index: usize| self.columns.iter().map(move |column| &column[index]);
        let mut table = Table::new(row(0)).numeric(self.numeric.clone());
        (1..=self.state.members().len()).for_each(|index| table.row(row(index)));
        table
    }
}

pub fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or("-".into(), |value| value.to_string())
}
