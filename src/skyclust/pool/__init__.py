"""The record of a search: its spaces, its distinct candidates, and how jobs add to them."""
