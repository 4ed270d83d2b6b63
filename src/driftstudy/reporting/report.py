"""Write report.html, with its pictures and its plotting library inside it."""

import base64
from typing import Any

import jinja2
from plotly.offline import get_plotlyjs

from driftstudy.base.files import write_text
from driftstudy.reporting.document import document
from driftstudy.reporting.explorer import explorer_data
from driftstudy.reporting.layout import TEMPLATES
from driftstudy.reporting.results import Results


def write_report(results: Results, tables: list[dict[str, Any]], figures: list[dict[str, Any]]) -> None:
    def embedded(figure: dict[str, Any]) -> str:
        kind = "gif" if figure["animated"] else "png"
        picture = (results.folder / "figures" / f"{figure['file']}.{kind}").read_bytes()
        return f"data:image/{kind};base64,{base64.b64encode(picture).decode()}"

    content = document(results, tables, figures)
    source, script = ((TEMPLATES / name).read_text(encoding="utf-8") for name in ("report.html", "report.js"))
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    page = environment.from_string(source).render(
        content, embedded=embedded, explorer=explorer_data(results), plotly=get_plotlyjs(), script=script
    )
    write_text(results.folder / "report.html", page)
