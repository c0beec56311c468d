//! Masks what looks like a credential.

use std::borrow::Cow;

use regex::Captures;

use super::{
    pattern,
    text::{prefix, suffix},
};

const MASK: &str = "[masked]";

pattern!(
    KNOWN_FORM,
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z ]*-----|\z)|(?-u:\b)(?:",
    r"(?:sk|pk|rk)[-_][A-Za-z0-9_-]{16,}|(?:gh[pousr]|github_pat|hf|npm|gsk|whsec)_[A-Za-z0-9_]{20,}|",
    r"(?:glpat|xox[a-z]|xapp|xai|pypi)-[A-Za-z0-9_-]{10,}|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[A-Za-z0-9_-]{30,}|",
    r"ya29\.[A-Za-z0-9_-]{20,}|SG\.[A-Za-z0-9_.-]{30,}|eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*)",
);
pattern!(IN_URL, r"(://[^ /:@\n]*:)[^ /\n]+(@)");
pattern!(
    NAMED,
    r"((?i-u:(?:passw(?:or)?d|passphrase|secret|token|credentials?|(?:api|access|private|secret)[ _-]?key)",
    r#"(?:_[a-z_]+)?["'`*]*(?: *[=:] *| is | )|\b(?:bearer|basic) )["'`]?)([!#-&(-+\--:<-_a-~]{6,})"#,
);

/// `text` with its likely secrets masked.
pub(super) fn mask(text: &str) -> Cow<'_, str> {
    if ![&KNOWN_FORM, &IN_URL, &NAMED].iter().any(|pattern| pattern.is_match(text)) {
        return text.into();
    }
    let text = KNOWN_FORM.replace_all(text, MASK);
    let text = IN_URL.replace_all(&text, format!("${{1}}{MASK}${{2}}"));
    let text = NAMED.replace_all(&text, |found: &Captures| {
        let (name, value) = (&found[1], found[2].trim_end_matches(['.', ')']));
        if is_secret(name, value) {
            format!("{name}{MASK}{}", &found[2][value.len()..])
        } else {
            found[0].to_owned()
        }
    });
    text.into_owned().into()
}

/// Whether `part`, which is a slice of `text`, stands there as a likely secret or a piece of one.
pub(super) fn covers(text: &str, part: &str) -> bool {
    const AROUND_BYTES: usize = 40;
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    let end = start + part.len();
    let (before, after) =
        (suffix(&text[..start], AROUND_BYTES), prefix(&text[end..], AROUND_BYTES));
    !mask(&text[start - before.len()..end + after.len()]).contains(part)
}

/// Whether `value`, which follows a name such as "token", is more than the next word of a sentence.
fn is_secret(name: &str, value: &str) -> bool {
    let is_assigned = name.ends_with(['=', '"', '\'']);
    let is_announced = name.contains([':', '=']) || name.contains(" is ");
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    let is_password = name.to_lowercase().starts_with("pass");
    let is_reference = value.starts_with(['$', '<', '[', '{']) || value.contains('(');
    let is_no_word = value.chars().skip(1).any(|c| !c.is_ascii_lowercase());
    !is_reference
        && (is_assigned
            || (is_announced && (has_digit || value.len() >= 20))
            || (is_announced && is_password && (is_no_word || name.contains([':', '='])))
            || (has_digit && (is_password || value.len() >= 16)))
}

#[cfg(test)]
mod tests {
    use super::mask;

    #[test]
    fn likely_secrets_are_masked() {
        let key = format!("sk-ant-{}", "a1B2".repeat(8));
        let pem = ["-----BEGIN RSA PRIVATE", " KEY-----\nMIIE\nabc\n-----END RSA PRIVATE KEY-----"]
            .concat();
        for (text, masked) in [
            (format!("use {key} here").as_str(), "use [masked] here"),
            (&format!("{pem} is it"), "[masked] is it"),
            ("postgres://app:s3cr@t@db/x", "postgres://app:[masked]@db/x"),
            ("export DB_PASSWORD=swordfish", "export DB_PASSWORD=[masked]"),
            ("AWS_SECRET_ACCESS_KEY=wJal/rXUt+nFEMI", "AWS_SECRET_ACCESS_KEY=[masked]"),
            (r#"{"api_key": "abcdefgh"}"#, r#"{"api_key": "[masked]"}"#),
            ("The password is hunter22.", "The password is [masked]."),
            (
                "-H 'Authorization: Bearer 0123456789abcdef01'",
                "-H 'Authorization: Bearer [masked]'",
            ),
        ] {
            assert_eq!(mask(text), masked);
        }
    }

    #[test]
    fn talk_of_secrets_is_not() {
        for text in [
            "The token is expired, and the password is required.",
            "Add basic validation to the secret manager and token refresh.",
            "API_KEY=$OPENAI_API_KEY http://localhost:8080/a@b task-runner-configuration-file",
        ] {
            assert_eq!(mask(text), text);
        }
    }
}
