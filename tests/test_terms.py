import pytest
from conftest import MODEL, correct

from engine import Term, Translator

GASKET = "Replace the gasket every year.", "Ersetzen Sie den Dichtring jedes Jahr."
UNLIKE = "A cracked gasket lets water into the motor."


def terms(translator):
    return [(term.source, term.target) for term in translator.memory.terms()]


def test_a_learnt_term_is_announced_and_goes_with_its_entry(open_translator):
    translator, other = open_translator(), open_translator()
    before = other.translate(UNLIKE).text
    entry = correct(translator, *GASKET)
    assert translator.terms_from(entry) == [Term("gasket", "Dichtring", entry.id)]
    assert "Dichtring" in other.translate(UNLIKE).text
    translator.forget(entry.id)
    assert (terms(translator), other.translate(UNLIKE).text) == ([], before)


def test_a_dropped_term_stays_dropped_after_a_rebuild(translator):
    correct(translator, *GASKET)
    assert [term.target for term in translator.memory.drop_term("Gaskets")] == ["Dichtring"]
    assert translator.translate(UNLIKE).terms == ()
    translator.rebuild()
    assert (terms(translator), translator.translate(UNLIKE).terms) == ([], ())
    assert translator.translate(GASKET[0]).text == GASKET[1]


def test_the_newest_choice_wins_and_the_glossary_outranks_it(translator):
    correct(translator, *GASKET)
    correct(translator, "Clean the gasket with water.", "Reinigen Sie die Manschette mit Wasser.")
    assert "Manschette" in translator.translate(UNLIKE).text
    translator.memory.add_terms([Term("gasket", "Flachdichtung")])
    correct(translator, "Remove the gasket.", "Entfernen Sie den Gummiring.")
    assert "Flachdichtung" in translator.translate(UNLIKE).text
    assert terms(translator) == [("gasket", "Flachdichtung")]


@pytest.mark.parametrize(
    ("term", "source", "wanted"),
    [
        (("button", "Knopf"), "Press the green button.", "den grünen Knopf"),
        (("button", "Schalter"), "The machine has two buttons.", "zwei Schalter"),
        (("dealer", "Vertretung"), "Our dealers sell cars.", "Vertretungen"),
        (("user guide", "Betriebsanleitung"), "Read the user guide first.", "die Betriebsanleitung"),
        (("car", "Fahrzeug"), "She drives the car to work.", "das Fahrzeug"),
    ],
)
def test_a_glossary_term_is_inflected(translator, term, source, wanted):
    translator.memory.add_terms([Term(*term)])
    assert wanted in translator.translate(source).text


def test_a_synonym_in_the_glossary_is_left_standing(translator):
    translator.memory.add_terms([Term("window", "Luke"), Term("window", "Fenster")])
    assert translator.translate("Close the window.").text == "Schließen Sie das Fenster."


def test_a_noun_is_not_put_in_for_a_verb(translator):
    translator.memory.add_terms([Term("display", "Bildschirm")])
    assert "Bildschirm" not in translator.translate("You can display the results.").text


def test_a_compound_is_not_made_the_term_for_one_of_its_parts(translator):
    correct(translator, "Ovaleap 300 IU solution for injection", "Ovaleap 300 I.E. Injektionslösung")
    assert "Injektion" not in translator.translate("We need a solution to this problem.").text


@pytest.mark.parametrize(
    ("source", "draft", "target", "term"),
    [
        ("Valve 7 is open.", "Ventil 7 ist offen.", "Schieber 7 ist offen.", ("valve", "Schieber")),
        ("Fuel must be cold.", "Kraftstoff muss kalt sein.", "Brennstoff muss kalt sein.", ("fuel", "Brennstoff")),
        ("Close valve B2.", "Schließen Sie Ventil B2.", "Schließen Sie Schieber B2.", ("valve", "Schieber")),
    ],
)
def test_a_noun_without_an_article_makes_a_term(translator, source, draft, target, term):
    translator.learn(source, target, draft=draft)
    assert [(ours.lower(), theirs) for ours, theirs in terms(translator)] == [term]
    assert term[1] in translator.translate(f"Yesterday we paid for the {term[0]} in cash.").text


@pytest.mark.parametrize(
    ("source", "draft", "target", "learnt"),
    [
        ("Call the cancer centre.", "Rufen Sie die Klinik an.", "Rufen Sie das Krebs-Zentrum an.", ["cancer centre"]),
        ("Check the file size.", "Prüfen Sie die Länge.", "Prüfen Sie die Datei-Größe.", ["file size"]),
        ("In fact, it is cold.", "In der Tat ist es kalt.", "Eigentlich ist es kalt.", []),
    ],
)
def test_a_term_has_all_of_its_source_and_is_a_noun(translator, source, draft, target, learnt):
    translator.learn(source, target, draft=draft)
    assert [ours for ours, _ in terms(translator)] == learnt


def test_terms_in_french():
    with Translator.open("fr.db", source="en", target="fr", model=MODEL) as translator:
        correct(translator, "Close the dashboard.", "Fermez la console.")
        assert "console" in translator.translate("Every morning the manager reads the dashboard.").text


@pytest.mark.parametrize(
    ("source", "draft", "target"),
    [
        ("Check the valves.", "Prüfen Sie das Ventil.", "Prüfen Sie die Ventile."),
        ("Below is a list.", "Unten ist eine Liste.", "Nachstehend ist eine Liste."),
        ("Wait 12 minutes.", "Warten Sie 21 Minuten.", "Warten Sie 12 Minuten."),
        ("Put the box on the table.", "Stellen Sie die Kiste an den Tisch.", "Stellen Sie die Kiste auf den Tisch."),
        ("We start the test today.", "Wir beginnen heute den Test.", "Wir starten heute den Test."),
        (
            "The meeting was a success.",
            "Das Treffen war ein Erfolg.",
            "Alles verlief zur vollen Zufriedenheit der Runde.",
        ),
    ],
)
def test_other_edits_make_no_term(translator, source, draft, target):
    translator.learn(source, target, draft=draft)
    assert terms(translator) == []


def test_only_auto_uses_terms(open_translator):
    open_translator().memory.add_terms([Term("gasket", "Dichtring")])
    assert "Dichtring" not in open_translator(policy="kok").translate(UNLIKE).text
