//! Each API's report of the tokens that a call used.

use super::object::Object;
use crate::model::{Format, InvalidJson, Json, TokenUsage};

/// Reads a `usage` object in the shape of `format`.
pub(crate) fn usage(format: Format, json: &Json) -> Result<TokenUsage, InvalidJson> {
    let report = Object::parse(json.as_str())?;
    let mut usage = match format {
        Format::Items => own(&report, json)?,
        Format::OpenaiResponses => openai(&report, "input_tokens", "output_tokens")?,
        Format::OpenaiChat => openai(&report, "prompt_tokens", "completion_tokens")?,
        Format::Anthropic => anthropic(&report)?,
    };
    if usage.total_tokens == 0 {
        usage.total_tokens = usage.input_tokens.saturating_add(usage.output_tokens);
    }
    Ok(usage)
}

/// Our own names. Vercel's AI SDK uses the same, and has its details in objects of their own.
fn own(report: &Object, json: &Json) -> Result<TokenUsage, InvalidJson> {
    expect_any(report, &["inputTokens", "outputTokens", "totalTokens"])?;
    let usage: TokenUsage = json.parse()?;
    let nested =
        |details, name| report.get::<Object>(details).and_then(|details| details.get(name));
    Ok(TokenUsage {
        cached_input_tokens: nested("inputTokenDetails", "cacheReadTokens")
            .unwrap_or(usage.cached_input_tokens),
        cache_write_input_tokens: nested("inputTokenDetails", "cacheWriteTokens")
            .unwrap_or(usage.cache_write_input_tokens),
        reasoning_output_tokens: nested("outputTokenDetails", "reasoningTokens")
            .unwrap_or(usage.reasoning_output_tokens),
        ..usage
    })
}

fn openai(report: &Object, input: &str, output: &str) -> Result<TokenUsage, InvalidJson> {
    expect_any(report, &[input, output, "total_tokens"])?;
    Ok(TokenUsage {
        total_tokens: count(report, "total_tokens")?,
        input_tokens: count(report, input)?,
        cached_input_tokens: detail(report, input, "cached_tokens"),
        cache_write_input_tokens: detail(report, input, "cache_write_tokens"),
        output_tokens: count(report, output)?,
        reasoning_output_tokens: detail(report, output, "reasoning_tokens"),
    })
}

fn anthropic(report: &Object) -> Result<TokenUsage, InvalidJson> {
    expect_any(report, &["input_tokens", "output_tokens"])?;
    let read = count(report, "cache_read_input_tokens")?;
    let written = count(report, "cache_creation_input_tokens")?;
    Ok(TokenUsage {
        total_tokens: 0,
        // Anthropic's `input_tokens` leaves out what went through the cache.
        input_tokens: count(report, "input_tokens")?.saturating_add(read).saturating_add(written),
        cached_input_tokens: read,
        cache_write_input_tokens: written,
        output_tokens: count(report, "output_tokens")?,
        reasoning_output_tokens: detail(report, "output_tokens", "thinking_tokens"),
    })
}

/// A report in another API's shape would otherwise read as zero tokens.
fn expect_any(report: &Object, names: &[&str]) -> Result<(), InvalidJson> {
    if names.iter().any(|name| report.raw(name).is_some()) {
        return Ok(());
    }
    Err(InvalidJson::new(format!("expected one of the fields `{}`", names.join("`, `"))))
}

fn count(report: &Object, name: &str) -> Result<u64, InvalidJson> {
    Ok(report.optional(name)?.unwrap_or(0))
}

fn detail(report: &Object, of: &str, name: &str) -> u64 {
    let details = report.get::<Object>(&format!("{of}_details"));
    details.and_then(|details| details.get(name)).unwrap_or(0)
}
