/** An MCP server's request: a form of flat fields, or a page to visit. */
import { Plug } from "lucide";
import { fieldsOf } from "../items/describe";
import { spelledOut } from "../text/Code";
import { Link } from "../text/media";
import { Button } from "../ui/Button";
import { Card } from "./Card";
import type { Question } from "./questions";

/** The part of JSON Schema that MCP allows for a field. */
interface Schema {
  type?: string;
  title?: string;
  description?: string;
  format?: string;
  default?: unknown;
  minimum?: number;
  maximum?: number;
  minLength?: number;
  maxLength?: number;
  enum?: string[];
  enumNames?: string[];
  oneOf?: { const: string; title?: string }[];
  anyOf?: Schema["oneOf"];
  items?: Schema;
}

const INPUT_TYPES: Record<string, string> = { email: "email", uri: "url", date: "date" };

const isNumber = ({ type }: Schema) => type === "number" || type === "integer";

function choicesOf(schema: Schema): Schema["oneOf"] {
  const named = schema.enum?.map((value, at) => ({ const: value, title: schema.enumNames?.[at] }));
  return named ?? schema.oneOf ?? schema.anyOf ?? (schema.items && choicesOf(schema.items));
}

function answerIn(form: FormData, name: string, schema: Schema): unknown {
  if (schema.type === "boolean") return form.has(name);
  if (schema.type === "array") return form.getAll(name);
  const text = form.get(name) || undefined;
  return text && isNumber(schema) ? Number(text) : text;
}

export function Elicitation({ params, answer }: Question<"mcpServer/elicitation/request">) {
  const { properties, required } = fieldsOf(params.requestedSchema);
  const fields = Object.entries(fieldsOf(properties)).map(
    ([name, it]) => [name, fieldsOf(it) as Schema] as const,
  );
  const submit = (form: FormData) => {
    const content = Object.fromEntries(
      fields.map(([name, schema]) => [name, answerIn(form, name, schema)]),
    );
    answer({ action: "accept", content: params.url ? undefined : content });
  };
  const buttons = (
    <>
      <Button primary>{params.url ? "Done" : "Send"}</Button>
      <Button onClick={() => answer({ action: "decline" })}>Decline</Button>
    </>
  );
  return (
    <Card icon={Plug} title={`${params.serverName} asks`} onSubmit={submit} buttons={buttons}>
      <p class="verbatim">{params.message}</p>
      {params.url && (
        <p class="prose">
          <Link url={params.url}>{spelledOut(params.url)}</Link>
        </p>
      )}
      {fields.map(([name, schema]) => (
        // biome-ignore lint/a11y/noLabelWithoutControl: `Control` is one
        <label key={name} class={schema.type === "boolean" ? "row" : "field"}>
          {schema.title ?? name}
          <Control
            name={name}
            schema={schema}
            required={Array.isArray(required) && required.includes(name)}
          />
          {schema.description && <span class="hint">{schema.description}</span>}
        </label>
      ))}
    </Card>
  );
}

function Control({ name, schema, required }: { name: string; schema: Schema; required: boolean }) {
  if (schema.type === "boolean")
    return <input type="checkbox" name={name} defaultChecked={schema.default === true} />;
  const choices = choicesOf(schema);
  if (choices) {
    const multiple = schema.type === "array";
    return (
      <select name={name} required={required} multiple={multiple}>
        {!multiple && <option />}
        {choices.map(({ const: value, title }) => (
          <option
            key={value}
            value={value}
            selected={[schema.default].flat().includes(value) || undefined}
          >
            {title ?? value}
          </option>
        ))}
      </select>
    );
  }
  const limits = {
    type: isNumber(schema) ? "number" : (INPUT_TYPES[schema.format ?? ""] ?? "text"),
    step: schema.type === "number" ? "any" : undefined,
    min: schema.minimum,
    max: schema.maximum,
    minLength: schema.minLength,
    maxLength: schema.maxLength,
  };
  return (
    <input
      name={name}
      required={required}
      defaultValue={String(schema.default ?? "")}
      {...(limits as object)}
    />
  );
}
