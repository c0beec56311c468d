//! A thread's events, a page at a time.

use super::branches;
use crate::{
    model::{Depth, Format, Json, ThreadItem},
    protocol::{
        Result, ThreadChange, ThreadEvent, ThreadExportParams, ThreadExportResponse, ThreadHeader,
    },
    service::{
        error::{conflict, invalid},
        history::{CompactionBody, ExactCut, History, ThreadSnapshot},
        thread::exported_key,
    },
    store::{Direction, Entry, EntryKind, MessageHead},
};

/// A page ends once its messages pass this size.
const PAGE_BYTES: usize = 4 << 20;

/// Where a page begins: at an entry of a branch, while the branches are those of `layout`.
struct Cursor {
    layout: String,
    branch: usize,
    depth: Depth,
}

pub(crate) async fn export(
    snapshot: &ThreadSnapshot,
    params: ThreadExportParams,
) -> Result<ThreadExportResponse> {
    let ends = if params.flatten {
        vec![snapshot.history.clone()]
    } else {
        branches::ends(snapshot).await?
    };
    let layout = layout(&ends);
    let mut cursor = match &params.cursor {
        Some(text) => Cursor::parse(text).ok_or_else(|| {
            invalid("cursor is not one that thread/export gave; leave it out to start again")
        })?,
        None => Cursor { layout: layout.clone(), branch: 0, depth: 1 },
    };
    if cursor.layout != layout {
        return Err(conflict(format!(
            "the head of thread {} moved during the export; export it again",
            snapshot.id()
        )));
    }
    let mut page = Page { flatten: params.flatten, events: Vec::new(), bytes: 0 };
    while let Some(branch) = ends.get(cursor.branch).filter(|_| !page.is_full()) {
        cursor.depth = page.fill(branch, cursor.depth).await?;
        if cursor.depth > branch.depth() {
            cursor.branch += 1;
            if let Some(next) = ends.get(cursor.branch) {
                cursor.depth = page.turn_back(branch, next).await? + 1;
            }
        }
    }
    let next_cursor = (cursor.branch < ends.len())
        .then(|| format!("{layout}.{}.{}", cursor.branch, cursor.depth));
    Ok(ThreadExportResponse { header: header(snapshot), events: page.events, next_cursor })
}

impl Cursor {
    fn parse(text: &str) -> Option<Self> {
        let (layout, place) = text.split_once('.')?;
        let (branch, depth) = place.split_once('.')?;
        Some(Self {
            layout: layout.to_owned(),
            branch: branch.parse().ok()?,
            depth: depth.parse().ok()?,
        })
    }
}

/// What stays the same while the thread is only appended to.
fn layout(ends: &[History]) -> String {
    let lanes: Vec<_> = ends.iter().map(|end| end.head().lane).collect();
    blake3::hash(Json::of(&lanes).as_str().as_bytes()).to_hex()[..16].to_owned()
}

fn header(snapshot: &ThreadSnapshot) -> ThreadHeader {
    let info = (*snapshot.record.info).clone();
    ThreadHeader {
        name: info.name,
        created_at_ms: Some(info.created_at_ms),
        originator: info.originator,
        parent_external_id: info.parent.map(exported_key),
        thread_source: info.thread_source,
        project_id: info.project_id,
        git_info: info.git_info,
        metadata: info.metadata,
        archived: info.archived,
    }
}

struct Page {
    flatten: bool,
    events: Vec<ThreadEvent>,
    bytes: usize,
}

impl Page {
    fn is_full(&self) -> bool {
        self.bytes >= PAGE_BYTES
    }

    /// Adds the branch's entries from `depth` on, and gives the first that found no room.
    async fn fill(&mut self, branch: &History, mut depth: Depth) -> Result<Depth> {
        let mut scan = branch.ancestry.scan(depth..=branch.depth(), Direction::Forward);
        while !self.is_full()
            && let Some((at, entry)) = scan.next().await?
        {
            let body = match entry.kind {
                EntryKind::Settings { .. } => Json::of(&branch.settings_in(&entry).await?),
                _ => entry.body.unpack()?,
            };
            self.bytes += body.as_str().len() + size_of::<Entry>();
            let changes = self.changes(branch, at, &entry, body).await?;
            self.events.extend(
                changes.into_iter().map(|change| ThreadEvent { at_ms: entry.at_ms, change }),
            );
            depth = at + 1;
        }
        Ok(depth)
    }

    /// Goes back to where two branches part, and gives that depth.
    async fn turn_back(&mut self, from: &History, to: &History) -> Result<Depth> {
        let entries = from.shared_depth(to).await?;
        if entries < from.depth() {
            let at_ms = from.ancestry.entry(from.depth()).await?.at_ms;
            self.events.push(ThreadEvent { at_ms, change: ThreadChange::Rewound { entries } });
        }
        Ok(entries)
    }

    async fn changes(
        &self,
        branch: &History,
        depth: Depth,
        entry: &Entry,
        body: Json,
    ) -> Result<Vec<ThreadChange>> {
        let turn_id = || branch.turn_id(entry.marks.turn);
        Ok(vec![match entry.kind.clone() {
            EntryKind::Settings { .. } => ThreadChange::Settings(body.parse()?),
            EntryKind::Goal { .. } => ThreadChange::Goal(body.parse()?),
            EntryKind::TurnOpened { id } => ThreadChange::TurnStarted { turn_id: id },
            EntryKind::TurnContinued => ThreadChange::TurnStarted { turn_id: turn_id().await? },
            EntryKind::TurnClosed { status, timed } => ThreadChange::TurnEnded {
                turn_id: turn_id().await?,
                status,
                error: body.parse()?,
                cut_off: !timed,
            },
            EntryKind::Message(head) if head.format == Format::Items => {
                item(&head, body.try_into()?)
            }
            EntryKind::Message(head) if self.flatten => {
                return Ok(branch
                    .parts(entry)
                    .await?
                    .iter()
                    .map(|part| item(&head, part.item().clone()))
                    .collect());
            }
            EntryKind::Message(MessageHead { format, items, injected, model, .. }) => {
                let item_ids = items.into_iter().map(|item| item.id).collect();
                ThreadChange::Message { format, message: body, model, item_ids, injected }
            }
            EntryKind::Compaction { .. } => {
                let CompactionBody { item, cut } = body.parse()?;
                let mut kept = Vec::new();
                for &depth in cut.kept.iter().filter(|kept| (1..depth).contains(kept)) {
                    kept.extend(
                        branch
                            .ancestry
                            .entry(depth)
                            .await?
                            .items()
                            .iter()
                            .map(|item| item.id.clone()),
                    );
                }
                ThreadChange::Compacted {
                    item,
                    kept,
                    cut: (!self.flatten).then(|| Json::of(&ExactCut { depth, cut })),
                }
            }
            EntryKind::Annotation { begun, id, pinned, .. } => {
                let turn_id =
                    Some(branch.turn_id(branch.ancestry.entry(begun).await?.marks.turn).await?);
                ThreadChange::Annotated {
                    item_id: id,
                    turn_id,
                    pinned: Some(pinned),
                    label: body.parse()?,
                }
            }
            EntryKind::Usage { last, turn, .. } => {
                ThreadChange::Usage { turn_id: turn_id().await?, turn, last: Some(last) }
            }
        }])
    }
}

fn item(head: &MessageHead, item: ThreadItem) -> ThreadChange {
    if head.injected { ThreadChange::Injected(item) } else { ThreadChange::Item(item) }
}
