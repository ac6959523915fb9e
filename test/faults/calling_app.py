"""A Python app that calls Claude for ever, with the package's defaults. Each call's last turn is unique.

Each line of input names a signal to send it. Importing the SDK is slow, so each life is a fork of this process.
"""

import itertools
import os
import signal
import sys
import time

import anthropic
from palimpsest import Audit, Ledger, conversation


def live(life):
    ledger = Ledger()
    client = anthropic.Anthropic(
        base_url=sys.argv[1], api_key="sk-double", max_retries=0, middleware=[Audit(ledger)]
    )
    for count in itertools.count():
        name, history = f"python-{life}-{count}", []
        try:
            with conversation(id=name):
                for turn in range(2):
                    history.append({"role": "user", "content": f"Call {name} {turn}."})
                    body = {"model": "claude-sonnet-5-5", "max_tokens": 1000, "messages": history}
                    if turn:
                        with client.messages.stream(**body) as stream:
                            text = stream.get_final_text()
                    else:
                        text = client.messages.create(**body).content[0].text
                    history.append({"role": "assistant", "content": text})
            ledger.compact(client, name, keep=0)
        except Exception:
            time.sleep(0.25)


# The SDK loads these when they are first used.
anthropic.Anthropic(base_url=sys.argv[1], api_key="sk-double").messages
print("ready", flush=True)
for life in itertools.count():
    if (child := os.fork()) == 0:
        live(life)
    while (name := sys.stdin.readline().strip()) not in ("SIGKILL", ""):
        os.kill(child, signal.Signals[name])
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    if not name:
        break
