//! What has been worked out about a window, so that a longer one costs only what is new in it.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::{
    context::{self, Tally},
    model::{Depth, Format, Json, View, Window},
    provider::{Bookmarks, Rendered, Replay},
};

/// No lock is held while counting or rendering: a reader that finds nothing here starts afresh.
#[derive(Default)]
pub(super) struct Memo {
    /// The head of the longest window that has it. The others are that one's beginnings.
    longest: AtomicU64,
    tally: Mutex<Option<Tally>>,
    /// Each with the head of the window that it was last used for.
    bookmarks: Mutex<FxHashMap<(Format, Replay), (Depth, Bookmarks)>>,
    /// What the built-in runner last sent, since it must send it all again.
    sent: Mutex<Option<Sent>>,
}

struct Sent {
    shape: (Format, Replay),
    known: Known,
    items: Vec<Json>,
}

/// Whom a context is for.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    pub format: Format,
    pub model: Option<&'a str>,
    pub replay: Replay,
}

/// The context that a client has, of a path that has only grown since.
pub(super) struct Known {
    pub depth: Depth,
    pub preamble_at: Depth,
    pub model: Option<String>,
}

impl Memo {
    pub fn new(head: Depth) -> Arc<Self> {
        Arc::new(Self { longest: head.into(), ..Self::default() })
    }

    /// The memo for a window that has grown. Copies of a window may grow apart, as a draft's does
    /// that is never committed, so only the first to grow keeps it.
    pub fn extended(self: Arc<Self>, from: Depth, to: Depth) -> Arc<Self> {
        let is_first =
            self.longest.compare_exchange(from, to, Ordering::Relaxed, Ordering::Relaxed).is_ok();
        if is_first { self } else { Self::new(to) }
    }

    /// The size of the context.
    pub fn tokens(&self, window: &Window) -> u64 {
        let earlier = *self.tally.lock();
        let tally = earlier.and_then(|earlier| earlier.grown_to(window));
        let tally = tally.unwrap_or_else(|| Tally::of(window, &context::view(window)));
        *self.tally.lock() = Some(tally);
        tally.tokens(window)
    }

    /// The context, and whether it holds only the items that follow the `known` ones.
    pub fn render(
        &self,
        window: &Window,
        reader: Reader,
        known: Option<&Known>,
    ) -> (Rendered, bool) {
        if let Some(extension) = known.and_then(|known| self.render_tail(window, reader, known)) {
            return (extension, true);
        }
        let (Reader { format, model, replay }, view) = (reader, context::view(window));
        let (mut rendered, bookmarks) = Bookmarks::render(format, &view, model, replay);
        self.bookmarks.lock().insert((format, replay), (window.head, bookmarks));
        let is_extension = known.is_some_and(|known| {
            let view = View { preamble_at: known.preamble_at, ..up_to(&view, known.depth) };
            skip(&mut rendered, &Bookmarks::render(format, &view, known.model.as_deref(), replay).0)
        });
        (rendered, is_extension)
    }

    /// The whole context, of which only what is new since the last such call is rendered.
    pub fn render_again(&self, window: &Window, reader: Reader) -> Rendered {
        let (shape, model) = ((reader.format, reader.replay), reader.model.map(str::to_owned));
        let is_start = |sent: &Sent| {
            sent.shape == shape && sent.known.model == model && sent.known.depth <= window.head
        };
        let sent = self.sent.lock().take().filter(is_start);
        let (mut rendered, is_extension) =
            self.render(window, reader, sent.as_ref().map(|sent| &sent.known));
        if let Some(sent) = sent.filter(|_| is_extension) {
            rendered.items.splice(..0, sent.items);
        }
        let known = Known { depth: window.head, preamble_at: window.preamble_at, model };
        *self.sent.lock() = Some(Sent { shape, known, items: rendered.items.clone() });
        rendered
    }

    fn render_tail(&self, window: &Window, reader: Reader, known: &Known) -> Option<Rendered> {
        let Reader { format, model, replay } = reader;
        let (head, mut bookmarks) = self.bookmarks.lock().remove(&(format, replay))?;
        if head > window.head
            || known.preamble_at != window.preamble_at
            || known.model.as_deref() != model
        {
            return None;
        }
        let mark = bookmarks.last_before(known.depth, &window.steps)?;
        let tail = context::view_after(window, mark);
        let earlier = bookmarks.render_from(mark, &up_to(&tail, known.depth), model)?;
        let mut rendered = bookmarks.render_from(mark, &tail, model)?;
        self.bookmarks.lock().insert((format, replay), (window.head, bookmarks));
        skip(&mut rendered, &earlier).then_some(rendered)
    }
}

fn up_to(view: &View, depth: Depth) -> View {
    let steps = view.steps.iter().filter(|step| step.depth <= depth).map(Arc::clone).collect();
    View { steps, instructions: None, ..*view }
}

/// Takes the items of `earlier` off the start of `rendered`, if it starts with them.
fn skip(rendered: &mut Rendered, earlier: &Rendered) -> bool {
    let extends = rendered.items.starts_with(&earlier.items);
    if extends {
        rendered.items.drain(..earlier.items.len());
    }
    extends
}
