"""Many recordings to one table: manifests, executors, writers and resume."""

from fastvoice.corpus.api import extract_corpus, iter_corpus

__all__ = ["extract_corpus", "iter_corpus"]
