"""The pages that `make reference` writes."""

import pytest

from tools.docs.__main__ import GENERATED


@pytest.mark.parametrize("path", GENERATED, ids=lambda path: path.name)
def test_the_page_is_what_the_code_gives(path):
    written = path.read_text(encoding="utf-8")
    assert written.splitlines() == GENERATED[path]().splitlines(), "It is stale. Run: make reference"
