from .case import Case as Case
from .clusterable.ask import clusterability as clusterability
from .clusterable.ask import clustering_distance as clustering_distance
from .clusterable.ask import voronoi_extension as voronoi_extension
from .errors import InputError as InputError
from .errors import RunError as RunError
from .kernels.kmeans import kmeans as kmeans
from .reporting.plot import plot_case as plot_case
from .proof.solve import solve as solve

__version__: str
from .store.queries import cases as cases
from .store.queries import export as export
from .store.queries import get_case as get_case
from .store.queries import list_cases as list_cases
from .store.queries import records as records
from .store.writing import add_cases as add_cases
from .engine.search import search as search
from .engine.study import export_study as export_study
from .store.merge import import_cases as import_cases
from .store.searches import progress as progress
from .store.searches import status as status
from .store.sql import sql as sql
from .points import read_points as read_points
from .proof.check import check as check
from .proof.separation import separation as separation
from .proof.verify import verify as verify
