from .case import Case as Case
from .errors import InputError as InputError
from .errors import RunError as RunError
from .kernels.kmeans import kmeans as kmeans

__version__: str
