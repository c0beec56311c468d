import { render } from "preact";
import { Gate } from "./app/Gate";
import "./styles/base.css";
import "./styles/text.css";
import "./styles/shell.css";
import "./styles/transcript.css";
import "./styles/inspector.css";
import "./styles/usage.css";

render(<Gate />, document.body);
