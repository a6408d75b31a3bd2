import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components
from sklearn.feature_extraction.text import TfidfVectorizer

from lib.text import copies
from lib.text.copies import copy_groups, representatives


def reworded(count, length, changes, copies_each=3):
    """Random texts, each followed by copies in which some words are replaced."""
    rng, texts = np.random.default_rng(0), []
    for words in rng.integers(5000, size=(count, length)):
        for _ in range(copies_each):
            copy = words.copy()
            copy[rng.choice(length, changes)] = rng.integers(5000, size=changes)
            texts.append(" ".join(f"w{word}" for word in copy))
    return texts


def test_it_finds_what_comparing_all_pairs_finds():
    texts = reworded(300, 30, 2)
    vectors = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True).fit_transform(texts)
    expected = connected_components(vectors @ vectors.T > 0.55)[1]
    assert copy_groups([texts]).tolist() == expected.tolist() == np.repeat(range(300), 3).tolist()


def test_short_texts_must_be_more_alike_than_long_ones():
    assert len(set(copy_groups([reworded(100, 10, 2)]))) > 280


def test_case_spacing_and_repeats_make_copies_and_so_does_being_empty():
    texts = ["Old iron", "rain", "old  IRON ", "", " ", "rain", "zinc"]
    assert copy_groups([texts]).tolist() == [0, 1, 0, 2, 2, 1, 3]
    assert copy_groups([[]]).tolist() == [] and copy_groups([["a", "a"]]).tolist() == [0, 0]


def test_pairs_are_copies_only_if_both_texts_are():
    first, second = ["a man walks"] * 3 + ["rain falls"], ["he moves", "He moves", "she sits", "he moves"]
    assert copy_groups([first, second]).tolist() == [0, 0, 1, 2]


def test_the_order_of_the_rows_does_not_change_the_groups():
    texts = reworded(200, 12, 1)
    assert pd.factorize(copy_groups([texts[::-1]])[::-1])[0].tolist() == copy_groups([texts]).tolist()


def test_thousands_of_copies_of_one_text_are_one_group_from_few_comparisons():
    template = " ".join(f"w{number}" for number in range(400))
    texts = [f"{template} order {number}" for number in range(1000)]
    assert set(copy_groups([texts + reworded(1500, 10, 0, 1)])[:1000]) == {0}
    assert len(copies._likely_copies(copies._term_vectors(texts)[0])[0]) <= copies.DRAWS * len(texts)


def test_a_shared_footer_makes_no_copies():
    footer = " ".join(f"f{number}" for number in range(200))
    texts = [f"{text} {footer}" for text in reworded(100, 10, 0, 1)]
    assert copy_groups([[*texts, texts[0].upper()]]).tolist() == [*range(100), 0]


def test_a_table_of_one_template_keeps_only_its_repeats_together():
    texts = [" ".join(f"slot{slot}is{number >> slot & 1}" for slot in range(8)) + " end" * 20 for number in range(256)]
    assert copy_groups([texts + texts[:1]]).tolist() == [*range(256), 0]


def test_one_row_stands_for_each_group():
    groups = np.array([7, 3, 7, 7, 5, 3])
    stands_for = representatives(groups)
    assert dict(zip(groups[stands_for > 0], stands_for[stands_for > 0], strict=True)) == {7: 3, 3: 2, 5: 1}
