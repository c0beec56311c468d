import { MessageCircleQuestion } from "lucide";
import { Fold } from "../ui/Fold";

interface Answered {
  question: string;
  /** Null for a secret, which is not stored. */
  answers: string[] | null;
}

/** What an agent asked, and what it was told. */
export function Answers({ data }: { data: unknown }) {
  const answered = data as Answered[];
  return (
    <Fold icon={MessageCircleQuestion} title="Question" open>
      {() =>
        answered.map(({ question, answers }) => (
          <p key={question} class="verbatim">
            {question}{" "}
            <strong>{answers ? answers.join(", ") || "No answer" : "A secret answer"}</strong>
          </p>
        ))
      }
    </Fold>
  );
}
