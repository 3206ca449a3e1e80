"""The Gradio apps: the leaderboard, and a page per metric."""

import os
from importlib.util import find_spec

from earmark.errors import missing_extra

if find_spec("gradio") is None:
    raise missing_extra("space", "The app")
os.environ.setdefault("GRADIO_ANALYTICS_ENABLED", "False")
