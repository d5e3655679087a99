"""The one reader and writer of tables: manifests, speaker tables and feature tables."""

import lazy_loader

# Writing rows must not wait for pandas, which takes longer to load than a file to measure.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
