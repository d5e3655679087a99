from .corpora import Corpora as Corpora
from .corpora import load_corpora as load_corpora
from .output import save_study as save_study
from .prediction import predict as predict
