//! What the wording of a user's sentence says of it: a rule, a request, or a change of mind.
//!
//! A sentence with none of these words is a remark, and is ranked by the rarity of its own.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::sentences::{self, Numbers};
use crate::context::pattern;

pattern!(
    RULE,
    // A clause that opens with a standing order.
    r"(?i-u)(?:^|[,;:] ?| - |\b(?:and|but|also|so|please|just|you|we|to|should) )[*_]*(?:",
    r"(?:never|always) [a-z-]*(?:[a-ce-rt-z]|[a-df-z]d|ss|eed)\b|avoid |under no circ|at no point)|",
    r"(?:^|[,;:(] ?| - |\b(?:and|but|also|so|please|just|we) )[*_]*(?:do not|don't|dont) [a-z]|",
    r"^(?:[-*] |[0-9]+\. |please |also,? |and |actually,? |no, )*(?:use|keep|prefer|stick (?:to|with)|",
    r"remember|only (?:use|ever|touch|edit|change)|hands off|stay (?:out|away|off|within)|stop [a-z]+ing|",
    r"no (?:new|more|other|extra|[a-z]+ (?:in|on|without))|ask (?:me )?(?:before|first)|leave [ -~]+ (?:alone|untouched|as is)|",
    r"(?:rule|important|constraint|convention|policy|requirement):)(?: |\b)|",
    r"\b(?:must(?:n't)?|from now on|from here on|going forward|in (?:the )?future,|as a rule|at all times|",
    r"off[ -]limits|(?:is|are) (?:forbidden|not allowed|banned|prohibited|mandatory)|may not|",
    r"i (?:prefer|don't want|do not want|never want|always want)|whenever (?:you|we)|every time you|",
    r"^(?:update|add|run|write|tell|ask) [ -~]+ whenever|before you (?:commit|push|merge|open)|leave [ -~]+ alone|",
    r"^(?:every|all new|each new) [ -~]+ (?:needs?|gets?|has to|have to|should)|",
    r"(?:before|after|for|with|in) (?:every|each) (?:commit|push|change|pr|release|new)|",
    r"without (?:asking|my (?:ok|approval|permission)))\b|",
    // A rule that was run together with what came before it.
    r"(?-i: (?:Never|Always|Don't|Do not|NEVER|ALWAYS|DO NOT) )",
);
pattern!(
    NOT_A_RULE,
    r"(?i-u)\b(?:for now|this time|yet|never ?mind|never (?:saw|got|seen|knew|heard|said|ran|thought)|",
    r"(?:don't|dont|do not) (?:worry|know|think|see|understand|get|have|care|remember|seem|mind|need|bother)|",
    r"must (?:have been|be (?:something|some|a bug|wrong|why))|keep (?:going|working|it up|[a-z ]+ open)|to avoid)\b|",
    r"^(?:use|keep) (?:it|that|this|them|option)\b|^(?:add|fix|implement) [ -~]+ must |^do [0-9]",
);
// Too common in plain speech to make a rule, but likelier in one.
pattern!(
    FIRM,
    r"(?i-u)\b(?:never|always|only|every|all|any|should|shall|has to|have to|cannot|required?|",
    r"make sure|ensure|at (?:most|least)|no|not|nothing|nobody|unless|until|stays?)\b",
);
pattern!(
    REQUEST,
    r"(?i-u)^(?:[0-9]+\. |(?:ok(?:ay)?|yes|yeah|no|sorry|and|but|so|also|now|then|next|please|just|maybe)\b[,.:]? *)*",
    r"(?:(?:can|could|would|will) (?:you|we)|let'?s|let us|go (?:on|ahead)|continue|proceed|do|try|add|",
    r"fix|implement|create|make a|check|look|take a look|commit|push|open|update|remove|delete|rename|",
    r"review|explain|show|give|tell|wire|run|rebase|merge|refactor|investigate|find|read|move|port|how|why|what|any idea)\b|^/[a-z]",
);
// It leans on the conversation around it, and says little by itself.
pattern!(
    PASSING,
    r"(?i-u)^(?:ok(?:ay)?|yes|yeah|yep|hmm+|oh|ah|but|so|like|well|sorry|thanks|great|nice|cool)\b|",
    r"\b(?:this|these|those|it|it's|that's|now|again|here|still|maybe|seems?|looks|worked|was|were|did|",
    r"i (?:think|guess|wonder|thought|suspect|feel|mean)|not sure)\b",
);
pattern!(
    RETRACTION,
    r"(?i-u)^(?:(?:or|oh|ok|hmm|sorry|no),? )*(?:actually|wait[,.]|correction|update:|or no)\b|",
    r"\b(?:scratch that|never ?mind|changed my mind|change of plans?|on second thought|after all|",
    r"(?:forget|ignore|disregard) (?:that|what|my|about|the (?:earlier|rule))|i take (?:that|it) back|",
    r"no longer appl|switch(?:ing)? (?:back )?to|you (?:can|may) now|(?:fine|ok|okay|allowed) now|",
    r"doch nicht|vergiss|stattdessen|finalement|oublie|olvida|en realidad|pensando bem|ci ho ripensato)|",
    r"(?u:передумал|Забудь|забудь|改用|改为|改成|算了|やっぱり|やはり|撤回|취소)",
);
pattern!(
    CONTRAST,
    r"(?i-u)^(?:no|nope|nein|non|nee)[,.!]|\b(?:instead|rather|no longer|any ?more|no need|from now on|",
    r"go(?:ing)? with|change [ -~]+ to|(?:fine|ok|okay|free) to|you (?:can|may)|go ahead and|except|",
    r"statt|nicht mehr|ab jetzt|ab sofort|au lieu|en vez|en lugar|ya no|a partir de|invece|em vez)\b|",
    r"(?u:désormais|plutôt|вместо|больше не|теперь|Теперь|不再|代わり|대신|이제)",
);
pattern!(
    ASSENT,
    r"(?i)^(?:y|yes|yeah|yep|yup|sure|ok(?:ay)?|no|nope|agreed?|lgtm|both|please|please do|do (?:it|that|this|so)|",
    r"go (?:ahead|for it)|sounds (?:good|right)|let'?s|do|go with|try|option|the (?:first|second|latter|former)|",
    r"one|and|it|that|this|to|[0-9]|[a-d]|ja|nein|mach das|oui|non|vas-y|sí|si|sim|dale|hazlo|tak|evet|да|нет|давай|",
    r"好的?|是的?|可以|はい|お願いします|네|예)$",
);
pattern!(
    YES,
    r"(?i)^(?:(?:yes|yeah|yep|sure|ja|oui|sim|do it|go ahead)(?-u:\b)|sí|да[ ,.]|はい|好的|",
    r"(?:ok,? |let'?s |i )*(?:do|go with|try|option) (?:option )?[0-9a-d](?-u:\b))",
);

/// Words that lay down a rule, in other languages that put spaces between words.
const RULE_WORDS: &str = "muss müssen musst niemals immer stets darf dürfen darfst verboten \
    keinesfalls ausschließlich vermeide doit doivent dois jamais toujours interdit évite \
    debe deben debes nunca jamás siempre prohibido recuerda evita deve devem sempre proibido \
    vietato devono moet moeten nooit altijd musi muszą nigdy zawsze aldrig alltid altid måste aina \
    koskaan asla daima nikdy vždy selalu jangan harus luôn đừng ποτέ πάντα \
    должен должна должно должны никогда всегда нельзя запрещено ніколи завжди \
    يجب أبدا أبدًا دائما دائمًا תמיד לעולם אסור हमेशा कभी";
// Likewise, for phrases and for scripts where a word is not set apart.
pattern!(
    RULE_PHRASE,
    r"必须|必須|不要|不得|不准|禁止|务必|始终|永远|一律|总是|必ず|絶対|常に|ないで|なければ|ないこと|",
    r"반드시|절대|항상|마세요|ห้าม|เสมอ|हमेशा|कभी|her zaman|không bao giờ|",
    r"(?-u:\b)(?:[Bb]itte (?:nie|keine)|[Vv]erwende|[Bb]enutze|[Nn]on [a-z]+re mai|Nie [a-zäöü]+ [a-zäöü]+en)(?-u:\b)",
);

static RULES: LazyLock<FxHashSet<u32>> = LazyLock::new(|| {
    let words = RULE_WORDS.split_whitespace().map(|word| sentences::words(word, Numbers::Alike));
    // A word that marks break in two is left out, since its halves mean nothing.
    words.filter(|parts| parts.len() == 1).flatten().collect()
});

/// Whether the sentence is worded as something that holds until it is taken back.
pub(in crate::context) fn is_rule(sentence: &str) -> bool {
    let sentence = &*match sentence.contains('’') {
        true => std::borrow::Cow::from(sentence.replace('’', "'")),
        false => sentence.into(),
    };
    let is_foreign_rule = || {
        RULE_PHRASE.is_match(sentence)
            || sentences::words(sentence, Numbers::Alike).iter().any(|word| RULES.contains(word))
    };
    !sentences::is_question(sentence)
        && ((RULE.is_match(sentence) && !NOT_A_RULE.is_match(sentence)) || is_foreign_rule())
}

pub(super) fn is_request(sentence: &str) -> bool {
    sentences::is_question(sentence) || REQUEST.is_match(sentence)
}

/// Whether the sentence is worded as no program's output is.
pub(super) fn addresses_someone(sentence: &str) -> bool {
    is_request(sentence) || is_rule(sentence) || PASSING.is_match(sentence)
}

/// Whether the sentence says that it takes something back.
pub(super) fn retracts(sentence: &str) -> bool {
    RETRACTION.is_match(sentence)
}

/// Whether the sentence would change an earlier one that is about the same thing.
pub(super) fn contrasts(sentence: &str) -> bool {
    CONTRAST.is_match(sentence)
}

/// Whether the message is all words such as "yes, do that" or "option 2".
pub(super) fn is_bare_reply(message: &str) -> bool {
    let mut words = message.split(|c: char| c.is_whitespace() || ",.!。，、+()".contains(c));
    let phrase = message.trim_end_matches(['.', '!']);
    message.len() <= 40
        && (phrase.split(',').all(|part| ASSENT.is_match(part.trim()))
            || words.all(|word| word.is_empty() || ASSENT.is_match(word)))
}

/// Whether the message opens by agreeing, or by picking an option.
pub(super) fn agrees(message: &str) -> bool {
    YES.is_match(message)
}

/// What the wording of a sentence that is no rule multiplies its rank by.
pub(super) fn emphasis(sentence: &str) -> f32 {
    let passing = PASSING.find_iter(sentence).take(2).count();
    // It only introduces what was pasted after it.
    let passing = if sentence.ends_with(':') { 2 } else { passing };
    [1.0, 0.65, 0.45][passing] * if FIRM.is_match(sentence) { 1.2 } else { 1.0 }
}
