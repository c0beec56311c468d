//! Which of a session's titles counts.

use super::{
    chain::{Chain, TitleRank},
    records::Record,
};

#[derive(Default)]
pub(super) struct Titles {
    custom: Option<String>,
    generated: Option<String>,
    /// Each with the last record that it describes.
    summaries: Vec<(Option<String>, String)>,
}

impl Titles {
    /// Gives the record back unless it is a title.
    pub fn take_from(&mut self, record: Record) -> Option<Record> {
        match record.r#type.as_str() {
            "custom-title" => self.custom = record.custom_title,
            "ai-title" => self.generated = record.ai_title,
            "summary" => {
                self.summaries.extend(record.summary.0.map(|text| (record.leaf_uuid, text)));
            }
            _ => return Some(record),
        }
        None
    }

    /// The chain's title, unless a better one came before the bookmark.
    pub fn best<'a>(&'a self, chain: &'a Chain<'_>) -> Option<(TitleRank, &'a str)> {
        // A file may hold the summaries of other sessions too.
        let mut summaries = self.summaries.iter().rev();
        let summary = summaries.find(|(leaf, _)| leaf.as_ref().is_none_or(|id| chain.contains(id)));
        let given = [
            (TitleRank::Custom, self.custom.as_deref()),
            (TitleRank::Generated, self.generated.as_deref()),
            (TitleRank::Summary, summary.map(|(_, text)| text.as_str())),
        ];
        (given.into_iter().filter(|_| chain.state.agent.is_none()))
            .chain([(TitleRank::Request, chain.first_request.as_deref())])
            .find_map(|(rank, title)| Some((rank, title?)))
            .filter(|(rank, _)| *rank >= chain.state.title_rank)
    }
}
