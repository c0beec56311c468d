import { MessageCircleQuestion, ShieldAlert } from "lucide";
import type { ComponentChildren } from "preact";
import { Changes } from "../items/tools";
import { Code, Data } from "../text/Code";
import { Icon } from "../ui/Icon";
import type { OpenThread } from "./openThread";
import type { Question } from "./questions";

export function QuestionCard({ question, open }: { question: Question; open: OpenThread }) {
  const { method, params, answer } = question;
  if (method === "item/tool/requestUserInput") return <Form question={question} />;
  const item = open.transcript.rows.value.findLast(
    (entry) => entry.item.id === params.itemId,
  )?.item;
  switch (method) {
    case "item/commandExecution/requestApproval": {
      const command = params.command ?? (item?.type === "commandExecution" ? item.command : "");
      return (
        <Approval
          title="Run this command?"
          reason={params.reason}
          decide={(decision) => answer({ decision })}
        >
          {command && <Code text={command} language="bash" />}
          {params.cwd && <p class="hint">In {params.cwd}</p>}
        </Approval>
      );
    }
    case "item/fileChange/requestApproval":
      return (
        <Approval
          title="Make these edits?"
          reason={params.reason}
          decide={(decision) => answer({ decision })}
        >
          {item?.type === "fileChange" && <Changes changes={item.changes} />}
          {params.grantRoot && (
            <p class="hint">Also asks to write anywhere in {params.grantRoot}</p>
          )}
        </Approval>
      );
    case "item/permissions/requestApproval": {
      const decide = (decision: Decision) =>
        answer({
          permissions: decision === "decline" ? {} : params.permissions,
          scope: decision === "acceptForSession" ? "session" : "turn",
        });
      return (
        <Approval title="Grant these permissions?" reason={params.reason} decide={decide}>
          <Data value={params.permissions} />
        </Approval>
      );
    }
  }
}

type Decision = "accept" | "acceptForSession" | "decline";

interface ApprovalProps {
  title: string;
  reason?: string | null;
  decide: (decision: Decision) => void;
  children: ComponentChildren;
}

function Approval({ title, reason, decide, children }: ApprovalProps) {
  return (
    <section class="question" aria-label={title} aria-live="polite">
      <h2>
        <Icon of={ShieldAlert} /> {title}
      </h2>
      <div class="stack">
        {reason && <p class="verbatim">{reason}</p>}
        {children}
      </div>
      <div class="row">
        <button type="button" class="button primary" onClick={() => decide("accept")}>
          Approve
        </button>
        <button type="button" class="button" onClick={() => decide("acceptForSession")}>
          Allow for this session
        </button>
        <button type="button" class="button" onClick={() => decide("decline")}>
          Decline
        </button>
      </div>
    </section>
  );
}

function Form({
  question: { params, answer },
}: {
  question: Question<"item/tool/requestUserInput">;
}) {
  const submit = (event: SubmitEvent) => {
    event.preventDefault();
    const form = new FormData(event.target as HTMLFormElement);
    const answers = params.questions.map(({ id }, at) => {
      const given = form.getAll(`answer-${at}`).map(String).filter(Boolean);
      return [id, { answers: given }] as const;
    });
    answer({ answers: Object.fromEntries(answers) });
  };
  return (
    <form class="question" aria-label="The agent has a question" onSubmit={submit}>
      <h2>
        <Icon of={MessageCircleQuestion} /> The agent has a question
      </h2>
      <div class="stack">
        {params.questions.map(({ id, question, options }, at) => (
          <fieldset key={id} class="stack">
            <legend class="verbatim">{question}</legend>
            {options?.map(({ label, description }) => (
              <label key={label} class="row">
                <input type="radio" name={`answer-${at}`} value={label} />
                {label} <span class="hint">{description}</span>
              </label>
            ))}
            <label class="field">
              <input
                name={`answer-${at}`}
                aria-label="In your own words"
                placeholder="In your own words"
              />
            </label>
          </fieldset>
        ))}
      </div>
      <div class="row">
        <button type="submit" class="button primary">
          Answer
        </button>
      </div>
    </form>
  );
}
