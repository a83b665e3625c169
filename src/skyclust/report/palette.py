"""Colours that colour-blind readers can tell apart (Okabe and Ito, 2008). Further clusters change shape."""

COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#c9b800", "#222222")
NOISE_COLOUR = "#b8b8b8"
