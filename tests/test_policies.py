import numpy as np
import pytest
from conftest import correct

from engine import Pair, Settings
from engine.encoding import force, lessons_of
from engine.memory.datastore import ROW, Neighbours
from engine.memory.policy_store import Feedback
from engine.policies.kok import KoK, distinct_counts, situations
from engine.policies.table import POLICIES

PARTS = ["valve", "filter", "cover", "pipe", "nut", "lid", "hose", "plug"]
TEILE = ["das Ventil", "den Filter", "den Deckel", "das Rohr", "die Mutter", "die Kappe", "den Schlauch", "den Stopfen"]
TIGHTEN = [
    (f"Tighten the {part} by hand.", f"Ziehen Sie {teil} handfest an.") for part, teil in zip(PARTS, TEILE, strict=True)
]


def neighbours(distances, tokens):
    records = np.zeros((1, len(tokens)), ROW)
    records["token"] = tokens
    return Neighbours(np.array([distances], np.float32), records, np.zeros(records.shape, int))


@pytest.mark.parametrize(
    ("tokens", "expected"), [([5, 5, 5], [1, 1, 1]), ([5, 9, 5], [1, 2, 2]), ([0, 9, 0], [1, 2, 2])]
)
def test_distinct_counts(tokens, expected):
    assert distinct_counts(np.array([tokens])).tolist() == [expected]


def test_kok_describes_a_situation_as_published():
    found = situations(neighbours([0.04] * 8, [1, 1, 2, 2, 2, 2, 2, 3]))[0]
    assert found[:8] == pytest.approx([1, 1 / 2, 1 / 4, 1 / 8, 1 / 16, 1 / 32, 1 / 64, 1 / 64])
    assert found[8:] == pytest.approx([1 / 256, 1 / 256, 2 / 128, 2 / 64, 2 / 32, 2 / 16, 2 / 8, 3 / 4])


@pytest.mark.parametrize(
    ("distance", "labels", "expected"),
    [(0.1, [1] * 6 + [0] * 2, 0.75), (0.1, [1] * 8, 0.9999), (0.1, [0] * 8, 0), (1.01, [1] * 8, 0)],
)
def test_kok_lambda_is_the_vote_of_its_policy_store(distance, labels, expected):
    policy, near = KoK(Settings()), neighbours([distance] * 8, [1] * 8)
    policy.store.add(1, Feedback.of(situations(near).repeat(8, 0), near.records.repeat(8, 0), np.array(labels)))
    assert policy.weight(near)[0] == pytest.approx(expected)


def test_vanilla_mixes_probabilities(open_translator, model):
    translator = open_translator(policy="vanilla", settings=Settings(k=4, temperature=0.2, weight=0.6))
    for pair in TIGHTEN[:3]:
        translator.learn(*pair)
    first = translator.translate("Tighten the pipe by hand.").explain()[0]
    shares = np.exp([-each.distance / 0.2 for each in first.neighbours])
    vote = sum(
        share
        for share, each in zip(shares / shares.sum(), first.neighbours, strict=True)
        if each.text == first.mixed[0].text
    )
    (lesson,) = lessons_of(model, translator.pair, "Tighten the pipe by hand.", "Ziehen")
    own = np.exp(force(model, [lesson])[0].log_probs[0, lesson.target[0]])
    assert first.mixed[0].text == model.vocabulary.spelling(lesson.target[0])
    assert first.mixed[0].probability == pytest.approx(0.6 * vote + 0.4 * own, abs=0.01)
    assert first.weight == pytest.approx(0.6)


@pytest.mark.parametrize("beam", [1, 4])
def test_an_empty_memory_changes_nothing(open_translator, beam):
    sources = ["The pump is noisy.", "KEEP OUT", "Click <b>Save</b>. Then wait 2.5 s."]
    drafts = {
        tuple(each.text for each in open_translator(policy=name, beam=beam).translate_many(sources))
        for name, kind in POLICIES.items()
        if not kind.needs_weights
    }
    assert len(drafts) == 1


def test_kok_changes_nothing_before_the_third_segment(open_translator):
    translator = open_translator(policy="kok")
    weights = []
    for source, target in TIGHTEN[:4]:
        weights.append(translator.translate(source).weight)
        translator.learn(source, target)
    assert weights[:2] == [0, 0]
    assert min(weights[2:]) > 0.2
    assert "handfest" in translator.translate("Tighten the nut by hand.").text


def test_confirming_again_teaches_kok_no_blind_trust(open_translator):
    once, again = open_translator("once.db", policy="kok"), open_translator("again.db", policy="kok")
    for translator, rows in ((once, TIGHTEN[:3]), (again, TIGHTEN[:3] + TIGHTEN[2:3] * 3)):
        for source, target in rows:
            translator.learn(source, target, segment=source)
    assert once.translate(TIGHTEN[5][0]).weight == again.translate(TIGHTEN[5][0]).weight > 0


@pytest.mark.parametrize("beam", [1, 4])
def test_auto_follows_the_first_correction(open_translator, beam):
    translator = open_translator(beam=beam)
    correct(
        translator,
        "Call the service desk if the valve leaks.",
        "Verständigen Sie die Leitstelle, falls das Ventil tropft.",
    )
    draft = translator.translate("Call the service desk if the filter leaks.")
    assert draft.text.startswith("Verständigen Sie die Leitstelle, falls d")
    assert draft.text.endswith(" Filter tropft.")
    assert "Verständigen" in [draft.text[slice(*span)] for span in draft.memory_words()]


def test_one_entrys_function_word_comes_with_its_phrase_once_the_memory_has_grown(translator):
    correct(translator, "Wash your hands with soap.", "Waschen Sie sich die Hände mit Seife.")
    correct(translator, "Do it before the shift and after the break.", "Tun Sie es vor der Schicht und nach der Pause.")
    source = "Wash your hands before the shift and after the night."
    assert "Sie sich die Hände" not in translator.translate(source).text
    translator.import_pairs(
        Pair(f"{ours} Step {n}", f"{theirs} Schritt {n}") for ours, theirs in TIGHTEN for n in range(10)
    )
    assert "Sie sich die Hände" in translator.translate(source).text


def test_auto_uses_an_import_from_the_first_draft(translator):
    translator.import_pairs(Pair(*pair) for pair in TIGHTEN[:4])
    assert translator.translate("Tighten the hose by hand.").text == "Ziehen Sie den Schlauch handfest an."


def test_feedback_moves_lambda(translator):
    """This translator keeps going against what the memory says, so λ must come down from what the gate gives."""
    translator.import_pairs(Pair(*pair) for pair in TIGHTEN)
    for number, word in enumerate(["sachte", "kräftig", "behutsam", "sorgsam", "gründlich", "leicht", "ordentlich"]):
        translator.learn(TIGHTEN[number][0], TIGHTEN[number][1].replace("handfest", word))

    def weights():
        return np.array([each.weight for each in translator.translate("Tighten one plug by hand.").explain()])

    taught = weights()
    translator._adaptation.policies["auto"].store.remove(range(100), ())
    assert (taught - weights()[: len(taught)]).min() < -0.02


@pytest.mark.parametrize(("label", "sign"), [(1.0, 1), (0.0, -1)])
def test_the_policy_store_corrects_only_like_situations(label, sign):
    policy = POLICIES["auto"](Settings())
    here = np.zeros((20, policy.store_width), np.float32)
    policy.store.add(1, Feedback.of(here, np.zeros((20, 8), ROW), np.full(20, label), np.full(20, 0.5)))
    near, far = policy.correction(np.vstack([here[0], here[0] + 2]))
    assert sign * near > 1
    assert abs(far) < 0.01


def test_a_draft_explains_itself(translator):
    entry = correct(translator, *TIGHTEN[0])
    draft = translator.translate(TIGHTEN[1][0])
    tokens = draft.explain()
    assert "".join(token.text for token in tokens) == draft.text
    assert {each.entry_id for token in tokens for each in token.neighbours} == {entry.id}
    assert any(token.model[0].text != token.mixed[0].text and token.weight > 0 for token in tokens)
    assert all(0 < sum(each.probability for each in token.mixed) < 1.001 for token in tokens)
