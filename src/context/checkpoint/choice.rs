//! The order in which a budget is spent.

use super::{
    Checkpoint, Selection,
    budget::Budget,
    said::{self, Section, Tier},
    state::State,
    working_set,
};
use crate::{
    context::text::excerpt,
    model::{Note, Record},
};

/// A selection in the making.
pub(super) struct Choice<'c, 'a> {
    of: &'c Checkpoint<'a>,
    pub budget: Budget,
    tokens: u64,
    said: said::Chosen,
    files: working_set::Chosen<'a>,
    state: State,
    summaries: Vec<Note>,
}

/// Something to spend tokens on.
#[derive(Clone, Copy)]
pub(super) enum Want {
    Said(Tier),
    AllThatWasSaid,
    Pressing,
    State,
    ChangedFiles,
    Symbols,
    Summaries { in_part: bool },
}

/// What is bought, in order, each with the most of the whole budget that it may take, in percent.
/// Every part is served before any has its fill.
pub(super) const PRIORITIES: [(Want, u64); 19] = [
    (Want::Said(Tier::Standing), 45),
    (Want::Pressing, 15),
    (Want::ChangedFiles, 20),
    (Want::Summaries { in_part: false }, 25),
    (Want::Said(Tier::Telling), 22),
    (Want::Symbols, 32),
    (Want::Said(Tier::Standing), 100),
    (Want::Said(Tier::Recent), 5),
    (Want::State, 12),
    (Want::ChangedFiles, 100),
    (Want::Said(Tier::Telling), 100),
    (Want::Symbols, 10),
    (Want::State, 20),
    (Want::Summaries { in_part: true }, 25),
    (Want::Said(Tier::Typed), 100),
    (Want::State, 100),
    (Want::Symbols, 15),
    (Want::Said(Tier::Any), 100),
    (Want::AllThatWasSaid, 100),
];
/// What the recent tail gives way to.
pub(super) const ESSENTIALS: [(Want, u64); 3] =
    [(Want::Said(Tier::Telling), 100), (Want::ChangedFiles, 100), (Want::Symbols, 45)];
/// What a model's summary is not trusted to keep.
pub(super) const APPENDIX: [(Want, u64); 4] = [
    (Want::Said(Tier::Standing), 50),
    (Want::ChangedFiles, 30),
    (Want::Symbols, 100),
    (Want::Said(Tier::Standing), 100),
];
/// What another tool's summariser is told to keep.
pub(super) const STANDING: [(Want, u64); 1] = [(Want::Said(Tier::Standing), 100)];

impl<'c, 'a> Choice<'c, 'a> {
    pub fn new(of: &'c Checkpoint<'a>, wants: &[(Want, u64)], tokens: u64) -> Self {
        let mut choice = Self {
            of,
            budget: Budget(tokens),
            tokens,
            said: said::Chosen::new(),
            files: working_set::Chosen::default(),
            state: State::new(of.record, of.folder),
            summaries: Vec::new(),
        };
        wants.iter().for_each(|&(want, percent)| choice.buy(want, percent));
        choice
    }

    fn buy(&mut self, want: Want, percent: u64) {
        let Self { of, said, files, state, summaries, .. } = self;
        self.budget.within(self.tokens.saturating_mul(percent) / 100, |budget| match want {
            Want::Said(tier) => of.said.choose(said, budget, tier),
            Want::AllThatWasSaid => of.said.choose_rest(said, budget),
            Want::Pressing => state.choose_pressing(budget),
            Want::State => state.choose(budget),
            Want::ChangedFiles => of.working_set.choose_changed(files, budget),
            Want::Symbols => of.working_set.choose_hottest(files, budget),
            Want::Summaries { in_part } => choose_summaries(of.record, summaries, budget, in_part),
        });
    }

    pub fn finish(self) -> Selection<'a> {
        let Self { of, said, files, state, summaries, .. } = self;
        Selection {
            summaries,
            rules: of.said.notes(&said, &[Section::Rules]),
            remarks: of.said.notes(&said, &[Section::Remarks]),
            statements: of.said.notes(&said, &[Section::Rules, Section::Remarks]),
            requests: of.said.notes(&said, &[Section::Requests]),
            decisions: state.decisions.chosen(),
            progress: state.progress.chosen(),
            under_way: state.under_way.chosen(),
            todo: state.todo.chosen(),
            questions: state.questions.chosen(),
            runs: state.runs.chosen(),
            working_set: of.working_set.files(&files),
            changed: of.working_set.changed(&files),
        }
    }
}

/// Adds the summaries that fit, latest first, and with `in_part` the start of one that does not.
fn choose_summaries(record: &Record, chosen: &mut Vec<Note>, budget: &mut Budget, in_part: bool) {
    for summary in record.summaries.iter().rev().skip(chosen.len()) {
        let room = budget.0.saturating_sub(32) as usize * 3;
        let start = (in_part && room > 200).then(|| summary.with(excerpt(&summary.text, room)));
        let mut forms = [summary.clone()].into_iter().chain(start);
        match forms.find(|note| budget.pay_line(&note.text, true)) {
            Some(note) => chosen.insert(0, note),
            None => return,
        }
    }
}
