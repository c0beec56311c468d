"""Points the real Codex and the real Pi at the stand-in, each in a home of its own."""

import json
import os
import subprocess
from pathlib import Path

from stand_in import StandInModel

Environment = dict[str, str]


def run(*argv: str | Path, env: Environment, cwd: str | None = None) -> str:
    done = subprocess.run(
        argv, env=env, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=90
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def codex_in(home: Path, model: StandInModel) -> Environment:
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_text(
        'model = "stand-in"\nmodel_provider = "local"\n'
        "[analytics]\nenabled = false\n[features]\nplugins = false\nshell_snapshot = false\n"
        f'[model_providers.local]\nname = "local"\nbase_url = "{model.url}"\n'
    )
    return {"HOME": str(home), "CODEX_HOME": str(home)}


def pi_in(home: Path, model: StandInModel) -> Environment:
    home.mkdir(exist_ok=True)
    local = {"baseUrl": model.url, "api": "openai-responses", "apiKey": "none"}
    models = {"providers": {"local": {**local, "models": [{"id": "stand-in"}]}}}
    (home / "models.json").write_text(json.dumps(models))
    return {"PATH": os.environ["PATH"], "HOME": str(home), "PI_CODING_AGENT_DIR": str(home)}
