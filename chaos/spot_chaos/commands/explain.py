"""`spot-chaos explain`"""

lazy import difflib
lazy import re
lazy from importlib.resources import files

import click

from spot_chaos._util.errors import BadInput
lazy from spot_chaos.judge.runtimes import known_runtimes


@click.command()
@click.argument("kind", required=False)
def explain(kind: str | None) -> None:
    """Say what a KIND of finding means, and how to fix it in each runtime. With no KIND, list them."""

    pages = _pages()
    out = click.HelpFormatter(max_width=120)
    if kind is None:
        out.write_dl([(name, re.split(r"(?<=[.:]) ", page[0])[0][:-1] + ".") for name, page in pages.items()])
    else:
        kind = _known(kind, list(pages))
        out.write_text("\n\n".join([kind, *pages[kind]]))
        for runtime in known_runtimes():
            if fix := runtime.fix(kind):
                with out.section(runtime.name):
                    out.write(f"  {fix}\n")  # not wrapped, so that its code can be copied
    click.echo(out.getvalue(), nl=False)


def _pages() -> dict[str, list[str]]:
    """Each kind's paragraphs. Our faults.md is a link to docs/faults.md, and a copy of it in a wheel."""
    text = files(__package__).joinpath("faults.md").read_text(encoding="utf-8")
    text = re.sub(r"\[([^]]+)]\([^)]+\)", r"\1", text)
    sections = (section.partition("\n") for section in text.split("\n## ")[1:])
    return {kind: [" ".join(part.split()) for part in body.strip().split("\n\n")] for kind, _, body in sections}


def _known(typed: str, kinds: list[str]) -> str:
    kind = typed.lower().replace("_", "-")
    if kind in kinds:
        return kind
    close = difflib.get_close_matches(kind, kinds, n=1)
    hint = f"did you mean {close[0]!r}?" if close else "`spot-chaos explain` lists them"
    raise BadInput(f"unknown kind {typed!r}: {hint}")
