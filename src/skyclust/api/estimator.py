"""`SkyClust`."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from skyclust.api.explore import explore
from skyclust.base.arrays import Ints
from skyclust.columns.preparation import MIN_ROWS
from skyclust.columns.schema import Columns
from skyclust.exploration.choice import EPSILON, Indices, Reduce, Select, Similarity
from skyclust.search.catalogue import Algorithms, GivenLabels
from skyclust.search.hints import Examples, Pairs
from skyclust.search.options import ClusterCounts, RandomState


class SkyClust(ClusterMixin, BaseEstimator):
    """The recommended clustering of `explore`, as a scikit-learn clusterer.

    The parameters are those of `explore`. A data frame may hold any columns, and an array numbers and NaN.
    With `n_clusters=1` there is nothing to search: every row is in cluster 0, and `result_` is None.

    Attributes
    ----------
    labels_ : array of shape (n_rows,)
        From 0 by falling cluster size, with -1 for noise.
    n_clusters_ : int
        Not counting noise.
    result_ : Result
        The whole shortlist, with its explanations and report.

    Examples
    --------
    >>> import skyclust
    >>> from sklearn.datasets import load_iris
    >>> skyclust.SkyClust(n_clusters=3).fit(load_iris().data).n_clusters_
    3
    """

    def __init__(
        self,
        n_clusters: ClusterCounts = None,
        *,
        max_results: int | None = None,
        columns: Columns = None,
        exclude: Columns = None,
        roles: Mapping[str, str] | None = None,
        text_model: str = "words",
        group_by: str | int | None = None,
        outcome: str | int | None = None,
        examples: Examples = None,
        together: Pairs = None,
        apart: Pairs = None,
        min_cluster_size: int | None = None,
        allow_noise: bool = True,
        metric: str = "euclidean",
        time_budget: float | None = None,
        strategy: str = "auto",
        strategy_options: Mapping[str, object] | None = None,
        select: Select | None = None,
        indices: Indices = None,
        reduce: Reduce = None,
        similarity: Similarity | None = None,
        epsilon: float = EPSILON,
        algorithms: Algorithms = None,
        labelings: GivenLabels = None,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
        on_progress: Callable[[float], None] | None = None,
    ) -> None:
        self.__dict__.update({name: value for name, value in locals().items() if name != "self"})

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _checked(self, X: Any, is_fitting: bool) -> Any:
        if hasattr(X, "columns") and (is_fitting or self._has_names):
            return validate_data(self, X, reset=is_fitting, skip_check_array=True)
        fewest = MIN_ROWS if is_fitting else 1
        return validate_data(
            self, X, reset=is_fitting, accept_sparse="csr", ensure_all_finite="allow-nan", ensure_min_samples=fewest
        )

    def fit(self, X: Any, y: object = None) -> "SkyClust":
        """Search `X`, of shape (n_rows, n_columns), and return the estimator. `y` is ignored."""
        X = self._checked(X, is_fitting=True)
        # As in scikit-learn, a model that saw no names matches columns by position.
        self._has_names = hasattr(X, "columns")
        is_trivial = np.array_equal(self.get_params()["n_clusters"], 1)
        self.result_ = None if is_trivial else explore(X, **self.get_params(deep=False))
        self.labels_ = np.zeros(X.shape[0], np.int32) if self.result_ is None else self.result_[0].labels
        self.n_clusters_ = int(self.labels_.max()) + 1
        return self

    def predict(self, X: Any) -> Ints:
        """The labels of new rows, of shape (n_rows,). Nothing is refitted."""
        check_is_fitted(self)
        X = self._checked(X, is_fitting=False)
        return np.zeros(X.shape[0], np.int32) if self.result_ is None else self.result_[0].predict(X)
