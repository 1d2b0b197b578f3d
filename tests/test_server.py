import asyncio
import gzip
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import pytest
from deep_translator import LibreTranslator
from hypothesis import given
from hypothesis import strategies as st
from libretranslatepy import LibreTranslateAPI
from lxml import html
from modernmt import ModernMT, ModernMTException
from serving import serving

from engine import Translator
from workbench.cli.options import Engine
from workbench.server import limits
from workbench.server.markup import Markup
from workbench.server.service import Service
from workbench.server.translators import Translators, Wanted

HATCH = "The hatch is open.", "Die Einstiegsluke steht offen."
EN_DE = {"source": "en", "target": "de"}
OPUS = {"tokenCode": "0", "srcLangCode": "en", "trgLangCode": "de", "modelTag": '""'}
TMX = '<tmx version="1.4"><header srclang="en"/><body>{}</body></tmx>'
UNIT = '<tu><tuv xml:lang="en"><seg>Crate {0} is ready.</seg></tuv>'
UNIT += '<tuv xml:lang="de"><seg>Kiste {0} ist bereit.</seg></tuv></tu>'


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture(scope="module")
def server_home(tmp_path_factory):
    return tmp_path_factory.mktemp("server")


@pytest.fixture(scope="module")
def http(server_home, model):
    """With default settings, on a default memory that was taught before it started."""
    with Translator.open(server_home / "memories/default.en.de.db", model=model.name, **EN_DE) as translator:
        translator.learn(*HATCH)
    with serving(server_home) as client:
        yield client
    assert (server_home / "server.log").read_text().count("\n") == 1  # so no text, and no failure


def modernmt(http, key="x"):
    client = ModernMT(key)
    client._ModernMT__base_url = http.address
    return client


def test_the_memory_works_in_every_protocol_with_only_text_and_languages(http):
    source, target = HATCH
    assert LibreTranslateAPI(http.address).translate(source, "en", "de") == target
    assert LibreTranslator(api_key="x", custom_url=f"{http.address}/", **EN_DE).translate(source) == target
    assert modernmt(http).translate("en", "de", source).translation == target
    assert http.post("/v1/translate", json={"source": source}).json()["text"] == target
    opus = http.get("/MtRestService/TranslateJson", params=OPUS | {"input": source}).json()
    assert opus["translation"] == opus["Translation"] == target
    assert http.get(
        "/translate", params={"q": source, "markUnknown": "no", "langpair": "en_US|de_DE", "key": ""}
    ).json() == {
        "responseStatus": 200,
        "responseData": {"translatedText": target},
        "responseDetails": None,
    }


def test_libretranslate(http):
    client = LibreTranslateAPI(http.address)
    assert client.languages()[0] == {"code": "en", "name": "English", "targets": ["de"]}
    assert client.detect("Das ist nicht mein Haus.")[0]["language"] == "de"
    taught = {"q": "Replace the gasket every year.", "s": "Ersetzen Sie den Dichtring jedes Jahr."}
    assert http.post("/suggest", data=taught | EN_DE).json() == {"success": True}
    asked = {"q": ["The gasket is cracked.", ""], "source": "auto", "target": "de", "alternatives": 2}
    found = http.post("/translate", json=asked).json()
    assert "Dichtring" in found["translatedText"][0]
    assert found["translatedText"][1] == ""
    assert found["detectedLanguage"][0]["language"] == "en"
    assert len({found["translatedText"][0], *found["alternatives"][0]}) == 3


def test_html_keeps_its_markup_and_a_memorys_text_stays_text(http):
    http.post("/suggest", json={"q": "Tom & Jerry", "s": "Tom & <script>Jerry"} | EN_DE)
    page = "<ul><li>Tom &amp; Jerry</li><li>Click <b>Save</b>.</li></ul><script>if (a<b) wait()</script>"
    text = http.post("/translate", json={"q": page, "format": "html"} | EN_DE).json()["translatedText"]
    assert text.startswith("<ul><li>Tom &amp; &lt;script&gt;Jerry</li><li>Klicken")
    assert text.endswith("<b>Speichern</b>.</li></ul><script>if (a<b) wait()</script>")


@given(st.text("ab <>/&;pt", min_size=1))
def test_no_target_can_add_a_tag(target):
    filled = Markup("<p>x</p>").filled(iter(["", f"x{target}", ""]))
    assert html.fromstring(filled).text == f"x{target}"


def test_opus_cat_aligns_words_for_tags(http):
    found = http.get("/MTRestService/TranslateJson", params=OPUS | {"input": "You must close the window."}).json()
    sources, targets = found["SegmentedSourceSentence"], found["SegmentedTranslation"]
    assert "".join(targets).replace("▁", " ").strip() == found["translation"]
    assert targets.index("▁Fenster") in found["SegmentedAlignmentSourceToTarget"][str(sources.index("▁window"))]
    assert http.get("/MTRestService/ListSupportedLanguagePairs").json() == ["en-de"]


def test_modernmt_memories_stay_apart(http, server_home):
    client = modernmt(http)
    one, other = client.memories.create("../../acme", "Pumps"), client.memories.create("../../acme")
    assert (one.name, one.description) == ("../../acme", "Pumps")
    assert {one.id, other.id} < {each.id for each in client.memories.list()}

    def draft(text, *memories):
        return client.translate("en", "de", [text], hints=[each.id for each in memories])[0].translation

    assert client.memories.add(one.id, "en", "de", "Press Start.", "Betätige Los.", "7").progress == 1
    assert draft("Press Start.", one) == draft("Press Start.", other, one) == "Betätige Los."
    assert "Betätige" not in draft("Press Start.") + draft("Press Start.", other)
    assert HATCH[1] not in (draft(HATCH[0], one), draft(HATCH[0], other))
    client.memories.replace(one.id, "7", "en", "de", "Press Stop.", "Betätige Halt.")
    assert [each["source"] for each in http.post("/v1/search", json={"memory": "acme"}).json()] == ["Press Stop."]
    assert {path.parent.name for path in server_home.parent.rglob("*acme*") if server_home in path.parents} == {
        "memories",
        "nameplates",
    }
    with pytest.raises(ModernMTException, match="no memory 5") as refused:
        client.translate("en", "de", "Go.", hints=[5])
    assert refused.value.status == 404


def test_modernmt_imports_while_it_drafts(http):
    client, text = modernmt(http), TMX.format("".join(map(UNIT.format, range(12_000))))
    memory = client.memories.create("freight")
    Path("cut.tmx").write_text(text[:300])
    with pytest.raises(ModernMTException, match="cut.tmx, line 1"):
        client.memories.import_tmx(memory.id, "cut.tmx")
    Path("crates.tmx.gz").write_bytes(gzip.compress(text.encode()))
    job = client.memories.import_tmx(memory.id, "crates.tmx.gz", compression="gzip")
    assert (job.size, job.memory, job.progress < 1) == (12_000, memory.id, True)
    while client.memories.get_import_status(job.id).progress < 1:
        assert client.translate("en", "de", HATCH[0]).translation == HATCH[1]
        time.sleep(0.1)
    assert (
        client.translate("en", "de", "Crate 55555 is ready.", hints=[memory.id]).translation
        == "Kiste 55555 ist bereit."
    )


def test_the_own_api(http):
    learnt = http.post(
        "/v1/learn", json={"source": "Open the Dashboard.", "target": "Öffnen Sie die Leitwarte.", "author": "desk-1"}
    ).json()
    assert learnt["terms"] == {"Dashboard": "Leitwarte"}
    draft = http.post(
        "/v1/translate", json={"source": "Close the Dashboard.", "prefix": "Schl", "explain": True}
    ).json()
    assert draft["text"].startswith("Schl")
    assert "Leitwarte" in draft["from_memory"]
    assert learnt["id"] in {each["entry_id"] for token in draft["tokens"] for each in token["neighbours"]}
    (match,) = http.post("/v1/search", json={"text": "Open the Dashboards.", "fuzzy": True, "limit": 1}).json()
    assert (match["id"], match["author"], match["score"]) == (learnt["id"], "desk-1", 95)
    assert http.post("/v1/forget", json={"ids": [learnt["id"]]}).status_code == 200
    assert http.post("/v1/search", json={"text": "leitwarte"}).json() == []
    assert http.get("/v1/health").json()["status"] == "ok"
    assert {"/v1/translate", "/v1/learn", "/v1/forget", "/v1/search"} < set(http.get("/openapi.json").json()["paths"])


@pytest.mark.parametrize(
    ("path", "body", "status", "message"),
    [
        ("/translate", EN_DE, 400, "q is missing"),
        ("/translate", {"q": {"a": 1}} | EN_DE, 400, "must be text"),
        ("/translate", {"q": "x" * 20_001} | EN_DE, 400, "the limit is"),
        ("/translate", {"q": ["x"] * (limits.MAX_SEGMENTS + 1)} | EN_DE, 413, "segments at most"),
        ("/translate", {"q": "x" * limits.MAX_BODY} | EN_DE, 413, "MB at most"),
        ("/translate", {"q": "x", "format": "pdf"} | EN_DE, 400, "text or html"),
        ("/suggest", {"q": "x", "s": " "} | EN_DE, 400, "empty"),
        ("/suggest", [1], 400, "not a JSON object"),
        ("/v1/translate", {"source": "x", "memory": "../memories/default.en.de"}, 404, "no memory"),
        ("/v1/translate", {"source": "x", "memory": "default.en.de", "to": "fr"}, 400, "not en → fr"),
        ("/v1/translate", {"source": "x", "memroy": "a"}, 400, "memroy"),
        ("/v1/forget", {"ids": [10**30]}, 400, "no entry"),
        ("/nothing", {}, 404, "Not Found"),
    ],
)
def test_a_bad_request_is_named(http, path, body, status, message):
    response = http.post(path, json=body)
    assert (response.status_code, message in response.json()["error"]) == (status, True)


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://example.org"},
        {"Origin": "null"},
        {"Host": "example.org:8500"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_a_web_page_can_neither_read_nor_teach(http, headers):
    assert http.post("/suggest", data={"q": "Pay.", "s": "Zahle."} | EN_DE, headers=headers).status_code == 403
    assert http.get("/translate?q=x&langpair=en|de", headers=headers).json()["responseStatus"] == 403
    assert http.post("/memories", headers=headers).json()["error"]["type"] == "ForbiddenException"
    assert http.post("/v1/search", json={"text": "Zahle."}).json() == []


def test_a_key_is_needed_beyond_loopback_and_works_in_each_protocol(emenda, home):
    assert "needs a key" in emenda("serve", "--host", "0.0.0.0", ok=False).stderr
    with serving(home, "--api-key", "sesame", "--model", "none", "--memory", "m", "--from", "en", "--to", "de") as http:
        for key, is_right in (("sesame", True), ("sesam", False), ("", False)):
            replies = [
                http.post("/translate", json={"q": "x", "api_key": key} | EN_DE),
                http.post("/memories", headers={"MMT-ApiKey": key, "X-HTTP-Method-Override": "get"}),
                http.get("/MTRestService/ListSupportedLanguagePairs", params={"tokenCode": key}),
                http.get("/v1/memories", headers={"Authorization": f"Bearer {key}".strip()}),
            ]
            assert [each.status_code for each in replies] == ([200] * 4 if is_right else [403, 401, 401, 401])
            assert (http.get(f"/translate?q=x&langpair=en|de&key={key}").json()["responseStatus"] == 200) == is_right
        assert "cannot listen" in emenda("serve", "--port", str(http.base_url.port), ok=False).stderr


def test_a_full_queue_is_refused(http):
    stalled = [socket.create_connection(("127.0.0.1", http.base_url.port)) for _ in range(limits.MAX_WAITING)]
    for each in stalled:
        each.sendall(b"POST /translate HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n")
    assert any(http.get("/languages").status_code == 429 for _ in range(200))
    for each in stalled:
        each.close()
    assert any(http.get("/languages").status_code == 200 for _ in range(200))


def test_eight_clients_lose_nothing(http):
    def work(client):
        pairs = [(f"Valve {client}{n} leaks.", f"Ventil {client}{n} tropft.") for n in range(3)]
        for source, target in pairs:
            http.post("/v1/learn", json={"source": source, "target": target, "job": "eight"}).raise_for_status()
            assert http.post("/v1/translate", json={"source": source}).json()["text"] == target
        return pairs

    with ThreadPoolExecutor(8) as pool:
        taught = {pair for pairs in pool.map(work, range(8)) for pair in pairs}
    held = http.post("/v1/search", json={"job": "eight", "limit": 100}).json()
    assert {(each["source"], each["target"]) for each in held} == taught


async def test_drafts_that_wait_together_are_one_batch(translator, monkeypatch):
    batches, go_on, original = [], Event(), translator.translate_many
    monkeypatch.setattr(translator, "translate_many", lambda *given: batches.append(given[0]) or original(*given))
    service, wanted = Service(Translators(Engine(), translator)), Wanted((translator.memory.place,), (None, None))
    calls = asyncio.gather(
        service.call(wanted, lambda _: go_on.wait(30)), *(service.draft(wanted, [f"Room {n}."]) for n in range(5))
    )
    await asyncio.sleep(0.1)
    go_on.set()
    assert [str(n) in draft.text for n, (draft,) in enumerate((await calls)[1:])] == [True] * 5
    service.stop()
    assert max(map(len, batches)) >= 3
