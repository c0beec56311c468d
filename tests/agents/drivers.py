"""Claude Code and Codex, driven as their own front ends drive them."""


class Claude:
    """One long-lived process, which takes prompts and slash commands as JSON lines."""

    def __init__(self, rig, *flags):
        self.peer = rig.spawn(
            "claude",
            "-p",
            "--verbose",
            "--input-format",
            "stream-json",
            "--output-format",
            "stream-json",
            "--permission-mode",
            "default",
            *flags,
        )

    def say(self, text):
        self.peer.send({"type": "user", "message": {"role": "user", "content": text}})
        return self.peer.until(lambda message: message["type"] == "result")


class Codex:
    def __init__(self, rig):
        self.rig, self.peer = rig, rig.spawn("codex", "app-server")
        self.call = self.peer.call
        self.call(
            "initialize",
            clientInfo={"name": "check", "version": "1"},
            capabilities={"experimentalApi": True},
        )
        self.peer.send({"method": "initialized"})
        self.peer.handlers["item/commandExecution/requestApproval"] = lambda _: {
            "decision": "accept"
        }

    def start(self, **params):
        return self.call("thread/start", cwd=str(self.rig.project), **params)["thread"]["id"]

    def finish(self):
        return self.peer.until(lambda message: message.get("method") == "turn/completed")["params"][
            "turn"
        ]

    def say(self, thread, text):
        self.call("turn/start", threadId=thread, input=[{"type": "text", "text": text}])
        return self.finish()

    def hooks(self):
        return self.call("hooks/list", cwds=[str(self.rig.project)])["data"][0]["hooks"]

    def trust(self):
        """Does for this scratch home what its user would do in `/hooks`."""
        state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in self.hooks()}
        self.call(
            "config/batchWrite",
            edits=[{"keyPath": "hooks.state", "value": state, "mergeStrategy": "upsert"}],
            reloadUserConfig=True,
        )
        return self
