import os
import re

import pandas as pd
import pytest
from playwright.sync_api import expect

import lib
from tools.browser import NoBrowser, open_lab

TYPED = "Who paid $5 or $x^2$ for <b>this</b>?"


@pytest.fixture
def lab():
    try:
        with open_lab() as opened:
            expect.set_options(timeout=60_000)
            yield opened
    except NoBrowser as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))


def test_moving_a_slider_refits_the_classifier_and_the_bench_runs_a_grid(reduced, lab):
    panel = lab.run("02_bi_esn", 0)
    expect(panel).to_contain_text("NOT TREC")
    picture, result = panel.locator("img"), panel.get_by_text("Validation accuracy")
    source, box, accuracy = picture.get_attribute("src"), picture.bounding_box(), result.inner_text()
    lab.drag(panel, "Hidden size", 0)
    expect(result).not_to_have_text(accuracy)
    assert float(result.inner_text().split()[2].rstrip("%")) < float(accuracy.split()[2].rstrip("%"))
    assert picture.get_attribute("src") != source
    assert [picture.bounding_box()[side] for side in ("width", "height")] == [box["width"], box["height"]]
    panel.get_by_label("Your own text").fill("")
    expect(panel).to_contain_text("Type a text to classify it.")
    check_the_bench(lab, lab.page.locator(".widget-vbox").last)


def test_attention_shows_text_as_typed_and_training_can_be_stopped(lab):
    panel = lab.run("03_attention_readout")
    panel.get_by_label("Your own text").fill(TYPED)
    row = panel.locator("div:has(> span:text-is('Attention, head 1'))")
    expect(row).to_contain_text("paid")
    words = row.locator("> div > span").evaluate_all("spans => spans.map(span => span.innerText.split('\\n')[0])")
    assert "".join(words) == TYPED.replace(" ", "")
    before = panel.get_by_text("Validation accuracy at").locator("..").inner_text()
    size = panel.locator(".widget-slider", has_text="Hidden size")
    track = size.locator(".noUi-base")
    track.click(position={"x": track.bounding_box()["width"] - 2, "y": 1})
    panel.get_by_role("button", name="Stop").click()
    expect(panel).to_contain_text("Stopped.")
    expect(size).to_contain_text("128")
    assert panel.get_by_text("Validation accuracy at").locator("..").inner_text() == before


def test_an_uploaded_file_is_compared_and_a_model_is_saved(lab, toy, tmp_path):
    toy.rename(columns={"text": "<i>said</i> $1$"}).to_excel(tmp_path / "mine.xlsx", index=False)
    panel = lab.run("10_your_own_data", 0)
    toy.assign(padding="x" * 62_000).to_csv(tmp_path / "large.csv", index=False)  # more than one message can hold
    lab.upload(panel, tmp_path / "large.csv")
    expect(panel).to_contain_text("large.csv: 180 rows")
    expect(panel).to_contain_text("out of date")
    lab.upload(panel, tmp_path / "mine.xlsx")
    expect(panel).to_contain_text("Took text from '<i>said</i> $1$'")
    verdict = panel.locator(".ue-kept").first
    on_the_example = verdict.text_content()
    panel.get_by_role("button", name="Compare").click()
    expect(verdict).not_to_have_text(on_the_example)  # which may recommend the same model
    expect(verdict).to_contain_text("Use TF-IDF + SVM")
    panel.get_by_label("Save in folder").fill(str(tmp_path / "model"))
    panel.get_by_role("button", name="Save").dblclick()
    expect(panel).to_contain_text("Saved. TF-IDF + SVM, fitted to mine.xlsx")
    assert lib.load_model(tmp_path / "model").predict(["old zinc"]) == ["metal"]

    panel = lab.page.locator(".widget-vbox", has_text="Model's folder")
    panel.get_by_label("Model's folder").fill(str(tmp_path / "model"))
    panel.get_by_label("A text").fill("old zinc")
    panel.get_by_role("button", name="Try").click()
    expect(panel).to_contain_text("Answer: metal")

    panel = lab.page.locator(".widget-vbox", has_text="Passes")
    panel.locator("textarea").fill(TYPED)
    panel.locator("textarea").blur()
    expect(panel).to_contain_text("Yours")
    source = panel.locator("img").get_attribute("src")
    lab.drag(panel, "Passes", 0)
    expect(panel.locator("img")).not_to_have_attribute("src", source)


def test_pointing_at_a_summary_needs_no_kernel_and_a_live_pair_trains_and_stops(lab):
    sent = []
    lab.page.on("websocket", lambda socket: socket.on("framesent", sent.append))
    panel = lab.run("07_random_summarizer", 0)
    said, read = panel.locator(".ue-said"), panel.locator(".ue-read")
    for word in (said.nth(3), said.last):
        sent.clear()
        word.hover()
        expect(panel.locator(".ue-status")).to_contain_text(f"“{word.inner_text()}”")
        opacities = read.evaluate_all(
            "all => all.map(w => +(w.style.backgroundColor.split(',')[3] ?? '1').replace(')', ''))"
        )
        assert opacities[int(word.get_attribute("data-peak"))] == max(opacities) > 0.1 and min(opacities) == 0
        expect(read.nth(int(word.get_attribute("data-peak")))).to_be_in_viewport()
        shares = [int(share.rstrip("%")) for share in panel.locator(".ue-share").all_inner_texts()]
        assert sum(shares) == pytest.approx(100, abs=len(shares) / 2) and not sent

    panel.locator("textarea").fill(TYPED + " Nobody did.")
    panel.get_by_role("button", name="Summarise").click()
    expect(panel.locator(".ue-article")).to_contain_text("Nobody")
    assert "".join(read.all_inner_texts()) == TYPED.replace(" ", "") + "Nobodydid."

    panel = lab.page.locator(".widget-vbox").last
    expect(panel).to_contain_text("a made-up task")
    seen = panel.get_by_text("articles seen.")
    first, source = seen.inner_text(), panel.locator("img").get_attribute("src")
    panel.get_by_role("button", name="Train").click()
    expect(seen).not_to_have_text(first)
    lab.choose("Kernel", "Interrupt Kernel")
    expect(panel.get_by_role("button", name="Stop")).to_be_disabled()
    expect(panel).to_contain_text("Validation perplexity: trained")
    assert int(first.split()[0]) < int(seen.inner_text().split()[0].replace(",", "")) < 6400
    assert panel.locator("img").get_attribute("src") != source


def test_the_dynamics_panel_follows_a_drag_and_its_last_picture_is_saved(lab):
    panel = lab.run("01_reservoir_dynamics")
    assert panel.bounding_box()["height"] < lab.page.locator(".jp-Notebook").bounding_box()["height"]
    lab.drag(panel, "Spectral radius", 1, hold=True)
    expect(panel).to_contain_text("Measured radius 5.00")
    panel.get_by_label("Your sentence").fill("zebra crossing")
    expect(panel).to_contain_text("zebra")
    solution = lab.page.locator("details p", has_text="Only the last token.")
    expect(solution).to_be_hidden()
    lab.page.locator("summary").first.click()
    expect(solution).to_be_visible()

    saved = lab.page.locator(".ue-saved")
    expect(saved).to_contain_text("sentence zebra crossing")
    expect(saved).to_be_hidden()
    with lab.page.expect_response(lambda response: response.request.method == "PUT" and "/contents/" in response.url):
        lab.choose("File", "Save Notebook")
    lab.choose("Kernel", "Shut Down Kernel")
    expect(lab.page.get_by_text("No Kernel").first).to_be_visible()
    lab.open("01_reservoir_dynamics")
    expect(saved.locator("img")).to_be_visible()
    expect(saved).to_contain_text("spectral radius 5,")
    expect(lab.page.get_by_text("model not found")).to_have_count(1)  # JupyterLab has given up on the widgets
    expect(lab.page.get_by_text("model not found")).to_be_hidden()


def test_the_lowest_threshold_catches_more_of_the_rare_class(lab):
    panel = lab.run("04_spam_and_transfer")

    def caught():
        return int(re.search(r"It catches (\d+)", panel.inner_text())[1])

    before = caught()
    lab.drag(panel, "Threshold", 0)
    expect(panel).not_to_contain_text(f"It catches {before} ")
    assert caught() > before


def test_a_typed_pair_gets_attention_on_both_sides(reduced, lab):
    panel = lab.run("05_sentence_pairs", 0)
    panel.get_by_label("Premise").fill("Walruses doze")
    panel.get_by_label("Hypothesis").fill("Penguins march")
    rows = panel.locator("div:has(> span:text-matches('Attention'))")
    expect(rows.first).to_contain_text("Walruses")
    expect(rows.last).to_contain_text("Penguins")

    panel = lab.page.locator(".widget-vbox").last
    source = panel.locator("img").get_attribute("src")
    panel.get_by_label("Hypothesis").fill("Penguins march")
    expect(panel.locator("img")).not_to_have_attribute("src", source)


def check_the_bench(lab, panel):
    expect(panel).to_contain_text("12 of 12 fits done")
    expect(lab.page.locator("[data-mime-type='application/vnd.jupyter.stderr']")).to_have_count(0)
    panel.get_by_label("Its levels").fill("0.1, 0.5")
    panel.get_by_label("Its levels").press("Enter")
    expect(panel).to_contain_text("3 of 6 fits done, roughly")
    panel.get_by_role("button", name="Run").click()
    expect(panel).to_contain_text("6 of 6 fits done")
    expect(panel.get_by_role("button", name="Stop")).to_be_disabled()  # the exports come after the last fit
    expect(panel).to_contain_text("A minus B:")
    panel.get_by_text("Export", exact=True).click()
    with lab.page.expect_download() as download:
        panel.get_by_text("Download ablation.csv").click()
    assert pd.read_csv(download.value.path()).leak_rate.tolist() == [0.1, 0.5]
    panel.get_by_text("The test set", exact=True).click()
    panel.get_by_role("button", name="Score A and B").click()
    expect(panel).to_contain_text("Test accuracy (%):")
