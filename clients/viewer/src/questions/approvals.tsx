import { ShieldAlert } from "lucide";
import type { ComponentChildren } from "preact";
import type { ApprovalDecision, ThreadItem } from "threadle";
import { fieldsOf } from "../items/describe";
import { Changes } from "../items/tools";
import { Code, Data, spelledOut } from "../text/Code";
import { Button } from "../ui/Button";
import { Card } from "./Card";
import type { Question } from "./questions";

const LABELS: Record<string, string> = {
  accept: "Approve",
  acceptForSession: "Allow for this session",
  decline: "Decline",
  cancel: "Decline and stop",
};
const USUAL = ["accept", "acceptForSession", "decline"] as const;

/** A decision that amends a policy says all that it would allow from now on. */
function labelOf(decision: ApprovalDecision): string {
  if (typeof decision === "string") return LABELS[decision] ?? decision;
  const { acceptWithExecpolicyAmendment, applyNetworkPolicyAmendment } = fieldsOf(decision);
  const prefix = fieldsOf(acceptWithExecpolicyAmendment).execpolicy_amendment;
  const { action, host } = fieldsOf(fieldsOf(applyNetworkPolicyAmendment).network_policy_amendment);
  if (Array.isArray(prefix)) return `Always allow commands that begin “${prefix.join(" ")}”`;
  return host ? `Always ${action} ${host}` : JSON.stringify(decision);
}

interface Props {
  title: string;
  params: { reason?: string | null };
  decide: (decision: ApprovalDecision) => void;
  children: ComponentChildren;
}

function Approval({ title, params, decide, children }: Props) {
  const { availableDecisions: offered } = fieldsOf(params);
  const decisions: readonly ApprovalDecision[] =
    Array.isArray(offered) && offered.length > 0 ? offered : USUAL;
  const buttons = decisions.map((decision) => (
    <Button
      key={labelOf(decision)}
      primary={decision === "accept"}
      onClick={() => decide(decision)}
    >
      {spelledOut(labelOf(decision))}
    </Button>
  ));
  return (
    <Card icon={ShieldAlert} title={title} buttons={buttons}>
      {params.reason && <p class="verbatim">{params.reason}</p>}
      {children}
    </Card>
  );
}

type About = { item?: ThreadItem };

export function CommandApproval({
  params,
  answer,
  item,
}: Question<"item/commandExecution/requestApproval"> & About) {
  const command = params.command ?? (item?.type === "commandExecution" ? item.command : "");
  const { networkApprovalContext, additionalPermissions, kind } = fieldsOf(params);
  const { host, protocol } = fieldsOf(networkApprovalContext);
  const title = host
    ? "Allow this connection?"
    : kind === "writeStdin"
      ? "Type this into a running command?"
      : "Run this command?";
  return (
    <Approval title={title} params={params} decide={(decision) => answer({ decision })}>
      {host != null && (
        <p>
          To <strong>{spelledOut(String(host))}</strong>, over {String(protocol)}
        </p>
      )}
      {command ? (
        <Code text={command} language="bash" />
      ) : (
        host == null && <Unseen what="command" />
      )}
      {params.cwd && <p class="hint verbatim">In {spelledOut(params.cwd)}</p>}
      {additionalPermissions != null && (
        <>
          <p>With these further permissions:</p>
          <Data value={additionalPermissions} />
        </>
      )}
    </Approval>
  );
}

export function EditApproval({
  params,
  answer,
  item,
}: Question<"item/fileChange/requestApproval"> & About) {
  return (
    <Approval title="Make these edits?" params={params} decide={(decision) => answer({ decision })}>
      {item?.type === "fileChange" ? <Changes changes={item.changes} /> : <Unseen what="edits" />}
      {params.grantRoot && (
        <p class="verbatim">It also asks to write anywhere in {spelledOut(params.grantRoot)}</p>
      )}
    </Approval>
  );
}

export function PermissionsApproval({
  params,
  answer,
}: Question<"item/permissions/requestApproval">) {
  const decide = (decision: ApprovalDecision) =>
    answer({
      permissions:
        decision === "accept" || decision === "acceptForSession" ? params.permissions : {},
      scope: decision === "acceptForSession" ? "session" : "turn",
    });
  return (
    <Approval title="Grant these permissions?" params={params} decide={decide}>
      <Data value={params.permissions} />
    </Approval>
  );
}

function Unseen({ what }: { what: string }) {
  return <p class="problem">The agent has not shown the {what}.</p>;
}
