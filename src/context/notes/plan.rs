//! The open steps of the agent's plan, from any harness's planning tool.

use serde_json::Value;

use super::brief;
use crate::{
    context::pattern,
    model::{Note, PlanStep},
};

const MAX_STEPS: usize = 24;

pattern!(UNCHECKED, r"(?m)^[ \t]*(?:[-*]|[0-9]+\.) \[ \] (.+)$");
pattern!(NUMBERED, r"#([0-9]+)");

/// What a call does to the plan.
pub(super) enum PlanChange {
    /// These are the open steps, each with whether it was started.
    Set(Vec<(String, bool)>),
    Add {
        number: u64,
        text: String,
    },
    Mark {
        number: u64,
        status: String,
    },
}

fn is_closed(status: &str) -> bool {
    matches!(status, "completed" | "done" | "cancelled" | "deleted")
}

fn is_started(status: &str) -> bool {
    matches!(status, "in_progress" | "inProgress")
}

impl PlanChange {
    pub fn of_checklist(text: &str) -> Self {
        Self::Set(UNCHECKED.captures_iter(text).map(|step| (step[1].to_owned(), false)).collect())
    }

    pub fn of_call(tool: &str, arguments: &Value, output: &str) -> Option<Self> {
        let text = |value: &Value| value.as_str().map(str::to_owned);
        match tool {
            "TaskCreate" => Some(Self::Add {
                number: NUMBERED.captures(output)?[1].parse().ok()?,
                text: text(&arguments["subject"])?,
            }),
            "TaskUpdate" => Some(Self::Mark {
                number: arguments["taskId"].to_string().trim_matches('"').parse().ok()?,
                status: text(&arguments["status"])?,
            }),
            _ => {
                let steps = ["todos", "plan"].iter().find_map(|key| arguments[key].as_array())?;
                let open = steps.iter().filter_map(|step| {
                    let status = step["status"].as_str().unwrap_or_default();
                    let keys = ["content", "step", "description"];
                    let text = keys.iter().find_map(|key| text(&step[key]))?;
                    (!is_closed(status)).then(|| (text, is_started(status)))
                });
                Some(Self::Set(open.collect()))
            }
        }
    }

    pub fn apply(self, plan: &mut Vec<PlanStep>, source: &Note) {
        let step =
            |text: &str, number, started| PlanStep { note: brief(source, text), number, started };
        match self {
            Self::Set(steps) => {
                let steps = steps.iter().take(MAX_STEPS);
                *plan = steps.map(|(text, started)| step(text, None, *started)).collect();
            }
            Self::Add { number, text } => {
                // The numbers start again with each list.
                plan.retain(|step| step.number.is_some_and(|earlier| earlier < number));
                plan.push(step(&text, Some(number), false));
                super::keep_last(plan, MAX_STEPS);
            }
            Self::Mark { number, status } => plan.retain_mut(|step| {
                let is_meant = step.number == Some(number);
                if is_meant {
                    step.started = is_started(&status);
                }
                !(is_meant && is_closed(&status))
            }),
        }
    }
}
