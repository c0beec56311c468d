//! A prompt's tokens.

use agent_client_protocol_schema::v1::Usage;

use crate::model::TokenUsage;

/// Agents differ on whether `inputTokens` includes the cache, and `outputTokens` the thoughts.
pub(super) fn tokens(usage: &Usage) -> TokenUsage {
    let reasoning = usage.thought_tokens.unwrap_or(0);
    let total = usage.total_tokens.max(usage.input_tokens.saturating_add(usage.output_tokens));
    let input =
        total.saturating_sub(usage.output_tokens.saturating_add(reasoning)).max(usage.input_tokens);
    TokenUsage {
        total_tokens: total,
        input_tokens: input,
        cached_input_tokens: usage.cached_read_tokens.unwrap_or(0),
        cache_write_input_tokens: usage.cached_write_tokens.unwrap_or(0),
        output_tokens: total - input,
        reasoning_output_tokens: reasoning,
    }
}

/// A prompt's sum as the reports to make. The server takes the last for the size of the context, so
/// where the agent has told that as `used`, it is set apart from the earlier calls.
pub(super) fn reports(sum: TokenUsage, used: Option<u64>) -> Vec<TokenUsage> {
    let Some(used) = used.filter(|used| (1..sum.input_tokens).contains(used)) else {
        return vec![sum];
    };
    let cached_input_tokens = sum.cached_input_tokens.min(used);
    let last = TokenUsage {
        total_tokens: used,
        input_tokens: used,
        cached_input_tokens,
        cache_write_input_tokens: sum.cache_write_input_tokens.min(used - cached_input_tokens),
        ..TokenUsage::default()
    };
    vec![sum - last, last]
}
