"""The cases here are model-labelled."""

import pytest

from saucepan import Tracker, answers
from saucepan.core.settings import ReadingOptions

FOUND = {
    "choice": [
        ("Option C is correct, since (A) and (B) ignore drag.", "C"),
        ("(B) is the correct answer. (D) is a distractor.", "B"),
        ("The answer is not (A). I choose (C).", "C"),
        ("The answer is A. Wait, no, it's B.", "B"),
        ("My answer is (D). Agent 2's answer is (A), which is wrong.", "D"),
        ("I am changing my answer from (A) to (C), though (B) tempts.", "C"),
        ("The correct answer is the rhomboid flap (A), unlike (B).", "A"),
        ("The correct answer is the rhomboid flap (A). (B) is for other sites.", "A"),
        ("The answer is A because of friction.", "A"),
        ("The answer is: I think (C) fits.", "C"),
        ("The answer is (A) or (B).", None),
        ("(A) fails and (B) fails. The answer is none of the above.", None),
        ("## Final Answer\n\n**C**", "C"),
        ("ANSWER: $B$", "B"),
        ("\\boxed{\\textbf{(E)}\\ 12}", "E"),
        ("Not (A).\n\n(X) B) the fossil record", "B"),
        ("It causes bleeding (C).\n\n(X)", "C"),
        ("The updated answer is (X) Mandible.", None),
        ("It drives hunger.\n\nC) hypothalamus.", "C"),
        ("A) one\nB) two\nC) three", None),
        ("Since f(x) grows and g(a) does not, nothing follows.", None),
        ("Maybe the answer is (A).</think>\n(C)", "C"),
        ("<|channel|>analysis<|message|>The answer is A<|end|><|channel|>final<|message|>B<|return|>", "B"),
        ('{"answer": "C", "reasoning": "They say the answer is (A)."}', "C"),
        ("答案是 B。", "B"),
        ("The answer is not (A).", None),
        ("It is (B), and not (A).", "B"),
        ("The answer is (B). I don't think (C) is correct.", "B"),
        ("The answer is (D). Neither (A) nor (C) is correct.", "D"),
        ("The answer is (C), so Agent B is right.", "C"),
        ("The answer is (A). Vitamin C is the best known cure.", "A"),
        ("The answer is E. coli (B).", "B"),
        ('{"answer": "C", "others": [{"answer": "A"}]}', "C"),
    ],
    "number": [
        ("The answer is 11 + 16 = 27 points.", "27"),
        ("The answer is -$19.", "-19"),
        ("The answer is **$1,250.50** in all, over 3 days.", "1250.5"),
        ("Answer: 2 1/2 cups", "2.5"),
        ("The answer is 1.5 million.", "1500000"),
        ("\\boxed{3.2 \\times 10^{-3}}", "0.0032"),
        ("\\boxed{-\\dfrac{2}{6}}", "-1/3"),
        ("\\boxed{x = 5}", "5"),
        ("\\boxed{45^\\circ}", "45"),
        ("\\boxed{12 \\text{ cm}^2}", "12"),
        ("\\boxed{2\\sqrt{3}}", None),
        ("\\boxed{7}, and then \\boxed{8", "7"),
        ("The answer is 5 or 6.", None),
        ("The answer is 12. That answer is consistent with 2 other agents.", "12"),
        ("The answer is 7. Actually, it's 9.", "9"),
        ("The answer is seven.", "7"),
        ("Answer: 10-12", "10 to 12"),
        ("The area is 30 m^2.", "30"),
        ("He has 1,00,000 rupees", "100000"),
        ("#### 1. Setup\nSo she pays 40.", "40"),
        ("The answer is 1/0", None),
        ("<thinking>5</thinking> no idea", None),
        ("The answer is $5M.", "5000000"),
        ("The answer is 5 Million.", "5000000"),
        ("The answer is negative 5.", "-5"),
        ("The answer is 1 000 000.", "1000000"),
        ("The answer is √2.", None),
        ("So the area is 4π", None),
    ],
    "math": [
        ("The answer is $\\$139$.", "\\$139"),
        ("So $$d = 4$$ and the distance is $\\sqrt{208}$, as shown in the figure above.", "\\sqrt{208}"),
        ("\\boxed{12}. Our answer of \\boxed{12} is obtained by valid reasoning.", "12"),
        ("\\boxed{\\{1, 2\\}}", "\\{1, 2\\}"),
        ("The final answer is 120 / 8 = 15.", "15"),
        ("The answer is that the angle is $\\pi/2$.", "\\pi/2"),
    ],
    "text": [
        ("The answer is St. Louis, because it lies on the river.", "St. Louis"),
        ("**Answer:** C++", "C++"),
        ("**The answer is Paris**.", "Paris"),
        ('{"final_answer": "caf\\u00e9"}', "café"),
        ("<answer>\nNew York\n</answer>", "New York"),
        ('{"answer": null}', None),
        ("Answer: Not guilty", "Not guilty"),
        ("I don't know.", None),
    ],
    "auto": [
        ("The answer is 12 apples.", "12 apples"),
        ("The answer is 15, as 3 were eaten.", "15"),
        ("The answer is (B) Paris.", "B"),
        ("The answer is C major.", "C major"),
        ("The answer is 2x + 1.", "2x + 1"),
        ('{"answer": true}', "true"),
        ("The answer is 12 March.", "12 March"),
        ("The answer is C#.", "C#"),
        ("Sorry, I can't help with that.", None),
        ("There are many views on this question, and none of them is clearly the best one.", None),
    ],
}


@pytest.mark.parametrize(("kind", "text", "shown"), [(kind, *case) for kind, cases in FOUND.items() for case in cases])
def test_finding(kind, text, shown):
    assert Tracker(answer_kind=kind).add_round([text]).answer == shown


@pytest.mark.parametrize(
    ("settings", "agent", "found_by"),
    [
        ({}, {"answer": "B"}, "given"),
        ({}, "**B**", "given"),
        ({}, "It floats, so the answer is B.", "cue"),
        ({}, '{"verdict": "pass"}', "field"),
        ({"answer_kind": "json"}, 'Here: {"a": 1}', "field"),
        ({"answer_kind": "number"}, "She has 6 * 7 = 42 pears.", "guess"),
        ({"answer_kind": "choice"}, "Agent 2's answer is (B).", "guess"),
        ({"answer_options": ["refund", "deny"]}, "We should refund it.", "option"),
        ({"answer_pattern": r"=(\d)"}, "SCORE=3", "pattern"),
    ],
)
def test_the_verdict_says_how_each_answer_was_found_and_a_guess_does_not_stop(settings, agent, found_by):
    verdict = Tracker(**settings).add_round([agent] * 3)
    assert verdict.agents[0].found_by == found_by
    failed = [check.check for check in verdict.gate.failed]
    assert (verdict.action, failed) == (("continue", ["guessed"]) if found_by == "guess" else ("stop", []))


@pytest.mark.parametrize(
    ("text", "answer", "answer_text"),
    [
        ("The answer is 3.10.", "3.1", "3.10"),
        ("Answer: $1,250.50", "1250.5", "$1,250.50"),
        ("The answer is 5 milligrams.", "5", "5 milligrams"),
    ],
)
@pytest.mark.parametrize("kind", ["auto", "number"])
def test_the_answer_is_also_returned_as_it_was_written(kind, text, answer, answer_text):
    verdict = Tracker(answer_kind=kind).add_round([text])
    assert (verdict.answer, verdict.answer_text) == (answer if kind == "number" else answer_text, answer_text)


@pytest.mark.parametrize(
    ("options", "text", "marked"),
    [
        (ReadingOptions("choice"), "(B) tempts. The answer is A, not B.", "(B) tempts. The answer is ‹A›, not B."),
        (ReadingOptions("choice"), "<think>C?</think>A cat is (C)", "<think>C?</think>A cat is (‹C›)"),
        (ReadingOptions(), "Answer: A, C", "Answer: ‹A›, ‹C›"),
        (
            ReadingOptions("json", answer_fields=("v", "n")),
            'So {"why": "yes", "v": "yes", "n": [1, 2]}',
            'So {"why": "yes", "v": "‹yes›", "n": [‹1›, ‹2›]}',
        ),
    ],
)
def test_spans_point_at_the_answer_in_the_whole_reply(options, text, marked):
    for span in reversed(answers.find(text, options).spans):
        text = f"{text[: span.start]}‹{span.text}›{text[span.start + len(span.text) :]}"
    assert text == marked


@pytest.mark.parametrize(
    ("start", "answer"),
    [("The answer is 3.", "42"), ("Verdict: pass\n", "pass"), ("a) Answer: 1\n", None)],
)
def test_the_start_of_a_long_reply_still_counts(start, answer):
    ending = "\nb) Answer: 42" if answer is None else "\nThe answer is 42."
    found = answers.find(start + "\nMore is said here." * 100 + ending, ReadingOptions())
    assert (found and found.shown) == answer


@pytest.mark.parametrize(
    ("text", "answer"), [("The answer is 4. To check", "4"), ("4", None), ("Their answer is 4.", None)]
)
def test_a_reply_that_was_cut_off_votes_only_by_its_own_cue(text, answer):
    found = answers.find(text, ReadingOptions(), cut_off=True)
    assert (found and found.shown) == answer
