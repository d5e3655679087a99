from .headers import find_column as find_column
from .provenance import read_provenance as read_provenance
from .provenance import recordings_root as recordings_root
from .reading import numeric_column as numeric_column
from .reading import read_table as read_table
from .writing import write_table as write_table
