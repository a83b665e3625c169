"""A searched table with its pool and shortlist: searching, selecting, refining and explaining."""
