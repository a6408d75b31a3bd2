"""Summaries beside their article, as HTML in which pointing at a word lights up the attention behind it.

Each word carries its attention, and one inline handler paints it: no kernel and no network is involved.
"""

from collections.abc import Mapping
from html import escape as quoted

import numpy as np

from lib.hred import Trace
from lib.plots.html import Html, escape
from lib.plots.style import colour

_COMBINED, _WORD, _SENTENCE = "86,180,233", "213,94,0", "0,158,115"
_GENERATED = "font-style:italic;border-bottom:2px dotted currentColor"
_JUMP = "color:#D55E00;font-weight:bold;user-select:none"
# A weight travels as one base-36 digit of its square root, which keeps faint ones visible.
_POINT = f"""
const word = event.target.closest('[data-combined]');
if (!word) return;
const all = name => this.querySelectorAll('.ue-' + name);
const shade = (rgb, digits, i, most) => `rgba(${{rgb}},${{most * parseInt(digits[i], 36) / 35}})`;
all('said').forEach(other => other.style.outline = other === word ? '2px solid currentColor' : '');
all('read').forEach((read, k) => {{
    read.style.backgroundColor = shade('{_COMBINED}', word.dataset.combined, k, 0.8);
    read.style.borderBottomColor = shade('{_WORD}', word.dataset.word, k, 1);
}});
const shares = word.dataset.sentence.split(' ');
all('share').forEach((share, m) => {{
    share.textContent = shares[m] + '%';
    share.style.backgroundColor = `rgba({_SENTENCE},${{0.8 * Math.sqrt(shares[m] / 100)}})`;
}});
all('status')[0].textContent = word.dataset.status;
const box = all('article')[0], peak = all('read')[word.dataset.peak], place = part => part.getBoundingClientRect();
const isInView = () => document.elementsFromPoint(place(peak).x + 1, place(peak).y + 8).includes(peak);
if (isInView()) return;
box.firstChild.style.paddingTop = 0;  /* level with the word, which is certain to be in view */
box.scrollTop += place(peak).y - place(word).y;
box.firstChild.style.paddingTop = Math.max(0, place(word).y - place(peak).y) + 'px';
"""
_SIDE = "flex:1;min-width:0;height:430px;overflow-y:auto"


def explorer(traces: Mapping[str, Trace]) -> Html:
    """The traces must be of one article."""
    columns = "".join(
        f'<div style="margin-bottom:8px;padding-left:6px;border-left:4px solid {colour(name)}"><b>{escape(name)}</b>'
        f'<div style="white-space:pre-wrap">{_summary(name, trace)}</div></div>'
        for name, trace in traces.items()
    )
    key = (
        f'Copied, <span style="{_GENERATED}">generated</span>, '
        f'<span style="{_JUMP}">↷</span> a jump to another place. Attention: '
        f'<span style="border-bottom:3px solid rgb({_WORD})">word β</span>, '
        f'<span style="background:rgba({_SENTENCE},0.6)">sentence γ</span>, '
        f'<span style="background:rgba({_COMBINED},0.8)">combined α</span>. Shades go by the square root.'
    )
    handlers = f'onmouseover="{quoted(_POINT)}" onfocusin="{quoted(_POINT)}"'
    return Html(
        f'<div class="ue-explorer" style="line-height:1.45;overflow-wrap:anywhere" {handlers}>'
        f"<div>{key}</div>"
        '<div class="ue-status" style="font-weight:bold;height:1.5em;overflow:hidden">Point at a summary word.</div>'
        f'<div style="display:flex;gap:12px"><div style="{_SIDE}">{columns}</div>'
        f'<div class="ue-article" style="{_SIDE};border:1px solid #8888"><div style="padding-bottom:430px">'
        f"{_article(next(iter(traces.values())))}</div></div></div></div>"
    )


def _summary(name: str, trace: Trace) -> str:
    words, jumps = [], trace.jumps
    for t, word in enumerate(trace.words):
        peak = trace.attention[t].argmax()
        data = {
            "combined": _digits(trace.attention[t]),
            "word": _digits(trace.word_attention[t]),
            "sentence": " ".join(f"{100 * share:.0f}" for share in trace.sentence_attention[t]),
            "peak": str(peak),
            "status": f"{name}, “{word.strip()}”: {trace.copied[t]:.0%} of its probability is from copying; "
            f"the largest α is {trace.attention[t, peak]:.2f}, on “{trace.source[peak].strip()}”.",
        }
        attributes = " ".join(f'data-{key}="{quoted(value)}"' for key, value in data.items())
        style = "cursor:default;" + (_GENERATED if trace.copied[t] < 0.5 else "")
        mark = _jump(trace, *jumps[t]) if t in jumps else ""
        words.append(_span(word, f'class="ue-said" tabindex="0" style="{style}" {attributes}', mark))
    return "".join(words)


def _jump(trace: Trace, last: int, new: int) -> str:
    before, after = trace.sentence_of[[last, new]] + 1
    where = f"within sentence {after}" if before == after else f"from sentence {before} to sentence {after}"
    return f'<span class="ue-jump" style="{_JUMP}" title="The copying jumps {where}.">↷</span>'


def _article(trace: Trace) -> str:
    lines = []
    for places in np.split(np.arange(len(trace.source)), np.flatnonzero(np.diff(trace.sentence_of)) + 1):
        attributes = 'class="ue-read" style="border-bottom:3px solid transparent"'
        words = "".join(_span(trace.source[k], attributes) for k in places)
        share = '<span class="ue-share" style="flex:none;width:3em;padding-right:4px;text-align:right"></span>'
        lines.append(f'<div style="display:flex;gap:6px;margin:2px 0">{share}<div>{words}</div></div>')
    return "".join(lines)


def _span(word: str, attributes: str, mark: str = "") -> str:
    """The space before a word stays outside its element."""
    return f"{word.removesuffix(word.lstrip())}{mark}<span {attributes}>{escape(word.lstrip())}</span>"


def _digits(weights: np.ndarray) -> str:
    return "".join("0123456789abcdefghijklmnopqrstuvwxyz"[n] for n in np.rint(35 * np.sqrt(weights)).astype(int))
