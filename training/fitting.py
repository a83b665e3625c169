"""Fits the three models to cached examples, and turns them into plain arrays."""

import lightgbm
import numpy as np

from skyclust.ranking.ranker import Forest
from training.corpus import UNCLUSTERED, VARIANTS
from training.examples import cache_path

# The weight of one table. A public table shares its weight with the parts made from it.
_WEIGHTS = {"real": 12.0, "synthetic": 4.0, "views": 3.0, "several_views": 1.5, "wide_views": 1.5}
_SETTINGS = {
    "objective": "l2",
    "learning_rate": 0.06,
    "num_leaves": 40,
    "min_data_in_leaf": 150,
    "feature_fraction": 0.25,
    "max_bin": 63,
    "lambda_l2": 20,
    "use_missing": False,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}
_TREES = {"merit": 700, "exactness": 400, "presence": 500}
_CANDIDATES_PER_TABLE = 110


def targets(example, group):
    ami, ari = np.maximum(example["ami"], 0.0), np.maximum(example["ari"], 0.0)
    if group in UNCLUSTERED:
        return dict.fromkeys(_TREES, np.full(ami.shape[1], np.nan)) | {"presence": np.zeros(ami.shape[1])}
    # AMI alone is lenient on cutting a true cluster into pieces.
    nearness = 0.7 * ami + 0.3 * ari
    nearness /= np.maximum(nearness.max(axis=1, keepdims=True), 0.05)
    counts = example["traits"][:, list(example["names"]).index("n_clusters")]
    # Classes that no candidate comes near need not follow clusters, so they cannot teach whether there are any.
    shows_clusters = ami.max() >= (0.55 if group == "real" else 0.3)
    return {
        "merit": nearness.max(axis=0) ** 3,
        "exactness": (nearness**2 * (counts == example["classes"][:, None])).max(axis=0),
        "presence": (ami.max(axis=0) / max(ami.max(), 0.5)) ** 2 if shows_clusters else np.full(len(counts), np.nan),
    }


def _draw(cache, case, rng):
    """Some of a table's candidates. Good ones are drawn more often, and weigh less to make up for it."""
    example = dict(np.load(cache_path(cache, case)))
    wanted = targets(example, case.group)
    chances = 0.25 + np.nan_to_num(wanted["merit"])
    chances = np.minimum(chances * _CANDIDATES_PER_TABLE / chances.sum(), 1.0)
    drawn = rng.random(len(chances)) < chances
    weights = chances[drawn] ** -0.5
    weights *= _WEIGHTS.get(case.group, 1.0) / (VARIANTS.get(case.group, 0) + 1) ** 0.75 / weights.mean()
    return example["traits"][drawn], np.array([wanted[name][drawn] for name in _TREES]).T, weights


class Examples:
    def __init__(self, cache, cases):
        rng = np.random.default_rng(0)
        drawn = [_draw(cache, case, rng) for case in cases]
        self.names = np.load(cache_path(cache, cases[0]))["names"]
        self.traits, self.targets, self.weights = (np.concatenate(parts) for parts in zip(*drawn, strict=True))
        lengths = [len(weights) for _, _, weights in drawn]
        self.folds = np.repeat([case.fold for case in cases], lengths)

    def fit(self, name, without_fold=None):
        target = self.targets[:, list(_TREES).index(name)]
        used = (self.folds != without_fold) & ~np.isnan(target)
        data = lightgbm.Dataset(self.traits[used], target[used], weight=self.weights[used])
        return as_forest(lightgbm.train(_SETTINGS, data, _TREES[name]), self.names)


def as_forest(booster, names):
    roots, nodes, children = [], [], []
    for tree in booster.dump_model()["tree_info"]:
        roots.append(len(nodes))
        nodes.append(tree["tree_structure"])
        while len(children) < len(nodes):
            node = nodes[len(children)]
            children.append(len(nodes) if "split_feature" in node else 0)
            nodes += [node["left_child"], node["right_child"]] if "split_feature" in node else []
    traits = np.array([node.get("split_feature", -1) for node in nodes], np.int32)
    values = np.array([node.get("threshold", node.get("leaf_value")) for node in nodes], np.float32)
    return Forest(names, np.array(roots, np.int32), traits, values, np.array(children, np.int32))
