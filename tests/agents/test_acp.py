"""threadle as the agent of an ACP editor, with both sides of it held to the protocol's schema."""

import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from editor import Editor, processes
from rig import PEERS, THREADLE, lines, soon, write

SCHEMA = PEERS / "node_modules/@agentclientprotocol/sdk/schema/v1/schema.unstable.json"
DEFINITIONS = json.loads(SCHEMA.read_text())["$defs"]


def assert_valid(sent, received):
    """Each of one side's messages has its method's shape. `received` has the other side's."""
    asked = {it["id"]: it["method"] for it in received if "id" in it and "method" in it}
    assert sent
    for message in sent:
        assert message["jsonrpc"] == "2.0"
        if "error" in message:
            name, body = "Error", message["error"]
        else:
            method = message.get("method") or asked[message["id"]]
            [name] = [
                name
                for name, shape in DEFINITIONS.items()
                if shape.get("x-method") == method
                and name.endswith("Response") == ("result" in message)
            ]
            body = message.get("params", message.get("result"))
        Draft202012Validator({"$ref": f"#/$defs/{name}", "$defs": DEFINITIONS}).validate(body)


class AcpEditor:
    def __init__(self, rig, *flags):
        self.rig, self.choice, self.sent = rig, "allow_once", []
        self.peer = rig.spawn(THREADLE, "acp", *flags)
        send = self.peer.send
        self.peer.send = lambda message: (self.sent.append(message), send(message))
        self.peer.handlers["session/request_permission"] = self.choose
        self.peer.call("initialize", protocolVersion=1, clientCapabilities={})

    def choose(self, request):
        [option] = [it["optionId"] for it in request["options"] if it["kind"] == self.choice]
        return {"outcome": {"outcome": "selected", "optionId": option}}

    def open(self, how, **params):
        return self.peer.call(f"session/{how}", cwd=str(self.rig.project), mcpServers=[], **params)

    def prompt(self, session, text):
        blocks = [{"type": "text", "text": text}]
        return self.peer.call("session/prompt", sessionId=session, prompt=blocks)["stopReason"]

    def updates(self, kind):
        updates = [
            it["params"]["update"]
            for it in self.peer.events
            if it.get("method") == "session/update"
        ]
        return [update for update in updates if update["sessionUpdate"] == kind]

    def texts(self, kind):
        return "".join(update["content"].get("text", "") for update in self.updates(kind))

    def close(self):
        self.peer.close()
        assert_valid(self.peer.events, self.sent)


def test_acpx_runs_a_real_agent_through_threadle(rig):
    command = ["acpx", "--agent", f"{THREADLE} acp --agent codex", "--approve-all"]
    run = rig.run(*command, "--format", "json", "exec", "<<run echo made | tee made.txt>>")
    assert run.returncode == 0 and (rig.project / "made.txt").exists(), run.stdout
    [thread] = rig.threads()
    assert "commandExecution" in rig.stored(thread["id"])
    assert soon(lambda: not processes(rig), 20), processes(rig)


def test_a_session_is_a_thread_and_both_sides_keep_to_the_schema(rig):
    # The adapter's input and output are copied, to check what the bridge sends it.
    adapter = f"{PEERS}/bin/claude-agent-acp"
    tee = f"#!/bin/sh\ntee {rig.root}/in.$$ | {adapter} | tee {rig.root}/out.$$\n"
    write(rig.root / "bin/claude-agent-acp", tee).chmod(0o755)
    rig.env["PATH"] = f"{rig.root}/bin:{rig.env['PATH']}"
    editor = AcpEditor(rig, "--agent", "claude-code", "--agent", "codex")
    session = editor.open("new")["sessionId"]
    assert editor.prompt(session, "MARK-one <<run echo out-$((6*7)) | tee made.txt>>") == "end_turn"
    assert "out-42" in json.dumps(editor.updates("tool_call_update"))
    assert editor.texts("agent_message_chunk").count("reply-") == 1
    editor.choice = "reject_once"
    editor.prompt(session, "MARK-two <<run echo no | tee refused.txt>>")
    assert not (rig.project / "refused.txt").exists() and '"declined"' in rig.stored(session)

    editor.prompt(session, "/rewind")
    slow = {"sessionId": session, "prompt": [{"type": "text", "text": "MARK-slow <<sleep 40>>"}]}
    editor.peer.send({"jsonrpc": "2.0", "id": "slow", "method": "session/prompt", "params": slow})
    assert soon(lambda: rig.model.saw("MARK-slow")) and not rig.model.saw("MARK-two")
    editor.peer.send(
        {"jsonrpc": "2.0", "method": "session/cancel", "params": {"sessionId": session}}
    )
    assert (
        editor.peer.until(lambda it: it.get("id") == "slow")["result"]["stopReason"] == "cancelled"
    )

    editor.peer.call(
        "session/set_config_option", sessionId=session, configId="agent", value="codex"
    )
    editor.prompt(session, "MARK-three")
    assert "input" in rig.model.last() and rig.model.saw("out-42")
    rig.model.refusing = True
    with pytest.raises(RuntimeError, match="scripted refusal"):
        editor.prompt(session, "MARK-failing")
    editor.close()
    copies = list(rig.root.glob("in.*"))
    assert len(copies) == 2
    for sent in copies:
        assert_valid(lines(sent), lines(sent.with_name(f"out{sent.suffix}")))

    later = AcpEditor(rig)
    assert [it["sessionId"] for it in later.peer.call("session/list")["sessions"]] == [session]
    later.open("load", sessionId=session)
    replayed = later.texts("user_message_chunk")
    assert "MARK-one" in replayed and "MARK-two" not in replayed and later.updates("tool_call")
    later.close()


def test_imported_sessions_open_and_a_second_window_follows(rig):
    fixtures = Path(__file__).parents[1] / "fixtures/sessions"
    threads = json.loads(rig.threadle("import", "--json", fixtures))["threads"]
    editor = AcpEditor(rig)
    for thread in threads:
        editor.open("load", sessionId=thread["id"])
    assert "diff" in json.dumps(editor.updates("tool_call"))
    with pytest.raises(RuntimeError, match="--agent claude-code"):
        editor.prompt(threads[0]["id"], "Go on.")
    with pytest.raises(RuntimeError, match="there is no session"):
        editor.open("load", sessionId="nope")

    other = Editor(rig)
    other.attach("codex")
    thread = other.start("codex")
    editor.open("resume", sessionId=thread)
    other.say(thread, "MARK-elsewhere")
    editor.peer.until(lambda it: "MARK-elsewhere" in json.dumps(it))
    editor.peer.until(lambda it: "reply-" in json.dumps(it))
    editor.close()
