import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import torch
from rouge_score.rouge_scorer import RougeScorer

import lib
from lib.evaluation.summaries import _in_lines, lead, ngram_shares, origins, rouge_by_row
from lib.hred.training import word_kinds
from lib.support.files import search_folders

OURS = ["The cats were running home.\nIt's 3-0, isn't it?", "Nothing alike", "", "a b c"]
THEIRS = ["It is 3-0.\nA cat runs home_town!", "something else", "text", "a c"]


def test_it_equals_rouge_score_on_english():
    for stemming in (True, False):
        scorer = RougeScorer(["rouge1", "rouge2", "rougeLsum"], use_stemmer=stemming)
        scores = [
            {k: 100 * v.fmeasure for k, v in scorer.score(*pair).items()} for pair in zip(THEIRS, OURS, strict=True)
        ]
        assert lib.rouge(OURS, THEIRS, stemming=stemming) == pytest.approx(pd.DataFrame(scores).mean().to_dict())


def test_sentence_breaks_reach_the_scorer():
    assert rouge_by_row(["one two\nthree four"], ["three four\none two"]).rougeLsum[0] == 100
    assert rouge_by_row(["one two three four"], ["three four one two"]).rougeLsum[0] == 50


@pytest.mark.parametrize(
    "text", ["Мама мыла раму.", "今日は雨です。", "यह एक वाक्य है", "วันนี้ฝนตก", "ມື້ນີ້ຝົນຕົກ", "ថ្ងៃនេះភ្លៀង", "မိုးရွာသည်"]
)
def test_identical_texts_score_100_in_any_script(text):
    assert lib.rouge([text], [text]) == {"rouge1": 100, "rouge2": 100, "rougeLsum": 100}


def test_thai_is_matched_a_letter_at_a_time():
    # Four letters, two of them with marks, and the first three of them: precision 1, recall 3/4.
    assert lib.rouge(["วันนี้"], ["วันนี้ฝ"])["rouge1"] == pytest.approx(100 * 6 / 7)


@pytest.mark.parametrize(
    "lines",
    [
        ["Mr. Bo didn't see the U.S. team at No. 10.", 'She said "it won."', "Did it?", "It cost 2.5 million."],
        ["the team won .", "`` it did , '' he said ."],
        ["今日は雨です。", "明日は１２度です。"],
    ],
)
def test_sentences_on_one_line_score_as_they_do_on_a_line_each(lines):
    one, several, swapped = " ".join(lines), "\n".join(lines), "\n".join(reversed(lines))
    assert _in_lines(one).replace(" \n", "\n").replace("\n ", "\n") == several
    assert lib.rouge([one, swapped], [swapped, one])["rougeLsum"] == 100


@pytest.mark.parametrize(
    "heading",
    [
        "By . Ann Lee . ",
        "By . Ann Lee . and Bo Chan . ",
        "By . Ann Lee . PUBLISHED: . 09:15 EST, 3 May 2013 . | . UPDATED: . 10:20 EST, 14 September 2013 . ",
        "By\n\nAnn Lee\n\nPUBLISHED:\n\n09:15 EST, 3 May 2013\n\n|\n\nUPDATED:\n\n10:20 EST, 3 May 2013\n\n",
        "By . Ann Lee . Last updated at 9:05 AM on 2nd March 2011 . ",
        "UPDATED: . 10:20 EST, 3 May 2013 . ",
        "",
    ],
)
def test_lead_skips_the_headings_of_the_published_daily_mail_files(heading):
    story = ["By noon it rained.", "It ended at 10:30 am on 3 May 2015.", "Bo left."]
    assert lead(heading + " ".join([*story, "Cy came."])) == "\n".join(story)


def test_lead_keeps_what_stands_before_a_time_stamp_in_a_text_with_no_heading():
    story = ["Server down.", "Users cannot log in.", "Updated 10:30 am on 1 May 2024."]
    assert lead(" ".join([*story, "We restarted it."])) == "\n".join(story)


def test_the_interval_is_that_of_a_mean_and_the_same_in_another_process():
    call = "lib.rouge(['a', 'b'] * 200, ['a'] * 400, intervals=True)"
    found = eval(call)
    assert found["rouge1"] == pytest.approx((50, 50 - 1.96 * 50 / 20, 50 + 1.96 * 50 / 20), abs=0.7)
    root = Path(lib.__file__).parents[1]
    assert (
        subprocess.check_output([sys.executable, "-c", f"import lib; print({call})"], cwd=root, text=True)
        == f"{found}\n"
    )


def test_unequal_or_single_texts_are_refused():
    with pytest.raises(ValueError, match="1 predictions and 2 references"):
        lib.rouge(["a"], ["a", "b"])
    with pytest.raises(ValueError, match="in a list"):
        lib.rouge("a", "a")


def test_lead_and_ngram_shares_by_hand():
    assert lead("One, Mr. Bo. Two!\nThree\nFour.") == "One, Mr. Bo.\nTwo!\nThree."
    # Tokens: we go we go up . and bigrams: we-go go-we we-go go-up up-.
    shares = ngram_shares(["We go we go up."], ["We go down."], sizes=[1, 2])
    assert shares.to_numpy().ravel().tolist() == pytest.approx([500 / 6, 100 / 6, 200 / 6, 40, 60, 20])


def test_see_et_als_outputs_get_rouge_scores_figures(real):
    path = search_folders("reference")[0] / "see2017_test_outputs.jsonl.xz"
    if not path.exists():
        pytest.skip("See et al.'s outputs are not in $UNTRAINED_DATA")
    outputs = pd.read_json(path, lines=True)[::30]
    outputs = outputs[(outputs.pointer_gen_cov + outputs.reference).map(str.isascii)]  # it drops other letters
    scorer = RougeScorer(["rouge1", "rouge2", "rougeLsum"], use_stemmer=True)
    expected = pd.DataFrame(map(scorer.score, outputs.reference, outputs.pointer_gen_cov)).map(lambda s: s.fmeasure)
    assert len(outputs) > 200
    assert lib.rouge(outputs.pointer_gen_cov, outputs.reference) == pytest.approx(dict(100 * expected.mean()), abs=0.02)


def test_origins_by_hand():
    article = "Ann ran home fast. Bob sat down there. It rained. Cy ate the big pie today."
    # A whole sentence of the lead; a splice of the second and the fourth; a cut one; and a new one.
    summary = "Ann ran home fast.\nBob sat down, the big pie.\nCy ate the pie.\nAll was well."
    counts = {"trigrams": 2 + 4 + 2 + 1, "from_lead": 2 + 1, "sentences": 4, "whole": 1, "spliced": 1}
    assert origins([summary], [article]).iloc[0].to_dict() == counts
    counts = {"trigrams": 4, "from_lead": 4, "sentences": 3, "whole": 3, "spliced": 0}
    assert origins([lead(article)], [article]).iloc[0].to_dict() == counts


def test_kinds_of_target_word_by_hand():
    # 0 is padding, 1 the unknown word, which matches nothing, and 3 is STOP.
    starts, continues, absent = word_kinds(torch.tensor([[5, 6, 7, 1, 0]]), torch.tensor([[6, 7, 5, 9, 6, 1, 3, 0]]))[0]
    assert starts.tolist() == [1, 0, 1, 0, 1, 0, 0, 0]
    assert continues.tolist() == [0, 1, 0, 0, 0, 0, 0, 0]
    assert absent.tolist() == [0, 0, 0, 1, 0, 1, 1, 0]
