//! What a user's message asks for, if anything.

/// The agents' own commands that act on the tool, and give the model no task.
const STEERING_COMMANDS: &str = "\
    add add-dir agents allowed-tools approvals auth bashes branch bug chat chat-mode checkpoint \
    clear color compact compress config context continue copy copy-context cost diff directory \
    doctor drop editor editor-model effort exit export extra-usage fast feedback fork git help \
    hooks hotkeys ide install-github-app keybindings load login logout ls map map-refresh mcp \
    memory model models multiline-mode name new output-style permissions personality plugin \
    plugins privacy-settings quit rate-limit-options read-only reasoning-effort release-notes \
    reload reload-plugins remote-control rename reset restore resume rewind run sandbox save \
    session settings share skills smol stats status tasks terminal-setup theme think-tokens todos \
    tokens tools tree undo upgrade usage vim voice weak-model";
/// Commands that change the mode when they stand alone, and otherwise carry a task.
const MODE_COMMANDS: &[&str] = &["plan", "ask", "code", "architect"];
/// Fewer words than this, such as a ticket's number, say nothing without their command.
const TASK_WORDS: usize = 3;
const PLAN_OPENING: &str = "Implement the following plan:";

/// The task in a user's message: the arguments of a command that has one, or else its whole text.
///
/// There is none in a command that only steers the tool, such as `/clear`, or in a shell escape.
pub(crate) fn request_in(text: &str) -> Option<&str> {
    let text = text.trim();
    match command_in(text) {
        Some((name, _)) if STEERING_COMMANDS.split(' ').any(|steering| steering == name) => None,
        Some((name, "")) if MODE_COMMANDS.contains(&name) => None,
        Some((_, task)) if task.split_whitespace().nth(TASK_WORDS - 1).is_some() => Some(task),
        _ => (!text.is_empty() && !is_shell_escape(text)).then_some(text),
    }
}

/// [`request_in`], but for a plan that was handed over to be carried out, its heading.
pub(crate) fn title_in(text: &str) -> Option<&str> {
    let request = request_in(text)?;
    let Some(plan) = request.strip_prefix(PLAN_OPENING) else { return Some(request) };
    let mut lines = plan.lines().map(str::trim).filter(|line| !line.is_empty());
    let headings = lines.clone().filter_map(|line| line.strip_prefix('#'));
    let mut headings = headings.map(|heading| heading.trim_matches(['#', ' ']));
    let is_telling = |heading: &&str| {
        !["", "plan", "context"].iter().any(|stock| heading.eq_ignore_ascii_case(stock))
    };
    let first_line = || lines.find(|line| !line.starts_with('#'));
    headings.next().filter(is_telling).or_else(first_line).or(Some(request))
}

/// Whether the message hands over a plan to be carried out.
pub(crate) fn is_plan(text: &str) -> bool {
    text.trim_start().starts_with(PLAN_OPENING)
}

/// A slash command's name and arguments. A path is no command.
fn command_in(text: &str) -> Option<(&str, &str)> {
    let line = text.strip_prefix('/')?;
    let (name, arguments) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let is_name = name.chars().all(|c| c.is_alphanumeric() || "-_:".contains(c));
    (is_name && !name.is_empty()).then(|| (name, arguments.trim_start()))
}

fn is_shell_escape(text: &str) -> bool {
    let command = text.strip_prefix('!').map(str::trim_start);
    command.is_some_and(|line| line.starts_with(|c: char| c.is_lowercase() || "./~".contains(c)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_counts_by_its_task() {
        for (text, request) in [
            (" Paint the shed. ", Some("Paint the shed.")),
            ("/clear", None),
            ("/model opus", None),
            ("/compact keep all the rules", None),
            ("/plan", None),
            ("!git status", None),
            (" ", None),
            ("/plan Paint the shed.", Some("Paint the shed.")),
            ("/shop:review\nthe new paint", Some("the new paint")),
            ("/fix-issue 12", Some("/fix-issue 12")),
            ("/simplify", Some("/simplify")),
            ("/run/shop.sock is gone again", Some("/run/shop.sock is gone again")),
            ("!!! Stop", Some("!!! Stop")),
        ] {
            assert_eq!(request_in(text), request, "{text}");
        }
    }

    #[test]
    fn a_plan_is_named_by_its_heading() {
        let title = |plan| title_in(&format!("{PLAN_OPENING}\n\n{plan}")).map(str::to_owned);
        assert_eq!(title("# Plan: Ochre\r\n\r\n1. Sand.").unwrap(), "Plan: Ochre");
        assert_eq!(
            title("## Context\n\nThe shed is bare.\n## Steps").unwrap(),
            "The shed is bare."
        );
        assert_eq!(title("Sand, then paint.").unwrap(), "Sand, then paint.");
        assert_eq!(title("").unwrap(), PLAN_OPENING);
    }
}
