"""From replies to a result: graders, the answer reader, the judge, metrics and statistics."""
