import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchside.benchmarks.bioprobench import parsing, published
from tests.support.runs import tagged

OPTIONS = ("Tween 20", "Tween 80", "5 µl", "10 mM", "10 mm")
PIECES = ["[ANSWER_START]", "[ANSWER_END]", "</think>", "<think>", "[/INST]", "&", " ", "\n", "True", "false", "9", "%"]
replies = st.lists(st.sampled_from([*PIECES, "[0, 1]", "1e999", ",", "Tween 20"]) | st.text(max_size=3)).map("".join)


@pytest.mark.parametrize(
    ("block", "expected"),
    [
        ("Tween 20 & 90", ("Tween 20", 0.9)),
        ("Tween 20 90%", ("Tween 20", 0.9)),
        ("Tween 20", ("Tween 20", None)),
        ("'tween 20' & Confidence: 85.5", ("Tween 20", 0.855)),
        ("Tween 20 & 0.95", ("Tween 20", None)),
        ("Tween 20 & 120", ("Tween 20", None)),
        ("Tween 20 & high", ("Tween 20", None)),
        ("5 μl & 1", ("5 µl", 0.01)),
        ("10 MM & 50", ("10 MM", 0.5)),
        ("Tween 20 & Tween 80 & 70", ("Tween 20 & Tween 80", 0.7)),
        ("Tween 20 & Tween 80", None),
        ("the choice & the number", None),
        (" & 80", None),
    ],
)
def test_a_choice_is_read_without_inventing_a_confidence(block, expected):
    assert parsing.choice(tagged(block), OPTIONS) == expected


def test_a_model_that_corrects_itself_is_read_at_its_last_answer():
    assert parsing.choice(f"{tagged('Tween 80 & 50')} No: {tagged('Tween 20 & 90')}", OPTIONS).text == "Tween 20"
    assert parsing.verdict(f"{tagged(True)} No: {tagged(False)}") is False
    assert parsing.order(f"{tagged([0, 1])} No: {tagged([1, 0])}", 2) == [1, 0]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (tagged("TRUE"), True),
        (tagged("**False**."), False),
        (tagged("False, the buffer is not right"), False),
        ("The volumes fit.\nAnswer: True\n", True),
        ("The buffer is not right, so: false", False),
        ("[ANSWER_START]False", False),
        (tagged("False because it is too hot"), False),
        ("I cannot say that it is true", None),
        ("Is the step true?", None),
        (tagged("True/False"), None),
        (tagged("True or False"), None),
        (tagged("untrue"), None),
        (tagged("not true"), None),
        (tagged("") + "\nTrue", None),
        ("The step could be misconstrued.", None),
        ("It is true that the buffer is wrong.", None),
        ("False positives are likely here", None),
        (f"<think>{tagged(True)}</think>", None),
        (f"<think>perhaps {tagged(True)}", None),
    ],
)
def test_a_verdict_is_one_whole_word(reply, expected):
    assert parsing.verdict(reply) is expected


@pytest.mark.parametrize("block", ["[2, 0, 1]", "2, 0, 1", "['2', '0', '1']", "```python\n[2, 0, 1]\n```"])
def test_an_order_is_a_python_list(block):
    assert parsing.order(tagged(block), 3) == [2, 0, 1]


@pytest.mark.parametrize("block", ["[1, 2, 3]", "[0, 1]", "[0, 1, 1]", "{0, 1, 2}", "[2.7, 0, 1]", "[2, False, True]"])
def test_anything_but_a_permutation_is_no_order(block):
    assert parsing.order(tagged(block), 3) is None


def test_headings_and_chatter_are_not_steps():
    lines = [
        "Here it is:",
        "### 1. Lysis",
        "1. Add buffer.",
        "- Mix.",
        "**Step 3:** Spin.",
        "1.2.3. Dry.",
        "Good luck!",
    ]
    assert parsing.step_lines(lines) == [2, 3, 4, 5]
    assert parsing.step_lines(lines, matched=[1]) == [1, 2, 3, 4, 5]
    assert parsing.step_lines(["Add buffer.", "Mix.", "- Note: wear gloves."]) == [0, 1, 2]
    assert [parsing.is_list_entry(line) for line in ("1.5 mL tubes are best.", "1.5 Dry it.")] == [False, True]


@given(replies)
def test_blocks_are_found_as_the_benchmarks_definition_says(reply):
    expected = re.findall(r"\[ANSWER_START\](.*?)\[ANSWER_END\]", reply, re.DOTALL)
    assert published.blocks(reply) == [block.strip() for block in expected]


@given(replies)
def test_nothing_before_the_end_of_reasoning_changes_an_answer(noise):
    def reply(answer):
        return f"{noise}</think>{tagged(answer)}"

    assert parsing.verdict(reply(False)) is published.verdict(reply(False)) is False
    assert parsing.choice(reply("Tween 20 & 7"), OPTIONS) == ("Tween 20", 0.07)
    assert published.mark_choice(reply("x & 7"), "x") == {"right": True, "confidence": 7}
    assert parsing.order(reply([1, 0]), 2) == [1, 0]


@given(replies)
def test_any_reply_gives_a_valid_answer_or_none(reply):
    assert parsing.order(tagged(reply), 2) in (None, [0, 1], [1, 0])
    assert (published.mark_order(tagged(reply), "ab", "ba") or {"pairs": 1})["pairs"] == 1
    assert parsing.verdict(reply) in (None, True, False)
    choice = parsing.choice(tagged(reply), OPTIONS)
    assert choice is None or (choice.text and 0 <= (choice.confidence or 0) <= 1)
