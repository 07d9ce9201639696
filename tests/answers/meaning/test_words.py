"""The `words` matcher. The pairs are model-written."""

import itertools
import random

import numpy as np
import pytest

from benchmarks import meaning
from saucepan import Tracker
from tests.harness.shared import data

SAME = """
Who wrote Emma? | Jane Austen | Emma was written by Jane Austen. | The author of Emma is Jane Austen.
Who wrote Emma? | Austen | Jane Austen wrote Emma in 1815.
Who composed it? | Bedřich Smetana | It was composed by the Czech composer Bedrich Smetana.
Where was the treaty signed? | Paris | the city of Paris | It was signed in Paris. [2] | **Paris**.
Where was the treaty signed? | Paris | The treaty was signed in Paris, France.
Where was he born? | Ornans | In the city of Ornans. | He was born in the town of Ornans.
Where is the head office? | It is in the United States. | The U.S. | USA
Which river flows through Budapest? | The Danube flows through Budapest. | Danube | The Danube River.
Which organ makes insulin? | Pancreas | The pancreas makes insulin. | Insulin is made by the pancreas.
In which city was he born? | Ornans | He was born in France, specifically in the city of Ornans.
In which city was it held? | Berlin | It was held in Berlin, Germany.
When did it open? | 5 March 2020 | It opened on March 5th, 2020. | 2020-03-05
In which year did it open? | 1869 | It opened in 1869.
How many strings has it? | 3 | It has three strings. | Only three.
How old was she? | 9 years | She was nine years old.
What is the dose? | 5 mg | The dose is 5 milligrams. | 5mg
How much does it cost? | $1,200 | It costs 1200 dollars.
What is the population? | 2.5 million | The population is 2,500,000.
Is the item returnable? | Yes. | It is returnable. | Yes, it is returnable. | Yes, because it is unopened.
Is the item returnable? | No | The item is not returnable. | No, it isn't.
Which is larger, Mars or Venus? | Venus | It is Venus.
Which is larger, Mars or Venus? | Venus | Venus is larger than Mars. | Venus is larger.
Which colours has the flag? | red, white and blue | Red, white, and blue.
What should we do? | Restart the server. | We should restart the server.
Who wrote Emma? | Jane Austen, because her name is on it. | The answer is Jane Austen.
Wo liegt das Werk? | München | münchen.
"""
DIFFERENT = """
Who wrote Emma? | Jane Austen | Jane Smith | John Austen | Not Jane Austen. | Probably Jane Austen.
Who wrote Emma? | Jane Austen | Jane Austen's sister wrote Emma. | Emma was written by a friend of Jane Austen.
Who wrote Emma? | Jane Austen | Jane Austen and Mary Shelley | Jane Austen or Mary Shelley
Who wrote Emma? | Jane Austen wrote Emma. | Jane Austen did not write Emma. | Jane Austen never wrote Emma.
Who wrote Emma? | Jane Austen wrote Emma. | Jane Austen wrote Emma. Actually, it was Mary Shelley.
Who wrote Emma? | Jane Austen wrote Emma. | Some say that Jane Austen wrote Emma, but it was Mary Shelley.
Who wrote Emma? | Jane Austen wrote Emma. | Jane Austen wrote Emma. It was really Mary Shelley, I recall.
Who plays Tibbs? | Ann Lee plays Tibbs. | Ann Lee plays Tibbs. Another who plays him is Tom Ray.
When does the lease start? | The lease starts on 1 May. | The lease ends on 1 May.
What happened between Ortiz and Lang? | Ortiz sued Lang. | Ortiz was sued by Lang.
Which of Ann and Tom should lead? | Ann, thanks to her speed. | Thanks to speed, Tom.
Should we refund it if it does not work? | Refund it today. | Do not refund it today.
What does the policy say? | Backups must be kept offsite. | Backups may be kept offsite.
Who pays? | You pay the fee. | We pay the fee.
Which is longer, the book or the film? | The book is much longer. | The film is much longer.
What is the dose? | 5 mg | 5 mg (per kg) | 5 mg (probably)
Was it signed in London? | No, it was signed in Paris. | No, it was signed in Rome.
Who won? | Smith beat Jones. | Jones beat Smith.
Who won the match? | Jones | Smith won the match, beating Jones.
Which city is the capital? | Sydney | Canberra is the capital, while Sydney is larger.
Who won the match? | Smith won the match. | Smith lost the match.
Who ruled then? | Henry VII | Henry VIII | Henry
Who was he? | Martin Luther | Martin Luther King | Martin Luther King Jr.
Who ruled then? | King Charles | Prince Charles
Who was president? | George W. Bush | George H. W. Bush
Which state? | Virginia | West Virginia
Which city? | York | New York
Which country? | Guinea | Papua New Guinea | Equatorial Guinea | Guinea-Bissau
Which country? | South Korea | North Korea | Korea
Where is it? | Paris, France | Paris, Texas
Where is it? | Paris (France) | Paris (Texas)
Where are the offices? | Paris | Paris, Lyon | Paris and Berlin | near Paris
Which countries border it? | France | France, Portugal
Where does it fly? | From Paris to Rome. | From Rome to Paris.
Where does the train run? | It runs to Leeds. | It runs from Leeds.
Where is the key? | The key is in the box. | The key is on the box. | The key is under the box.
When did it open? | 5 March 2020 | 3 May 2020 | March 2020 | 2020 | before 2020 | after 2020
When did it open? | 03/05/2020 | 05/03/2020
When did he die? | 44 BC | 44 AD
When does he appear? | He appears in season 2. | He appears in season 2 of the remake.
When does it open? | 9 am | 9 pm | 9:30 am
When does the shop open? | It opens at 9 on weekdays. | It opens at 9 on Sundays.
When was it built? | It was built in 1990. | It was built from 1990 to 1995. | It was built in the 1990s.
What is the dose? | 5 mg | 5 g | 50 mg | 0.5 mg | 5 mg/kg | at least 5 mg | up to 5 mg | 5-10 mg
What is the dose? | The dose is 5 mg daily. | The dose is 5 mg weekly. | The dose is 5 mg twice daily.
What is the dose? | Take 5 mg. Repeat it every 4 hours. | Take 5 mg. Repeat it every 8 hours.
What is the power? | 5 mW | 5 MW
What is the temperature? | 5 °C | -5 °C | 5 °F
How much does it cost? | $5 | €5 | $5 million | $5 a month | $5 a year
How much does it cost? | It costs $5. | It costs $5 a year. | It costs $5 for members.
Which plan is cheapest? | Basic is cheapest. | Basic is dearest.
Where should we meet? | Paris | Paris is unsuitable to meet in.
How did sales change? | Sales rose by 5%. | Sales fell by 5%. | Sales rose to 5%.
How many pets has she? | 3 cats and 2 dogs | 2 cats and 3 dogs | 3 cats
How many do Ann and Bob have? | Ann has 3, Bob has 2. | Bob has 3, Ann has 2.
Which version? | 3.1 | 3.10
Which language? | C | C++ | C#
Which blood group? | A+ | A- | B+
Which vitamin? | Vitamin A | Vitamin C | vitamin B12
Who won? | Team A Leeds | A. Smith | B. Smith
What is served? | Apple | Apple juice is served. | Apple pie is served.
What is the gas? | The gas is carbon monoxide. | The gas is carbon dioxide. | The gas is carbon.
What is the diagnosis? | type 1 diabetes | type 2 diabetes | diabetes
What is the best fix? | The best fix is to restart the server. | The best fix is to restart the database.
Is the item returnable? | It is returnable. | It is not returnable. | It is returnable only if unopened.
Is the item returnable? | Yes | Yes, but only with a receipt. | Yes, within 30 days. | Yes, within 60 days. | No
Is there a fee? | Yes, it costs $5. | Yes, it costs $50.
Is it safe? | It is safe. | It is unsafe. | It may be safe. | It is hardly safe.
Is Venus larger than Mars? | Venus is larger than Mars. | Mars is larger than Venus.
Which is larger, Mars or Venus? | Venus is larger than Mars. | Mars is larger than Venus. | Venus is smaller than Mars.
Should I buy or sell? | You should buy. | You should sell.
What should I take? | Take aspirin, not ibuprofen. | Take ibuprofen, not aspirin.
What should I do? | You may sign it. | You must sign it. | You must not sign it.
What should we do? | Restart the server. | Restart the server. Then delete all of the logs.
What should we do? | Stop the server and copy the files. | Copy the files and stop the server.
In what order do they come? | red, green, blue | blue, green, red
Why did it fail? | It failed because the disk was full. | It failed because the network was down.
What happened? | The dog bit the man. | The man bit the dog. | The dog was bitten by the man.
 | The refund is approved. | The refund is denied. | The refund is not approved. | The refund was approved in part.
Ist es erlaubt? | Es ist erlaubt. | Es ist nicht erlaubt.
Qui a gagné? | Dupont a gagné. | Dupont n'a pas gagné.
Who won? | Müller hat gewonnen. | Müller hat nicht gewonnen.
可以退货吗？ | 可以退货。 | 不可以退货。
"""


def pairs(table):
    rows = ([cell.strip() for cell in line.split("|")] for line in table.strip("\n").splitlines())
    return [(question, *pair) for question, *answers in rows for pair in itertools.permutations(answers, 2)]


def votes(question, *texts):
    tracker = Tracker(answer_kind="meaning", question=question or None)
    return sorted(tracker.add_round([{"text": text} for text in texts]).votes.values())


def test_wordings_of_one_answer_share_a_vote():
    assert [case for case in pairs(SAME) if votes(*case) != [2]] == []


def test_different_answers_never_share_a_vote():
    assert [case for case in pairs(DIFFERENT) if votes(*case) != [1, 1]] == []


def test_one_change_that_matters_keeps_answers_apart_in_any_sentence():
    slots = {
        "Who signed the lease?": ["Ann Lee", "Ann Ray", "Tom Lee", "not Ann Lee", "Ann Lee and Tom Ray"],
        "Where was the lease signed?": ["Dakota", "North Dakota", "South Dakota", "Dakota or Ohio", "near Dakota"],
        "When was the lease signed?": ["1 May 2001", "2 May 2001", "1 June 2001", "before 1 May 2001", "2002"],
        "How much was paid for the lease?": ["$40", "£40", "$400", "over $40", "$40 million", "-$40"],
    }
    frames = ["{}", "{}.", "It was {}.", "The answer is {}.", "**{}**", "The lease: {} [1]", "It was {}. It is filed."]
    rng = random.Random(0)
    for question, answers in slots.items():
        for answer in answers:
            assert votes(question, *(frame.format(answer) for frame in rng.sample(frames[:5], 2))) == [2], answer
        for pair in list(itertools.combinations(answers, 2)) * 8:
            texts = [rng.choice(frames).format(answer) for answer in pair]
            assert 2 not in votes(question, *texts), texts


def test_answers_that_differ_only_past_what_is_kept_stay_apart():
    start = "Jane Austen wrote Emma. " + "It is a long novel about a village. " * 40
    assert votes("Who wrote Emma?", start, start + "However, that is a myth.") == [1, 1]


def test_any_text_is_read_without_an_error():
    rng = random.Random(1)
    words = "is of by not or and the A May 5 1990 five hundred Paris ſix İ K yes No."
    pieces = [*"()[]:;,.?!\n-$%°'\"", *words.split()]
    for _ in range(500):
        texts = [
            "".join(rng.choice(pieces) + rng.choice(["", " ", " "]) for _ in range(rng.randrange(9))) for _ in "qab"
        ]
        assert sum(votes(rng.choice(["Who ", "What ", "When ", "Is ", ""]) + texts[0], *texts[1:])) <= 2


@pytest.mark.slow
def test_on_real_prose_most_right_answers_are_joined_and_few_wrong_ones_merged():
    lines = meaning.read_half(data("prose/evouna.jsonl.gz"), "development")[:400]
    (joined, right), (merged, mixed) = np.sum([meaning.count_pairs(line) for line in lines], axis=0)
    assert joined / right >= 0.55 and merged / mixed <= 0.06


def test_a_disclaimer_is_a_refusal_unless_an_answer_follows():
    opening = "As an AI language model, I don't have access to real-time information. However, "
    assert votes("Who won the cup?", opening + "the cup was won by Leeds.", "Leeds") == [2]
    assert votes("Who won the cup?", *[opening + "you can check BBC Sport."] * 2) == []
