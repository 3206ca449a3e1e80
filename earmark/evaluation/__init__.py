"""Scoring what is on disk: other tools' files, run folders and shards."""
