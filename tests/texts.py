"""Made-up messages to a shop, and made-up counts of genes in cells."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

_OPENINGS = ["", "", "Hello, ", "Hi there, ", "Good morning, ", "Sorry to bother you, but "]
_ENDINGS = ["", "", " Thanks.", " Can you help?", " Please let me know.", " This is urgent."]
# For each subject, two halves of a sentence that go together in any pair.
SUBJECTS = {
    "delivery": (
        "my parcel has not arrived|the parcel is a week late|delivery of my parcel was missed|the courier lost my "
        "parcel|my delivery never arrived|the courier came late with the delivery",
        "and the tracking page shows nothing|so where is the courier now|although tracking says delivered|and I "
        "need a new delivery date|so please check the tracking|and the parcel is stuck at the depot",
    ),
    "refund": (
        "I was charged twice on my card|my refund has not been paid|the invoice charged too much|I want a refund of "
        "the payment|my card payment went out twice|the refund on my invoice is wrong",
        "so please refund the money|and my bank shows the payment|so send the money back to my card|and I need a "
        "corrected invoice|so refund the extra charge|and the bank has charged a fee",
    ),
    "login": (
        "I forgot my password|my account is locked|I cannot log in to my account|the password reset link has "
        "expired|my login keeps failing|the login page rejects my password",
        "so please reset my password|and the reset code never works|so unlock my account|and I cannot log in|so "
        "send a new login link|and my account asks for a code",
    ),
    "size": (
        "the jacket is too small|these shoes are too tight|the shirt does not fit|I ordered the wrong size|the "
        "jacket sleeves are too long|the size of the shoes is too large",
        "so I would like a larger size|and I want to exchange it|so can I exchange for another size|and a smaller "
        "size would fit better|so which size would fit|and the size chart seems off",
    ),
}


def messages(n=240, seed=0):
    """The texts, and the number of each one's subject."""
    rng = np.random.default_rng(seed)
    truth, halves = rng.integers(len(SUBJECTS), size=n), list(SUBJECTS.values())
    bodies = [" ".join(rng.choice(half.split("|")) for half in halves[subject]) for subject in truth]
    texts = [f"{rng.choice(_OPENINGS)}{body}.{rng.choice(_ENDINGS)}" for body in bodies]
    return [text[0].upper() + text[1:] for text in texts], truth


def cells(n=400, n_genes=600, n_types=4, seed=0, boost=8.0):
    """Counts at very unequal depths. Type t has more of the genes 10 t to 10 t + 9."""
    rng, levels = np.random.default_rng(seed), np.random.default_rng(n_genes).lognormal(-2.2, 1.0, n_genes)
    truth, is_marker = rng.integers(n_types, size=n), np.arange(n_genes) // 10 == np.arange(n_types)[:, None]
    rates = np.where(is_marker, 0.3 * boost, np.where(is_marker.any(axis=0), 0.3, levels))
    return csr_array(rng.poisson(rates[truth] * rng.lognormal(0, 0.5, (n, 1)))), truth


def tickets(n=300, seed=0):
    """Messages beside two numbers that have three groups of their own. Then both truths."""
    (texts, subjects), rng = messages(n, seed), np.random.default_rng(seed + 100)
    groups = rng.integers(3, size=n)
    numbers = np.array([[10, 10], [30, 10], [20, 40]])[groups] + rng.normal(size=(n, 2))
    return pd.DataFrame({"age": numbers[:, 0], "message": texts, "spend": numbers[:, 1]}), subjects, groups
