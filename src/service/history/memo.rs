//! What has been worked out about a window, so that a longer one costs only what is new in it.

use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::{
    context::{self, Tally},
    model::{Depth, Format, View, Window},
    provider::{Bookmarks, Rendered},
};

/// No lock is held while counting or rendering: a reader that finds nothing here starts afresh.
#[derive(Default)]
pub(super) struct Memo {
    tally: Mutex<Option<Tally>>,
    /// Each with the head of the window that it was last used for.
    bookmarks: Mutex<FxHashMap<Format, (Depth, Bookmarks)>>,
}

/// The context that a client has, of a path that has only grown since.
pub(super) struct Known {
    pub depth: Depth,
    pub preamble_at: Depth,
    pub model: Option<String>,
}

impl Memo {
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
        format: Format,
        known: Option<&Known>,
    ) -> (Rendered, bool) {
        let model = window.settings.model.as_deref();
        if let Some(extension) = known.and_then(|known| self.render_tail(window, format, known)) {
            return (extension, true);
        }
        let view = context::view(window);
        let (mut rendered, bookmarks) = Bookmarks::render(format, &view, model);
        self.bookmarks.lock().insert(format, (window.head, bookmarks));
        let is_extension = known.is_some_and(|known| {
            let view = View { preamble_at: known.preamble_at, ..up_to(&view, known.depth) };
            skip(&mut rendered, &Bookmarks::render(format, &view, known.model.as_deref()).0)
        });
        (rendered, is_extension)
    }

    fn render_tail(&self, window: &Window, format: Format, known: &Known) -> Option<Rendered> {
        let model = window.settings.model.as_deref();
        let (head, mut bookmarks) = self.bookmarks.lock().remove(&format)?;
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
        self.bookmarks.lock().insert(format, (window.head, bookmarks));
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
