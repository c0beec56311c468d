//! Salvaging a family's entries, with a stand-in for each that cannot be read.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::{
    model::{Depth, Json, Settings, ThreadId, TurnId, TurnStatus},
    store::{
        ordered::{Batch, Snapshot, read, write},
        *,
    },
};

/// How far the family reaches into a lane.
pub(super) struct Extent {
    /// None where its row is lost.
    pub stored: Option<Lane>,
    pub last: Depth,
}

pub(super) struct Lanes<'a> {
    from: &'a dyn Snapshot,
    family: ThreadId,
    /// What stands before a root's first entry.
    start: Point,
    rebuilt: HashMap<LaneId, (Lane, Vec<Point>)>,
    /// The first lane that has no parent.
    root: Option<LaneId>,
}

/// A path as it stands after one entry.
#[derive(Clone)]
struct Point {
    marks: Marks,
    at_ms: i64,
    settings: Body,
    is_stand_in: bool,
    /// How many entries of the path are stand-ins.
    lost: u64,
}

impl<'a> Lanes<'a> {
    pub fn new(from: &'a dyn Snapshot, family: ThreadId, cwd: &str) -> Self {
        let settings =
            Body::pack(&Json::of(&Settings { cwd: cwd.to_owned(), ..Settings::default() }));
        let start =
            Point { marks: Marks::default(), at_ms: 0, settings, is_stand_in: true, lost: 0 };
        Self { from, family, start, rebuilt: HashMap::new(), root: None }
    }

    pub fn rebuild(
        &mut self,
        extents: &BTreeMap<LaneId, Extent>,
        write: &mut dyn FnMut(Batch) -> Result<()>,
    ) -> Result<()> {
        // Parents come first. A lost lane will hang from the root, if that is left.
        let order = |(id, extent): (&LaneId, &Extent)| {
            (extent.stored.map_or(1, |lane| 2 * u64::from(lane.level)), *id)
        };
        for (_, id) in extents.iter().map(order).collect::<BTreeSet<_>>() {
            let Extent { stored, last } = extents[&id];
            let parent = match stored {
                Some(lane) => lane.parent.filter(|parent| self.point(*parent).is_some()),
                None => self.root.filter(|_| self.entry(id.at(1)).is_none()).map(|root| root.at(1)),
            };
            let lane = parent.map_or_else(Lane::default, |parent| self.child_of(parent));
            self.root = self.root.or(Some(id).filter(|_| parent.is_none()));
            write(write::fragment(self.family, &[(id, lane)], &[])?)?;
            self.rebuilt.insert(id, (lane, Vec::new()));
            self.rebuild_entries(
                Segment { lane: id, first: lane.first(), last: last.max(1) },
                write,
            )?;
        }
        Ok(())
    }

    fn child_of(&self, parent: Position) -> Lane {
        let lane = |id: LaneId| self.rebuilt[&id].0;
        let above = lane(parent.lane);
        Lane::child(parent, above, above.jump.map(|near| lane(near.lane)))
    }

    fn rebuild_entries(
        &mut self,
        Segment { lane, first, last }: Segment,
        write: &mut dyn FnMut(Batch) -> Result<()>,
    ) -> Result<()> {
        // The first entry from here on that can be read, which tells what was lost before it.
        let mut ahead: Option<(Depth, Entry)> = None;
        let mut unread = first..=last;
        for depth in first..=last {
            if ahead.is_none() {
                ahead = unread.find_map(|depth| Some((depth, self.entry(lane.at(depth))?)));
            }
            let before = self.on_path(lane, depth - 1).clone();
            let (mut entry, is_stand_in) = match ahead.take_if(|(at, _)| *at == depth) {
                Some((_, entry)) => self.mend(lane, depth, entry, &before),
                None => (stand_in(depth, &before, ahead.as_ref().map(|(_, next)| next)), true),
            };
            entry.marks = before.marks.after(&entry.kind, depth);
            let is_settings = matches!(entry.kind, EntryKind::Settings { .. });
            let point = Point {
                marks: entry.marks,
                at_ms: entry.at_ms,
                settings: if is_settings { entry.body.clone() } else { before.settings },
                is_stand_in,
                lost: before.lost + u64::from(is_stand_in),
            };
            self.rebuilt.entry(lane).or_default().1.push(point);
            write(write::fragment(self.family, &[], &[(lane.at(depth), entry)])?)?;
        }
        Ok(())
    }

    /// Frees a readable entry of its pointers to lost ones. True if it had to give way instead.
    fn mend(&self, lane: LaneId, depth: Depth, mut entry: Entry, before: &Point) -> (Entry, bool) {
        if before.lost == 0 {
            return (entry, false);
        }
        if entry.marks.turn != 0 && entry.marks.turn != depth && before.marks.turn == 0 {
            return (Entry { kind: lost_turn(depth), body: Body::default(), ..entry }, true);
        }
        match &mut entry.kind {
            EntryKind::Message(head) => {
                for item in &mut head.items {
                    item.finishes = item.finishes.and_then(|mut origin| {
                        let begun = self.on_path(lane, origin.depth);
                        origin.turn = begun.marks.turn;
                        (!begun.is_stand_in).then_some(origin)
                    });
                }
            }
            EntryKind::Annotation { begun, .. } if self.on_path(lane, *begun).is_stand_in => {
                return (stand_in(depth, before, None), true);
            }
            EntryKind::Annotation { previous, .. } => *previous = before.marks.annotation,
            _ => {}
        }
        (entry, false)
    }

    fn entry(&self, Position { lane, depth }: Position) -> Option<Entry> {
        let only = Segment { lane, first: depth, last: depth };
        let (_, entry) = read::entries(self.from, only, Direction::Forward, 1).ok()?.pop()?;
        Some(entry)
    }

    fn point(&self, Position { lane, depth }: Position) -> Option<&Point> {
        let (lane, points) = self.rebuilt.get(&lane)?;
        points.get(usize::try_from(depth.checked_sub(lane.first())?).ok()?)
    }

    /// The point at `depth` on the path that runs through `lane`.
    fn on_path(&self, mut lane: LaneId, depth: Depth) -> &Point {
        while let Some(parent) = self.rebuilt[&lane].0.parent.filter(|parent| parent.depth >= depth)
        {
            lane = parent.lane;
        }
        self.point(lane.at(depth)).unwrap_or(&self.start)
    }

    /// Where a lane ends. While it is empty, the entry that it will follow.
    pub fn end(&self, id: LaneId) -> Position {
        let (lane, points) = &self.rebuilt[&id];
        let last = id.at(lane.first() + points.len() as Depth - 1);
        lane.parent.filter(|_| points.is_empty()).unwrap_or(last)
    }

    pub fn marks(&self, position: Position) -> Marks {
        self.on_path(position.lane, position.depth).marks
    }

    pub fn is_kept(&self, position: Position) -> bool {
        self.point(position).is_some_and(|point| !point.is_stand_in)
    }

    pub fn kept(&self) -> u64 {
        let points = self.rebuilt.values().flat_map(|(_, points)| points);
        points.filter(|point| !point.is_stand_in).count() as u64
    }

    /// How many entries a thread has lost: on its own lanes, and of the path that it inherited.
    pub fn lost_by(&self, newest: LaneId, head: Position) -> u64 {
        let own =
            (0..=newest.number).flat_map(|number| &self.rebuilt[&LaneId { number, ..newest }].1);
        let own = own.filter(|point| point.is_stand_in).count() as u64;
        own.max(self.on_path(head.lane, head.depth).lost)
    }
}

/// What takes the place of a lost entry. It opens or closes a turn where the marks of the `next`
/// readable entry call for that, and otherwise repeats the settings, which changes nothing.
fn stand_in(depth: Depth, before: &Point, next: Option<&Entry>) -> Entry {
    let is_open = before.marks.turn_is_open();
    let kind = match next.map(|next| next.marks) {
        Some(next) if next.turn == depth => lost_turn(depth),
        Some(next) if is_open && (next.turn == depth + 1 || next.turn_end == depth) => {
            EntryKind::TurnClosed { status: TurnStatus::Interrupted, timed: false }
        }
        Some(next) if !is_open && next.turn_is_open() && next.turn == before.marks.turn => {
            EntryKind::TurnContinued
        }
        _ => EntryKind::Settings { preamble: false },
    };
    let is_settings = matches!(kind, EntryKind::Settings { .. });
    let body = if is_settings { before.settings.clone() } else { Body::default() };
    let at_ms = next.map_or(before.at_ms, |next| next.at_ms);
    Entry { at_ms, marks: Marks::default(), kind, body }
}

fn lost_turn(depth: Depth) -> EntryKind {
    EntryKind::TurnOpened { id: TurnId::adopt(&format!("lost-{depth}")) }
}
