//! Keeps the work that a change to the code has left standing.
//!
//! Set-up runs again if the change could have reached it. The world that it leaves is then compared
//! with the last one, so that only the readers of objects which differ are outdated.

use rustc_hash::FxHashMap;

use super::runner::Outcomes;
use super::{Kept, Work, set_up};
use crate::Options;
use crate::heap::Slot;
use crate::interpret::{Setup, Task};
use crate::link::Program;
use crate::summary::{Changes, Staleness};

impl Work {
    pub fn has_room_for(&self, files: usize) -> bool {
        self.setup.naming.has_room_for(files)
    }

    /// Nothing if the project no longer has any code.
    pub(super) fn after(
        self,
        mut changes: Changes,
        program: &Program,
        options: &Options,
    ) -> Option<(Setup, Kept)> {
        let Work { mut setup, mut kept, .. } = self;
        if changes.is_structural
            || setup.result.has_met_fault()
            || Staleness::new(&changes).is_stale(&setup.footprint)
        {
            let new = set_up(program, options, &setup.naming)?;
            changes.note_world(&setup.world, &new.world);
            let has_other_routers = setup.effects != new.effects || setup.handlers != new.handlers;
            changes.slots.extend(has_other_routers.then_some(Slot::ROUTERS));
            let positions = positions_among(&setup.tasks, &new.tasks);
            kept.outcomes().for_each(|outcomes| outcomes.renumber(&positions));
            setup = new;
        }
        let mut staleness = Staleness::new(&changes);
        kept.outcomes().for_each(|outcomes| outcomes.forget_stale(&mut staleness));
        kept.summaries.forget_stale(&mut staleness);
        Some((setup, kept))
    }
}

impl Kept {
    fn outcomes(&mut self) -> impl Iterator<Item = &mut Outcomes> {
        let reruns = self.rounds.iter_mut().map(|round| &mut round.outcomes);
        reruns.chain([&mut self.first, &mut self.served, &mut self.presuming])
    }
}

/// Where each old task now is, if it is still there.
fn positions_among(old: &[Task], new: &[Task]) -> Vec<Option<usize>> {
    let mut alike = FxHashMap::<_, Vec<usize>>::default();
    for (at, task) in new.iter().enumerate() {
        alike.entry((task.function(), task.route())).or_default().push(at);
    }
    let position = |task: &Task| {
        let mut positions = alike.get(&(task.function(), task.route()))?.iter().copied();
        positions.find(|&at| new[at].is_identical(task))
    };
    old.iter().map(position).collect()
}
