"""Each architecture's vocabulary, and the languages that it serves. None of this needs torch."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from engine.errors import ModelError
from engine.languages import LanguagePair, base
from engine.models.checkpoint import FACTS, Checkpoint
from engine.models.pieces import JsonPieces, Pieces, PieceVocabulary
from engine.models.vocabulary import FINAL, Frame, Vocabulary

T5_LANGUAGES = {"de": "German", "fr": "French", "ro": "Romanian"}
_T5_CUTOFF = 114
"""The length of all targets in T5's pretraining. It stops there even in the middle of a word."""
CODES = ("bpecodes", "code", "codes", "bpe.code*")
_FAIRSEQ_SPECIALS = ("<s>", "<pad>", "</s>", "<unk>")
_FAIRSEQ_FRAME = Frame(start=2, end=2, padding=1)


def _frame(checkpoint: Checkpoint, prompt: list[int]) -> Frame:
    config = checkpoint.config
    return Frame(config["decoder_start_token_id"], config["eos_token_id"], config["pad_token_id"], prompt)


def t5(checkpoint: Checkpoint, pair: LanguagePair) -> Vocabulary:
    source, target = pair.bases
    if source != "en" or target not in T5_LANGUAGES:
        raise checkpoint.refuse(pair, f"en → {', '.join(T5_LANGUAGES)}")
    own = checkpoint.folder / "spiece.model"
    pieces = Pieces(own) if own.exists() else JsonPieces(checkpoint.folder / "tokenizer.json")
    prompt = pieces.split(f"translate English to {T5_LANGUAGES[target]}:")[0]
    return PieceVocabulary(pieces, pieces, replace(_frame(checkpoint, prompt), cutoff=_T5_CUTOFF))


def marian(checkpoint: Checkpoint, pair: LanguagePair) -> Vocabulary:
    import langcodes  # slow to import, and only three-letter codes need it

    def covers(stated: str, language: str) -> bool:
        codes = [langcodes.standardize_tag(code) for code in stated.split("+") if langcodes.tag_is_valid(code)]
        # A family such as ROMANCE or gem does not list its members.
        return not codes or any(len(code) > 2 or code == language for code in codes)

    settings, ids = checkpoint.read_json("tokenizer_config.json"), checkpoint.read_json("vocab.json")
    stated = settings.get("source_lang") or "", settings.get("target_lang") or ""
    marks = sorted(piece[2:-2] for piece in ids if piece.startswith(">>") and piece.endswith("<<"))
    language = pair.bases[1]
    wanted = (pair.target.replace("-", "_"), language, langcodes.get(language).to_alpha3())
    prompt = [ids[f">>{mark}<<"] for mark in wanted if mark in marks][:1]
    if not all(map(covers, stated, pair.bases, strict=True)) or (marks and not prompt):
        raise checkpoint.refuse(pair, f"{stated[0]} → {', '.join(marks) or stated[1]}")
    target_ids = checkpoint.read_json("target_vocab.json") if settings.get("separate_vocabs") else ids
    source, target = Pieces(checkpoint.folder / "source.spm", ids), Pieces(checkpoint.folder / "target.spm", target_ids)
    return PieceVocabulary(source, target, _frame(checkpoint, prompt))


def m2m100(checkpoint: Checkpoint, pair: LanguagePair) -> Vocabulary:
    """NLLB too, which writes deu_Latn for M2M100's de."""
    import langcodes

    languages: dict[str, int] = checkpoint.read_json(FACTS)["languages"]
    found = [
        langcodes.closest_supported_match(tag, list(languages), 9)
        or next((name for name in languages if name[:3] == langcodes.get(tag).to_alpha3()), None)  # kor_Hang, not Kore
        for tag in (pair.source, pair.target)
    ]
    if not (found[0] and found[1]):
        raise checkpoint.refuse(pair, f"between {', '.join(sorted(languages))}")
    if (checkpoint.folder / "vocab.json").exists():
        pieces = Pieces(checkpoint.folder / "sentencepiece.bpe.model", checkpoint.read_json("vocab.json"))
    else:
        pieces = JsonPieces(checkpoint.folder / "tokenizer.json")
    end, padding = checkpoint.config["eos_token_id"], checkpoint.config["pad_token_id"]
    return PieceVocabulary(pieces, pieces, Frame(languages[found[1]], end, padding, [languages[found[0]]], lead=end))


def _check_direction(checkpoint: Checkpoint, pair: LanguagePair, languages: list[str]) -> None:
    """Names such as src and tgt say nothing, and pass."""
    stated = tuple(base(name.lower().replace("_", "-")) for name in languages)
    if all(len(name) == 2 for name in stated) and stated != pair.bases:
        raise checkpoint.refuse(pair, " → ".join(languages))


def _words(pair: LanguagePair, codes: Path, ids: list[Mapping[str, int]], normalises: bool) -> Vocabulary:
    from engine.models.moses import Words, WordVocabulary, read_merges  # sacremoses is slow to import

    merges = read_merges(codes)
    source, target = Words(pair.bases[0], merges, ids[0], normalises), Words(pair.bases[1], merges, ids[1])
    return WordVocabulary(source, target, _FAIRSEQ_FRAME)


def fsmt(checkpoint: Checkpoint, pair: LanguagePair) -> Vocabulary:
    _check_direction(checkpoint, pair, checkpoint.config["langs"])
    if checkpoint.read_json("tokenizer_config.json").get("do_lower_case"):
        raise ModelError(f"{checkpoint.name} reads and writes lower case only, which Emenda does not support.")
    ids: list[Mapping[str, int]] = [checkpoint.read_json(f"vocab-{side}.json") for side in ("src", "tgt")]
    return _words(pair, checkpoint.folder / "merges.txt", ids, normalises=True)


def _dictionary(checkpoint: Checkpoint, language: str) -> list[str]:
    """The pieces, in the order of their ids."""
    path = next(iter(checkpoint.files(f"dict.{language}.txt", "dict.txt")), None)
    if not path:
        raise ModelError(f"The fairseq model {checkpoint.name} lacks dict.{language}.txt.")
    lines = path.read_text("utf-8").removesuffix("\n").split("\n")
    return [*_FAIRSEQ_SPECIALS, *(line.removesuffix(" #fairseq:overwrite").rpartition(" ")[0] for line in lines)]


def fairseq(checkpoint: Checkpoint, pair: LanguagePair) -> Vocabulary:
    """A checkpoint records its languages only if they were named in training."""
    facts = checkpoint.read_json(FACTS)
    _check_direction(checkpoint, pair, languages := facts["languages"] if all(facts["languages"]) else list(pair.bases))
    dictionaries = [_dictionary(checkpoint, language) for language in languages]
    if list(map(len, dictionaries)) != facts["sizes"]:
        raise ModelError(
            f"The dictionaries of {checkpoint.name} do not fit its weights for {pair}: their sizes differ."
        )
    if codes := checkpoint.files(*CODES):
        marked = [[*each[:4], *map(_with_final_mark, each[4:])] for each in dictionaries]
        return _words(pair, codes[0], [{piece: i for i, piece in enumerate(each)} for each in marked], False)
    sides = []
    for language, pieces in zip(languages, dictionaries, strict=True):
        if (
            len(models := checkpoint.files(f"*.{language}.model", f"{language}.model") or checkpoint.files("*.model"))
            != 1
        ):
            raise ModelError(f"The fairseq model {checkpoint.name} needs bpecodes, or one SentencePiece .model file.")
        sides.append(Pieces(models[0], {piece: i for i, piece in enumerate(pieces)}))
    return PieceVocabulary(sides[0], sides[1], _FAIRSEQ_FRAME)


def _with_final_mark(piece: str) -> str:
    """Dictionaries mark the pieces that go on; BPE codes mark those that end a word."""
    return piece.removesuffix("@@") if piece.endswith("@@") else piece + FINAL
