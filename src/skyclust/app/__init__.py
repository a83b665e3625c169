"""The live page: steps on the public API, and the server and the widget that carry them."""
