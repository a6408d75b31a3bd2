"""The first panel of notebook 07: each encoder's summary of one article, and the attention behind each word."""

from collections.abc import Mapping
from typing import Any

import ipywidgets as widgets

from lib.hred import Summarizer, Trace
from lib.plots import Picture, html, summaries
from lib.plots.explorer import explorer
from lib.widgets import controls
from lib.widgets.panel import Panel, Values

OWN = "Your own: paste it below"


class ExplorerPanel(Panel):
    """`source` says what the models were trained on."""

    CACHED = 8

    def __init__(self, models: Mapping[str, Summarizer], examples: Mapping[str, str], source: str) -> None:
        self.models, self.source = models, source
        example = controls.menu("Article", [*examples, OWN])
        article = widgets.Textarea(examples[example.value], rows=3, continuous_update=False, layout={"width": "99%"})
        article.placeholder = "Paste an article in English, then click outside the box."
        headlines = {text: headline for headline, text in examples.items()}

        def fill(_: Any) -> None:
            if example.value != headlines.get(article.value, OWN):
                article.value = examples.get(example.value, "")

        example.observe(fill, "value")
        article.observe(lambda _: setattr(example, "value", headlines.get(article.value, OWN)), "value")
        usual = next(iter(models.values())).decoding_
        settings = {
            "beam_size": controls.slider("Beam size", (1, 2, 4, 8), 4),
            "min_length": controls.slider(
                "Fewest tokens", sorted({1, 20, 35, 50, 65, 80, usual.min_length}), usual.min_length
            ),
            "block_trigrams": widgets.Checkbox(True, description="Block repeated trigrams"),
            "article": article,
        }
        super().__init__(settings, {})
        self.children[1].children = (example, *settings.values())

    def compute(self, **settings: Any) -> dict[str, Trace]:
        article = settings.pop("article")
        if not any(map(str.isalnum, article)):
            return {}
        return {name: model.trace(article, **settings)[0] for name, model in self.models.items()}

    def show(self, result: dict[str, Trace], settings: Values, **queries: Any) -> tuple[Picture | None, str, str]:
        if not result:
            return None, html.note("Paste an article, then click outside the box. The picture is of the last one."), ""
        first = next(iter(result.values()))
        cut = html.note(f"Only its first {len(first.source):,} tokens were read.", "The article is cut.", alert=True)
        picture = summaries.attention_maps({name: trace.attention for name, trace in result.items()}, self.source)
        return picture, cut if first.cut else "", explorer(result)
