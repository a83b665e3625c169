"""Fits the three models to cached examples, and turns them into plain arrays."""

import lightgbm
import numpy as np

from skyclust.ranking.ranker import Forest
from training.examples import CANDIDATES, EVIDENCE, cache_path

_COMMON = {"use_missing": False, "deterministic": True, "force_col_wise": True, "verbose": -1, "extra_trees": True}
_MERIT = {"objective": "l2", "learning_rate": 0.045, "num_leaves": 56, "min_data_in_leaf": 60, "feature_fraction": 0.15}
_MERIT |= {"max_bin": 63, "lambda_l2": 20}
_STRUCTURE = {"objective": "binary", "learning_rate": 0.025, "num_leaves": 12, "min_data_in_leaf": 10}
_STRUCTURE |= {"feature_fraction": 0.3, "lambda_l2": 3}
_SPEAK_FOR_CLUSTERS = ("column_valley", "column_valley_depth", "column_split", "clearance", "second_piece", "n_pieces")
_SPEAK_FOR_CLUSTERS += ("density_valley", "density_valley_depth", "density_split")
_TREES = {"merit": 900, "flat_merit": 800, "structure": 1200}


def merits(case, example):
    """Each candidate's nearness to the truth, against the pool's best."""
    # AMI alone is lenient on cutting a true cluster into pieces.
    nearness = 0.7 * np.maximum(example["ami"], 0.0) + 0.3 * np.maximum(example["ari"], 0.0)
    if not case.is_real:
        # Where the truth is exact, a small class counts as much as a large one, and a near miss is a miss.
        nearness = 0.7 * nearness + 0.3 * example["jaccard"]
    nearness /= np.maximum(nearness.max(axis=1, keepdims=True), 0.05)
    is_exact = example["labels"].max(axis=1) + 1 == example["classes"][:, None]
    # The number of classes says little of the clusters, unless some candidate comes near them.
    for_count = 0.35 if case.is_real and example["ami"].max() >= 0.5 else 0.2
    return (nearness ** (2 if case.is_real else 4) * (1 - for_count * ~is_exact)).max(axis=0)


def _merit_weight(case, example):
    if not case.is_real:
        return (
            2.0
            if len(example["classes"]) > 1 or case.group == "far_planted"
            else 1.0
            if case.form == "generated"
            else 1.5
        )
    # Classes that no candidate comes near teach little.
    return (
        (4.5 if case.form == "whole" else 2.1)
        * (1 if case.in_corpus else 0.7)
        * np.clip(example["ami"].max() / 0.4, 0.2, 1)
    )


def _merit_rows(case, rng):
    """Some of a table's candidates. Good ones are drawn more often, and weigh less to make up for it."""
    example = dict(np.load(cache_path(CANDIDATES, case)))
    wanted = merits(case, example)
    chances = np.minimum((0.15 + wanted) * (90 if case.is_real else 50) / (0.15 + wanted).sum(), 1.0)
    drawn = rng.random(len(chances)) < chances
    weights = chances[drawn] ** -0.5
    # Only differences within a pool matter, so no tree is spent on how hard a table is.
    return (
        example["traits"][drawn],
        wanted[drawn] - wanted.mean(),
        60 * _merit_weight(case, example) * weights / weights.sum(),
    )


def _structure_rows(case, rng):
    """Classes that no candidate comes near need not follow clusters, so they cannot teach whether there are any."""
    evidence = np.array([np.load(cache_path(EVIDENCE, case))["values"]], np.float32)
    if case.is_single:
        return evidence, [0], [{"twin": 0.5, "whole": 2.0}.get(case.form, 1.0)]
    is_clear = np.load(cache_path(CANDIDATES, case))["ami"].max() >= 0.55
    return evidence, [1], [is_clear * (2.0 if case.form == "whole" and case.is_real else 1.0)]


def _is_flat(case):
    example = np.load(cache_path(CANDIDATES, case))
    return bool(example["traits"][0, example["names"] == "is_flat"][0])


class Examples:
    """The rows for one of the models."""

    def __init__(self, model, cases):
        is_merit, rng = model != "structure", np.random.default_rng(0)
        # Past this seed, more clear tables would only tilt the verdict towards clusters.
        cases = [case for case in cases if is_merit or case.is_single or case.seed < 400]
        self.cases = [
            case for case in cases if not is_merit or (not case.is_single and _is_flat(case) == (model != "merit"))
        ]
        drawn = [(_merit_rows if is_merit else _structure_rows)(case, rng) for case in self.cases]
        inputs, targets, weights = (np.concatenate(parts) for parts in zip(*drawn, strict=True))
        self.settings, self.n_trees = _COMMON | (_MERIT if is_merit else _STRUCTURE), _TREES[model]
        self.names = np.load(cache_path(CANDIDATES if is_merit else EVIDENCE, self.cases[0]))["names"]
        if not is_merit:
            self.settings["monotone_constraints"] = [int(name in _SPEAK_FOR_CLUSTERS) for name in self.names]
        self.data = lightgbm.Dataset(inputs, targets, weight=weights, params=self.settings)
        self.lengths = [len(own) for _, own, _ in drawn]

    def fit(self, is_used):
        """On the cases that the function accepts."""
        rows = np.flatnonzero(np.repeat(list(map(is_used, self.cases)), self.lengths))
        return as_forest(lightgbm.train(self.settings, self.data.subset(rows), self.n_trees), self.names)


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
