from html.parser import HTMLParser

import pandas as pd

from lib.plots import html

TYPED = '<script>alert("x")</script> & $a^$ \\(b\\)'


def test_users_text_is_never_markup():
    parts = html.note(TYPED, TYPED), html.table(pd.DataFrame({TYPED: [TYPED]}), TYPED), html.shaded(TYPED, [TYPED], [1])
    for markup, copies in zip(parts, (2, 3, 2), strict=True):
        parser, tags, texts = HTMLParser(), [], []
        parser.handle_starttag, parser.handle_data = lambda tag, _, tags=tags: tags.append(tag), texts.append
        parser.feed(markup)
        assert "script" not in tags and "".join(texts).count(TYPED) == copies
        assert all(text == "$" or "$" not in text for text in texts)
