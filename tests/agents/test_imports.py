"""What the real tools write today is read as it was said."""

from drivers import Claude


def test_a_claude_code_session_imports_with_its_command(rig):
    claude = Claude(rig, "--allowedTools", "Bash")
    claude.say("Count. <<run echo out-$((6*7))>>")
    claude.peer.close()
    rig.threadle("import", "--all")
    [thread] = rig.threads()
    [turn] = rig.call("thread/read", threadId=thread["id"], includeTurns=True)["thread"]["turns"]
    [command] = [item for item in turn["items"] if item["type"] == "commandExecution"]
    assert command["aggregatedOutput"].strip() == "out-42"
