"""Validity indices. Each scores a batch of labelings from statistics that they share."""
