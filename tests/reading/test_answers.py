"""The cases here are model-labelled."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from saucepan import Tracker
from saucepan.core.settings import ReadingOptions
from saucepan.reading import answers, symbolic
from tests.harness.shared import lines


def same(kind, first, second):
    return Tracker(answer_kind=kind).add_round([first, second]).agreement == 1


def test_the_reference_cases():
    for case in lines("answers.jsonl"):
        if "text" not in case:
            assert same(case["kind"], {"answer": case["a"]}, {"answer": case["b"]}) == case["same"], case
        elif case["answer"] is None:
            assert answers.find(case["text"], ReadingOptions(case["kind"])) is None, case
        else:
            assert same(case["kind"], {"text": case["text"]}, {"answer": case["answer"]}), case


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
        ("It takes 10-12", "10 to 12"),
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
        ("The answer is 12 apples.", "12"),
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
    ("kind", "first", "second", "expected"),
    [
        ("number", "1e2000", "10e1999", True),
        ("number", "1" * 5000, "1" * 4999 + "2", False),
        ("number", "-0", "0.00", True),
        ("number", "½", "50e-2", True),
        ("number", "N/A", "N/A", False),
        ("auto", "3 or 4", "3", False),
        ("auto", "2x", "2", False),
        ("auto", "2xyz", "2", False),
        ("auto", "12 March", "12 April", False),
        ("auto", "10 am", "10 pm", False),
        ("auto", "20% increase", "20% decrease", False),
        ("auto", "12 apples", "12", True),
        ("number", "٣", "3", True),
        ("math", "101_2", "101_3", False),
        ("math", "3:30", "1:10", False),
        ("math", "listen", "silent", False),
        ("math", "4 \\text{ p.m.}", "4 \\text{ a.m.}", False),
        ("choice", "B) Paris", "b", True),
        ("text", "Straße", "STRASSE", True),
        ("text", "ｐａｒｉｓ!", "Paris", True),
        ("math", "0.333333", "\\frac{1}{3}", False),
        ("math", "x = 0.333333", "\\frac13", False),
        ("math", "1.414214", "\\sqrt{2}", False),
        ("math", "2^{-30}", "2^{-31}", False),
        ("math", "2^{10}", "1,024", True),
        ("math", "-2^2", "4", False),
        ("math", "\\sqrt{4}", "2", True),
        ("math", "x = 2", "2", True),
        ("math", "2m", "2", False),
        ("math", "\\sqrt{8} \\text{ cm}", "2\\sqrt{2}", True),
        ("math", "5!", "5", False),
        ("math", "0.5x", "\\frac{x}{2}", True),
        ("math", "2\\frac{1}{2}", "2.5", True),
    ],
)
def test_comparing(kind, first, second, expected):
    assert same(kind, {"answer": first}, {"answer": second}) == expected


def test_long_answers_are_kept_short_and_compared_whole():
    long = "word " * 400
    verdict = Tracker(answer_kind="text").add_round([{"answer": long + end} for end in "aab"])
    assert list(verdict.votes.values()) == [2, 1]
    assert verdict.answer == long[:1000] and max(map(len, verdict.votes)) == 1000


def test_a_formula_keeps_its_identity_and_spelling_across_rounds():
    tracker = Tracker(answer_kind="math")
    tracker.add_round([{"answer": "1/2"}, {"answer": "(x+1)^2"}])
    verdict = tracker.add_round([{"answer": "x^2+2x+1"}, {"answer": "0.5"}])
    assert verdict.votes == {"(x+1)^2": 1, "1/2": 1}
    assert tracker.add_round([{"answer": "x^2+2x+1"}, {"answer": "0.5"}], round=2) == verdict


@pytest.mark.parametrize("order", list(itertools.permutations(["x=3", "y=3", "3"])))
def test_two_formulas_that_differ_are_not_joined_by_a_third_that_equals_both(order):
    assert sorted(Tracker(answer_kind="math").add_round([{"answer": each} for each in order]).votes.values()) == [1, 2]


def test_a_formula_that_takes_too_long_counts_as_different_and_warns():
    verdict = Tracker(answer_kind="math").add_round([{"answer": "9^{9^{9^9}}"}, {"answer": "x^2"}])
    assert (len(verdict.votes), verdict.warnings[-2].code) == (2, "math_timeout")
    assert same("math", {"answer": "2x"}, {"answer": "x+x"})


def test_math_without_its_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(symbolic, "is_installed", lambda: False)
    with pytest.raises(ValueError, match=r'pip install "\.\[math\]"'):
        Tracker(answer_kind="math")


PIECES = ["\\boxed{", "}", "{", "the answer is ", "<answer>", "</answer>", "<think>", "$", "(", ")", "A", "1", "0", "٣"]
PIECES += [*',./-^ \n"\\*=\u0301²ıİ', "e9", "\\frac", '"answer": ']


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join), st.sampled_from(list(answers.KINDS)))
def test_what_is_found_in_any_text_reads_back_as_the_same_vote(text, kind):
    for answer in filter(None, [answers.find(text, ReadingOptions(kind)), answers.parse(text, ReadingOptions(kind))]):
        assert (
            answers.parse(answer.source, ReadingOptions(kind)).key
            == answers.parse(answer.shown, ReadingOptions(kind)).key
            == answer.key
        )
