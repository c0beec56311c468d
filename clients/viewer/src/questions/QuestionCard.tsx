import type { OpenThread } from "../thread/openThread";
import { CommandApproval, EditApproval, PermissionsApproval } from "./approvals";
import { Elicitation } from "./Elicitation";
import type { Question } from "./questions";
import { UserInput } from "./UserInput";

export function QuestionCard({ question, open }: { question: Question; open: OpenThread }) {
  switch (question.method) {
    case "item/commandExecution/requestApproval":
      return <CommandApproval {...question} item={open.transcript.find(question.params)} />;
    case "item/fileChange/requestApproval":
      return <EditApproval {...question} item={open.transcript.find(question.params)} />;
    case "item/permissions/requestApproval":
      return <PermissionsApproval {...question} />;
    case "item/tool/requestUserInput":
      return <UserInput {...question} />;
    case "mcpServer/elicitation/request":
      return <Elicitation {...question} />;
  }
}
