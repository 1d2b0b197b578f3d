"""The ways to retrieve, by name."""

from engine.retrieval.base import Retriever
from engine.retrieval.cache import Cache
from engine.retrieval.chunks import Chunks
from engine.retrieval.fast import Fast
from engine.retrieval.faster import Faster
from engine.retrieval.selective import Selective

RETRIEVERS: dict[str, type[Retriever]] = {
    "full": Retriever,
    "fast": Fast,
    "faster": Faster,
    "chunks": Chunks,
    "cache": Cache,
    "adaptive": Selective,
}
