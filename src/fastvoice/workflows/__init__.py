"""From recordings or tables to finished files: studies, predictions, reviews and benchmarks."""

import lazy_loader

# A process that times one tool must not load the studies' libraries, whose memory would count.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
