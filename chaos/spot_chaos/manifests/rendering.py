"""Running Helm or Kustomize."""

import re
import shlex
from pathlib import Path

from spot_chaos._util import shell
from spot_chaos._util.errors import BadInput
from spot_chaos._util.files import decode
from spot_chaos._util.text import REDACTED

RENDER_TIMEOUT_S = 120

# The forms in which both programs quote data in an error: Go maps, JSON, a YAML scalar, a generator's literals.
_QUOTED_DATA = re.compile(r'(?:map\[|\{"|(?<=literal source)s? ).*|(?<=!!str )`.*`')


def render(*command: str | Path, origin: str) -> str:
    try:
        return decode(shell.run_bytes(*command, timeout=RENDER_TIMEOUT_S), origin)
    except shell.CommandFailed as error:
        message = str(error)
        for word in map(str, command):
            if word.startswith("--set="):  # a password is often given so
                message = message.replace(shlex.quote(word), f"--set={REDACTED}")
        raise BadInput(_QUOTED_DATA.sub(f" {REDACTED}", message)) from None
