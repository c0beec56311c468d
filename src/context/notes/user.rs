//! Notes on what the user says.

use super::{
    MAX_NOTES, Notebook, brief, cues, keep_last,
    pasted::{self, Author},
    revisions, sentences, wording,
};
use crate::{
    context::text::excerpt,
    model::{Decision, Depth, Note, Sentence, request_in},
};

/// A longer reply says enough by itself.
const REPLY_BYTES: usize = 80;
/// A message with more sentences than this is partly pasted.
const TYPED_SENTENCES: f32 = 12.0;

impl Notebook<'_> {
    /// `question` is the one that a tool put to the user, if this is its answer.
    pub(super) fn read_user(
        &mut self,
        depth: Depth,
        source: &Note,
        text: &str,
        question: Option<Note>,
    ) {
        if request_in(text).is_none() {
            return;
        }
        let text = text.trim();
        self.end_report();
        let is_bare = wording::is_bare_reply(text);
        let asked = question.or_else(|| self.agreed_to(text, is_bare));
        if asked.is_none()
            && (wording::retracts(text)
                || text.get(..3).is_some_and(|it| it.eq_ignore_ascii_case("no,")))
        {
            // What is taken back without being named is what was chosen last.
            self.record.decisions.truncate(self.settled_decisions);
        }
        if !is_bare {
            self.read_sentences(depth, source, text, asked.is_some());
        }
        self.settled_decisions = self.record.decisions.len().min(MAX_NOTES - 1);
        let record = &mut self.record;
        if let Some(asked) = asked {
            let note = source.with(excerpt(text, 2 * REPLY_BYTES));
            record.decisions.push(Decision { note, asked: Some(asked) });
            keep_last(&mut record.decisions, MAX_NOTES);
        }
        record.messages = record.messages.saturating_add(1);
        if let Some(error) = pasted::error(text) {
            record.error = Some((record.messages, brief(source, error)));
        }
        record.commands.retain(|run| run.checks);
        (record.offer, record.options, record.asked) = Default::default();
    }

    /// What the agent proposed, if `reply` means little without it.
    fn agreed_to(&self, reply: &str, is_bare: bool) -> Option<Note> {
        let offer = self.record.offer.as_ref()?;
        let is_short_yes = reply.len() <= REPLY_BYTES && wording::agrees(reply);
        // In a language whose "yes" is not known, one word after a question is its answer.
        let is_one_word =
            !self.record.asked.is_empty() && reply.len() <= 12 && !reply.contains([' ', '/']);
        if sentences::is_question(reply) || !(is_bare || is_short_yes || is_one_word) {
            return None;
        }
        let is_label = |word: &&str| word.len() == 1 && !["I", "a"].contains(word);
        let labels = reply.split(|c: char| !c.is_alphanumeric() && c != '\'').filter(is_label);
        let picked: Vec<_> = (labels.filter_map(|label| {
            let is_it = |option: &&Note| {
                option.text.get(..1).is_some_and(|it| it.eq_ignore_ascii_case(label))
            };
            let mut named = self.record.options.iter().filter(is_it);
            // With two lists in the message, the number could be of either.
            named.next().filter(|_| named.next().is_none()).map(|option| option.text.as_str())
        }))
        .collect();
        Some(if picked.is_empty() { offer.clone() } else { offer.with(picked.join(" … ")) })
    }

    fn read_sentences(&mut self, depth: Depth, source: &Note, text: &str, is_answer: bool) {
        let all = pasted::sentences(text);
        let mut follows_retraction = false;
        for (number, &(text, author)) in all.iter().enumerate() {
            // People put their own words before or after what they paste.
            let is_at_edge = number == 0 || number + 1 == all.len();
            if author == Author::Machine && all.len() > 1 {
                continue;
            }
            let (note, place) = (source.with(text), (depth, number as u32));
            if let Some(said) = self.said.get_mut(text) {
                (said.note, said.place, said.times) = (note, place, said.times.saturating_add(1));
                continue;
            }
            let is_typed = author == Author::User;
            // A review says what code must do, and that is no rule.
            let may_rule = is_typed
                || (author == Author::Other
                    && text.len() < 160
                    && (is_at_edge || !text.contains("must")));
            let rule = may_rule && wording::is_rule(text);
            let is_retraction = is_typed && wording::retracts(text);
            let overrules = is_typed && self.overrule(text, rule);
            let retracts = is_retraction || overrules || (follows_retraction && is_typed);
            follows_retraction = is_retraction && text.len() < 30;
            let request = !rule
                && (!is_typed || text.ends_with("(Recommended)") || wording::is_request(text));
            let kind = match author {
                _ if rule => 2.5,
                _ if retracts => 2.0,
                Author::Machine => 0.1,
                Author::Other => 0.3,
                // A question has usually had its answer, and an answer is among the decisions.
                Author::User if sentences::is_question(text) || (is_answer && text.len() < 30) => {
                    0.35
                }
                Author::User if request => 0.6,
                Author::User => 1.0,
            };
            let form = if rule || retracts { 1.0 } else { wording::emphasis(text) };
            let crowd =
                if is_at_edge { 1.0 } else { (TYPED_SENTENCES / all.len() as f32).min(1.0) };
            let weight = (100.0 * kind * form * crowd.sqrt()) as u16;
            let pasted = !rule && (!is_typed || text.ends_with("(Recommended)"));
            let sentence =
                Sentence { note, place, weight, rule, request, retracts, pasted, times: 1 };
            self.said.insert(text.to_owned(), sentence);
        }
    }

    /// Drops the decisions that `sentence` goes against, and says whether there were any.
    fn overrule(&mut self, sentence: &str, is_rule: bool) -> bool {
        let record = &mut self.record;
        if record.decisions.is_empty() {
            return false;
        }
        let is_change = wording::retracts(sentence) || wording::contrasts(sentence);
        let is_firm = is_rule || is_change;
        let topics = revisions::topics(sentence);
        let shared =
            |text: &str| revisions::topics(text).iter().filter(|it| topics.contains(it)).count();
        let is_overruled = |decision: &mut Decision| match &decision.asked {
            // An offer is long, and shares some word with most sentences.
            Some(asked) => {
                let shared = shared(&asked.text) + shared(&decision.note.text);
                (is_change || (is_rule && shared >= 2)) && 3 * shared >= topics.len().max(1)
            }
            None => {
                let text = &decision.note.text;
                (is_firm && shared(text) > 0)
                    || (!sentences::is_question(sentence)
                        && cues::rejected_option(text).is_some_and(|it| shared(it) > 0))
            }
        };
        let overruled: Vec<_> = record.decisions.extract_if(.., is_overruled).collect();
        let repeats = |note: &Note| {
            overruled.iter().any(|it| it.asked.is_none() && note.text.contains(&it.note.text))
        };
        record.progress.retain(|note| !repeats(note));
        !overruled.is_empty()
    }
}
