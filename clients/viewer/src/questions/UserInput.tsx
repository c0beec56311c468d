import { MessageCircleQuestion } from "lucide";
import { useState } from "preact/hooks";
import type { ToolRequestUserInputQuestion } from "threadle";
import { fieldsOf } from "../items/describe";
import { Button } from "../ui/Button";
import { Card } from "./Card";
import type { Question } from "./questions";

export function UserInput({ params, answer }: Question<"item/tool/requestUserInput">) {
  const submit = (form: FormData) => {
    const given = (at: number) => [String(form.get(`chosen-${at}`) ?? form.get(`typed-${at}`))];
    answer({
      answers: Object.fromEntries(
        params.questions.map(({ id }, at) => [id, { answers: given(at) }]),
      ),
    });
  };
  return (
    <Card
      icon={MessageCircleQuestion}
      title="The agent has a question"
      onSubmit={submit}
      buttons={<Button primary>Answer</Button>}
    >
      {params.questions.map((question, at) => (
        <Field key={question.id} asked={question} at={at} />
      ))}
    </Card>
  );
}

/** It takes one answer: choosing clears what was typed, and typing clears the choice. */
function Field({ asked, at }: { asked: ToolRequestUserInputQuestion; at: number }) {
  const [{ chosen, typed = "" }, setAnswer] = useState<{ chosen?: string; typed?: string }>({});
  const label = asked.options?.length ? "In your own words" : "Your answer";
  const hidden = fieldsOf(asked).isSecret === true ? { type: "password" } : {};
  return (
    <fieldset class="stack">
      <legend class="verbatim">{asked.question}</legend>
      {asked.options?.map(({ label, description }) => (
        <label key={label} class="row">
          <input
            type="radio"
            name={`chosen-${at}`}
            value={label}
            checked={chosen === label}
            onChange={() => setAnswer({ chosen: label })}
          />
          {label} <span class="hint">{description}</span>
        </label>
      ))}
      <label class="field">
        <input
          name={`typed-${at}`}
          {...(hidden as object)}
          autocomplete="off"
          aria-label={label}
          placeholder={label}
          required={chosen === undefined}
          pattern=".*\S.*"
          value={typed}
          onInput={(event) => setAnswer({ typed: event.currentTarget.value })}
        />
      </label>
    </fieldset>
  );
}
